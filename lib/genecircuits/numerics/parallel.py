"""Independent pieces of work spread over cores, with the same numbers for any count of them."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import cache, partial
from typing import Any, TypeVar

import joblib
import numpy as np
import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, which must be limited too)
from threadpoolctl import ThreadpoolController

from genecircuits.numerics import checks
from genecircuits.numerics.cluster import current_client, remote_results
from genecircuits.numerics.progress import progress_bar, worker

Item = TypeVar("Item")
Result = TypeVar("Result")

_controller, _cores = cache(ThreadpoolController), cache(joblib.cpu_count)


def one_blas_thread() -> Any:
    """A context in which linear algebra is serial, so that its rounding is always the same."""
    return _controller().limit(limits=1, user_api="blas")


def generator(seed: int, *path: int) -> np.random.Generator:
    """The random stream that ``seed`` spawns at ``path``; streams at other paths are independent."""
    checks.whole(0, seed=seed)
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=path))


def workers(jobs: int | None) -> int:
    """``jobs`` if given, else ``GENECIRCUITS_JOBS`` (which ``--jobs`` sets), else every core."""
    if jobs is None and worker.busy:  # work that is already spread is not spread again
        return 1
    if jobs is None:
        if not (setting := os.environ.get("GENECIRCUITS_JOBS")):
            return _cores()
        checks.whole(1, GENECIRCUITS_JOBS=int(setting) if setting.isdigit() else setting)
        return int(setting)
    checks.whole(1, jobs=jobs)
    return jobs


def remote_workers() -> int:
    """How many workers the cluster in use has, or 0 if work stays on this machine."""
    client = None if worker.busy else current_client()
    return max(len(client.nthreads()), 1) if client else 0


def results(
    function: Callable[[Item], Result], items: Sequence[Item], jobs: int | None, threads: bool
) -> Iterator[tuple[int, Result]]:
    """Each item's index and result, in the order in which they finish.

    Threads start at once and suit work that is mostly compiled. Training needs processes, since
    autograd traces in Python. A cluster, if one is in use, replaces both.
    """
    jobs, work = min(workers(jobs), max(len(items), 1)), partial(_serially, function)
    if items and remote_workers():
        yield from remote_results(current_client(), work, items)
        return
    with one_blas_thread():
        if threads and jobs > 1:  # joblib looks for results only every 10 ms
            yield from _on_threads(work, items, jobs)
        else:
            pool = joblib.Parallel(jobs, return_as="generator_unordered")
            numbered = joblib.delayed(lambda index, item: (index, work(item)))
            yield from pool(numbered(*pair) for pair in enumerate(items))


def _on_threads(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> Iterator[tuple[int, Result]]:
    pool = ThreadPoolExecutor(jobs)
    try:
        pending = {pool.submit(work, item): index for index, item in enumerate(items)}
        for future in as_completed(pending):
            yield pending.pop(future), future.result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _serially(function: Callable[[Item], Result], item: Item) -> Result:
    before, worker.busy = worker.busy, True
    try:
        with one_blas_thread():
            return function(item)
    finally:
        worker.busy = before


def parallel_map(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    *,
    jobs: int | None = None,
    label: str = "runs",
    threads: bool = False,
) -> list[Result]:
    """``[function(item) for item in items]``, on worker processes or threads, with a progress bar."""
    items = list(items)
    done = dict(progress_bar(label, len(items), iterable=results(function, items, jobs, threads)))
    return [done[index] for index in range(len(items))]
