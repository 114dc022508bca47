"""The ridge-regression readout, and its error."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from genecircuits.numerics import checks


def _solver(gram: np.ndarray, penalty: float) -> Callable[[np.ndarray], np.ndarray]:
    """Solves ``(gram + penalty) w = b``, for any b, from one factorisation.

    With silent or near-identical genes, a penalty can be smaller than the rounding errors in the
    Gram matrix. It is then raised, tenfold at a time, until it shows.
    """
    diagonal = gram.diagonal().copy()
    while True:
        np.fill_diagonal(gram, diagonal + penalty)
        try:
            return partial(linalg.cho_solve, linalg.cho_factor(gram.T), check_finite=False)
        except linalg.LinAlgError:
            penalty = max(10 * penalty, 1e-16 * diagonal.max(), 1e-30)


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
        weights = _solver(gram, penalty)(cross)
        return weights, mean_target - (self._origin + mean_state) @ weights


def predictor(
    train: np.ndarray, test: np.ndarray, penalty: float
) -> Callable[[np.ndarray], np.ndarray]:
    """A function from training targets to ridge predictions for ``test``, for many sets of targets.

    With more genes than steps, it solves the equivalent system of one equation a step.
    """
    mean = train.mean(axis=0)
    train, test = train - mean, test - mean
    wide = train.shape[1] > len(train)
    solve = _solver(train @ train.T if wide else train.T @ train, penalty)

    def predict(targets: np.ndarray) -> np.ndarray:
        centred = targets - targets.mean(axis=0)
        weights = train.T @ solve(centred) if wide else solve(train.T @ centred)
        return test @ weights + targets.mean(axis=0)

    return predict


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
