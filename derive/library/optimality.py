"""Optimal values and policies, and the backups that find them."""

from __future__ import annotations

from ..claim import Claim
from ..definitions import Q_star, V_star
from ..notation import Eq, Max, Sum
from ..rules.planning import backup
from ..symbols import P, a, a1, gamma, r, s, s1
from .entry import Topic
from .sources import slide

topic = Topic("Optimal values")

topic.theorem(
    "bellman-optimality-v",
    "The Bellman optimality equation for V",
    slide("Bellman Optimal Equation"),
    Claim(Eq(V_star(s), Max(Sum(P(s1 | s, a) * backup(r(s, a, s1), gamma, V_star(s1)), s1), a))),
    note="V* is defined as the supremum of V^π over all policies.",
)
topic.theorem(
    "bellman-optimality-q",
    "The Bellman optimality equation for Q",
    slide("Bellman Optimal Equation"),
    Claim(
        Eq(
            Q_star(s, a),
            Sum(P(s1 | s, a) * backup(r(s, a, s1), gamma, Max(Q_star(s1, a1), a1)), s1),
        )
    ),
    note="Q* is defined as the supremum of Q^π over all policies.",
)
