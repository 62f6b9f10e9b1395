"""Inequalities between expectations over paths that hold because they do on every path."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations

from ..kernel import Step
from ..kernel.normal import normal
from ..kernel.rules import difference
from ..notation import Eq
from ..sorts import PROP
from ..terms import Term, fresh_copies, lam, lift, subterms, var, variable_of
from . import steps, structure
from .clauses import Reason
from .context import Context
from .squares import SQUARE

_PATHWISE = Reason("it holds on every path")
_ARITHMETIC = ("add", "sub", "mul", "neg", "div", "pow")


@dataclass(frozen=True)
class Bound:
    """A body that should be at least 0 on every path, in the place of a mean's own."""

    mean: Term
    reason: Reason
    base: Term | None = None  # What the body is the square of.
    centres: tuple[Term, ...] = ()  # Two means that should be equal, as those of two variances.


def bounds(goal: Term) -> Iterator[Bound]:
    """The squared gap between two squared bodies, or from a mean; else the goal's own body."""
    means = within(goal)
    if not means or any(x.args[1:] != means[0].args[1:] for x in means):
        return
    path = list(map(var, fresh_copies(means[0].args[0].data, goal.free)))

    def mean(body: Term) -> Term:
        return Term("expect", (lam(map(variable_of, path), body), *means[0].args[1:]))

    def inner(term: Term) -> Term:
        if term in means:
            return term.args[0](*path)
        return Term(term.op, tuple(map(inner, term.args))) if within(term) else term

    bases = [x.args[0] for x in map(inner, means) if _is_square(x)]
    centres = tuple(x.args[0] for x in subterms(goal) if _is_square(x) and x.args[0] in means)
    gaps = [x - y for x, y in combinations(bases, 2)] or [x - mean(x) for x in bases]
    for gap in gaps[:3]:
        yield Bound(mean(gap * gap), SQUARE, gap, centres if len(centres) == 2 else ())
    body = inner(difference(goal))
    if not centres and all(node.op != "expect" for node in subterms(body)):
        yield Bound(mean(body), _PATHWISE)


def by_bound(
    context: Context, goal: Term, bound: Bound, pathwise: structure.Then, equal: structure.Then
) -> Step | None:
    """Show that the goal's two sides differ by a multiple of the bound's mean."""
    rule, rest, rows = steps.step("mean", bound.mean), difference(goal), []
    if bound.base is None:
        always = pathwise(context, steps.shown(rule).args[0])
    else:
        always = steps.generalise(steps.square(bound.base), bound.mean.args[0].data)
    if always is None:
        return None
    if bound.centres and (same := equal(context, Eq(*bound.centres))):
        first, second = bound.centres
        factor = lift(_share(rest, second**2 - first**2)) * (first + second)
        rest, rows = rest - factor * (second - first), [steps.product(same, factor=factor)]
    share = Fraction(1) if bound.base is None else _share(rest, bound.mean)
    equation = equal(context, Eq(lift(share) * bound.mean, rest)) if share > 0 else None
    if equation is None:
        return None
    rows += [
        steps.product(equation),
        steps.product(steps.step("apply", rule, always), factor=share),
    ]
    return context.settle(steps.combine(goal, rows), 80)


def _share(whole: Term, part: Term) -> Fraction:
    """The multiple of a part that cancels most of the monomials of a whole."""
    poly = normal(whole)[0]
    ratios = Counter(poly[m] / weight for m, weight in normal(part)[0].items() if m in poly)
    return max(ratios, key=lambda x: (ratios[x], x), default=Fraction(0))


def _is_square(term: Term) -> bool:
    return term.op == "pow" and term.args[1] is lift(2)


def within(term: Term) -> list[Term]:
    """The expectations that a term is built from by arithmetic."""
    if term.op == "expect":
        return [term]
    parts = term.args if term.sort == PROP or term.op in _ARITHMETIC else ()
    return list(dict.fromkeys(x for arg in parts for x in within(arg)))
