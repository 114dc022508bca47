"""The largest absolute eigenvalue of a sparse matrix."""

from functools import lru_cache

import numpy as np

from genecircuits.numerics import checks, lanes
from genecircuits.numerics.compilation import compiled
from genecircuits.numerics.parallel import generator
from genecircuits.reservoirs.kernel import VECTORS, multiply

_DIRECT = 40  # up to this size, finding every eigenvalue is as quick


@lru_cache(8)
def _start(size: int, vectors: int) -> np.ndarray:
    return generator(0).standard_normal((size, vectors))


def largest_moduli(starts: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For matrices of one pattern, in compressed-row form, with a row of ``weights`` for each.

    Large ones go by subspace iteration where that converges, the rest by all their eigenvalues.
    """
    size = len(starts) - 1

    def directly(some: np.ndarray) -> np.ndarray:
        checks.fits_in_memory(f"The spectrum of {size} genes", 3 * len(some) * size**2)
        matrices = np.zeros((len(some), size, size))
        matrices[:, np.repeat(np.arange(size), np.diff(starts)), columns] = some
        return abs(np.linalg.eigvals(matrices)).max(axis=1)

    if size <= _DIRECT:
        return directly(weights)
    return np.array([_iterate(starts, columns, own) or directly(own[None])[0] for own in weights])


def _iterate(starts: np.ndarray, columns: np.ndarray, weights: np.ndarray) -> float | None:
    """A random matrix has many eigenvalues near the edge of its spectrum, so it takes many vectors.

    An answer is accepted only with an eigenvector whose residual is at rounding level. A near-ring,
    whose eigenvalues are all alike in size, never gives one.
    """
    size, product = len(starts) - 1, compiled(multiply)
    basis, image = (lanes.empty(size, VECTORS) for _ in range(2))
    basis[:] = _start(*basis.shape)
    for _ in range(size // 8):
        product(starts, columns, weights, size, basis, image, 2 * min(size, 96))
        basis[:] = np.linalg.qr(basis)[0]
        product(starts, columns, weights, size, basis, image, 1)
        values, vectors = np.linalg.eig(basis.T @ image)
        top = abs(values).argmax()
        residual = image @ vectors[:, top] - values[top] * (basis @ vectors[:, top])
        if np.linalg.norm(residual) < 1e-14 * abs(values[top]):
            return float(abs(values[top]))
    return None
