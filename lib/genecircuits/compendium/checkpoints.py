"""Sweeps that save each result as it comes, and pick up where they stopped."""

import pickle
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle

from genecircuits.compendium.fingerprint import fingerprint
from genecircuits.numerics.files import write_atomically
from genecircuits.numerics.parallel import parallel_map


def _compute(function: Callable[[Any], Any], work: tuple[Any, Path]) -> Any:
    result = function(work[0])
    write_atomically(work[1], cloudpickle.dumps(result))
    return result


def resumable_map(
    function: Callable[[Any], Any], cases: Iterable[Any], folder: Path, **options: Any
) -> list[Any]:
    """As ``parallel_map``, but a case whose result is in ``folder`` is not computed again.

    A result is filed under the fingerprint of the function and the case. The function must get
    all that it needs from values, not from files, and must have no other effects.
    """
    folder = folder / fingerprint(function)
    folder.mkdir(parents=True, exist_ok=True)
    work = [(case, folder / f"{fingerprint(case)}.pickle") for case in cases]
    results, pending = {}, {}
    for case, path in work:
        try:
            results[path] = pickle.loads(path.read_bytes())
        except (OSError, EOFError, pickle.UnpicklingError):  # not there, or cut short by a crash
            pending[path] = case, path
    computed = parallel_map(partial(_compute, function), pending.values(), **options)
    results.update(zip(pending, computed, strict=True))
    return [results[path] for _, path in work]
