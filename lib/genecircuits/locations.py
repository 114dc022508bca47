"""Where things are, in a checkout and in an installed package."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

# A wheel carries the notebooks inside the package; a checkout has them beside lib/.
CHECKOUT = None if (_PACKAGE / "notebooks" / "profiles.toml").exists() else _PACKAGE.parents[1]
NOTEBOOKS = (CHECKOUT or _PACKAGE) / "notebooks"
