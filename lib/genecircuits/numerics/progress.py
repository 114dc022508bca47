"""Progress bars, for terminals and notebooks alike."""

import multiprocessing
import os
from collections.abc import Iterable
from typing import Any

from tqdm.auto import tqdm


def progress_bar(
    label: str, total: int, show: bool = True, iterable: Iterable[Any] | None = None, **style: Any
) -> tqdm:
    """A bar that clears itself. Workers show none, and ``GENECIRCUITS_PROGRESS=0`` hides them all."""
    in_worker = multiprocessing.parent_process() is not None
    hide = not show or in_worker or os.environ.get("GENECIRCUITS_PROGRESS") == "0"
    return tqdm(iterable, desc=label, total=total, disable=hide, leave=False, **style)
