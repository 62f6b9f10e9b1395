"""Multiplying a relation by one of its denominators."""

from __future__ import annotations

from ..kernel import Step
from ..kernel.atoms import term_of
from ..kernel.normal import normal
from ..kernel.polynomial import Block, Poly, product_of, scale, summed, written
from ..kernel.rules import cleared
from ..terms import Term, lift
from . import steps, structure
from .context import Context


def first(context: Context, poly: Poly) -> Block | None:
    """A reciprocal that stands under no sum, and is more than a coefficient."""
    blocks = sorted({block for monomial in poly for block in monomial if len(block) == 1})
    plain = (b for b in blocks if not summed(b) and not context.parameters.value(b))
    return next((block for block in plain if term_of(block[0]).op == "div"), None)


def by_clearing(
    context: Context, goal: Term, poly: Poly, block: Block, then: structure.Then
) -> Step | None:
    u = term_of(block[0]).args[1]
    sign = context.solve(lift(0) < u, 40)
    unit = steps.nonzero(sign, u) if sign else None
    if unit is None and goal.op == "eq":
        unit = context.solve(Term("ne", (u, lift(0))), 40)
    if unit is None:
        return None
    whole = cleared(poly, normal(u)[0], normal(1 / u)[0])
    left = scale({m: w for m, w in whole.items() if w < 0}, -1)
    right = {m: w for m, w in whole.items() if w > 0}
    proof = then(context, Term(goal.op, (written(left), written(right))))
    if proof is None:
        return None
    power = max(monomial.count(block) for monomial in poly)
    if goal.op == "eq" or sign is None:
        row = steps.product(proof, factor=product_of([1 / u] * power))
    else:
        row = steps.product(proof, *[steps.positive_reciprocal(sign, u)] * power)
    return steps.combine(goal, [row], [unit])
