"""Critics and baselines: what they do to the gradient's bias and variance."""

from __future__ import annotations

from ..claim import Claim
from ..definitions import F, G, J, Q, V, Var, dot, g, on_policy, psi, quadratic, rho
from ..notation import And, Eq, Family, Grad, Implies, Lambda, Mean, PseudoInverse, Sum, define
from ..symbols import Actions, States, a, action, gamma, i, j, pi_theta, s, state, t, theta
from ..terms import Term, lift
from .entry import Origin, Topic
from .gradients import B, estimate
from .letters import plain_rewards, w
from .sources import slide

topic = Topic("Critics and baselines")

critic = Family("Q_w", States, Actions, latex="Q_w")
offset = Family("c", States, Actions)
Q_w = define("Q_w", "Q_{#w}(#s, #a)", [], [s, a], offset(s, a) + Sum(psi(s, a, j) * w(j), j), True)

fisher, gradient = Lambda((i, j), F(i, j)), Lambda(i, g(i))
score = psi(state(t), action(t), i)

topic.theorem(
    "actor-critic-bias",
    "The bias that a critic brings",
    slide("Actor-Critic"),
    Claim(
        Eq(
            estimate(critic(s, a)) - g(i),
            Sum(
                rho[pi_theta](s)
                * Sum(pi_theta(a | s) * psi(s, a, i) * (critic(s, a) - Q[pi_theta](s, a)), a),
                s,
            ),
        )
    ),
    Origin.IMPLICIT,
)
topic.theorem(
    "critic-variance",
    "An exact critic varies no more than the return",
    slide("Actor-Critic"),
    Claim(
        Var(score * Q[pi_theta](state(t), action(t)), under=pi_theta)
        <= Var(score * G(t), under=pi_theta)
    ),
    Origin.IMPLICIT,
    note="It holds for each entry of one step's term, and so for their total.",
)
topic.theorem(
    "compatible-approximation",
    "A compatible critic gives the exact gradient",
    slide("Compatible Function Approximation Theorem"),
    Claim(
        Eq(Grad(J[pi_theta], theta(i)), on_policy(psi(s, a, i) * Q_w(s, a)) / (1 - gamma)),
        given=[Eq(Grad(on_policy((Q[pi_theta](s, a) - Q_w(s, a)) ** 2), w(i)), 0)],
    ),
    Origin.ANSWER,
    note="The critics with ∇_w Q_w = ψ are exactly Q_w = c + ψᵀw, for any c(s, a). "
    "The error is convex in w, so its minimisers are the points where its gradient is 0.",
)


def fit_error(parameters: Term) -> Term:
    return on_policy((Q[pi_theta](s, a) - Sum(psi(s, a, j) * parameters(j), j)) ** 2)


natural = PseudoInverse(fisher) @ gradient
best_fit = (lift(1) - gamma) * natural

topic.lemma("fisher-symmetric", Claim(Eq(F(i, j), F(j, i))))
topic.lemma(
    "fisher-is-mean-square",
    Claim(Eq(quadratic(fisher, w), on_policy(Sum(psi(s, a, j) * w(j), j) ** 2))),
)
topic.lemma("gradient-in-fisher-range", Claim(Eq(fisher @ natural, gradient)))
topic.theorem(
    "compatible-natural-gradient",
    "The compatible critic's weights are the natural gradient",
    slide("Compatible Function Approximation Theorem"),
    Claim(
        And(
            fit_error(best_fit) <= fit_error(w),
            Implies(fit_error(w) <= fit_error(best_fit), dot(best_fit, best_fit) <= dot(w, w)),
        )
    ),
    Origin.IMPLICIT,
    note="No w fits better, and none that fits as well is shorter.",
)


def total_variance(baseline: Term | int) -> Term:
    term = psi(s, a, i) * (Q[pi_theta](s, a) - baseline)
    return Sum(on_policy(term**2) - on_policy(term) ** 2, i)


size = Sum(psi(s, a, j) ** 2, j)
mean_size = Mean(size, (a, pi_theta(a | s)))
B_star = define(
    "B*", "B^*(#s)", [], [s], Mean(size * Q[pi_theta](s, a), (a, pi_theta(a | s))) / mean_size
)

topic.pitfall(
    "pitfall-baseline-variance",
    "The value as a baseline always lowers the variance",
    slide("Policy gradient"),
    Claim(plain_rewards(total_variance(V[pi_theta](s)) <= total_variance(0))),
    Origin.MISSING_HYPOTHESIS,
    why="The best baseline weights each action's value by its squared score. "
    "That can lie nearer to 0 than to V.",
    repair="The variance grows with the distance from B*, so V helps when it is the nearer one.",
    repaired_by=("baseline-variance",),
)
topic.theorem(
    "baseline-variance",
    "The baseline with the least variance",
    slide("Baseline"),
    Claim(
        And(
            Eq(
                total_variance(B(s)),
                total_variance(B_star(s)) + on_policy(size * (B(s) - B_star(s)) ** 2),
            ),
            total_variance(B(s)) >= total_variance(B_star(s)),
        ),
        given=[mean_size > 0],
    ),
    Origin.REPAIRED,
)
