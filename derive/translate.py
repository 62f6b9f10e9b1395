"""Read SymPy's own objects as terms.

Only an expression's class and arguments are read: nothing here asks SymPy to simplify,
substitute, sum or differentiate. What has no counterpart becomes a `foreign` node.
"""

from __future__ import annotations

from fractions import Fraction
from functools import reduce
from numbers import Integral, Real
from typing import Any

import sympy
from sympy.core.function import AppliedUndef

from .sorts import PROP, REAL, TIME, ClaimError, Function, Variable
from .terms import Term, is_natural, lam, var

_OPERATORS = {
    sympy.Abs: "abs",
    sympy.exp: "exp",
    sympy.log: "log",
    sympy.Eq: "eq",
    sympy.Ne: "ne",
    sympy.Le: "le",
    sympy.Lt: "lt",
    sympy.Ge: "ge",
    sympy.Gt: "gt",
    sympy.And: "and",
    sympy.Or: "or",
    sympy.Not: "not",
    sympy.Implies: "implies",
}
# SymPy's assumptions on a symbol that one of our kinds expresses exactly.
_KINDS = {
    "real": ({}, {"real": True}),
    "positive": ({"positive": True},),
    "nonnegative": ({"nonnegative": True},),
}
_TIME_KINDS = {"real": {"nonnegative": True}, "count": {"positive": True}}
Bound = dict[Any, Term]


class _Foreign(Exception):
    """The expression is outside the language."""


def translate(value: Any, bound: Bound | None = None) -> Term:
    """The term for a number or a SymPy expression. `bound` holds the enclosing sums' indices."""
    if isinstance(value, Term):
        return value
    if isinstance(value, bool | sympy.logic.boolalg.BooleanAtom):
        why = f"a statement that Python or SymPy has already reduced to {value}"
        return Term("foreign", (), why) >= 0
    if not isinstance(value, sympy.Basic | Real):
        raise ClaimError(f"{value!r} is not a mathematical expression; are its indices missing?")
    try:
        return _read(value, bound or {})
    except _Foreign:
        foreign = Term("foreign", (), str(value))
        return foreign if isinstance(value, sympy.Expr | Real) else foreign >= 0


def _read(value: Any, bound: Bound) -> Term:
    def part(arg: Any) -> Term:
        return translate(arg, bound)

    if isinstance(value, Integral | float | sympy.Rational | sympy.Float):
        if not sympy.sympify(value).is_finite:
            raise _Foreign
        return Term("num", (), Fraction(str(value)))
    if isinstance(value, sympy.Symbol):
        return bound[value] if value in bound else var(_symbol(value))
    if isinstance(value, sympy.Indexed | AppliedUndef):
        return _entry(value, bound)
    if isinstance(value, sympy.Add | sympy.Mul):
        op = "add" if isinstance(value, sympy.Add) else "mul"
        return reduce(lambda x, y: Term(op, (x, y)), map(part, value.args))
    if isinstance(value, sympy.Pow):
        base, exponent = map(part, value.args)
        return Term("sqrt", (base,)) if value.exp == sympy.S.Half else base**exponent
    if type(value) in _OPERATORS and not (isinstance(value, sympy.log) and len(value.args) > 1):
        return Term(_OPERATORS[type(value)], tuple(map(part, value.args)))
    if isinstance(value, sympy.Max | sympy.Min):
        from .notation import Max, Min

        return reduce(Max if isinstance(value, sympy.Max) else Min, map(part, value.args))
    if isinstance(value, sympy.KroneckerDelta) and len(value.args) == 2:
        return Term("indicator", (Term("eq", tuple(map(part, value.args))),))
    if isinstance(value, sympy.Piecewise) and value.args[-1].cond is sympy.true:
        result = part(value.args[-1].expr)
        for branch in reversed(value.args[:-1]):
            chosen = Term("indicator", (part(branch.cond),))
            result = chosen * part(branch.expr) + (1 - chosen) * result
        return result
    if isinstance(value, sympy.Sum | sympy.Product):
        return _sum(type(value), value.function, value.limits, bound)
    if isinstance(value, sympy.Derivative) and all(n.is_Integer for _, n in value.variable_count):
        return reduce(derivative, map(part, value.variables), part(value.expr))
    raise _Foreign


def derivative(body: Term, entry: Term) -> Term:
    """∂body/∂entry, where the entry is a number or one entry of a family, such as θ(k)."""
    if entry.op != "var" or entry.sort != REAL:
        raise ClaimError(f"cannot differentiate by {entry}: it is not a real variable")
    return Term("derivative", (lam((entry.data,), body), var(entry.data), *entry.args))


def _kind(given: dict[str, bool]) -> str:
    for kind, options in _KINDS.items():
        if any(given == sympy.Dummy(**option).assumptions0 for option in options):
            return kind
    raise _Foreign


def _symbol(symbol: Any) -> Variable:
    name, latex = _name(symbol), sympy.latex(symbol)
    for kind, option in _TIME_KINDS.items():
        if symbol.assumptions0 == sympy.Dummy(integer=True, **option).assumptions0:
            return Variable(name, TIME, latex, "count" if kind == "count" else "natural")
    return Variable(name, REAL, latex, _kind(symbol.assumptions0))


def _name(symbol: Any) -> str:
    return f"{symbol.name}_{symbol.dummy_index}" if symbol.is_Dummy else symbol.name


def _entry(value: Any, bound: Bound) -> Term:
    """x[i] or f(i): an entry of a family whose domain is read off its arguments."""
    if isinstance(value, sympy.Indexed):
        name, indices, given = _name(value.base.label), value.indices, value.base.assumptions0
    else:
        name, indices = value.name, value.args
        given = sympy.Dummy(**value.func._kwargs).assumptions0
    args = tuple(translate(index, bound) for index in indices)
    if any(arg.sort == PROP for arg in args) or not args:
        raise _Foreign
    # One name must be one family, so f(0) and f(x) cannot be told apart by their arguments.
    if any(arg.sort == REAL for arg in args):
        raise _Foreign
    sort = Function(tuple(arg.sort for arg in args), REAL)
    return Term("var", args, Variable(name, sort, sympy.latex(sympy.Symbol(name)), _kind(given)))


def _sum(kind: type, body: Any, limits: tuple[Any, ...], bound: Bound) -> Term:
    """A SymPy sum or product. Its last limit is the outermost."""
    if not limits:
        return translate(body, bound)
    symbol, first, last = limits[-1]
    if not isinstance(symbol, sympy.Symbol):
        raise _Foreign
    index = Variable(_name(symbol), TIME, sympy.latex(symbol))
    inner = lam((index,), _sum(kind, body, limits[:-1], {**bound, symbol: var(index)}))
    lower = translate(first, bound)
    if not is_natural(lower):
        raise _Foreign
    if last is sympy.oo and kind is sympy.Sum:
        return Term("series", (inner, lower))
    upper = translate(last, bound)
    if upper.sort != TIME:
        raise _Foreign
    return Term("partial_sum" if kind is sympy.Sum else "product", (inner, lower, upper))
