"""General facts about quadratic forms and inverses. None is an entry: later proofs use them."""

from __future__ import annotations

from ..claim import Claim, Have, Use
from ..definitions import dot, quadratic
from ..notation import And, Eq, Family, ForAll, Identity, Implies, PseudoInverse, Sum, Transpose
from ..symbols import Outcomes, Parameters, i, x
from .entry import Topic
from .letters import Delta, c, delta, w

topic = Topic("Algebra")

number, f = Family("x"), Family("f", Outcomes)
weight = Family("weight", Outcomes, kind="nonnegative", latex="w")
M, target = Family("M", Parameters, Parameters), Family("g", Parameters)
semidefinite = Family("F", Parameters, Parameters, kind="positive semidefinite")
definite = Family("F", Parameters, Parameters, kind="positive definite")
scale = Family("c", kind="positive")
vector = Family("x", Parameters)

topic.lemma(
    "vanishing-squares",
    Claim(
        Eq(weight(x) * f(x), 0),
        given=[Sum(weight(x) * f(x) ** 2, x) <= 0],
        by=[weight(x) * f(x) ** 2 <= 0, Use("square-vanishes", {number: weight(x) * f(x)})],
    ),
)
topic.lemma(
    "vanishing-vector",
    Claim(Eq(w(i), 0), given=[Sum(w(i) ** 2, i) <= 0], by=[Use("square-vanishes", {number: w(i)})]),
)
topic.lemma(
    "least-norm-solution",
    Claim(Eq(dot(w, PseudoInverse(M) @ target), 0), given=[Eq(M @ w, 0)]),
)
_residual = target - M @ (PseudoInverse(M) @ target)
_flat = ForAll(w, Implies(Eq(M @ w, 0), Eq(dot(target, w), 0)))
topic.lemma(
    "range-of-symmetric",
    Claim(
        Eq(M @ (PseudoInverse(M) @ target), target),
        given=[Eq(M, Transpose(M)), _flat],
        by=[
            Eq(M @ _residual, 0),
            Have(Eq(dot(target, _residual), 0), (Use(_flat, {w: _residual}),)),
            Eq(dot(_residual, _residual), 0),
            Use("vanishing-vector", {w: _residual}),
        ],
    ),
)
topic.lemma(
    "definite-is-invertible",
    Claim(
        Eq(PseudoInverse(definite) @ definite, Identity(Parameters)),
        by=[ForAll(vector, Implies(Eq(definite @ vector, 0), Eq(vector, 0)))],
    ),
)
_off = Delta - c * w
topic.lemma(
    "completed-square",
    Claim(
        Eq(
            quadratic(M, _off),
            quadratic(M, Delta) - 2 * c * dot(target, Delta) + c**2 * dot(target, w),
        ),
        given=[Eq(M, Transpose(M)), Eq(M @ w, target)],
    ),
)
_step, _within = scale * w, quadratic(M, Delta) <= delta
topic.lemma(
    "best-step-in-ellipsoid",
    Claim(
        And(
            Eq(quadratic(M, _step), delta),
            Implies(_within, dot(target, Delta) <= dot(target, _step)),
            Implies(
                _within & (dot(target, Delta) >= dot(target, _step)),
                quadratic(M, Delta - _step) <= 0,
            ),
        ),
        given=[
            Eq(M, Transpose(M)),
            Eq(M @ w, target),
            Eq(scale**2 * dot(target, w), delta),
            quadratic(M, Delta - _step) >= 0,
        ],
        by=[Use("completed-square", {c: scale})],
    ),
)
