"""Copy and check a large sparse matrix in one compiled pass.

It only ever accepts. Whatever it declines goes through ``matrix``, which names the fault.
"""

from typing import Any

import numpy as np
import scipy.sparse as sp

from ..compiled import kernel
from .checks import EPSILON, NEGLIGIBLE, SUM_TOLERANCE, Bools

double: Any = np.float64
signed: Any = np.int64
unsigned: Any = np.uintp


def clean_copy(P: Any, ignored: Bools) -> tuple[sp.csr_array, int] | None:
    """Return the rows of a CSR matrix as distributions, the ignored ones empty, and the width."""
    n_rows, n_states = P.shape
    parts = P.data, P.indices, P.indptr
    usual = P.dtype in (np.float32, np.float64) and all(part.dtype.isnative for part in parts)
    if max(len(P.data), n_rows) >= 2**31 or not usual:
        return None
    data, columns = np.empty(len(P.data)), np.empty(len(P.data), np.int32)
    offsets = np.empty(n_rows + 1, np.int32)
    views = [np.ascontiguousarray(part).view() for part in parts]
    for view in views:
        view.flags.writeable = False  # one compilation serves read-only input too
    width = _copy_rows(*views, n_states, ignored, data, columns, offsets)
    if width < 0:
        return None
    copy = sp.csr_array(P.shape)
    copy.data, copy.indices, copy.indptr = data[: offsets[-1]], columns[: offsets[-1]], offsets
    return copy, width


@kernel
def _copy_rows(
    data: Any,
    columns: Any,
    offsets: Any,
    n_states: int,
    ignored: Bools,
    new_data: Any,
    new_columns: Any,
    new_offsets: Any,
) -> int:
    """Return the most entries in a row, or −1 for a fault or for columns out of order."""
    used = width = last = new_offsets[0] = 0
    for row in range(len(ignored)):
        first, last = last, signed(offsets[row + 1])
        if last < first or last > len(data):
            return -1
        start, total, previous = used, 0.0, -1
        for position in range(unsigned(first), unsigned(last)):
            column, probability = signed(columns[position]), double(data[position])
            if column <= previous:
                return -1
            previous = column
            if probability > 0:
                new_data[unsigned(used)], new_columns[unsigned(used)] = probability, column
                total += probability
                used += 1
            elif not (probability >= -NEGLIGIBLE or ignored[row]):
                return -1
        if previous >= n_states:
            return -1
        if ignored[row]:
            used = start
        elif not abs(total - 1) <= (last - first + 2) * EPSILON:
            if not abs(total - 1) <= SUM_TOLERANCE:
                return -1
            for position in range(start, used):
                new_data[position] /= total
        width = max(width, last - first)
        new_offsets[row + 1] = used
    return width
