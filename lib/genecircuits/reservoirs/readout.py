"""The ridge-regression readout, and its error."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from genecircuits.numerics import checks
from genecircuits.numerics.linear import add_products, factorise


def _solver(gram: np.ndarray, penalty: float) -> Callable[[np.ndarray], np.ndarray]:
    """Solves ``(gram + penalty) w = b`` for any b. It reads the lower triangle, and overwrites."""
    factorise(gram, float(penalty))
    return partial(linalg.cho_solve, (gram.T, True), check_finite=False)


class Ridge:
    """Least squares with ``penalty * |w|**2`` added, and an unpenalised intercept.

    It takes the data in blocks and keeps only their products, so memory does not grow with time.
    A leading axis, if there is one, counts separate problems.

    >>> states = np.array([[0.0], [1.0], [2.0]])
    >>> weights, intercept = Ridge().add(states, 1 + 2 * states[:, 0]).solve(penalty=0)
    >>> weights.round(6), intercept.round(6)
    (array([2.]), np.float64(1.0))
    """

    def __init__(self) -> None:
        self.count = 0

    def add(self, states: np.ndarray, targets: np.ndarray) -> "Ridge":
        """Take in states, ``(..., steps, genes)``, and targets, ``(..., steps)``."""
        steps, genes = states.shape[-2:]
        if not self.count:
            # States vary little around large means. Products taken about a rough mean keep the
            # digits on which a tiny penalty acts.
            self._origin = states.mean(axis=-2, dtype=float)
            self._products = np.zeros((self._origin.size // genes, genes + 2, genes + 2))
        if targets.shape != states.shape[:-1] or (*targets.shape[:-1], genes) != self._origin.shape:
            raise ValueError(f"States {states.shape} and targets {targets.shape} do not match.")
        add_products(
            np.ascontiguousarray(states, dtype=float).reshape(-1, steps, genes),
            self._origin.reshape(-1, genes),
            np.array(targets, dtype=float, order="C").reshape(-1, steps),
            self._products,
        )
        self.count += steps
        return self

    def solve(self, penalty: float = 1e-10) -> tuple[np.ndarray, np.ndarray]:
        """Weights and intercept: the prediction is ``states @ weights + intercept``."""
        checks.positive(or_zero=True, penalty=penalty)
        if not self.count:
            raise ValueError("The readout has no training steps.")
        means = self._products[:, -2, :-2] / self.count
        levels, found = self._products[:, -1, -2] / self.count, []
        for products, mean, level in zip(self._products, means, levels, strict=True):
            gram = np.outer(products[-2, :-2], -mean)
            gram += products[:-2, :-2]
            found.append(_solver(gram, penalty)(products[-1, :-2] - products[-2, :-2] * level))
        weights = np.reshape(found, self._origin.shape)
        centre = self._origin + means.reshape(weights.shape)
        return weights, levels.reshape(weights.shape[:-1]) - (centre * weights).sum(axis=-1)


def predictor(
    train: np.ndarray, test: np.ndarray, penalty: float, overwrite: bool = False
) -> Callable[[np.ndarray], np.ndarray]:
    """A function from training targets to ridge predictions for ``test``, for many sets of targets.

    With more genes than steps, it solves the equivalent system of one equation a step.
    ``overwrite`` lets it centre the states where they are.
    """
    mean = train.mean(axis=0, dtype=float)
    train, test = (np.subtract(x, mean, out=x if overwrite else None) for x in (train, test))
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
