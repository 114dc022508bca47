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
# # Without self-loops, a readout remembers as far back as its longest path
#
# *Figure S2 of Gabalda-Sagarra, Carey and Garcia-Ojalvo (2017), "Recurrence-based information
# processing in gene regulatory networks", [bioRxiv](https://doi.org/10.1101/010124).*
#
# [Figure 6](fig6_memory.ipynb) measured the readouts' memory. You will see what sets it,
# and where the paper's explanation stops holding.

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
import networkx as nx
import pandas as pd
from genecircuits.notebook import Report
from genecircuits.numerics.parallel import workers
from genecircuits.numerics.statistics import median_interval
from genecircuits.plotting import network_colour, panel
from genecircuits.reservoirs.memory import PARTS, part_memory
from genecircuits.reservoirs.structure import feed_forward

report = Report("reservoirs/figS2_longest_path", globals())

# %% [markdown]
# ## A signal leaves a feed-forward network
#
# A signal crosses one link a step. If the longest path has $L$ links, then $L + 1$ steps later nothing of
# it is left, however many genes there are:
#
# $$k^* \le L.$$
#
# Here a hundred genes, in ten chains of nine links, obey that bound. A self-loop on each gene breaks it.

# %%
chains = nx.disjoint_union_all([nx.path_graph(10, nx.DiGraph)] * 10)
looped = nx.compose(chains, nx.DiGraph((gene, gene) for gene in chains))
{
    "chains": gc.memory_trials(chains, 3, seed, radius=None).capacity.tolist(),
    "with self-loops": gc.memory_trials(looped, 3, seed).capacity.tolist(),
}

# %% [markdown]
# ## The real readouts
#
# These are the trials of Figure 6, set against each readout's longest path.

# %%
networks = report.networks(largest)


def capacities(case):
    label, part, numbers, seed = case
    return part_memory(networks[label], part, numbers, seed).assign(network=label, part=part)


parts = PARTS[2:]
cases = [
    (label, part, range(trials)[n : n + 6], seed)
    for label in networks
    for part in parts
    for n in range(0, trials, 6)
]
results = pd.concat(
    report.sweep(capacities, cases, threads=True, jobs=min(workers(None), 2))
)  # up to 2 GB a job
paths = {
    label: nx.dag_longest_path_length(feed_forward(g, gc.readout_genes(g)))
    for label, g in networks.items()
}
medians = pd.DataFrame(
    {"network": label, "part": part, "longest_path": paths[label], **median_interval(values)}
    for (label, part), values in results.groupby(["network", "part"], sort=False).capacity
)
report.tables(medians=medians)
medians.pivot(index=["network", "longest_path"], columns="part", values="median")

# %% [markdown]
# ## The figure

# %%
figure, axes = plt.subplots(1, 2, figsize=(9.5, 4), sharex=True, sharey=True)
for ax, letter, part in zip(axes, "ab", parts[::-1], strict=True):
    ax.axline((0, 0), slope=1, color="black", linestyle=":", linewidth=1, label="$k^* = L$")
    for order, row in enumerate(medians[medians.part == part].itertuples()):
        whiskers = [[row.median - row.low], [row.high - row.median]]
        nudge = 0.07 * (order - len(networks) / 2 + 0.5)  # so that equal points both show
        ax.errorbar(
            row.longest_path + nudge,
            row.median,
            whiskers,
            fmt="o",
            color=network_colour(networks[row.network]),
            label=row.network,
        )
    ax.set(xlabel="longest path L in the readout", ylabel="critical memory capacity $k^*$")
    ax.locator_params(integer=True)
    panel(ax, letter, f"The {part}")
figure.legend(*ax.get_legend_handles_labels(), loc="outside right center")
report.figure(figure)

# %% [markdown]
# Medians, with 98% bootstrap intervals.
#
# ## The paper's claim
#
# Our criterion, for each network, is that $k^*$ is within one step of the longest path.

# %%
for part, rows in medians.groupby("part"):
    report.claim(
        f"The longest path sets the memory of the {part}",
        paper="mainly determines it",
        ours=", ".join(
            f"{row.network} {row.median:g} for a path of {row.longest_path}"
            for row in rows.itertuples()
        ),
        criteria=abs(rows["median"] - rows.longest_path) <= 1,
    )
report.finish()

# %% [markdown]
# ## Where we depart from the paper
#
# - **The networks are not the paper's files**; [Figure 2](fig2_structure.ipynb) says how they differ.
# - The paper does not say whether its readouts keep their self-loops, so we show both. Their weights are
#   scaled with the whole network, as in Figure 6.
#
# ## Exercises
#
# Predict first, then run.
#
# **1.** The bound is $k^* \le L$. Does a single chain of 40 genes, with random weights, reach it?
#
# <details><summary>Solution</summary>
#
# ```python
# print(gc.memory_trials(nx.path_graph(40, nx.DiGraph), 5, seed, radius=None).capacity.tolist())
# ```
#
# No. Each link weakens the signal, and every gene adds newer input on top, so the oldest is lost
# long before the end of the chain.
#
# </details>
#
# **2.** Twenty genes have no links between them, but each regulates itself. So $L = 0$. What is $k^*$?
#
# <details><summary>Solution</summary>
#
# ```python
# print(gc.memory_trials(nx.DiGraph((gene, gene) for gene in range(20)), 5, seed).capacity.tolist())
# ```
#
# Well above zero. Each gene forgets at its own rate, and a readout can combine those to pick out one delay.
#
# </details>
