"""Compiling the learners' inner loops, together with the formulas that they call."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

from numba.extending import register_jitable

from algos import formulas
from numeric.compiled import compiled

Function = TypeVar("Function", bound=Callable[..., Any])
Whole = Any  # an integer of any width: unsigned ones spare Numba a test for negative indices

# Nothing inlined allocates, and counting references would cost more than the update itself.
INLINE = {"_nrt": False, "forceinline": True, "error_model": "numpy", "no_cfunc_wrapper": True}

_FORMULAS = (
    formulas.backup,
    formulas.epsilon_greedy,
    formulas.lambda_return,
    formulas.move_towards,
    formulas.running_mean,
    formulas.semi_gradient,
)
_HERE = Path(__file__)
_SOURCES = [Path(formulas.__file__), _HERE, *sorted(_HERE.parent.glob("tabular/*.py"))]
_DIGEST = sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]


def inlined(function: Function) -> Function:
    """Let compiled code call ``function``."""
    return register_jitable(**INLINE)(function)


def cached(function: Callable[..., Any]) -> Any:
    """Compile an entry point, and keep it on disk until a formula or an agent changes.

    Numba itself watches only the file that defines the function; its name picks the cache file.
    """
    function.__qualname__ += f"_{_DIGEST}"
    return compiled(function)


for _formula in _FORMULAS:
    inlined(_formula)
