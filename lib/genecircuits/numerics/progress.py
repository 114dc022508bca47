"""Progress bars, for terminals and notebooks alike."""

import os
import threading
from collections.abc import Iterable
from typing import Any

from tqdm.auto import tqdm


class _Worker(threading.local):
    busy = False  # whether this thread is doing one item of some parallel work


worker = _Worker()


def progress_bar(
    label: str, total: int, show: bool = True, iterable: Iterable[Any] | None = None, **style: Any
) -> tqdm:
    """A bar that clears itself. Workers show none, and ``GENECIRCUITS_PROGRESS=0`` hides them all."""
    hide = not show or worker.busy or os.environ.get("GENECIRCUITS_PROGRESS") == "0"
    return tqdm(iterable, desc=label, total=total, disable=hide, leave=False, **style)
