"""Optimal values and policies, and the backups that find them."""

from __future__ import annotations

from ..claim import Claim, Obtain, Use, Witness
from ..definitions import (
    A,
    A_star,
    J,
    Q,
    Q_star,
    T_pi,
    T_star,
    TQ_pi,
    TQ_star,
    V,
    V_star,
    lookahead,
    r_mean,
)
from ..notation import And, Eq, Exists, Family, ForAll, Implies, Lambda, Max, Min, Sum
from ..rules.planning import backup, residual_bound, span_bound
from ..symbols import P, States, a, a1, gamma, k, mu, pi, r, s, s1
from .entry import Topic
from .letters import (
    best_action,
    c,
    current_q,
    current_v,
    deterministic,
    is_greedy,
    named_policy,
    norm,
    q_k,
    q_table,
    u,
    u_table,
    v,
    v_k,
)
from .sources import BEYOND, section, slide

topic = Topic("Optimal values")

optimal = named_policy("pi*", r"\pi^*", deterministic(best_action(Q_star(s, a))))()
is_fixed = ForAll(s, Eq(v(s), T_star(v, s)))
residual = T_star(v, s) - v(s)

topic.theorem(
    "bellman-contraction",
    "Every Bellman backup is a contraction",
    slide("Dynamic Programming"),
    Claim(
        And(
            *(norm(T(v, s) - T(u, s)) <= gamma * norm(v(s) - u(s)) for T in (T_pi[pi], T_star)),
            *(
                norm(T(q_table, s, a) - T(u_table, s, a), s, a)
                <= gamma * norm(q_table(s, a) - u_table(s, a), s, a)
                for T in (TQ_pi[pi], TQ_star)
            ),
        )
    ),
)
topic.theorem(
    "policy-evaluation-converges",
    "Policy evaluation converges",
    slide("Policy iteration"),
    Claim(
        And(
            norm(v_k(k, s) - V[pi](s)) <= gamma**k * norm(v_k(0, s) - V[pi](s)),
            norm(q_k(k, s, a) - Q[pi](s, a), s, a)
            <= gamma**k * norm(q_k(0, s, a) - Q[pi](s, a), s, a),
        ),
        given=[
            Eq(v_k(k + 1, s), T_pi[pi](current_v, s)),
            Eq(q_k(k + 1, s, a), TQ_pi[pi](current_q, s, a)),
        ],
    ),
)
topic.lemma(
    "greedy-mean",
    Claim(
        Eq(Sum(pi(a | s) * q_table(s, a), a), Max(q_table(s, a), a)),
        given=[is_greedy(pi, q_table(s, a))],
    ),
)
topic.theorem(
    "value-iteration-truncated",
    "Value iteration is one sweep of a greedy policy's evaluation",
    slide("Value iteration"),
    Claim(Eq(T_star(v, s), T_pi[pi](v, s)), given=[is_greedy(pi, lookahead(v(s1)))]),
)
topic.lemma("best-backup", Claim(T_pi[pi](v, s) <= T_star(v, s)))
topic.lemma(
    "fixed-point-exists",
    Claim(
        Exists(v, is_fixed),
        by=[
            Use(
                "Banach's fixed-point theorem",
                {Family("T", v.sort, States): Lambda((v, s), T_star(v, s)), c: gamma},
            )
        ],
    ),
)
topic.lemma("fixed-point-bounds-values", Claim(V[pi](s) <= v(s), given=[is_fixed]))
_greedy = deterministic(best_action(lookahead(v(s1))))
topic.lemma("fixed-point-is-attained", Claim(Eq(V[_greedy](s), v(s)), given=[is_fixed]))
_best = Witness({pi: _greedy})
topic.lemma(
    "fixed-point-is-optimal",
    Claim(
        Eq(V_star(s), v(s)),
        given=[is_fixed],
        by=[Use("fixed-point-is-attained"), _best, Use("fixed-point-bounds-values")],
    ),
)
topic.lemma(
    "fixed-point-gives-q",
    Claim(
        Eq(Q_star(s, a), lookahead(v(s1))),
        given=[is_fixed],
        by=[Use("fixed-point-is-attained"), _best, Use("fixed-point-bounds-values")],
    ),
)
_fixed_point = Obtain(Exists(v, is_fixed))
topic.theorem(
    "bellman-optimality-v",
    "The Bellman optimality equation for V",
    slide("Bellman Optimal Equation"),
    Claim(
        Eq(V_star(s), Max(Sum(P(s1 | s, a) * backup(r(s, a, s1), gamma, V_star(s1)), s1), a)),
        by=[_fixed_point],
    ),
    note="V* is defined as the supremum of V^π over all policies.",
)
topic.lemma(
    "optimal-value-q-link",
    Claim(
        And(Eq(Q_star(s, a), lookahead(V_star(s1))), Eq(V_star(s), Max(Q_star(s, a), a))),
        by=[_fixed_point],
    ),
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
topic.lemma("optimal-value-bounds-values", Claim(V[pi](s) <= V_star(s)))
topic.lemma("optimum-is-attained", Claim(Eq(V[optimal](s), V_star(s))))
topic.theorem(
    "optimal-policy-exists",
    "One deterministic policy is best in every state",
    slide("Optimal value function"),
    Claim(And(V[optimal](s) >= V[pi](s), Eq(V[optimal](s), V_star(s)))),
    note="The statement names the policy: π* takes the first action with the largest Q*.",
)
topic.theorem(
    "optimal-advantage-nonpositive",
    "No action beats an optimal policy",
    section("3.2"),
    Claim(And(A_star(s, a) <= 0, Implies(ForAll(s, Eq(V[pi](s), V_star(s))), A[pi](s, a) <= 0))),
)
topic.theorem(
    "value-iteration-converges",
    "Value iteration converges",
    slide("Value iteration"),
    Claim(
        And(
            norm(v_k(k, s) - V_star(s)) <= gamma**k * norm(v_k(0, s) - V_star(s)),
            norm(q_k(k, s, a) - Q_star(s, a), s, a)
            <= gamma**k * norm(q_k(0, s, a) - Q_star(s, a), s, a),
        ),
        given=[
            Eq(v_k(k + 1, s), T_star(current_v, s)),
            Eq(q_k(k + 1, s, a), TQ_star(current_q, s, a)),
        ],
    ),
)
topic.lemma(
    "optimum-from-above",
    Claim(V_star(s) <= v(s), given=[T_star(v, s) <= v(s)], by=[V[optimal](s) <= v(s)]),
)
topic.lemma(
    "optimum-from-below",
    Claim(V_star(s) >= v(s), given=[T_star(v, s) >= v(s)], by=[V[_greedy](s) >= v(s)]),
)
_low, _high = (v + extreme(residual, s) / (1 - gamma) for extreme in (Min, Max))
topic.lemma(
    "residuals-bracket-optimum",
    Claim(
        And(V_star(s) >= _low(s), V_star(s) <= _high(s)),
        by=[
            T_star(_low, s) >= _low(s),
            T_star(_high, s) <= _high(s),
            Use("optimum-from-below", {v: _low}),
            Use("optimum-from-above", {v: _high}),
        ],
    ),
)
topic.theorem(
    "residual-bound",
    "The Bellman residual bounds the error",
    BEYOND,
    Claim(norm(v(s) - V_star(s)) <= residual_bound(gamma, norm(residual))),
)
topic.theorem(
    "span-bounds",
    "The residual's extremes bracket V*",
    BEYOND,
    Claim(
        And(
            V_star(s) - T_star(v, s) >= span_bound(gamma, Min(residual, s)),
            V_star(s) - T_star(v, s) <= span_bound(gamma, Max(residual, s)),
        )
    ),
)
topic.theorem(
    "greedy-loss",
    "What a greedy policy loses to an inexact value",
    BEYOND,
    Claim(
        norm(V_star(s) - V[pi](s)) <= 2 * gamma * norm(v(s) - V_star(s)) / (1 - gamma),
        given=[is_greedy(pi, lookahead(v(s1)))],
    ),
)
topic.theorem(
    "occupancy-duality",
    "A feasible value bounds every policy's return",
    BEYOND,
    Claim(
        Sum(mu(s) * v(s), s) >= J[pi],
        given=[v(s) >= r_mean(s, a) + gamma * Sum(P(s1 | s, a) * v(s1), s1)],
    ),
)
