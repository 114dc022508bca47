"""Gradient descent against its rivals, on one solver and one count of the work done.

An optimiser here is a generator: it works a little, then yields its current answer and how many
evaluations that took. An evaluation is one circuit solved on a batch of inputs.
"""

import time
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from deap import tools

from genecircuits.circuits.space import Space
from genecircuits.circuits.task import Task
from genecircuits.circuits.training import PAPER, Settings, descent
from genecircuits.numerics import checks
from genecircuits.numerics.evolution import Individual, borrowed_streams, cma_strategy
from genecircuits.numerics.parallel import generator, one_blas_thread

Steps = Iterator[tuple[np.ndarray, int]]

BATCH = 64
GRADIENT_COST = 3  # evaluations: the forward pass, and at most two for the way back


def even_costs(space: Space, rng: np.random.Generator, size: int) -> Callable[[Any], np.ndarray]:
    """Points' costs on one fixed batch of clean inputs, spread evenly from weakest to strongest.

    Selection needs a fitness that does not change between generations, and a plain random batch
    would leave gaps in which a threshold could hide.
    """
    drive, targets = space.batch(rng, 32 * size)
    chosen = np.argsort(drive.sum(axis=(0, 2)))[len(targets.T) // (2 * size) :: 32]
    drive, targets = drive[:, chosen], targets[:, chosen]

    def costs(points: Any) -> np.ndarray:
        with np.errstate(all="ignore"):
            values = space.costs(np.clip(points, space.lower, space.upper), drive, targets)
        return np.where(np.isfinite(values), values, np.inf)

    return costs


def gradient_descent(space: Space, rng: np.random.Generator, settings: Settings = PAPER) -> Steps:
    """Adam, or plain descent if the settings say so, on fresh mini-batches."""
    start = space.random(rng, 1, settings.spread)
    for points, _ in descent(space, start, rng, iterations=2**62, batch=BATCH, settings=settings):
        yield points[0], GRADIENT_COST


def random_search(space: Space, rng: np.random.Generator, spread: float = 8.0) -> Steps:
    """The paper's comprehensive screen: draw circuits, and keep the best."""
    costs, best, lowest = even_costs(space, rng, BATCH), np.zeros(space.size), np.inf
    while True:
        points = space.random(rng, 30, spread)
        values = costs(points)
        if values.min() < lowest:
            best, lowest = points[values.argmin()], values.min()
        yield best, len(points)


def evolution(
    space: Space,
    rng: np.random.Generator,
    population: int = 30,
    mutation: float = 1.0,
    mutated: float = 0.3,
    spread: float = 2.0,
) -> Steps:
    """An evolutionary algorithm from DEAP's operators, in which the best always survive.

    Parents win tournaments of three. A child is a blend of two, in which each parameter has the
    chance ``mutated`` of a normal mutation of size ``mutation``.
    """
    costs = even_costs(space, rng, BATCH)
    parents: list[Individual] = []
    children = [Individual(point) for point in space.random(rng, population, spread)]
    while True:
        for child, cost in zip(children, costs(np.array(children)), strict=True):
            child.fitness.values = (cost,)
        parents = tools.selBest(children + parents, population)
        yield np.array(parents[0]), len(children)
        with borrowed_streams(rng):
            children = [
                Individual(winner) for winner in tools.selTournament(parents, population, 3)
            ]
            for first, second in zip(children[::2], children[1::2], strict=False):
                tools.cxBlend(first, second, alpha=0.5)
            for child in children:
                tools.mutGaussian(child, 0, mutation, mutated)


def cma_es(
    space: Space, rng: np.random.Generator, population: int = 16, sigma: float = 2.0
) -> Steps:
    """CMA-ES, restarted with twice the population whenever it stalls."""
    costs, best, lowest = even_costs(space, rng, BATCH), np.zeros(space.size), np.inf
    for restart in count():
        start = space.random(rng, 1, PAPER.spread)[0]
        strategy = cma_strategy(start, sigma, rng, popsize=population * 2**restart, tolfun=1e-3)
        while not strategy.stop():
            points = strategy.ask()
            values = costs(np.array(points))
            strategy.tell(points, values.tolist())
            if values.min() < lowest:
                best, lowest = points[values.argmin()], values.min()
            yield best, len(points)


def race(
    optimiser: Callable[..., Steps],
    task: Task,
    genes: int,
    evaluations: int,
    seed: int = 0,
    *,
    every: int = 60,
    until: float = 0.0,
    **options: Any,
) -> pd.DataFrame:
    """An optimiser's progress: ``cost`` after ``every`` so many ``evaluations``, and ``seconds``.

    The cost is that of the answer held at the time, on clean inputs that the optimiser never
    sees; measuring it is not timed. The race ends early once the cost is at most ``until``.
    """
    checks.whole(1, every=every)
    checks.whole(every, evaluations=evaluations)
    space = Space.fresh(task, genes)
    judge = even_costs(space, generator(seed, 3), 4 * BATCH)
    answer, spent, seconds = space.random(generator(seed, 3), 1, PAPER.spread)[0], 0, 0.0
    rows = [(0, 0.0, judge(answer[None])[0])]
    steps = optimiser(space, generator(seed, 4), **options)
    with one_blas_thread():
        while rows[-1][0] + every <= evaluations and rows[-1][2] > until:
            mark = rows[-1][0] + every
            began = time.perf_counter()
            while spent < mark:
                answer, used = next(steps)
                spent += used
            seconds += time.perf_counter() - began
            rows.append((mark, seconds, judge(answer[None])[0]))
    return pd.DataFrame(rows, columns=["evaluations", "seconds", "cost"])
