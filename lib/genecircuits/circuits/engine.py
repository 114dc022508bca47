"""Runs the kernels on circuits given as rows of numbers, in lanes, on tapes and over threads.

A row holds the link parameters, the genes' parameters, the initial levels and the outputs' scales.
"""

import math
from functools import lru_cache
from itertools import pairwise
from typing import Any

import numpy as np

from genecircuits.circuits.kernel import SHARED_WIDTH, SPAN, Arguments, Form, kernel_for, layout
from genecircuits.circuits.models import Model
from genecircuits.circuits.primitive import PullBack
from genecircuits.circuits.steps import LARGE
from genecircuits.numerics import checks, crew, lanes, parallel

# A small circuit is quicker to replay than to read back from beyond the cache. A large one is not.
_LONGEST_TAPE, _TIMES_IF_LARGE = 2**21, 16  # doubles: 17 MB, and 270 MB
_WORTH_A_THREAD = 5e5  # operations on a lane: about 20 microseconds

# Setting up memory takes longer than a small solution, so the last with a gradient is used again,
# and the last without.
_spare: dict[bool, "_Workspace"] = {}


class Solver:
    """Solves circuits of one law and size, and reads the genes in ``outputs``, scaled."""

    def __init__(self, model: Model, genes: int, outputs: range, dt: float, reads: Any) -> None:
        checks.positive(dt=dt)
        reads = np.asarray(reads)
        ordered = (
            reads.ndim == 1 and reads.size and reads[0] >= 0 and (reads[1:] >= reads[:-1]).all()
        )
        if not ordered or reads.dtype.kind not in "iu":
            raise ValueError("reads must be whole numbers of steps, in increasing order.")
        self.model, self.genes, self.outputs = model, genes, outputs
        self.dt, self.reads, self.steps = float(dt), reads.astype(np.int64), int(reads[-1])
        self.length = sum(map(math.prod, layout(model, genes, len(outputs)).values()))

    def run(
        self, rows: np.ndarray, drive: Any, wanted: frozenset[str]
    ) -> tuple[np.ndarray, PullBack]:
        """Outputs, ``(circuits, reads, batch, outputs)``, and a pull-back for the ``wanted`` parts."""
        drive = np.asarray(drive, dtype=float)
        plan = _plan(self, len(rows), drive.shape, wanted, parallel.workers(None))
        solution = _Solution(plan, rows, drive)
        return solution.outputs, solution.adjoint


class _Plan:
    """How a solution of one size is laid out in lanes, on tapes and over threads."""

    def __init__(
        self,
        solver: Solver,
        circuits: int,
        drive: tuple[int, ...],
        wanted: frozenset[str],
        jobs: int,
    ) -> None:
        self.solver, self.traced, n, steps = solver, bool(wanted), solver.genes, solver.steps
        if len(drive) != 3 or drive[2] > n or (drive[0] != 1 and drive[0] < steps):
            raise ValueError(
                f"The drive has shape {drive}, but should be (1 or {steps} steps, batch, at most "
                f"{n} inputs)."
            )
        _, batch, inputs = drive
        self.shape = (circuits, len(solver.reads), batch, len(solver.outputs))
        # Sharing values leaves lanes spare in a small batch, but keeps a large circuit in the cache.
        # The choice ignores the number of circuits, so that each one's rounding is its own.
        shared = batch >= (SHARED_WIDTH if n < 10 else SHARED_WIDTH // 4)
        form = Form(solver.model, n, shared, wanted, replays=False)
        self.size = form.width if shared else max(batch, 1)
        self.parts = -(-batch // self.size)
        units = circuits * self.parts
        blocks = -(-units * self.size // form.width)
        self.record = self.traced * steps * form.step
        longest = _LONGEST_TAPE * (_TIMES_IF_LARGE if n >= LARGE and self.traced else 1)
        if blocks * self.record * form.width > longest:
            form, self.record = form._replace(replays=True), -(-steps // SPAN) * n
        # A block reads its inputs side by side, so they must wrap round from the last to the first.
        columns = batch + form.width - 1 if batch % form.width else batch
        self.wrapped = np.arange(columns) % batch if columns > batch else slice(None)
        self.form, self.drive = form, (min(drive[0], steps), inputs, columns)

        # Threads are woken one after another, so their best number grows as the work's square root.
        worth = (n + 16) * n * steps * blocks * form.width / _WORTH_A_THREAD
        shares = max(min(jobs, blocks, 1 + int(worth**0.5), crew.MOST), 1)
        bounds = [units * share // shares * self.size for share in range(shares + 1)]
        self.shares = [pair for pair in pairwise(bounds) if pair[0] < pair[1]]
        self.doubles = (
            math.prod(self.shape) * (1 + 2 * self.traced)
            + math.prod(self.drive)
            + blocks * self.record * form.width
            + (circuits + self.traced * units + shares * (12 if shared else 64)) * solver.length
        )
        self.reusable = self.doubles < longest + 3 * _LONGEST_TAPE


_plan = lru_cache(256)(_Plan)


class _Workspace:
    """The memory for a plan, and the kernels' calls on it."""

    def __init__(self, plan: _Plan) -> None:
        checks.fits_in_memory("This solution", plan.doubles)
        self.plan, solver, form = plan, plan.solver, plan.form
        circuits, times, batch, watched = plan.shape
        self.values, drive = np.empty((circuits, solver.length)), lanes.empty(*plan.drive)
        self.drive, self.outputs = drive.transpose(0, 2, 1), np.empty(plan.shape)
        levels, self.by_outputs = np.empty((2, *plan.shape) if plan.traced else (2, 0))
        self.by_values = np.zeros((circuits * plan.traced, max(plan.parts, 1), solver.length))
        self.by_first, *self.by_others = self.by_values.swapaxes(0, 1)
        kernels = [kernel_for(form, way) for way in ("forward", "adjoint")[: 1 + plan.traced]]
        fixed: dict[str, Any] = dict(
            size=plan.size, batch=batch, reads=np.append(0, solver.reads), times=times,
            first_output=solver.outputs[0], watched=watched, dt=np.array([solver.dt]),
            values=self.values, length=solver.length, drive=drive, varies=len(drive) > 1,
            inputs=plan.drive[1], columns=plan.drive[2], outputs=self.outputs, levels=levels,
            by_outputs=self.by_outputs, by_values=self.by_values, record=plan.record,
        )  # fmt: skip
        calls = []
        for begin, end in plan.shares:
            own: dict[str, Any] = fixed | {"begin": begin, "end": end}
            own["records"] = lanes.empty(-(-(end - begin) // form.width), plan.record, form.width)
            own["scratch"] = lanes.empty(max(needed for _, needed in kernels))
            calls.append(Arguments(**own))
        self.passes = [crew.Together(kernel, calls) for kernel, _ in kernels]


class _Solution:
    """The forward pass, and the tapes that it leaves for the adjoint."""

    def __init__(self, plan: _Plan, rows: np.ndarray, drive: np.ndarray) -> None:
        work = _spare.pop(plan.traced, None)
        self.work = work = work if work and work.plan is plan else _Workspace(plan)
        work.values[:] = rows
        work.drive[:] = drive[: plan.drive[0], plan.wrapped]
        work.passes[0]()
        self.outputs = work.outputs.copy() if plan.reusable else work.outputs

    def adjoint(self, by_outputs: np.ndarray) -> np.ndarray:
        work = self.work
        work.by_outputs[:] = by_outputs.reshape(work.plan.shape)
        work.passes[1]()
        return sum(work.by_others, work.by_first) if work.by_others else work.by_first.copy()

    def __del__(self, spare: dict[bool, _Workspace] = _spare) -> None:
        if hasattr(self, "work") and self.work.plan.reusable:
            spare[self.work.plan.traced] = self.work
