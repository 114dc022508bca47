"""Time and peak memory at ten times the usual steps, batch and trials, each in a new process."""

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from typing import Any

import genecircuits as gc

from benchmarks.timing import peak_megabytes, timed

CASES = {
    "gc.train": {"steps": 300, "batch": 64},
    "gc.narma_trials": {"steps": 10_000, "trials": 1000},
    "gc.memory_trials": {"steps": 5200, "trials": 300},
}


def measure(call: str, steps: int, batch: int = 0, trials: int = 0) -> dict[str, float]:
    core, task = gc.recurrent_core(gc.load_network("e_coli")), gc.tasks.switch()
    work = {
        "gc.train": lambda: gc.train(replace(task, dt=3 / steps), 3, batch=batch),
        "gc.narma_trials": lambda: gc.narma_trials(core, trials, train=steps - 1000),
        "gc.memory_trials": lambda: gc.memory_trials(core, trials, train=steps - 1000),
    }
    seconds = timed(work[call], least=1).seconds
    return {"seconds": seconds, "peak MB": peak_megabytes()}


def main() -> Iterator[dict[str, Any]]:
    for call, usual in CASES.items():
        for sizes in (usual, *(usual | {name: 10 * size} for name, size in usual.items())):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                found = pool.submit(measure, call, **sizes).result()
            case = ", ".join(f"{name} {size:,}" for name, size in sizes.items())
            yield {"call": call, "case": case} | found
