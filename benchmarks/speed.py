"""Our two engines beside their peers: the same work, in double precision, checked to agree."""

import time
from collections.abc import Callable
from typing import Any

import autograd
import autograd.numpy as anp
import genecircuits as gc
import jax
import jax.numpy as jnp
import networkx as nx
import numpy as np
import pandas as pd
from genecircuits.circuits import compiled
from genecircuits.reservoirs.narma import narma_series
from genecircuits.reservoirs.readout import nrmse
from genecircuits.reservoirs.trials import Experiment
from reservoirpy import nodes

jax.config.update("jax_enable_x64", True)
DT, BATCH, TRIALS = 0.01, 64, 32


def timed(call: Callable[[], Any], repeats: int) -> tuple[Any, float, float]:
    """The result, the first call's seconds (compilation included), and the later ones' median."""
    seconds = []
    for _ in range(repeats + 1):
        began = time.perf_counter()
        result = jax.block_until_ready(call())
        seconds.append(time.perf_counter() - began)
    return result, seconds[0], float(np.median(seconds[1:]))


def gradients(genes: int, steps: int) -> dict[str, Any]:
    """One value and gradient of a final-state cost, with respect to the weights."""
    rng, model = np.random.default_rng(genes), gc.models.ADDITIVE
    weights, levels = rng.normal(size=(genes, genes)) / genes, rng.uniform(0, 2, BATCH)
    values = dict(gc.Circuit({"weights": weights}).parameters)
    drive, wanted = np.outer(levels, np.eye(genes)[0]), 1.0 * (levels > 1)

    def ours(w: Any) -> Any:
        final = compiled.solve(model, values | {"weights": w}, levels[None, :, None], DT, [steps])
        return gc.costs.mean_squared_error(final[..., -1], wanted)

    def plain(w: Any) -> Any:
        y = anp.full((BATCH, genes), 0.1)
        for _ in range(steps):
            y = y + DT * (1 / (1 + anp.exp(-y @ w.T)) + drive - y)
        return anp.mean((y[:, -1] - wanted) ** 2)

    def in_jax(w: Any) -> Any:
        def step(y: Any, _: None) -> tuple[Any, None]:
            return y + DT * (jax.nn.sigmoid(w @ y) + drive.T - y), None

        final = jax.lax.scan(step, jnp.full((genes, BATCH), 0.1), length=steps)[0]
        return jnp.mean((final[-1] - wanted) ** 2)

    entrants = {
        "ours": (autograd.value_and_grad(ours), 50),
        "JAX": (jax.jit(jax.value_and_grad(in_jax)), 50),
        "autograd": (autograd.value_and_grad(plain), 3),
    }
    runs = {name: timed(lambda f=f: f(weights), repeats) for name, (f, repeats) in entrants.items()}
    for (_, gradient), *_ in runs.values():
        np.testing.assert_allclose(gradient, runs["ours"][0][1], rtol=1e-7, atol=1e-14)
    row = {"genes": genes, "steps": steps} | {
        f"{name} ms": 1e3 * run[2] for name, run in runs.items()
    }
    first_calls = {f"{name} first call s": runs[name][1] for name in ("ours", "JAX")}
    return row | {"JAX / ours": runs["JAX"][2] / runs["ours"][2]} | first_calls


def reservoirpy_trial(case: tuple[Experiment, int, bool]) -> float:
    experiment, trial, dense = case
    (weights,), (gains,) = experiment.draw([trial])
    signal, target, _ = narma_series(experiment.series_rng(trial), experiment.steps)
    matrix = experiment.wiring.matrix(weights)
    reservoir = nodes.Reservoir(
        W=matrix.toarray() if dense else matrix, Win=gains[:, None], bias=0 * gains
    )
    states = reservoir.run(signal[:, None])
    readout = nodes.Ridge(ridge=1e-10).fit(states[200:9000], target[200:9000, None])
    return float(nrmse(readout.run(states[9000:])[:, 0], target[9000:]))


def narma(genes: int, edges: int) -> dict[str, Any]:
    """Whole trials on every core. reservoirpy gets our weights, scaling and series."""
    graph = nx.gnm_random_graph(genes, edges, seed=genes, directed=True)
    errors, _, ours = timed(
        lambda: gc.narma_trials(graph, TRIALS, progress=False).nrmse.to_numpy(), 3
    )
    theirs = []
    for dense in (False, True):
        cases = [(Experiment(graph, 0, {}), trial, dense) for trial in range(TRIALS)]
        found, _, seconds = timed(lambda cases=cases: gc.parallel_map(reservoirpy_trial, cases), 1)
        assert np.median(abs(found - errors)) < 0.005
        theirs.append(seconds)
    times = {"ours ms": 1e3 * ours / TRIALS, "reservoirpy ms": 1e3 * min(theirs) / TRIALS}
    return {"genes": genes, "edges": edges, **times, "reservoirpy / ours": min(theirs) / ours}


def main() -> None:
    sizes = [(3, 300), (5, 3000), (9, 300), (20, 300), (50, 300)]
    print(pd.DataFrame(gradients(*size) for size in sizes).round(2).to_string(index=False))
    graphs = [(25, 90), (70, 350), (290, 9000), (500, 10_000)]
    print(pd.DataFrame(narma(*size) for size in graphs).round(1).to_string(index=False))
