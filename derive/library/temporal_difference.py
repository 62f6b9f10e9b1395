"""Targets that bootstrap after one step."""

from __future__ import annotations

from ..claim import Claim
from ..definitions import A, G, P_pi, Q, TQ_pi, TQ_star, V, Var, reward
from ..notation import And, Chain, Eq, Max, Sum
from ..rules.learning import td_error
from ..rules.planning import advantage, backup
from ..symbols import E, a, a1, action, b, gamma, pi, s, s1, state, t
from ..terms import Term
from .entry import Origin, Topic
from .letters import at_s, plain_rewards, q_table, v, values_of
from .sources import slide

topic = Topic("Temporal differences")

exact = values_of(pi)


def target(table: Term, time: Term = t) -> Term:
    """The TD(0) target."""
    return backup(reward(time), gamma, table(state(time + 1)))


def error(table: Term, time: Term = t) -> Term:
    """The TD error."""
    return td_error(reward(time), gamma, table(state(time + 1)), table(state(time)))


def after_action(body: Term, policy: Term = pi) -> Term:
    """The mean given s_t = s and a_t = a."""
    return E[policy](body | at_s, Eq(action(t), a))


def increment(next_value: Term) -> Term:
    return td_error(reward(t), gamma, next_value, q_table(state(t), action(t)))


topic.theorem(
    "td-error-advantage",
    "The TD error estimates the advantage",
    slide("Estimation of advantage function"),
    Claim(Chain(after_action(error(exact)), advantage(Q[pi](s, a), V[pi](s)), A[pi](s, a))),
)
topic.pitfall(
    "pitfall-td-error-estimated-value",
    "The TD error of a learnt value estimates the advantage",
    slide("Estimation of advantage function"),
    Claim(plain_rewards(Eq(after_action(error(v)), A[pi](s, a)))),
    Origin.TEMPTATION,
    why="The errors of the table at s and at s' stay in the mean.",
    repair="It holds for the exact V^π.",
    repaired_by=("td-error-advantage",),
)
topic.theorem(
    "td-target-bias",
    "The bias of the TD target",
    slide("Comparison between MC and TD(0)"),
    Claim(
        And(
            Eq(
                E[pi](target(v) | at_s) - V[pi](s),
                gamma * Sum(P_pi[pi](s, s1) * (v(s1) - V[pi](s1)), s1),
            ),
            Eq(E[pi](target(exact) | at_s), V[pi](s)),
        )
    ),
)
topic.pitfall(
    "pitfall-td-variance",
    "The TD target always varies less than the return",
    slide("Comparison between MC and TD(0)"),
    Claim(plain_rewards(Var(target(v) | at_s) <= Var(G(t) | at_s))),
    Origin.MISSING_HYPOTHESIS,
    why="A wrong table differs between next states even where every return is the same.",
    repair="It holds for the exact V^π.",
    repaired_by=("td-target-variance",),
)
topic.theorem(
    "td-target-variance",
    "The exact TD target varies no more than the return",
    slide("Comparison between MC and TD(0)"),
    Claim(Var(target(exact) | at_s) <= Var(G(t) | at_s)),
    Origin.REPAIRED,
)
topic.theorem(
    "control-expected-update",
    "What Sarsa and Q-learning move towards",
    slide("Q-learning"),
    Claim(
        And(
            Eq(
                after_action(increment(q_table(state(t + 1), action(t + 1)))),
                TQ_pi[pi](q_table, s, a) - q_table(s, a),
            ),
            Eq(
                after_action(increment(Max(q_table(state(t + 1), a1), a1)), b),
                TQ_star(q_table, s, a) - q_table(s, a),
            ),
        )
    ),
    Origin.ANSWER,
    note="Q-learning is off-policy because the behaviour b drops out of its mean update.",
)
