"""Train a readout to turn one series into another, and test it on the steps that follow."""

from collections.abc import Iterable, Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from genecircuits.reservoirs.dynamics import Reservoirs
from genecircuits.reservoirs.readout import Ridge, nrmse
from genecircuits.reservoirs.trials import Experiment, Protocol, run_trials


def _block(genes: int) -> int:
    """How many steps' states are held at once: few enough to stay in the cache."""
    return 128 * max(512 // genes, 1)


def fit_and_predict(
    experiment: Experiment, trials: Sequence[int], signals: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """Some trials' predictions for the test phase. Every array has a row a trial."""
    protocol, train, genes = experiment.protocol, experiment.protocol.train, len(experiment.wiring)
    run = experiment.observer(Reservoirs(experiment.wiring, *experiment.draw(trials)), trials)
    memory = np.empty(len(trials) * _block(genes) * genes)

    def blocks(start: int, end: int) -> Iterable[tuple[np.ndarray, np.ndarray]]:
        for first in range(start, end, _block(genes)):
            block = slice(first, min(first + _block(genes), end))
            yield run(signals[:, block], memory), targets[:, block]

    for _ in blocks(0, protocol.washout):
        pass
    ridge = Ridge()
    for states, wanted in blocks(protocol.washout, train):
        ridge.add(states, wanted)
    weights, intercepts = ridge.solve(protocol.ridge)
    sums = [(states @ weights[..., None])[..., 0] for states, _ in blocks(train, experiment.steps)]
    return np.hstack(sums) + intercepts[:, None]


def fitting_memory(experiment: Experiment) -> tuple[int, int]:
    """The doubles that each trial holds, and that a job needs besides."""
    genes = len(experiment.wiring)
    return genes**2 + 3 * _block(genes) * genes + 4 * experiment.steps, 3 * genes**2


def series_trials(
    network: nx.DiGraph,
    signal: ArrayLike,
    target: ArrayLike,
    trials: int | range = 100,
    seed: int = 0,
    *,
    jobs: int | None = None,
    progress: bool = True,
    **options: Any,
) -> pd.DataFrame:
    """As ``narma_trials``, on your own series: having seen ``signal[t]``, give ``target[t]``.

    The last tenth is the test, unless ``test`` or ``train`` says otherwise. The signal is rescaled
    so that its training part spans NARMA's range, 0 to 0.5. The table has each trial's ``nrmse``,
    and its ``prediction`` for the test steps.
    """
    signal, target = np.asarray(signal, dtype=float), np.asarray(target, dtype=float)
    if signal.ndim != 1 or signal.shape != target.shape:
        raise ValueError(
            f"signal and target must be series of one length, not {signal.shape} and {target.shape}."
        )
    if len(gaps := np.flatnonzero(~np.isfinite(signal + target))):
        raise ValueError(f"The series have a missing or infinite value at step {gaps[0]}.")
    test = options.setdefault(
        "test", len(signal) - options["train"] if "train" in options else len(signal) // 10
    )
    train, washout = (
        options.setdefault("train", len(signal) - test),
        options.get("washout", Protocol.washout),
    )
    if train + test > len(signal) or train < washout + 2 or test < 2:
        raise ValueError(
            f"{len(signal)} steps are too few for train={train}, test={test} and washout={washout}."
        )
    if not np.ptp(signal[:train]):
        raise ValueError("The signal is constant throughout training.")
    experiment, wanted = Experiment(network, seed, options), target[train : train + test]
    scaled = 0.5 * (signal - signal[:train].min()) / np.ptp(signal[:train])

    def scores(group: Sequence[int]) -> dict[str, Any]:
        both = (np.broadcast_to(series, (len(group), len(series))) for series in (scaled, target))
        found = fit_and_predict(experiment, group, *both)
        return {
            "nrmse": [nrmse(row, wanted) for row in found],
            "prediction": pd.Series(list(found)),
        }

    return run_trials(scores, trials, fitting_memory(experiment), "Trials", jobs, progress)
