"""Put a result that was worked out elsewhere, with its pull-back, into autograd's trace.

This makes the trace's node itself. ``autograd.extend.primitive`` would make the same one, but its
search of the arguments, there and back, takes as long as solving a small circuit.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from autograd.extend import VJPNode
from autograd.tracer import isbox, new_box

PullBack = Callable[[Any], Any]  # from a result's gradient to those of its traced arguments

_FIRST_ONLY = "The compiled solver has first derivatives only, in reverse mode; use solvers.euler."


def first_order(value: Any) -> bool:
    """Whether a value is traced for its gradient, and for no other derivative."""
    return isbox(value) and type(value._node) is VJPNode and not isbox(value._value)


def joined(result: Any, pull_back: PullBack, *traced: Any) -> Any:
    """A result, as a function of some ``first_order`` values of one trace."""
    node = VJPNode.__new__(VJPNode)
    node.parents, node.vjp = [value._node for value in traced], pull_back
    return new_box(result, traced[0]._trace, node)


def recorded(found: tuple[np.ndarray, PullBack], *traced: Any) -> Any:
    """The same, if they are traced at all, for a pull-back that autograd cannot follow."""
    if not (traced and isbox(traced[0])):
        return found[0]
    for value in traced:
        if not first_order(value) or value._trace != traced[0]._trace:
            raise TypeError(_FIRST_ONLY)

    def pull_back(by_result: np.ndarray) -> Any:
        if isbox(by_result):
            raise TypeError(_FIRST_ONLY)
        return found[1](by_result)

    return joined(found[0], pull_back, *traced)
