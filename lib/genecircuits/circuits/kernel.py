"""Euler's method and its discrete adjoint, for any rate law and any number of genes.

This file is not imported directly. ``engine.py`` loads it followed by what ``codegen.py`` writes
for one law:

``activate``             works out, once a regulator, the parts of a link's term that need only x
``regulator``            loads those, and x, as what a regulator sends to its targets
``no_links``, ``gather`` start a gene's totals over its regulators, and take one link in
``save``, ``restore``    keep those totals, or their gradient, in the scratch array
``law``                  dy/dt; leaves on the tape the values that the adjoint will need
``law_adjoint``          carries a cost's gradient from dy/dt to the level and the totals,
``link_adjoint``         on from the totals to one link's two ends,
``activate_adjoint``     and from what a regulator sent to its level

A lane runs one circuit on one input, and a block is WIDTH lanes. A unit is ``size`` inputs of one
circuit. If a block is a unit, its lanes share one copy of the values; otherwise each has its own.
Links are taken three target genes at a time, so that a regulator's level is loaded once for all.
"""

from typing import Any

import numpy as np

from genecircuits.numerics import lanes
from genecircuits.numerics.lanes import inline, kernel

# Placeholders, which the generated code replaces.
_: Any = None
WIDTH = COPIES = SUMS = _  # doubles in a row of levels, of values, and of the values' gradient
LINKS = GENES = SCRATCH = SLOTS = _  # rows for a link's values, a gene's, its scratch, its step
load = store = add = value = credit = _  # as ``lanes.rows`` makes them
activate = regulator = no_links = gather = save = restore = law = _
law_adjoint = link_adjoint = activate_adjoint = by_regulator = save_by_regulator = _

Array = np.ndarray


@inline
def _place(lane: int, size: int, batch: int) -> tuple[int, int, int]:
    """The unit, circuit and input of a lane, counted over all blocks."""
    unit, parts = lane // size, (batch + size - 1) // size
    return unit, unit // parts, unit % parts * size + lane % size


@inline
def _deal(values: Array, first: int, end: int, size: int, batch: int, dealt: Array) -> None:
    """Give each lane the values of its circuit. Spare lanes repeat the last."""
    for lane in range(COPIES):
        circuit = _place(min(first + lane, end - 1), size, batch)[1]
        for row in range(values.shape[1]):
            dealt[row * COPIES + lane] = values[circuit, row]


@inline
def _input(drive: Array, step: int, i: int, first: int, like: Any) -> Any:
    if i >= drive.shape[1]:
        return lanes.spread(0.0, like)
    return load(drive[step if len(drive) > 1 else 0, i, first:], 0)


@kernel
def _march(
    n: int, dealt: Array, drive: Array, first: int, dt: float, start: int, steps: int,
    scratch: Array, tape: Array,
) -> None:  # fmt: skip
    """From the state at the head of the tape, take ``steps`` steps, leaving each on the tape."""
    for t in range(steps):
        now = t * n * SLOTS
        for j in range(n):
            activate(scratch, j, load(tape, now + j))
        for a in range(0, n, 3):
            b, c = min(a + 1, n - 1), min(a + 2, n - 1)
            ya, yb, yc = load(tape, now + a), load(tape, now + b), load(tape, now + c)
            ta = tb = tc = no_links(ya)
            for j in range(n):
                x = regulator(scratch, j, load(tape, now + j))
                ta = gather(ta, x, ya, dealt, a * n + j, n * n)
                tb = gather(tb, x, yb, dealt, b * n + j, n * n)
                tc = gather(tc, x, yc, dealt, c * n + j, n * n)
            save(scratch, a, ta)
            save(scratch, a + 1, tb)
            save(scratch, a + 2, tc)
        for i in range(n):
            y = load(tape, now + i)
            signal = _input(drive, start + t, i, first, y)
            change = law(restore(scratch, i), y, signal, dealt, LINKS * n * n + i, n, tape, now + i)
            store(tape, now + n * SLOTS + i, y + dt * change)


@kernel
def _unwind(
    n: int, dealt: Array, drive: Array, first: int, dt: float, start: int, late: int, early: int,
    scratch: Array, tape: Array, by_state: Array, by_dealt: Array,
) -> None:  # fmt: skip
    """Carry the gradient from the state at step ``late`` of the tape back to that at ``early``."""
    for t in range(late - 1, early - 1, -1):
        now = t * n * SLOTS
        for i in range(n):
            y, later = load(tape, now + i), load(by_state, i)
            signal, row = _input(drive, start + t, i, first, y), LINKS * n * n + i
            by_y, by_totals = law_adjoint(
                dt * later, y, signal, dealt, by_dealt, row, n, tape, now + i
            )
            store(by_state, i, later + by_y)
            save(scratch, i, by_totals)
            activate(scratch, i, y)
        for a in range(0, n, 3):  # past the last gene, the totals' gradient is zero
            b, c = min(a + 1, n - 1), min(a + 2, n - 1)
            ya, yb, yc = load(tape, now + a), load(tape, now + b), load(tape, now + c)
            ba, bb, bc = restore(scratch, a), restore(scratch, a + 1), restore(scratch, a + 2)
            by_a = by_b = by_c = lanes.spread(-0.0, ya)  # adding it compiles to nothing
            for j in range(n):
                x = regulator(scratch, j, load(tape, now + j))
                by_x = by_regulator(scratch, j, by_state)
                by_x, by_a = link_adjoint(ba, x, ya, by_x, by_a, dealt, by_dealt, a * n + j, n * n)
                by_x, by_b = link_adjoint(bb, x, yb, by_x, by_b, dealt, by_dealt, b * n + j, n * n)
                by_x, by_c = link_adjoint(bc, x, yc, by_x, by_c, dealt, by_dealt, c * n + j, n * n)
                save_by_regulator(scratch, j, by_state, by_x)
            add(by_state, a, by_a)
            add(by_state, b, by_b)
            add(by_state, c, by_c)
        for j in range(n):
            activate_adjoint(scratch, j, load(tape, now + j), by_state)


@kernel
def forward(
    n: int, size: int, dt: float, reads: Array, span: int, begin: int, end: int, dealt: Array,
    scratch: Array, tapes: Array, checkpoints: Array, values: Array, drive: Array, outputs: Array,
) -> None:  # fmt: skip
    """Fill ``outputs[circuit, read, input, output]`` for the lanes from ``begin`` to ``end``.

    The tape holds ``span`` steps, and a checkpoint keeps the state at the start of each span.
    If there is one tape and one checkpoint, they are used over and over, and there is no adjoint.
    """
    batch, count = outputs.shape[2:]
    initial = (LINKS * n + GENES) * n
    for first in range(begin, end, WIDTH):
        block, offset = (first - begin) // WIDTH, _place(first, size, batch)[2]
        tape, kept = tapes[block % len(tapes)], checkpoints[block % len(tapes)]
        _deal(values, first, end, size, batch, dealt)
        for i in range(n):
            store(tape, i, value(dealt, initial + i))
        read = 0
        for start in range(0, reads[-1] + 1, span):
            if start:
                for i in range(n):
                    store(tape, i, load(tape, span * n * SLOTS + i))
            for i in range(n):
                store(kept[start // span % len(kept)], i, load(tape, i))
            _march(n, dealt, drive, offset, dt, start, min(span, reads[-1] - start), scratch, tape)
            since = read
            while read < len(reads) and reads[read] < start + span:
                read += 1
            for lane in range(min(WIDTH, end - first) if read > since else 0):
                _, circuit, which = _place(first + lane, size, batch)
                for r in range(since, read if which < batch else since):
                    last = (reads[r] - start) * n * SLOTS + n - count
                    for o in range(count):
                        scale = values[circuit, initial + n + o]
                        outputs[circuit, r, which, o] = scale * tape[(last + o) * WIDTH + lane]


@kernel
def adjoint(
    n: int, size: int, dt: float, reads: Array, span: int, begin: int, end: int, dealt: Array,
    scratch: Array, tapes: Array, checkpoints: Array, values: Array, drive: Array, by_state: Array,
    by_dealt: Array, places: Array, by_outputs: Array, by_values: Array,
) -> None:  # fmt: skip
    """Add to ``by_values[unit]`` the gradient that ``by_outputs`` implies.

    If the forward pass fitted on the tape, it is there still. Otherwise each span is replayed.
    """
    batch, count = by_outputs.shape[2:]
    initial = (LINKS * n + GENES) * n
    for first in range(begin, end, WIDTH):
        block, offset = (first - begin) // WIDTH, _place(first, size, batch)[2]
        tape, used = tapes[block], min(WIDTH, end - first)
        _deal(values, first, end, size, batch, dealt)
        for lane in range(used):
            places[lane, 0], places[lane, 1], places[lane, 2] = _place(first + lane, size, batch)
        for i in range(n):
            store(by_state, i, 0.0)
        for entry in range(values.shape[1] * SUMS):
            by_dealt[entry] = 0.0
        read, spans = len(reads) - 1, reads[-1] // span + 1
        for start in range((spans - 1) * span, -1, -span):
            late = min(span, reads[-1] - start)
            if spans > 1:
                for i in range(n):
                    store(tape, i, load(checkpoints[block, start // span], i))
                _march(n, dealt, drive, offset, dt, start, late, scratch, tape)
            for row in range(n * SCRATCH, (n + 2) * SCRATCH):
                store(scratch, row, 0.0)
            while True:
                early = max(reads[read] - start, 0) if read >= 0 else 0
                _unwind(
                    n, dealt, drive, offset, dt, start, late, early, scratch, tape, by_state,
                    by_dealt,
                )  # fmt: skip
                if read < 0 or reads[read] < start:
                    break
                for lane in range(used):
                    circuit, which = places[lane, 1], places[lane, 2]
                    for o in range(count if which < batch else 0):
                        i, row = n - count + o, initial + n + o
                        seed = by_outputs[circuit, read, which, o]
                        level = tape[(early * n * SLOTS + i) * WIDTH + lane]
                        by_state[i * WIDTH + lane] += seed * values[circuit, row]
                        by_dealt[row * SUMS + lane % SUMS] += seed * level
                late, read = early, read - 1
        for i in range(n):
            credit(by_dealt, initial + i, load(by_state, i))
        for row in range(values.shape[1]):
            for lane in range(min(used, SUMS)):
                by_values[places[lane, 0], row] += by_dealt[row * SUMS + lane]
