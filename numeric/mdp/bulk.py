"""Copy and check a large sparse matrix in one compiled pass.

It only ever accepts. Whatever it declines goes through ``matrix``, which names the fault.
"""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numba.extending import register_jitable

from ..compiled import compiled
from .checks import EPSILON, NEGLIGIBLE, SUM_TOLERANCE, Bools

unsigned = np.uintp

BLOCK_ROWS, WIDEST = 512, 16  # longer rows are quick one at a time
BLOCK_ENTRIES = BLOCK_ROWS * WIDEST
ONE = 2**58  # in fixed point. The running sum may wrap around, but no row's sum does
ROUNDING = int(EPSILON * ONE)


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


@compiled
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
    used = width = new_offsets[0] = 0
    running = np.zeros(BLOCK_ENTRIES + 1, np.int64)
    for top in range(0, len(ignored), BLOCK_ROWS):
        bottom = min(top + BLOCK_ROWS, len(ignored))
        first, last = np.int64(offsets[top]), np.int64(offsets[bottom])
        if first < last <= min(first + BLOCK_ENTRIES, len(data)):
            widest = _copy_if_clean(
                data[first:last],
                columns[first:last],
                offsets[top : bottom + 1],
                n_states,
                ignored[top:bottom],
                new_data[used:],
                new_columns[used:],
                running,
            )
            if widest > 0:
                for row in range(unsigned(top + 1), unsigned(bottom + 1)):
                    new_offsets[row] = np.int64(offsets[row]) + used - first
                used, width = used + last - first, max(width, widest)
                continue
        last = first
        for row in range(top, bottom):
            first, last = last, np.int64(offsets[row + 1])
            if last < first or last > len(data):
                return -1
            start, total, previous = used, 0.0, -1
            for position in range(unsigned(first), unsigned(last)):
                column, probability = np.int64(columns[position]), np.float64(data[position])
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


@register_jitable
def _copy_if_clean(
    data: Any,
    columns: Any,
    offsets: Any,
    n_states: int,
    ignored: Bools,
    new_data: Any,
    new_columns: Any,
    running: Any,
) -> int:
    """Copy rows that need no change and return the most entries in one; otherwise return 0.

    A loop over each short row would spend its time on mispredicted branches. So the rows' sums
    are differences of one running sum, which is in fixed point so that they lose nothing.
    """
    faults = falls = widest = total = 0
    for position in range(len(data)):
        new_data[position], new_columns[position] = data[position], columns[position]
        total += np.int64(np.float64(data[position]) * ONE)
        running[position + 1] = total
    for position in range(len(data)):
        probability, column = data[position], np.int64(columns[position])
        faults += not ((probability > 0) & (probability < 2) & (column >= 0) & (column < n_states))
    for position in range(len(data) - 1):
        falls += columns[position + 1] <= columns[position]
    for row in range(len(ignored)):
        length = np.int64(offsets[row + 1]) - np.int64(offsets[row])
        faults += (length <= 0) | (length > WIDEST) | ignored[row]
        widest = max(widest, length)
    if faults:
        return 0
    first, origin = 0, np.int64(offsets[0])
    for row in range(len(ignored)):
        last = np.int64(offsets[row + 1]) - origin
        miss = running[unsigned(last)] - running[unsigned(first)] - ONE
        faults += abs(miss) > (last - first + 2) * ROUNDING
        if row:
            falls -= columns[unsigned(first)] <= columns[unsigned(first - 1)]
        first = last
    return 0 if faults or falls else widest
