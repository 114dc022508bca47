"""The fast solver: Euler's method as one autograd primitive, compiled along with its adjoint."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import compress
from typing import Any

import numpy as np
from autograd.tracer import getval, isbox

from genecircuits.circuits.engine import Solver
from genecircuits.circuits.kernel import layout
from genecircuits.circuits.models import Model
from genecircuits.circuits.primitive import PullBack, recorded

Shape = tuple[int, ...]


def solve(
    model: Model,
    parameters: Mapping[str, Any],
    drive: np.ndarray,
    dt: float,
    reads: Sequence[int] | np.ndarray,
    gene: int | None = None,
) -> Any:
    """Gene levels after each number of Euler steps in ``reads``, differentiable in ``parameters``.

    ``parameters`` holds the model's parameters and "initial". For a population of circuits, give
    any of them leading axes. ``drive`` has shape ``(steps, batch, inputs)``, or one row if it is
    constant; input m drives gene m. The result has shape ``(reads, *population, batch, genes)``.
    Giving a ``gene`` is the same as taking ``[..., gene]`` of that, without keeping the others.

    >>> from genecircuits.circuits.models import ADDITIVE
    >>> one_gene = {"weights": np.zeros((1, 1)), "rates": np.ones(1), "initial": np.zeros(1)}
    >>> solve(ADDITIVE, one_gene, np.zeros((1, 1, 1)), dt=0.5, reads=[1, 2]).ravel()
    array([0.25 , 0.375])
    """
    if isbox(drive):
        raise TypeError("The compiled solver has no gradient for the drive; use solvers.euler.")
    values, traced, forms = [], [], []
    try:
        for name in model.given:
            if boxed := isbox(value := parameters[name]):
                traced.append(value)
            values.append(value := np.asarray(getval(value) if boxed else value))
            forms.append((value.shape, boxed))
    except KeyError:
        missing = ", ".join(name for name in model.given if name not in parameters)
        raise ValueError(f"The {model.name} model needs values for: {missing}.") from None
    steps = np.asarray(reads)
    key = model, tuple(forms), dt, gene, steps.tobytes(), steps.dtype, steps.shape
    try:
        problem = _problem(*key)
    except TypeError:  # an argument that cannot be a key, and so is wrong: have it named
        problem = _Problem(*key)
    run = problem.several if problem.population else problem.one
    return recorded(run(values, drive), *traced)


class _Problem:
    """Where the parameters of some shapes go in the solver's rows. Checked once, and then reused."""

    def __init__(
        self, model: Model, given: tuple[tuple[Shape, bool], ...], dt: float, gene: Any,
        reads: bytes, kind: Any, form: Shape,
    ) -> None:  # fmt: skip
        shapes, traced = zip(*given, strict=True)
        n = shapes[-1][-1] if shapes[-1] else 0
        pairs = list(zip(shapes, layout(model, n, n).values(), strict=False))
        if not n or any(shape[-len(own) :] != own for shape, own in pairs):
            raise ValueError(f"Parameter shapes {list(shapes)} do not describe {n} genes.")
        if gene is not None and not (isinstance(gene, int | np.integer) and -n <= gene < n):
            raise ValueError(f"gene must be the index of one of the {n} genes, not {gene!r}.")
        outputs = range(n) if gene is None else range(gene % n, gene % n + 1)
        steps: Any = np.frombuffer(reads, kind).reshape(form) if kind.kind in "iu" else []
        self.solver, self.scales = Solver(model, n, outputs, dt, steps), np.ones(len(outputs))
        self.population = np.broadcast_shapes(*(shape[: -len(own)] for shape, own in pairs))
        self.last, self.parts, end = (n,) * (gene is None), [], 0
        for shape, own in pairs:
            start, end = end, end + math.prod(own)
            self.parts.append((slice(start, end), shape, self.population + own))
        self.wanted = frozenset(compress(model.given, traced))
        self.traced = list(compress(self.parts, traced))

    def one(self, values: Sequence[Any], drive: Any) -> tuple[np.ndarray, PullBack]:
        row = np.concatenate((*values, self.scales), axis=None)
        levels, adjoint = self.solver.run(row[None], drive, self.wanted)

        def pull_back(by_levels: np.ndarray) -> list[np.ndarray]:
            by_rows = adjoint(by_levels)
            return [by_rows[0, at].reshape(shape) for at, shape, _ in self.traced]

        return levels[0] if self.last else levels[0, ..., 0], pull_back

    def several(self, values: Sequence[Any], drive: Any) -> tuple[np.ndarray, PullBack]:
        rows = np.ones((math.prod(self.population), self.solver.length))
        for value, (columns, _, full) in zip(values, self.parts, strict=True):
            rows[:, columns].reshape(full)[...] = value
        levels, adjoint = self.solver.run(rows, drive, self.wanted)
        circuits, reads, batch, count = levels.shape

        def pull_back(by_levels: np.ndarray) -> list[np.ndarray]:
            by_rows = adjoint(by_levels.reshape(reads, circuits, batch, count).swapaxes(0, 1))
            return [_sum_to(shape, by_rows[:, at].reshape(full)) for at, shape, full in self.traced]

        return levels.swapaxes(0, 1).reshape(reads, *self.population, batch, *self.last), pull_back


_problem = lru_cache(64, typed=True)(_Problem)


def _sum_to(shape: tuple[int, ...], gradient: np.ndarray) -> np.ndarray:
    """The gradient of a value that several circuits share is the sum of theirs."""
    if gradient.shape == shape:
        return gradient
    padded = (1,) * (gradient.ndim - len(shape)) + shape
    return gradient.sum(tuple(axis for axis, n in enumerate(padded) if n == 1)).reshape(shape)
