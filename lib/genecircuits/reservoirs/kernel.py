"""Sparse products in lanes: a step of several reservoirs, or one matrix times several vectors.

This file is not imported directly: ``compiled_kernel`` loads it.
"""

from typing import Any

import numpy as np

from genecircuits.numerics import lanes
from genecircuits.numerics.lanes import inline, kernel

Array = np.ndarray
TRIALS, VECTORS = 8, 16
load, store, _ = lanes.rows(TRIALS)
load_vectors, store_vectors, _ = lanes.rows(VECTORS)
load_weight = lanes.rows(VECTORS, 1)[0]


def _row_sum(weight: Any, level: Any) -> Any:
    """``total`` plus row i of the matrix times ``x``, given how to load a weight and an entry."""

    @inline
    def row_sum(starts: Array, columns: Array, weights: Array, x: Array, i: int, total: Any) -> Any:
        def term(edge: int) -> Any:
            return weight(weights, edge) * level(x, columns[np.uint64(edge)])

        edge, end = starts[i], starts[i + 1]
        while edge + 4 <= end:  # so that only one sum in four waits for the one before
            total = total + (term(edge) + term(edge + 1) + term(edge + 2) + term(edge + 3))
            edge += 4
        for extra in range(3):
            if edge + extra < end:
                total = total + term(edge + extra)
        return total

    return row_sum


_regulation, _image = _row_sum(load, load), _row_sum(load_weight, load_vectors)


@kernel
def advance(
    starts: Array, regulators: Array, weights: Array, gains: Array, signal: Array, jolts: Array,
    state: Array, totals: Array, states: Array,
) -> None:  # fmt: skip
    """``x(t) = tanh(W x(t-1) + v z(t)) + jolts(t)``, a trial in each lane; ``jolts`` may be empty.

    It takes a step for each row of ``signal``, and fills ``states[trial, step, gene]``.
    """
    trials, steps, genes = states.shape
    for t in range(steps):
        z = load(signal, t)
        for i in range(genes):
            store(totals, i, _regulation(starts, regulators, weights, state, i, load(gains, i) * z))
        for i in range(genes):
            store(state, i, lanes.tanh(load(totals, i)))
        for trial in range(len(jolts)):
            for i in range(genes):
                state[i * TRIALS + trial] += jolts[trial, t, i]
        for eight in range(genes // 8):
            turned = lanes.transposed(state, 8 * eight)
            for trial in range(TRIALS):
                if trial < trials:
                    store(states[trial, t], eight, turned[trial])
        for i in range(genes // 8 * 8, genes):
            for trial in range(trials):
                states[trial, t, i] = state[i * TRIALS + trial]


@kernel
def product(
    starts: Array, columns: Array, weights: Array, vectors: Array, scale: float, result: Array
) -> float:
    """Set ``result`` to a matrix times ``vectors`` times ``scale``; return a measure of its size."""
    largest, zero = 1e-300, lanes.spread(0.0, load_vectors(vectors, 0))
    for i in range(len(starts) - 1):
        store_vectors(result, i, scale * _image(starts, columns, weights, vectors, i, zero))
        largest = max(largest, abs(result[i, 0]))
    return largest


@kernel
def multiply(
    starts: Array, columns: Array, weights: Array, vectors: Array, spare: Array, pairs: int
) -> None:
    """Multiply ``vectors`` by a matrix, ``2 * pairs`` times, rescaling them to keep them finite."""
    largest = 1.0
    for _ in range(pairs):
        largest = product(starts, columns, weights, vectors, 1 / largest, spare)
        largest = product(starts, columns, weights, spare, 1 / largest, vectors)
