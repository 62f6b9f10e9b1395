"""Facts that come from the shape of an atom or a sum, not from a lemma."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from ..kernel import KernelError, Step, axioms
from ..kernel.atoms import sort_of, term_of
from ..kernel.normal import normal
from ..kernel.polynomial import Block, indices_in, opened, product_of, sum_over, written
from ..sorts import REAL, TIME, Function, Variable, domain_of
from ..terms import (
    Definition,
    Term,
    fresh_copies,
    head_of,
    lam,
    lift,
    substitute,
    subterms,
    var,
)
from . import steps
from .clauses import Clause, Reason, general_clauses, proved_clause
from .triggers import opened_head

_SHIFT = Reason("splitting off the first term", cost=1.5)
_LOGARITHM = Reason("the logarithm of a product", routine=True, cost=0.7)


@cache
def definition(number: int) -> list[Clause]:
    """That a folded quantity equals its body."""
    term = opened_head(number)[0]
    if term.op != "defined":
        return []
    return [
        proved_clause(
            steps.step("unfold", term), Reason(f"definition of {term.data.name}", cost=0.6)
        )
    ]


@cache
def is_about_paths(quantity: Definition) -> bool:
    """Whether a quantity's body is an expectation over paths, or a supremum of such."""
    return any(node.op in ("expect", "sup") for node in subterms(quantity.body))


@cache
def logarithm(number: int) -> list[Clause]:
    """log(xy) = log x + log y, for the first factor of a product."""
    term = opened_head(number)[0]
    poly = normal(term.args[0])[0] if term.op == "log" else {}
    if len(poly) != 1:
        return []
    ((monomial, weight),) = poly.items()
    factors = [lift(weight)] * (weight != 1) + [written({(b,): weight / weight}) for b in monomial]
    if len(factors) < 2:
        return []
    (rule,) = general_clauses(
        axioms.AXIOMS["log-product"], (), lambda: steps.step("axiom", "log-product"), _LOGARITHM
    )
    return [rule.instance({axioms.x.data: factors[0], axioms.y.data: product_of(factors[1:])}, {})]


@cache
def shifts(block: Block) -> list[Clause]:
    """Each series in a block is its first term plus the rest."""
    variables, atoms = opened((block,))
    free = [x for x in sorted(indices_in(block)) if x[0] > 0 and not x[1] and head_of(term_of(x))]
    general = {term_of(x).data: var(Variable(f"?{n}", sort_of(x))) for n, x in enumerate(free)}
    body, found = product_of(list(map(term_of, atoms))), []
    for step in (v for v in variables if sort_of(v) == TIME):
        inner = sum_over([term_of(v).data for v in variables if v != step], body)
        try:
            f = substitute(lam((term_of(step).data,), inner), general)
            found.append(proved_clause(steps.step("shift", f, lift(0)), _SHIFT))
        except KernelError:
            continue
    return found


@cache
def direction(number: int) -> tuple[Variable, Term, int] | None:
    """For a derivative: the variable that moves, where it is taken, and the head that varies."""
    term = opened_head(number)[0]
    if term.op != "derivative":
        return None
    f, point = term.args[:2]
    theta = head_of(point)
    if theta is None or theta in f.free:
        theta = Variable("moving", f.data[0].sort).fresh(term.free)
    poly = normal(f(var(theta)))[0]
    return (theta, point, min(poly)[0][0][0]) if len(poly) == 1 and min(poly) else None


def differentiated(
    fact: Clause, theta: Variable, point: Term, settled: Callable[[], Step]
) -> Clause:
    """The derivative of an equation. Its proof fails unless the equation holds for every θ."""
    along = fresh_copies(
        (Variable("?along", sort) for sort in domain_of(theta.sort)), fact.literal.free
    )
    hole = Variable("f", Function((theta.sort,), REAL)).fresh(fact.literal.free | point.free)
    context = lam((hole,), Term("derivative", (var(hole), point, *map(var, along))))
    literal = Term("eq", tuple(context(lam((theta,), side)) for side in fact.literal.args))

    def proof() -> Step:
        return steps.step("replace", steps.generalise(settled(), [theta]), context)

    reason = replace(fact.reason, text=f"{fact.reason.text}, differentiated")
    return Clause(literal, (), (*fact.schematic, *along), reason, cache(proof))
