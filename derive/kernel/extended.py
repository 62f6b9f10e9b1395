"""Terms that can be infinite, which the rules nevertheless treat as numbers."""

from __future__ import annotations

from functools import cache

from ..signature import RELATIONS
from ..sorts import REAL, IndexSet, Variable, domain_of, value_sort
from ..standing import conditions
from ..terms import Term, alpha, unfold, var
from .logic import all_of

_TAME = ("add", "sub", "neg", "mul", "abs", "sum", "mean", "max", "min", "lam")


def _is_finite(family: Term) -> bool:
    return all(isinstance(sort, IndexSet) for sort in domain_of(family.sort))


@cache
def _has_entropy(term: Term) -> bool:
    """Whether a term holds a relative entropy that could be infinite. That of x to x is 0."""
    inner = (unfold(term),) if term.op == "defined" else term.args
    own = term.op == "relative_entropy" and inner[0] is not inner[1]
    return own or any(map(_has_entropy, inner))


@cache
def stands_for_infinity(term: Term, asserted: bool) -> bool:
    """Whether a large enough number may stand for each infinite relative entropy in a term.

    A proof holds for all large values. So it holds at +∞ if no two infinities meet and each
    comparison is settled by some large value, or is an `asserted` ≤, which survives the limit.
    """
    op, carriers = term.op, list(filter(_has_entropy, term.args))
    if op == "defined":
        return stands_for_infinity(unfold(term), asserted)
    if not carriers:
        return True
    if op in ("not", "implies"):
        return all(stands_for_infinity(x, asserted and n == 1) for n, x in enumerate(term.args))
    if op in ("forall", "exists"):
        fine = _is_finite(term.args[0]) or (asserted and op == "forall")
    elif op in ("and", "or") or (asserted and op in ("le", "ge")):
        fine = True
    elif op == "div":
        fine = not _has_entropy(term.args[1])
    else:
        fine = op in (*RELATIONS, *_TAME, "sqrt") and len(carriers) == 1
    return fine and all(stands_for_infinity(x, asserted) for x in carriers)


def is_bounded(allowed: Term, f: Term) -> bool:
    """Whether a family ranges over all distributions of one shape, and is plainly bounded there."""
    variable = f.data[0].fresh(allowed.free | f.free)
    p = var(variable)
    if len(f.data) > 1 or p.op != "lam" or value_sort(p.sort) != REAL or not _is_finite(p):
        return False
    simplex = alpha(allowed(p)) is alpha(all_of(*conditions("distribution", p)))
    return simplex and _bounded_in(f(p), variable)


def _bounded_in(term: Term, p: Variable) -> bool:
    if p not in term.free or (term.op == "var" and term.data == p):
        return True
    if term.op == "defined":
        return _bounded_in(unfold(term), p)
    if term.op == "expect":  # A body that has a mean at all is bounded over the paths.
        return p not in term.args[0].free | term.args[3].free
    return term.op in _TAME and all(_bounded_in(arg, p) for arg in term.args)
