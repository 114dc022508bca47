"""Where the time goes, on one core, in the cases that miss their targets."""

import cProfile
import os
import pstats
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from unittest import mock

import genecircuits as gc
import networkx as nx

from benchmarks.gradients import MODELS, Problem
from benchmarks.timing import timed

PARTS = {
    "forward": ["forward"],
    "adjoint": ["adjoint"],
    "run": ["advance"],
    "Gram": ["add_products", "predictor"],
    "factorise": ["factorise"],
    "radius": ["multiply", "eigvals"],
}


def shares(case: str, call: Callable[[], Any]) -> dict[str, Any]:
    """Per cent of a call's time. A short one is timed apart, as the profiler slows Python."""
    whole, profiler = timed(call, least=1).seconds, cProfile.Profile()
    repeats = int(0.3 / whole) + 1
    profiler.runcall(lambda: [call() for _ in range(repeats)])
    found = pstats.Stats(profiler)
    whole, entries = found.total_tt if whole > 1 else whole, found.stats.items()
    row = {
        part: 100 * seconds / repeats / whole
        for part, names in PARTS.items()
        if (
            seconds := sum(
                entry[2] for key, entry in entries if key[2] in names and "engine" not in key[0]
            )
        )
    }
    return {"case": case, "ms": 1e3 * whole, "rest": 100 - sum(row.values())} | row


def main() -> Iterator[dict[str, Any]]:
    additive, dimer, repressor, own = MODELS
    sizes = [(additive, 3, 300), (repressor, 5, 3000), (additive, 50, 300), (dimer, 50, 300)]
    with mock.patch.dict(os.environ, GENECIRCUITS_JOBS="1"):
        for model, genes, steps in [*sizes, (own, 50, 3000)]:
            yield shares(f"{model.name}, {genes} × {steps}", Problem(model, genes, steps).ours)
        for genes, edges in ((10, 30), (500, 10_000), (2000, 20_000)):
            graph = nx.gnm_random_graph(genes, edges, seed=1, directed=True)
            yield shares(f"8 NARMA trials, {genes} genes", partial(gc.narma_trials, graph, 8))
        yeast = gc.load_network("s_cerevisiae")
        yield shares("2 memory trials, whole yeast", partial(gc.memory_trials, yeast, 2))
