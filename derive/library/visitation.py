"""Where a policy spends its time: discounted, and over a finite horizon."""

from __future__ import annotations

from sympy import oo

from ..claim import Claim
from ..definitions import J_H, J, P_pi, d, d_H, r_mean, rho
from ..notation import And, Chain, Eq, Family, Mean, Sum, define
from ..rules.planning import flow
from ..symbols import Actions, E, H, Pr, States, a, action, gamma, mu, pi, s, s1, state, t
from ..terms import Term
from .entry import Origin, Topic
from .letters import h
from .sources import BEYOND, section, slide

topic = Topic("Visitation")

f = Family("f", States, Actions)
d_from = define(
    "d_from",
    r"d_{#pi}(#s' \mid #s)",
    [pi],
    [s, s1],
    (1 - gamma) * Sum(gamma**t * Pr[pi](Eq(state(t), s1) | Eq(state(0), s)), (t, 0, oo)),
)

topic.theorem(
    "flow-equation",
    "The flow equation",
    BEYOND,
    Claim(Eq(rho[pi](s1), flow(mu(s1), gamma, Sum(rho[pi](s) * P_pi[pi](s, s1), s)))),
)
topic.lemma("visitation-mass", Claim(And(rho[pi](s) >= 0, Eq(Sum(rho[pi](s), s), 1 / (1 - gamma)))))
topic.theorem(
    "visitation-discounted",
    "The factor 1 − γ makes the visitation a distribution",
    section("3.2"),
    Claim(
        And(
            Eq(Sum(gamma**t, (t, 0, oo)), 1 / (1 - gamma)),
            Eq(Sum(d[pi](s), s), 1),
            Eq(d[pi](s1), Mean(d_from[pi](s, s1), (s, mu(s)))),
        )
    ),
    Origin.ANSWER,
)
topic.theorem(
    "visitation-expectation",
    "A discounted sum is a mean over the visitation",
    section("3.2"),
    Claim(
        Eq(
            E[pi](Sum(gamma**t * f(state(t), action(t)), (t, 0, oo))),
            Mean(f(s, a), (s, d[pi](s)), (a, pi(a | s))) / (1 - gamma),
        )
    ),
)
topic.theorem(
    "objective-visitation",
    "The objective in terms of the visitation",
    slide("Measure the equality of a policy πθ"),
    Claim(
        Chain(
            J[pi],
            Sum(rho[pi](s) * Sum(pi(a | s) * r_mean(s, a), a), s),
            Mean(r_mean(s, a), (s, d[pi](s)), (a, pi(a | s))) / (1 - gamma),
        )
    ),
)
topic.pitfall(
    "pitfall-visitation-horizon",
    "The finite-horizon visitation, as printed",
    section("3.1"),
    Claim(Eq(Sum(Sum(Pr[pi](Eq(state(h), s)), (h, 0, H)) / H, s), 1)),
    Origin.MISPRINT,
    why="The sum from 0 to H has H + 1 terms, so the mass is (H + 1)/H.",
    repair="Stop the sum at H − 1.",
    repaired_by=("visitation-finite-horizon",),
)
topic.theorem(
    "visitation-finite-horizon",
    "The visitation over a finite horizon",
    section("3.1"),
    Claim(
        And(
            Eq(Sum(d_H[pi](s), s), 1),
            Eq(J_H[pi], H * Mean(r_mean(s, a), (s, d_H[pi](s)), (a, pi(a | s)))),
        )
    ),
    Origin.REPAIRED,
    note="The average runs over h = 0, …, H − 1.",
)


def visit(time: Term) -> Term:
    return Pr[pi](And(Eq(state(time), s), Eq(action(time), a)))


topic.theorem(
    "visitation-sampling",
    "Stopping at random draws from the visitation",
    section("3.2"),
    Claim(
        And(
            Eq(Sum(gamma**t * (1 - gamma), (t, 0, oo)), 1),
            Eq(Sum(gamma**t * (1 - gamma) * visit(t), (t, 0, oo)), d[pi](s) * pi(a | s)),
            Eq(Sum(visit(h) / H, (h, 0, H - 1)), d_H[pi](s) * pi(a | s)),
        )
    ),
    Origin.ANSWER,
    note="Going on t times and then stopping has the chance γ^t(1 − γ). "
    "Over a horizon H, each step has the chance 1/H.",
)
