"""A direct search for equations between sums over time, such as expectations over paths.

The general search tries each fact in both directions. This one first rewrites the goal down to
the chain's kernels. What is left must cancel by shifting and splitting sums, or by a hypothesis.
"""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from math import inf

from ..kernel import KernelError, Step
from ..kernel.atoms import Atom, form, inside, sort_of, term_of
from ..kernel.polynomial import Monomial, Poly, summed, written
from ..kernel.ranges import BELOW, EQUAL
from ..kernel.rules import difference
from ..notation import Eq
from ..sorts import TIME, Variable
from ..terms import Term, head_of, in_order
from . import sums
from .clauses import Reason, heads_in, proved_clause
from .context import Context
from .rewriting import Rewriting
from .rows import Instance, Row
from .search import Search, Solution
from .triggers import kind_of

UNROLLING_EFFORT = 300  # Rows.
_MAX_DEPTH = 3.0  # Of shifts and splits, one after another.
_BY_STEPS = Reason("counting the steps")


class _Endless(Exception):
    """The search has used up its rows."""


def is_unrolled(poly: Poly) -> bool:
    """Whether a normal form has sums over time, or powers of a matrix, or nothing folded."""
    kinds = {kind_of(number)[0] for number in heads_in(poly)}
    times = (sort_of(x) == TIME for monomial in poly for block in monomial for x in summed(block))
    return "matrix_power" in kinds or "defined" not in kinds or any(times)


class Unrolling(Search):
    """`left` is what rewriting leaves of the goal, unless that took too many rows."""

    def __init__(self, context: Context, goal: Term, effort: int) -> None:
        super().__init__(context, goal, effort)
        self.rewrite = Rewriting(self, self._keep)
        self.hypotheses = [
            rule
            for fact in context.known
            if fact.literal.op == "eq" and not fact.reason.routine and not fact.families
            for rule in self.rewrite.rules(fact, difference(fact.literal))
        ]
        self.expanded: set[Monomial] = set()
        self.left: Poly | None = None
        with suppress(_Endless):
            self.left = self._leftover(self.poly, 0.0)

    def run(self, rows: int, depth: float = inf) -> Solution | None:
        try:
            return None if self.left is None else self._attempt() or self._continue(rows, depth)
        except _Endless:
            return None

    def rest(self) -> Term:
        """The goal, once it is rewritten."""
        return Eq(0, written(self.left or {}))

    def given(self, rest: Step) -> Solution | None:
        """The proof of the goal from one of `rest`."""
        self._record(Row((), (Instance(proved_clause(rest, _BY_STEPS), ()),)))
        return self._attempt()

    def compared(self) -> Term | None:
        """A comparison of the goal's own times, on which what is left depends."""
        return next((term_of(x).args[0] for x in self._outside() if x[0] in (BELOW, EQUAL)), None)

    def counted(self) -> Variable | None:
        """A time that what is left has as some sum's own plus 1: it is best written as n + 1."""
        guards = (x[1] for m in self.left or () for b in m for x in b if x[0] == EQUAL)
        for count, end in guards:
            number, weights = form((count, 1))
            if number and all(x[0] < 0 for x in weights) and end[0] > 0 and not end[1]:
                return head_of(term_of(end))
        return None

    def length(self) -> Variable | None:
        """A time that counts the factors of a product in what is left."""
        ends = (x.args[2] for x in map(term_of, self._outside()) if x.op == "product")
        return next((v for end in ends for v in in_order(end.free) if v.sort == TIME), None)

    def _outside(self) -> list[Atom]:
        """The atoms of what is left that no sum runs over."""
        atoms = (atom for monomial in self.left or () for block in monomial for atom in block)
        return [atom for atom in atoms if all(x[0] >= 0 for x in inside(atom))]

    def _keep(self, row: Row) -> None:
        self.built += 1
        self.context.session.spend(1, row.poly)
        if self.built > self.effort:
            raise _Endless
        self._record(row)

    def _record(self, row: Row) -> None:
        if row not in self.rows and (vector := self._vector(row.poly)):
            self.rows[row] = vector
            self.echelon.add(row, vector)

    def _leftover(self, poly: Poly, depth: float) -> Poly:
        """What rewriting leaves of a polynomial. Each of its monomials is worked on in turn."""
        start, left = len(self.rewrite.results), self.rewrite(poly)
        if depth >= _MAX_DEPTH:
            return left
        for met in list(self.rewrite.results)[start:]:
            self._later(depth, self._relate, self.rewrite.rows(self.hypotheses, met), depth + 1)
        times = [x for x in self.ground if sort_of(x) == TIME]
        for monomial in self.parameters.evaluated(left, 1):
            if monomial not in self.expanded:
                self.expanded.add(monomial)
                cost = depth + 0.1 * sum(map(len, monomial))
                self._later(cost, self._relate, sums.shifts(monomial, self.taken), depth + 1)
                splits = sums.splits(monomial, self.taken, times)
                self._later(cost + 0.9, self._relate, splits, depth + 1.5)
        return left

    def _relate(self, _: float, rows: Iterable[Row], depth: float) -> None:
        for row in rows:
            with suppress(KernelError):
                self._keep(row)
                self._leftover(row.poly, depth)
