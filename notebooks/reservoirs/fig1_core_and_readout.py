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
# # A bacterium's regulatory network is a small loop-rich core that drives a large readout
#
# *Figure 1 of Gabalda-Sagarra, Carey and Garcia-Ojalvo (2017), "Recurrence-based information
# processing in gene regulatory networks", [bioRxiv](https://doi.org/10.1101/010124).*
#
# A *reservoir computer* has two parts. A recurrent network holds echoes of its inputs, and a
# feed-forward readout turns them into decisions. You will find both in the network of *E. coli*,
# by a pruning rule of four lines.

# %% tags=["parameters"]
seed: int = 0
source: str = "published"  # or "synthetic", for stand-ins that need no download

# %%
import genecircuits as gc
import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pandas as pd
from genecircuits.notebook import Report, say
from genecircuits.plotting import COLOURS, draw_network, panel
from genecircuits.reservoirs.structure import feed_forward, readout_depths

report = Report("reservoirs/fig1_core_and_readout", globals())

# %% [markdown]
# ## Pruning to the core
#
# A gene with no regulator cannot be on a loop, and neither can a gene with no target. Deleting them
# exposes more such genes, so we repeat. Self-regulation is left out of the count: a gene that talks
# only to itself shares nothing with the rest.

# %%
network = report.e_coli()

left, sizes = nx.DiGraph((a, b) for a, b in network.edges if a != b), [len(network)]
while ends := [gene for gene in left if not (left.in_degree(gene) and left.out_degree(gene))]:
    left.remove_nodes_from(ends)
    sizes.append(len(left))

core = gc.recurrent_core(network)  # the same rule, in one pass
assert set(core) == set(left)
say(
    f"Round by round, the {network.graph['label']} network shrinks: {' → '.join(f'{n:,}' for n in sizes)} genes."
)

# %% [markdown]
# ## The readout
#
# Every gene downstream of the core belongs to the readout. No loop is left there, so each has a
# longest path from the core,
#
# $$d(g) = 1 + \max_{r \to g} d(r), \qquad d = 0 \text{ in the core},$$
#
# which is the longest that the readout can delay a signal on its way to that gene.

# %%
depths = dict.fromkeys(core, 0) | readout_depths(network)
genes = pd.DataFrame({"gene": list(depths), "depth": list(depths.values())})
genes["targets"] = [len(set(network[gene]) - {gene}) for gene in genes.gene]
genes = genes.sort_values(["depth", "targets", "gene"], ascending=[True, False, True])
layers = genes.groupby("depth").agg(
    genes=("gene", "size"),
    regulators=("targets", np.count_nonzero),
    most_targets=("gene", lambda names: ", ".join(names[genes.targets[names.index] > 0][:5])),
)
report.tables(genes=genes, layers=layers)
layers

# %% [markdown]
# ## The figure

# %%
figure, (wheel, fans) = plt.subplots(1, 2, figsize=(11.5, 7), width_ratios=[1.55, 1])
ordered = nx.DiGraph(**core.graph)  # genes that regulate each other sit side by side
groups = nx.community.greedy_modularity_communities(nx.Graph(sorted(core.edges)))
ordered.add_nodes_from(gene for group in groups for gene in sorted(group))
ordered.add_edges_from(core.edges(data=True))
draw_network(ordered, wheel)
panel(wheel, "a", f"The reservoir: {len(core)} core genes of {network.graph['label']}")

height = 0.0
for depth, layer in genes[genes.depth > 0].groupby("depth"):
    place, radius = np.arange(len(layer)), np.sqrt(len(layer))
    seeds = np.sqrt(place) * np.exp(2.39996j * place)  # packed like a sunflower's
    height -= radius + 4
    colours = np.where(layer.targets > 0, "black", COLOURS["red"])
    fans.scatter(seeds.real, height + seeds.imag, s=2.5, c=colours, linewidths=0)
    fans.text(
        np.sqrt(layers.genes.max()) + 5, height, f"path {depth}: {len(layer):,} genes", va="center"
    )
    height -= radius
fans.set_aspect("equal")
fans.set_axis_off()
panel(fans, "b", "The readout, by longest path")
report.figure(figure)

# %% [markdown]
# **a** A blue arrow activates, a red bar represses, and a grey line has both signs or no known one.
# The small rings are self-loops. **b** One dot a gene: black if it regulates another, red if not.
#
# ## The paper's claims
#
# | claim | our criteria |
# | --- | --- |
# | The core has 70 genes | ours has 70 |
# | The readout cannot affect the core | no link leads from it to the core |
# | The readout is acyclic | it has no cycle through two or more genes; it has no self-loop |

# %%
readout = gc.readout_genes(network)
back = sum(target in core for gene in readout for target in network[gene])
loops = sum(network.has_edge(gene, gene) for gene in readout)
report.claim(
    "The core has 70 genes",
    "70",
    f"{len(core)}, with the third filter of regulators that we tried",
    [len(core) == 70],
)
report.claim(
    "The readout cannot affect the core", "by definition", f"{back} links lead back", [back == 0]
)
report.claim(
    "The readout is acyclic",
    paper="a directed acyclic graph",
    ours=f"{len(readout):,} genes, of which {loops} regulate themselves",
    criteria=[nx.is_directed_acyclic_graph(feed_forward(network, readout)), loops == 0],
)
report.finish()

# %% [markdown]
# ## Where we depart from the paper
#
# - Our *E. coli* network is a later release of EcoCyc. Its core has as many genes as the paper's, but
#   that does not show that they are the same genes: we tried three ways of keeping only
#   transcriptional regulators, and the first two gave cores of 59 and 95.
# - The paper does not say how pruning treats self-loops. [Figure 2](fig2_structure.ipynb) shows
#   what the choice changes.
#
# ## Exercises
#
# Predict first, then run.
#
# **1.** How much of the core hangs on its best-connected gene? Delete it, and prune again.
#
# <details><summary>Solution</summary>
#
# ```python
# hub = max(core, key=core.degree)
# print(hub, len(gc.recurrent_core(core.subgraph(set(core) - {hub}))), "of", len(core), "remain")
# ```
#
# Little. A gene is lost only if all its loops pass through the hub, and it lies between no others.
#
# </details>
#
# **2.** Is every core gene itself on a loop?
#
# <details><summary>Solution</summary>
#
# ```python
# looped = {gene for part in nx.strongly_connected_components(core) if len(part) > 1 for gene in part}
# print(len(looped), "on a loop; the others:", sorted(set(core) - looped))
# ```
#
# Not necessarily. A gene on a path from one loop to another always has a regulator and a target, so
# pruning keeps it.
#
# </details>
