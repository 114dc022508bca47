"""The two steps of least squares that take the time, by SciPy's BLAS and LAPACK, in place.

They are called from numba, since NumPy would copy the matrices and SciPy would hold the GIL.
"""

import math
from typing import Any

import numpy as np
from llvmlite import binding
from numba import njit, types
from numba.extending import get_cython_function_address


def _fortran(library: str, name: str, arguments: int) -> Any:
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    binding.add_symbol(f"genecircuits_{name}", address)
    return types.ExternalFunction(f"genecircuits_{name}", types.void(*[types.voidptr] * arguments))


_dsyrk, _dpotrf = _fortran("blas", "dsyrk", 10), _fortran("lapack", "dpotrf", 5)

_ROWS = 128  # at a time, so that they stay in the cache
_LOWER, _UPPER, _PLAIN = map(ord, "ULN")  # Fortran's upper triangle is C's lower


@njit(cache=True, nogil=True)
def add_products(
    values: np.ndarray, origins: np.ndarray, extra: np.ndarray, totals: np.ndarray
) -> None:
    """For each series, add to the lower triangle of its ``totals`` the products of these columns:
    its ``values`` less its ``origins``, a column of ones, and its ``extra``.
    """
    series, steps, width = values.shape
    columns, one = np.ones((_ROWS, width + 2)), np.ones(1)
    letters, sizes = np.empty(2, np.uint8), np.empty(2, np.int32)
    letters[0], letters[1], sizes[0] = _LOWER, _PLAIN, width + 2
    for s in range(series):
        for first in range(0, steps, _ROWS):
            sizes[1] = min(_ROWS, steps - first)
            for t in range(sizes[1]):
                for i in range(width):
                    columns[t, i] = values[s, first + t, i] - origins[s, i]
                columns[t, width + 1] = extra[s, first + t]
            _dsyrk(
                letters.ctypes, letters[1:].ctypes, sizes.ctypes, sizes[1:].ctypes, one.ctypes,
                columns.ctypes, sizes.ctypes, one.ctypes, totals[s].ctypes, sizes.ctypes,
            )  # fmt: skip


@njit(cache=True, nogil=True)
def factorise(gram: np.ndarray, penalty: float) -> None:
    """Replace the upper triangle with the Cholesky factor of ``gram + penalty``, read from the lower.

    With silent or near-identical columns, a penalty can be smaller than the rounding errors in the
    matrix. It is then raised, tenfold at a time, until it shows.
    """
    size, diagonal = len(gram), np.empty(len(gram))
    letter, numbers, largest = np.empty(1, np.uint8), np.empty(2, np.int32), 0.0
    letter[0], numbers[0], numbers[1] = _UPPER, size, 1
    for i in range(size):
        diagonal[i], largest = gram[i, i], max(largest, gram[i, i])
        if not math.isfinite(diagonal[i]):
            raise ValueError("A readout's states must be finite.")
    while numbers[1]:
        for first in range(0, size, 32):  # in strips, which stay in the cache
            for j in range(first, size):
                for i in range(first, min(first + 32, j)):
                    gram[i, j] = gram[j, i]
        for i in range(size):
            gram[i, i] = diagonal[i] + penalty
        _dpotrf(letter.ctypes, numbers.ctypes, gram.ctypes, numbers.ctypes, numbers[1:].ctypes)
        penalty = max(10 * penalty, 1e-16 * largest, 1e-30)
