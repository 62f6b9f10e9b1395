"""One-step problems of fine-tuning: KL penalties, their estimators, and groups of samples."""

from __future__ import annotations

from ..claim import Claim, Have, Use
from ..definitions import KL, lookahead
from ..notation import And, Eq, Family, Grad, Index, Lambda, Mean, Sum, define, exp, log
from ..symbols import Actions, Outcomes, a, a1, gamma, i, s, s1, theta, x
from ..terms import Term
from .entry import Origin, Topic
from .letters import beta, c, norm, u, v
from .sources import BEYOND

topic = Topic("Regularised and grouped objectives")

GROUP_SIZES = (2, 3, 4, 5)

payoff = Family("reward", Actions, latex="r")
policy = Family("policy", Actions, kind="distribution", latex=r"\pi")
reference = Family("reference", Actions, kind="positive distribution", latex=r"\pi_{\mathrm{ref}}")
Z = define("Z", "Z", [], [], Sum(reference(a) * exp(payoff(a) / beta), a))[()]
tilted = define("tilted", r"\pi^*(#a)", [], [a], reference(a) * exp(payoff(a) / beta) / Z)


def implicit_reward(action: Term) -> Term:
    return beta * log(tilted(action) / reference(action))


topic.lemma("tilted-is-policy", Claim(And(Z > 0, tilted(a) > 0, Eq(Sum(tilted(a), a), 1))))
topic.lemma("tilted-logarithm", Claim(Eq(implicit_reward(a), payoff(a) - beta * log(Z))))

_objective = Mean(payoff(a), (a, policy(a))) - beta * KL(policy(a), reference(a), a)
_best = beta * log(Z) - beta * KL(policy(a), tilted(a), a)

topic.theorem(
    "gibbs-variational",
    "The best policy under a KL penalty",
    BEYOND,
    Claim(And(Eq(_objective, _best), _best <= beta * log(Z))),
)
topic.theorem(
    "dpo-reward",
    "The best policy's log-ratios give the reward",
    BEYOND,
    Claim(Eq(payoff(a) - payoff(a1), implicit_reward(a) - implicit_reward(a1))),
)


def soft_maximum(score: Term) -> Term:
    return beta * log(Sum(exp(score / beta), a))


_other = Family("other", Actions, latex="r'")

_x, _y = Family("x"), Family("y")
topic.lemma(
    "soft-maximum-monotone",
    Claim(
        soft_maximum(payoff(a)) <= soft_maximum(_other(a)) + c,
        given=[payoff(a) <= _other(a) + c],
        by=[
            Have(
                exp(payoff(a) / beta) <= exp((_other(a) + c) / beta),
                (Use("exp-increases", {_x: payoff(a) / beta, _y: (_other(a) + c) / beta}),),
            ),
            Use(
                "log-increases",
                {_x: Sum(exp(payoff(a) / beta), a), _y: Sum(exp((_other(a) + c) / beta), a)},
            ),
        ],
    ),
)
topic.theorem(
    "soft-bellman-contraction",
    "The soft Bellman backup is a contraction",
    BEYOND,
    Claim(
        norm(soft_maximum(lookahead(v(s1))) - soft_maximum(lookahead(u(s1))))
        <= gamma * norm(v(s) - u(s)),
        by=[
            Use(
                "soft-maximum-monotone",
                {
                    payoff: Lambda(a, lookahead(first(s1))),
                    _other: Lambda(a, lookahead(second(s1))),
                    c: gamma * norm(v(s) - u(s)),
                },
            )
            for first, second in ((v, u), (u, v))
        ],
    ),
)

p, q = (Family(name, Outcomes, kind="positive distribution") for name in "pq")
p_theta = Family("p_theta", Outcomes, kind="positive distribution", latex="p", smooth_in=theta)


def estimator(sampled: Term) -> Term:
    return q(x) / sampled(x) - 1 - log(q(x) / sampled(x))


_mean_gradient = Mean(Grad(estimator(p_theta), theta(i)), (x, p_theta(x)))

topic.theorem(
    "kl-estimator",
    "An unbiased estimate of KL that is never negative",
    BEYOND,
    Claim(And(estimator(p) >= 0, Eq(Mean(estimator(p), (x, p(x))), KL(p(x), q(x), x)))),
)
topic.pitfall(
    "pitfall-kl-estimator-gradient",
    "The KL estimate's gradient estimates that KL's gradient",
    BEYOND,
    Claim(Eq(_mean_gradient, Grad(KL(p_theta(x), q(x), x), theta(i)))),
    Origin.TEMPTATION,
    why="The samples' own distribution depends on θ, and differentiating each sample misses that.",
    repair="It estimates the gradient of KL(q‖p), the other way round.",
    repaired_by=("kl-estimator-gradient",),
)
topic.theorem(
    "kl-estimator-gradient",
    "The KL estimate's gradient is that of the reverse KL",
    BEYOND,
    Claim(Eq(_mean_gradient, Grad(KL(q(x), p_theta(x), x), theta(i)))),
)

actor = Family("policy_theta", Actions, kind="positive distribution", latex=r"\pi", smooth_in=theta)
gradient = Grad(Sum(actor(a) * payoff(a), a), theta(i))


def group_gradient(size: int, leave_out: bool) -> Term:
    """The first sample's mean term, with the mean reward of its group as the baseline."""
    first, *others = group = [Index(f"a_{n + 1}", Actions) for n in range(size)]
    rewards = [payoff(action) for action in (others if leave_out else group)]
    baseline = sum(rewards[1:], rewards[0]) / len(rewards)
    term = Grad(log(actor(first)), theta(i)) * (payoff(first) - baseline)
    return Mean(term, *((action, actor(action)) for action in group))


topic.theorem(
    "leave-one-out-baseline",
    "The other samples' mean is an unbiased baseline",
    BEYOND,
    Claim(And(*(Eq(group_gradient(size, True), gradient) for size in GROUP_SIZES))),
    note="For groups of 2, 3, 4 and 5 independent actions.",
)
topic.pitfall(
    "pitfall-group-mean-unbiased",
    "The whole group's mean is an unbiased baseline",
    BEYOND,
    Claim(Eq(group_gradient(2, False), gradient)),
    Origin.TEMPTATION,
    why="The mean includes the sample's own reward, which cancels one part in n of its term.",
    repair="Multiply by n/(n − 1), or leave the sample out of the mean.",
    repaired_by=("group-mean-baseline",),
)
topic.theorem(
    "group-mean-baseline",
    "The whole group's mean shrinks the gradient",
    BEYOND,
    Claim(
        And(
            *(Eq(group_gradient(size, False), gradient * (size - 1) / size) for size in GROUP_SIZES)
        )
    ),
    note="For groups of 2, 3, 4 and 5 independent actions.",
)
