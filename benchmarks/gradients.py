"""One value and gradient of a final-state cost on 64 inputs, with respect to the weights."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product
from typing import Any

import autograd
import autograd.numpy as anp
import diffrax
import genecircuits as gc
import jax
import jax.numpy as jnp
import numpy as np
from genecircuits.circuits import compiled
from genecircuits.circuits.models import I, LinkSum, Model, Parameter, W, k, logistic, x, y
from genecircuits.circuits.space import Space

from benchmarks import jax_circuits as peer
from benchmarks.timing import Timing, compared, fastest, timed

OWN = Model("own", k * (logistic(Parameter("basal", "gene") + LinkSum(W * x / (1 + x))) + I - y))
MODELS = [gc.models.ADDITIVE, gc.models.DIMER, gc.models.REPRESSOR, OWN]


def plain_final(weights: Any, levels: np.ndarray, steps: int) -> Any:
    """The additive model's last gene in plain autograd; ``levels`` has one row, or one a step."""
    drives = levels[..., None] * np.eye(len(weights))[0]
    state = np.full((levels.shape[1], len(weights)), 0.1)
    for t in range(steps):
        drive = drives[t % len(drives)]
        state = state + peer.DT * (1 / (1 + anp.exp(-state @ weights.T)) + drive - state)
    return state[:, -1]


class Problem:
    """A random circuit, and a switch's inputs and targets."""

    def __init__(self, model: Model, genes: int, steps: int) -> None:
        rng = np.random.default_rng(genes)
        weights, self.levels = rng.normal(size=(genes, genes)) / genes**0.5, rng.uniform(0, 2, 64)
        self.weights = abs(weights) if model is gc.models.REPRESSOR else weights
        self.values = values = dict(gc.Circuit({"weights": self.weights}, model).parameters)
        self.wanted = wanted = 1.0 * (self.levels > 1)[None]
        drive = self.levels[None, :, None]

        def cost(w: Any) -> Any:
            final = compiled.solve(model, values | {"weights": w}, drive, peer.DT, [steps], gene=-1)
            return gc.costs.mean_squared_error(final, wanted)

        self.ours = partial(autograd.value_and_grad(cost), self.weights)
        task = replace(gc.tasks.switch(), times=steps * peer.DT, learn=())
        space = Space(task, circuit := gc.Circuit(values, model))
        self.untraced = partial(space.value_and_grad, space.point(circuit), drive, wanted)


def rows(model: Model, genes: int, steps: int) -> Iterator[dict[str, Any]]:
    problem = Problem(model, genes, steps)
    weights, values, levels, wanted = (
        problem.weights,
        problem.values,
        problem.levels,
        problem.wanted,
    )

    def in_jax(form: peer.Form) -> Any:
        def cost(w: Any, batch: Any) -> Any:
            return peer.final_cost(model.name, form, values | {"weights": w}, *batch, steps)

        return peer.prepared(jax.value_and_grad(cost), form, weights, (levels, wanted[0]))

    def by_diffrax(w: Any, batch: Any) -> Any:
        signal, p = jnp.eye(genes)[:, :1] * batch[0], values | {"weights": w}
        solution = diffrax.diffeqsolve(
            diffrax.ODETerm(lambda t, state, _: peer.change(model.name, p, state, signal)),
            diffrax.Euler(), 0, steps * peer.DT, peer.DT, jnp.full(signal.shape, 0.1),
            max_steps=steps + 1, adjoint=diffrax.RecursiveCheckpointAdjoint(steps + 1),
        )  # fmt: skip
        return jnp.mean((solution.ys[0, -1] - batch[1]) ** 2)

    def row(name: str, theirs: Timing, target: float = np.nan) -> dict[str, Any]:
        for found, expected in zip(theirs.result, ours.result, strict=True):
            mean = np.reshape(found, (-1, *np.shape(expected))).mean(axis=0)  # over devices
            np.testing.assert_allclose(mean, expected, rtol=1e-7, atol=1e-13)
        return compared(f"gradient, {model.name}", f"{genes} × {steps}", ours, name, theirs, target)

    ours = timed(problem.ours)
    best = fastest({str(form): in_jax(form) for form in peer.forms(genes, model.name)})
    yield row("JAX", best, 5 if genes <= 5 else 3)
    if model is gc.models.REPRESSOR:
        untraced = timed(problem.untraced)
        np.testing.assert_array_equal(np.hstack(untraced.result), np.append(*ours.result))
        yield compared("Space.value_and_grad", f"{genes} × {steps}", untraced, "JAX", best, np.nan)
    if model is gc.models.ADDITIVE:
        function, batch = jax.value_and_grad(by_diffrax), (levels, wanted[0])
        yield row("diffrax", timed(peer.prepared(function, next(peer.forms(1)), weights, batch)))
        plain = autograd.value_and_grad(
            lambda w: anp.mean((plain_final(w, levels[None], steps) - wanted) ** 2)
        )
        yield row("autograd", timed(lambda: plain(weights)))


def main() -> Iterator[dict[str, Any]]:
    for case in product(MODELS, (3, 5, 9, 20, 50), (300, 3000)):
        yield from rows(*case)
