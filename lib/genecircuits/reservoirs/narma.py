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
    y = np.zeros(len(signal) + 10)  # y[t + 9] is y(t)
    for t in range(len(signal)):
        recent = 0.0
        for i in range(10):
            recent += y[t + i]
        drive = signal[t - 9] * signal[t] if t >= 9 else 0.0
        y[t + 10] = y[t + 9] * (0.3 + 0.05 * recent) + 1.5 * drive + 0.1
    return y[10:]


def narma_series(rng: np.random.Generator, steps: int) -> tuple[np.ndarray, np.ndarray, int]:
    """An input uniform in [0, 0.5], its target, and how many draws were thrown away first.

    About one series of 10,000 steps in twenty runs off to infinity, so any that exceeds 2 is
    drawn again.
    """
    if steps > _LONGEST:
        raise ValueError(f"NARMA-10 diverges in long runs: use at most {_LONGEST:,} steps in all.")
    redrawn = 0
    while True:
        signal = rng.uniform(0, 0.5, steps)
        target = narma10(signal)
        if (target <= 2).all():
            return signal, target, redrawn
        redrawn += 1


def _run(experiment: Experiment, trials: Sequence[int]) -> dict[str, np.ndarray]:
    """Some trials side by side."""
    train = experiment.protocol.train
    series = [narma_series(experiment.series_rng(trial), experiment.steps) for trial in trials]
    signals, targets, redrawn = map(np.array, zip(*series, strict=True))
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
