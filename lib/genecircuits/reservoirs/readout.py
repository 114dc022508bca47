"""The ridge-regression readout, and its error."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from genecircuits.numerics import checks, gram
from genecircuits.numerics.linear import factorise, solve_each, substitute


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
            self._origin = np.array(
                states[..., :: steps // 128 + 1, :].mean(axis=-2), float, order="C"
            )
            self._products = gram.zeros(self._origin.size // genes, genes)
        if targets.shape != states.shape[:-1] or (*targets.shape[:-1], genes) != self._origin.shape:
            raise ValueError(f"States {states.shape} and targets {targets.shape} do not match.")
        gram.add_products(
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
        n = self._origin.shape[-1]
        means, levels = (
            self._products[:, n, :n] / self.count,
            self._products[:, n + 1, n] / self.count,
        )
        found = self._products[:, n + 1, :n] - self._products[:, n, :n] * levels[:, None]
        solve_each(self._products, means * self.count**0.5, float(penalty), found)
        weights = found.reshape(self._origin.shape)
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
    products = gram.of(train.T if wide else train)
    factorise(products, np.zeros(min(train.shape)), float(penalty))

    def predict(targets: np.ndarray) -> np.ndarray:
        if targets.ndim > 2 or targets.shape[:1] != train.shape[:1]:
            raise ValueError(f"States {train.shape} and targets {targets.shape} do not match.")
        centred = np.array(targets.T, dtype=float, order="C")
        levels = centred.mean(axis=-1, keepdims=True)
        centred -= levels
        found = centred if wide else centred @ train
        substitute(products, np.atleast_2d(found))
        return ((found @ train if wide else found) @ test.T + levels).T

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
