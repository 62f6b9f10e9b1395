"""A direct search for relations between sums over time, such as expectations over paths.

The general search tries each fact in both directions. This one rewrites in one direction only:
it unfolds every definition down to the chain's kernels, sums out what has mean 1, and merges
powers. What is then left must cancel by shifting and splitting sums, or by a hypothesis.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from itertools import chain, islice, product
from math import inf

from ..kernel import KernelError, Step, axioms
from ..kernel.atoms import Atom, Index, form, head, inside, sort_of, term_of
from ..kernel.normal import Reader, normal
from ..kernel.polynomial import Monomial, Poly, add, multiply, opened, scale, summed, written
from ..kernel.ranges import BELOW, EQUAL, follows, gap, margins
from ..kernel.rules import difference, key
from ..notation import Eq
from ..sorts import TIME, Variable
from ..terms import Term, forall, fresh_copies, head_of, in_order, lam, var, variable_of
from . import congruence, sources, steps, sums, support
from .clauses import RELATIONS, Clause, Reason, heads_in, proved_clause
from .context import Context
from .matching import Pattern, occurrences
from .rows import Instance, Row, holds, settled
from .search import Search, Solution
from .triggers import instances, kind_of, made, opened_head

_CASES = Reason("taking no steps and some steps apart")
_RANGE = Reason("the range of the sum", routine=True)
_OVER_TIME = ("expect", "series", "partial_sum", "product", "matrix_power")
_CLOSED = ("max", "min", "argmax", "sup", "inf", "abs", "pinv", "inverse")  # Rewriting stops here.
UNROLLING_EFFORT = 300  # Rows.
_SIDE_EFFORT = 80
_RANGE_EFFORT = 20
_MAX_GUESSES = 2  # Ways to choose the indices that a match leaves open.
_MAX_DEPTH = 3.0  # Of shifts and splits, one after another.


@dataclass(frozen=True)
class _Rule:
    """An equation, to be used where one of its monomials occurs."""

    fact: Clause
    pattern: Pattern
    holes: tuple[Index, ...]
    heads: frozenset[int]


class _Endless(Exception):
    """The rewriting has used up its rows."""


def has_sums_over_time(term: Term) -> bool:
    """Whether a term, as it is written, has an expectation over paths or a sum over time."""
    return _reaches(term, True)


def is_about_paths(term: Term) -> bool:
    """Likewise, at any depth of definitions."""
    return _reaches(term, False)


@cache
def _reaches(term: Term, inline: bool) -> bool:
    if term.op == "defined":
        return (term.data.inline or not inline) and _reaches(term.data.body, inline)
    return term.op in _OVER_TIME or (
        term.op not in _CLOSED and any(_reaches(arg, inline) for arg in term.args)
    )


def is_unrolled(poly: Poly) -> bool:
    """Whether a normal form has sums over time, or powers of a matrix, or nothing folded."""
    kinds = {kind_of(number)[0] for number in heads_in(poly)}
    times = (sort_of(x) == TIME for monomial in poly for block in monomial for x in summed(block))
    return "matrix_power" in kinds or "defined" not in kinds or any(times)


class Unrolling(Search):
    """The search for an equation."""

    def __init__(self, context: Context, goal: Term, effort: int) -> None:
        super().__init__(context, goal, effort)
        self.rules: dict[int, list[_Rule]] = {}
        self.reductions: dict[Monomial, Poly] = {}
        self.expanded: set[Monomial] = set()
        self.standing: list[_Rule] = []
        self.hypotheses: list[_Rule] = []
        self.times = [x for x in self.ground if sort_of(x) == TIME]
        self.margins: list[Index] = []  # Sums of times that are known to be at least 0.
        self.left: Poly | None = None
        for fact in (clause for clause in context.known if not clause.families):
            self._know(fact)
        with suppress(_Endless):
            self.left = self._leftover(self.poly, 0.0)

    def run(self, rows: int, depth: float = inf) -> Solution | None:
        try:
            return None if self.left is None else self._attempt() or self._continue(rows, depth)
        except _Endless:
            return None

    def compared(self) -> Term | None:
        """A comparison of the goal's own times, on which what is left depends."""
        alone = (b[0] for m in self.left or () for b in m if len(b) == 1 and not summed(b))
        return next((term_of(x).args[0] for x in alone if x[0] in (BELOW, EQUAL)), None)

    def counted(self) -> Variable | None:
        """A time that what is left has as some sum's own plus 1: it is best written as n + 1."""
        guards = (x for m in self.left or () for b in m for x in b if x[0] == EQUAL)
        for steps_, end in (guard[1] for guard in guards):
            number, weights = form((steps_, 1))
            if number and all(x[0] < 0 for x in weights) and end[0] > 0 and not end[1]:
                return head_of(term_of(end))
        return None

    def length(self) -> Variable | None:
        """A time that counts the factors of a product in what is left."""
        atoms = (
            opened_head(x[0])[0].op == "product" and x
            for m in self.left or ()
            for b in m
            for x in b
        )
        ends = (term_of(x).args[2] for x in atoms if x and all(i[0] >= 0 for i in inside(x)))
        return next((v for end in ends for v in in_order(end.free) if v.sort == TIME), None)

    def rest(self) -> Term:
        """The goal, once it is rewritten."""
        return Eq(0, written(self.left or {}))

    def given(self, rest: Step) -> Solution | None:
        """The proof of the goal from one of `rest`."""
        row = Row((), (Instance(proved_clause(rest, _CASES), ()),))
        self.rows[row] = self._vector(row.poly)
        self.echelon.add(row, self.rows[row])
        return self._attempt()

    def _know(self, fact: Clause) -> None:
        literal = fact.literal
        if literal.op in RELATIONS and all(side.sort == TIME for side in literal.args):
            if not fact.premises and not fact.schematic:
                low, high = map(Reader(literal).index, literal.args)
                self.margins += [gap(low, high, literal.op == "lt")]
                self.margins += [gap(high, low)] * (literal.op == "eq")
            return
        for x in support.on_support(fact):
            if x.literal.op == "eq":
                self.standing += self._rules(x, x.literal.args[1])
        if fact.literal.op == "eq" and not fact.reason.routine:
            self.hypotheses += self._rules(fact, difference(fact.literal))
        elif fact.literal.op == "eq" and not fact.premises:
            self.standing += self._rules(fact, fact.literal.args[0])

    def _rules(self, fact: Clause, side: Term) -> list[_Rule]:
        holes, found = [(head(var(v)), ()) for v in fact.schematic], []
        for monomial in self.parameters.evaluated(normal(side)[0], 1) if fact.poly else ():
            variables, atoms = opened(monomial, self.context.indices)
            if atoms:
                shape = Pattern(tuple(atoms), tuple(variables), frozenset((*holes, *variables)))
                found.append(_Rule(fact, shape, tuple(holes), frozenset(atom[0] for atom in atoms)))
        return found

    def _rows(self, rules: Iterable[_Rule], monomial: Monomial) -> Iterator[Row]:
        variables, atoms = opened(monomial, self.taken)
        heads = {atom[0] for atom in atoms}
        for rule in (rule for rule in rules if rule.heads <= heads):
            for binding, still, rest in occurrences(rule.pattern, variables, atoms):
                options = (
                    [binding[x]]
                    if x in binding
                    else [y for y in self.ground if sort_of(y) == sort_of(x)]
                    for x in rule.holes
                )
                for indices in islice(product(*options), _MAX_GUESSES):
                    if self.facts.usable(one := Instance(rule.fact, indices)):
                        yield Row(tuple(still), (one,), tuple(rest))

    def _keep(self, row: Row) -> None:
        self.built += 1
        self.context.session.spend()
        if self.built > self.effort:
            raise _Endless
        if row not in self.rows and (vector := self._vector(row.poly)):
            self.rows[row] = vector
            self.echelon.add(row, vector)

    def _reduced(self, poly: Poly) -> Poly:
        """A polynomial, rewritten until no rule applies. The rows that do so are kept."""
        parts = []
        for monomial, weight in poly.items():
            core, own = self.parameters.split(monomial)
            if core not in self.reductions:
                self.reductions[core] = {core: Fraction(1)}
                self.reductions[core] = self._rewritten(core)
            parts.append(multiply(self.reductions[core], {own: weight}))
        return add(*parts)

    def _rewritten(self, monomial: Monomial) -> Poly:
        whole = {monomial: Fraction(1)}
        own = [rule for number in heads_in(whole) for rule in self._rules_for(number)]
        for row in chain(self._rows([*self.standing, *own], monomial), self._decided(monomial)):
            if monomial in row.poly:
                self._keep(row)
                return self._reduced(add(whole, scale(row.poly, -1 / row.poly[monomial])))
        return whole

    def _rules_for(self, number: int) -> list[_Rule]:
        if number not in self.rules:
            self.rules[number] = []
            found = (self._rules(fact, side)[:1] for fact, side in self._equations(number))
            self.rules[number] = [rule for rules in found for rule in rules]
        return self.rules[number]

    def _equations(self, number: int) -> Iterator[tuple[Clause, Term]]:
        """The equations that an atom's head calls for, each with the side to be rewritten."""
        term, names = opened_head(number)
        if term.op == "defined" and is_about_paths(term):
            yield from ((fact, term) for fact in sources.definition(number))
        elif term.op == "matrix_power":
            yield from self._powers(term, names)
        elif term.op == "log":
            yield from (
                (fact, term) for fact in sources.logarithm(number) if term.args[0].op == "mul"
            )
        elif term.op == "div" and len(normal(term.args[1])[0]) == 1:
            fact = self._lemma("reciprocal", {axioms.x.data: term.args[1]})
            yield fact, fact.literal.args[0]
        elif term.op == "var":
            for clause in self.context.shelf.by_kind.get(kind_of(number), ()):
                if clause.literal.op == "eq" and clause.reason.routine:
                    matches = instances(clause, number, [], [], self.context.variables)
                    yield from ((fact, fact.literal.args[0]) for fact in made(clause, matches))
        elif number == BELOW:
            fact = self._lemma("count-range", {})
            yield fact, fact.literal.args[0]
        elif moving := sources.direction(number):
            theta, point, varying = moving
            for rule in (*self._rules_for(varying), *self.standing):
                alone = len(rule.pattern.atoms) == 1 and varying in rule.heads
                if alone and holds(self.context, rule.fact, _SIDE_EFFORT):
                    proof = partial(settled, self.context, rule.fact, _SIDE_EFFORT)
                    fact = sources.differentiated(rule.fact, theta, point, proof)
                    yield fact, fact.literal.args[0]

    def _lemma(self, name: str, values: dict[Variable, Term]) -> Clause:
        (clause,) = self.context.session.named(name)
        sets = {axioms.SET: x.data[0].sort for x in values.values() if x.op == "lam"}
        return clause.instance(values, sets)

    def _powers(self, term: Term, names: tuple[Variable, ...]) -> Iterator[tuple[Clause, Term]]:
        matrix = term.args[0]
        pair = fresh_copies(
            (Variable("entry", v.sort) for v in matrix.data), self.context.variables
        )
        entry = normal(matrix(*map(var, pair)))[0]
        if (simpler := self._reduced(entry)) != entry:
            other = Term("matrix_power", (lam(pair, written(simpler)), *term.args[1:]))
            yield from ((x, term) for x in congruence.by_arguments(term, other, names, term.free))
            return
        # Merging one part of a step that has several would bring in the others, without end.
        merges = [("powers-commute", 1)] * (len(entry) == 1)
        for name, side in (("matrix-power-rows", 0), *merges, ("powers-add", 1)):
            fact = self._lemma(name, {axioms.M.args[0].data: matrix})
            yield fact, fact.literal.args[side]

    def _settled(self, atom: Atom) -> bool | None:
        denied = self.context.recall(key(~term_of(atom).args[0]))
        return False if denied else follows(atom, self.margins)

    def _decided(self, monomial: Monomial) -> Iterator[Row]:
        """Rows that drop a comparison of times which the hypotheses settle."""
        variables, atoms = opened(monomial, self.taken)
        for n, atom in enumerate(atoms):
            if margins(atom) and (true := self._settled(atom)) is not None:
                statement, over = (
                    term_of(atom).args[0],
                    [term_of(v) for v in variables if v in inside(atom)],
                )
                claim = forall(map(variable_of, over), statement if true else ~statement)
                if known := self.context.solve(claim, _RANGE_EFFORT):
                    name = "indicator-true" if true else "indicator-false"
                    rule = steps.axiom(name, {axioms.fact.data: statement})
                    proof = steps.step("apply", rule, steps.specialise(known, over))
                    one = Instance(proved_clause(proof, _RANGE), ())
                    yield Row(tuple(variables), (one,), (*atoms[:n], *atoms[n + 1 :]))

    def _leftover(self, poly: Poly, depth: float) -> Poly:
        """What rewriting leaves of a polynomial. Each of its monomials is worked on in turn."""
        start, left = len(self.reductions), self._reduced(poly)
        for monomial in list(self.reductions)[start:] if depth < _MAX_DEPTH else ():
            self._later(depth, self._relate, self._rows(self.hypotheses, monomial), depth + 1)
        for monomial in self.parameters.evaluated(left, 1) if depth < _MAX_DEPTH else ():
            if monomial not in self.expanded:
                self.expanded.add(monomial)
                cost = depth + 0.1 * sum(map(len, monomial))
                self._later(cost, self._relate, sums.shifts(monomial, self.taken), depth + 1)
                splits = sums.splits(monomial, self.taken, self.times)
                self._later(cost + 0.9, self._relate, splits, depth + 1.5)
        return left

    def _relate(self, _: float, rows: Iterable[Row], depth: float) -> None:
        for row in rows:
            with suppress(KernelError):
                self._keep(row)
                self._leftover(row.poly, depth)
