"""Euler's method and its discrete adjoint, for any rate law and any number of genes.

This file is not imported directly. ``compiled.py`` loads it followed by what ``codegen.py``
writes for one law:

``no_links()``, ``gather(...)``   start a gene's totals over its regulators, and take one link in
``law(...)``                      dy/dt; leaves on the tape the values that the adjoint will need
``law_adjoint(...)``              carries a cost's gradient from dy/dt to the level and the totals
``link_adjoint(...)``             and on from the totals to one link's two ends

A lane runs one circuit on one input. The forward pass keeps the state once a ``span`` of steps;
the adjoint replays one span at a time onto a tape that stays in the processor's cache.
"""

from typing import Any

import numpy as np
from numba import njit

from genecircuits.numerics import lanes
from genecircuits.numerics.lanes import WIDTH, add, load, store

# Placeholders, which the generated code replaces. SLOTS is the tape's depth for one gene and step.
SLOTS: Any = None
no_links = gather = law = law_adjoint = link_adjoint = SLOTS

Array = np.ndarray
kernel = njit(cache=True, nogil=True, error_model="numpy")


@kernel
def _deal(values: Array, owners: Array, dealt: Array) -> None:
    """Give each lane the values of the circuit that it runs."""
    flat = dealt.reshape(-1, WIDTH)
    for row in range(len(flat)):
        for lane in range(WIDTH):
            flat[row, lane] = values[owners[lane], row]


@kernel
def _collect(dealt: Array, owners: Array, used: int, totals: Array) -> None:
    """Add each lane's gradient to its circuit's, and clear it."""
    flat = dealt.reshape(-1, WIDTH)
    for row in range(len(flat)):
        for lane in range(used):
            totals[owners[lane], row] += flat[row, lane]
        store(flat, (row,), 0.0)


@kernel
def _assign(first: int, circuits: int, batch: int, owners: Array, inputs: Array) -> int:
    """Choose each lane's circuit and input, and count the lanes in use; spare ones repeat one."""
    for lane in range(WIDTH):
        owners[lane], inputs[lane] = divmod(min(first + lane, circuits * batch - 1), batch)
    return min(WIDTH, circuits * batch - first)


@kernel
def _run_span(
    links: Array, genes: Array, drive: Array, inputs: Array, dt: float, start: int, steps: int,
    driven: Array, tape: Array,
) -> None:  # fmt: skip
    """From the state in ``tape[0]``, take ``steps`` steps, leaving each state on the tape."""
    n, varies = len(genes), int(len(drive) > 1)
    in_order = inputs[WIDTH - 1] - inputs[0] == WIDTH - 1
    for t in range(steps):
        for i in range(drive.shape[1]):
            if in_order:
                store(driven, (t, i), load(drive, ((start + t) * varies, i, inputs[0])))
            else:
                for lane in range(WIDTH):
                    driven[t, i, lane] = drive[(start + t) * varies, i, inputs[lane]]
    for t in range(steps):
        for i in range(n):
            y = load(tape, (t, i, 0))
            totals = no_links()
            for j in range(n):
                totals = gather(totals, load(tape, (t, j, 0)), y, links, i, j)
            change = law(totals, y, load(driven, (t, i)), genes, tape, t, i)
            store(tape, (t + 1, i, 0), y + dt * change)


@kernel
def forward(
    link_values: Array, gene_values: Array, initial: Array, drive: Array, dt: float, reads: Array,
    span: int, checkpoints: Array, states: Array,
) -> None:  # fmt: skip
    """Fill ``states[read, circuit, input, gene]``, and ``checkpoints`` unless it is empty."""
    _, circuits, batch, n = states.shape
    links = lanes.zeros((n, n, link_values.shape[1] // (n * n)))
    genes = lanes.zeros((n, gene_values.shape[1] // n))
    tape, driven = lanes.zeros((span + 1, n, SLOTS)), lanes.zeros((span, n))
    state, choices = lanes.zeros((n,)), np.zeros((2, WIDTH), np.int64)
    owners, inputs = choices[0], choices[1]
    for first in range(0, circuits * batch, WIDTH):
        used = _assign(first, circuits, batch, owners, inputs)
        _deal(link_values, owners, links)
        _deal(gene_values, owners, genes)
        _deal(initial, owners, state)
        read = 0
        for start in range(0, reads[-1] + 1, span):
            steps = min(span, reads[-1] - start)
            for i in range(n):
                store(tape, (0, i, 0), load(state, (i,)))
                if len(checkpoints):
                    store(checkpoints, (first // WIDTH, start // span, i), load(state, (i,)))
            _run_span(links, genes, drive, inputs, dt, start, steps, driven, tape)
            while read < len(reads) and reads[read] < start + span:
                t = reads[read] - start
                for lane in range(used):
                    for i in range(n):
                        states[read, owners[lane], inputs[lane], i] = tape[t, i, 0, lane]
                read += 1
            for i in range(n):
                store(state, (i,), load(tape, (steps, i, 0)))


@kernel
def adjoint(
    link_values: Array, gene_values: Array, drive: Array, dt: float, reads: Array, span: int,
    checkpoints: Array, by_states: Array, by_link_values: Array, by_gene_values: Array,
    by_initial: Array,
) -> None:  # fmt: skip
    """Turn a gradient with respect to the states into the last three arguments' gradients."""
    _, circuits, batch, n = by_states.shape
    link_shape, gene_shape = (n, n, link_values.shape[1] // (n * n)), (n, gene_values.shape[1] // n)
    links, by_links = lanes.zeros(link_shape), lanes.zeros(link_shape)
    genes, by_genes = lanes.zeros(gene_shape), lanes.zeros(gene_shape)
    tape, driven = lanes.zeros((span + 1, n, SLOTS)), lanes.zeros((span, n))
    by_state, by_change = lanes.zeros((n,)), lanes.zeros((n,))
    choices = np.zeros((2, WIDTH), np.int64)
    owners, inputs = choices[0], choices[1]
    for first in range(0, circuits * batch, WIDTH):
        used = _assign(first, circuits, batch, owners, inputs)
        _deal(link_values, owners, links)
        _deal(gene_values, owners, genes)
        read = len(reads) - 1
        for start in range(reads[-1] // span * span, -1, -span):
            steps = min(span, reads[-1] - start)
            for i in range(n):
                store(tape, (0, i, 0), load(checkpoints, (first // WIDTH, start // span, i)))
            _run_span(links, genes, drive, inputs, dt, start, steps, driven, tape)
            for t in range(min(steps, span - 1), -1, -1):
                if t < steps:  # back from the state after step t to the state before it
                    for i in range(n):
                        store(by_change, (i,), dt * load(by_state, (i,)))
                    for i in range(n):
                        y, back = load(tape, (t, i, 0)), load(by_change, (i,))
                        by_y, backs = law_adjoint(
                            back, y, load(driven, (t, i)), genes, by_genes, tape, t, i
                        )
                        for j in range(n):
                            x = load(tape, (t, j, 0))
                            by_x, by_target = link_adjoint(backs, x, y, links, by_links, i, j)
                            add(by_state, (j,), by_x)
                            by_y = by_y + by_target
                        add(by_state, (i,), by_y)
                while read >= 0 and reads[read] == start + t:
                    for lane in range(used):
                        for i in range(n):
                            by_state[i, lane] += by_states[read, owners[lane], inputs[lane], i]
                    read -= 1
        _collect(by_links, owners, used, by_link_values)
        _collect(by_genes, owners, used, by_gene_values)
        _collect(by_state, owners, used, by_initial)
