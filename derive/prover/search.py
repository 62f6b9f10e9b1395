"""The search for one relation's certificate.

Starting from the goal's monomials, it finds facts that share a monomial with one, multiplies
them up to rows, and goes on from the rows' other monomials, cheapest first. An equation is
proved once the rows span it, and an inequality once they do so with the right signs.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import count, islice, product
from math import inf
from typing import Any, final

from ..kernel import KernelError, Step
from ..kernel.atoms import Atom, Index, head, inside, sort_of
from ..kernel.normal import normal
from ..kernel.polynomial import Monomial, Poly, opened
from ..kernel.rules import Row as KernelRow
from ..kernel.rules import difference
from ..sorts import Variable, is_index
from ..terms import Term, in_order, var
from . import steps
from .clauses import Unproved
from .context import Context
from .facts import Entry, Facts
from .linear import Echelon, signed_solution
from .matching import Binding, occurrences
from .ratios import Ratio
from .rows import Instance, Row, certified, parameter_units
from .squares import halves
from .structure import CASE

_MAX_RETRIES = 12
_MAX_GUESSES = 6
_PAIRS_PER_STEP = 200  # Pairs of atoms that matching may compare for one step of the budget.
_WHOLE = 0.1  # The cost of a fact about a whole monomial of the goal.
_MAX_OVERSIZE = 8  # By how many atoms a monomial may exceed the largest of the goal.


@final
@dataclass(frozen=True)
class Solution:
    """A proof of a relation, and the weighted rows that it adds up, for a derivation."""

    proof: Step
    context: Context
    rows: tuple[tuple[Row, Ratio, KernelRow], ...]
    units: tuple[Step, ...]


@dataclass(frozen=True)
class _Target:
    """A monomial that is left to cancel. `sign` is its coefficient's, or 0 in an equation."""

    monomial: Monomial
    sign: int
    cost: float
    summed: list[Index]
    atoms: list[Atom]
    heads: frozenset[int]


class Search:
    def __init__(self, context: Context, goal: Term, effort: int) -> None:
        self.context, self.goal, self.effort = context, goal, effort
        self.parameters = context.parameters
        self.poly = normal(difference(goal))[0]
        self.signed = goal.op != "eq"
        self.in_case = any(clause.reason is CASE for clause in context.known)
        self.queue: list[tuple[float, int, Callable[..., None], tuple[Any, ...]]] = []
        self.order = count()
        self.facts = Facts(context, goal, effort, self._later, self._arrived)
        self.names: dict[Monomial, int] = {}
        self.targets: dict[tuple[Monomial, int], _Target | None] = {}
        self.by_head: dict[int, list[_Target]] = {}
        self.seen: set[Any] = set()
        self.rows: dict[Row, dict[int, Any]] = {}
        self.built = self.retries = self.checked = 0
        named = [(head(var(v)), ()) for v in in_order(goal.free) if is_index(v.sort)]
        self.taken = [*named, *context.indices]
        self.ground = dict.fromkeys(named + [x for x in context.indices if _is_fixed(context, x)])
        self.vector = self._vector(self.poly)
        self.echelon = Echelon({} if self.signed else self.vector)
        self.size = max((sum(map(len, m)) for m in self.names), default=0)

    def run(self, rows: int, depth: float = inf) -> Solution | None:
        """Search until this many rows are built, or they cost this much. A later call goes on."""
        return (None if self.targets else self._start()) or self._continue(rows, depth)

    def _start(self) -> Solution | None:
        if self.signed:
            self.rows[Row((), ())] = self._vector({(): Fraction(1)})
            for fact in self.facts.particular() if self.context.plainly_false else ():
                if set(fact.poly) == {()} and not fact.premises:
                    self.rows[Row((), (Instance(fact, ()),))] = self._vector(fact.poly)
        if set(self.names) <= {()} and (found := self._attempt()):
            return found
        self._reach(self.poly, 1, 0.0)
        if self.signed and set(self.names) <= {()} and (self.facts.main or not self.goal.free):
            for fact in self.facts.particular():
                self._reach(fact.poly, 0, 0.0)
        return None

    def _continue(self, rows: int, depth: float) -> Solution | None:
        level = 0.0
        while self.queue and self.built < rows and self.retries < _MAX_RETRIES:
            if self.queue[0][0] > depth:
                break
            cost, _, action, arguments = heapq.heappop(self.queue)
            due = self.signed and cost > level and len(self.rows) > 1.3 * self.checked
            if due and (found := self._attempt()):
                return found
            level = cost
            action(cost, *arguments)
            if not self.signed and not self.echelon.rest and (found := self._attempt()):
                return found
        return self._attempt() if self.signed and len(self.rows) > self.checked else None

    def _later(self, cost: float, action: Callable[..., None], *arguments: Any) -> None:
        heapq.heappush(self.queue, (cost, next(self.order), action, arguments))

    def _vector(self, poly: Poly, system: int | None = None) -> dict[int, Any]:
        values = self.parameters.evaluated(poly, int(self.signed) if system is None else system)
        return {self.names.setdefault(m, len(self.names)): value for m, value in values.items()}

    def _reach(self, poly: Poly, sign: int, cost: float, but: Monomial = ()) -> None:
        """Note that a multiple of this polynomial, with this sign or with either, is left over."""
        for monomial, value in self.parameters.evaluated(poly, 1).items():
            own = 1 if value > 0 else -1
            for wanted in ((own * sign,) if sign else (1, -1)) if self.signed else (0,):
                if monomial and monomial != but and (monomial, wanted) not in self.targets:
                    self.targets[monomial, wanted] = None
                    self._later(cost, self._expand, monomial, wanted)

    def _expand(self, cost: float, monomial: Monomial, sign: int) -> None:
        variables, atoms = opened(monomial, self.taken)
        self.facts.meet(monomial, cost)
        for x in sorted({x for atom in atoms for x in inside(atom) if x[0] > 0}):
            if x not in variables and inside(x).isdisjoint(variables):
                self.ground[x] = None
        target = _Target(monomial, sign, cost, variables, atoms, frozenset(a[0] for a in atoms))
        if sign > 0:
            self._later(cost, self._slack, target)
        for number in sorted(target.heads):
            self.by_head.setdefault(number, []).append(target)
            for entry in self.facts.by_head.get(number, ()):
                self._try(entry, target, cost)

    def _arrived(self, entry: Entry, cost: float) -> None:
        for target in self.by_head.get(entry.pattern.atoms[0][0], ()):
            self._try(entry, target, max(cost, target.cost))

    def _try(self, entry: Entry, target: _Target, cost: float) -> None:
        equation = entry.fact.literal.op == "eq"
        if not entry.heads <= target.heads or not (equation or self.signed) or entry.is_sign:
            return
        reason = entry.fact.reason
        if target.cost > reason.reach or (reason.rewrites or 0) * target.sign < 0:
            return
        if reason.rewrites and self.signed and not target.summed and not self.in_case:
            return  # Outside a sum, `extremes` tries both values.
        self.context.session.spend(len(entry.pattern.atoms) * len(target.atoms) / _PAIRS_PER_STEP)
        for binding, variables, rest in occurrences(entry.pattern, target.summed, target.atoms):
            oversize = max(0, len(rest) + entry.size - self.size) if entry.growth > 0 else 0
            if oversize > _MAX_OVERSIZE:
                continue
            price = cost + entry.cost + 0.3 * oversize
            if not (target.cost or rest or variables or (entry.growth > 0 and reason.cost >= 0.5)):
                price = min(price, cost + _WHOLE)
            for one, extra in self._instances(entry, binding, variables):
                action = self._equation if equation else self._inequality
                self._later(price + extra, action, target, entry, one, variables, rest)

    def _instances(
        self, entry: Entry, binding: Binding, variables: Sequence[Index]
    ) -> Iterator[tuple[Instance, float]]:
        """The fact at the matched indices. One that is left open is tried at those in use."""
        nearby = [*variables, *self.ground]
        options = [
            [binding[x]]
            if x in binding
            else [y for y in nearby if sort_of(y) == sort_of(x)] or [_any(x)]
            for x in entry.holes
        ]
        for indices in islice(product(*options), _MAX_GUESSES):
            yield Instance(entry.fact, indices), 0.7 * (len(entry.holes) - len(binding))

    def _equation(
        self,
        cost: float,
        target: _Target,
        entry: Entry,
        one: Instance,
        variables: list[Index],
        rest: list[Atom],
    ) -> None:
        if self.facts.usable(one):
            row = Row(tuple(variables), (one,), tuple(rest))
            self._add(row, -target.sign * entry.sign, cost, target)

    def _inequality(
        self,
        cost: float,
        target: _Target,
        entry: Entry,
        one: Instance,
        variables: list[Index],
        rest: list[Atom],
    ) -> None:
        signs, squares, unknown = self.facts.signs(rest)
        if not unknown:
            if entry.sign == target.sign and self.facts.usable(one):
                self._add(Row(tuple(variables), (one, *signs), (), squares), -1, cost, target)
            return
        for other in [
            e for atom in dict.fromkeys(unknown) for e in self.facts.by_head.get(atom[0], ())
        ]:
            if other.fact.literal.op != "eq" and other.sign * entry.sign == target.sign:
                hidden = [
                    x for x in variables if all(x != i and x not in inside(i) for i in one.indices)
                ]
                for binding, left, others in occurrences(other.pattern, hidden, rest):
                    still = [x for x in variables if x in left or x not in hidden]
                    for two, extra in self._instances(other, binding, still):
                        price = cost + 0.5 * other.cost + extra
                        self._later(price, self._product, target, (one, two), still, others)

    def _product(
        self,
        cost: float,
        target: _Target,
        pair: tuple[Instance, ...],
        variables: list[Index],
        rest: list[Atom],
    ) -> None:
        signs, squares, unknown = self.facts.signs(rest)
        if not unknown and all(map(self.facts.usable, pair)):
            self._add(Row(tuple(variables), (*pair, *signs), (), squares), -1, cost, target)

    def _slack(self, cost: float, target: _Target) -> None:
        """A monomial that is plainly not negative may be left over."""
        for variables, atoms, twice in halves(target.summed, target.atoms, self.taken):
            signs, squares, unknown = self.facts.signs(atoms)
            if not unknown:
                row = Row(tuple(variables), tuple(signs), (), (*squares, *twice))
                return self._add(row, -1, cost, target)

    def _add(self, row: Row, sign: int, cost: float, target: _Target) -> None:
        self.built += 1
        try:
            poly = row.poly
        except KernelError:
            return
        self.context.session.spend(0.5, poly)
        name = frozenset(poly.items()), row.vanishes, row.strict
        if name not in self.seen and (vector := self._vector(poly)):
            self.seen.add(name)
            self.rows[row] = vector
            if not self.signed:
                self.echelon.add(row, vector)
        self._reach(poly, sign, cost, target.monomial)

    def _attempt(self) -> Solution | None:
        """Solve with the rows so far, leaving out any that turns out not to be provable."""
        self.checked = len(self.rows)
        while self.retries < _MAX_RETRIES and (guess := self._guess()) is not None:
            weights = self._exact(guess)
            if weights is None:
                return None
            outcome = self._certify(weights)
            if isinstance(outcome, Solution):
                return outcome
            self.retries += 1
            banned = self.context.session.unproved
            self.rows = {
                row: vector
                for row, vector in self.rows.items()
                if row != outcome and banned.isdisjoint(row.reasons)
            }
            if not self.signed:
                self.echelon = Echelon(self.vector)
                for row, vector in self.rows.items():
                    self.echelon.add(row, vector)
        return None

    def _guess(self) -> dict[Row, Any] | None:
        if not self.signed:
            return self.echelon.solution()
        rows, strict = list(self.rows), self.goal.op == "lt"
        if not self.vector and not strict:
            return {}
        if rows == [Row((), ())]:
            return {rows[0]: 1.0} if self.vector and set(self.names) == {()} else None
        self.context.session.spend(2 + len(rows) // 20)
        free = {n for n, row in enumerate(rows) if row.vanishes}
        positive = {n for n, row in enumerate(rows) if row.strict} if strict else None
        found = signed_solution(self.vector, list(self.rows.values()), free, positive)
        return found and {rows[n]: weight for n, weight in found.items()}  # type: ignore[return-value]

    def _exact(self, guess: dict[Row, Any]) -> dict[Row, Ratio] | None:
        """The weights as rational functions. A row that the others span keeps its guess."""
        vectors = {row: self._vector(row.poly, 2) for row in guess}
        goal, weights = self._vector(self.poly, 2), {}
        if self.goal.op == "lt":
            probe = Echelon({})
            for row in sorted(vectors, key=lambda row: row.strict):
                if not probe.add(row, vectors[row]):
                    weights[row] = self.parameters.number(
                        Fraction(guess[row]).limit_denominator(1000), 2
                    )
                    for name, value in vectors.pop(row).items():
                        part = weights[row] * value
                        goal[name] = goal[name] - part if name in goal else -part
        echelon = Echelon({name: value for name, value in goal.items() if value})
        for row, vector in vectors.items():
            echelon.add(row, vector)
        solution = echelon.solution()
        return None if solution is None else {**solution, **weights}

    def _certify(self, weights: dict[Row, Ratio]) -> Solution | Row | None:
        """A proof from these weights, or the row to do without."""
        effort, parts = self.facts.side_effort, []
        units = parameter_units(self.context, [self.poly, *(row.poly for row in weights)])
        for row, weight in weights.items():
            try:
                checked, more = certified(self.context, row, weight, effort)
            except Unproved as error:
                self.context.session.unproved.add(error.args[0])
                return row
            except KernelError as error:
                self.context.session.obstacles.append(str(error))
                return row
            parts.append((row, weight, checked))
            units += more
        units = list({steps.shown(unit): unit for unit in units}.values())
        try:
            proof = steps.combine(self.goal, [checked for _, _, checked in parts], units)
            return Solution(
                self.context.settle(proof, effort), self.context, tuple(parts), tuple(units)
            )
        except KernelError as error:
            self.context.session.obstacles.append(str(error))
            self.retries += 3
            if not weights:
                self.retries = _MAX_RETRIES
            return next(reversed(weights), None)


def _is_fixed(context: Context, index: Index) -> bool:
    return any((head(var(v)), ()) == index for v in context.fixed if is_index(v.sort))


def _any(hole: Index) -> Index:
    """Some element of the set that a hole ranges over, where the goal names none."""
    return head(var(Variable("any", sort_of(hole), r"\bullet"))), ()
