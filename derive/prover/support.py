"""Facts about distributions that a search can use under a sum, where it cannot split cases."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

from ..kernel import Step, axioms
from ..terms import Term, forall, lift, var
from . import steps
from .clauses import Clause, pattern


@cache
def on_support(fact: Clause) -> list[Clause]:
    """From "if x > 0 then d = 0", x·d = 0 everywhere; likewise x·d ≥ 0, and x·d/d = x."""
    if len(fact.premises) != 1 or not fact.schematic or fact.families:
        return []
    (guard,), literal = fact.premises, fact.literal
    numbers = all(x.op in ("eq", "ne", "le", "lt") for x in (guard, literal))
    if not numbers or guard.op not in ("lt", "ne") or not steps.of_numbers(guard, literal):
        return []
    x, d = (steps.gap(relation) for relation in (guard, literal))
    premises = (Term("le", guard.args),) if guard.op == "lt" else ()

    def off() -> Step:
        outside = steps.step("assume", ~guard)
        return steps.squeezed(steps.assume(*premises), outside) if premises else outside

    def clause(goal: Term, factor: Term, on: steps.Rows) -> Clause:
        def proof() -> Step:
            vanishing = steps.combine(goal, [steps.product(off(), factor=factor)])
            return steps.step("cases", guard, steps.combine(goal, on()), vanishing)

        return Clause(goal, premises, fact.schematic, fact.reason, cache(proof))

    def cancelled() -> Step:
        rule = steps.axiom("reciprocal", {axioms.x.data: d})
        return steps.step("apply", rule, steps.not_zero(fact.proof(), d))

    found, zero = [], lift(0)
    if literal.op == "eq":
        goal = Term("eq", (zero, x * d))
        found.append(clause(goal, d, lambda: [steps.product(fact.proof(), factor=x)]))
    if literal.op in ("le", "lt") and premises:
        goal = zero <= x * d
        found.append(clause(goal, d, lambda: [steps.product(steps.assume(guard), fact.proof())]))
    if literal.op in ("lt", "ne"):
        goal, unit = Term("eq", (x, x * d * (1 / d))), d * (1 / d) - 1
        found.append(clause(goal, unit, lambda: [steps.product(cancelled(), factor=-x)]))
    return found


@cache
def below_total(fact: Clause) -> list[Clause]:
    """If terms that are not negative add up to at most c, each is at most c."""
    literal = fact.literal
    if literal.op not in ("eq", "le") or literal.args[0].op != "sum" or fact.families:
        return []
    (f,), total = literal.args[0].args, literal.args[1]
    if len(f.data) > 1:
        return []
    one = pattern(f.data[0], literal.free)
    other = pattern(f.data[0], literal.free | {one})
    goal, signs = f(var(one)) <= total, forall([other], lift(0) <= f(var(other)))

    def proof() -> Step:
        sign = steps.specialise(steps.assume(signs), [var(other)])
        rest = steps.indicator_at_most_one(Term("eq", (var(one), var(other))))
        return steps.combine(goal, [steps.product(fact.proof()), ((other,), (sign, rest), lift(1))])

    reason = replace(fact.reason, cost=1.5, reach=0.0)
    return [Clause(goal, (*fact.premises, signs), (*fact.schematic, one), reason, cache(proof))]
