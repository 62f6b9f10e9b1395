"""Writing a vector as a combination of rows: exactly, or with signs by linear programming."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import highspy
import numpy as np

Vector = Mapping[int, Any]


class Echelon:
    """Sparse Gaussian elimination over any field, one row at a time."""

    def __init__(self, goal: Vector) -> None:
        self.pivots: dict[int, int] = {}
        self.rows: list[tuple[Any, int, dict[int, Any], list[tuple[int, Any]]]] = []
        self.rest = dict(goal)
        self.used: list[tuple[int, Any]] = []

    def _reduce(self, vector: dict[int, Any], history: list[tuple[int, Any]]) -> None:
        while due := [self.pivots[key] for key in vector if key in self.pivots]:
            position = min(due)
            _, pivot, row, _ = self.rows[position]
            factor = vector[pivot] / row[pivot]
            history.append((position, factor))
            for key, value in row.items():
                entry = vector[key] - factor * value if key in vector else -(factor * value)
                if entry:
                    vector[key] = entry
                else:
                    del vector[key]

    def add(self, name: Any, vector: Vector) -> bool:
        """Add a row, and say whether it is independent of the earlier ones."""
        row: dict[int, Any] = dict(vector)
        history: list[tuple[int, Any]] = []
        self._reduce(row, history)
        if row:
            pivot = max(row)
            self.pivots[pivot] = len(self.rows)
            self.rows.append((name, pivot, row, history))
            if pivot in self.rest:
                self._reduce(self.rest, self.used)
        return bool(row)

    def solution(self) -> dict[Any, Any] | None:
        """The weight of each row in the goal, if the rows so far span it."""
        if self.rest:
            return None
        weights: dict[int, Any] = {}
        for position, factor in self.used:
            weights[position] = weights[position] + factor if position in weights else factor
        for position in reversed(range(len(self.rows))):
            for earlier, factor in self.rows[position][3] if weights.get(position) else ():
                part = weights[position] * factor
                weights[earlier] = weights[earlier] - part if earlier in weights else -part
        return {self.rows[n][0]: weights[n] for n in sorted(weights) if weights[n]}


def _useful(goal: Vector, rows: Sequence[Vector], free: Collection[int]) -> list[int] | None:
    """The rows that can take part: each entry of one must be cancelled or wanted."""
    alive = list(range(len(rows)))
    while True:
        count: dict[tuple[int, bool], int] = {}
        for n in alive:
            for key, value in rows[n].items():
                for sign in (True, False) if n in free else (value > 0,):
                    count[key, sign] = count.get((key, sign), 0) + 1
        if any((key, value > 0) not in count for key, value in goal.items()):
            return None
        kept = [
            n
            for n in alive
            if all(
                k in goal
                or (count[k, True] + count[k, False] > 2 if n in free else (k, v < 0) in count)
                for k, v in rows[n].items()
            )
        ]
        if len(kept) == len(alive):
            return alive
        alive = kept


def signed_solution(
    goal: Vector, rows: Sequence[Vector], free: Collection[int], strict: Collection[int] | None
) -> dict[int, float] | None:
    """Weights, negative only on `free` rows, and with `strict` given, positive on one of those."""
    useful = _useful(goal, rows, free)
    if not useful or (strict is not None and not any(n in strict for n in useful)):
        return None
    columns = [(n, sign) for n in useful for sign in ((1, -1) if n in free else (1,))]
    keys = {key: at for at, key in enumerate(dict.fromkeys(k for n in useful for k in rows[n]))}
    entries = [[(keys[k], sign * v) for k, v in rows[n].items()] for n, sign in columns]
    # Later rows cost a little more, so that the simplest proof wins.
    costs = np.array([1 + n / len(rows) for n, _ in columns])
    low = high = [goal.get(key, 0.0) for key in keys]
    if strict is not None:
        for at in (at for at, (n, _) in enumerate(columns) if n in strict):
            entries[at].append((len(keys), 1.0))
            costs[at] = -1e3
        low, high = [*low, 0.0], [*high, 1e3 if goal else 1.0]
    program = highspy.HighsLp()
    program.num_col_, program.num_row_ = len(columns), len(low)
    program.col_cost_, program.row_lower_, program.row_upper_ = costs, np.array(low), np.array(high)
    program.col_lower_ = np.zeros(len(columns))
    program.col_upper_ = np.full(len(columns), highspy.kHighsInf)
    program.a_matrix_.start_ = [0, *np.cumsum([len(column) for column in entries]).tolist()]
    program.a_matrix_.index_ = [at for column in entries for at, _ in column]
    program.a_matrix_.value_ = [value for column in entries for _, value in column]
    solver = highspy.Highs()
    solver.silent()
    solver.setOptionValue("solver", "simplex")
    solver.passModel(program)
    solver.run()
    if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    values = zip(columns, solver.getSolution().col_value, strict=True)
    weights = {n: sign * value for (n, sign), value in values if value > 1e-9}
    return weights if strict is None or any(n in strict for n in weights) else None
