"""Times as sums of variables with whole weights, so that t + 1 + 1 and t + 2 are one term."""

from __future__ import annotations

from collections.abc import Mapping

from ...terms import Term, lift

ONE = lift(1)
Form = dict[Term, int]  # The weight of ONE is the constant.


def form(term: Term) -> Form:
    if term.op == "num":
        return {ONE: int(term.data)} if term.data else {}
    if term.op in ("add", "sub"):
        return _sum(form(term.args[0]), form(term.args[1]), 1 if term.op == "add" else -1)
    if term.op == "neg":
        return _sum({}, form(term.args[0]), -1)
    if term.op == "mul":
        number, other = sorted(term.args, key=lambda arg: arg.op != "num")
        return _sum({}, form(other), int(number.data))
    return {term: 1}


def _sum(first: Form, second: Form, weight: int) -> Form:
    total = {x: first.get(x, 0) + weight * second.get(x, 0) for x in (*first, *second)}
    return {x: w for x, w in total.items() if w}


def tidy(term: Term) -> Term:
    total: Term | None = None
    for x, weight in sorted(form(term).items(), key=lambda p: (p[0] is ONE, p[1] < 0, repr(p[0]))):
        part = lift(abs(weight)) if x is ONE else x if abs(weight) == 1 else abs(weight) * x
        if total is None:
            total = part if weight > 0 else -part
        else:
            total = total + part if weight > 0 else total - part
    return lift(0) if total is None else total


def constant(term: Term) -> int | None:
    """The value of a time that has no variable in it."""
    weights = form(term)
    return weights.get(ONE, 0) if set(weights) <= {ONE} else None


def earliest(term: Term, lows: Mapping[Term, Term]) -> Term:
    """The time at the lower limit of each sum that it grows with."""
    for variable, low in reversed(list(lows.items())):
        if (weight := form(term).get(variable, 0)) > 0:
            term = tidy(term + weight * (low - variable))
    return term


def surely_natural(term: Term) -> bool:
    weights = form(term)
    least = sum(w for x, w in weights.items() if x is ONE or x.data.kind == "count")
    return least >= 0 and all(w > 0 for x, w in weights.items() if x is not ONE)
