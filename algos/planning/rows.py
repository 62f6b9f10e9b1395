"""Read rows of a transition matrix inside kernels, whichever way it is stored.

Indices are cast to unsigned because Numba otherwise tests each one for being negative.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, overload, register_jitable

from algos import formulas

from .problem import Rows

unsigned: Any = np.uintp
backup = register_jitable(formulas.backup)

AHEAD = 384  # entries between the one in use and the one requested from memory


@intrinsic
def prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """Hint that ``array.flat[index]`` is needed soon. Nothing is read, so any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(start, [arguments[1]]), cgutils.voidptr_t)
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, flag, flag, flag])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, flag(0), flag(3), flag(1)])  # read, all caches, data

    return types.void(array, types.intp), generate


def read_ahead(P: Rows, row: int) -> None:
    """Request the entries that follow a row; it doubles the speed of a pass over many rows."""
    raise NotImplementedError("for kernels only")


def expected(P: Rows, row: int, values: Any) -> float:
    """Return Σ P[row, t]·values[t]."""
    raise NotImplementedError("for kernels only")


def expect_many(P: Rows, rows: Any, start: int, stop: int, values: Any, out: Any) -> None:
    """Write ``expected(P, rows[i], values)`` to ``out[i]``, for ``start`` ≤ i < ``stop``."""
    raise NotImplementedError("for kernels only")


def extent(P: Rows, row: int) -> tuple[Any, Any]:
    """Return the range of positions at which a row's entries are stored."""
    raise NotImplementedError("for kernels only")


def entry(P: Rows, row: int, position: Any) -> tuple[Any, float]:
    """Return the next state and the probability at a position of a row."""
    raise NotImplementedError("for kernels only")


@register_jitable
def request(P: Rows, row: int, shift: int) -> None:
    """Ask memory for as many entries as a sparse row has, from ``shift`` entries past its start."""
    position, last = P[2][unsigned(row)] + shift, P[2][unsigned(row + 1)] + shift
    while True:
        prefetch(P[0], position)
        prefetch(P[1], position)
        position += 8
        if position >= last:
            break


@overload(read_ahead, strict=False)
def _read_ahead(P: Any, row: Any) -> Any:
    if isinstance(P, types.Array):
        return lambda P, row: None
    return lambda P, row: request(P, row, AHEAD)


@overload(extent, strict=False)
def _extent(P: Any, row: Any) -> Any:
    if isinstance(P, types.Array):
        return lambda P, row: (unsigned(0), unsigned(P.shape[1]))
    return lambda P, row: (unsigned(P[2][unsigned(row)]), unsigned(P[2][unsigned(row + 1)]))


@overload(entry, strict=False)
def _entry(P: Any, row: Any, position: Any) -> Any:
    if isinstance(P, types.Array):
        return lambda P, row, position: (position, P[unsigned(row), position])
    return lambda P, row, position: (unsigned(P[1][position]), P[0][position])


def _expected_dense(P: Any, row: Any, values: Any) -> Any:
    total = 0.0
    for column in range(len(values)):
        total += P[unsigned(row), column] * values[column]
    return total


def _expected_sparse(P: Any, row: Any, values: Any) -> Any:
    total = 0.0
    for position in range(unsigned(P[2][unsigned(row)]), unsigned(P[2][unsigned(row + 1)])):
        total += P[0][position] * values[unsigned(P[1][position])]
    return total


def _many_dense(P: Any, rows: Any, start: Any, stop: Any, values: Any, out: Any) -> None:
    """Four rows at once, against a copy of the vector that starts on a cache line."""
    spare = np.empty(len(values) + 8)
    skip = -np.intp(spare.ctypes.data // 8) % 8
    for column in range(len(values)):
        spare[unsigned(skip + column)] = values[column]
    for a in range(start, stop, 4):
        b, c, d = min(a + 1, stop - 1), min(a + 2, stop - 1), min(a + 3, stop - 1)
        row_a, row_b, row_c, row_d = rows[a], rows[b], rows[c], rows[d]
        for_a = for_b = for_c = for_d = 0.0
        for column in range(len(values)):
            value = spare[unsigned(skip + column)]
            for_a += P[row_a, column] * value
            for_b += P[row_b, column] * value
            for_c += P[row_c, column] * value
            for_d += P[row_d, column] * value
        out[a], out[b], out[c], out[d] = for_a, for_b, for_c, for_d


def _many_sparse(P: Any, rows: Any, start: Any, stop: Any, values: Any, out: Any) -> None:
    for index in range(unsigned(start), unsigned(stop)):
        request(P, rows[min(index + unsigned(16), unsigned(stop - 1))], 0)
        out[index] = expected(P, rows[index], values)


# The bound on a backup's rounding holds for any order of summation.
overload(expected, jit_options={"fastmath": {"reassoc", "contract"}}, strict=False)(
    lambda P, row, values: _expected_dense if isinstance(P, types.Array) else None
)
overload(expected, jit_options={"fastmath": {"contract"}}, strict=False)(
    lambda P, row, values: None if isinstance(P, types.Array) else _expected_sparse
)
overload(expect_many, jit_options={"fastmath": {"reassoc", "contract"}}, strict=False)(
    lambda P, rows, start, stop, values, out: _many_dense if isinstance(P, types.Array) else None
)
overload(expect_many, strict=False)(
    lambda P, rows, start, stop, values, out: None if isinstance(P, types.Array) else _many_sparse
)
