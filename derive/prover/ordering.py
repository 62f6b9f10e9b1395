"""Put a certificate's rows in an order in which each is a substitution in the line before it.

Any order gives a true chain. This one works from both ends, and keeps the lines short.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..kernel.rules import Row as KernelRow
from .clauses import Reason
from .folding import Vector, added
from .rows import Row


@dataclass(frozen=True, eq=False)
class Move:
    """One weighted row: how the kernel takes it, why it holds, and what it adds to a line."""

    row: Row
    checked: KernelRow
    reasons: tuple[Reason, ...]
    change: Vector

    @property
    def cause(self) -> frozenset[Reason]:
        """What sets the row apart for a reader; nothing, if it is routine."""
        return frozenset(reason for reason in self.reasons if not reason.routine)


def size(line: Vector) -> int:
    return sum(1 + sum(map(len, monomial)) for monomial in line)


def ordered(left: Vector, right: Vector, moves: Sequence[Move]) -> list[list[Move]]:
    """Groups of moves, each with one cause, that lead from the left side to the right."""
    ends, waiting = {1: left, -1: right}, list(moves)
    taken: dict[int, list[list[Move]]] = {1: [], -1: []}
    while waiting:
        options = ((*x, sign) for sign in ends for x in _groups(ends[sign], sign, waiting))
        group, line, sign = min(
            options,
            key=lambda x: size(x[1]) - size(ends[x[2]]) + 2 * (x[2] < 0),
            default=(waiting[:1], added(ends[1], waiting[0].change), 1),
        )
        ends[sign], waiting = line, [move for move in waiting if move not in group]
        taken[sign].append(group)
    return taken[1] + taken[-1][::-1]


def _groups(line: Vector, sign: int, moves: Sequence[Move]) -> Iterator[tuple[list[Move], Vector]]:
    """The moves that take a monomial out of a line, by their cause, and the line after them."""
    by_cause: dict[frozenset[Reason], list[Move]] = {}
    for move in moves:
        if not line.keys().isdisjoint(move.change):
            by_cause.setdefault(move.cause, []).append(move)
    for touching in by_cause.values():
        removing = [x for x in touching if line.keys() - added(line, x.change, sign).keys()]
        after = line
        for move in removing or touching:
            after = added(after, move.change, sign)
        if line.keys() - after.keys():
            yield removing or touching, after
