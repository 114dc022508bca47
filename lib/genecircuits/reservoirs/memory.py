"""Critical memory capacity: how far back a linear readout can recall a random input."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from genecircuits.numerics import checks
from genecircuits.reservoirs.dynamics import Reservoirs
from genecircuits.reservoirs.readout import predictor
from genecircuits.reservoirs.structure import readout_genes, recurrent_core
from genecircuits.reservoirs.trials import Experiment, Protocol, run_trials

PARTS = ("core", "component", "readout", "readout without self-loops")
_TRAIN = 4200  # the paper gives no length; the fit's cost grows with its square


def _recall(
    predict: Callable[[np.ndarray], np.ndarray], signal: np.ndarray, delays: range, p: Protocol
) -> np.ndarray:
    padded = np.pad(signal, (delays.stop, 0))  # there was no input before the start
    targets = sliding_window_view(padded[1:], len(delays))[: len(signal), ::-1]
    wanted, found = targets[p.train :], predict(targets[p.washout : p.train])
    wanted, found = wanted - wanted.mean(axis=0), found - found.mean(axis=0)
    spread = (wanted**2).sum(axis=0) * (found**2).sum(axis=0)
    return (wanted * found).sum(axis=0) ** 2 / np.maximum(spread, 1e-300)


def memory_curve(states: np.ndarray, signal: np.ndarray, protocol: Protocol) -> np.ndarray:
    """MC_k for k = 0, 1, ...: the squared correlation of u(t-k) with its reconstruction.

    It is measured on held-out steps, because enough genes can fit any noise. The range of delays
    doubles until its whole second half is below 0.5, so it never cuts the memory short. The states
    are left centred on their training means.
    """
    p = protocol
    predict = predictor(states[p.washout : p.train], states[p.train :], p.ridge, overwrite=True)
    curve = _recall(predict, signal, range(64), p)
    while (curve[len(curve) // 2 :] > 0.5).any():
        if 2 * len(curve) > p.train:
            raise ValueError(f"The memory is too long to measure with train={p.train}: raise it.")
        curve = np.append(curve, _recall(predict, signal, range(len(curve), 2 * len(curve)), p))
    return curve


def critical_capacity(curve: np.ndarray) -> int:
    """k*, the largest delay whose MC_k is above 0.5, or 0 if there is none."""
    return int(np.flatnonzero(curve > 0.5).max(initial=0))


def memory_trials(
    network: nx.DiGraph,
    trials: int | range = 30,
    seed: int = 0,
    *,
    block: Iterable[Hashable] | None = None,
    self_loops: bool = True,
    jobs: int | None = None,
    progress: bool = True,
    **options: Any,
) -> pd.DataFrame:
    """A network's critical memory capacity k*, as ``capacity``, with a row a trial.

    The input is uniform in [-1, 1]. ``options`` are the fields of ``Protocol``, with 4,200 training
    steps by default. Given a ``block`` of genes, the weights are drawn and scaled for the whole
    network, and then only those genes are run: this is how a part without cycles gets a scale.
    ``self_loops=False`` likewise drops those links after scaling.

    >>> chain = nx.path_graph(6, nx.DiGraph)
    >>> memory_trials(chain, 1, inputs=[0], radius=None, equal_weights=True).capacity.tolist()
    [5]
    """
    experiment = Experiment(network, seed, {"train": _TRAIN} | options)
    whole, p = experiment.wiring, experiment.protocol
    genes = whole.mask(block)
    links = genes[whole.targets] & genes[whole.regulators]
    links &= self_loops | (whole.targets != whole.regulators)
    part = whole if genes.all() and links.all() else whole.restricted(genes, links)

    def run(group: Sequence[int]) -> dict[str, Any]:
        weights, gains = experiment.draw(group)
        signals = [experiment.series_rng(trial).uniform(-1, 1, experiment.steps) for trial in group]
        reservoirs = Reservoirs(part, weights[:, links], gains[:, genes])
        states = experiment.observer(reservoirs, group)(np.array(signals))
        curves = [memory_curve(own, signal, p) for own, signal in zip(states, signals, strict=True)]
        return {"capacity": list(map(critical_capacity, curves))}

    each = experiment.steps * len(part)
    doubles = (
        each * (3 if p.state_noise or p.observation_noise else 1),
        2 * min(p.train, len(part)) ** 2 + 32 * len(whole.signs),
    )
    return run_trials(run, trials, doubles, "Memory trials", jobs, progress)


def part_memory(network: nx.DiGraph, part: str, *arguments: Any, **options: Any) -> pd.DataFrame:
    """``memory_trials`` for one of ``PARTS``. The readout takes its scale from the network."""
    checks.one_of("part", part, PARTS)
    if part == "core":
        return memory_trials(recurrent_core(network), *arguments, **options)
    if part == "component":
        largest = max(nx.weakly_connected_components(network), key=len)
        component = network if len(largest) == len(network) else network.subgraph(largest)
        return memory_trials(component, *arguments, **options)
    readout = readout_genes(network)
    if not readout:
        raise ValueError("This network has no readout: no gene lies downstream of its core.")
    return memory_trials(
        network, *arguments, block=readout, self_loops=part == "readout", **options
    )
