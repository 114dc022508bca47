"""Runs the kernel on circuits given as rows of numbers, and hands its adjoint to autograd.

A row holds the link parameters, the genes' parameters, the initial levels and the outputs' scales.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from autograd.extend import defvjp_argnums, primitive
from autograd.tracer import isbox

from genecircuits.circuits.codegen import law_source
from genecircuits.circuits.models import Dynamics, Model
from genecircuits.numerics import checks, lanes, parallel
from genecircuits.numerics.compilation import load_kernel

PullBack = Callable[[np.ndarray], Any]  # from a result's gradient to its arguments'

_SHARED_WIDTH, _OWN_WIDTH = 32, 16  # lanes, if they share a circuit and if each has its own
_LONGEST_TAPE = 2**21  # doubles, 16 MB; replaying is quicker than reading more back from memory
_SPAN = 24  # steps between checkpoints, if the tape would be longer than that
_WORTH_A_THREAD = 2.5e6  # operations on a lane: about 0.1 ms

# The system hands out a long tape more slowly than the kernel fills it, so the last one is reused.
_spare: dict["_Plan", list[Any]] = {}


def layout(model: Dynamics, genes: int, outputs: int) -> dict[str, tuple[int, ...]]:
    """The name and shape of each part of a row, in order."""
    shapes = {p.name: p.shape(genes) for p in model.link_parameters + model.gene_parameters}
    return shapes | {"initial": (genes,), "scale": (outputs,) if outputs > 1 else ()}


@cache
def _kernel(model: Model, shared: bool) -> ModuleType:
    source = law_source(model, _SHARED_WIDTH if shared else _OWN_WIDTH, shared)
    return load_kernel(Path(__file__).with_name("kernel.py"), source)


class Solver:
    """Solves circuits of one law and size, and reads their last ``outputs`` genes, scaled."""

    def __init__(self, model: Model, genes: int, outputs: int, dt: float, reads: Any) -> None:
        checks.positive(dt=dt)
        reads = np.asarray(reads)
        ordered = (
            reads.ndim == 1 and reads.size and reads[0] >= 0 and (reads[1:] >= reads[:-1]).all()
        )
        if not ordered or reads.dtype.kind not in "iu":
            raise ValueError("reads must be whole numbers of steps, in increasing order.")
        self.model, self.genes, self.outputs = model, genes, outputs
        self.dt, self.reads, self.steps = float(dt), reads.astype(np.int64), int(reads[-1])
        self.length = sum(map(math.prod, layout(model, genes, outputs).values()))

    def run(self, rows: np.ndarray, drive: Any, traced: bool) -> tuple[np.ndarray, PullBack]:
        """Outputs, ``(circuits, reads, batch, outputs)``, and if ``traced``, a working pull-back."""
        if isbox(drive):
            raise TypeError("The compiled solver has no gradient for the drive; use solvers.euler.")
        drive, n = np.asarray(drive, dtype=float), self.genes
        if drive.ndim != 3 or drive.shape[2] > n or (len(drive) != 1 and len(drive) < self.steps):
            raise ValueError(
                f"The drive has shape {drive.shape}, but should be (1 or {self.steps} steps, batch, "
                f"at most {n} inputs)."
            )
        plan = _plan(self, len(rows), drive.shape[1], traced, parallel.workers(None))
        solution = _Solution(plan, rows, drive[: max(self.steps, 1)])
        return solution.outputs, solution.adjoint


class _Plan:
    """How a solution of one size is laid out in lanes, on tapes and over threads."""

    def __init__(self, solver: Solver, circuits: int, batch: int, traced: bool, jobs: int) -> None:
        self.solver, self.traced, n, steps = solver, traced, solver.genes, solver.steps
        self.shape = (circuits, len(solver.reads), batch, solver.outputs)
        # Sharing values leaves lanes spare in a small batch, but keeps a large circuit in the cache.
        # The choice ignores the number of circuits, so that each one's rounding is its own.
        shared = batch >= (_SHARED_WIDTH if n < 10 else _SHARED_WIDTH // 4)
        self.kernel = _kernel(solver.model, shared)
        width = self.kernel.WIDTH
        self.size = width if shared else max(batch, 1)
        self.units = circuits * -(-batch // self.size)
        # A block reads its inputs side by side, so they must wrap round from the last to the first.
        self.wrapped = np.arange(batch + width - 1) % batch if batch % width else None

        blocks, step = -(-self.units * self.size // width), n * width * self.kernel.SLOTS
        whole = traced and blocks * (steps + 2) * step <= _LONGEST_TAPE
        self.span = steps + 1 if whole else _SPAN
        self.tape = (self.span + 1) * step
        self.checkpoints = (steps // self.span + 1 if traced else 1, n * width)
        each = self.tape + math.prod(self.checkpoints)
        self.doubles = math.prod(self.shape) + traced * (blocks * each + self.units * solver.length)

        worth = (n + 16) * n * steps * blocks * width / _WORTH_A_THREAD
        shares = max(int(min(jobs, blocks, worth)), 1)
        bounds = [self.units * share // shares * self.size for share in range(shares + 1)]
        self.shares = [pair for pair in pairwise(bounds) if pair[0] < pair[1]]

    def workspace(self, begin: int, end: int) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        """For some lanes, the arguments that both kernels take, and those of the adjoint alone."""
        kernel, n, length = self.kernel, self.solver.genes, self.solver.length
        kept = -(-(end - begin) // kernel.WIDTH) if self.traced else 1
        shapes = [
            (length * kernel.COPIES,),
            ((n + 2) * kernel.SCRATCH * kernel.WIDTH,),
            (kept, self.tape),
            (kept, *self.checkpoints),
            (n * kernel.WIDTH,),
            (length * kernel.SUMS * self.traced,),
        ]
        arrays = [lanes.empty(math.prod(shape)).reshape(shape) for shape in shapes]
        fixed = n, self.size, self.solver.dt, self.solver.reads, self.span, begin, end
        return (*fixed, *arrays[:4]), (*arrays[4:], np.empty((kernel.WIDTH, 3), np.int64))


_plan = lru_cache(256)(_Plan)


class _Solution:
    """The forward pass, and the tapes that it leaves for the adjoint."""

    def __init__(self, plan: _Plan, rows: np.ndarray, drive: np.ndarray) -> None:
        checks.fits_in_memory("This solution", plan.doubles)
        self.plan = plan
        self.work = _spare.pop(plan, []) or [plan.workspace(*share) for share in plan.shares]
        drive = drive.transpose(0, 2, 1)
        drive = drive if plan.wrapped is None else drive.take(plan.wrapped, axis=2)
        self.given = np.ascontiguousarray(rows), np.ascontiguousarray(drive)
        self.outputs = np.empty(plan.shape)
        calls = [(*both, *self.given, self.outputs) for both, _ in self.work]
        parallel.at_once(plan.kernel.forward, calls)

    def adjoint(self, by_outputs: np.ndarray) -> np.ndarray:
        plan, length = self.plan, self.plan.solver.length
        by_outputs = np.ascontiguousarray(by_outputs, dtype=float).reshape(plan.shape)
        by_units = np.zeros((plan.shape[0], plan.units // max(plan.shape[0], 1), length))
        gradients = by_outputs, by_units.reshape(-1, length)
        calls = [(*both, *self.given, *own, *gradients) for both, own in self.work]
        parallel.at_once(plan.kernel.adjoint, calls)
        return np.add.reduce(by_units, axis=1)

    def __del__(self, spare: dict[_Plan, list[Any]] = _spare) -> None:
        if hasattr(self, "outputs") and self.plan.traced and self.plan.doubles < 4 * _LONGEST_TAPE:
            spare.clear()
            spare[self.plan] = self.work


def differentiable(function: Callable[..., tuple[np.ndarray, PullBack]], *values: Any) -> Any:
    """The result of ``function(traced, *values)``, as one autograd primitive.

    The function also returns its pull-back, which gives a gradient for each value.
    """
    if not any(map(isbox, values)):
        return function(False, *values)[0]
    return _call(function, [], *values)


@primitive
def _call(function: Callable[..., Any], kept: list[PullBack], *values: Any) -> np.ndarray:
    result, pull_back = function(True, *values)
    kept.append(pull_back)
    return result


def _reverse(traced: Sequence[int], result: Any, arguments: Any, _: Any) -> PullBack:
    def pull_back(by_result: np.ndarray) -> list[np.ndarray]:
        if isbox(by_result) or isbox(result):
            raise TypeError("The compiled solver has first derivatives only; use solvers.euler.")
        gradients = arguments[1][0](by_result)
        return [gradients[position - 2] for position in traced]

    return pull_back


defvjp_argnums(_call, _reverse)
