"""Costs: autograd functions of outputs and targets, each of shape ``(..., times, batch)``.

A cost reduces the last two axes. Leading axes are circuits that train side by side.
"""

from typing import Any

import autograd.numpy as np
from autograd.tracer import getval, isbox
from numpy import add, ndarray

from genecircuits.circuits.primitive import PullBack, first_order, joined


def mean_squared_error(outputs: Any, targets: Any) -> Any:
    """``sum((outputs - targets) ** 2) / targets.size``."""
    levels = getval(outputs)
    plain = type(levels) is type(targets) is ndarray and levels.shape[-2:] == targets.shape
    if not (plain and targets.size) or (isbox(outputs) and not first_order(outputs)):
        return np.sum((outputs - targets) ** 2, axis=(-2, -1)) / np.size(targets)
    # As one step of the trace: recording those four takes as long as solving a small circuit.
    costs, pull_back = squared_error(levels, targets)
    return joined(costs, pull_back, outputs) if isbox(outputs) else costs


def squared_error(outputs: ndarray, targets: ndarray) -> tuple[Any, PullBack]:
    """The same cost of untraced arrays, whose last two axes match, and its pull-back."""
    errors, size = outputs - targets, targets.size
    costs = add.reduce(errors * errors, (-2, -1)) / size

    def pull_back(by_costs: Any) -> list[Any]:
        each = by_costs[..., None, None] if getattr(by_costs, "ndim", 0) else by_costs
        return [errors * (each * (2 / size))]

    return costs, pull_back


def cross_entropy(outputs: Any, targets: Any) -> Any:
    """For targets of 0 or 1, with the output read as a probability. Fix the scale at 1 for it."""
    p = np.clip(outputs, 1e-9, 1 - 1e-9)
    return -np.mean(targets * np.log(p) + (1 - targets) * np.log(1 - p), axis=(-2, -1))
