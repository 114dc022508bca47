"""Sweeps that save each result as it comes, and pick up where they stopped."""

import pickle
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import cloudpickle

from genecircuits.compendium.fingerprint import fingerprint
from genecircuits.numerics.files import write_atomically
from genecircuits.numerics.parallel import results


def resumable_map(
    function: Callable[[Any], Any],
    cases: Iterable[Any],
    folder: Path,
    *,
    jobs: int | None = None,
    threads: bool = False,
) -> list[Any]:
    """As ``parallel_map``, but a case whose result is in ``folder`` is not computed again.

    A result is filed under the fingerprint of the function and the case. The function must get
    all that it needs from values, not from files, and must have no other effects.
    """
    folder = folder / fingerprint(function)
    folder.mkdir(parents=True, exist_ok=True)
    work = [(case, folder / f"{fingerprint(case)}.pickle") for case in cases]
    done, pending = {}, {}
    for case, path in work:
        try:
            done[path] = pickle.loads(path.read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):  # not there, or cut short by a crash
            pending[path] = case
    paths = list(pending)
    for index, result in results(function, list(pending.values()), jobs, threads):
        write_atomically(paths[index], cloudpickle.dumps(result))
        done[paths[index]] = result
    return [done[path] for _, path in work]
