"""Turn kernel source into a module whose compiled code is kept on disk between runs."""

import hashlib
import os
import sys
import tempfile
import threading
from functools import cache
from importlib import util
from pathlib import Path
from types import ModuleType

import platformdirs

from genecircuits.numerics.files import write_atomically

_lock = threading.Lock()


def cache_folder() -> Path:
    """Where things that can be made or fetched again are kept: ``GENECIRCUITS_CACHE``, if set."""
    return Path(os.environ.get("GENECIRCUITS_CACHE") or platformdirs.user_cache_dir("genecircuits"))


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="genecircuits-")


def load_kernel(path: Path, generated: str = "") -> ModuleType:
    """Import the kernel file at ``path``, followed by the ``generated`` functions that it calls.

    numba caches by source file, and misses edits to callees in other files. So the module is a
    copy named by the hash of all that goes into it, the lane arithmetic included.
    """
    source = f"{path.read_text(encoding='utf-8')}\n\n{generated}".encode()
    digest = hashlib.sha256(source + Path(__file__).with_name("lanes.py").read_bytes())
    name = f"genecircuits_kernel_{digest.hexdigest()[:24]}"
    with _lock:
        if name not in sys.modules:
            copy = cache_folder() / "kernels" / f"{name}.py"
            try:
                if not copy.is_file() or copy.read_bytes() != source:
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    write_atomically(copy, source)
            except OSError:  # a read-only home costs a compilation each run, nothing more
                copy = Path(_scratch().name) / copy.name
                write_atomically(copy, source)
            spec = util.spec_from_file_location(name, copy)
            assert spec and spec.loader
            sys.modules[name] = util.module_from_spec(spec)
            spec.loader.exec_module(sys.modules[name])
        return sys.modules[name]
