"""Solve (I − γP_π)x = b in one pass down and one pass up, when states move only a little way.

It needs a few numbers per state, a fraction of what a general elimination keeps.
"""

from typing import Any

import numpy as np

from numeric.compiled import kernel
from numeric.mdp.checks import Floats

from .problem import Rows
from .results import Actions
from .rows import prefetch, unsigned

EFFORT = 40  # operations allowed for each entry; they run along rows, and so are quick
FILL = 3  # numbers kept for each entry
LOOKAHEAD = 16  # states


def solve_banded(P: Rows, rows: Actions, gamma: float, right: Floats) -> Floats | None:
    """Return x, or None if the band is too wide for the entries that it holds."""
    starts = np.empty(len(rows) + 1, np.int64)
    if not _measure(P, rows, starts):
        return None
    x = right.copy()
    _solve(P, rows, gamma, starts, np.empty(starts[-1]), np.zeros(len(rows)), x)
    return x


@kernel
def _measure(P: Rows, rows: Actions, starts: Any) -> bool:
    """Lay out the upper factor, in which no row ends before an earlier one does."""
    _, columns, offsets = P
    reach = widest = entries = work = starts[0] = 0
    for state in range(len(rows)):
        prefetch(columns, offsets[unsigned(rows[min(state + LOOKAHEAD, len(rows) - 1)])])
        first, last = offsets[unsigned(rows[state])], offsets[unsigned(rows[state] + 1)]
        lowest, reach = state, max(reach, state)
        for position in range(unsigned(first), unsigned(last)):
            lowest, reach = min(lowest, columns[position]), max(reach, columns[position])
        starts[state + 1] = starts[state] + reach - state
        widest = max(widest, reach - state)
        entries += last - first + 1
        work += (state - lowest) * (widest + 4)
        if work > EFFORT * entries or starts[state + 1] > FILL * (entries + len(rows)):
            return False
    return True


@kernel
def _solve(
    P: Rows, rows: Actions, gamma: float, starts: Any, upper: Floats, row: Floats, x: Floats
) -> None:
    """Rewrite each equation in terms of later states only. ``row`` is 0 between equations."""
    data, columns, offsets = P
    one = unsigned(1)
    for state in range(unsigned(len(rows))):
        soon = offsets[unsigned(rows[min(state + unsigned(LOOKAHEAD), unsigned(len(rows) - 1))])]
        prefetch(data, soon)
        prefetch(columns, soon)
        lowest, total = state, x[state]
        for position in range(unsigned(offsets[rows[state]]), unsigned(offsets[rows[state] + 1])):
            row[unsigned(columns[position])] = gamma * data[position]
            lowest = min(lowest, unsigned(columns[position]))
        for earlier in range(lowest, state):
            weight, row[earlier], begin = row[earlier], 0.0, unsigned(starts[earlier])
            total += weight * x[earlier]
            for slot in range(unsigned(starts[earlier + one]) - begin):
                row[earlier + one + slot] += weight * upper[begin + slot]
        scale, begin = 1 / max(1 - row[state], 1e-17), unsigned(starts[state])
        x[state], row[state] = total * scale, 0.0
        for slot in range(unsigned(starts[state + one]) - begin):
            upper[begin + slot], row[state + one + slot] = row[state + one + slot] * scale, 0.0
    for state in range(len(rows) - 1, -1, -1):
        total, begin = x[unsigned(state)], unsigned(starts[unsigned(state)])
        for slot in range(unsigned(starts[unsigned(state + 1)]) - begin):
            total += upper[begin + slot] * x[unsigned(state + 1) + slot]
        x[unsigned(state)] = total
