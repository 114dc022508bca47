"""Put a result that was worked out elsewhere, with its pull-back, into autograd's trace."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from autograd.extend import defvjp_argnums, primitive
from autograd.tracer import isbox

PullBack = Callable[[np.ndarray], Any]  # from a result's gradient to those of its traced arguments


def recorded(found: tuple[np.ndarray, PullBack], *traced: Any) -> Any:
    """A result, as a function of the values that autograd is tracing, if there are any."""
    return _recorded(found, *traced) if traced and isbox(traced[0]) else found[0]


@primitive
def _recorded(found: tuple[np.ndarray, PullBack], *_: Any) -> np.ndarray:
    return found[0]


def _reverse(positions: Sequence[int], result: Any, arguments: Any, _: Any) -> PullBack:
    def pull_back(by_result: np.ndarray) -> list[np.ndarray]:
        if isbox(by_result) or isbox(result):
            raise TypeError("The compiled solver has first derivatives only; use solvers.euler.")
        gradients = arguments[0][1](by_result)
        return [gradients[position - 1] for position in positions]

    return pull_back


defvjp_argnums(_recorded, _reverse)
