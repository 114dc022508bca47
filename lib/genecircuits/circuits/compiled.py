"""The fast solver: Euler's method as one autograd primitive, compiled along with its adjoint."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np
from autograd.tracer import getval

from genecircuits.circuits.engine import PullBack, Solver, differentiable, layout
from genecircuits.circuits.models import Model
from genecircuits.numerics import checks

Shape = tuple[int, ...]


def solve(
    model: Model,
    parameters: Mapping[str, Any],
    drive: np.ndarray,
    dt: float,
    reads: Sequence[int] | np.ndarray,
) -> Any:
    """Gene levels after each number of Euler steps in ``reads``, differentiable in ``parameters``.

    ``parameters`` holds the model's parameters and "initial". For a population of circuits, give
    any of them leading axes. ``drive`` has shape ``(steps, batch, inputs)``, or one row if it is
    constant; input m drives gene m. The result has shape ``(reads, *population, batch, genes)``.

    >>> from genecircuits.circuits.models import ADDITIVE
    >>> one_gene = {"weights": np.zeros((1, 1)), "rates": np.ones(1), "initial": np.zeros(1)}
    >>> solve(ADDITIVE, one_gene, np.zeros((1, 1, 1)), dt=0.5, reads=[1, 2]).ravel()
    array([0.25 , 0.375])
    """
    checks.positive(dt=dt)
    names = _names(model)
    if missing := [name for name in names if name not in parameters]:
        raise ValueError(f"The {model.name} model needs values for: {', '.join(missing)}.")
    values = [parameters[name] for name in names]
    shapes, steps = tuple([np.shape(getval(value)) for value in values]), np.asarray(reads)
    problem = _problem(model, shapes, dt, steps.tobytes(), steps.dtype, steps.shape)
    return differentiable(partial(problem.run, drive), *values)


@lru_cache(64)
def _names(model: Model) -> list[str]:
    return list(layout(model, 1, 1))[:-1]


class _Problem:
    """Where the parameters of some shapes go in the solver's rows. Checked once, and then reused."""

    def __init__(
        self,
        model: Model,
        shapes: tuple[Shape, ...],
        dt: float,
        reads: bytes,
        kind: Any,
        form: Shape,
    ) -> None:
        n = shapes[-1][-1] if shapes[-1] else 0
        pairs = list(zip(shapes, layout(model, n, n).values(), strict=False))
        if not n or any(shape[-len(own) :] != own for shape, own in pairs):
            raise ValueError(f"Parameter shapes {list(shapes)} do not describe {n} genes.")
        self.solver = Solver(model, n, n, dt, np.frombuffer(reads, kind).reshape(form))
        self.population = np.broadcast_shapes(*(shape[: -len(own)] for shape, own in pairs))
        self.parts, end = [], 0
        for shape, own in pairs:
            start, end = end, end + math.prod(own)
            self.parts.append((slice(start, end), shape, self.population + own))

    def run(self, drive: Any, traced: bool, *values: Any) -> tuple[np.ndarray, PullBack]:
        rows = np.empty((math.prod(self.population), self.solver.length))
        rows[:, -self.solver.genes :] = 1  # the scales
        for value, (columns, _, full) in zip(values, self.parts, strict=True):
            rows[:, columns].reshape(full)[...] = value
        levels, adjoint = self.solver.run(rows, drive, traced)
        levels = levels.swapaxes(0, 1)

        def pull_back(by_levels: np.ndarray) -> list[np.ndarray]:
            by_rows = adjoint(by_levels.reshape(levels.shape).swapaxes(0, 1))
            return [_sum_to(shape, by_rows[:, at].reshape(full)) for at, shape, full in self.parts]

        return levels.reshape(len(levels), *self.population, *levels.shape[2:]), pull_back


_problem = lru_cache(64)(_Problem)


def _sum_to(shape: tuple[int, ...], gradient: np.ndarray) -> np.ndarray:
    """The gradient of a value that several circuits share is the sum of theirs."""
    if gradient.shape == shape:
        return gradient
    padded = (1,) * (gradient.ndim - len(shape)) + shape
    return gradient.sum(tuple(axis for axis, n in enumerate(padded) if n == 1)).reshape(shape)
