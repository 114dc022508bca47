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
# # Real cores compute about as well as random reservoirs of their size
#
# *Figure 5 of Gabalda-Sagarra, Carey and Garcia-Ojalvo (2017), "Recurrence-based information
# processing in gene regulatory networks", [bioRxiv](https://doi.org/10.1101/010124).*
#
# [Figure 4](fig4_narma_traces.ipynb) showed that cores can follow NARMA-10. Is that good? You will
# compare them with the reservoirs that engineers use, and separate the effect of a network's size
# from that of its wiring.

# %% tags=["parameters"]
seed: int = 0
source: str = "published"  # or "synthetic", for stand-ins that need no download
file: str = ""  # an edge list of your own, to use instead
read_as: str = ""  # how to read it, if need be: for example "case: keep, sign: 3"
trials: int = 48  # for each core
graphs: int = 2  # random graphs for each kind of control and size
graph_trials: int = 4  # trials on each of those graphs
sizes: list[int] = [10, 14, 20, 29, 41, 59, 84, 120, 172, 245, 350, 500]

# %%
import genecircuits as gc
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from genecircuits.notebook import Report
from genecircuits.numerics.statistics import median_interval
from genecircuits.plotting import grid, network_colour, panel
from genecircuits.reservoirs.controls import control_network
from genecircuits.reservoirs.narma import delay_line_nrmse

report = Report("reservoirs/fig5_controls", globals())

# %% [markdown]
# ## Three controls
#
# Take a core of $N_0$ genes and $E_0$ links. A random graph of $N$ genes can match its mean degree or
# its density,
#
# $$E_{\text{kESN}} = E_0\, \frac{N}{N_0}, \qquad E_{\text{dESN}} = E_0 \left(\frac{N}{N_0}\right)^2,$$
#
# and the two are the same at $N = N_0$. The third control is a single cycle, the least wiring that is
# recurrent at all.

# %%
cores = {label: gc.recurrent_core(network) for label, network in report.networks().items()}
first = next(iter(cores.values()))
pd.DataFrame(
    {
        kind: {n: control_network(kind, n, first).number_of_edges() for n in (10, len(first), 500)}
        for kind in ("kESN", "dESN", "cycle")
    }
).rename_axis(index="genes", columns="links in")

# %% [markdown]
# ## The experiment
#
# Every network gets random weights, as the paper describes. For a cycle that is a handicap: a signal
# must pass every link, and the weakest all but cuts it. The cycle of the reservoir literature has links
# of equal size, so we run that too.


# %%
def core_errors(case):
    label, numbers = case
    return gc.narma_trials(cores[label], numbers, seed).assign(
        network=label, kind="core", genes=len(cores[label])
    )


def control_errors(case):
    label, kind, genes, number, count = case
    graph = control_network(kind.split()[-1], genes, cores.get(label), seed + number)
    numbers = range(number * count, (number + 1) * count)
    errors = gc.narma_trials(graph, numbers, seed, equal_weights=kind == "equal cycle")
    return errors.assign(network=label, kind=kind, genes=genes)


own = {label: len(core) for label, core in cores.items()}
designs = [
    (label, kind, n)
    for label in cores
    for kind in ("kESN", "dESN")
    for n in sorted({*sizes, own[label]})
]
designs += [
    ("", kind, n) for kind in ("cycle", "equal cycle") for n in sorted({*sizes, *own.values()})
]
batches = [
    (label, range(trials)[start : start + 256])
    for label in cores
    for start in range(0, trials, 256)
]
controls = [(*design, number, graph_trials) for design in designs for number in range(graphs)]
results = pd.concat(
    report.sweep(core_errors, batches, threads=True)
    + report.sweep(control_errors, controls, threads=True)
)
medians = pd.DataFrame(
    {"network": label, "kind": kind, "genes": n, "trials": len(errors), **median_interval(errors)}
    for (label, kind, n), errors in results.groupby(["network", "kind", "genes"], sort=False).nrmse
)
floor = np.median([delay_line_nrmse(50, trial, seed) for trial in range(graphs * graph_trials)])
report.tables(medians=medians, floor=pd.DataFrame({"delays": [50], "nrmse": [floor]}))

# %% [markdown]
# These are the median errors at each core's own size.

# %%
median = medians.set_index(["network", "kind", "genes"])["median"].sort_index()
matched = (
    pd.DataFrame(
        {"genes": n}
        | {kind: median[label, kind, n] for kind in ("core", "kESN")}
        | {kind: median["", kind, n] for kind in ("cycle", "equal cycle")}
        for label, n in own.items()
    )
    .set_axis(list(own))
    .sort_values("genes")
)
matched.round(3)

# %% [markdown]
# ## The figure

# %%
figure = plt.figure(figsize=(10.5, 7))
lines = {
    "kESN": ("black", "-"),
    "dESN": ("black", "--"),
    "cycle": ("0.65", "-"),
    "equal cycle": ("0.65", "--"),
}
for ax, letter, label in zip(
    grid(figure, len(cores), sharex=True, sharey=True), "abcdef", cores, strict=False
):
    for kind, (colour, style) in lines.items():
        ax.plot(
            median["" if "cycle" in kind else label, kind],
            color=colour,
            linestyle=style,
            linewidth=1.2,
            label=kind,
        )
    ax.axhline(floor, color="black", linestyle=":", linewidth=1, label="linear floor")
    core = medians.query("network == @label and kind == 'core'").iloc[0]
    ax.errorbar(
        core.genes,
        core["median"],
        [[core["median"] - core.low], [core.high - core["median"]]],
        fmt="o",
        color=network_colour(cores[label]),
        markersize=8,
        zorder=5,
    )
    ax.set(xscale="log", xlabel="genes", ylabel="median NRMSE", ylim=(0, 0.9))
    panel(ax, letter, label)
figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=5)
report.figure(figure)

# %% [markdown]
# The dot is the core, with a 98% bootstrap interval that it may hide. The linear floor is a readout of
# the last 50 inputs: only below it does a network's nonlinearity help.
#
# ## The paper's claims
#
# | claim | our criteria |
# | --- | --- |
# | Cores do as well as random graphs | for each core, its error is at most 10% above the kESN's of its size |
# | Large cores beat a cycle by far | for each core of over 200 genes, its error is at most 80% of the cycle's; and of the equal cycle's |
# | The cycle falls behind with size | its error over the kESN's has a rank correlation with size above 0.8; so has the equal cycle's |
# | The number of links hardly matters | kESN and dESN are always within 15% from 100 genes up; and at every size |
# | Size explains the cores' differences | the rank correlation of size and error is below −0.8 |


# %%
def listing(values, form=".2f"):
    return ", ".join(f"{label} {value:{form}}" for label, value in values.items()) or "none"


ratio, large = matched.core / matched.kESN, matched[matched.genes > 200]
report.claim(
    "Cores do as well as random graphs of their size",
    "all do",
    "core's error over the control's: " + listing(ratio),
    ratio <= 1.1,
)
versus = large[["cycle", "equal cycle"]].rdiv(large.core, axis=0)
report.claim(
    "Large cores are much better than a simple cycle",
    paper="yeast, fly and human are",
    ours=f"error over the cycle's: {listing(versus['cycle'])}; over the equal cycle's: {listing(versus['equal cycle'])}",
    criteria=(versus <= 0.8).to_numpy().ravel(),
)
random = median[:, "kESN"].groupby("genes").median()[sizes]
trend = pd.Series(
    {
        kind: (median["", kind][sizes] / random).corr(random.index.to_series(), "spearman")
        for kind in ("cycle", "equal cycle")
    }
)
report.claim(
    "The cycle falls further behind with size",
    "the difference grows",
    "rank correlation: " + listing(trend),
    trend > 0.8,
)
apart = pd.DataFrame(
    {label: np.exp(abs(np.log(median[label, "kESN"] / median[label, "dESN"]))) for label in cores}
)
upper = apart[apart.index >= min(100, max(sizes))].max(axis=None)
report.claim(
    "The number of links hardly matters",
    paper="kESN and dESN are similar at all sizes",
    ours=f"their errors differ by a factor of at most {upper:.2f} from 100 genes up, and {apart.max(axis=None):.2f} overall",
    criteria=[upper <= 1.15, apart.max(axis=None) <= 1.15],
)
correlation = matched.genes.corr(matched.core, "spearman") if len(cores) > 2 else np.nan
report.claim(
    "The cores' performance goes with their size",
    "suggested",
    f"rank correlation {correlation:.2f}",
    [correlation < -0.8] if len(cores) > 2 else [],
)
report.finish()

# %% [markdown]
# ## Where we depart from the paper
#
# - **The networks are not the paper's files**; [Figure 2](fig2_structure.ipynb) says how they differ.
# - **States are free of noise**, as in the paper, and the readout's penalty is tiny. The genes vary by
#   only about 0.01, so the readout relies on differences that no cell could resolve: see exercise 1.
# - A control's trials share a few random graphs, each with new weights and series in every trial.
# - A small kESN cannot have a dense core's mean degree, and is then complete. A small dESN of a sparse
#   core is left with very few links, and is redrawn until it has a cycle.
# - The equal cycle and the linear floor are our additions.
#
# ## Exercises
#
# Predict first, then run.
#
# **1.** Add noise of $10^{-4}$, a hundredth of the genes' variation, to what the readout sees. How much is lost?
#
# <details><summary>Solution</summary>
#
# ```python
# for noise in (0, 1e-4, 1e-3):
#     print(noise, gc.narma_trials(first, 8, seed, observation_noise=noise).nrmse.median().round(2))
# ```
#
# Much of it. The oldest inputs live in the faintest directions of the state, which noise drowns first.
# [Another notebook](../beyond/wiring.ipynb) looks for settings that resist it.
#
# </details>
#
# **2.** The equal cycle remembers well, yet improves little with size. Would a stronger input help it?
#
# <details><summary>Solution</summary>
#
# ```python
# cycle = control_network("cycle", 100, first)
# for scale in (0.05, 0.5):
#     print(scale, gc.narma_trials(cycle, 16, seed, equal_weights=True, input_scale=scale).nrmse.median().round(2))
# ```
#
# Not one ten times as strong. NARMA needs products of inputs, which only the bend of the tanh makes. But
# a signal that passes the bend again and again is also scrambled, and that costs memory.
#
# </details>
