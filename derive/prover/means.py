"""Inequalities between expectations over paths that hold because they do on every path."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations

from ..kernel import KernelError, Step
from ..sorts import PROP
from ..terms import Term, fresh_copies, lam, lift, var
from . import steps
from .clauses import Clause, Reason, proved_clause
from .context import Context
from .squares import SQUARE

_EFFORT = 200
_PATHWISE = Reason("it holds on every path")


def _means(term: Term) -> list[Term]:
    """The expectations that a term is built from by arithmetic."""
    if term.op == "expect":
        return [term]
    plain = term.sort == PROP or term.op in ("add", "sub", "mul", "neg", "div", "pow")
    return list(dict.fromkeys(x for arg in term.args for x in _means(arg))) if plain else []


def _path(mean: Term, goal: Term) -> list[Term]:
    return list(map(var, fresh_copies(mean.args[0].data, goal.free)))


def _with(mean: Term, path: list[Term], body: Term) -> Term:
    return Term("expect", (lam((x.args[0].data for x in path), body), *mean.args[1:]))


def bounds(context: Context, goal: Term) -> list[Clause]:
    """Inequalities between means of which the goal may be a sum."""
    return list(_squares(goal)) or _pathwise(context, goal)


def _squares(goal: Term) -> Iterator[Clause]:
    """For the squares in a goal's means: those of their differences, and of their spreads."""
    squared = [
        x for x in _means(goal) if (y := x.args[0].args[0]).op == "pow" and y.args[1].data == 2
    ]
    for one in squared:
        path = _path(one, goal)
        base = one.args[0](*path).args[0]
        pairs = (y for x, y in combinations(squared, 2) if x is one and x.args[1:] == y.args[1:])
        others = [other.args[0](*path).args[0] for other in pairs]
        for other in (*others, *([_with(one, path, base), lift(0)] if len(squared) == 1 else [])):
            try:
                rule = steps.step("mean", _with(one, path, (base - other) * (base - other)))
            except KernelError:
                continue
            always = steps.generalise(steps.square(base - other), (x.args[0].data for x in path))
            yield proved_clause(steps.step("apply", rule, always), SQUARE)


def _pathwise(context: Context, goal: Term) -> list[Clause]:
    """The mean of the goal, if it has means of one law and holds for their bodies."""
    means = _means(goal)
    if not means or any(x.args[1:] != means[0].args[1:] for x in means):
        return []
    path = _path(means[0], goal)

    def inner(term: Term) -> Term:
        if term in means or not _means(term):
            return term.args[0](*path) if term in means else term
        return Term(term.op, tuple(map(inner, term.args)))

    rule = steps.step("mean", _with(means[0], path, inner(goal.args[1] - goal.args[0])))
    always: Step | None = context.solve(steps.shown(rule).args[0], _EFFORT)
    return [proved_clause(steps.step("apply", rule, always), _PATHWISE)] if always else []
