"""The hypotheses that come with each kind of variable, such as those of a distribution."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from .sorts import REAL, ClaimError, Function, Variable, domain_of, is_index
from .terms import Term, forall, fresh_copies, lam, lift, var

Entry = Term
Indices = tuple[Variable, ...]


def _sums_to_one(entry: Entry, indices: Indices) -> Term:
    total = Term("sum", (lam(indices[-1:], entry),))
    return forall(indices[:-1], Term("eq", (total, lift(1))))


def _semidefinite(entry: Entry, indices: Indices) -> list[Term]:
    return _definite(entry, indices)[:2]


def _definite(entry: Entry, indices: Indices) -> list[Term]:
    """Symmetric, xᵀMx ≥ 0 for every x, and xᵀMx = 0 only for x = 0."""
    i, j = map(var, indices[-2:])
    matrix = lam(indices[-2:], entry)
    vector = Variable("x", Function((i.sort,), REAL), "x").fresh(entry.free)
    x = var(vector)
    form = Term("sum", (lam(indices[-2:], x(i) * entry * x(j)),))
    vanishes = forall(indices[-2:-1], Term("eq", (x(i), lift(0))))
    strict = Term("implies", (Term("eq", (form, lift(0))), vanishes))
    outer = (*indices[:-2], vector)
    symmetric = forall(indices, Term("eq", (entry, matrix(j, i))))
    return [symmetric, forall(outer, form >= 0), forall(outer, strict)]


KINDS: dict[str, Callable[[Entry, Indices], list[Term]]] = {
    "real": lambda x, over: [],
    "natural": lambda x, over: [],
    "count": lambda x, over: [forall(over, x >= 1)],
    "nonnegative": lambda x, over: [forall(over, x >= 0)],
    "positive": lambda x, over: [forall(over, x > 0)],
    "unit": lambda x, over: [forall(over, x >= 0), forall(over, x <= 1)],
    "discount": lambda x, over: [forall(over, x >= 0), forall(over, x < 1)],
    "distribution": lambda x, over: [forall(over, x >= 0), _sums_to_one(x, over)],
    "positive distribution": lambda x, over: [forall(over, x > 0), _sums_to_one(x, over)],
    "positive semidefinite": _semidefinite,
    "positive definite": _definite,
}
SMOOTH = "smooth "  # A prefix: the first argument is a parameter, and the family is smooth in it.
_INDEX_NAMES = {"S": ("s", "s'"), "A": ("a", "a'"), "time steps": ("t", "k")}


def conditions(kind: str, family: Term) -> list[Term]:
    """What it takes for a number or a family to be of the given kind."""
    base = kind.removeprefix(SMOOTH)
    if base not in KINDS:
        raise ClaimError(f"unknown kind {kind!r}; the kinds are {', '.join(KINDS)}")
    indices = tuple(fresh_copies(named_indices(family), family.free))
    entry = family(*map(var, indices)) if indices else family
    found = KINDS[base](entry, indices)
    if base != kind:
        found.append(forall(indices[1:], Term("smooth", (lam(indices[:1], entry),))))
    return found


def named_indices(family: Term) -> list[Variable]:
    """Indices for a family, named as a reader expects: s for a state, a for an action."""
    named: list[Variable] = []
    for sort in domain_of(family.sort):
        names = _INDEX_NAMES.get(str(sort), ("i", "j")) if is_index(sort) else ("theta", "phi")
        name = names[any(v.sort == sort for v in named)]
        named.append(Variable(name, sort, name if is_index(sort) else "\\" + name))
    return named


@cache
def standing(variable: Variable) -> tuple[Term, ...]:
    """The hypotheses that a claim gets by mentioning this variable."""
    return tuple(conditions(variable.kind, var(variable)))
