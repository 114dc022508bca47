# ---
# jupyter:
#   jupytext:
#     formats: ipynb,py:percent
#     notebook_metadata_filter: -jupytext.text_representation.jupytext_version
#     text_representation:
#       extension: .py
#       format_name: percent
#       format_version: '1.3'
#   kernelspec:
#     display_name: Python 3 (ipykernel)
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Most of a network's memory is in its core, and some in its self-regulating genes
#
# *Figure 6 of Gabalda-Sagarra, Carey and Garcia-Ojalvo (2017), "Recurrence-based information
# processing in gene regulatory networks", [bioRxiv](https://doi.org/10.1101/010124).*
#
# The readout has many times more genes than the core. Does it also hold more of the past? You will
# measure how far back each part of a network can recall its input.

# %% tags=["parameters"]
seed: int = 0
source: str = "published"  # or "synthetic", for stand-ins that need no download
file: str = ""  # an edge list of your own, to use instead
read_as: str = ""  # how to read it, if need be: for example "case: keep, sign: 3"
trials: int = 6
largest: int = 3000  # networks with more genes are left out, to save time

# %%
import genecircuits as gc
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from genecircuits.notebook import Report, say
from genecircuits.numerics.parallel import workers
from genecircuits.numerics.statistics import median_interval
from genecircuits.plotting import COLOURS, panel
from genecircuits.reservoirs.dynamics import Reservoirs
from genecircuits.reservoirs.memory import PARTS, part_memory
from genecircuits.reservoirs.readout import predictor
from genecircuits.reservoirs.weights import Wiring

report = Report("reservoirs/fig6_memory", globals())

# %% [markdown]
# ## Critical memory capacity
#
# Drive the genes with a random signal $u(t)$, and train a readout to give $u(t-k)$. Its success is
#
# $$MC_k = \operatorname{corr}\big(u(t-k),\ \tilde y_k(t)\big)^2,$$
#
# and the *critical capacity* $k^*$ is the largest delay with $MC_k > 0.5$. It must be measured on steps
# that the readout was not trained on, since thousands of genes can fit any noise.

# %%
networks = report.networks(largest)

label = next(iter(networks))
rng, wiring = np.random.default_rng(seed), Wiring(gc.recurrent_core(networks[label]))
u = rng.uniform(-1, 1, 5200)
states = Reservoirs(wiring, wiring.draw_weights(rng), rng.choice([-0.05, 0.05], len(wiring))).run(
    u
)[0]

recall = predictor(states[200:4200], states[4200:], penalty=1e-10)
curve = pd.Series(
    {
        k: np.corrcoef(recall(np.roll(u, k)[200:4200]), np.roll(u, k)[4200:])[0, 1] ** 2
        for k in range(60)
    }
)
say(
    f"In this one trial, the {label} core of {len(wiring)} genes has $k^* = {curve.index[curve > 0.5].max()}$."
)

# %% [markdown]
# ## Each part on its own
#
# We run the core, the readout, and the largest connected component, which contains both. Every gene of
# the part receives the signal, and every one is read.
#
# The paper pictures the readout as feed-forward. But many of its genes regulate themselves, and each of
# those is a small memory. So we also run it with those links removed.


# %%
def capacities(case):
    label, part, numbers, seed = case
    return part_memory(networks[label], part, numbers, seed).assign(network=label, part=part)


cases = [
    (label, part, range(trials)[n : n + 6], seed)
    for label in networks
    for part in PARTS
    for n in range(0, trials, 6)
]
results = pd.concat(
    report.sweep(capacities, cases, threads=True, jobs=min(workers(None), 2))
)  # up to 2 GB a job
medians = pd.DataFrame(
    {"network": label, "part": part, **median_interval(values)}
    for (label, part), values in results.groupby(["network", "part"], sort=False).capacity
)
report.tables(curve=curve.rename_axis("delay").to_frame("MC"), trials=results, medians=medians)
capacity = medians.pivot(index="network", columns="part", values="median").loc[
    list(networks), list(PARTS)
]
capacity

# %% [markdown]
# ## The figure

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4.2), width_ratios=[1, 3])
left.plot(curve, ".-", color=COLOURS["green"])
left.axhline(0.5, color="black", linestyle=":", linewidth=1)
left.set(xlabel="delay k", ylabel="$MC_k$")
panel(left, "a", f"One core: {label}")
for place, (part, colour) in enumerate(zip(PARTS, ["green", "blue", "red", "orange"], strict=True)):
    bars = medians[medians.part == part]
    whiskers = [bars["median"] - bars.low, bars.high - bars["median"]]
    right.bar(
        np.arange(len(bars)) + 0.2 * place - 0.3,
        bars["median"],
        0.2,
        yerr=whiskers,
        color=COLOURS[colour],
        label=part,
    )
right.set_xticks(range(len(networks)), [name.replace(" (", "\n(") for name in networks])
right.set_ylabel("critical memory capacity $k^*$")
figure.legend(loc="outside lower right", ncols=4)
panel(right, "b", f"Median of {trials} trials, with its 98% interval")
report.figure(figure)

# %% [markdown]
# ## The paper's claims
#
# | claim | our criteria |
# | --- | --- |
# | The core provides most of the memory | in each network, it has over half the component's $k^*$ |
# | Core and component are very similar | in each network, it has at least 80% |
# | The readout has much less | in each network, at most half the core's; tested with and without self-loops |
# | The core has up to about 30 times as much | the largest ratio to the readout without self-loops is from 15 to 60 |


# %%
def listing(values, form):
    return ", ".join(f"{name} {value:{form}}" for name, value in values.items())


share = capacity.core / capacity.component
report.claim(
    "The core provides most of the memory",
    "most of it",
    "share of the component's: " + listing(share, ".0%"),
    share > 0.5,
)
report.claim(
    "Core and component have very similar capacities",
    "in all cases",
    f"shares from {share.min():.0%} to {share.max():.0%}",
    share >= 0.8,
)
for part in PARTS[2:]:
    share = capacity[part] / capacity.core
    report.claim(
        f"The {part} has much less memory than the core",
        "much lower",
        "share of the core's: " + listing(share, ".0%"),
        share <= 0.5,
    )
most, complete = (
    (capacity.core / capacity[PARTS[3]].clip(lower=1)).max(),
    len(networks) == len(gc.NETWORKS),
)
report.claim(
    "The core has up to about 30 times the readout's memory",
    "around 30",
    f"up to {most:.0f} times, in {len(networks)} networks",
    [15 <= most <= 60] if complete else [],
)
report.finish()

# %% [markdown]
# ## Where we depart from the paper
#
# - **The networks are not the paper's files**; [Figure 2](fig2_structure.ipynb) says how they differ.
# - A graph without cycles has a spectral radius of 0, and cannot be scaled to 0.9. We scale the whole
#   network, and give the readout its block of that matrix.
# - The paper gives no length of series. We train on 4,000 steps and test on 1,000. A longer series adds a
#   little to the largest components' capacities.
# - **States are free of noise.** The longest delays rest on differences far too small for a cell to use.
#
# ## Exercises
#
# Predict first, then run.
#
# **1.** What is $k^*$ for a chain of 12 genes, if only the first receives the signal?
#
# <details><summary>Solution</summary>
#
# ```python
# import networkx as nx
#
# chain = nx.path_graph(12, nx.DiGraph)
# print(gc.memory_trials(chain, 3, inputs=[0], radius=None, equal_weights=True).capacity.tolist())
# ```
#
# Eleven. The last gene holds the input of eleven steps ago, and after that it is gone.
#
# </details>
#
# **2.** Give a readout 300 genes of pure noise and 500 steps. What is $MC$ on its training steps, and
# on new ones?
#
# <details><summary>Solution</summary>
#
# ```python
# noise, signal = rng.normal(size=(1000, 300)), rng.uniform(-1, 1, 1000)
# fitted = predictor(noise[:500], noise, 1e-10)(signal[:500])
# for name, steps in (("training", slice(500)), ("new", slice(500, None))):
#     print(name, round(np.corrcoef(fitted[steps], signal[steps])[0, 1] ** 2, 2))
# ```
#
# About 300/500 in training, which would count as memory at every delay, and nothing on new steps.
#
# </details>
