"""The natural gradient's problem over H undiscounted steps.

Values and advantages take the step h as an argument, which stands for putting it in the state.
"""

from __future__ import annotations

from ..claim import Claim
from ..definitions import A_H, J_H, KL, Q_H, V_H, BigO, LittleO, d_H, dot, psi, quadratic, r_mean
from ..notation import (
    And,
    Eq,
    Family,
    ForAll,
    Grad,
    Implies,
    Lambda,
    Mean,
    Product,
    Sum,
    define,
    log,
)
from ..symbols import (
    E,
    H,
    P,
    Pr,
    States,
    a,
    action,
    i,
    j,
    mu,
    pi,
    pi_new,
    pi_theta,
    s,
    s1,
    state,
    theta,
)
from ..terms import Term
from .entry import Origin, Topic
from .letters import Delta, at_theta, h, moved, phi, pi_phi, plain_rewards
from .sources import section

topic = Topic("Finite horizons")

steps = (h, 0, H - 1)
f = Family("f", States)


def advantages(policy: Term, old: Term) -> Term:
    """The mean total of the old policy's advantages along another's paths."""
    return E[policy](Sum(A_H[old](h, state(h), action(h)), steps))


def mean_advantage(old: Term, new: Term, where: Term) -> Term:
    return Sum(new(a | where) * A_H[old](h, where, a), a)


def over_visitation(body: Term, policy: Term) -> Term:
    """The mean over the pairs (h, s) that a policy visits."""
    return Sum(Mean(body, (s, Pr[policy](Eq(state(h), s)) / H)), steps)


topic.lemma(
    "horizon-bellman",
    Claim(
        And(
            Eq(V_H[pi](H, s), 0),
            Eq(V_H[pi](h, s), Sum(pi(a | s) * Q_H[pi](h, s, a), a)),
            Implies(
                h < H,
                Eq(Q_H[pi](h, s, a), r_mean(s, a) + Sum(P(s1 | s, a) * V_H[pi](h + 1, s1), s1)),
            ),
        )
    ),
)
topic.pitfall(
    "pitfall-npg-motivation",
    "The goal is to maximise a policy's own advantages",
    section("1"),
    Claim(
        plain_rewards(
            Implies(advantages(pi_new, pi_new) >= advantages(pi, pi), J_H[pi_new] >= J_H[pi])
        )
    ),
    Origin.MISPRINT,
    why="Every policy's own advantages have mean 0, so all policies score alike.",
    repair="Take the advantages of the old policy along the paths of the new one.",
    repaired_by=("performance-difference-finite-horizon",),
)
topic.theorem(
    "performance-difference-finite-horizon",
    "The performance difference over a finite horizon",
    section("1"),
    Claim(Eq(J_H[pi_new] - J_H[pi], advantages(pi_new, pi))),
    Origin.REPAIRED,
    note="A_h is the advantage at step h.",
)
topic.theorem(
    "npg-surrogate",
    "The surrogate as a mean over the old visitation",
    section("1"),
    Claim(
        And(
            Eq(
                E[pi](Sum(mean_advantage(pi, pi_new, state(h)), steps)),
                H * over_visitation(mean_advantage(pi, pi_new, s), pi),
            ),
            Eq(E[pi](Sum(f(state(h)), steps)), H * Mean(f(s), (s, d_H[pi](s)))),
        )
    ),
    note="The first part visits pairs (h, s). The second is for a state that holds h already.",
)

gradient = Lambda(i, Grad(J_H[pi_theta], theta(i)))
_slope = Sum(Grad(pi_theta(a | s), theta(i)) * A_H[pi_theta](h, s, a), a)

topic.lemma("horizon-gradient", Claim(Eq(gradient(i), H * over_visitation(_slope, pi_theta))))


_surrogate = H * over_visitation(mean_advantage(pi_theta, moved(Delta), s), pi_theta)

topic.theorem(
    "npg-linear-objective",
    "The surrogate to first order",
    section("1"),
    Claim(BigO(_surrogate - dot(gradient, Delta), dot(Delta, Delta), Delta)),
    Origin.ANSWER,
)


def chance_of_path(policy: Term) -> Term:
    step = policy(action(h) | state(h)) * P(state(h + 1) | state(h), action(h))
    return mu(state(0)) * Product(step, steps)


_ratio = pi(action(h) | state(h)) / pi_new(action(h) | state(h))
KL_paths = define(
    "KL_paths",
    r"\mathrm{KL}_{#H}(#pi \,\|\, #pi_new)",
    [pi, pi_new],
    [],
    E[pi](Sum(log(_ratio), steps)),
)

topic.theorem(
    "trajectory-kl",
    "The KL between trajectory laws is a sum over states",
    section("1"),
    Claim(
        And(
            Eq(KL_paths[pi, pi_new], H * Mean(KL(pi(a | s), pi_new(a | s), a), (s, d_H[pi](s)))),
            Implies(
                ForAll(h, pi(action(h) | state(h)) > 0),
                And(
                    Eq(chance_of_path(pi), chance_of_path(pi_new) * Product(_ratio, steps)),
                    Eq(log(Product(_ratio, steps)), Sum(log(_ratio), steps)),
                ),
            ),
            Implies(
                ForAll((s, a), pi(a | s) > 0),
                Eq(E[pi](log(Product(_ratio, steps))), KL_paths[pi, pi_new]),
            ),
        ),
        given=[Implies(pi(a | s) > 0, pi_new(a | s) > 0)],
    ),
    Origin.IMPLICIT,
    note="KL_H is the mean total of the steps' log-ratios. The second part shows why: on every "
    "path that π can take, μ and P cancel in the ratio of the path's two chances. The third takes "
    "the mean of that ratio's log, for a positive π. The KL is finite: π' > 0 wherever π > 0.",
)

F_H = define(
    "F_H",
    "F^{#H}_{#i #j}",
    [],
    [i, j],
    Mean(psi(s, a, i) * psi(s, a, j), (s, d_H[pi_theta](s)), (a, pi_theta(a | s))),
)

_divergence = KL_paths[pi_theta, pi_phi]
_log_ratio = Sum(pi_theta(a | s) * (log(pi_theta(a | s)) - log(pi_phi(a | s))), a)
_fisher = Mean(psi(s, a, i) * psi(s, a, j), (a, pi_theta(a | s)))

topic.lemma(
    "horizon-kl-derivatives",
    Claim(
        And(
            Eq(at_theta(_divergence), 0),
            Eq(at_theta(Grad(_divergence, phi(i))), 0),
            Eq(at_theta(Grad(_divergence, phi(i), phi(j))), H * F_H(i, j)),
        ),
        by=[
            ForAll(phi, Eq(_divergence, H * Mean(_log_ratio, (s, d_H[pi_theta](s))))),
            Eq(at_theta(Grad(_log_ratio, phi(i))), 0),
            Eq(at_theta(Grad(_log_ratio, phi(i), phi(j))), _fisher),
        ],
    ),
)
topic.theorem(
    "npg-quadratic-constraint",
    "The trajectory KL to second order",
    section("1"),
    Claim(
        LittleO(
            KL_paths[pi_theta, moved(Delta)] - H / 2 * quadratic(Lambda((i, j), F_H(i, j)), Delta),
            dot(Delta, Delta),
            Delta,
        )
    ),
    Origin.ANSWER,
)
