"""Evaluating one policy from another's experience."""

from __future__ import annotations

from ..claim import Claim
from ..definitions import G_n, T_pi, V, Var, reward
from ..notation import And, Eq, Family, Implies, Mean, Ne, Product, Sum
from ..rules.learning import importance_ratio
from ..symbols import E, Outcomes, R, a, a1, action, b, gamma, k, n, p, pi, q, s, state, t, x
from ..terms import Term
from .entry import Origin, Topic
from .letters import at_s, coverage, plain_rewards, q_table, v
from .sources import BEYOND, slide
from .temporal_difference import exact, target

topic = Topic("Off-policy learning")

f = Family("f", Outcomes)
reweighted = Eq(Mean(f(x), (x, p(x))), Mean(importance_ratio(p(x), q(x)) * f(x), (x, q(x))))


def ratio(time: Term) -> Term:
    return importance_ratio(pi(action(time) | state(time)), b(action(time) | state(time)))


def weighted(body: Term) -> Term:
    """The body times the ratios of the n steps from time t."""
    return Product(ratio(t + k), (k, 0, n - 1)) * body


def spread(body: Term) -> Term:
    return Var(body | at_s, under=b)


rewards = Sum(gamma**k * reward(t + k), (k, 0, n - 1))
weighted_return = weighted(G_n(exact, n, t))

topic.pitfall(
    "pitfall-importance-coverage",
    "Importance sampling from any distribution",
    slide("Importance sampling"),
    Claim(reweighted),
    Origin.MISSING_HYPOTHESIS,
    why="An outcome that q never draws is lost, whatever its weight would be.",
    repair="q must be positive wherever p·f is not 0.",
    repaired_by=("importance-sampling",),
)
topic.theorem(
    "importance-sampling",
    "Importance sampling",
    slide("Importance sampling"),
    Claim(reweighted, given=[Implies(Ne(p(x) * f(x), 0), q(x) > 0)]),
    Origin.REPAIRED,
)
topic.theorem(
    "off-policy-td-unbiased",
    "The weighted TD target is the target policy's backup",
    slide("Off-policy version of MC and TD"),
    Claim(Eq(E[b](ratio(t) * target(v) | at_s), T_pi[pi](v, s)), given=[coverage]),
)
topic.theorem(
    "off-policy-mc-unbiased",
    "The weighted return is unbiased",
    slide("Off-policy version of MC and TD"),
    Claim(
        And(
            Eq(E[b](weighted(rewards) | at_s), E[pi](rewards | at_s)),
            Eq(E[b](weighted_return | at_s), V[pi](s)),
        ),
        given=[coverage],
    ),
    note="The episode has n more steps, for any n. One that has ended by then has V^π = 0 at its "
    "last state, so the n-step return is its whole return. Episodes with no bound on their length "
    "are covered only cut off at n steps, with V^π for the rest.",
)
topic.pitfall(
    "pitfall-off-policy-td-variance",
    "Weighted TD always varies less than weighted Monte Carlo",
    slide("Off-policy version of MC and TD"),
    Claim(plain_rewards(spread(ratio(t) * target(v)) <= spread(weighted_return)), given=[coverage]),
    Origin.MISSING_HYPOTHESIS,
    why="The ratio multiplies the table's error, so the target varies even if all returns are 0.",
    repair="With the exact V^π it varies no more, and sometimes just as much.",
    repaired_by=("off-policy-td-variance",),
)
topic.theorem(
    "off-policy-td-variance",
    "The exact weighted TD target varies no more than the weighted return",
    slide("Off-policy version of MC and TD"),
    Claim(
        And(
            spread(ratio(t) * target(exact)) <= spread(weighted_return),
            Eq(spread(ratio(t) * target(exact)), spread(weighted_return).where({n: 1})),
        ),
        given=[coverage],
    ),
    Origin.REPAIRED,
    note="The episode has n more steps, for any n. The two are equal at its last step. Episodes "
    "with no bound on their length are covered only cut off at n steps, with V^π for the rest.",
)
topic.theorem(
    "doubly-robust",
    "The doubly robust estimate is unbiased for any critic",
    BEYOND,
    Claim(
        Eq(
            Mean(
                Sum(pi(a1 | s) * q_table(s, a1), a1)
                + importance_ratio(pi(a | s), b(a | s)) * (R(s, a) - q_table(s, a)),
                (a, b(a | s)),
            ),
            Mean(R(s, a), (a, pi(a | s))),
        ),
        given=[coverage],
    ),
)
