"""All that the kernel takes on trust. Each holds for any values of its variables.

None mentions an MDP. `CLASSICAL` holds the limit theorems; a proof that uses one says so.
"""

from __future__ import annotations

from ..notation import (
    And,
    ArgMax,
    Eq,
    Exists,
    Family,
    ForAll,
    Grad,
    Identity,
    Implies,
    Index,
    Indicator,
    Lambda,
    MatrixPower,
    Max,
    Ne,
    PseudoInverse,
    RelativeEntropy,
    Size,
    Smooth,
    Sum,
    Transpose,
    exp,
    log,
    sqrt,
)
from ..sorts import PROP, TIME, IndexSet
from ..terms import Term

SET = IndexSet("I")
x, y, c = Family("x"), Family("y"), Family("c")
i, m, n = Index("i", SET), Index("m", TIME), Index("n", TIME)
f, u, v, M = Family("f", SET), Family("u", SET), Family("v", SET), Family("M", SET, SET)
fact, holds = Family("fact", values=PROP), Family("holds", TIME, values=PROP)
T = Family("T", f.sort, SET)
pick = Family("pick", TIME, SET, values=IndexSet("J"))
score, F = Family("score", Lambda(i, pick(0, i)).sort), Family("F", f.sort)
_plus = PseudoInverse(M)

AXIOMS: dict[str, Term] = {
    "square": x * x >= 0,
    "antisymmetry": Implies(And(x <= y, y <= x), Eq(x, y)),
    "reciprocal": Implies(Ne(x, 0), Eq(x * (1 / x), 1)),
    "abs-nonnegative": Implies(x >= 0, Eq(abs(x), x)),
    "abs-nonpositive": Implies(x <= 0, Eq(abs(x), -x)),
    "sqrt": Implies(x >= 0, And(sqrt(x) >= 0, Eq(sqrt(x) * sqrt(x), x))),
    "exp-positive": exp(x) > 0,
    "log-exp": Eq(log(exp(x)), x),
    "exp-log": Implies(x > 0, Eq(exp(log(x)), x)),
    "log-product": Implies(And(x > 0, y > 0), Eq(log(x * y), log(x) + log(y))),
    "entropy-finite": Implies(And(x >= 0, y > 0), Eq(RelativeEntropy(x, y), x * (log(x) - log(y)))),
    "entropy-zero": Eq(RelativeEntropy(0, y), 0),
    "entropy-bound": Implies(
        And(x >= 0, y >= 0), RelativeEntropy(x, y) >= x - y + 3 * (x - y) ** 2 / (2 * (x + 2 * y))
    ),
    "indicator-true": Implies(fact, Eq(Indicator(fact), 1)),
    "indicator-false": Implies(~fact, Eq(Indicator(fact), 0)),
    "max-bound": f(i) <= Max(f(i), i),
    "max-attained": Eq(Max(f(i), i), f(ArgMax(f(i), i))),
    "nonempty": Size(SET) >= 1,
    "natural": n >= 0,
    "discrete": Implies(m < n, m + 1 <= n),
    "archimedes": Exists(n, x <= n),
    "pigeonhole": Exists(
        (m, n), Eq(score(Lambda(i, pick(m + n + 1, i))), score(Lambda(i, pick(m, i))))
    ),
    "induction": Implies(And(holds(0), ForAll(n, Implies(holds(n), holds(n + 1)))), holds(n)),
    "power-sum": Eq(MatrixPower(M, m + n), MatrixPower(M, m) @ MatrixPower(M, n)),
    "penrose": And(
        Eq(M @ _plus @ M, M),
        Eq(_plus @ M @ _plus, _plus),
        Eq(Transpose(M @ _plus), M @ _plus),
        Eq(Transpose(_plus @ M), _plus @ M),
    ),
    "square-inverse": Implies(Eq(_plus @ M, Identity(SET)), Eq(M @ _plus, Identity(SET))),
}

_within = Implies(abs(u - v) <= y, ForAll(i, abs(T(u, i) - T(v, i)) <= c * y))
_j, _length = Index("j", SET), Sum(v(i) * v(i), i)
_first = F(u + v) - F(u) - Sum(Grad(F(u), u(i)) * v(i), i)
_second = _first - Sum(v(i) * Grad(F(u), u(i), u(_j)) * v(_j), i, _j) / 2
_close = Implies(_length <= x, And(abs(_first) <= c * _length, abs(_second) <= y * _length))
samples, weights = Family("samples", TIME), Family("weights", TIME)
_mass = Sum(weights(m), (m, 0, n))
CLASSICAL: dict[str, Term] = {
    "the law of large numbers": Implies(
        And(Eq(samples, c * weights), ForAll(n, _mass <= y), _mass > 0),
        Term("estimates", (samples, weights, c)),
    ),
    "Taylor's theorem": Implies(
        And(Smooth(F(u), u), y > 0), Exists((c, x), And(x > 0, ForAll(v, _close)))
    ),
    "Banach's fixed-point theorem": Implies(
        And(c >= 0, c < 1, ForAll((u, v, y), _within)), Exists(f, ForAll(i, Eq(f(i), T(f, i))))
    ),
}
