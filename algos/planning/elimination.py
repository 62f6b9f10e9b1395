"""Sparse Gaussian elimination of I − γP_π, exact or with small fill dropped.

The matrix is an M-matrix, so any order of elimination works without pivoting.
"""

from typing import Any, NamedTuple

import numpy as np

from numeric.compiled import kernel
from numeric.mdp.checks import Floats

from .problem import Rows
from .results import Actions
from .rows import unsigned

WORK_PER_CALL = 20_000_000  # operations between chances for Ctrl-C
HEAD_START = 20_000  # operations and entries allowed beyond any budget


class Factors(NamedTuple):
    """Row i keeps L in ``bounds[2i]:bounds[2i+1]`` and U from there to ``bounds[2i+2]``."""

    order: Any
    bounds: Any
    places: Any
    weights: Floats
    scales: Floats

    def solve(self, right: Floats) -> Floats:
        """Return x with LUx = ``right``."""
        solution = np.empty(len(right))
        _substitute(*self, right, solution)
        return solution


def factorise(
    P: Rows, rows: Actions, gamma: float, order: Any, drop: float, keep: float, effort: float
) -> Factors | None:
    """Eliminate the states in ``order``, or return None as soon as that proves too costly.

    Fill below ``drop`` is discarded, and the share ``keep`` of it is treated as a self-loop.
    ``effort`` is the budget of operations for each entry of the matrix.
    """
    n_states = len(rows)
    entries = int((P[2][rows + 1] - P[2][rows]).sum())
    room = min(int(entries * (2 + effort / 40)) + HEAD_START, n_states**2) + n_states
    bounds, places = np.zeros(2 * n_states + 1, np.int64), np.empty(room, np.int32)
    factors = Factors(order, bounds, places, np.empty(room), np.empty(n_states))
    place_of = np.empty(n_states, np.int32)
    place_of[order] = np.arange(n_states, dtype=np.int32)
    scratch = np.empty(n_states), np.full(n_states, -1, np.int32), np.empty(n_states, np.int32)
    done, credit = 0, float(HEAD_START)
    while done < n_states and credit >= 0:
        done, credit = _eliminate(
            P, rows, gamma, drop, keep, float(effort), done, credit, place_of, *scratch, *factors
        )
    return factors if done == n_states else None


@kernel
def _eliminate(
    P: Rows,
    rows: Actions,
    gamma: float,
    drop: float,
    keep: float,
    effort: float,
    start: int,
    credit: float,
    place_of: Any,
    row: Floats,
    seen: Any,
    listed: Any,
    order: Any,
    bounds: Any,
    places: Any,
    weights: Floats,
    scales: Floats,
) -> tuple[int, float]:
    """Rewrite each equation x = b + Σ w·x in terms of later states only, from ``start`` on.

    ``listed`` holds the earlier states of the current row at its front, and the later ones at
    its back. Returns the next row and the operations left in the budget.
    """
    data, columns, offsets = P
    n_states, work, used = len(rows), 0, bounds[2 * start]
    for i in range(start, n_states):
        if used + n_states > len(weights):
            return i, -1.0
        if credit < 0 or work > WORK_PER_CALL:
            return i, credit
        first, last = offsets[rows[order[i]]], offsets[rows[order[i]] + 1]
        earlier, later, spent, dropped = 0, n_states, 0, 0.0
        row[i], seen[i] = 0.0, i
        for position in range(unsigned(first), unsigned(last)):
            j = place_of[unsigned(columns[position])]
            row[unsigned(j)], seen[unsigned(j)] = gamma * data[position], i
            if j < i:
                listed[unsigned(earlier)] = j
                earlier += 1
            elif j > i:
                later -= 1
                listed[unsigned(later)] = j
        least = drop * (1 - row[i])
        while earlier:
            slot, k = 0, listed[0]
            for other in range(1, earlier):
                if listed[other] < k:
                    slot, k = other, listed[other]
            spent += earlier
            earlier -= 1
            listed[unsigned(slot)] = listed[unsigned(earlier)]
            weight = row[unsigned(k)]
            if weight <= least:
                dropped += weight
                continue
            places[unsigned(used)], weights[unsigned(used)] = k, weight
            used += 1
            begin, end = bounds[unsigned(2 * k + 1)], bounds[unsigned(2 * k + 2)]
            spent += end - begin
            for position in range(unsigned(begin), unsigned(end)):
                j = places[position]
                if seen[unsigned(j)] == i:
                    row[unsigned(j)] += weight * weights[position]
                    continue
                row[unsigned(j)], seen[unsigned(j)] = weight * weights[position], i
                if j < i:
                    listed[unsigned(earlier)] = j
                    earlier += 1
                else:
                    later -= 1
                    listed[unsigned(later)] = j
        bounds[2 * i + 1] = used
        least = drop * (1 - row[i])
        for position in range(unsigned(later), unsigned(n_states)):
            weight = row[unsigned(listed[position])]
            if weight <= least:
                dropped += weight
            else:
                places[unsigned(used)], weights[unsigned(used)] = listed[position], weight
                used += 1
        bounds[2 * i + 2] = used
        pivot = 1 - row[i] - keep * dropped
        scales[i] = 1 / (pivot if pivot > 1e-17 else 1e-17)
        for position in range(unsigned(bounds[2 * i + 1]), unsigned(used)):
            weights[position] *= scales[i]
        work += spent + last - first
        credit += effort * (last - first) - spent
    return n_states, credit


@kernel
def _substitute(
    order: Any,
    bounds: Any,
    places: Any,
    weights: Floats,
    scales: Floats,
    right: Floats,
    out: Floats,
) -> None:
    x = np.empty(len(right))
    for i in range(len(x)):
        total = right[unsigned(order[i])]
        for position in range(unsigned(bounds[2 * i]), unsigned(bounds[2 * i + 1])):
            total += weights[position] * x[unsigned(places[position])]
        x[i] = total * scales[i]
    for i in range(len(x) - 1, -1, -1):
        total = x[i]
        for position in range(unsigned(bounds[2 * i + 1]), unsigned(bounds[2 * i + 2])):
            total += weights[position] * x[unsigned(places[position])]
        x[i] = out[unsigned(order[i])] = total


def downstream_first(P: Rows, rows: Actions) -> Any:
    """Order the states so that each follows its likeliest successor, which keeps fill low."""
    n_states = len(rows)
    order, likeliest, depths = (np.full(n_states, -1, np.int32) for _ in range(3))
    _sort_by_depth(P, rows, likeliest, depths, np.zeros(n_states + 1, np.int32), order)
    return order


@kernel
def _sort_by_depth(
    P: Rows, rows: Actions, likeliest: Any, depths: Any, counts: Any, order: Any
) -> None:
    data, columns, offsets = P
    for state in range(len(rows)):
        likeliest[state], most = state, 0.0
        for position in range(unsigned(offsets[rows[state]]), unsigned(offsets[rows[state] + 1])):
            if data[position] > most and columns[position] != state:
                likeliest[state], most = columns[position], data[position]
    for origin in range(len(rows)):
        state, length = origin, 0  # ``order`` serves as the stack of the path followed
        while depths[state] == -1:
            depths[state], order[length] = -2, state
            state, length = likeliest[state], length + 1
        depth = depths[state] if depths[state] >= 0 else -1  # the path has closed a cycle
        while length:
            depth, length = depth + 1, length - 1
            depths[order[length]] = depth
            counts[depth + 1] += 1
    for depth in range(len(rows)):
        counts[depth + 1] += counts[depth]
    for state in range(len(rows)):
        order[counts[depths[state]]] = state
        counts[depths[state]] += 1
