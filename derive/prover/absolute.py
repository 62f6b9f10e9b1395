"""Proofs about |x| that other proofs are built from."""

from __future__ import annotations

from functools import cache

from ..kernel import Step, axioms
from ..terms import Term
from . import steps


@cache
def _branches() -> list[tuple[Step, Step]]:
    """For x ≥ 0, then for x < 0: that ±x is not negative, and that it equals |x|."""
    x, found = axioms.x, []
    for name, case, value in (("abs-nonnegative", x >= 0, x), ("abs-nonpositive", x < 0, -x)):
        rule, assumed = steps.step("axiom", name), [steps.product(steps.step("assume", case))]
        sign = steps.combine(steps.shown(rule).args[0], assumed)
        found.append((sign, steps.flipped(steps.step("apply", rule, sign), value)))
    return found


def values(term: Term) -> list[Step]:
    """x = |x| assuming x ≥ 0, and −x = |x| assuming x < 0."""
    return [steps.instantiate(equation, {axioms.x.data: term}) for _, equation in _branches()]


@cache
def _below(sign: int) -> Step:
    x = axioms.x
    goal, proofs = (x if sign > 0 else -x) <= abs(x), []
    for side, (positive, equation) in zip((1, -1), _branches(), strict=True):
        slack = [steps.product(positive, factor=2)] * (side != sign)
        proofs.append(steps.combine(goal, [steps.product(equation), *slack]))
    return steps.step("cases", x >= 0, *proofs)


def one_side(bound: Term, sign: int) -> Term:
    """x ≤ c or −x ≤ c, for the statement |x| ≤ c."""
    (x,), c = bound.args[0].args, bound.args[1]
    return Term(bound.op, (x if sign > 0 else -x, c))


def prove_one_side(bound: Step, sign: int) -> Step:
    statement = steps.shown(bound)
    below = steps.instantiate(_below(sign), {axioms.x.data: statement.args[0].args[0]})
    return steps.combine(one_side(statement, sign), [steps.product(bound), steps.product(below)])
