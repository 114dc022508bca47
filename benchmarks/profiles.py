"""Where the time goes, on one core, in the cases that miss their targets or come close."""

import cProfile
import os
import pstats
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any
from unittest import mock

import autograd
import genecircuits as gc
import networkx as nx

from benchmarks.gradients import MODELS, Problem
from benchmarks.timing import timed

PARTS = {  # by the names of a caller and of what it calls; a kernel is a __call__
    ("__init__", "__call__"): "forward",
    ("adjoint", "__call__"): "adjoint",
    ("run", "__call__"): "run",
    ("add_products", "__call__"): "Gram",
    ("solve", "solve_each"): "factorise",
    ("scaled", "spectral_radius"): "radius",
    ("_run", "narma_batch"): "series",
}


def shares(case: str, call: Callable[[], Any]) -> dict[str, Any]:
    """Per cent of a call's time. A short one is timed apart, as the profiler slows Python."""
    whole, profiler = timed(call, least=1).seconds, cProfile.Profile()
    repeats = int(0.3 / whole) + 1
    profiler.runcall(lambda: [call() for _ in range(repeats)])
    found = pstats.Stats(profiler)
    whole, row = found.total_tt if whole > 1 else whole, {}
    for (*_, called), (*_, callers) in found.stats.items():
        for (*_, caller), (*_, seconds) in callers.items():
            if part := PARTS.get((caller, called)):
                row[part] = row.get(part, 0) + 100 * seconds / repeats / whole
    return {"case": case, "ms": 1e3 * whole, "rest": 100 - sum(row.values())} | row


def main() -> Iterator[dict[str, Any]]:
    additive, dimer, repressor, _ = MODELS
    sizes = [(repressor, 3, 300), (repressor, 5, 300), (additive, 50, 300), (dimer, 50, 300)]
    empty = autograd.value_and_grad(lambda x: x)
    yield shares("autograd, on a function that does nothing", partial(empty, 1.0))
    with mock.patch.dict(os.environ, GENECIRCUITS_JOBS="1"):
        for model, genes, steps in sizes:
            yield shares(f"{model.name}, {genes} × {steps}", Problem(model, genes, steps).ours)
        for genes, edges, trials in ((10, 30, 64), (2000, 20_000, 8)):
            graph = nx.gnm_random_graph(genes, edges, seed=1, directed=True)
            call = partial(gc.narma_trials, graph, trials)
            yield shares(f"{trials} NARMA trials, {genes:,} genes", call)
