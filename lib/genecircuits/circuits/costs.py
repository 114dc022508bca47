"""Costs: autograd functions of outputs and targets, each of shape ``(..., times, batch)``.

A cost reduces the last two axes. Leading axes are circuits that train side by side.
"""

from functools import partial
from typing import Any

import autograd.numpy as np
from autograd.extend import defjvp, defvjp, primitive
from autograd.tracer import isbox
from numpy import add, float64


def mean_squared_error(outputs: Any, targets: Any) -> Any:
    """``sum((outputs - targets) ** 2) / targets.size``."""
    shape = getattr(targets, "shape", None)
    if shape and not isbox(targets) and getattr(outputs, "shape", ())[-len(shape) :] == shape:
        return _squared_error(outputs, targets)
    return np.sum((outputs - targets) ** 2, axis=(-2, -1)) / np.size(targets)


# As one primitive: recording its four operations takes autograd as long as solving a small circuit.
@primitive
def _squared_error(outputs: Any, targets: Any) -> Any:
    return add.reduce((outputs - targets) ** 2, (-2, -1)) / targets.size


def _slope(outputs: Any, targets: Any, by: Any) -> Any:
    return (outputs - targets) * (by * (float64(2) / targets.size))[..., None, None]


defvjp(_squared_error, lambda _, *at: partial(_slope, *at))
defjvp(_squared_error, lambda nudge, _, *at: np.sum(nudge * _slope(at[0], at[1], 1), axis=(-2, -1)))


def cross_entropy(outputs: Any, targets: Any) -> Any:
    """For targets of 0 or 1, with the output read as a probability. Fix the scale at 1 for it."""
    p = np.clip(outputs, 1e-9, 1 - 1e-9)
    return -np.mean(targets * np.log(p) + (1 - targets) * np.log(1 - p), axis=(-2, -1))
