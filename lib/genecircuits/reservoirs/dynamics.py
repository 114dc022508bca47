"""Run many reservoirs on one wiring at once."""

import numpy as np
from numpy.typing import ArrayLike

from genecircuits.numerics import checks, lanes
from genecircuits.reservoirs.kernel import PADDING, stepper
from genecircuits.reservoirs.weights import Wiring

AT_ONCE = 16


def _into_lanes(rows: np.ndarray) -> np.ndarray:
    """A lane for each row, and as few spare ones as make a power of 2."""
    dealt = lanes.empty(rows.shape[1], 1 << max(len(rows) - 1, 0).bit_length())
    dealt[:, : len(rows)], dealt[:, len(rows) :] = rows.T, 0
    return dealt


class Reservoirs:
    """Up to ``AT_ONCE`` trials of ``x(t) = tanh(W x(t-1) + v z(t))``, starting from x = 0.

    ``weights`` is ``(trials, edges)``, in the wiring's order, and ``gains``, the vectors v, is
    ``(trials, genes)``. Each ``run`` carries on from the last, so a long series can be taken in
    blocks without keeping its states.

    >>> import networkx as nx
    >>> chain = Reservoirs(Wiring(nx.DiGraph(["ab"])), weights=[[1.0]], gains=[[0.01, 0.0]])
    >>> chain.run([[1.0, 0.0]]).round(4)
    array([[[0.01, 0.  ],
            [0.  , 0.01]]])
    """

    def __init__(self, wiring: Wiring, weights: ArrayLike, gains: ArrayLike) -> None:
        weights, gains = np.atleast_2d(weights), np.atleast_2d(gains)
        self.wiring, self.trials = wiring, len(weights)
        wanted = (self.trials, len(wiring.signs)), (self.trials, len(wiring))
        if (weights.shape, gains.shape) != wanted or self.trials > AT_ONCE:
            raise ValueError(
                f"weights and gains must have shapes {wanted[0]} and {wanted[1]}, with at most "
                f"{AT_ONCE} trials, not {weights.shape} and {gains.shape}."
            )
        self._weights, self._gains = _into_lanes(weights), _into_lanes(gains)
        self._levels = lanes.empty(2, -(-self._gains.size // PADDING) * PADDING)
        self._levels[:] = 0  # the state, and its totals over regulators

    def run(
        self, signal: ArrayLike, jolts: np.ndarray | None = None, out: np.ndarray | None = None
    ) -> np.ndarray:
        """States, ``(trials, steps, genes)``, for inputs z of shape ``(trials, steps)``.

        ``jolts``, of the states' shape, are added to them as they arise. A flat array ``out``, if
        given, is the memory in which they are returned.
        """
        signal = np.atleast_2d(signal)
        if signal.ndim != 2 or len(signal) != self.trials or not np.isfinite(signal).all():
            raise ValueError(f"The signal must be finite numbers of shape ({self.trials}, steps).")
        shape, size = (*signal.shape, len(self.wiring)), signal.size * len(self.wiring)
        if jolts is not None and jolts.shape != shape:
            raise ValueError(f"jolts must have shape {shape}, not {jolts.shape}.")
        checks.fits_in_memory("Keeping these states", size)
        states = (np.empty(size) if out is None else out[:size]).reshape(shape)
        jolts = states[:0] if jolts is None else np.ascontiguousarray(jolts, dtype=float)
        stepper(self._gains.shape[1])(
            self.wiring.starts, self.wiring.regulators, self._weights, self._gains,
            _into_lanes(signal), *self._levels, states, *shape, jolts, len(jolts),
        )  # fmt: skip
        return states
