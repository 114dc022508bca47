"""Uncertainty of a median."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from genecircuits.numerics.parallel import generator


def median_interval(values: ArrayLike, level: float = 0.98, seed: int = 0) -> dict[str, float]:
    """The "median", and the "low" and "high" ends of its percentile bootstrap interval."""
    sample = np.asarray(values, dtype=float)
    low = high = median = float(np.median(sample))
    if np.ptp(sample):
        low, high = stats.bootstrap(
            (sample,), np.median, n_resamples=2000, batch=200, confidence_level=level,
            method="percentile", random_state=generator(seed),
        ).confidence_interval  # fmt: skip
    return {"median": median, "low": float(low), "high": float(high)}
