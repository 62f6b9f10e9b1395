"""The reward per step in the long run."""

from __future__ import annotations

from ..claim import Claim
from ..definitions import J_H, J_avg, P_pi, Q, Q_avg, Tends, V_avg, r_pi, reward, stationary
from ..notation import And, Eq, Grad, Implies, Sum
from ..symbols import E, H, P, Pr, R, a, a1, b, i, k, mu, n, pi, pi_theta, s, s1, state, t, theta
from ..terms import Term
from .entry import Origin, Topic
from .letters import m, mixture, norm, plain_rewards, this_state, v
from .sources import slide

topic = Topic("Average reward")

SOURCE = slide("Measure the equality of a policy πθ")


def arrives(policy: Term, time: Term) -> Term:
    return Pr[policy](Eq(state(time), this_state) | Eq(state(0), s))


def one_recurrent_class(policy: Term) -> Term:
    """Every state can reach one and the same state."""
    return Sum(arrives(policy, k), (k, 0, n)) > 0


def weighted_gradient(value: Term) -> Term:
    return Sum(stationary[pi_theta](s) * Sum(Grad(pi_theta(a | s), theta(i)) * value, a), s)


def is_stationary(policy: Term) -> Term:
    p = stationary[policy]
    return And(Eq(Sum(p(s) * P_pi[policy](s, s1), s), p(s1)), Eq(Sum(p(s), s), 1))


topic.lemma(
    "harmonic-is-constant",
    Claim(
        Eq(v(s), v(this_state)),
        given=[one_recurrent_class(pi), Eq(v(s), Sum(P_pi[pi](s, s1) * v(s1), s1))],
    ),
)
topic.lemma("stationary-law", Claim(is_stationary(pi), given=[one_recurrent_class(pi)]))
topic.lemma(
    "differential-bellman",
    Claim(Eq(V_avg[pi](s), Sum(pi(a | s) * Q_avg[pi](s, a), a)), given=[one_recurrent_class(pi)]),
)
topic.pitfall(
    "pitfall-stationary-limit",
    "The stationary law is the limit of the state's law",
    SOURCE,
    Claim(
        Eq(stationary[pi](s), mu(s)),
        given=[one_recurrent_class(pi), Eq(Pr[pi](Eq(state(2), s)), mu(s))],
    ),
    Origin.MISSING_HYPOTHESIS,
    why="If the law of s_t is μ again after two steps, it is μ at every even time, so a limit "
    "could only be μ. In a periodic chain μ need not be stationary, and there is no limit.",
    repair="The chain must be aperiodic, with one recurrent class.",
    repaired_by=("stationary-distribution",),
)
topic.theorem(
    "stationary-distribution",
    "The stationary law and the average reward",
    SOURCE,
    Claim(
        And(
            is_stationary(pi),
            Tends(Pr[pi](Eq(state(t), s)), t, stationary[pi](s)),
            Tends(E[pi](reward(t)), t, Sum(stationary[pi](s) * r_pi[pi](s), s)),
            abs(J_H[pi] / H - J_avg[pi]) <= 2 * norm(V_avg[pi](s)) / H,
        ),
        given=[arrives(pi, n) > 0],
    ),
    Origin.REPAIRED,
    note="A chain has one recurrent class, an aperiodic one, exactly if for some n every state can "
    "reach one and the same state in n steps. The last part is about the mean over H steps.",
)
topic.pitfall(
    "pitfall-average-reward-q",
    "The average reward's gradient from the discounted Q",
    slide("Policy Gradient Theorem"),
    Claim(
        plain_rewards(Eq(Grad(J_avg[pi_theta], theta(i)), weighted_gradient(Q[pi_theta](s, a)))),
        given=[one_recurrent_class(b)],
    ),
    Origin.MISPRINT,
    why="The discounted Q shrinks what an action gains later, and the average reward does not.",
    repair="Use the differential Q̃ = r − J_avg + PṼ.",
    repaired_by=("policy-gradient-average-reward",),
)

# Where every state that can be entered absorbs, the law of s_1 is the limit.
_settled = Pr[mixture](Eq(state(1), s))
_average = Sum(_settled * r_pi[mixture](s), s)
_differential = R(s, a) - _average + Sum(P(s1 | s, a) * v(s1), s1)

topic.pitfall(
    "pitfall-average-reward-multichain",
    "The average reward's gradient in every MDP",
    slide("Policy Gradient Theorem"),
    Claim(
        plain_rewards(
            Eq(
                Grad(_average, m),
                Sum(_settled * Sum(Grad(mixture(a | s), m) * _differential, a), s),
            )
        ),
        given=[Implies(P(s1 | s, a) > 0, Eq(P(s1 | s1, a1), 1))],
    ),
    Origin.MISSING_HYPOTHESIS,
    why="Here the first step ends in a state that absorbs. The choice of that state sets the "
    "average reward, but the formula gives the first state no weight, whatever Ṽ is. "
    "The parameter m mixes two policies.",
    repair="The chain must have one recurrent class.",
    repaired_by=("policy-gradient-average-reward",),
    example={
        "P": [[[0, 1, 0], [0, 0, 1]], [[0, 1, 0], [0, 1, 0]], [[0, 0, 1], [0, 0, 1]]],
        "R": [[0, 0], [0, 0], [1, 1]],
        "start": [1, 0, 0],
        "pi": [[1, 0], [1, 0], [1, 0]],
        "pi_new": [[0, 1], [0, 1], [0, 1]],
        "m": "1/2",
        "V": [0, 0, 0],
    },
)
topic.theorem(
    "policy-gradient-average-reward",
    "The policy gradient theorem for the average reward",
    slide("Policy Gradient Theorem"),
    Claim(
        And(
            Eq(Grad(J_avg[pi_theta], theta(i)), weighted_gradient(Q_avg[pi_theta](s, a))),
            is_stationary(pi_theta),
            Eq(V_avg[pi_theta](s), Sum(pi_theta(a | s) * Q_avg[pi_theta](s, a), a)),
        ),
        given=[one_recurrent_class(b)],
    ),
    Origin.REPAIRED,
    note="π_θ tries every action, so it has one recurrent class exactly if some policy b does. "
    "The last parts show that p and Ṽ are the stationary law and a differential value.",
)
