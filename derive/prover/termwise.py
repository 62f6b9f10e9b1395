"""Comparing two sums term by term, where each term may need cases of its own."""

from __future__ import annotations

from ..kernel import Step
from ..kernel.logic import plain
from ..sorts import Variable
from ..terms import Term, lift, unfold, var
from . import steps, structure
from .context import Context


def summed_index(goal: Term) -> Variable | None:
    """An index that both sides sum over, if they are sums or 0."""
    for side in goal.args:
        for index in _indices(side)[:1]:
            if all(_entry(x, var(index.fresh(goal.free))) is not None for x in goal.args):
                return index
    return None


def _indices(term: Term) -> list[Variable]:
    if term.op in ("sum", "mean", "series"):
        return list(term.args[0].data) if len(term.args[0].data) == 1 else []
    if _is_sum(term):
        return _indices(unfold(term))
    arithmetic = term.op in ("add", "sub", "neg", "mul", "div")
    return [v for arg in term.args for v in _indices(arg)] if arithmetic else []


def _is_sum(term: Term) -> bool:
    return term.op == "defined" and term.data.inline


def _entry(term: Term, index: Term) -> Term | None:
    """The term at one index of the sum that this term is."""
    op, args = term.op, term.args
    if op in ("sum", "mean", "series"):
        if [v.sort for v in args[0].data] != [index.sort]:
            return None
        if op == "series":
            return args[0](index if args[1].data == 0 else index + args[1])
        return args[0](index) if op == "sum" else args[0](index) * args[1](index)
    if _is_sum(term):
        return _entry(unfold(term), index)
    if op in ("add", "sub", "neg"):
        parts = [_entry(arg, index) for arg in args]
        return None if any(x is None for x in parts) else Term(op, tuple(parts))  # type: ignore[arg-type]
    for n in {"mul": (1, 0), "div": (0,)}.get(op, ()):
        if (part := _entry(args[n], index)) is not None:
            return Term(op, (*args[:n], part, *args[n + 1 :]))
    return term if op == "num" and term.data == 0 else None


def by_terms(context: Context, goal: Term, index: Variable, then: structure.Then) -> Step | None:
    (name,) = structure.new_names(context, [index], goal.free)
    sides = tuple(_entry(side, var(name)) for side in goal.args)
    proof = then(context.extended(variables=[name]), plain(Term(goal.op, sides)))  # type: ignore[arg-type]
    return proof and context.settle(steps.combine(goal, [((name,), (proof,), lift(1))]), 80)
