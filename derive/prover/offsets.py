"""Under a hypothesis t ≤ T, writing T as t + d, so that ranges from t to T become plain counts."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from ..kernel import Step, axioms
from ..kernel.atoms import term_of, time
from ..kernel.logic import FALSE
from ..kernel.normal import Reader
from ..notation import Eq
from ..sorts import TIME, Variable
from ..terms import Term, head_of, lam, substitute, var
from . import steps, structure
from .clauses import Clause, Reason
from .context import Context

_OFFSET = Reason("counting from the earlier time", routine=True)


@dataclass(frozen=True)
class Order:
    """A fact that says `early` ≤ `late`, where `early` is a sum of other times."""

    fact: Clause
    early: Term
    late: Variable


def orders(context: Context, goal: Term) -> Iterator[Order]:
    """The hypotheses that put one of the goal's times after some others of them."""
    for fact in context.known:
        literal = fact.literal
        timed = literal.op == "le" and all(side.sort == TIME for side in literal.args)
        if timed and not fact.premises and not fact.schematic and literal.free <= goal.free:
            number, weights = Reader(literal).form(literal.args[1] - literal.args[0])
            later = [x for x, weight in weights.items() if weight > 0]
            if number <= 0 and len(later) == 1 < len(weights) and weights[later[0]] == 1:
                early = time(-number, {x: -w for x, w in weights.items() if w < 0})
                if late := head_of(term_of(later[0])):
                    yield Order(fact, term_of(early), late)


def by_offset(context: Context, goal: Term, order: Order, then: structure.Then) -> Step | None:
    """Prove the goal with early + d for the late time, there and in what is known of it."""
    name = Variable("d", TIME, "d", "natural").fresh(context.variables | context.fixed | goal.free)
    value, late = order.early + var(name), order.late
    equation = steps.step("assume", Eq(value, var(late)))
    back = steps.flipped(equation, var(late))
    inner = context.knowing(equation, _OFFSET)
    for hypothesis in context.about(late):
        rule = steps.step("replace", back, lam((late,), hypothesis))
        moved = steps.step("apply", rule, steps.step("assume", hypothesis))
        inner = inner.knowing(moved, structure.HYPOTHESIS)
    proof = then(inner, substitute(goal, {late: value}))
    if proof is None:
        return None
    restored = steps.step("apply", steps.step("replace", equation, lam((late,), goal)), proof)
    return steps.step("obtain", _exists(order, name), (name,), restored)


def _exists(order: Order, name: Variable) -> Step:
    """Some d has early + d = late, since the number of them is [early ≤ late]."""
    equation, below = Eq(order.early + var(name), var(order.late)), order.early <= var(order.late)
    statement = Term("exists", (lam((name,), equation),))
    never = steps.specialise(steps.step("assume", ~statement), [var(name)])
    zero = steps.step("apply", steps.axiom("indicator-false", {axioms.fact.data: equation}), never)
    known = steps.combine(below, [steps.product(order.fact.proof())])
    one = steps.step("apply", steps.axiom("indicator-true", {axioms.fact.data: below}), known)
    rows = [((name,), *steps.product(zero)[1:]), steps.product(one, factor=-1), steps.product()]
    return steps.by_contradiction(statement, steps.combine(FALSE, rows))
