"""Greedy and ε-greedy steps, and policy iteration."""

from __future__ import annotations

from ..claim import Claim, Have, Obtain, Use, Witness
from ..definitions import Q, T_pi, V
from ..notation import (
    And,
    Eq,
    Exists,
    ForAll,
    Implies,
    Indicator,
    Is,
    Lambda,
    Max,
    Size,
    Sum,
)
from ..rules.planning import epsilon_greedy
from ..symbols import Actions, a, a1, k, pi, pi_new, s
from ..terms import Term
from .entry import Origin, Topic
from .letters import (
    best_action,
    deterministic,
    epsilon,
    is_greedy,
    named_policy,
    plain_rewards,
    q_table,
    this_action,
    v,
    values_of,
)
from .limits import choice, choices, gains_end, late, worth
from .sources import slide

topic = Topic("Policy improvement")

floor = epsilon / Size(Actions)


def softened(policy: Term) -> Term:
    return Lambda((s, a), epsilon_greedy(epsilon, Size(Actions), policy(a | s)))


iterate = named_policy("pi_k", r"\pi_{#k}", softened(deterministic(choice(k, s))), k)
soft_new = named_policy("pi_soft", r"\pi'_{#epsilon}", softened(pi_new))()
soft_greedy = named_policy(
    "pi_greedy", r"\pi'_{#epsilon}", softened(deterministic(best_action(Q[pi](s, a))))
)()


def settled(time: Term) -> Term:
    return ForAll(s, Eq(V[iterate(time + 1)](s), V[iterate(time)](s)))


def _is_soft_distribution(share: Term) -> list[Term]:
    chance = epsilon_greedy(epsilon, Size(Actions), share)
    return [Eq(Sum(chance, a), 1), chance >= floor]


topic.lemma(
    "policy-improvement",
    Claim(V[pi_new](s) >= V[pi](s), given=[Sum(pi_new(a | s) * Q[pi](s, a), a) >= V[pi](s)]),
)
topic.theorem(
    "greedy-improvement",
    "A greedy step never lowers a value",
    slide("Policy Improvement"),
    Claim(V[pi_new](s) >= V[pi](s), given=[is_greedy(pi_new, Q[pi](s, a))]),
    note="The new policy may break ties or share them.",
)
topic.pitfall(
    "pitfall-argmax-ties",
    "Probability 1 for each best action",
    slide("Policy Improvement"),
    Claim(_is_soft_distribution(Indicator(q_table(s, a) >= Max(q_table(s, a1), a1)))[0]),
    Origin.MISSING_HYPOTHESIS,
    why="When two actions tie, each gets the whole greedy share, and the total passes 1.",
    repair="Pick one best action, or divide the share among them.",
    repaired_by=("epsilon-greedy-distribution",),
)
topic.theorem(
    "epsilon-greedy-distribution",
    "An ε-greedy policy tries every action",
    slide("Policy Improvement"),
    Claim(
        And(
            *_is_soft_distribution(Indicator(Eq(a, this_action))),
            *_is_soft_distribution(pi(a | s)),
        )
    ),
    Origin.REPAIRED,
    note="The greedy share goes to one action, or is divided in any proportions π.",
)
topic.pitfall(
    "pitfall-epsilon-greedy-improvement",
    "An ε-greedy step improves any policy",
    slide("Policy Improvement"),
    Claim(plain_rewards(V[soft_greedy](s) >= V[pi](s))),
    Origin.MISSING_HYPOTHESIS,
    why="π'_ε is ε-greedy for Q^π. A policy that is optimal already can only lose by exploring.",
    repair="The old policy must give every action a probability of at least ε/|A|.",
    repaired_by=("epsilon-greedy-improvement",),
)
topic.lemma(
    "soft-mean",
    Claim(
        Sum(pi(a | s) * q_table(s, a), a)
        <= floor * Sum(q_table(s, a), a) + (1 - epsilon) * Max(q_table(s, a), a),
        given=[pi(a | s) >= floor],
    ),
)
topic.theorem(
    "epsilon-greedy-improvement",
    "An ε-greedy step improves an ε-soft policy",
    slide("Policy Improvement"),
    Claim(
        V[soft_new](s) >= V[pi](s),
        given=[is_greedy(pi_new, Q[pi](s, a)), pi(a | s) >= floor],
    ),
    Origin.REPAIRED,
    note="The new policy is π'_ε = ε/|A| + (1 − ε)π', where π' is greedy.",
)
_now, _next = iterate(k), iterate(k + 1)
_scores = Q[_now](s, a)
_soft_best = floor * Sum(_scores, a) + (1 - epsilon) * Max(_scores, a)
_worth = Lambda((choices, s), V[softened(deterministic(choices(s)))](s))

topic.theorem(
    "policy-iteration-converges",
    "Policy iteration ends at the best policy",
    slide("Policy iteration"),
    Claim(
        And(
            V[iterate(k + 1)](s) >= V[iterate(k)](s),
            Exists(late, settled(late)),
            Implies(
                And(settled(k), ForAll((s, a), pi(a | s) >= floor)), V[iterate(k)](s) >= V[pi](s)
            ),
        ),
        given=[Eq(Q[_now](s, choice(k + 1, s)), Max(_scores, a))],
        by=[
            And(Is("distribution", _now), _now(a | s) >= floor),
            Eq(Sum(_next(a | s) * _scores, a), _soft_best),
            Have(
                V[_next](s) >= V[_now](s),
                (
                    Use("soft-mean", {pi: _now, q_table: Lambda((s, a), _scores)}),
                    Sum(_next(a | s) * _scores, a) >= V[_now](s),
                    Use("policy-improvement", {pi: _now, pi_new: _next}),
                ),
            ),
            Obtain(
                gains_end.where({worth: _worth}), (Use("finitely-many-gains", {worth: _worth}),)
            ),
            Have(Exists(late, settled(late)), (Witness({late: late}),)),
            Have(
                Implies(
                    And(settled(k), ForAll((s, a), pi(a | s) >= floor)), V[_now](s) >= V[pi](s)
                ),
                (
                    Use("value-q-link", {pi: _now}),
                    Use("value-q-link", {pi: _next}),
                    Eq(Q[_next](s, a), _scores),
                    Eq(V[_now](s), Sum(_next(a | s) * _scores, a)),
                    Have(
                        T_pi[pi](values_of(_now), s) <= V[_now](s),
                        (
                            Use("soft-mean", {q_table: Lambda((s, a), _scores)}),
                            Eq(T_pi[pi](values_of(_now), s), Sum(pi(a | s) * _scores, a)),
                        ),
                    ),
                    Use("value-from-above", {v: values_of(_now)}),
                ),
            ),
        ],
    ),
    note="Values never fall, some step changes none, and from then on no ε-soft policy is better. "
    "At ε = 0 that is every policy. π_k favours the action c_k(s), and any rule may break ties.",
)
