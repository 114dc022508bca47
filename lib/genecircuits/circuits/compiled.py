"""The fast solver: Euler's method as one autograd primitive, compiled along with its adjoint."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from autograd.extend import defvjp_argnums, primitive
from autograd.tracer import isbox

from genecircuits.circuits.codegen import law_source
from genecircuits.circuits.models import Model
from genecircuits.numerics import checks
from genecircuits.numerics.compilation import load_kernel
from genecircuits.numerics.lanes import WIDTH

_SPAN = 24  # steps between checkpoints


@cache
def _kernel(model: Model) -> ModuleType:
    return load_kernel(Path(__file__).with_name("kernel.py"), law_source(model))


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
    names = [p.name for p in model.link_parameters + model.gene_parameters] + ["initial"]
    if missing := [name for name in names if name not in parameters]:
        raise ValueError(f"The {model.name} model needs values for: {', '.join(missing)}.")
    if isbox(drive):
        raise TypeError("The compiled solver has no gradient for the drive; use solvers.euler.")
    values = [parameters[name] for name in names]
    return _euler(_Pass(model, values, drive, dt, reads), *values)


class _Pass:
    """One solution's arrays as the kernels want them, kept from the forward pass for the adjoint."""

    def __init__(self, model: Model, values: list[Any], drive: Any, dt: float, reads: Any) -> None:
        checks.positive(dt=dt)
        drive, reads = np.asarray(drive, dtype=float), np.asarray(reads)
        self.links, self.shapes = len(model.link_parameters), [np.shape(v) for v in values]
        self.genes = n = self.shapes[-1][-1] if self.shapes[-1] else 0
        self.own = [(n, n)] * self.links + [(n,)] * (len(values) - self.links)
        pairs = list(zip(self.shapes, self.own, strict=True))
        if not n or any(shape[-len(own) :] != own for shape, own in pairs):
            raise ValueError(f"Parameter shapes {self.shapes} do not describe {n} genes.")
        ordered = (
            reads.ndim == 1 and reads.size and reads[0] >= 0 and (reads[1:] >= reads[:-1]).all()
        )
        if not ordered or reads.dtype.kind not in "iu":
            raise ValueError("reads must be whole numbers of steps, in increasing order.")
        if drive.ndim != 3 or drive.shape[2] > n or (len(drive) != 1 and len(drive) < reads[-1]):
            raise ValueError(
                f"The drive has shape {drive.shape}, but should be (1 or {reads[-1]} steps, batch, "
                f"at most {n} inputs)."
            )
        self.kernel, self.dt, self.reads = _kernel(model), float(dt), reads.astype(np.int64)
        self.drive = np.ascontiguousarray(drive.transpose(0, 2, 1))
        self.population = np.broadcast_shapes(*(shape[: -len(own)] for shape, own in pairs))
        self.shape = (len(reads), math.prod(self.population), drive.shape[1], n)
        blocks = -(-self.shape[1] * self.shape[2] // WIDTH) if any(map(isbox, values)) else 0
        checkpoints = (blocks, int(reads[-1]) // _SPAN + 1, n, WIDTH)
        checks.fits_in_memory("This solution", math.prod(self.shape) + math.prod(checkpoints))
        self.checkpoints = np.empty(checkpoints)

    def _pack(self, values: Sequence[Any], own: tuple[int, ...]) -> np.ndarray:
        packed = np.empty((*self.population, *own, len(values)))
        for index, value in enumerate(values):
            packed[..., index] = value
        return packed.reshape(self.shape[1], math.prod(own) * len(values))

    def forward(self, values: Sequence[Any]) -> np.ndarray:
        n, states = self.genes, np.empty(self.shape)
        links, genes = (
            self._pack(values[: self.links], (n, n)),
            self._pack(values[self.links : -1], (n,)),
        )
        self.packed = links, genes, self._pack(values[-1:], (n,))
        self.kernel.forward(
            *self.packed, self.drive, self.dt, self.reads, _SPAN, self.checkpoints, states
        )
        return states.reshape(self.shape[0], *self.population, *self.shape[2:])

    def adjoint(self, by_states: np.ndarray) -> list[np.ndarray]:
        if isbox(by_states):
            raise TypeError("The compiled solver has first derivatives only; use solvers.euler.")
        by_states = np.ascontiguousarray(by_states, dtype=float).reshape(self.shape)
        packed = [np.zeros(values.shape) for values in self.packed]
        self.kernel.adjoint(
            *self.packed[:2], self.drive, self.dt, self.reads, _SPAN, self.checkpoints, by_states,
            *packed,
        )  # fmt: skip
        counts = (self.links, len(self.own) - self.links - 1, 1)
        flat = [
            group[:, i::count]
            for group, count in zip(packed, counts, strict=True)
            for i in range(count)
        ]
        return [
            _sum_to(shape, gradient.reshape(*self.population, *own))
            for gradient, own, shape in zip(flat, self.own, self.shapes, strict=True)
        ]


def _sum_to(shape: tuple[int, ...], gradient: np.ndarray) -> np.ndarray:
    """The gradient of a value that several circuits share is the sum of theirs."""
    if gradient.shape == shape:
        return gradient
    padded = (1,) * (gradient.ndim - len(shape)) + shape
    return gradient.sum(tuple(axis for axis, n in enumerate(padded) if n == 1)).reshape(shape)


@primitive
def _euler(solution: _Pass, *values: np.ndarray) -> np.ndarray:
    return solution.forward(values)


def _euler_reverse(traced: Sequence[int], _: Any, args: Any, __: Any) -> Callable[..., Any]:
    def pull_back(by_states: np.ndarray) -> list[np.ndarray]:
        gradients = args[0].adjoint(by_states)
        return [gradients[position - 1] for position in traced]

    return pull_back


defvjp_argnums(_euler, _euler_reverse)
