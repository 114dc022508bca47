"""The largest absolute eigenvalue of a dense matrix."""

import numpy as np

from genecircuits.numerics.parallel import generator

_DIRECT = 100  # up to this size, finding every eigenvalue is as quick


def largest_modulus(matrix: np.ndarray) -> float:
    """By subspace iteration where that converges, and otherwise from all the eigenvalues.

    A random matrix has many eigenvalues near the edge of its spectrum, and its 32nd power pulls
    them apart. An answer is accepted only with an eigenvector whose residual is at rounding level;
    a near-ring, whose eigenvalues are all alike in size, never gives one.
    """
    if len(matrix) > _DIRECT:
        power = matrix
        for _ in range(5):
            power = power @ power
            power /= abs(power).max() or 1
        basis = generator(0).standard_normal((len(matrix), 16))
        for sweep in range(1, 121):
            basis = np.linalg.qr(power @ basis)[0]
            if sweep % 6 == 0:
                image = matrix @ basis
                values, vectors = np.linalg.eig(basis.T @ image)
                top = abs(values).argmax()
                residual = np.linalg.norm((image - values[top] * basis) @ vectors[:, top])
                if residual < 1e-13 * abs(values[top]):
                    return float(abs(values[top]))
    return float(abs(np.linalg.eigvals(matrix)).max())
