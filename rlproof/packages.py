"""Notice when a user's folder or module is imported in place of one of our packages."""

import sys
from importlib.util import find_spec
from pathlib import Path

from rlproof.errors import InputError

HOME = Path(__file__).resolve().parent.parent
CHECKING = ("derive", "numeric")
OURS = (*CHECKING, "algos", "rlproof")


def require_ours(*packages: str) -> None:
    """Refuse to go on if importing one of these would give somebody else's code."""
    for name in packages:
        found = _location(name)
        if found is not None and found != HOME / name:
            raise InputError(
                f"{found} shadows rlproof's own package {name!r}. Rename it, or take "
                f"{found.parent} off Python's path (run from another folder, or unset PYTHONPATH)"
            )


def _location(name: str) -> Path | None:
    if name in sys.modules:
        origin = getattr(sys.modules[name], "__file__", None)
    else:
        origin = getattr(find_spec(name), "origin", None)
    if origin is None:
        return None
    path = Path(origin)
    return (path.parent if path.stem == "__init__" else path).resolve()
