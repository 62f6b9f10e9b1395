"""Returns, values and the Bellman equations of one policy."""

from __future__ import annotations

from ..claim import Claim, Have, Use
from ..definitions import A, G, P_pi, Q, T_pi, V, r_max, r_mean, r_pi, reward
from ..notation import (
    And,
    Chain,
    Eq,
    Family,
    ForAll,
    Identity,
    Implies,
    Indicator,
    Inverse,
    Lambda,
    Product,
    PseudoInverse,
    Sum,
)
from ..rules.planning import backup
from ..sorts import TIME
from ..symbols import E, P, States, a, a1, action, gamma, k, pi, r, s, s1, state, t
from .analysis import M
from .entry import Origin, Topic
from .letters import plain_rewards, v, values_of
from .sources import slide

topic = Topic("Returns and values")

history = Family("history", TIME, values=States, latex="x")
_at_s = Eq(state(0), s)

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
        ),
        lines=Chain(
            V[pi](s),
            E[pi](G(0) | _at_s),
            E[pi](reward(0) + gamma * G(1) | _at_s),
            E[pi](reward(0) + gamma * V[pi](state(1)) | _at_s),
            Sum(pi(a | s) * Sum(P(s1 | s, a) * backup(r(s, a, s1), gamma, V[pi](s1)), s1), a),
        ),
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
        ),
        lines=Chain(
            Q[pi](s, a),
            E[pi](reward(0) + gamma * V[pi](state(1)) | _at_s, Eq(action(0), a)),
            E[pi](reward(0) + gamma * Q[pi](state(1), action(1)) | _at_s, Eq(action(0), a)),
            Sum(
                P(s1 | s, a) * backup(r(s, a, s1), gamma, Sum(pi(a1 | s1) * Q[pi](s1, a1), a1)), s1
            ),
        ),
    ),
)
topic.theorem(
    "advantage-zero-mean",
    "A policy's own advantage has mean zero",
    slide("Baseline"),
    Claim(Eq(Sum(pi(a | s) * A[pi](s, a), a), 0)),
    Origin.IMPLICIT,
)

chain = Lambda((s, s1), P_pi[pi](s, s1))
contraction_matrix = Identity(States) - gamma * chain
bellman = ForAll(s, Eq(v(s), r_pi[pi](s) + gamma * Sum(P_pi[pi](s, s1) * v(s1), s1)))

topic.lemma(
    "value-from-above",
    Claim(
        V[pi](s) <= v(s),
        given=[T_pi[pi](v, s) <= v(s)],
        by=[Use("maximum-principle", {v: values_of(pi) - v, M: chain})],
    ),
)
topic.lemma(
    "value-from-below",
    Claim(
        V[pi](s) >= v(s),
        given=[T_pi[pi](v, s) >= v(s)],
        by=[Use("maximum-principle", {v: v - values_of(pi), M: chain})],
    ),
)
topic.lemma("value-is-unique", Claim(Eq(V[pi](s), v(s)), given=[Eq(T_pi[pi](v, s), v(s))]))
topic.lemma("value-bounded", Claim(abs(V[pi](s)) <= r_max / (1 - gamma)))
topic.lemma(
    "discounting-is-invertible",
    Claim(
        Eq(PseudoInverse(contraction_matrix) @ contraction_matrix, Identity(States)),
        by=[
            Have(
                ForAll(v, Implies(Eq(contraction_matrix @ v, 0), Eq(v, 0))),
                (Use("maximum-principle", {M: chain}), Use("maximum-principle", {v: -v, M: chain})),
            ),
            Use("left-inverse", {M: contraction_matrix}),
        ],
    ),
)
topic.theorem(
    "bellman-linear-solve",
    "The Bellman equation has one solution",
    slide("Bellman Equation"),
    Claim(
        And(
            Eq(V[pi](s), Sum(Inverse(contraction_matrix)(s, s1) * r_pi[pi](s1), s1)),
            bellman.where({v: values_of(pi)}),
            Implies(bellman, Eq(v(s), V[pi](s))),
        )
    ),
)

_any_discount = Family("gamma", kind="unit", latex=r"\gamma")
_rewards = Lambda(s, r_pi[pi](s))
_least_squares = PseudoInverse(contraction_matrix) @ _rewards

topic.pitfall(
    "pitfall-gamma-one",
    "The Bellman equation for every γ in [0, 1]",
    slide("Definition"),
    Claim(
        plain_rewards(
            And(
                bellman.where({v: _least_squares}),
                Implies(bellman.where({r: 0 * r}), Eq(v(s), 0)),
            )
        ).where({gamma: _any_discount})
    ),
    Origin.MISSING_HYPOTHESIS,
    why="At γ = 1 a reward that never stops gives V = 1 + V, which not even the least-squares "
    "solution meets. With no reward, the backups keep any constant, though the value is 0.",
    repair="Take γ < 1, or a policy that ends its episodes.",
    repaired_by=("bellman-linear-solve", "bellman-episodic"),
)
