"""Sums of products of columns: the step of least squares that takes the time.

BLAS's ``dsyrk`` would need the shifted columns copied for it, and then copies them twice more. It
reaches half this speed on 70 columns, and three quarters on 500.
"""

from functools import cache

import numpy as np

from genecircuits.numerics import lanes
from genecircuits.numerics.compilation import Kernel, has_wide_registers
from genecircuits.numerics.lanes import Rows
from genecircuits.numerics.tracing import Whole, span, when

_STEPS = 128  # at a time, so that a tile's columns stay in the cache
_STRIP = _STEPS + 1  # rows from one strip of eight columns to the next; a power of 2 would collide


def zeros(series: int, width: int) -> np.ndarray:
    """Totals for ``add_products``. They have spare rows and columns, up to a multiple of eight."""
    side = (width + 9) // 8 * 8
    return lanes.empty(series, side, side, allocate=np.zeros)


def add_products(
    values: np.ndarray, origins: np.ndarray, extra: np.ndarray, totals: np.ndarray
) -> None:
    """For each series, add to the lower triangle of its ``totals`` the products of these columns:
    its ``values`` less its ``origins``, a column of ones, and its ``extra``. What is left
    above the diagonal means nothing.
    """
    series, steps, width = values.shape
    strips = lanes.empty(totals.shape[1] // 8, _STRIP, 8)
    strips[width // 8 :] = 0
    _kernel()(values, origins, extra, totals, strips, series, steps, width, totals.shape[1])


def of(matrix: np.ndarray) -> np.ndarray:
    """An array whose lower triangle begins with that of ``matrix.T @ matrix``."""
    totals, origin = zeros(1, matrix.shape[1]), np.zeros(matrix.shape[1])
    rows = max(len(matrix), 1) if matrix.flags.c_contiguous else _STEPS
    for first in range(0, len(matrix), rows):
        block = np.ascontiguousarray(matrix[None, first : first + rows], dtype=float)
        add_products(block, origin, np.zeros(block.shape[1]), totals)
    return totals[0]


def _pack(
    values: Rows, origins: Rows, extra: Rows, strips: Rows, steps: Whole, width: Whole
) -> None:
    for t in span(0, steps):
        row = values.after(t * width)

        def place(i: Whole, t: Whole = t) -> Whole:
            return (i // 8 * _STRIP + t) * 8 + i % 8

        for strip in span(0, width // 8):
            strips.by(8)[strip * _STRIP + t] = row.by(8)[strip] - origins.by(8)[strip]
        for i in span(width // 8 * 8, width):
            strips[place(i)] = row[i] - origins[i]
        strips[place(width)], strips[place(width + 1)] = 1.0, extra[t]


def _tile(
    left: Rows, right: Rows, totals: Rows, side: Whole, steps: Whole, shape: tuple[int, int]
) -> None:
    """Some columns of the ``left`` strip, times some whole strips, summed in registers."""
    cells = [(totals.after(i * side + 8 * j).by(8), i, j) for i, j in np.ndindex(shape)]
    sums = Rows.local(8, [0.0] * len(cells))
    for cell, _, _ in cells:
        cell.prefetch()
    for t in span(0, steps):
        for k, (_, i, j) in enumerate(cells):
            sums[k] += left[t * 8 + i] * right[j * _STRIP + t]
    for k, (cell, _, _) in enumerate(cells):
        cell[0] += sums[k]


@cache
def _kernel() -> Kernel:
    """A tile is as large as the registers allow. Its shape has no effect on the rounding."""
    rows, most = (8, 3) if has_wide_registers() else (4, 1)

    def add(
        values: Rows, origins: Rows, extra: Rows, totals: Rows, strips: Rows, series: Whole,
        steps: Whole, width: Whole, side: Whole,
    ) -> None:  # fmt: skip
        for s in span(0, series):
            for first in span(0, steps, _STEPS):
                count, row = (steps - first).at_most(_STEPS), s * steps + first
                _pack(
                    values.after(row * width),
                    origins.after(s * width),
                    extra.after(row),
                    strips,
                    count,
                    width,
                )
                for j in span(0, side, 8 * most):
                    for i in span(j, width + 2, rows):
                        left, right = (
                            strips.after(i // 8 * 8 * _STRIP + i % 8),
                            strips.after(j * _STRIP),
                        )
                        corner = totals.after((s * side + i) * side + j)
                        for wide in range(1, most + 1):  # fewer strips, next to the diagonal
                            with when(((i - j) // 8 + 1).at_most(most).equals(wide)):
                                _tile(left, right.by(8), corner, side, count, (rows, wide))

    return Kernel(add)
