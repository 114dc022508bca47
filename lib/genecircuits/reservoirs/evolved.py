"""A readout found by selection alone, with CMA-ES, in place of ridge regression."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import deap.cma
import networkx as nx
import numpy as np
import pandas as pd

from genecircuits.numerics import checks, gram, parallel
from genecircuits.numerics.evolution import Individual, borrowed_streams, cma_strategy
from genecircuits.numerics.progress import progress_bar
from genecircuits.reservoirs.dynamics import Reservoirs
from genecircuits.reservoirs.narma import narma_batch
from genecircuits.reservoirs.readout import Ridge, nrmse
from genecircuits.reservoirs.trials import Experiment

# Takes a function from candidates to their errors, breeds a generation, and gives its centroid.
Breeder = Callable[[Callable[[np.ndarray], np.ndarray]], np.ndarray]


def _deap(start: np.ndarray, sigma: float, population: int, rng: np.random.Generator) -> Breeder:
    strategy = deap.cma.Strategy(start, sigma, lambda_=population)

    def breed(errors: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        with borrowed_streams(rng):
            candidates = strategy.generate(Individual)
        for candidate, error in zip(candidates, errors(np.array(candidates)), strict=True):
            candidate.fitness.values = (error,)
        strategy.update(candidates)
        return strategy.centroid

    return breed


def _cma(start: np.ndarray, sigma: float, population: int, rng: np.random.Generator) -> Breeder:
    strategy = cma_strategy(start, sigma, rng, popsize=population)

    def breed(errors: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        candidates = strategy.ask()
        strategy.tell(candidates, errors(np.array(candidates)).tolist())
        return strategy.result.xfavorite

    return breed


STRATEGIES = {"deap": _deap, "cma": _cma}
_LIVES = 8  # run side by side


def _lifetimes(experiment: Experiment) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """One reservoir's states, and their NARMA targets, for one new series after another."""
    weights, gains = (np.repeat(drawn, _LIVES, axis=0) for drawn in experiment.draw([0]))
    for first in count(0, _LIVES):
        lives = range(first, first + _LIVES)
        signals, targets, _ = narma_batch(list(map(experiment.series_rng, lives)), experiment.steps)
        run = experiment.observer(Reservoirs(experiment.wiring, weights, gains), lives)
        states = run(signals)
        settled = slice(experiment.protocol.washout, None)
        yield from zip(states[:, settled], targets[:, settled], strict=True)


def evolve_readout(
    network: nx.DiGraph,
    generations: int = 2000,
    population: int = 200,
    seed: int = 0,
    *,
    strategy: str = "deap",
    standardise: bool = False,
    sigma: float = 1.0,
    progress: bool = True,
    **options: Any,
) -> pd.DataFrame:
    """Evolve a NARMA-10 readout, with a new series for every generation and a fixed reservoir.

    The table gives, for each ``generation``, the ``nrmse`` of the population's centroid on one
    held-out series, and that of a ``ridge`` readout on the same series. With ``standardise``, the
    candidates weigh each gene's deviation from its mean, in units of its standard deviation.
    ``options`` are the fields of ``Protocol``.
    """
    checks.whole(1, generations=generations)
    checks.whole(4, population=population)
    checks.positive(sigma=sigma)
    checks.one_of("strategy", strategy, STRATEGIES)
    experiment = Experiment(network, seed, options)
    lifetimes, rows = _lifetimes(experiment), []
    with parallel.one_blas_thread():
        (held_out, wanted), (states, targets) = next(lifetimes), next(lifetimes)
        weights, intercept = Ridge().add(states, targets).solve(experiment.protocol.ridge)
        ridge = float(nrmse(held_out @ weights + intercept, wanted))
        origin, centre, unit = states.mean(axis=0), np.zeros(len(network)), np.ones(len(network))
        if standardise:
            centre, unit = origin, np.where(np.ptp(states, axis=0), states.std(axis=0), 1)

        def errors_on(
            states: np.ndarray, targets: np.ndarray
        ) -> Callable[[np.ndarray], np.ndarray]:
            """A candidate is weights and an intercept; its error needs only sums of products."""
            totals, variation, side = gram.zeros(1, len(centre)), targets.var(), len(centre) + 2
            gram.add_products(states[None], origin[None], targets[None], totals)
            lower = np.tril(totals[0, :side, :side])
            products = (lower + np.tril(lower, -1).T) / len(targets)

            def errors(candidates: np.ndarray) -> np.ndarray:
                weights = candidates[:, :-1] / unit
                intercepts = weights @ (origin - centre) + candidates[:, -1]
                miss = np.column_stack([weights, intercepts, -np.ones(len(weights))])
                return np.sqrt(((miss @ products) * miss).sum(axis=1) / variation)

            return errors

        score, start = errors_on(held_out, wanted), np.zeros(len(network) + 1)
        breed = STRATEGIES[strategy](start, sigma, population, parallel.generator(seed, 0, 2))
        for number in progress_bar("Evolving", generations, progress, range(1, generations + 1)):
            centroid = breed(errors_on(*next(lifetimes)))
            rows.append((number, score(centroid[None])[0], ridge))
    return pd.DataFrame(rows, columns=["generation", "nrmse", "ridge"])
