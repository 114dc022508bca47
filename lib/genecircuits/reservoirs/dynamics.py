"""Run many reservoirs on one wiring at once."""

from functools import cache
from pathlib import Path
from types import ModuleType

import numpy as np
from numpy.typing import ArrayLike

from genecircuits.numerics import checks, lanes
from genecircuits.numerics.compilation import load_kernel
from genecircuits.reservoirs.weights import Wiring


@cache
def _kernel() -> ModuleType:
    return load_kernel(Path(__file__).with_name("kernel.py"))


def _into_lanes(rows: np.ndarray) -> np.ndarray:
    dealt = lanes.zeros((rows.shape[1],))
    dealt[:, : len(rows)] = rows.T
    return dealt


class Reservoirs:
    """Up to ``lanes.WIDTH`` trials of ``x(t) = tanh(W x(t-1) + v z(t))``, starting from x = 0.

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
        if (weights.shape, gains.shape) != wanted or self.trials > lanes.WIDTH:
            raise ValueError(
                f"weights and gains must have shapes {wanted[0]} and {wanted[1]}, with at most "
                f"{lanes.WIDTH} trials, not {weights.shape} and {gains.shape}."
            )
        self._weights, self._gains = _into_lanes(weights), _into_lanes(gains)
        self._state = lanes.zeros((len(wiring),))

    def run(self, signal: ArrayLike) -> np.ndarray:
        """States, ``(trials, steps, genes)``, for inputs z of shape ``(trials, steps)``."""
        signal = np.atleast_2d(signal)
        if signal.ndim != 2 or len(signal) != self.trials or not np.isfinite(signal).all():
            raise ValueError(f"The signal must be finite numbers of shape ({self.trials}, steps).")
        checks.fits_in_memory("Keeping these states", signal.size * len(self.wiring))
        states = np.empty((*signal.shape, len(self.wiring)))
        _kernel().advance(
            self.wiring.starts, self.wiring.regulators, self._weights, self._gains,
            _into_lanes(signal), self._state, states,
        )  # fmt: skip
        return states
