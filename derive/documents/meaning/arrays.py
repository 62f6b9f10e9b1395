"""Numbers, vectors and matrices, lowered to terms with indices."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import mul

from ...notation import Eq, Indicator, Inverse, MatrixPower
from ...sorts import Sort, Variable, domain_of
from ...symbols import Parameters
from ...terms import Term, fresh_copies, lam, lift, var
from ..errors import Unreadable


@dataclass(frozen=True)
class Array:
    """A number or a family, whose last `columns` indices are columns.

    With `identity`, it is that number times the identity matrix of whatever size fits.
    """

    term: Term
    columns: int = 0
    identity: bool = False

    @property
    def sorts(self) -> tuple[Sort, ...]:
        return domain_of(self.term.sort)

    @property
    def rows(self) -> int:
        return len(self.sorts) - self.columns

    def at(self, indices: Sequence[Term]) -> Term:
        return self.term(*indices) if indices else self.term

    def map(self, change: Callable[[Term], Term]) -> Array:
        """Change each entry."""
        return build(self.sorts, lambda *at: change(self.at(at)), self.term, columns=self.columns)

    def number(self) -> Term:
        if self.sorts or self.identity:
            raise Unreadable("a vector stands where a number is needed")
        return self.term


def dummies(sorts: Iterable[Sort], *terms: Term) -> list[Term]:
    """Indices that differ from each other, from the author's, and from those free in the terms."""
    taken = frozenset().union(*(term.free for term in terms))
    return [var(v) for v in fresh_copies((Variable("_", sort) for sort in sorts), taken)]


def family(indices: Iterable[Term], body: Term) -> Term:
    return lam((index.data for index in indices), body)


def build(
    sorts: Iterable[Sort], entry: Callable[..., Term], *uses: Term, columns: int = 0
) -> Array:
    indices = dummies(sorts, *uses)
    return Array(family(indices, entry(*indices)), columns)


def summed(indices: Sequence[Term], body: Term, op: str = "sum") -> Term:
    return Term(op, (family(indices, body),)) if indices else body


def _sized(x: Array, like: Array) -> Array:
    """A multiple of the identity, with the size of another matrix."""
    if not x.identity or like.identity:
        return x
    n = like.columns
    if not n or like.sorts[:n] != like.sorts[n:]:
        raise Unreadable("the identity matrix is added to something that is not square")

    def entry(*at: Term) -> Term:
        same = reduce(mul, (Indicator(Eq(i, j)) for i, j in zip(at[:n], at[n:], strict=True)))
        return same if x.term is lift(1) else x.term * same

    return build(like.sorts, entry, x.term, columns=n)


def aligned(x: Array, y: Array) -> tuple[Array, Array]:
    """Two arrays of one shape. A number, or V beside Q, is repeated along the missing indices."""
    x, y = _sized(x, y), _sized(y, x)
    short, long = sorted((x, y), key=lambda array: len(array.sorts))
    n = len(short.sorts)
    if short.sorts == long.sorts:
        return x, y
    gradient = Parameters in long.sorts and short.term is not lift(0)
    if long.sorts[:n] != short.sorts or gradient or (long.columns and long.rows and n):
        raise Unreadable("two parts of the formula have different shapes")
    wide = build(long.sorts, lambda *at: short.at(at[:n]), short.term, columns=long.columns)
    return (wide, y) if short is x else (x, wide)


def combine(op: str, x: Array, y: Array) -> Array:
    """An operation entry by entry."""
    if op in ("mul", "div") and not y.sorts and not y.identity:
        return replace(x.map(lambda entry: Term(op, (entry, y.term))), identity=x.identity)
    x, y = aligned(x, y)
    result = build(x.sorts, lambda *at: Term(op, (x.at(at), y.at(at))), x.term, y.term)
    return Array(result.term, x.columns, x.identity)


def times(x: Array, y: Array) -> Array:
    """What two things written side by side mean."""
    if not x.sorts:
        if x.identity and x.term is lift(1) and y.sorts:
            return y
        scaled = build(y.sorts, lambda *at: x.term * y.at(at), x.term, y.term, columns=y.columns)
        return replace(scaled, identity=not y.sorts and (x.identity or y.identity))
    if not y.sorts:
        return combine("mul", x, Array(y.term))
    if not x.columns and not y.rows:
        return _product(x, y, 0)
    if not x.columns and (y.columns or Parameters in x.sorts):
        x = transposed(x)
    if not x.columns:
        return combine("mul", x, y)
    if x.sorts[x.rows :] != y.sorts[: y.rows]:
        raise Unreadable("the sizes in a product of matrices do not fit")
    return _product(x, y, x.columns)


def _product(x: Array, y: Array, shared: int) -> Array:
    kept = len(x.sorts) - shared
    indices = dummies((*x.sorts, *y.sorts[shared:]), x.term, y.term)
    rows, inner, columns = indices[:kept], indices[kept : len(x.sorts)], indices[len(x.sorts) :]
    entry = summed(inner, x.at([*rows, *inner]) * y.at([*inner, *columns]))
    return Array(family([*rows, *columns], entry), y.columns)


def transposed(x: Array) -> Array:
    if not x.sorts:
        raise Unreadable("something that is not known to be a vector is transposed")
    at = dummies(x.sorts, x.term)
    return Array(family([*at[x.rows :], *at[: x.rows]], x.at(at)), x.rows)


def power(x: Array, exponent: Term) -> Array:
    inverts = exponent.op == "neg" and exponent.args[0] is lift(1)
    if not (x.rows and x.columns):
        if Parameters in x.sorts:
            raise Unreadable("a power of a vector is not understood")
        return x.map(lambda entry: 1 / entry if inverts else entry**exponent)
    if x.columns == 2 and inverts:
        return _inverse_on_pairs(x)
    return Array(Inverse(x.term) if inverts else MatrixPower(x.term, exponent), 1)


def factors_of(term: Term) -> list[Term]:
    return [f for arg in term.args for f in factors_of(arg)] if term.op == "mul" else [term]


def _inverse_on_pairs(x: Array) -> Array:
    """(I − UW)⁻¹ = I + U(I − WU)⁻¹W, where U leads from pairs to states and W back to pairs."""
    s, a, y, b = at = dummies(x.sorts, x.term)
    entry, one = x.at(at), Array(lift(1), identity=True)
    if entry.op != "sub" or entry.args[0] is not _sized(one, x).at(at):
        raise Unreadable("on state-action pairs, only the inverse of I − γP is understood")
    parts = factors_of(entry.args[1])
    back = [part for part in parts if b.data in part.free]
    if not back or any({s.data, a.data} & part.free for part in back):
        raise Unreadable("on state-action pairs, only the inverse of I − γP is understood")
    onward = Array(family([s, a, y], reduce(mul, (p for p in parts if p not in back))), 1)
    weights = Array(family([y, b], reduce(mul, back)))
    loop = Array(family([s, y], summed([a], weights.at([s, a]) * onward.at([s, a, y]))), 1)
    through = times(onward, power(combine("sub", one, loop), -lift(1)))
    same = Indicator(Eq(s, y)) * Indicator(Eq(a, b))
    return Array(family(at, same + through.at([s, a, y]) * weights.at([y, b])), 2)
