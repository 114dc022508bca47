"""Usage: python -m benchmarks [reading] [speed] [reliability]"""

import os
import sys
from importlib import import_module

from genecircuits.numerics import checks

NAMES = ["reading", "speed", "reliability"]

os.environ["GENECIRCUITS_PROGRESS"] = "0"  # bars would be timed too
for name in sys.argv[1:] or NAMES:
    checks.one_of("benchmark", name, NAMES)
    import_module(f"benchmarks.{name}").main()
