"""Design with no settings to choose: restarts, a ladder of L1 penalties, pruning, and checks.

One recipe serves every task. A round has three stages, each a population trained side by side.

1. Many random restarts descend, with a coarse Euler step; the weaker half is dropped early.
2. The best few are each trained under every penalty of the ladder, pruned, and retrained, at
   last with the task's own step.
3. From the sparsest up, the first candidate that passes with room to spare is chosen.

If none does, another round begins, with twice the iterations.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from genecircuits.circuits.circuit import Circuit
from genecircuits.circuits.models import ADDITIVE, Model
from genecircuits.circuits.space import Space
from genecircuits.circuits.stimuli import Stimulus
from genecircuits.circuits.task import Task
from genecircuits.circuits.training import Settings, descend
from genecircuits.numerics import checks
from genecircuits.numerics.parallel import generator
from genecircuits.numerics.progress import progress_bar

SEARCH = Settings(step=0.1, beta1=0.9, beta2=0.99, spread=2.0, noise=0.0, clip=0.1, cooling=0.4)
_RESTARTS, _PARENTS, _BATCH, _COARSEN = 32, 4, 16, 4
_LADDER = np.array([0, 2e-4, 6e-4, 2e-3, 6e-3, 0.015, 0.04, 0.1])  # λ over the targets' variance
_PRUNE_BELOW = 1.0
_ITERATIONS = {"scout": 400, "search": 800, "penalise": 600, "retrain": 600, "polish": 200}
_SAMPLE = 1000  # inputs in one application of the pass rule


class DesignError(RuntimeError):
    """No circuit passed. ``best`` is the closest attempt, with its ``held_out`` score."""

    def __init__(self, message: str, best: Circuit) -> None:
        super().__init__(message)
        self.best = best

    def __reduce__(self) -> tuple[Any, ...]:
        return DesignError, (str(self), self.best)


def design(
    task: Task,
    genes: int = 3,
    seed: int = 0,
    *,
    model: Model = ADDITIVE,
    rounds: int = 3,
    progress: bool = True,
) -> Circuit:
    """The sparsest circuit found that passes the task's rule, or else a ``DesignError``.

    The result's ``held_out`` is its score under ``solve_ivp``, on inputs that chose neither the
    restart nor λ. Its ``tradeoff`` has a row for each candidate: ``restart``, ``l1``, ``links``,
    ``error`` (as a fraction of the task's limit), ``chosen``, and the ``circuit``.
    """
    checks.whole(1, rounds=rounds)
    space, tables = Space(task, genes, model), []
    for attempt in range(rounds):
        rng = generator(seed, 2, attempt)
        tables.append(_candidates(space, rng, 2**attempt, progress))
        tables[-1]["restart"] += attempt * _RESTARTS
        ranked = tables[-1].query("error <= 1").sort_values(["links", "error"]).circuit
        chosen = next((circuit for circuit in ranked if _passes_surely(space, circuit, rng)), None)
        if chosen:
            break
    tradeoff = pd.concat(tables, ignore_index=True)
    if tradeoff.empty:
        raise FloatingPointError(f"Every attempt at {task.name} diverged. Try a smaller dt.")
    chosen = chosen or tradeoff.sort_values(["error", "cost"]).circuit.iloc[0]
    tradeoff.insert(5, "chosen", [circuit is chosen for circuit in tradeoff.circuit])
    score = chosen.score(task, seed, _SAMPLE)
    result = replace(chosen, held_out=score, tradeoff=tradeoff)
    if not score.passed:
        raise DesignError(
            f"No circuit of {genes} gene(s) passed {task.name}. The closest attempt {score}. It is "
            "this error's .best; more genes or more rounds may help.",
            result,
        )
    return result


def _candidates(space: Space, rng: np.random.Generator, effort: int, show: bool) -> pd.DataFrame:
    """Stages 1 and 2 of a round."""
    total = effort * sum(_ITERATIONS.values())
    with progress_bar(f"designing {space.task.name}", total, show) as bar:
        points, history = space.random(rng, _RESTARTS, SEARCH.spread), np.empty((0, _RESTARTS))
        restart = np.arange(_RESTARTS)

        def phase(name: str, l1: ArrayLike = 0, coarsen: int = _COARSEN, **changes: Any) -> None:
            nonlocal points, history
            points, costs = descend(
                space, points, rng, iterations=effort * _ITERATIONS[name], batch=_BATCH, l1=l1,
                settings=replace(SEARCH, **changes), coarsen=coarsen, watch=lambda _: bar.update(),
            )  # fmt: skip
            history = np.vstack([history, costs])

        def keep(members: np.ndarray) -> None:
            nonlocal points, history, restart
            points, history, restart = points[members], history[:, members], restart[members]

        def recent_cost() -> np.ndarray:
            return history[-100:].mean(axis=0)

        phase("scout")
        keep(np.argsort(recent_cost())[: _RESTARTS // 2])
        phase("search")
        errors = _errors(space, points, rng, _SAMPLE // 4)
        parents = np.lexsort([recent_cost(), np.maximum(errors, 1)])[:_PARENTS]  # passing first
        keep(np.repeat(parents, len(_LADDER)))
        l1 = np.tile(_LADDER, _PARENTS) * (space.task.draw(rng, _SAMPLE)[1].var() or 1.0)
        phase("penalise", l1)
        points[space.is_weight & (abs(points) < _PRUNE_BELOW) & (l1 > 0)[:, None]] = 0
        phase("retrain")
        phase("polish", coarsen=1, step=SEARCH.step / 5, cooling=1.0)

    circuits = [space.circuit(*member) for member in zip(points, history.T, strict=True)]
    columns = {
        "restart": restart,
        "l1": l1,
        "links": [circuit.links for circuit in circuits],
        "cost": recent_cost(),
        "error": _errors(space, points, rng, _SAMPLE),
        "circuit": circuits,
    }
    return pd.DataFrame(columns)[np.isfinite(recent_cost())]


def _errors(space: Space, points: np.ndarray, rng: np.random.Generator, size: int) -> np.ndarray:
    """Each point's error over its limit, on the same fresh inputs, by Euler at half the step."""
    dt, seed = space.task.dt / 2, rng.integers(2**63)

    def error(point: np.ndarray) -> float:
        def respond(stimulus: Stimulus, times: ArrayLike) -> np.ndarray:
            reads = np.rint(np.atleast_1d(times) / dt).astype(int)
            parts = (stimulus[first : first + 64] for first in range(0, len(stimulus), 64))
            drives = (part.on_grid(dt, reads[-1]) for part in parts)
            return np.hstack([space.outputs(point[None], drive, dt, reads)[0] for drive in drives])

        with np.errstate(all="ignore"):
            return space.task.judge(respond, np.random.default_rng(seed), size).ratio

    return np.array([error(point) for point in points])


def _passes_surely(space: Space, circuit: Circuit, rng: np.random.Generator) -> bool:
    """Does it pass by three standard deviations of the sampling error, and under ``solve_ivp``?"""
    errors = np.array([_errors(space, space.point(circuit)[None], rng, _SAMPLE) for _ in range(8)])
    if errors.max() > 1 or errors.mean() + 3 * errors.std(ddof=1) > 1:
        return False
    return space.task.judge(circuit.predict, rng, _SAMPLE).passed
