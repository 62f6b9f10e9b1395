"""Quick looks at a sparse model's edges, to guess which method suits it.

A wrong guess costs time and nothing else: every method hands over when it proves slow.
"""

import math
from typing import Any

import numpy as np

from numeric.compiled import kernel

from .problem import Rows

BALL = 2000  # states that a probe may visit
GROWTH = 1.9  # for each step; on a grid, the neighbourhood of a state soon grows more slowly
SAMPLE = 64  # states


def expands(P: Rows, rows: Any) -> bool:
    """Whether the neighbourhood of a state grows exponentially, as in a random graph.

    ``rows`` is the row taken in each state, or a number of actions, all of which are followed.
    Sweeps converge quickly on such a graph, and elimination fills it in.
    """
    every = isinstance(rows, int)
    n_states = (len(P[2]) - 1) // rows if every else len(rows)
    ball = min(BALL, n_states // 2 + 1)
    first, count = (np.empty(0, np.int64), rows) if every else (rows, 1)
    steps = int(math.log(ball, GROWTH))
    return _fills(P, first, count, steps, np.zeros(n_states, np.uint8), np.empty(ball, np.int64))


@kernel
def _fills(P: Rows, rows: Any, count: int, steps: int, seen: Any, queue: Any) -> bool:
    """Whether a breadth-first search from one of three states fills the queue in ``steps``."""
    _, columns, offsets = P
    for probe in range(1, 4):
        queue[0] = int(probe * 0.618 % 1 * len(seen))
        seen[queue[0]], head, tail = probe, 0, 1
        for _ in range(steps):
            level = tail
            while head < level:
                row = rows[queue[head]] if len(rows) else queue[head] * count
                head += 1
                for position in range(offsets[row], offsets[row + count]):
                    if seen[columns[position]] != probe:
                        if tail + 1 >= len(queue):
                            return True
                        seen[columns[position]], queue[tail] = probe, columns[position]
                        tail += 1
    return False


@kernel
def is_banded(P: Rows, n_actions: int) -> bool:
    """Whether a sample of states moves only within a band that its entries could fill."""
    _, columns, offsets = P
    n_states = (len(offsets) - 1) // n_actions
    for state in range(0, n_states, n_states // SAMPLE | 1):
        first, last = offsets[state * n_actions], offsets[(state + 1) * n_actions]
        for position in range(first, last):
            if abs(columns[position] - state) > last - first:
                return False
    return True
