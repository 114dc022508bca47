"""Gene regulatory networks as reservoir computers (Gabalda-Sagarra et al. 2017)."""

from functools import cache
from pathlib import Path
from types import ModuleType


@cache
def compiled_kernel() -> ModuleType:
    """The module in ``kernel.py``, which is compiled when it is first used."""
    from genecircuits.numerics.compilation import load_kernel

    return load_kernel(Path(__file__).with_name("kernel.py"))
