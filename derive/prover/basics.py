"""Everyday facts of general mathematics. Each is proved from the axioms when first used."""

from __future__ import annotations

from math import inf

from ..claim import Cases, Claim, Have, Induction, Square, Use
from ..kernel.axioms import SET, M, c, fact, i, m, n, u, x, y
from ..notation import (
    And,
    Eq,
    Family,
    ForAll,
    Identity,
    Implies,
    Index,
    Indicator,
    Lambda,
    MatrixPower,
    Product,
    PseudoInverse,
    RelativeEntropy,
    Sum,
    exp,
    log,
    sqrt,
)
from ..sorts import TIME
from .clauses import Reason

j = Index("j", SET)


_BY_HINT = inf  # The cost of a fact that no search reaches for by itself.


def _routine(text: str, cost: float = 1.0) -> Reason:
    return Reason(text, routine=True, cost=cost)


def _rewrite(text: str, cost: float = 1.0, sign: int = 0) -> Reason:
    """One that costs more than usual seldom applies, so its premises get little time."""
    patience, reach = 80 if cost <= 1 else 20, 1.0 if sign else inf
    return Reason(text, routine=True, cost=cost, rewrites=sign, patience=patience, reach=reach)


# The axioms that the search applies by itself. A hint may name any other.
SEARCHED_AXIOMS = {
    "reciprocal": _routine("cancelling"),
    "abs-nonnegative": _rewrite("the absolute value", 2.0, -1),
    "abs-nonpositive": _rewrite("the absolute value", 2.0, -1),
    "sqrt": _routine("the square root"),
    "exp-positive": _routine("signs"),
    "log-exp": _rewrite("log inverts exp"),
    "exp-log": _rewrite("exp inverts log"),
    "entropy-finite": _rewrite("definition of relative entropy"),
    "entropy-zero": _routine("0 log 0 = 0"),
    "indicator-true": _rewrite("the indicator", 2.0),
    "indicator-false": _rewrite("the indicator", 2.0),
    "penrose": Reason("the pseudo-inverse", cost=2.0),
}

BASICS: list[tuple[Claim, Reason]] = []


def _basic(name: str, reason: Reason, claim: Claim) -> None:
    BASICS.append((claim.changed(id=name), reason))


_SIGNS = _routine("signs")
_basic("abs-sign", _SIGNS, Claim(abs(x) >= 0, by=[Cases(x >= 0)]))
_basic("abs-bound", Reason("±x ≤ |x|"), Claim(And(x <= abs(x), -x <= abs(x)), by=[Cases(x >= 0)]))
_basic("abs-square", _routine("|x|² = x²"), Claim(Eq(abs(x) ** 2, x**2), by=[Cases(x >= 0)]))
_basic("reciprocal-positive", _SIGNS, Claim(1 / x > 0, [x > 0], by=[Square(1 / x)]))
_basic("reciprocal-sign", _SIGNS, Claim(1 / x >= 0, [x >= 0], by=[Cases(x > 0)]))
_basic(
    "root-positive",
    _SIGNS,
    Claim(
        sqrt(x) > 0,
        [x > 0],
        by=[
            Have(Implies(sqrt(x) <= 0, sqrt(x) > 0), (sqrt(x) * sqrt(x) <= 0,)),
            Cases(sqrt(x) > 0),
        ],
    ),
)
_basic("power-sign", _SIGNS, Claim(x**n >= 0, [x >= 0], by=[Induction(n)]))
_basic("power-positive", _SIGNS, Claim(x**n > 0, [x > 0], by=[Induction(n)]))
_basic(
    "power-below-one",
    _routine("powers of a number below 1", 2.0),
    Claim(x**n <= 1, [x >= 0, x <= 1], by=[Induction(n)]),
)
_basic("indicator-sign", _SIGNS, Claim(Indicator(fact) >= 0, by=[Cases(fact)]))
_basic(
    "indicator-range",
    _routine("an indicator is 0 or 1", 1.5),
    Claim(And(Indicator(fact) <= 1, Eq(Indicator(fact) ** 2, Indicator(fact))), by=[Cases(fact)]),
)
_basic(
    "powers-commute",
    _routine("taking the last step instead of the first"),
    Claim(
        Eq(MatrixPower(M, m + 1), MatrixPower(M, m) @ M),
        by=[Use("power-sum", {n: 1})],
    ),
)
_basic(
    "powers-add",
    _routine("Chapman–Kolmogorov", 1.5),
    Claim(Eq(MatrixPower(M, m + n), MatrixPower(M, m) @ MatrixPower(M, n)), by=[Use("power-sum")]),
)
_basic(
    "matrix-power-sign", _SIGNS, Claim(MatrixPower(M, n)(i, j) >= 0, [M >= 0], by=[Induction(n)])
)
_basic(
    "matrix-power-rows",
    _routine("probabilities sum to 1"),
    Claim(Eq(Sum(MatrixPower(M, n)(i, j), j), 1), [Eq(Sum(M(i, j), j), 1)], by=[Induction(n)]),
)
_plus, _one = PseudoInverse(M), Identity(SET)
_basic(
    "left-inverse",
    Reason("the inverse", cost=0.8, patience=24),
    Claim(
        Eq(_plus @ M, _one),
        [_injective := ForAll(u, Implies(Eq(M @ u, 0), Eq(u, 0)))],
        by=[Use(_injective, {u: Lambda(i, (_plus @ M - _one)(i, j))})],
    ),
)
_basic(
    "right-inverse",
    Reason("the inverse", cost=0.8, patience=24),
    Claim(Eq(M @ _plus, _one), [Eq(_plus @ M, _one)], by=[Use("square-inverse")]),
)
_factor = Family("f", TIME)
_product = Product(_factor(m), (m, 0, n - 1))
_basic("product-sign", _SIGNS, Claim(_product >= 0, [_factor >= 0], by=[Induction(n)]))
_basic("product-positive", _SIGNS, Claim(_product > 0, [_factor > 0], by=[Induction(n)]))
_basic(
    "product-below-one",
    _routine("a product of numbers below 1", 1.5),
    Claim(_product <= 1, [_factor >= 0, _factor <= 1], by=[Induction(n)]),
)
_basic(
    "count-range",
    _routine("counting the terms"),
    Claim(Eq(Sum(1, (m, 0, n - 1)), n), by=[Induction(n)]),
)
_basic(
    "entropy-above-difference",
    Reason("x log(x/y) ≥ x − y", cost=1.5),
    Claim(
        RelativeEntropy(x, y) >= x - y,
        [x >= 0, y >= 0],
        by=[(x - y) ** 2 / (x + 2 * y) >= 0, Use("entropy-bound")],
    ),
)
_basic(
    "log-bound",
    Reason("log x ≤ x − 1", cost=1.5),
    Claim(
        log(x) <= x - 1,
        [x > 0],
        by=[Use("entropy-above-difference", {x: 1, y: x}), Use("entropy-finite", {x: 1, y: x})],
    ),
)
_basic(
    "log-reciprocal",
    _rewrite("the logarithm of a quotient"),
    Claim(
        Eq(log(1 / x), -log(x)),
        [x > 0],
        by=[Eq(log(x * (1 / x)), log(1)), Use("log-product", {y: 1 / x})],
    ),
)
_basic(
    "entropy-as-log",
    _rewrite("definition of relative entropy", 1.5),
    Claim(
        Eq(RelativeEntropy(x, y), x * log(x / y)),
        [x >= 0, Implies(x > 0, y > 0)],
        by=[Cases(x > 0)],
    ),
)
_basic(
    "log-increases",
    Reason("the logarithm increases", cost=2.0, patience=40, reach=1.0),
    Claim(log(x) <= log(y), [x > 0, x <= y], by=[y > 0, x / y <= 1, Use("log-bound", {x: x / y})]),
)
_basic(
    "exp-bound",
    Reason("1 + x ≤ exp x", cost=2.0),
    Claim(1 + x <= exp(x), by=[Use("log-bound", {x: exp(x)})]),
)
_basic(
    "exp-increases",
    Reason("the exponential increases", cost=2.0, patience=40, reach=1.0),
    Claim(
        exp(x) <= exp(y), [x <= y], by=[Use("exp-bound", {x: y - x}), exp(x) <= exp(y - x) * exp(x)]
    ),
)
_basic(
    "squares-compare",
    Reason("comparing squares", cost=_BY_HINT),
    Claim(x <= y, [y >= 0, x * x <= y * y], by=[Cases(x <= y), (x - y) * (x + y) > 0]),
)
_basic(
    "square-vanishes",
    Reason("only 0 has the square 0", cost=_BY_HINT),
    Claim(Eq(x, 0), [x * x <= 0], by=[Eq(x * x, 0), Cases(Eq(x, 0)), Use("reciprocal")]),
)
_basic(
    "root-is-unique",
    Reason("the square root", cost=_BY_HINT),
    Claim(
        Eq(sqrt(x), y),
        [y >= 0, Eq(y * y, x)],
        by=[
            x >= 0,
            Use("squares-compare", {x: sqrt(x)}),
            Use("squares-compare", {x: y, y: sqrt(x)}),
        ],
    ),
)
_basic(
    "entropy-of-itself",
    _rewrite("log 1 = 0"),
    Claim(Eq(RelativeEntropy(x, x), 0), [x >= 0], by=[Cases(x > 0)]),
)
_tangent = 2 * c * x - c**2 * y <= x**2 / y
_basic(
    "tangent-to-quotient",
    Reason("x²/y lies above its tangents", cost=_BY_HINT),
    Claim(
        _tangent,
        [x >= 0, x <= y],
        by=[
            Have(Implies(y > 0, _tangent), ((x - c * y) ** 2 / y >= 0,)),
            Have(Implies(y <= 0, _tangent), (Eq(x, 0), Eq(y, 0))),
            Cases(y > 0),
        ],
    ),
)
