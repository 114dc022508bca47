"""Design with no settings to choose: restarts, a ladder of L1 penalties, pruning, and checks.

One recipe serves every task. A round has three stages, each a population trained side by side.

1. Many random restarts descend, with a coarse Euler step; the weaker half is dropped early.
2. The best few are each trained under every penalty of the ladder, pruned, and retrained, at
   last with the task's own step.
3. From the sparsest up, the first candidate that passes with room to spare is chosen.

If none does, another round begins, with twice the iterations. If the chosen circuit still has
more than two links a gene, stages 2 and 3 are repeated once, from the sparsest that passed.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from genecircuits.circuits.circuit import Circuit
from genecircuits.circuits.constraints import Constraints
from genecircuits.circuits.models import ADDITIVE, Model
from genecircuits.circuits.space import Space
from genecircuits.circuits.stimuli import Stimulus
from genecircuits.circuits.task import Task
from genecircuits.circuits.training import Settings, descent
from genecircuits.numerics import checks
from genecircuits.numerics.parallel import generator, parallel_map, remote_workers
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
    genes: int | Sequence[str] = 3,
    seed: int = 0,
    *,
    model: Model = ADDITIVE,
    constraints: Constraints | None = None,
    rounds: int = 3,
    progress: bool = True,
) -> Circuit:
    """The sparsest circuit found that passes the task's rule, or else a ``DesignError``.

    The result's ``held_out`` is its score under ``solve_ivp``, on inputs that chose neither the
    restart nor λ. Its ``tradeoff`` has a row for each candidate: ``restart``, ``l1``, ``links``,
    ``error`` (as a fraction of the task's limit), ``chosen``, and the ``circuit``.
    """
    checks.whole(1, rounds=rounds)
    if not isinstance(model, Model):
        raise TypeError("design needs a compiled Model. Train a plain function with gc.train.")
    space, tables, chosen = Space.fresh(task, genes, model, constraints), [], None
    for attempt in range(rounds):
        search = _Round(space, generator(seed, 2, attempt), attempt, progress)
        search.restart()
        tables.append(search.sparsify())
        if chosen := search.choose(tables[-1]):
            break
    if chosen and chosen.links > 2 * space.genes:
        tables.append(search.sparsify())
        chosen = search.choose(tables[-1].query("links < @chosen.links")) or chosen
    tradeoff = pd.concat(tables, ignore_index=True)
    if tradeoff.empty:
        raise FloatingPointError(f"Every attempt at {task.name} diverged. Try a smaller dt.")
    chosen = chosen or tradeoff.sort_values(["error", "cost"]).circuit.iloc[0]
    tradeoff.insert(5, "chosen", [circuit is chosen for circuit in tradeoff.circuit])
    score = chosen.score(task, seed, _SAMPLE)
    result = replace(chosen, held_out=score, tradeoff=tradeoff)
    if not score.passed:
        raise DesignError(
            f"No circuit of {space.genes} gene(s) passed {task.name}. The closest attempt "
            f"{score}. It is this error's .best; more genes or more rounds may help.",
            result,
        )
    return result


class _Round:
    """A population of circuits, with each one's costs so far and the restart that it came from."""

    def __init__(self, space: Space, rng: np.random.Generator, number: int, show: bool) -> None:
        self.space, self.rng, self.effort, self.show = space, rng, 2**number, show
        self.points = space.random(rng, _RESTARTS, SEARCH.spread)
        self.history = np.empty((0, _RESTARTS))
        self.origins = number * _RESTARTS + np.arange(_RESTARTS)

    def _train(
        self, phase: str, l1: ArrayLike = 0, coarsen: int = _COARSEN, **changes: Any
    ) -> None:
        iterations, space, start = self.effort * _ITERATIONS[phase], self.space, self.rng
        label, show = f"designing {space.task.name}: {phase}", self.show
        population, penalties = self.points, np.broadcast_to(l1, len(self.points))

        def run(members: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.random.Generator]:
            """Members draw the same batches from copies of one stream, however they are split."""
            rng, points, history = deepcopy(start), population[members], []
            steps = descent(
                space, points, rng, iterations=iterations, batch=_BATCH, l1=penalties[members],
                settings=replace(SEARCH, **changes), coarsen=coarsen,
            )  # fmt: skip
            for moved, costs in progress_bar(label, iterations, show, steps):
                points = moved
                history.append(costs)
            return points, np.array(history), rng

        everyone = np.arange(len(population))
        if workers := remote_workers():
            parts = parallel_map(run, np.array_split(everyone, min(workers, 8)), label=label)
        else:
            parts = [run(everyone)]
        points, histories, streams = zip(*parts, strict=True)
        self.points, self.rng = np.vstack(points), streams[0]
        self.history = np.vstack([self.history, np.hstack(histories)])

    def _keep(self, members: np.ndarray) -> None:
        self.points, self.origins = self.points[members], self.origins[members]
        self.history = self.history[:, members]

    def _costs(self) -> np.ndarray:
        return self.history[-100:].mean(axis=0)

    def restart(self) -> None:
        """Stage 1. It leaves the population in order of merit: passing first, then by cost."""
        self._train("scout")
        self._keep(np.argsort(self._costs())[: _RESTARTS // 2])
        self._train("search")
        errors = _errors(self.space, self.points, self.rng, _SAMPLE // 4)
        self._keep(np.lexsort([self._costs(), np.maximum(errors, 1)]))

    def sparsify(self) -> pd.DataFrame:
        """Stage 2, from the first few members. It leaves the passing and sparse ones first."""
        space = self.space
        self._keep(np.repeat(np.arange(_PARENTS), len(_LADDER)))
        l1 = np.tile(_LADDER, _PARENTS) * (space.task.draw(self.rng, _SAMPLE)[1].var() or 1.0)
        self._train("penalise", l1)
        self.points[space.is_weight & (abs(self.points) < _PRUNE_BELOW) & (l1 > 0)[:, None]] = 0
        self._train("retrain")
        self._train("polish", coarsen=1, step=SEARCH.step / 5, cooling=1.0)
        circuits = list(map(space.circuit, self.points, self.history.T))
        table = pd.DataFrame({
            "restart": self.origins,
            "l1": l1,
            "links": [circuit.links for circuit in circuits],
            "cost": self._costs(),
            "error": _errors(space, self.points, self.rng, _SAMPLE),
            "circuit": circuits,
        })  # fmt: skip
        self._keep(np.lexsort([table.cost, table.links, np.maximum(table.error, 1)]))
        return table[np.isfinite(table.cost)]

    def choose(self, candidates: pd.DataFrame) -> Circuit | None:
        """Stage 3: pass by three standard deviations of the sampling error, and by ``solve_ivp``."""
        space, rng = self.space, self.rng
        for circuit in candidates.query("error <= 1").sort_values(["links", "error"]).circuit:
            point = space.point(circuit)[None]
            errors = np.array([_errors(space, point, rng, _SAMPLE) for _ in range(8)])
            sure = errors.max() <= 1 and errors.mean() + 3 * errors.std(ddof=1) <= 1
            if sure and space.task.judge(circuit.predict, rng, _SAMPLE).passed:
                return circuit
        return None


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
