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
# # In every organism the core is small, and much of the network lies downstream of it
#
# *Figure 2 and Tables 1 and 2 of Gabalda-Sagarra, Carey and Garcia-Ojalvo (2017), "Recurrence-based information
# processing in gene regulatory networks", [bioRxiv](https://doi.org/10.1101/010124).*
#
# [Figure 1](fig1_core_and_readout.ipynb) split one network into a core and a readout. Here you will
# do so for six, and check two things that the paper passes over: what self-loops do to the pruning,
# and whether a core is really one structure.

# %% tags=["parameters"]
seed: int = 0
source: str = "published"  # or "synthetic", for stand-ins that need no download
file: str = ""  # an edge list of your own, to use instead
read_as: str = ""  # how to read it, if need be: for example "case: keep, sign: 3"

# %%
import genecircuits as gc
import matplotlib.pyplot as plt
import networkx as nx
import pandas as pd
from genecircuits.notebook import Report
from genecircuits.plotting import COLOURS, panel

report = Report("reservoirs/fig2_structure", globals())

# %% [markdown]
# ## Four kinds of gene
#
# The *reservoir* is what pruning leaves. The *readout* is all that lies downstream of it; a readout
# gene that regulates no other is *terminal*. The *others* are upstream, or not connected to the core.
# In this toy, `b` and `c` form the only loop.

# %%
gc.describe(nx.DiGraph(["ab", "bc", "cb", "cd", "de"]))

# %% [markdown]
# ## Table 1: the networks and their cores
#
# As in the paper, the mean degree counts each link at both ends: $\langle k \rangle = 2 E / N$.

# %%
networks = report.networks()
cores = {label: gc.recurrent_core(network) for label, network in networks.items()}
table1 = pd.DataFrame(
    {
        "part": part,
        "network": label,
        "genes": len(graph),
        "edges": graph.number_of_edges(),
        "self_loops": nx.number_of_selfloops(graph),
    }
    for part, graphs in (("whole", networks), ("core", cores))
    for label, graph in graphs.items()
).set_index(["part", "network"])
table1["mean_degree"] = 2 * table1.edges / table1.genes
table1.round(1)

# %% [markdown]
# ## Table 2: genes in each part

# %%
counts = pd.DataFrame({label: gc.describe(network) for label, network in networks.items()}).T
table2 = pd.DataFrame({
    "reservoir": counts.core,
    "readout, not terminal": counts.readout - counts.terminal,
    "readout, terminal": counts.terminal,
    "other": counts.other,
}).rename_axis("network")  # fmt: skip
table2

# %% [markdown]
# ## Self-loops, and how many structures?
#
# If a self-loop counted as a regulator and a target, no self-regulating gene could be pruned. We get
# that rule by routing each self-loop through a dummy gene.
#
# A core is *one* recurrent structure if each of its genes can reach every other: a single strongly
# connected component. But pruning also keeps separate loops, and the paths between them.


# %%
def core_with_self_loops(network):
    rerouted = nx.DiGraph(network.edges)
    for gene in nx.nodes_with_selfloops(network):
        nx.add_cycle(rerouted, [gene, ("dummy", gene)])
    return set(gc.recurrent_core(rerouted)) & set(network)


def anatomy(label):
    sizes = [len(part) for part in nx.strongly_connected_components(cores[label])]
    return {
        "largest component": max(sizes),
        "smaller components": sum(n for n in sizes if n > 1) - max(sizes),
        "between components": sizes.count(1),
        "added if self-loops count": len(core_with_self_loops(networks[label])) - len(cores[label]),
        "components": sum(n > 1 for n in sizes),
    }


inside = pd.DataFrame({label: anatomy(label) for label in networks}).T.rename_axis("network")
report.tables(table1=table1, table2=table2, cores=inside)
inside

# %% [markdown]
# ## The figure

# %%
figure, (left, right) = plt.subplots(1, 2, figsize=(10.5, 4.2), sharey=True)
shares = table2.div(counts.genes, axis=0)
shares.plot.barh(
    stacked=True,
    width=0.7,
    linewidth=0,
    ax=left,
    color=[COLOURS["green"], "black", COLOURS["red"], "0.8"],
)
inside.drop(columns="components").plot.barh(
    stacked=True,
    width=0.7,
    linewidth=0,
    ax=right,
    color=[COLOURS["green"], COLOURS["sky"], COLOURS["orange"], "0.8"],
)
left.set(xlabel="fraction of genes", ylabel="", xlim=(0, 1))
right.set(xlabel="genes")
left.invert_yaxis()
for ax, letter, title in ((left, "a", "The whole network"), (right, "b", "Inside the core")):
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2)
    panel(ax, letter, title)
report.figure(figure)

# %% [markdown]
# ## The paper's claims
#
# Each claim has one criterion for each network, so *partly* means that it holds for some.
#
# | claim | our criterion |
# | --- | --- |
# | The core is much smaller than the network | it has at most a fifth of the genes |
# | The readout is one to two orders of magnitude larger | 10 to 100 times the core |
# | The vast majority lie downstream | at least three quarters of the genes |
# | Most of the readout is terminal | at least three quarters of it |
# | There is a single main recurrent structure | one component holds three quarters of the core |

# %%
measures = [
    ("The core is much smaller than the network", "in all five", counts.core / counts.genes, 0, 0.2, ".1%"),
    ("The readout is 10 to 100 times the core", "one to two orders of magnitude", counts.readout / counts.core, 10, 100, ".0f"),
    ("The vast majority of genes lie downstream of the core", "in all five", counts.readout / counts.genes, 0.75, 1, ".0%"),
    ("Most of the readout is terminal", "a very large proportion", counts.terminal / counts.readout, 0.75, 1, ".0%"),
    ("Pruning leaves a single main recurrent structure", "in each network", inside["largest component"] / counts.core, 0.75, 1, ".0%"),
]  # fmt: skip
for claim, paper, values, low, high, form in measures:
    ours = ", ".join(f"{label} {value:{form}}" for label, value in values.items())
    report.claim(claim, paper, ours, values.between(low, high))
report.finish()

# %% [markdown]
# ## Where we depart from the paper
#
# - **The networks are not the paper's files**, which we do not have. Yeast is from the same database
#   and period, and *E. coli* from a later release. *B. subtilis* and the fly are substitutes. Our
#   ENCODE network is one layer of the paper's, with a far smaller core, so we add a second human
#   network, TRRUST.
# - Our *E. coli* network is a later release of EcoCyc. Its core has as many genes as the paper's, but
#   that does not show that they are the same genes: we tried three ways of keeping only
#   transcriptional regulators, and the first two gave cores of 59 and 95.
# - The paper's tables are not in the text that we have, so we can compare only with its words.
#
# ## Exercises
#
# Predict first, then run.
#
# **1.** Databases are incomplete. If a tenth of the links were missing, would the core shrink by a tenth?
#
# <details><summary>Solution</summary>
#
# ```python
# import numpy as np
#
# rng = np.random.default_rng(seed)
# for label, core in cores.items():
#     thinned = nx.DiGraph(edge for edge in core.edges if rng.random() > 0.1)
#     print(f"{label}: {len(core)} → {len(gc.recurrent_core(thinned))}")
# ```
#
# A sparse core can lose more, since one missing link opens a whole loop. A dense core hardly notices.
#
# </details>
#
# **2.** Would a random network with as many genes and links have so small a core?
#
# <details><summary>Solution</summary>
#
# ```python
# label = counts.edges.idxmin()
# random = nx.gnm_random_graph(counts.genes[label], counts.edges[label], seed=seed, directed=True)
# print(f"{label}: {counts.core[label]} core genes; random: {len(gc.recurrent_core(random))}")
# ```
#
# No, its core is far larger. In a real network only the few transcription factors have targets at all,
# so only they can be on loops.
#
# </details>
