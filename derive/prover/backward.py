"""Lemmas about any family, such as "V ≤ v if Tv ≤ v", applied by solving the goal for it."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from functools import cache

from ..kernel import KernelError
from ..kernel.atoms import HEADS, term_of
from ..kernel.normal import normal
from ..kernel.polynomial import Poly, add, scale, written
from ..kernel.rules import difference
from ..sorts import ClaimError, Variable
from ..terms import Term, head_of, lam
from .clauses import Clause
from .context import Context
from .matching import Pattern, occurrences
from .triggers import Match, completed, made, triggers


@cache
def unknown(clause: Clause) -> Term | None:
    """The side of a conditional relation that is one entry of a family which no atom fixes."""
    if len(clause.poly) == 2 and len(triggers(clause)) == 1:
        fixed = HEADS[triggers(clause)[0]].free
        for side in clause.literal.args:
            loose = side.op == "var" and side.data in clause.families and side.data not in fixed
            if loose and any(side.data in premise.free for premise in clause.premises):
                return side
    return None


def applications(context: Context, goal: Term) -> Iterator[tuple[Clause, Fraction]]:
    """Instances of such lemmas, each with the factor by which it is the goal."""
    poly = normal(difference(goal))[0]
    variables = context.variables | goal.free
    for monomial, weight in sorted(poly.items(), key=lambda item: item[1]):
        if len(monomial) != 1 or len(monomial[0]) != 1:
            continue
        atom = monomial[0][0]
        for clause, trigger in context.session.lemmas(atom[0]):
            fitting = clause.literal.op == goal.op or clause.literal.op == "eq" != goal.op
            if fitting and unknown(clause) and clause.reason not in context.session.unproved:
                try:
                    yield from _solved(clause, trigger, atom, poly, weight, variables)
                except (KernelError, ClaimError):
                    continue


def _solved(
    clause: Clause,
    trigger: int,
    atom: tuple,
    poly: Poly,
    weight: Fraction,
    variables: frozenset[Variable],
) -> Iterator[tuple[Clause, Fraction]]:
    entry = unknown(clause)
    assert entry is not None
    match = Match(clause.families).heads(trigger, atom[0])
    (own, factor) = next((m[0][0], weight / w) for m, w in clause.poly.items() if m[0][0][0] == trigger)
    if match is None or (clause.literal.op != "eq" and factor < 0):
        return
    holes = frozenset(own[1])
    for binding, _, _ in occurrences(Pattern(((atom[0], own[1]),), (), holes), (), (atom,)):
        indices = {term_of(hole).data: term_of(index) for hole, index in binding.items()}
        bound = [head_of(indices.get(x.data, x)) for x in entry.args]
        if None not in bound and len(set(bound)) == len(bound):
            value = written(scale(add(poly, {((atom,),): -weight}), -1 / weight))
            match.values.update({**indices, entry.data: lam(bound, value)})  # type: ignore[arg-type]
            for fact in made(clause, completed(match, (), variables)):
                yield fact, factor
