"""Fixed-step ODE solvers in plain autograd: short, slow, and the reference for the compiled one.

Both take any right-hand side ``rhs(y, t)`` written with ``autograd.numpy``, and autograd
differentiates straight through their loops.
"""

from collections.abc import Callable
from typing import Any

import autograd.numpy as np

from genecircuits.numerics import checks

RightHandSide = Callable[[Any, float], Any]


def euler(rhs: RightHandSide, initial: Any, dt: float, steps: int) -> Any:
    """States at t = 0, dt, ..., steps * dt along the first axis. The error is of order dt.

    >>> euler(lambda y, t: -y, np.array([1.0]), dt=0.5, steps=2).ravel()
    array([1.  , 0.5 , 0.25])
    """
    return _march(lambda y, t: y + dt * rhs(y, t), initial, dt, steps)


def rk4(rhs: RightHandSide, initial: Any, dt: float, steps: int) -> Any:
    """As ``euler``, by the classical Runge-Kutta method. The error is of order dt**4."""

    def step(y: Any, t: float) -> Any:
        a = rhs(y, t)
        b = rhs(y + dt / 2 * a, t + dt / 2)
        c = rhs(y + dt / 2 * b, t + dt / 2)
        d = rhs(y + dt * c, t + dt)
        return y + dt / 6 * (a + 2 * b + 2 * c + d)

    return _march(step, initial, dt, steps)


def _march(step: RightHandSide, initial: Any, dt: float, steps: int) -> Any:
    checks.positive(dt=dt)
    checks.whole(0, steps=steps)
    states = [np.array(initial) * 1.0]
    for n in range(steps):
        states.append(step(states[-1], n * dt))
    states[0] = states[0] + np.zeros(np.shape(states[-1]))  # one start may serve a batch of inputs
    return np.array(states)
