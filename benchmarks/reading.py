"""Reading and pruning large edge lists, each in a process of its own."""

import multiprocessing
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import genecircuits as gc
import numpy as np
import pandas as pd

from benchmarks.timing import peak_megabytes


def measure(path: Path) -> dict[str, float]:
    read, prune = gc.read_network, gc.recurrent_core
    began = time.perf_counter()
    network = read(path)
    middle = time.perf_counter()
    core = prune(network)
    return {
        "edges": network.number_of_edges(),
        "core": len(core),
        "read s": middle - began,
        "prune s": time.perf_counter() - middle,
        "peak GB": peak_megabytes() / 1e3,
    }


def main() -> Iterator[dict[str, Any]]:
    rng = np.random.default_rng(0)
    fresh = multiprocessing.get_context("spawn")
    for edges in (500_000, 5_000_000):
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, fresh) as pool:
            path = Path(folder, "edges.csv")  # a tenth of the genes are regulators
            pairs = rng.integers(0, [edges // 100, edges // 10], (edges, 2))
            pd.DataFrame(pairs).assign(sign="+").to_csv(path, header=False, index=False)
            yield pool.submit(measure, path).result()
