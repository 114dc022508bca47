"""How often ``gc.design`` passes, and how long it takes, beside single runs at the paper's settings."""

import time
from collections.abc import Iterator
from typing import Any

import genecircuits as gc
import pandas as pd

FIRST_SEED = 5000  # the recipe was chosen on seeds below 200
TASKS = {  # genes, seeds
    "switch": (3, 20),
    "french_flag": (3, 20),
    "pulse_detector": (3, 20),
    "oscillator": (3, 20),
    "counter": (5, 10),
}


def attempt(case: tuple[str, str, int]) -> dict[str, object]:
    name, method, seed = case
    task, began = getattr(gc.tasks, name)(), time.perf_counter()
    try:
        circuit = getattr(gc, method)(task, TASKS[name][0], seed=seed)
    except (gc.DesignError, FloatingPointError):
        circuit = None
    seconds = time.perf_counter() - began
    # Scored once more, on inputs that not even design's own held-out check has seen.
    passed = bool(circuit and circuit.score(task, seed + 10**6).passed)
    links = circuit and circuit.links
    return {"task": name, "method": method, "passed": passed, "links": links, "seconds": seconds}


def main() -> Iterator[dict[str, Any]]:
    cases = [
        (name, method, FIRST_SEED + number)
        for name, (_, seeds) in TASKS.items()
        for method in ("design", "train")
        for number in range(seeds)
    ]
    runs = pd.DataFrame(gc.parallel_map(attempt, cases))
    summary = runs.groupby(["task", "method"], sort=False).agg(
        seeds=("passed", "size"),
        passed=("passed", "sum"),
        median_links=("links", "median"),
        median_seconds=("seconds", "median"),
        longest_seconds=("seconds", "max"),
    )
    yield from summary.reset_index().to_dict("records")
