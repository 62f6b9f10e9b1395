"""Targets that bootstrap: one step, n steps and λ."""

from __future__ import annotations

from sympy import oo

from ..claim import Claim
from ..definitions import A, Q, V, reward
from ..notation import Chain, Eq, Index, Sum
from ..rules.learning import td_error
from ..rules.planning import advantage
from ..sorts import TIME
from ..symbols import E, a, action, gamma, lam, pi, s, state, t
from .entry import Topic
from .sources import slide

topic = Topic("Temporal differences")

steps = Index("n", TIME)

topic.theorem(
    "td-error-advantage",
    "The TD error estimates the advantage",
    slide("Estimation of advantage function"),
    Claim(
        Chain(
            E[pi](
                td_error(reward(t), gamma, V[pi](state(t + 1)), V[pi](state(t))) | Eq(state(t), s),
                Eq(action(t), a),
            ),
            advantage(Q[pi](s, a), V[pi](s)),
            A[pi](s, a),
        )
    ),
)
topic.theorem(
    "lambda-weights",
    "The weights of the λ-return sum to 1",
    slide("TD(λ)"),
    Claim(Eq(Sum((1 - lam) * lam ** (steps - 1), (steps, 1, oo)), 1)),
)
