"""The ridge-regression readout, and its error."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from genecircuits.numerics import checks


class Ridge:
    """Least squares with ``penalty * |w|**2`` added, and an unpenalised intercept.

    It takes the data in blocks and keeps only their products, so memory does not grow with time.

    >>> states = np.array([[0.0], [1.0], [2.0]])
    >>> weights, intercept = Ridge().add(states, 1 + 2 * states[:, 0]).solve(penalty=0)
    >>> weights.round(6), intercept.round(6)
    (array([2.]), np.float64(1.0))
    """

    def __init__(self) -> None:
        self.count = 0

    def add(self, states: np.ndarray, targets: np.ndarray) -> "Ridge":
        """Take in states, ``(steps, genes)``, and targets, ``(steps,)`` or ``(steps, outputs)``."""
        if not self.count:
            # States vary little around large means. Products taken about a rough mean keep the
            # digits on which a tiny penalty acts.
            self._origin = states.mean(axis=0)
            self._gram = np.zeros((states.shape[1],) * 2)
            self._cross = np.zeros((states.shape[1], *targets.shape[1:]))
            self._states, self._targets = np.zeros(states.shape[1]), np.zeros(targets.shape[1:])
        shifted = states - self._origin
        self._gram += shifted.T @ shifted
        self._cross += shifted.T @ targets
        self._states += np.ones(len(states)) @ shifted
        self._targets += targets.sum(axis=0)
        self.count += len(states)
        return self

    def solve(self, penalty: float = 1e-10) -> tuple[np.ndarray, np.ndarray]:
        """Weights and intercept: the prediction is ``states @ weights + intercept``."""
        checks.positive(or_zero=True, penalty=penalty)
        if not self.count:
            raise ValueError("The readout has no training steps.")
        mean_state, mean_target = self._states / self.count, self._targets / self.count
        gram = self._gram - np.outer(self._states, mean_state)
        cross = self._cross - np.multiply.outer(self._states, mean_target)
        gram[np.diag_indices_from(gram)] += penalty
        try:
            weights = linalg.cho_solve(linalg.cho_factor(gram), cross)
        except linalg.LinAlgError:  # silent or identical genes, and a penalty lost in rounding
            weights = linalg.pinvh(gram) @ cross
        return weights, mean_target - (self._origin + mean_state) @ weights


def nrmse(predictions: ArrayLike, targets: ArrayLike) -> np.ndarray:
    """Root mean squared error over the targets' standard deviation, along the last axis.

    Always predicting the mean scores 1.
    """
    predictions, targets = np.asarray(predictions), np.asarray(targets)
    if predictions.shape != targets.shape:
        raise ValueError(f"Predictions {predictions.shape} and targets {targets.shape} differ.")
    if not np.ptp(targets, axis=-1).all():
        raise ValueError("The NRMSE of a constant target is undefined.")
    return np.sqrt(np.mean((predictions - targets) ** 2, axis=-1) / targets.var(axis=-1))
