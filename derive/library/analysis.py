"""General facts about means and matrices. None is an entry: later proofs use them."""

from __future__ import annotations

from ..claim import Claim
from ..notation import And, Eq, Family, ForAll, Implies, MatrixPower, Max, Min, Sum
from ..sorts import TIME
from ..symbols import Outcomes, States, gamma, p, s, s1, t, x
from .entry import Topic
from .letters import c, norm, v

topic = Topic("Analysis")

f, other = Family("f", Outcomes), Family("g", Outcomes)
M = Family("M", States, States, kind="distribution")
sequence = Family("x", TIME)
stepped = Sum(M(s, s1) * v(s1), s1)

topic.lemma(
    "mean-between-extremes",
    Claim(And(Min(f(x), x) <= Sum(p(x) * f(x), x), Sum(p(x) * f(x), x) <= Max(f(x), x))),
)
topic.lemma(
    "maximum-is-nonexpansive",
    Claim(abs(Max(f(x), x) - Max(other(x), x)) <= norm(f(x) - other(x), x)),
)
topic.lemma("mean-square", Claim(Sum(p(x) * f(x), x) ** 2 <= Sum(p(x) * f(x) ** 2, x)))
topic.lemma(
    "stochastic-powers",
    Claim(And(MatrixPower(M, t)(s, s1) >= 0, Eq(Sum(MatrixPower(M, t)(s, s1), s1), 1))),
)
topic.lemma(
    "maximum-principle",
    Claim(Implies(ForAll(s, v(s) <= c + gamma * stepped), v(s) <= c / (1 - gamma))),
)
topic.lemma(
    "geometric-decay",
    Claim(sequence(t) <= gamma**t * sequence(0), given=[sequence(t + 1) <= gamma * sequence(t)]),
)
