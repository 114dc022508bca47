"""What optimisers ask for: restarts side by side, a whole run of Adam, a population's costs."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import autograd
import autograd.numpy as anp
import genecircuits as gc
import jax
import jax.numpy as jnp
import numpy as np
from genecircuits.circuits.space import Space
from scipy.special import ndtri

from benchmarks import jax_circuits as peer
from benchmarks.gradients import plain_final
from benchmarks.timing import Timing, compared, fastest, timed

ITERATIONS, STEPS, BATCH = 2000, 300, 64


def in_jax(space: Space, point: Any) -> dict[str, Any]:
    """A point's parameters."""
    learnt = {name: point[places] for name, places in space.index.items()}
    logarithms = {name: jnp.exp(learnt[name]) for name in space.logarithmic & set(learnt)}
    return space.values | learnt | logarithms


def restarts(genes: int) -> dict[str, Any]:
    """Values and gradients of 16 oscillators, each on its one trajectory."""
    space, rng = Space.fresh(gc.tasks.oscillator(), genes), np.random.default_rng(genes)
    points, (drive, targets) = space.random(rng, 16, 2.0), space.batch(rng, 1)

    def cost(form: peer.Form, point: Any) -> Any:
        p = in_jax(space, point)

        def until_read(y: Any, _: None) -> tuple[Any, Any]:
            return peer.advance("additive", form, p, y, jnp.zeros(1), 20), y[-1]

        last, path = jax.lax.scan(until_read, p["initial"][:, None], length=100)
        return jnp.mean((p["scale"] * jnp.vstack([path, last[-1:]]) - targets) ** 2)

    def call(form: peer.Form) -> Any:
        each = jax.vmap(jax.value_and_grad(partial(cost, form)))
        return peer.prepared(lambda _, points: each(points), form, 0, points)

    ours = timed(partial(space.value_and_grad, points, drive, targets))
    theirs = fastest({str(form): call(form) for form in peer.forms(genes)})
    for found, expected in zip(theirs.result, ours.result, strict=True):
        np.testing.assert_allclose(np.reshape(found, expected.shape), expected, 1e-7, 1e-13)
    return compared("16 oscillators", f"{genes} genes", ours, "JAX", theirs, 2)


def population(genes: int) -> dict[str, Any]:
    """The costs of 200 circuits, as DEAP, CMA-ES and random search ask for them."""
    space, rng = Space.fresh(gc.tasks.french_flag(), genes), np.random.default_rng(genes)
    points, (drive, targets) = space.random(rng, 200, 2.0), space.batch(rng, BATCH)

    def call(form: peer.Form) -> Any:
        def cost(batch: Any, point: Any) -> Any:
            return peer.final_cost("additive", form, in_jax(space, point), *batch, STEPS)

        return peer.prepared(jax.vmap(cost, (None, 0)), form, (drive.ravel(), targets[0]), points)

    ours = timed(lambda: space.costs(points, drive, targets))
    theirs = fastest({str(form): call(form) for form in peer.forms(genes)})
    np.testing.assert_allclose(np.ravel(theirs.result), ours.result, rtol=1e-9)
    return compared("200 circuits' costs", f"{genes} genes", ours, "JAX", theirs, 2)


def adam(point: Any, moments: Any, gradient: Any, n: Any) -> tuple[Any, Any]:
    s = gc.PAPER
    mean = s.beta1 * moments[0] + (1 - s.beta1) * gradient
    square = s.beta2 * moments[1] + (1 - s.beta2) * gradient**2
    size = (square / (1 - s.beta2**n)) ** 0.5 + 1e-8
    return point - s.step * mean / (1 - s.beta1**n) / size, (mean, square)


def whole_runs(genes: int) -> Iterator[dict[str, Any]]:
    """``gc.train`` on the switch. The peers draw batches and noise as we do, from other streams."""
    task = gc.tasks.switch()
    space = Space.fresh(task, genes)
    start = space.random(np.random.default_rng(0), 1, gc.PAPER.spread)[0]
    quantiles = ndtri((np.arange(4096) + 0.5) / 4096)

    def call(form: peer.Form) -> Any:
        def cost(point: Any, key: Any) -> Any:
            first, second = jax.random.split(key)
            levels = jax.random.uniform(first, (BATCH // form.devices,), maxval=2)
            bits = jax.random.bits(second, (STEPS, len(levels) // 4), jnp.uint64)
            picks = jax.lax.bitcast_convert_type(bits, jnp.uint16).reshape(STEPS, -1) >> 4
            noisy = levels * (1 + gc.PAPER.noise * jnp.asarray(quantiles)[picks])
            return peer.final_cost("additive", form, in_jax(space, point), noisy, levels > 1, STEPS)

        def iteration(state: Any, now: Any) -> tuple[Any, Any]:
            both = jax.value_and_grad(cost)(state[0], now[1])
            value, gradient = jax.lax.pmean(both, "cores") if form.devices > 1 else both
            return adam(*state, gradient, now[0]), value

        def run(seed: Any) -> Any:
            keys = jax.random.split(jax.random.key(seed), ITERATIONS)
            each = jnp.arange(1, ITERATIONS + 1), keys
            return jax.lax.scan(iteration, (start, (0 * start,) * 2), each)[1]

        if form.devices == 1:
            return lambda compiled=jax.jit(run): np.array(compiled(0))  # noqa: B008
        compiled = jax.pmap(run, "cores")
        return lambda: np.array(compiled(np.arange(form.devices)))[0]

    def plain(iterations: int = 20) -> None:
        rng, point, moments = np.random.default_rng(0), start, (0, 0)
        for n in range(1, iterations + 1):
            drive, targets = space.batch(rng, BATCH, noise=gc.PAPER.noise)

            def cost(point: Any, drive: Any = drive, targets: Any = targets) -> Any:
                final = plain_final(point[:-1].reshape(genes, genes), drive[..., 0], STEPS)
                return anp.mean((point[-1] * final - targets) ** 2)

            point, moments = adam(point, moments, autograd.grad(cost)(point), n)

    ours = timed(lambda: gc.train(task, genes, ITERATIONS, BATCH).history)
    theirs = fastest({str(form): call(form) for form in peer.forms(genes)})
    ends = [run.result[-500:].mean() for run in (ours, theirs)]
    assert max(ends) < min(0.02, 2 * min(ends)), ends
    yield compared("gc.train", f"{genes} genes", ours, "JAX", theirs, 2)
    seconds = timed(plain).seconds * ITERATIONS / 20
    scaled = Timing(None, np.nan, seconds, "20 iterations, scaled up")
    yield compared("gc.train", f"{genes} genes", ours, "autograd", scaled, 100)


def main() -> Iterator[dict[str, Any]]:
    yield from map(restarts, (2, 3))
    for genes in (3, 9):
        yield from whole_runs(genes)
    yield from map(population, (3, 9))
