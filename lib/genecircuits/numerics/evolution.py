"""DEAP and cma, kept apart from the shared random streams and global classes that they expect."""

import random
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from deap import base

with warnings.catch_warnings(action="ignore"):  # cma comments on plotting as it loads
    import cma


class _Cost(base.Fitness):
    weights = (-1.0,)


class Individual(list[float]):
    """DEAP's individual, with a fitness to be minimised."""

    def __init__(self, values: Any) -> None:
        super().__init__(np.asarray(values).tolist())
        self.fitness = _Cost()


@contextmanager
def borrowed_streams(rng: np.random.Generator) -> Iterator[None]:
    """Seed the global streams that DEAP draws from, and then put them back. Not for threads."""
    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed := int(rng.integers(2**32)))
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(python)
        np.random.set_state(numpy)  # noqa: NPY002


def cma_strategy(start: np.ndarray, sigma: float, rng: np.random.Generator, **options: Any) -> Any:
    """A silent ``cma`` strategy that draws from ``rng``."""
    own = {"randn": lambda *shape: rng.standard_normal(shape), "seed": np.nan, "verbose": -9}
    return cma.CMAEvolutionStrategy(start, sigma, own | options)
