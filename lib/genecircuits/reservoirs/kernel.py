"""x(t) = tanh(W x(t-1) + v z(t)) for trials that share a wiring, one trial in each lane.

This file is not imported directly: ``dynamics.py`` loads it.
"""

import numpy as np
from numba import njit

from genecircuits.numerics import lanes
from genecircuits.numerics.lanes import load, store

Array = np.ndarray


@njit(cache=True, nogil=True, error_model="numpy")
def advance(
    starts: Array, regulators: Array, weights: Array, gains: Array, signal: Array, state: Array,
    states: Array,
) -> None:  # fmt: skip
    """Take a step for each row of ``signal``, and fill ``states[trial, step, gene]``."""
    genes = len(state)
    new = lanes.zeros((genes,))
    for t in range(len(signal)):
        for i in range(genes):
            total = load(gains, (i,)) * load(signal, (t,))
            for edge in range(starts[i], starts[i + 1]):
                total = total + load(weights, (edge,)) * load(state, (regulators[edge],))
            store(new, (i,), total)
        for i in range(genes):
            store(state, (i,), lanes.tanh(load(new, (i,))))
        for trial in range(len(states)):
            for i in range(genes):
                states[trial, t, i] = state[i, trial]
