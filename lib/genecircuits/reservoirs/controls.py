"""The paper's control topologies, of any size."""

import networkx as nx
import numpy as np

from genecircuits.numerics import checks
from genecircuits.numerics.parallel import generator

KINDS = ("kESN", "dESN", "cycle")


def control_network(kind: str, genes: int, like: nx.DiGraph, seed: int = 0) -> nx.DiGraph:
    """A random graph with the mean degree ("kESN") or density ("dESN") of ``like``, or a "cycle".

    Density is edges over genes squared, so self-loops can occur. A mean degree too high for so
    few genes gives the complete graph. A graph without a cycle cannot be scaled, and is redrawn.

    >>> control_network("dESN", 20, like=nx.cycle_graph(10, nx.DiGraph)).number_of_edges()
    40
    """
    checks.one_of("control", kind, KINDS)
    checks.whole(2, genes=genes)
    if kind == "cycle":
        return nx.cycle_graph(genes, nx.DiGraph)
    edges = round(like.number_of_edges() * (genes / len(like)) ** (1 if kind == "kESN" else 2))
    edges = int(np.clip(edges, 1, genes**2))
    rng = generator(seed, genes, edges)
    while True:
        graph = nx.empty_graph(genes, nx.DiGraph)
        pairs = rng.choice(genes**2, edges, replace=False).tolist()
        graph.add_edges_from(divmod(pair, genes) for pair in pairs)
        if not nx.is_directed_acyclic_graph(graph):
            return graph
