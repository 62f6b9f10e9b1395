"""Derivatives, by linearity and the product and chain rules."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sympy import oo

from ..notation import Eq, Indicator, MatrixPower, PseudoInverse, Sum
from ..sorts import TIME, Variable, domain_of
from ..terms import (
    Term,
    forall,
    fresh_copies,
    head_of,
    is_natural,
    lam,
    lift,
    substitute,
    unfold,
    var,
    variable_of,
)
from .atoms import KernelError, sort_of, term_of
from .logic import all_of
from .polynomial import Poly, add, multiply, opened, scale
from .series import is_fixed_power, limited, varies

if TYPE_CHECKING:
    from .normal import Reader


def derivative(reader: Reader, term: Term) -> Poly:
    f, point, *along = term.args
    (moving,) = reader.fresh(*f.data)
    theta = variable_of(moving)

    def at(x: Term) -> Term:
        return substitute(x, {theta: point})

    def d(x: Term) -> Term:
        return Term("derivative", (lam((theta,), x), point, *along))

    def fixed(*indices: Term) -> bool:
        return all(theta not in index.free for index in indices)

    def slope(atom: Term) -> Poly:
        match atom.op, atom.args:
            case "var", indices if atom.data == theta and fixed(*indices):
                same = (Term("eq", pair) for pair in zip(indices, along, strict=True))
                return reader.indicator(all_of(*same))
            case "exp", (x,):
                return reader.poly(at(atom) * d(x))
            case "log" | "sqrt", (x,):
                reader.needs.append(x > 0)
                return reader.poly(d(x) / at(x if atom.op == "log" else lift(2) * atom))
            case "div", (_, x):
                reader.needs.append(Term("ne", (x, lift(0))))
                return reader.poly(-d(x) * at(atom) * at(atom))
            case "matrix_power", (matrix, n, i, j) if is_natural(n) and fixed(n, i, j):
                k, m, x, y = reader.fresh(Variable("k", TIME), Variable("m", TIME), *matrix.data)
                around = at(MatrixPower(matrix, k)(i, x) * MatrixPower(matrix, m)(y, j))
                inner = around * d(matrix(x, y)) * Indicator(Eq(k + m + 1, n))
                return reader.poly(Sum(inner, (k, 0, oo), (m, 0, oo), x, y))
            case "relative_entropy", (x, y):
                reader.needs += [x > 0 if theta in x.free else x >= 0, y > 0]
                return reader.poly(d(x * (Term("log", (x,)) - Term("log", (y,)))))
        reader.needs.append(Term("smooth", (lam((theta,), atom),)))
        return reader.opaque("derivative", *d(atom).args)

    parts = []
    for monomial, weight in reader.poly(f(moving)).items():
        variables, atoms = opened(monomial, reader.in_use())
        times = {v for v in variables if sort_of(v) == TIME}
        endless = times - limited(times, atoms, set())
        factors = list(map(term_of, atoms))
        for n in (n for n, factor in enumerate(factors) if theta in factor.free):
            # Each derivative of a stochastic matrix's t-th power grows like a polynomial in t.
            if varies(atoms[n], endless) and not is_fixed_power(atoms[n], times):
                raise KernelError(f"a series in {factors[n]} cannot be differentiated term by term")
            others = (reader.poly(at(x)) for x in factors[:n] + factors[n + 1 :])
            parts.append(
                scale(reader.total(variables, multiply(slope(factors[n]), *others)), weight)
            )
    return add(*parts)


def smoothness(f: Term) -> tuple[list[Term], Term | None]:
    """What makes a family of θ smooth: some statements, or the conditions of a derivative."""
    (theta,), body = f.data, f.args[0]
    moving = [arg for arg in body.args if theta in arg.free]
    if body.op == "defined":
        return [Term("smooth", (lam((theta,), unfold(body)),))], None
    if body.op == "derivative" and moving == [body.args[1]] and head_of(moving[0]) == theta:
        return [Term("smooth", body.args[:1])], None
    if body.op in ("matrix_power", "pinv") and moving == [matrix := body.args[0]]:
        pair = fresh_copies(matrix.data, body.free)
        needs = [forall(pair, Term("smooth", (lam((theta,), matrix(*map(var, pair))),)))]
        if body.op == "pinv":  # Cramer's rule, for a matrix that is invertible at every θ.
            one = lam(pair, Indicator(Eq(*map(var, pair))))
            needs.append(forall((theta,), Eq(PseudoInverse(matrix) @ matrix, one)))
        return needs, None
    along = fresh_copies((Variable("i", sort) for sort in domain_of(theta.sort)), body.free)
    return [], Term("derivative", (f, var(theta.fresh(f.free)), *map(var, along)))
