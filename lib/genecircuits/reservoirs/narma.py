"""The NARMA-10 benchmark: can a linear readout of the present state model the last ten steps?"""

from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from numba import njit

from genecircuits.numerics import checks, parallel
from genecircuits.reservoirs.readout import Ridge, nrmse
from genecircuits.reservoirs.series import fit_and_predict, fitting_memory
from genecircuits.reservoirs.trials import Experiment, Protocol, run_trials

_LONGEST = 200_000  # beyond this, hardly any series stays finite


@njit(cache=True, nogil=True)
def narma10(signal: np.ndarray) -> np.ndarray:
    """``y(t+1) = 0.3 y(t) + 0.05 y(t) Σ y(t-i) + 1.5 s(t-9) s(t) + 0.1``, summing over i = 0..9.

    Element t of the result is y(t+1), the target for a state that has just seen s(t). Everything
    before t = 0 is zero.
    """
    y, now = np.zeros(len(signal) + 10), 0.0  # y[t + 9] is y(t), and so is now
    for t in range(len(signal)):
        older = y[t]  # y(t) is left till last, since each step must wait for it
        for i in range(1, 9):
            older += y[t + i]
        drive = signal[t - 9] * signal[t] if t >= 9 else 0.0
        y[t + 10] = now = now * (0.3 + 0.05 * older + 0.05 * now) + (1.5 * drive + 0.1)
    return y[10:]


@njit(cache=True, nogil=True)
def _diverging(signals: np.ndarray, targets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Halve these rows of ``signals``, fill in their targets, and return those that exceed 2."""
    bounded = np.ones(len(rows), np.bool_)
    for k, row in enumerate(rows):
        signal, target, within = signals[row], targets[row], True
        for t in range(len(signal)):
            signal[t] *= 0.5
        found = narma10(signal)
        for t in range(len(signal)):
            target[t] = found[t]
            within &= found[t] <= 2
        bounded[k] = within
    return rows[~bounded]


def narma_batch(
    rngs: Sequence[np.random.Generator], steps: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """``narma_series`` for each generator, in the rows of three arrays."""
    if steps > _LONGEST:
        raise ValueError(f"NARMA-10 diverges in long runs: use at most {_LONGEST:,} steps in all.")
    (signals, targets), redrawn = np.empty((2, len(rngs), steps)), np.zeros(len(rngs), int)
    rows = np.arange(len(rngs))
    while len(rows):
        for row in rows.tolist():
            rngs[row].random(out=signals[row])
        rows = _diverging(signals, targets, rows)
        redrawn[rows] += 1
    return signals, targets, redrawn


def narma_series(rng: np.random.Generator, steps: int) -> tuple[np.ndarray, np.ndarray, int]:
    """An input uniform in [0, 0.5], its target, and how many draws were thrown away first.

    About one series of 10,000 steps in twenty runs off to infinity, so any that exceeds 2 is
    drawn again.
    """
    (signal,), (target,), (redrawn,) = narma_batch([rng], steps)
    return signal, target, int(redrawn)


def _run(experiment: Experiment, trials: Sequence[int]) -> dict[str, np.ndarray]:
    """Some trials side by side."""
    train, rngs = experiment.protocol.train, list(map(experiment.series_rng, trials))
    signals, targets, redrawn = narma_batch(rngs, experiment.steps)
    predictions = fit_and_predict(experiment, trials, signals, targets)
    tested = {"input": signals[:, train:], "target": targets[:, train:], "prediction": predictions}
    return tested | {"redrawn": redrawn}


def narma_trials(
    network: nx.DiGraph,
    trials: int | range = 100,
    seed: int = 0,
    *,
    jobs: int | None = None,
    progress: bool = True,
    **options: Any,
) -> pd.DataFrame:
    """Score a network, usually a recurrent core, on NARMA-10 (Gabalda-Sagarra et al. 2017).

    Each trial draws weights and a series, fits a readout, and tests it on the steps that follow.
    ``options`` are the fields of ``Protocol``. The table has a row a trial: ``trial``, ``nrmse``,
    and the number of series ``redrawn``. A row depends on neither ``trials`` nor ``jobs``.

    >>> ring = nx.cycle_graph(30, nx.DiGraph)
    >>> bool(narma_trials(ring, trials=3, progress=False).nrmse.max() < 0.5)
    True
    """
    experiment = Experiment(network, seed, options)

    def scores(group: Sequence[int]) -> dict[str, np.ndarray]:
        run = _run(experiment, group)
        return {"nrmse": nrmse(run["prediction"], run["target"]), "redrawn": run["redrawn"]}

    return run_trials(scores, trials, fitting_memory(experiment), "NARMA trials", jobs, progress)


def narma_trace(network: nx.DiGraph, trial: int = 0, seed: int = 0, **options: Any) -> pd.DataFrame:
    """The test phase of one of ``narma_trials``: ``step``, ``input``, ``target``, ``prediction``."""
    checks.whole(0, trial=trial)
    experiment = Experiment(network, seed, options)
    checks.fits_in_memory(f"A readout of {len(network):,} genes", 5 * len(network) ** 2)
    with parallel.one_blas_thread():
        run = _run(experiment, [trial])
    table = pd.DataFrame({name: run[name][0] for name in ("input", "target", "prediction")})
    return table.rename_axis("step").reset_index()


def delay_line_nrmse(delays: int, trial: int = 0, seed: int = 0) -> float:
    """A baseline on a trial's series: the readout sees the last ``delays`` inputs, not a network.

    With many delays this is the linear floor, the best that a reservoir without nonlinearity can do.
    """
    checks.whole(1, delays=delays)
    p = Protocol()
    signal, target, _ = narma_series(parallel.generator(seed, trial, 0), p.train + p.test)
    states = np.lib.stride_tricks.sliding_window_view(np.pad(signal, (delays - 1, 0)), delays)
    with parallel.one_blas_thread():
        ridge = Ridge().add(states[p.washout : p.train], target[p.washout : p.train])
        weights, intercept = ridge.solve(p.ridge)
        return float(nrmse(states[p.train :] @ weights + intercept, target[p.train :]))
