"""Rewriting a sum over time down to a chain's kernels, in one direction only.

Definitions are unfolded, what has mean 1 is summed out, and powers of one kernel are merged.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, partial
from itertools import chain, islice, product

from ..kernel import axioms
from ..kernel.atoms import Atom, Index, head, inside, sort_of, term_of
from ..kernel.normal import Reader, normal
from ..kernel.polynomial import Monomial, Poly, add, multiply, opened, scale, written
from ..kernel.ranges import BELOW, follows, gap, margins
from ..kernel.rules import key
from ..sorts import TIME, Sets, Variable
from ..terms import Term, forall, fresh_copies, lam, var, variable_of
from . import congruence, sources, steps, support
from .clauses import RELATIONS, Clause, Reason, heads_in, proved_clause
from .matching import Pattern, occurrences
from .rows import Instance, Row, holds, settled
from .search import Search
from .triggers import instances, kind_of, made, opened_head

_RANGE = Reason("the range of the sum", routine=True)
_OVER_TIME = ("expect", "series", "partial_sum", "product", "matrix_power")
_CLOSED = ("max", "min", "argmax", "sup", "inf", "abs", "pinv", "inverse")  # Rewriting stops here.
_SIDE_EFFORT = 80
_RANGE_EFFORT = 20
_MAX_GUESSES = 2  # Ways to choose the indices that a match leaves open.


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


@dataclass(frozen=True)
class Rule:
    """An equation, to be used where one of its monomials occurs."""

    fact: Clause
    pattern: Pattern
    holes: tuple[Index, ...]
    heads: frozenset[int]


class Rewriting:
    """The rules for one search. `keep` is given each row that they apply."""

    def __init__(self, search: Search, keep: Callable[[Row], None]) -> None:
        self.search, self.context, self.keep = search, search.context, keep
        self.results: dict[Monomial, Poly] = {}
        self.by_head: dict[int, list[Rule]] = {}
        self.standing: list[Rule] = []
        self.margins: list[Index] = []  # Sums of times that are known to be at least 0.
        for fact in (clause for clause in self.context.known if not clause.families):
            self._know(fact)

    def __call__(self, poly: Poly) -> Poly:
        """A polynomial, rewritten until no rule applies."""
        parts = []
        for monomial, weight in poly.items():
            core, own = self.context.parameters.split(monomial)
            if core not in self.results:
                self.results[core] = {core: Fraction(1)}  # What a cycle of rules would find.
                self.results[core] = self._rewritten(core)
            parts.append(multiply(self.results[core], {own: weight}))
        return add(*parts)

    def rules(self, fact: Clause, side: Term) -> list[Rule]:
        """One rule for each monomial of a part of an equation."""
        holes, found = tuple((head(var(v)), ()) for v in fact.schematic), []
        for monomial in self.context.parameters.evaluated(normal(side)[0], 1) if fact.poly else ():
            variables, atoms = opened(monomial, self.context.indices)
            if atoms:
                shape = Pattern(tuple(atoms), tuple(variables), frozenset((*holes, *variables)))
                found.append(Rule(fact, shape, holes, frozenset(atom[0] for atom in atoms)))
        return found

    def rows(self, rules: Iterable[Rule], monomial: Monomial) -> Iterator[Row]:
        """Each way in which one of the rules applies to a monomial."""
        variables, atoms = opened(monomial, self.search.taken)
        heads = {atom[0] for atom in atoms}
        for rule in (rule for rule in rules if rule.heads <= heads):
            for binding, still, rest in occurrences(rule.pattern, variables, atoms):
                options = ([binding[x]] if x in binding else self._like(x) for x in rule.holes)
                for indices in islice(product(*options), _MAX_GUESSES):
                    if self.search.facts.usable(one := Instance(rule.fact, indices)):
                        yield Row(tuple(still), (one,), tuple(rest))

    def _like(self, index: Index) -> list[Index]:
        return [x for x in self.search.ground if sort_of(x) == sort_of(index)]

    def _know(self, fact: Clause) -> None:
        literal = fact.literal
        if literal.op in RELATIONS and all(side.sort == TIME for side in literal.args):
            if not fact.premises and not fact.schematic:
                low, high = map(Reader(literal).index, literal.args)
                self.margins += [gap(low, high, literal.op == "lt")]
                self.margins += [gap(high, low)] * (literal.op == "eq")
            return
        for x in (x for x in support.on_support(fact) if x.literal.op == "eq"):
            self.standing += self.rules(x, x.literal.args[1])
        if literal.op == "eq" and fact.reason.routine and not fact.premises:
            self.standing += self.rules(fact, literal.args[0])

    def _rewritten(self, monomial: Monomial) -> Poly:
        whole = {monomial: Fraction(1)}
        own = [rule for number in heads_in(whole) for rule in self._called_for(number)]
        for row in chain(self.rows([*self.standing, *own], monomial), self._decided(monomial)):
            if monomial in row.poly:
                self.keep(row)
                return self(add(whole, scale(row.poly, -1 / row.poly[monomial])))
        return whole

    def _called_for(self, number: int) -> list[Rule]:
        if number not in self.by_head:
            self.by_head[number] = []
            found = (self.rules(x, x.literal.args[side])[:1] for x, side in self._equations(number))
            self.by_head[number] = [rule for rules in found for rule in rules]
        return self.by_head[number]

    def _equations(self, number: int) -> Iterator[tuple[Clause, int]]:
        """The equations that an atom's head calls for, each with the side to be rewritten."""
        term, names = opened_head(number)
        facts: Iterable[Clause] = ()
        if term.op == "matrix_power":
            yield from self._powers(term, names)
        elif term.op == "defined" and is_about_paths(term):
            facts = sources.definition(number)
        elif term.op == "log":
            facts = sources.logarithm(number)
        elif term.op == "div" and len(normal(term.args[1])[0]) == 1:
            facts = [self._lemma("reciprocal", {axioms.x.data: term.args[1]})]
        elif term.op == "var":
            facts = self._for_every_parameter(number)
        elif number == BELOW:
            facts = [self._lemma("count-range", {})]
        elif moving := sources.direction(number):
            facts = self._differentiated(*moving)
        yield from ((fact, 0) for fact in facts)

    def _for_every_parameter(self, number: int) -> Iterator[Clause]:
        for clause in self.context.shelf.by_kind.get(kind_of(number), ()):
            if clause.literal.op == "eq" and clause.reason.routine:
                yield from made(clause, instances(clause, number, [], [], self.context.variables))

    def _differentiated(self, theta: Variable, point: Term, varying: int) -> Iterator[Clause]:
        for rule in (*self._called_for(varying), *self.standing):
            alone = len(rule.pattern.atoms) == 1 and varying in rule.heads
            if alone and holds(self.context, rule.fact, _SIDE_EFFORT):
                proof = partial(settled, self.context, rule.fact, _SIDE_EFFORT)
                yield sources.differentiated(rule.fact, theta, point, proof)

    def _lemma(self, name: str, values: dict[Variable, Term], sets: Sets | None = None) -> Clause:
        (clause,) = self.context.session.named(name)
        return clause.instance(values, sets or {})

    def _powers(self, term: Term, names: tuple[Variable, ...]) -> Iterator[tuple[Clause, int]]:
        matrix, taken = term.args[0], self.context.variables
        pair = fresh_copies((Variable("entry", v.sort) for v in matrix.data), taken)
        entry = normal(matrix(*map(var, pair)))[0]
        if (simpler := self(entry)) != entry:
            other = Term("matrix_power", (lam(pair, written(simpler)), *term.args[1:]))
            yield from ((x, 0) for x in congruence.by_arguments(term, other, names, term.free))
            return
        # Merging one part of a step that has several would bring in the others, without end.
        merges = [("powers-commute", 1)] * (len(entry) == 1)
        for name, side in (("matrix-power-rows", 0), *merges, ("powers-add", 1)):
            yield (
                self._lemma(
                    name, {axioms.M.args[0].data: matrix}, {axioms.SET: matrix.data[0].sort}
                ),
                side,
            )

    def _decided(self, monomial: Monomial) -> Iterator[Row]:
        """Rows that drop a comparison of times which the hypotheses settle."""
        variables, atoms = opened(monomial, self.search.taken)
        for n, atom in enumerate(atoms):
            if margins(atom) and (value := self._value(atom, variables)):
                yield Row(tuple(variables), (Instance(value, ()),), (*atoms[:n], *atoms[n + 1 :]))

    def _value(self, atom: Atom, variables: list[Index]) -> Clause | None:
        statement = term_of(atom).args[0]
        true = False if self.context.recall(key(~statement)) else follows(atom, self.margins)
        over = [term_of(v) for v in variables if v in inside(atom)]
        claim = forall(map(variable_of, over), statement if true else ~statement)
        if true is None or (known := self.context.solve(claim, _RANGE_EFFORT)) is None:
            return None
        name = "indicator-true" if true else "indicator-false"
        rule = steps.axiom(name, {axioms.fact.data: statement})
        return proved_clause(steps.step("apply", rule, steps.specialise(known, over)), _RANGE)
