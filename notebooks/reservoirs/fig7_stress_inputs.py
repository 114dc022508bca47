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
# # Most stresses feed the core as well as any genes would
#
# *Figure 7 and Table 3 of Gabalda-Sagarra, Carey and Garcia-Ojalvo (2017), "Recurrence-based information
# processing in gene regulatory networks", [bioRxiv](https://doi.org/10.1101/010124).*
#
# So far every core gene has received the signal. A real stress reaches only a few. You will find
# those genes for seven stresses in *E. coli*, and test whether they are better or worse places to
# enter than any others.

# %% tags=["parameters"]
seed: int = 0
source: str = "published"  # or "synthetic", for stand-ins that need no download
scores: str = ""  # a table of your own, headed stress, gene and score, to use instead of ours
trials: int = 160  # for each stress and threshold
random_trials: int = 160  # for each size of random set

# %%
import genecircuits as gc
import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
from genecircuits.notebook import Report, say
from genecircuits.numerics.statistics import median_interval
from genecircuits.plotting import panel

report = Report("reservoirs/fig7_stress_inputs", globals())

# %% [markdown]
# ## Table 3: where each stress enters
#
# The authors scored the evidence by reading the literature, and we do not have their table. **Ours is
# derived by a rule**, from Gene Ontology. A core gene scores 4 if it is itself annotated with the
# response to a stress. Otherwise it scores 3, 2 or 1 if its targets include more annotated genes than
# chance would give, at $p < 0.001$, $0.01$ or $0.05$. With $K$ annotated genes among $N$, and $h$ of them
# among its $n$ targets,
#
# $$p = \sum_{i \ge h} \binom{K}{i} \binom{N-K}{n-i} \Big/ \binom{N}{n}.$$
#
# The table counts the genes with at least each score.

# %%
network = report.e_coli()
core, scored = gc.recurrent_core(network), report.stress_scores(network)
sets = {
    (stress, least): sorted(own.gene[own.score >= least])
    for stress, own in scored.groupby("stress", sort=False)
    for least in (1, 2, 3, 4)
}
table3 = (
    pd.Series({key: len(genes) for key, genes in sets.items()})
    .unstack(sort=False)
    .rename_axis(index="stress", columns="at least")
)
table3.assign(**{"genes with 3 or more": [", ".join(sets[stress, 3]) for stress in table3.index]})

# %% [markdown]
# ## Driving only those genes
#
# The test is NARMA-10 again, with the input weight $v_i$ set to zero outside the set. An empty set is
# skipped. The control draws a new random set of the same size in every trial.


# %%
def errors(case):
    inputs, count = case
    return median_interval(gc.narma_trials(core, count, seed, inputs=inputs).nrmse)


used = {key: genes for key, genes in sets.items() if genes}
stresses = pd.DataFrame(
    report.sweep(errors, [(genes, trials) for genes in used.values()], threads=True)
)
stresses[["stress", "least", "genes"]] = [(*key, len(genes)) for key, genes in used.items()]
stresses["genes"] = stresses.genes.astype(int)

sizes = sorted({*stresses.genes, *np.geomspace(1, len(core), 12).round().astype(int).tolist()})
random = pd.DataFrame(
    report.sweep(errors, [(n, random_trials) for n in sizes], threads=True),
    index=pd.Index(sizes, name="genes"),
)
stresses["over_random"] = stresses["median"] / stresses.genes.map(random["median"])
report.tables(scores=scored, table3=table3, stresses=stresses, random=random)
say(
    f"One random gene gives a median error of {random['median'].iloc[0]:.2f}, and all {len(core)} give {random['median'].iloc[-1]:.2f}."
)
worst = stresses.loc[stresses.over_random.idxmax()]
entries = used[worst.stress, worst.least]
reached = set(entries).union(*(nx.descendants(core, gene) for gene in entries))
say(
    f"The worst set for its size is {worst.stress} at score {worst.least}: {', '.join(entries)}. From there a signal can reach {len(reached)} core genes."
)

# %% [markdown]
# ## The figure

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10.5, 4.3), width_ratios=[1, 1.3])
left.fill_between(sizes, random.low, random.high, color="0.85", linewidth=0)
left.plot(random["median"], color="0.5", label="random genes")
right.fill_between(sizes, random.low, random.high, color="0.85", linewidth=0)
right.plot(random["median"], color="0.5")
for ax in (left, right):
    for order, (stress, own) in enumerate(stresses.groupby("stress", sort=False)):
        whiskers = [own["median"] - own.low, own.high - own["median"]]
        colour = "black" if order == 6 else f"C{order}"
        ax.errorbar(
            own.genes,
            own["median"],
            whiskers,
            fmt="osD^v<>"[order % 7],
            color=colour,
            markersize=5,
            label=stress,
        )
    ax.set(xscale="log", xlabel="genes that receive the signal", ylabel="median NRMSE")
    ax.set_xticks(ticks := [1, 2, 5, 10, 20, 50], map(str, ticks))
right.set_ylim(0.98 * min(random.low.min(), stresses.low.min()), 1.03 * random["median"].max())
left.legend()
panel(left, "a", f"Stresses entering the {network.graph['label']} core")
panel(right, "b", "The same, close up")
report.figure(figure)

# %% [markdown]
# Each stress has a point for each threshold. Bars and bands are 98% bootstrap intervals.
#
# ## The paper's claims
#
# | claim | our criteria |
# | --- | --- |
# | Real inputs are as efficient as random ones | three quarters of the sets are at most 10% worse than random; all are |
# | More inputs help, up to a point | no size is worse than a smaller one, beyond their intervals; the last doubling gains under 5% |
# | The stresses are comparable | at each threshold, their errors relative to random are within 20% of each other |

# %%
efficient = stresses.over_random <= 1.1
report.claim(
    "Stress inputs are as efficient as random ones",
    paper="as efficient",
    ours=f"{efficient.sum()} of {len(efficient)} sets are; errors are {stresses.over_random.min():.2f} to {stresses.over_random.max():.2f} times random's",
    criteria=[efficient.mean() >= 0.75, efficient.all()],
)
gain = 1 - random["median"].iloc[-1] / np.interp(len(core) / 2, sizes, random["median"])
report.claim(
    "Precision rises with the number of inputs, and saturates",
    paper="monotonically",
    ours=f"from {random['median'].iloc[0]:.2f} to {random['median'].iloc[-1]:.2f}; the last doubling gains {gain:.1%}",
    criteria=[(random.low <= random.high.cummin()).all(), gain < 0.05],
)
by_threshold = stresses.groupby("least").over_random
spread = by_threshold.max() / by_threshold.min()
report.claim(
    "Different stresses feed the reservoir comparably",
    paper="comparable",
    ours="worst stress over best: " + ", ".join(f"{r:.2f} at score {n}" for n, r in spread.items()),
    criteria=spread <= 1.2,
)
report.finish()

# %% [markdown]
# ## Where we depart from the paper
#
# - The scores are ours, and cruder than the authors': that a gene's targets respond to a stress does not
#   show that the stress acts on the gene. The signs of the inputs are drawn at random.
# - Our *E. coli* core need not have the paper's genes; [Figure 1](fig1_core_and_readout.ipynb) says why.
#
# ## Exercises
#
# Predict first, then run.
#
# **1.** Are all single genes equally good places to enter? Try the one that reaches most of the core, and
# the one that reaches least.
#
# <details><summary>Solution</summary>
#
# ```python
# reach = {gene: len(nx.descendants(core, gene)) for gene in core}
# for gene in (max(reach, key=reach.get), min(reach, key=reach.get)):
#     print(gene, "reaches", reach[gene], gc.narma_trials(core, 32, seed, inputs=[gene]).nrmse.median().round(2))
# ```
#
# A signal can only echo in the genes downstream of where it enters. In a core that is not one strongly
# connected piece, that can be very few.
#
# </details>
#
# **2.** With few input genes, less signal enters in all. Does a stronger input make up for it?
#
# <details><summary>Solution</summary>
#
# ```python
# for scale in (0.05, 0.5):
#     print(scale, gc.narma_trials(core, 64, seed, inputs=3, input_scale=scale).nrmse.median().round(2))
# ```
#
# No. Without noise, the readout can magnify a weak signal for itself. What a few input genes lack is
# variety: there are fewer different routes by which the signal can echo.
#
# </details>
