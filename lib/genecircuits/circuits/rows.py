"""From an optimiser's points to the solver's rows of parameters, and back for their gradient."""

import math
from collections.abc import Collection, Mapping

import numpy as np
from numba import njit

from genecircuits.circuits.primitive import PullBack

Array = np.ndarray


class Rows:
    """A column is a fixed number, times a point's entry or its exponential if it is learnt.

    ``fixed`` has those numbers, in the order of ``engine.layout``. ``index`` gives the learnt
    parameters' places in a point, of which those in ``logarithmic`` are exponentiated.
    """

    def __init__(
        self, fixed: Mapping[str, Array], index: Mapping[str, Array], logarithmic: Collection[str]
    ) -> None:
        self.columns, parts, first = {}, [], 0
        for name, value in fixed.items():
            self.columns[name] = first + np.arange(value.size).reshape(value.shape)
            exponential = name in index and name in logarithmic
            parts.append(np.broadcast_arrays(index.get(name, -1), exponential, value))
            first += value.size
        sources, exponentials, numbers = (np.concatenate(p, None) for p in zip(*parts, strict=True))
        self._map, self._size = (sources, exponentials, numbers), sources.max() + 1

    def __call__(self, points: Array) -> tuple[Array, PullBack]:
        """The rows for ``(circuits, size)`` points, and their pull-back."""
        if points.shape[1:] != (self._size,):
            raise ValueError(
                f"Points must have shape (circuits, {self._size}), not {points.shape}."
            )
        rows = np.empty((len(points), len(self._map[0])))
        _expand(np.ascontiguousarray(points, dtype=float), *self._map, rows)
        return rows, lambda by_rows: [_contract(by_rows, *self._map, rows, np.zeros(points.shape))]


@njit(cache=True)
def _expand(points: Array, sources: Array, exponential: Array, fixed: Array, rows: Array) -> None:
    for c in range(len(rows)):
        for column, source in enumerate(sources):
            value = points[c, source] if source >= 0 else 1.0
            rows[c, column] = fixed[column] * (math.exp(value) if exponential[column] else value)


@njit(cache=True)
def _contract(
    by_rows: Array, sources: Array, exponential: Array, fixed: Array, rows: Array, by_points: Array
) -> Array:
    for c in range(len(rows)):
        for column, source in enumerate(sources):
            if source >= 0:
                slope = rows[c, column] if exponential[column] else fixed[column]
                by_points[c, source] += slope * by_rows[c, column]
    return by_points
