"""Compiling the learners' inner loops, together with the formulas that they call."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, register_jitable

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


@intrinsic
def prefetch(context: Any, array: Any, position: Any) -> Any:
    """Start loading an entry of a flat array into the processor's cache. No position can fault."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        read_keep_data = [cgutils.int32_t(flag) for flag in (0, 3, 1)]
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(hint, [address, *read_keep_data])

    return types.void(array, types.int64), emit


for _formula in _FORMULAS:
    inlined(_formula)
