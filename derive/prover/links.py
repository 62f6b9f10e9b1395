"""The lines between the two sides of one relation, each with a proof that the kernel has made."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

from ..kernel import KernelError, Step
from ..kernel.normal import normal
from ..sorts import TIME, ClaimError
from ..terms import Term
from . import steps
from .citing import by_algebra, reasons_of, worded
from .clauses import Reason
from .folding import Folder, Vector, added
from .nesting import length
from .ordering import Move, ordered, size
from .rows import parameter_units
from .search import Solution

FLIPPED = {"eq": "eq", "le": "ge", "lt": "gt"}
_MOST_ROWS = 30  # A certificate with more is one link.
_MOST_LINKS = 7
_FEW_LINKS = 4  # Up to this many, a routine step has a line of its own.
_LONGEST = 20  # Symbols in a line, unless a side of the relation is about as long.
_LARGEST = 70  # Atoms in a line's normal form, beyond which it is not even written.
_SIDE_EFFORT = 80


@dataclass(frozen=True)
class Link:
    """The next line of a chain: how it stands to the one before, and why."""

    relation: str
    term: Term
    reason: str
    lemmas: tuple[str, ...] = ()
    certificate: Step | None = field(default=None, compare=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """A certificate stays in the process that checked it."""
        return Link, (self.relation, self.term, self.reason, self.lemmas)


def linked(left: Term, op: str, right: Term, reasons: Iterable[Reason], proof: Step) -> Link:
    words, lemmas = worded(reasons)
    return Link(op, right, words or by_algebra(left, right), lemmas, proof)


class Recovery:
    """The chain for one solution. `numbers` gives the passage in which an earlier step stands."""

    def __init__(self, solution: Solution, folder: Folder, numbers: Mapping[Step, int]) -> None:
        self.solution, self.folder, self.statement = solution, folder, steps.shown(solution.proof)
        self.ends = list(map(folder.tidied, self.statement.args))
        self.moves = [
            Move(
                row,
                checked,
                tuple(reasons_of(row, checked[1], numbers)),
                folder.change(row, weight),
            )
            for row, weight, checked in solution.rows
        ]

    def chain(self, backwards: bool) -> tuple[Term, list[Link]]:
        """The first line and the links, from the right side to the left if `backwards`.

        A line that the kernel refuses is left out. If it refuses the last, this raises its error.
        """
        groups, lines = (
            self._lines() if len(self.moves) <= _MOST_ROWS else ([self.moves], self.ends)
        )
        if backwards:
            groups, lines = groups[::-1], lines[::-1]
        found: list[Link] = []
        before, moves = lines[0], []
        for group, line in zip(groups[:-1], lines[1:], strict=False):
            moves += group
            with suppress(KernelError, ClaimError):
                found.append(self._link(before, line, moves, backwards))
                before, moves = line, []
        return lines[0], [*found, self._link(before, lines[-1], moves + groups[-1], backwards)]

    def _lines(self) -> tuple[list[list[Move]], list[Term]]:
        line, last = map(self.folder.vector, self.statement.args)
        groups = ordered(line, last, self.moves)
        between: dict[int, Vector] = {}
        for n, group in enumerate(groups[:-1], 1):
            for move in group:
                line = added(line, move.change)
            if size(line) <= _LARGEST and (group[0].cause != groups[n][0].cause or len(groups) < 3):
                between[n] = line
        terms = self._chosen(groups, between)
        cuts = pairwise([0, *terms, len(groups)])
        merged = [[move for group in groups[start:end] for move in group] for start, end in cuts]
        return merged, [self.ends[0], *terms.values(), self.ends[1]]

    def _chosen(
        self, groups: Sequence[Sequence[Move]], between: dict[int, Vector]
    ) -> dict[int, Term]:
        """The lines worth showing, by how many groups come before each."""
        for n in (n for n, group in enumerate(groups) if not group[0].cause):
            beside = [at for at in (n, n + 1) if at in between]
            if len(between) >= _FEW_LINKS and len(beside) + (n in (0, len(groups) - 1)) == 2:
                del between[max(beside, key=lambda at: size(between[at]))]
        kept = sorted(sorted(between, key=lambda at: size(between[at]))[: _MOST_LINKS - 1])
        longest = min(max(_LONGEST, 1.2 * max(map(length, self.ends))), 1.5 * _LONGEST)
        terms = {at: self.folder.term(between[at]) for at in kept}
        return {at: term for at, term in terms.items() if length(term) <= longest}

    def _link(self, before: Term, after: Term, moves: Sequence[Move], backwards: bool) -> Link:
        rows, context = [move.checked for move in moves], self.solution.context
        op = "eq" if all(move.row.vanishes for move in moves) else "le"
        if self.statement.op == "lt" and any(map(_is_strict, moves)):
            op = "lt"
        if backwards and op == "eq":
            rows = [(summed, facts, -factor) for summed, facts, factor in rows]
        op = FLIPPED[op] if backwards else op
        needed = parameter_units(context, [normal(before)[0], normal(after)[0]])
        units = {steps.shown(unit): unit for unit in (*self.solution.units, *needed)}
        proof = steps.combine(Term(op, (before, after)), rows, list(units.values()))
        reasons = (reason for move in moves for reason in move.reasons)
        return linked(before, op, after, reasons, context.settle(proof, _SIDE_EFFORT))


def _is_strict(move: Move) -> bool:
    summed, facts, _ = move.checked
    return all(steps.shown(x).op == "lt" for x in facts) and all(v.sort != TIME for v in summed)
