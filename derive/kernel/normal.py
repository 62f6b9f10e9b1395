"""From a term to its normal form, and the conditions under which the two are equal.

Here every operator is total: 1/0 is 0, and any other undefined term is some fixed number.
`defined.py` asks separately that a claim never leans on such a value.
"""

from __future__ import annotations

from collections.abc import Collection
from fractions import Fraction
from functools import cache

from ..signature import RELATIONS
from ..sorts import TIME, Variable, is_index
from ..terms import Term, entrywise, forall, fresh_copies, in_order, lam, lift, unfold, var
from . import calculus, paths, ranges, series, templates
from .atoms import (
    DELTAS,
    Atom,
    Form,
    Index,
    KernelError,
    comparison,
    form,
    head,
    inside,
    natural,
    rename,
    term_of,
    time,
)
from .logic import implies, plain
from .polynomial import (
    Poly,
    add,
    closed,
    constant,
    indices_in,
    multiply,
    opened,
    scale,
    single,
    written,
)

MAX_UNROLLED = 64  # The largest constant exponent, and the longest constant range, written out.
_TIME_AS_NUMBER = head(lam((Variable("n", TIME),), var(Variable("n", TIME))))


@cache
def normal(term: Term) -> tuple[Poly, tuple[Term, ...]]:
    """A number's normal form, and the statements that make it valid."""
    reader = Reader(term)
    return reader.translate(term), reader.closed_needs(term)


def _unrolled(count: int) -> range:
    if count > MAX_UNROLLED:
        raise KernelError(f"{count} terms are too many to write out")
    return range(count)


class Reader:
    """Translates one node, collecting in `needs` the conditions of all that it rewrites."""

    def __init__(self, term: Term) -> None:
        self.taken = set(term.free)
        self.needs: list[Term] = []

    def poly(self, term: Term) -> Poly:
        poly, needs = normal(term)
        self.needs += needs
        return poly

    def closed_needs(self, term: Term) -> tuple[Term, ...]:
        needs = (forall(in_order(x.free - term.free), x) for x in dict.fromkeys(self.needs))
        return tuple(dict.fromkeys(needs))

    def fresh(self, *variables: Variable) -> list[Term]:
        """Variables not yet in use. A condition on one of them must hold for all its values."""
        copies = fresh_copies(variables, self.taken)
        self.taken.update(copies)
        return list(map(var, copies))

    def in_use(self) -> list[Index]:
        return [(head(var(v)), ()) for v in self.taken if is_index(v.sort)]

    def index(self, term: Term) -> Index:
        if term.op == "num":
            return time(int(term.data), {})
        if term.op == "mul":
            factor, other = sorted(term.args, key=lambda arg: arg.op != "num")
            return time(*form((self.index(other), int(factor.data))))
        if signs := {"add": (1, 1), "sub": (1, -1), "neg": (-1,)}.get(term.op):
            return time(*form(*zip(map(self.index, term.args), signs, strict=True)))
        return self.index(unfold(term)) if term.op == "defined" else templates.atom(self, term)

    def form(self, term: Term) -> Form:
        return form((self.index(term), 1))

    def opaque(self, op: str, *args: Term) -> Poly:
        return single(templates.atom(self, Term(op, args)))

    def translate(self, term: Term) -> Poly:
        if term.sort == TIME:
            number, weights = self.form(term)
            parts = (scale(single((_TIME_AS_NUMBER, (x,))), w) for x, w in weights.items())
            return add(constant(number), *parts)
        match term.op, term.args:
            case "num", _:
                return constant(term.data)
            case "add", (x, y):
                return add(self.poly(x), self.poly(y))
            case "sub", (x, y):
                return add(self.poly(x), scale(self.poly(y), -1))
            case "neg", (x,):
                return scale(self.poly(x), -1)
            case "mul", (x, y):
                return multiply(self.poly(x), self.poly(y))
            case "div", (x, y):
                return multiply(self.poly(x), self.reciprocal(y))
            case "pow", (x, y) if y.sort == TIME:
                return self.power(x, self.form(y))
            case "pow", (x, y) if y.op == "num" and y.data == Fraction(1, 2):
                return self.opaque("sqrt", x)
            case "abs", (x,):
                lead, unit = _monic(self.poly(x))
                return scale(
                    self.opaque("abs", unit) if unit.op != "num" else constant(1), abs(lead)
                )
            case "exp", (x,):
                return multiply(*(self.exponential({m: w}) for m, w in self.poly(x).items()))
            case "log", (x,) if self.poly(x) == constant(1):
                return {}
            case "log", (x,) if x.op == "product":
                (f, first, last), (step,) = x.args, self.fresh(*x.args[0].data)
                self.needs.append(implies(first + step <= last, f(first + step) > 0))
                return self.poly(Term("partial_sum", (entrywise("log", f), first, last)))
            case "indicator", (statement,):
                return self.indicator(plain(statement))
            case "defined", _ if term.data.inline:
                return self.poly(unfold(term))
            case "sum" | "mean", families:
                indices = self.fresh(*families[0].data)
                body = multiply(*(self.poly(family(*indices)) for family in families))
                return self.total(list(map(self.index, indices)), body)
            case "series" | "partial_sum", (f, first, *last):
                (step,) = self.fresh(*f.data)
                within = [self.indicator(first + step <= end) for end in last]
                body = multiply(self.poly(f(first + step)), *within)
                self.needs += series.convergence(self.index(step), body, self.in_use())
                return self.total([self.index(step)], body)
            case "product", (f, first, last):
                return self.product(f, first, self.form(last - first + 1))
            case "min", (f,):
                return self.poly(-Term("max", (-f,)))
            case "max", (f,) if len(f.data) > 1:
                rest = Term("max", (lam(f.data[1:], f.args[0]),))
                return self.opaque("max", lam(f.data[:1], rest))
            case "inverse", args:
                return self.opaque("pinv", *args)
            case "matrix_power", (matrix, n, i, j) if natural(*self.form(n)):
                return self.matrix_power(matrix, self.form(n), i, j)
            case "expect", _:
                return paths.expectation(self, term)
            case "derivative", _:
                return calculus.derivative(self, term)
            case "foreign", _:
                raise KernelError(f"{term} is outside the language")
        return single(templates.atom(self, term))

    def reciprocal(self, term: Term) -> Poly:
        """With 1/0 = 0, the reciprocal of a product is the product of the reciprocals."""
        match term.op, term.args:
            case "mul", (x, y):
                return multiply(self.reciprocal(x), self.reciprocal(y))
            case "div", (x, y):
                return multiply(self.reciprocal(x), self.poly(y))
            case "pow", (x, y) if y.op == "num" and y.sort == TIME and y.data >= 0:
                return multiply(*(self.reciprocal(x) for _ in _unrolled(int(y.data))))
        lead, unit = _monic(self.poly(term))
        if unit.op == "num":
            return constant(lead and 1 / lead)
        splits = unit.op in ("mul", "div")
        return scale(
            self.reciprocal(unit) if splits else self.opaque("div", lift(1), unit), 1 / lead
        )

    def exponential(self, poly: Poly) -> Poly:
        lead, unit = _monic(poly)
        value = self.opaque("exp", abs(lead) * unit)
        return value if lead > 0 else self.reciprocal(written(value))

    def power(self, base: Term, exponent: Form) -> Poly:
        number, weights = exponent
        if not weights:
            factor = self.poly(base) if number >= 0 else self.reciprocal(base)
            return multiply(*(factor for _ in _unrolled(abs(number))))
        if not natural(*exponent):
            return self.opaque("pow", base, term_of(time(*exponent)))
        poly = self.poly(base)
        bases = [base]
        if len(poly) == 1:
            ((monomial, weight),) = poly.items()
            bases = [lift(weight)] * (weight != 1) + [
                written({(b,): Fraction(1)}) for b in monomial
            ]
        times = [term_of(x) for x, weight in weights.items() for _ in _unrolled(weight)]
        powers = (self.opaque("pow", factor, x) for factor in bases for x in times)
        return multiply(self.power(base, (number, {})), *powers)

    def product(self, f: Term, first: Term, length: Form) -> Poly:
        number, weights = length
        if natural(-number, {x: -w for x, w in weights.items()}):
            return constant(1)
        whole = term_of(time(0, weights))
        if number > 0 and natural(*length):
            last = (self.poly(f(first + whole + n)) for n in _unrolled(number))
            return multiply(self.product(f, first, (0, weights)), *last)
        (step,) = self.fresh(*f.data)
        shifted = lam((step.data,), written(self.poly(f(first + step))))
        return self.opaque("product", shifted, lift(0), whole + (number - 1))

    def matrix_power(self, matrix: Term, exponent: Form, i: Term, j: Term) -> Poly:
        number, weights = exponent
        if not number:
            if not weights:
                return self.indicator(Term("eq", (i, j)))
            return self.opaque("matrix_power", matrix, term_of(time(*exponent)), i, j)
        (middle,) = self.fresh(matrix.data[1])
        rest = self.matrix_power(matrix, (_unrolled(number)[-1], weights), middle, j)
        return self.total([self.index(middle)], multiply(self.poly(matrix(i, middle)), rest))

    def indicator(self, statement: Term) -> Poly:
        """The indicator of a statement in plain form."""
        op, args = statement.op, statement.args
        if op == "and":
            return multiply(*map(self.indicator, args))
        if op in ("implies", "ne") or (op == "lt" and not all(x.sort == TIME for x in args)):
            return add(constant(1), scale(self.indicator(plain(~statement)), -1))
        if op not in RELATIONS:
            return self.opaque("indicator", statement)
        if all(x.sort == TIME for x in args):
            number, weights = self.form(args[1] - args[0])
            if op == "eq":
                return _is_zero(number, weights)
            return _is_positive(number + (op == "le"), weights)
        if is_index(args[0].sort) and args[0].sort != TIME:
            pair = tuple(sorted(map(self.index, args)))
            return (
                single((comparison("eq", args[0].sort), pair))
                if pair[0] != pair[1]
                else constant(1)
            )
        lead, unit = _monic(self.poly(args[1] - args[0]))
        if unit.op == "num":
            return constant(lead == 0 or (op == "le" and lead > 0))
        side = unit if op == "eq" or lead > 0 else written(self.poly(-unit))
        return self.opaque("indicator", Term(op, (lift(0), side)))

    def total(self, variables: Collection[Index], poly: Poly) -> Poly:
        """The sum over some variables. The caller has seen to it that a series converges."""
        parts, taken = [], [*variables, *self.in_use()]
        for monomial, weight in poly.items():
            moved = tuple(b for b in monomial if not indices_in(b).isdisjoint(variables))
            kept = tuple(b for b in monomial if indices_in(b).isdisjoint(variables))
            inner, atoms = opened(moved, taken)
            parts.append(multiply({kept: weight}, self.summed([*variables, *inner], atoms)))
        return add(*parts)

    def summed(self, variables: list[Index], atoms: list[Atom]) -> Poly:
        """A sum of a product of atoms, with each [i = j] that fixes a variable used up."""
        for atom in (atom for atom in atoms if atom[0] in DELTAS):
            for one, other in (atom[1], atom[1][::-1]):
                if one in variables and one != other and one not in inside(other):
                    moved = (self.poly(term_of(rename(x, {one: other}))) for x in atoms)
                    return self.total([v for v in variables if v != one], multiply(*moved))
        simpler = ranges.simplified(self, variables, atoms)
        return {closed(variables, atoms): Fraction(1)} if simpler is None else simpler


def _monic(poly: Poly) -> tuple[Fraction, Term]:
    """A polynomial as a number times a term whose first coefficient is 1."""
    lead = poly[min(poly)] if poly else Fraction(0)
    return lead, written(scale(poly, 1 / lead) if poly else constant(1))


def _sides(number: int, weights: dict[Index, int]) -> tuple[Index, Index]:
    """What a sum of times takes away and what it adds: two times that are at least 0."""
    minus = time(max(-number, 0), {x: -w for x, w in weights.items() if w < 0})
    return minus, time(max(number, 0), {x: w for x, w in weights.items() if w > 0})


def _is_zero(number: int, weights: dict[Index, int]) -> Poly:
    delta = comparison("eq", TIME)
    if natural(number, weights) or natural(-number, {x: -w for x, w in weights.items()}):
        zeros = (single((delta, (time(0, {}), x))) for x in weights)
        return {} if number else multiply(*zeros)
    return single((delta, tuple(sorted(_sides(number, weights)))))


def _is_positive(number: int, weights: dict[Index, int]) -> Poly:
    """[L + c > 0], as [L > 0] and the cases L = 0, −1, ..., so that ranges peel by themselves."""
    if natural(number - 1, weights):
        return constant(1)
    if natural(-number, {x: -w for x, w in weights.items()}):
        return {}
    if not number:
        return single((comparison("lt", TIME), _sides(0, weights)))
    edge = [_is_zero(n if number > 0 else -n - 1, weights) for n in _unrolled(abs(number))]
    return add(_is_positive(0, weights), scale(add(*edge), 1 if number > 0 else -1))
