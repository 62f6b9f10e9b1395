"""The facts that one search may use, gathered as its monomials call for them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from math import inf

from ..kernel import KernelError
from ..kernel.atoms import HEADS, Atom, head, inside
from ..kernel.normal import normal
from ..kernel.polynomial import Block, Monomial, opened
from ..kernel.rules import difference
from ..sorts import Variable, is_index
from ..standing import SMOOTH
from ..terms import Definition, Term, alpha, forall, head_of, lift, unfold, var
from . import congruence, extremes, relevance, sources, squares, steps, support
from .clauses import RELATIONS, Clause, Reason, heads_in
from .context import Context
from .matching import Index, Pattern, occurrences
from .rows import Instance, holds, settled
from .triggers import ARITHMETIC, Match, completed, instances, kind_of, made, opened_head, triggers

_NONNEGATIVE = Reason("signs", routine=True)
_LAST_RESORT = 3.0  # The cost of unfolding an expectation that there are lemmas about.
_UNFOLDING = 1.5  # The cost of unfolding a quantity inside a logarithm or the like.
_CONGRUENCE = 1.7  # The cost of asking whether two atoms have equal arguments.


@dataclass(frozen=True)
class Entry:
    """One monomial of a fact, as a pattern to look for."""

    fact: Clause
    pattern: Pattern
    holes: tuple[Index, ...]
    heads: frozenset[int]
    sign: int
    size: int  # Of the fact's largest monomial.
    growth: int  # By how much its largest other monomial exceeds this one.
    cost: float
    is_sign: bool  # The fact only says that one atom is not negative.


class Facts:
    def __init__(
        self,
        context: Context,
        goal: Term,
        effort: int,
        later: Callable[..., None],
        arrived: Callable[[Entry, float], None],
    ) -> None:
        self.context, self.later, self.arrived = context, later, arrived
        self.side_effort = 80 if effort > 80 else effort // 4
        self.variables = context.variables | goal.free
        stated = [goal, *(clause.literal for clause in context.known)]
        self.vocabulary = relevance.vocabulary(stated)
        self.heads: list[int] = []
        self.known: dict[Clause, int] = {}  # How many times each has been differentiated.
        self.by_head: dict[int, list[Entry]] = {}
        self.directions: dict[tuple[Variable, Term], set[int]] = {}
        self.derived: set[tuple[Clause, Variable, Term]] = set()
        self.shifted: set[Block] = set()
        self.signed: dict[Atom, Instance | None] = {}
        self.signed_goal = goal.op != "eq"
        self.reluctance = (
            0.0 if effort > 200 and not context.constrained else 1.0
        )  # To use a lemma that is not routine.
        own = heads_in(normal(difference(goal))[0])
        self.own, self.goal, self.effort, self.main = own, goal, effort, effort > 80
        self.at_hand = list(dict.fromkeys([*own, *context.heads]))
        self.about_paths = any(kind_of(number)[0] == "matrix_power" for number in own)
        self.started = False

    def particular(self) -> list[Clause]:
        """The facts at hand that are not routine: where to start if the goal gives no lead."""
        return [c for c in self.context.known if not c.schematic and not c.reason.routine]

    def meet(self, monomial: Monomial, cost: float) -> None:
        """Gather what is known about the atoms and the series of a monomial."""
        if not self.started:
            self.started = True
            for clause in self.context.known:
                if clause.families and not triggers(clause):
                    guesses = completed(Match(clause.families), self.at_hand, self.variables)
                    self.later(1.0, self._add_all, made(clause, guesses))
                if not clause.families:
                    self.add(0.0, clause)
                    self._add_all(0.0, support.on_support(clause))
                    if self.signed_goal and not set(self.own).isdisjoint(clause.heads):
                        self._add_all(0.0, support.below_total(clause))
            for number in self.context.heads if self.signed_goal else ():
                if number not in self.own:
                    self.later(0.5, self._add_all, extremes.maximum(number, True))
            if self.goal.op == "eq" and self.goal.args[0].op not in ARITHMETIC:
                sides, constrained = self.goal.args, self.context.constrained
                equal = congruence.by_arguments(sides[0], sides[1], (), constrained)
                self.later(_LAST_RESORT * (sides[0].op == "expect"), self._add_all, equal)
            if self.signed_goal and self.main:
                self.later(1.0, self._add_all, squares.suggested(self.goal))
        new = [n for n in heads_in({monomial: Fraction(1)}) if n not in self.heads]
        self.heads += new
        for number in new:
            self._head(number, cost)
        for block in monomial:
            if block not in self.shifted:
                self.shifted.add(block)
                if any(
                    x[0] < 0 and HEADS[-x[0]].sort == lift(0).sort for a in block for x in inside(a)
                ):
                    self.later(cost + 1, self._shift, block)

    def _add_all(self, cost: float, known: Iterable[Clause]) -> None:
        for clause in known:
            self.add(cost, clause)

    def _unfold_inside(self, cost: float, number: int) -> None:
        quantities = relevance.words(opened_head(number)[0], False)
        if not any(isinstance(x, Definition) and sources.is_about_paths(x) for x in quantities):
            self._add_all(cost, congruence.unfolded(number))

    def _compare(self, cost: float, first: int, second: int) -> None:
        self._add_all(cost, congruence.alike(first, second, self.context.constrained))

    def _equalities(self, number: int, cost: float) -> None:
        """The ways in which an atom with arguments may equal another."""
        kind = kind_of(number)
        for fact in self.context.equal_indices:
            self.later(cost + 0.5, self._add_all, congruence.reindexed(fact, number))
        if kind[0] in ("var", "size"):
            return
        for variable, fact in self.context.solved:
            if variable in HEADS[number].free:
                self.later(cost + 0.5, self._add_all, [congruence.substituted(fact, number)])
        if self.effort >= 40:
            self.later(cost + _UNFOLDING + self.reluctance, self._unfold_inside, number)
        rewritable = not self.signed_goal or kind[0] not in ("abs", "max")
        if self.effort >= 80 and rewritable and kind[0] not in ("indicator", "derivative"):
            for other in self.heads[: self.heads.index(number)]:
                if kind_of(other) == kind and other in self.own:
                    self.later(
                        cost + _CONGRUENCE + self.reluctance / 2, self._compare, other, number
                    )

    def _shift(self, cost: float, block: Block) -> None:
        for clause in sources.shifts(block):
            self.add(cost - 1, clause)

    def _head(self, number: int, cost: float) -> None:
        local = self.context.shelf.by_kind.get(kind_of(number), ())
        called = [*local, *self.context.session.lemmas(number)]
        delays = [(c, x) for c in called if (x := self._delay(c, number)) is not None]
        quantity = kind_of(number)[1]
        on_paths = isinstance(quantity, Definition) and sources.is_about_paths(quantity)
        if len(delays) > 1 and on_paths and not self.about_paths:
            self.later(cost + _LAST_RESORT, self._define, number)
        else:
            self._define(cost, number)
        self._add_all(cost, extremes.maximum(number, self.signed_goal))
        self._equalities(number, cost)
        for clause, delay in delays:
            if delay:
                self.later(cost + delay, self._instantiate, clause, number, delay)
            else:
                self._instantiate(cost, clause, number, delay)
        if moving := sources.direction(number):
            theta, point, varying = moving
            self.directions.setdefault((theta, point), set()).add(varying)
            if varying not in self.heads:
                self.heads.append(varying)
                self._head(varying, cost)
            for fact in list(self.known):
                self._differentiate(fact, cost)

    def _define(self, cost: float, number: int) -> None:
        for clause in (*sources.definition(number), *sources.logarithm(number)):
            self.add(cost, clause)

    def _delay(self, clause: Clause, number: int) -> float | None:
        """How much later than its atom a lemma is read, or None if it is of no use here."""
        reason, op = clause.reason, clause.literal.op
        fitting = op == "eq" or (self.signed_goal and op in RELATIONS)
        if not fitting or reason in self.context.session.unproved:
            return None
        if not reason.lemma:
            return max(0.0, reason.cost - 1) if reason.cost < inf else None
        if relevance.conditions(clause) and not (self.context.constrained and self.effort >= 80):
            return None
        if kind_of(number)[0] not in ("defined", "derivative") and number not in self.at_hand:
            return None  # A lemma of general mathematics would go on to fire on its own output.
        distance = relevance.distance(clause, self.vocabulary)
        left, right = clause.literal.args
        is_sign = op != "eq" and left.data == 0 and right.op == "defined"
        return None if distance is None else distance + self.reluctance * (not is_sign)

    def _instantiate(self, cost: float, clause: Clause, number: int, delay: float) -> None:
        matches = instances(clause, number, self.heads, self.at_hand, self.variables)
        if clause.reason.lemma:
            matches = (match for match in matches if self._plausible(clause, match))
        for fact in made(clause, matches):
            self.add(cost - delay, fact, min(delay, 2.0) if clause.reason.cost <= 1 else 0.0)

    def _plausible(self, clause: Clause, match: Match) -> bool:
        """Whether two families stay apart, and the hypotheses say something of each condition."""
        families = [x for x in match.values.values() if x.op == "lam"]
        smooth = (head_of(x) for v, x in match.values.items() if v.kind.startswith(SMOOTH))
        return (
            all(smooth)
            and len(set(map(alpha, families))) == len(families)
            and all(
                head_of(match.values[v]) in self.context.constrained
                or any(v in HEADS[number].free for number in triggers(clause))
                for condition in relevance.conditions(clause)
                for v in condition.free
                if v in match.values and v.kind == "real" and not is_index(v.sort)
            )
        )

    def _differentiate(self, fact: Clause, cost: float) -> None:
        for (theta, point), varying in self.directions.items():
            shared = varying.intersection(fact.heads)
            again = any(map(sources.direction, shared))
            wanted = fact.literal.op == "eq" and bool(shared) and (again or not self.known[fact])
            wanted &= fact.reason.source is None or not fact.reason.routine
            if wanted and self.known[fact] < 2 and (fact, theta, point) not in self.derived:
                self.derived.add((fact, theta, point))
                strangers = [
                    n for n in fact.heads if n not in self.heads and theta in HEADS[n].free
                ]
                delay = 0.3 * fact.reason.cost + 0.4 * len(strangers)
                self.later(cost + delay, self._derivative, fact, theta, point, delay)

    def _derivative(
        self, cost: float, fact: Clause, theta: Variable, point: Term, delay: float
    ) -> None:
        if (
            theta not in self.context.fixed
            or not fact.premises
            or holds(self.context, fact, self.side_effort)
        ):
            proof = partial(settled, self.context, fact, self.side_effort)
            derived = sources.differentiated(fact, theta, point, proof)
            self.context.session.spend(3, derived.poly)
            self.add(cost - delay, derived, order=self.known[fact] + 1)

    def add(self, cost: float, fact: Clause, surcharge: float = 0.0, order: int = 0) -> None:
        if fact in self.known:
            return
        self.known[fact] = order
        self.context.session.spend(0.1, fact.poly)
        for entry in self._entries(fact, surcharge):
            self.by_head.setdefault(entry.pattern.atoms[0][0], []).append(entry)
            self.arrived(entry, cost)
        self._differentiate(fact, cost)

    def _entries(self, fact: Clause, surcharge: float) -> list[Entry]:
        """One entry for each monomial. A fact that `rewrites` is matched by its left side alone,
        and if that is ±1, only where that side is left over with this sign."""
        values = self.context.parameters.evaluated(fact.poly, 1)
        left = (
            normal(fact.literal.args[0])[0] if values and fact.reason.rewrites is not None else {}
        )
        holes = tuple((head(var(v)), ()) for v in fact.schematic)
        sizes = {monomial: sum(map(len, monomial)) for monomial in values}
        entries = []
        for monomial, value in values.items():
            variables, atoms = opened(monomial, self.context.indices)
            if atoms and (fact.reason.rewrites is None or monomial in left):
                growth = max((n for m, n in sizes.items() if m != monomial), default=0) - len(atoms)
                base = fact.reason.cost * (0.15 if growth < 0 and len(values) <= 2 else 1.0)
                is_sign = (
                    fact.literal.op != "eq"
                    and len(values) == len(atoms) == 1
                    and value > 0
                    and not variables
                )
                pattern = Pattern(tuple(atoms), tuple(variables), frozenset((*holes, *variables)))
                cost = base + surcharge + 0.25 * max(growth, 0) + 0.05 * len(values)
                entries.append(
                    Entry(
                        fact,
                        pattern,
                        holes,
                        frozenset(a[0] for a in atoms),
                        1 if value > 0 else -1,
                        max(sizes.values()),
                        growth,
                        cost,
                        is_sign and len(fact.poly) == 1 and len(min(fact.poly)) == 1,
                    )
                )
        return entries

    def usable(self, one: Instance) -> bool:
        """Whether a fact's premises hold, everywhere or at least at these indices."""
        fact, context = one.fact, self.context
        if fact.reason in context.session.unproved:
            return False
        effort = min(self.side_effort, fact.reason.patience)
        about_indices = any(x.free.issubset(fact.schematic) and x.free for x in fact.premises)
        if not about_indices and holds(context, fact, effort):
            return True
        if fact.reason.lemma and fact.reason.cost >= 1:
            return False
        needs = [one.at(premise) for premise in fact.premises]
        particular = any(
            not value.free.isdisjoint(context.fixed) or not value.free
            for value in one.values().values()
        )
        spare = any(v.name == "%" for need in needs for v in need.free)
        return particular and not spare and all(context.solve(x, effort) for x in needs)

    def signs(self, atoms: list[Atom]) -> tuple[list[Instance], tuple[Block, ...], list[Atom]]:
        """Facts that some atoms are not negative, squares among the rest, and what is left."""
        facts, squares, unknown = [], [], list[Atom]()
        for atom in atoms:
            if atom not in self.signed:
                self.signed[atom] = self._sign(atom)
            if sign := self.signed[atom]:
                facts.append(sign)
            elif atom in unknown:
                unknown.remove(atom)
                squares.append((atom,))
            else:
                unknown.append(atom)
        return facts, tuple(squares), unknown

    def _sign(self, atom: Atom) -> Instance | None:
        found = self._stated_sign(atom)
        term, names = opened_head(atom[0])
        if (
            found is None
            and term.op in ("defined", "max", "product")
            and self._looks_signed(atom[0])
        ):
            general = self.context.solve(forall(names, lift(0) <= term), self.side_effort // 2)
            if general is not None:
                proof = steps.specialise(general, map(var, names))
                return Instance(
                    Clause(steps.shown(proof), (), names, _NONNEGATIVE, lambda: proof), atom[1]
                )
        return found

    def _looks_signed(self, number: int, depth: int = 6) -> bool:
        """Whether an atom is built only from parts that may well be positive."""
        term = opened_head(number)[0]
        if not depth:
            return False
        if term.op == "var":
            stated = (c.literal for c in self.context.known if c.literal.op in ("le", "lt"))
            return any(literal.args[1].data == term.data for literal in stated)
        if term.op not in ("defined", "max", "product"):
            return term.op not in ("log", "derivative", "pinv", "sup", "inf")
        body = unfold(term) if term.op == "defined" else term.args[0].args[0]
        try:
            values = self.context.parameters.evaluated(normal(body)[0], 1)
        except KernelError:
            return False
        atoms = ([a for block in m for a in block] for m in values)
        odd = {a[0] for each in atoms for a in each if each.count(a) % 2}
        return min(values.values(), default=0) > 0 and all(
            self._looks_signed(x, depth - 1) for x in odd
        )

    def _stated_sign(self, atom: Atom) -> Instance | None:
        entries = [entry for entry in self.by_head.get(atom[0], ()) if entry.is_sign]
        for entry in sorted(entries, key=lambda entry: entry.fact.literal.op != "lt"):
            for binding, _, _ in occurrences(entry.pattern, (), (atom,)):
                if all(x in binding for x in entry.holes):
                    one = Instance(entry.fact, tuple(binding[x] for x in entry.holes))
                    if self.usable(one):
                        return one
        return None
