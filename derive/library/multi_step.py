"""Targets that bootstrap after n steps, and their mixtures by λ."""

from __future__ import annotations

from sympy import oo

from ..claim import Claim, Have, Use
from ..definitions import A, G, G_lambda, G_n, T_pi, Tends, r_max, reward
from ..notation import And, Eq, ForAll, Index, Lambda, Sum
from ..rules.learning import lambda_return
from ..rules.policy import gae_step
from ..sorts import TIME
from ..symbols import E, a, a1, gamma, k, lam, pi, s, state, t
from ..terms import Term
from .entry import Origin, Topic
from .letters import at_s, c, current_v, norm, plain_rewards, v, v_k
from .limits import scale, sequence
from .sources import BEYOND, slide
from .temporal_difference import after_action, error, exact, target

topic = Topic("Multi-step returns")

steps = Index("n", TIME)


def error_sum(table: Term, ratio: Term = gamma * lam, time: Term = t) -> Term:
    return Sum(ratio**k * error(table, time + k), (k, 0, oo))


topic.pitfall(
    "pitfall-n-step-index",
    "The n-step return, as printed",
    slide("n-step TD"),
    Claim(plain_rewards(Eq(E[pi](G_n(v, 2, t) | at_s), E[pi](target(v) | at_s)))),
    Origin.MISPRINT,
    why="The printed return has n + 1 rewards. At n = 1 it takes two steps, "
    "so no n and no λ gives the TD(0) target.",
    repair="Take n rewards, then γ^n V(s_{t+n}).",
    repaired_by=("n-step-return",),
)
topic.lemma(
    "n-step-recursion",
    Claim(Eq(G_n(v, k + 1, t), reward(t) + gamma * G_n(v, k, t + 1))),
)
topic.theorem(
    "n-step-return",
    "The n-step return is n backups on average",
    slide("n-step TD"),
    Claim(
        Eq(E[pi](G_n(Lambda(s, v_k(0, s)), k, t) | at_s), v_k(k, s)),
        given=[Eq(v_k(k + 1, s), T_pi[pi](current_v, s))],
    ),
    Origin.REPAIRED,
    note="V(k, ·) is the table V(0, ·) after k backups, for any number of steps k.",
)
topic.lemma(
    "n-step-error",
    Claim(Eq(G_n(v, k, t) - G(t), gamma**k * (v(state(t + k)) - G(t + k)))),
)
_reach = norm(v(s)) + r_max / (1 - gamma)
topic.theorem(
    "n-step-limit",
    "The n-step return tends to the full return",
    slide("n-step TD"),
    Claim(
        And(abs(G_n(v, k, t) - G(t)) <= gamma**k * _reach, Tends(G_n(v, k, t), k, G(t))),
        by=[
            abs(G_n(v, k, t) - G(t)) <= gamma**k * _reach,
            Use("geometric-limit", {sequence: Lambda(k, G_n(v, k, t)), c: G(t), scale: _reach}),
        ],
    ),
)
topic.theorem(
    "lambda-weights",
    "The weights of the λ-return sum to 1",
    slide("TD(λ)"),
    Claim(Eq(Sum((1 - lam) * lam ** (steps - 1), (steps, 1, oo)), 1)),
)
topic.pitfall(
    "pitfall-lambda-one",
    "The λ-return's formula at λ = 1",
    slide("TD(λ)"),
    Claim(
        plain_rewards(
            Eq(Sum((1 - lam) * lam ** (steps - 1) * G_n(v, steps, t), (steps, 1, oo)), G(t))
        ).where({lam: 1})
    ),
    Origin.MISPRINT,
    why="At λ = 1 every weight is 0, so the sum is 0 and not the return.",
    repair="Read λ = 1 as a limit, or write the λ-return as a sum of TD errors.",
    repaired_by=("lambda-return-limits",),
)
topic.lemma(
    "n-step-errors",
    Claim(Eq(G_n(v, steps, t), v(state(t)) + Sum(gamma**k * error(v, t + k), (k, 0, steps - 1)))),
)


def discounted(ratio: Term) -> Term:
    return Sum(ratio**k * sequence(k), (k, 0, oo))


_apart = discounted(gamma * lam) - discounted(gamma)
_lost = Sum(gamma**k * (1 - lam**k), (k, 0, oo))
_within = (1 - lam) * c / (1 - gamma) ** 2

topic.lemma(
    "nearby-discounts",
    Claim(
        And(_apart <= _within, -_apart <= _within),
        given=[abs(sequence(k)) <= c],
        by=[
            c >= 0,
            Have(
                _lost <= (1 - lam) / (1 - gamma) ** 2,
                (Eq(_lost, 1 / (1 - gamma) - 1 / (1 - gamma * lam)),),
            ),
            And(_apart <= c * _lost, -_apart <= c * _lost),
        ],
    ),
)
_largest_error = r_max + 2 * norm(v(s))
topic.theorem(
    "lambda-return-limits",
    "The λ-return runs from TD(0) to Monte Carlo",
    slide("TD(λ)"),
    Claim(
        And(
            Eq(G_lambda(v, t), v(state(t)) + error_sum(v)),
            Eq(
                G_lambda(v, t),
                lambda_return(reward(t), gamma, lam, v(state(t + 1)), G_lambda(v, t + 1)),
            ),
            Eq(G_lambda(v, t).where({lam: 0}), target(v)),
            Eq(v(state(t)) + error_sum(v, gamma), G(t)),
            abs(G_lambda(v, t) - G(t)) <= (1 - lam) * _largest_error / (1 - gamma) ** 2,
        ),
        by=[
            Eq(G_lambda(v, t) - G(t), error_sum(v) - error_sum(v, gamma)),
            Use("nearby-discounts", {sequence: Lambda(k, error(v, t + k)), c: _largest_error}),
        ],
    ),
    Origin.REPAIRED,
    note="At λ = 1 the TD errors sum to the return. The last part shows that this is the limit.",
)
topic.theorem(
    "gae-unbiased",
    "Generalised advantage estimation is unbiased for the exact value",
    BEYOND,
    Claim(
        And(
            Eq(after_action(error_sum(exact)), A[pi](s, a)),
            Eq(after_action(error_sum(exact, gamma)), A[pi](s, a)),
            Eq(error_sum(v), gae_step(error(v), gamma, lam, error_sum(v, time=t + 1))),
        )
    ),
    note="The second part is the case λ = 1, and the third the recursion that computes the sum.",
)

_bias = after_action(error_sum(v)) - A[pi](s, a)

topic.pitfall(
    "pitfall-gae-estimated-value",
    "Generalised advantage estimation is unbiased for any value",
    BEYOND,
    Claim(plain_rewards(ForAll(a1, Eq(_bias, _bias.where({a: a1}))))),
    Origin.TEMPTATION,
    why="For λ < 1 the table's errors at later states do not cancel. They depend on the action, "
    "so no baseline in s_t accounts for them.",
    repair="Use the exact V^π, or λ = 1.",
    repaired_by=("gae-unbiased",),
)
