"""Write a sum of products as a textbook would: sums nested, and common factors pulled out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache, reduce

from ..kernel.polynomial import product_of, sum_over
from ..sorts import TIME, Variable, is_index
from ..symbols import Actions, Outcomes, States
from ..terms import Term, fresh_copies, head_of, lam, lift, substitute, var

_ONE = lift(1)
_LETTERED = (States, Actions, Outcomes)


@dataclass(frozen=True)
class Product:
    """A number times the sum, over some variables, of a product of factors."""

    number: Fraction
    summed: tuple[Variable, ...]
    factors: tuple[Term, ...]


@cache
def length(term: Term) -> float:
    """About how many symbols a reader has to take in."""
    if is_index(term.sort) and term.op in ("var", "num"):
        return 0.1
    if term.op == "lam":
        body = term.args[0]
        return 0 if body.op == "var" and body.args else length(body)
    hidden = term.data.implicit if term.op == "defined" else 0
    shown = [x for n, x in enumerate(term.args) if n < len(term.args) - hidden or x.op == "lam"]
    return {"mul": 0, "add": 0.3, "sub": 0.3, "neg": 0.3}.get(term.op, 1) + sum(map(length, shown))


def total(parts: Sequence[Term]) -> Term:
    """A sum that starts with a positive part, if it has one."""
    first, *rest = sorted(parts, key=lambda part: part.op == "neg") or [lift(0)]
    return reduce(lambda x, y: x - y.args[0] if y.op == "neg" else x + y, rest, first)


def multiplied(number: Fraction, factors: Sequence[Term]) -> Term:
    """Factors in their order, with powers, one fraction and the sign in front."""
    if number < 0:
        return -multiplied(-number, factors)
    above = [x for x in factors if not _is_reciprocal(x)]
    below = [x.args[1] for x in factors if _is_reciprocal(x)]
    short = [x for x in above if not below or not _is_open(x)]
    front = [lift(number.numerator)] * (number.numerator != 1) + _powers(short)
    if below := [lift(number.denominator)] * (number.denominator != 1) + _powers(below):
        cut = next((n for n, x in enumerate(front) if _is_open(x)), len(front))
        front = [product_of(front[:cut]) / product_of(below), *front[cut:]]
    return product_of(front + _powers([x for x in above if x not in short]))


def _powers(factors: Sequence[Term]) -> list[Term]:
    return [x if n == 1 else x**n for x, n in Counter(factors).items()]


def _is_reciprocal(term: Term) -> bool:
    return term.op == "div" and term.args[0] is _ONE


def _is_open(term: Term) -> bool:
    """Whether a factor is best written last."""
    return term.op in ("sum", "series", "partial_sum", "mean", "expect", "max", "min", "product")


def _rank(factor: Term) -> int:
    """Ranges come first, then numbers such as γ, then weights, values and sums."""
    if factor.op == "indicator":
        return 0
    if not any(is_index(v.sort) for v in factor.free) and length(factor) < 4:
        return 6 if _is_open(factor) else 1 if factor.op != "defined" else 4
    if factor.op == "pow" or (factor.op == "var" and factor.data.kind.endswith("distribution")):
        return 2
    if factor.op == "matrix_power" or (factor.op == "defined" and "rho" in factor.data.name):
        return 2
    return 6 if _is_open(factor) else 5 if factor.op in ("add", "sub", "derivative") else 4


def _last(bound: Term) -> Term:
    return bound.args[0] if bound.op == "add" and bound.args[1] is _ONE else bound - 1


def _summed(v: Variable, factors: Sequence[Term], number: Fraction = Fraction(1)) -> Term:
    """A sum over one variable. A factor [t < n] becomes its range."""
    for n, factor in enumerate(factors):
        test = factor.args[0] if factor.op == "indicator" else factor
        if test.op == "lt" and head_of(test.args[0]) == v and v not in test.args[1].free:
            body = multiplied(number, [*factors[:n], *factors[n + 1 :]])
            return Term("partial_sum", (lam((v,), body), lift(0), _last(test.args[1])))
    return sum_over([v], multiplied(number, factors))


def nested(summed: Sequence[Variable], factors: Sequence[Term]) -> list[Term]:
    """The factors of a product under sums, each sum as far in as it can go."""
    groups: list[tuple[set[Variable], list[Term]]] = [({v}, []) for v in summed]
    found = [x for x in factors if x.free.isdisjoint(summed)]
    for factor in (x for x in factors if x not in found):
        joined = [group for group in groups if group[0] & factor.free]
        groups = [group for group in groups if not group[0] & factor.free]
        members = [*(x for _, some in joined for x in some), factor]
        groups.append((set().union(*(names for names, _ in joined)), members))
    for names, members in groups:
        ready = (
            (_rank(x), v.sort != TIME, n)
            for n, v in enumerate(summed)
            for x in members
            if x.free & names == {v}
        )
        first = min(ready, default=(0, False, min(map(summed.index, names))))[2]
        rest = [v for v in summed if v in names and v != summed[first]]
        found.append(_summed(summed[first], nested(rest, members)))
    return sorted(found, key=_rank)


def _handles(part: Product, depth: int) -> Iterator[tuple[tuple[Term, Variable | None], Product]]:
    """Each factor that can be pulled out, with the sum that comes along, and what stays."""
    for n, factor in enumerate(part.factors):
        rest = part.factors[:n] + part.factors[n + 1 :]
        match [v for v in part.summed if v in factor.free]:
            case []:
                yield (factor, None), replace(part, factors=rest)
            case [v]:
                name = Variable("_nested", v.sort, tag=depth)
                first, *others = (substitute(x, {v: var(name)}) for x in (factor, *rest))
                summed = tuple(w for w in part.summed if w != v)
                yield (first, name), Product(part.number, summed, tuple(others))


def factored(parts: Sequence[Product], depth: int = 0) -> list[Term]:
    """The summands of a sum of products, once the factor that most of them share is pulled out."""
    options = [dict(_handles(part, depth)) if parts[1:] else {} for part in parts]
    counts = Counter(handle for option in options for handle in option)
    best = max(counts, key=lambda x: (counts[x], x[1] is None, -_rank(x[0])), default=None)
    if best is None or counts[best] < 2:
        return [multiplied(x.number, nested(x.summed, x.factors)) for x in parts]
    (factor, name), sharing = best, [option[best] for option in options if best in option]
    number = max(x.number for x in sharing)
    if len({abs(x.number) for x in sharing}) > 1:
        number = Fraction(1 if number > 0 else -1)
    inner = total(factored([replace(x, number=x.number / number) for x in sharing], depth + 1))
    inside = sorted([factor, *_factors(inner)], key=_rank)
    first = multiplied(number, [_summed(name, inside)] if name else inside)
    others = [part for part, option in zip(parts, options, strict=True) if best not in option]
    return [first, *factored(others, depth)]


def _factors(term: Term) -> list[Term]:
    return [x for arg in term.args for x in _factors(arg)] if term.op == "mul" else [term]


@cache
def relettered(term: Term) -> Term:
    """With no bound i or j over states or the like: the printer gives those their set's letter."""
    args = tuple(map(relettered, term.args))
    if term.op != "lam":
        return Term(term.op, args, term.data)
    generic = [v for v in term.data if v.latex in ("i", "j") and v.sort in _LETTERED]
    names = fresh_copies((Variable("_lettered", v.sort) for v in generic), args[0].free)
    renamed = dict(zip(generic, names, strict=True))
    body = substitute(args[0], {old: var(new) for old, new in renamed.items()})
    return lam((renamed.get(v, v) for v in term.data), body)
