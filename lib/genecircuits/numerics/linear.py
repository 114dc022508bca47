"""Solve the normal equations by SciPy's LAPACK, in place, in the corner of a larger matrix.

It is called from numba, since NumPy would copy the matrix and SciPy would hold the GIL.
"""

import math
from typing import Any

import numpy as np
from llvmlite import binding
from numba import njit, types
from numba.extending import get_cython_function_address


def _lapack(name: str, arguments: int) -> Any:
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    binding.add_symbol(f"genecircuits_{name}", address)
    return types.ExternalFunction(f"genecircuits_{name}", types.void(*[types.voidptr] * arguments))


_dpotrf, _dpotrs = _lapack("dpotrf", 5), _lapack("dpotrs", 8)
_UPPER = ord("L")  # C's upper triangle is Fortran's lower


@njit(cache=True, nogil=True)
def factorise(gram: np.ndarray, shift: np.ndarray, penalty: float) -> None:
    """Put the Cholesky factor of ``gram - outer(shift, shift) + penalty`` in the upper triangle.

    It reads the lower triangle, as far as ``shift`` is long. With silent or near-identical columns,
    a penalty can be smaller than the rounding errors in the matrix. It is then raised, tenfold at a
    time, until it shows.
    """
    size, diagonal, largest = len(shift), np.empty(len(shift)), 0.0
    letter, numbers = np.empty(1, np.uint8), np.empty(3, np.int32)
    letter[0], numbers[0], numbers[1], numbers[2] = _UPPER, size, len(gram), 1
    for i in range(size):
        diagonal[i] = gram[i, i] - shift[i] * shift[i]
        largest = max(largest, diagonal[i])
        if not math.isfinite(diagonal[i]):
            raise ValueError("A readout's states must be finite.")
    while numbers[2]:
        for first in range(0, size, 32):  # in strips, which stay in the cache
            for j in range(first, size):
                for i in range(first, min(first + 32, j)):
                    gram[i, j] = gram[j, i] - shift[i] * shift[j]
        for i in range(size):
            gram[i, i] = diagonal[i] + penalty
        _dpotrf(letter.ctypes, numbers.ctypes, gram.ctypes, numbers[1:].ctypes, numbers[2:].ctypes)
        penalty = max(10 * penalty, 1e-16 * largest, 1e-30)


@njit(cache=True, nogil=True)
def substitute(factor: np.ndarray, sides: np.ndarray) -> None:
    """Replace each row of ``sides`` with its solution, given what ``factorise`` left."""
    letter, numbers = np.empty(1, np.uint8), np.empty(4, np.int32)
    letter[0], numbers[0], numbers[1], numbers[2] = _UPPER, sides.shape[1], len(sides), len(factor)
    _dpotrs(
        letter.ctypes, numbers.ctypes, numbers[1:].ctypes, factor.ctypes, numbers[2:].ctypes,
        sides.ctypes, numbers.ctypes, numbers[3:].ctypes,
    )  # fmt: skip


@njit(cache=True, nogil=True)
def solve_each(grams: np.ndarray, shifts: np.ndarray, penalty: float, sides: np.ndarray) -> None:
    """Factorise each matrix, solve for its row of ``sides``, and put its lower triangle back."""
    diagonal = np.empty(shifts.shape[1])
    for k in range(len(grams)):
        for i in range(len(diagonal)):
            diagonal[i] = grams[k, i, i]
        factorise(grams[k], shifts[k], penalty)
        substitute(grams[k], sides[k : k + 1])
        for i in range(len(diagonal)):
            grams[k, i, i] = diagonal[i]
