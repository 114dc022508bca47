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
# # A few regulators have most of the targets
#
# *Figure S1 of Gabalda-Sagarra, Carey and Garcia-Ojalvo (2017), "Recurrence-based information
# processing in gene regulatory networks", [bioRxiv](https://doi.org/10.1101/010124).*
#
# The paper says that its networks are far from random, and mostly resemble scale-free ones. You will
# learn how to read a degree distribution, and how much such a resemblance shows.

# %% tags=["parameters"]
seed: int = 0
source: str = "published"  # or "synthetic", for stand-ins that need no download
file: str = ""  # an edge list of your own, to use instead
read_as: str = ""  # how to read it, if need be: for example "case: keep, sign: 3"

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from genecircuits.notebook import Report
from genecircuits.plotting import grid, network_colour, panel
from scipy import stats

report = Report("reservoirs/figS1_degrees", globals())

# %% [markdown]
# ## Tails, not histograms
#
# A gene's *out-degree* is its number of targets, and its *in-degree* its number of regulators. If links fell
# at random, both would be Poisson, with a variance equal to the mean. In a *scale-free* network the share of
# genes with degree $k$ or more is a power law,
#
# $$P(K \ge k) \propto k^{-\alpha},$$
#
# which is a straight line on logarithmic axes. Plotting this share needs no bins.


# %%
def tail(degrees):
    values, counts = np.unique(degrees, return_counts=True)
    share = counts[::-1].cumsum()[::-1] / len(degrees)
    return pd.DataFrame({"degree": values, "share": share})[values > 0]


tail([1, 1, 1, 2, 2, 8])

# %% [markdown]
# We ask two things of each network's total degrees. Are they more varied than chance allows? And is their
# tail straighter on logarithmic axes than on the semi-logarithmic ones that would straighten an exponential?

# %%
networks = report.networks()
degrees = {
    (label, kind): np.array([degree for _, degree in view])
    for label, graph in networks.items()
    for kind, view in (("total", graph.degree), ("in", graph.in_degree), ("out", graph.out_degree))
}
tails = pd.concat(
    tail(values).assign(network=label, kind=kind) for (label, kind), values in degrees.items()
)


def shape(label):
    total, own = degrees[label, "total"], tails.query("network == @label and kind == 'total'")
    return {
        "variance over mean": total.var() / total.mean(),
        "power law r²": np.log(own.share).corr(np.log(own.degree)) ** 2,
        "exponential r²": np.log(own.share).corr(own.degree) ** 2,
    }


shapes = pd.DataFrame({label: shape(label) for label in networks}).T.rename_axis("network")
report.tables(tails=tails, shapes=shapes)
shapes.round(2)

# %% [markdown]
# ## The figure

# %%
figure = plt.figure(figsize=(10.5, 6.5))
for ax, letter, label in zip(
    grid(figure, len(networks), sharex=True, sharey=True), "abcdef", networks, strict=False
):
    colour, k = network_colour(networks[label]), np.arange(1, 300)
    styles = {
        "total": {"color": colour, "linewidth": 2.5},
        "in": {"color": "black", "linewidth": 1},
        "out": {"color": "black", "linewidth": 1, "linestyle": "--"},
    }
    for kind, own in tails[tails.network == label].groupby("kind", sort=False):
        ax.loglog(own.degree, own.share, label=f"{kind} degree", **styles[kind])
    ax.loglog(
        k,
        stats.poisson.sf(k - 1, degrees[label, "total"].mean()),
        ":",
        color="0.5",
        label="random links",
    )
    ax.set(xlabel="degree k", ylabel="share with k or more", ylim=(5e-5, 1.5))
    panel(ax, letter, label)
figure.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=4)
report.figure(figure)

# %% [markdown]
# The coloured line is the total degree, and the dotted one what random links would give for it.
#
# ## The paper's claims
#
# | claim | our criteria |
# | --- | --- |
# | The structure is not trivial | in each network, the variance is over five times the mean |
# | Most resemble a scale-free network | in over half, a power law fits better than an exponential; in over half, its r² is at least 0.95 |

# %%
spread, power = shapes["variance over mean"], shapes["power law r²"]
better = power > shapes["exponential r²"]
report.claim(
    "The degree distributions are far from random",
    "a non-trivial structure",
    f"the variance is {spread.min():.0f} to {spread.max():.0f} times the mean",
    spread > 5,
)
report.claim(
    "Most networks resemble scale-free ones",
    paper="in most cases",
    ours=f"a power law beats an exponential in {better.sum()} of {len(better)}, and has r² of 0.95 or more in {(power >= 0.95).sum()}",
    criteria=[better.mean() > 0.5, (power >= 0.95).mean() > 0.5],
)
report.finish()

# %% [markdown]
# ## Where we depart from the paper
#
# - **The networks are not the paper's files**; [Figure 2](fig2_structure.ipynb) says how they differ.
# - A straight-looking tail is a resemblance, which is all that the paper claims. It is no test of a power
#   law: see exercise 2.
#
# ## Exercises
#
# Predict first, then run.
#
# **1.** What share of all links leaves the top 1% of genes?
#
# <details><summary>Solution</summary>
#
# ```python
# for label in networks:
#     out = np.sort(degrees[label, "out"])[::-1]
#     print(f"{label}: {out[: max(len(out) // 100, 1)].sum() / out.sum():.0%}")
# ```
#
# With random links it would be a few per cent.
#
# </details>
#
# **2.** Draw degrees from a log-normal distribution, which is not a power law. How straight is its tail?
#
# <details><summary>Solution</summary>
#
# ```python
# drawn = tail(np.random.default_rng(seed).lognormal(0.5, 1.5, 5000).round())
# print(f"r² = {np.log(drawn.share).corr(np.log(drawn.degree)) ** 2:.2f}")
# ```
#
# About as straight as the real ones. Many heavy-tailed distributions pass this test.
#
# </details>
