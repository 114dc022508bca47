"""Uncertainty of a median, a mean and a share."""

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


def mean_interval(values: ArrayLike, level: float = 0.95) -> dict[str, float]:
    """The "mean" of two or more values, and the "low" and "high" ends of its t interval."""
    sample = np.asarray(values, dtype=float)
    mean = float(sample.mean())
    half = stats.t.ppf((1 + level) / 2, len(sample) - 1) * sample.std(ddof=1) / len(sample) ** 0.5
    return {"mean": mean, "low": mean - float(half), "high": mean + float(half)}


def share_interval(hits: ArrayLike, level: float = 0.95) -> dict[str, float]:
    """The "share" of true values, and the "low" and "high" ends of Wilson's interval."""
    test = stats.binomtest(int(np.count_nonzero(hits)), np.size(hits))
    low, high = test.proportion_ci(level, "wilson")
    return {"share": test.statistic, "low": float(low), "high": float(high)}
