"""The NARMA-10 benchmark: can a linear readout of the present state model the last ten steps?"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from numba import njit

from genecircuits.numerics import checks, parallel
from genecircuits.numerics.lanes import WIDTH
from genecircuits.numerics.progress import progress_bar
from genecircuits.reservoirs.dynamics import Reservoirs
from genecircuits.reservoirs.readout import Ridge, nrmse
from genecircuits.reservoirs.weights import Wiring

_BLOCK = 512  # steps whose states are held at once
_LONGEST = 200_000  # beyond this, hardly any series stays finite


@dataclass(frozen=True)
class Protocol:
    """One trial. The paper gives the first four defaults, and no washout or penalty."""

    train: int = 9000  # steps, the washout included
    test: int = 1000
    radius: float | None = 0.9  # W's spectral radius; None leaves the weights as drawn
    input_scale: float = 0.05  # each input weight is plus or minus this
    washout: int = 200  # first steps, which the readout ignores
    ridge: float = 1e-10
    inputs: Iterable[Hashable] | None = None  # the genes that receive the signal; None is all

    def __post_init__(self) -> None:
        checks.whole(0, washout=self.washout)
        checks.whole(self.washout + 2, train=self.train)
        checks.whole(2, test=self.test)
        checks.positive(input_scale=self.input_scale)
        checks.positive(or_zero=True, ridge=self.ridge)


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


def _run(
    wiring: Wiring, driven: np.ndarray, protocol: Protocol, seed: int, trials: Sequence[int]
) -> dict[str, np.ndarray]:
    """Some trials side by side. Trial n's series depends on the seed alone, not on the network."""
    train, steps = protocol.train, protocol.train + protocol.test
    series = [narma_series(parallel.generator(seed, trial, 0), steps) for trial in trials]
    signals, targets, redrawn = map(np.array, zip(*series, strict=True))
    rngs = [parallel.generator(seed, trial, 1) for trial in trials]
    weights = [wiring.draw_weights(rng, protocol.radius) for rng in rngs]
    gains = [rng.choice([-1, 1], len(wiring)) * driven * protocol.input_scale for rng in rngs]
    reservoirs = Reservoirs(wiring, weights, gains)

    def blocks(start: int, end: int) -> Iterable[tuple[np.ndarray, np.ndarray]]:
        for first in range(start, end, _BLOCK):
            block = slice(first, min(first + _BLOCK, end))
            yield reservoirs.run(signals[:, block]), targets[:, block]

    for _ in blocks(0, protocol.washout):
        pass
    ridges = [Ridge() for _ in trials]
    for states, wanted in blocks(protocol.washout, train):
        for trial, ridge in enumerate(ridges):
            ridge.add(states[trial], wanted[trial])
    readouts = [ridge.solve(protocol.ridge) for ridge in ridges]
    predictions = [
        [own @ w + intercept for own, (w, intercept) in zip(states, readouts, strict=True)]
        for states, _ in blocks(train, steps)
    ]
    return {
        "input": signals[:, train:],
        "target": targets[:, train:],
        "prediction": np.hstack(predictions),
        "redrawn": redrawn,
    }


def _scores(*arguments: Any) -> np.ndarray:
    run = _run(*arguments)
    return np.column_stack([nrmse(run["prediction"], run["target"]), run["redrawn"]])


def _prepare(network: nx.DiGraph, seed: int, options: dict[str, Any]) -> tuple[Any, ...]:
    checks.whole(0, seed=seed)
    for name in options:
        checks.one_of("option", name, Protocol.__dataclass_fields__)
    wiring, protocol = Wiring(network), Protocol(**options)
    checks.fits_in_memory(f"A readout of {len(wiring):,} genes", 4 * len(wiring) ** 2)
    return wiring, wiring.mask(protocol.inputs), protocol, seed


def narma_trials(
    network: nx.DiGraph,
    trials: int = 100,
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
    checks.whole(1, trials=trials)
    setting = _prepare(network, seed, options)
    # Each trial in a group holds a Gram matrix: keep a group's to about 500 MB.
    widest = int(np.clip(2**26 // len(network) ** 2, 1, WIDTH))
    jobs = min(parallel.workers(jobs), trials)
    checks.fits_in_memory(f"Running {jobs} jobs at once", jobs * (widest + 3) * len(network) ** 2)
    groups = np.array_split(range(trials), min(trials, jobs * -(-trials // (jobs * widest))))
    rows = []
    with progress_bar("NARMA trials", trials, progress) as bar:
        for scores in parallel.results(partial(_scores, *setting), groups, jobs, "threads"):
            rows.append(scores)
            bar.update(len(scores))
    errors, redrawn = np.vstack(rows).T
    return pd.DataFrame({"trial": range(trials), "nrmse": errors, "redrawn": redrawn.astype(int)})


def narma_trace(network: nx.DiGraph, trial: int = 0, seed: int = 0, **options: Any) -> pd.DataFrame:
    """The test phase of one of ``narma_trials``: ``step``, ``input``, ``target``, ``prediction``."""
    checks.whole(0, trial=trial)
    with parallel.one_blas_thread():
        run = _run(*_prepare(network, seed, options), [trial])  # type: ignore[call-arg]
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
