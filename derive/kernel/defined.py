"""What must hold for a statement to mean anything: no 1/0, no log 0, no divergent series."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from ..notation import Eq, Identity, PseudoInverse
from ..signature import RELATIONS
from ..sorts import REAL, TIME, Variable, domain_of
from ..terms import (
    Term,
    forall,
    fresh_copies,
    is_natural,
    lam,
    lift,
    unfold,
    var,
)
from .extended import is_bounded, stands_for_infinity
from .logic import FALSE, all_of, implies
from .normal import Reader, normal
from .paths import sampled


def _nonzero(term: Term) -> Term:
    return Term("ne", (term, lift(0)))


def _within(variables: tuple[Variable, ...], guard: Term | None, needs: list[Term]) -> list[Term]:
    """The needs for all values of the variables that meet the guard."""
    if guard is not None:
        needs = [implies(guard, need) for need in needs]
    return [forall([v for v in variables if v in need.free], need) for need in needs]


def required(statement: Term) -> tuple[Term, ...]:
    """What a proof must show beside the statement: that each of its links is defined."""
    needs: list[Term] = []
    for link in statement.args if statement.data == "chain" else (statement,):
        sides = sorted(link.args, key=lambda side: side.op not in ("sup", "inf"))
        if link.op in RELATIONS and sides[0].op in ("sup", "inf"):
            # One that did not exist could be any number, and no comparison holds for them all.
            needs += [*_inherited(sides[0], True), *obligations(sides[1])]
        else:
            needs += obligations(link, not stands_for_infinity(link, True))
    return tuple(dict.fromkeys(needs))


@cache
def obligations(term: Term, finite: bool = True) -> tuple[Term, ...]:
    """Statements that together make the term defined.

    Unless `finite`, a relative entropy may be +∞ on the two sides of ≤ and ≥.
    """
    finite = finite or term.op in ("eq", "ne", "lt", "gt")
    return tuple(dict.fromkeys([*_inherited(term, finite), *_own(term, finite)]))


def _inherited(term: Term, finite: bool) -> list[Term]:
    """What makes a node's arguments defined, wherever their values matter."""
    op, args = term.op, term.args

    def of(*parts: Term) -> list[Term]:
        return [need for part in parts for need in obligations(part, finite)]

    def over(f: Term, guard: Callable[..., Term]) -> list[Term]:
        bound = tuple(fresh_copies(f.data, term.free))
        values = list(map(var, bound))
        return _within(bound, guard(*values), of(f(*values)))

    if op == "defined":
        needs = of(unfold(term))
    elif op == "lam":
        needs = _within(term.data, None, of(*args))
    elif op in ("and", "implies", "or") and term.data is None:
        before = [~arg if op == "or" else arg for arg in args]
        guards = [all_of(*before[:n]) if n else None for n in range(len(args))]
        needs = [
            x for arg, guard in zip(args, guards, strict=True) for x in _within((), guard, of(arg))
        ]
    elif op == "mean":
        needs = of(args[0]) + over(args[1], lambda *i: _nonzero(args[0](*i)))
    elif op in ("sup", "inf"):
        needs = of(args[0]) + over(args[1], args[0])
    elif op in ("series", "partial_sum", "product"):
        (offset,) = fresh_copies(args[0].data, term.free)
        now = args[1] + var(offset)
        needs = _within((offset,), now <= args[2] if args[2:] else None, of(args[0](now)))
    elif op == "expect":
        needs = of(*args[1:]) + over(args[0], lambda *path: _possible(term, *path))
    else:
        needs = of(*args)
    return needs


def _possible(term: Term, state: Term, action: Term) -> Term:
    """Every action that the policy chooses on this path has a chance."""
    step = Variable("t", TIME).fresh(term.free | state.free | action.free)
    now = term.args[3] + var(step) + (len(term.args) - 5)
    return forall((step,), term.args[1](state(now), action(now)) > 0)


def _own(term: Term, finite: bool) -> list[Term]:
    """What this node needs of its arguments."""
    match term.op, term.args:
        case "div", (_, y):
            return [_nonzero(y)]
        case "log", (x,):
            return [x > 0]
        case "sqrt", (x,):
            return [x >= 0]
        case "pow", (x, y) if not is_natural(y):
            return [implies(y < 0, _nonzero(x)) if y.sort == TIME else x > 0]
        case "relative_entropy", (x, y):
            return [x >= 0, y >= 0, *([implies(x > 0, y > 0)] if finite else [])]
        case "inverse", (matrix, i, _):
            return [Eq(PseudoInverse(matrix) @ matrix, Identity(i.sort))]
        case "derivative", (f, *_):
            return [Term("smooth", (f,))]
        case "series", (_, first):
            return [*normal(term)[1], *_not_negative(first)]
        case "sup" | "inf", (allowed, f) if not is_bounded(allowed, f):
            bound = var(Variable("c", REAL).fresh(term.free))
            names = fresh_copies(f.data, term.free | bound.free)
            point = list(map(var, names))
            beaten = f(*point) <= bound if term.op == "sup" else bound <= f(*point)
            everywhere = lam(bound.free, forall(names, implies(allowed(*point), beaten)))
            return [Term("exists", (allowed,)), Term("exists", (everywhere,))]
        case "foreign", _:
            return [FALSE]
        case "estimates", _:
            return sampled(Reader(term), term)
        case "expect", _:
            return [*normal(term)[1], *_not_negative(term.args[3])]
        case "var" | "matrix_power" | "partial_sum" | "product", args:
            times = args[1:2] if term.op != "var" else _timed(term)
            return [need for time in times for need in _not_negative(time)]
    return []


def _timed(term: Term) -> list[Term]:
    return [x for x, sort in zip(term.args, domain_of(term.data.sort), strict=True) if sort == TIME]


def _not_negative(time: Term) -> list[Term]:
    return [] if is_natural(time) else [time >= 0]
