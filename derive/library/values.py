"""Returns, values and the Bellman equations of one policy."""

from __future__ import annotations

from ..claim import Claim
from ..definitions import A, G, P_pi, Q, V, r_max, r_mean, reward
from ..notation import And, Eq, Family, Indicator, Product, Sum
from ..rules.planning import backup
from ..sorts import TIME
from ..symbols import E, P, States, a, a1, gamma, k, pi, r, s, s1, state, t
from .entry import Origin, Topic
from .sources import slide

topic = Topic("Returns and values")

history = Family("history", TIME, values=States, latex="x")

topic.theorem(
    "markov-property",
    "The states form a Markov chain",
    slide("Markov Property"),
    Claim(
        Eq(
            E[pi](Product(Indicator(Eq(state(k), history(k))), (k, 0, t + 1))),
            E[pi](Product(Indicator(Eq(state(k), history(k))), (k, 0, t)))
            * P_pi[pi](history(t), history(t + 1)),
        )
    ),
    note="The probability of the history so far is multiplied out, so it may be 0.",
)
topic.theorem(
    "return-recursion",
    "The return, one step at a time",
    slide("Bellman Equation"),
    Claim(Eq(G(t), backup(reward(t), gamma, G(t + 1)))),
)
topic.theorem(
    "return-bounded",
    "Discounting keeps the return bounded",
    slide("Definition"),
    Claim(abs(G(t)) <= r_max / (1 - gamma)),
    Origin.ANSWER,
)
topic.theorem(
    "bellman-v",
    "The Bellman equation for V",
    slide("Bellman Equation"),
    Claim(
        Eq(
            V[pi](s),
            Sum(pi(a | s) * Sum(P(s1 | s, a) * backup(r(s, a, s1), gamma, V[pi](s1)), s1), a),
        )
    ),
)
topic.theorem(
    "value-q-link",
    "V and Q in terms of each other",
    slide("Bellman Equation"),
    Claim(
        And(
            Eq(V[pi](s), Sum(pi(a | s) * Q[pi](s, a), a)),
            Eq(Q[pi](s, a), r_mean(s, a) + gamma * Sum(P(s1 | s, a) * V[pi](s1), s1)),
        )
    ),
    Origin.IMPLICIT,
)
topic.theorem(
    "bellman-q",
    "The Bellman equation for Q",
    slide("Bellman Equation"),
    Claim(
        Eq(
            Q[pi](s, a),
            Sum(
                P(s1 | s, a) * backup(r(s, a, s1), gamma, Sum(pi(a1 | s1) * Q[pi](s1, a1), a1)), s1
            ),
        )
    ),
)
topic.theorem(
    "advantage-zero-mean",
    "A policy's own advantage has mean zero",
    slide("Baseline"),
    Claim(Eq(Sum(pi(a | s) * A[pi](s, a), a), 0)),
    Origin.IMPLICIT,
)
