"""Critics and baselines: what they do to the gradient's bias and variance."""

from __future__ import annotations

from ..claim import Claim, Have, Square, Use
from ..definitions import F, G, J, Q, V, Var, dot, g, on_policy, psi, quadratic, rho
from ..notation import (
    And,
    Chain,
    Eq,
    Family,
    ForAll,
    Grad,
    Implies,
    Lambda,
    Mean,
    PseudoInverse,
    Sum,
    define,
)
from ..symbols import (
    Actions,
    Parameters,
    States,
    a,
    action,
    gamma,
    i,
    j,
    pi_theta,
    s,
    state,
    t,
    theta,
)
from ..terms import Term, lift
from . import algebra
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
        And(
            *(
                Var(entry * Q[pi_theta](state(t), action(t)), under=pi_theta)
                <= Var(entry * G(t), under=pi_theta)
                for entry in (score, Sum(w(j) * psi(state(t), action(t), j), j))
            )
        )
    ),
    Origin.IMPLICIT,
    note="It holds for each entry of one step's term, and so for their total. It holds along "
    "any direction w too, so the two covariance matrices are ordered.",
)
topic.theorem(
    "compatible-approximation",
    "A compatible critic gives the exact gradient",
    slide("Compatible Function Approximation Theorem"),
    Claim(
        Eq(Grad(J[pi_theta], theta(i)), on_policy(psi(s, a, i) * Q_w(s, a)) / (1 - gamma)),
        given=[Eq(_slope := Grad(on_policy((Q[pi_theta](s, a) - Q_w(s, a)) ** 2), w(i)), 0)],
        lines=Chain(
            Grad(J[pi_theta], theta(i)),
            on_policy(psi(s, a, i) * Q[pi_theta](s, a)) / (1 - gamma),
            (on_policy(psi(s, a, i) * Q_w(s, a)) - _slope / 2) / (1 - gamma),
            on_policy(psi(s, a, i) * Q_w(s, a)) / (1 - gamma),
        ),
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
_along = Sum(psi(s, a, j) * w(j), j)
_weighted = rho[pi_theta](s) * pi_theta(a | s) * _along
topic.lemma(
    "flat-direction",
    Claim(
        And(Eq(fisher @ w, 0), Eq(dot(gradient, w), 0)),
        given=[quadratic(fisher, w) <= 0],
        by=[
            Have(Sum(_weighted * _along, a) <= 0, (Sum(_weighted * _along, s, a) <= 0,)),
            Have(
                Eq(_weighted, 0),
                (
                    Use(
                        "vanishing-squares",
                        {
                            algebra.weight: Lambda(a, rho[pi_theta](s) * pi_theta(a | s)),
                            algebra.f: Lambda(a, _along),
                        },
                    ),
                ),
            ),
            Use("policy-gradient"),
        ],
    ),
)
topic.lemma(
    "gradient-in-fisher-range",
    Claim(
        Eq(fisher @ natural, gradient),
        by=[
            Have(
                ForAll(w, Implies(Eq(fisher @ w, 0), Eq(dot(gradient, w), 0))),
                (quadratic(fisher, w) <= 0, Use("flat-direction")),
            ),
            Use("range-of-symmetric", {algebra.M: fisher, algebra.target: gradient}),
        ],
    ),
)
_best = Family("w_best", Parameters, latex="w^*")
_solves = Eq(fisher @ _best, (lift(1) - gamma) * gradient)
topic.lemma(
    "fisher-semidefinite", Claim(quadratic(fisher, w) >= 0, by=[Use("fisher-is-mean-square")])
)
topic.lemma(
    "fit-is-quadratic",
    Claim(
        Eq(
            fit_error(w),
            on_policy(Q[pi_theta](s, a) ** 2)
            - 2 * (1 - gamma) * dot(gradient, w)
            + quadratic(fisher, w),
        )
    ),
)
topic.lemma(
    "excess-fit-error",
    Claim(
        Eq(fit_error(w) - fit_error(_best), quadratic(fisher, w - _best)),
        given=[_solves],
        by=[Use("fit-is-quadratic"), Use("fit-is-quadratic", {w: _best}), Use("fisher-symmetric")],
    ),
)
_away = w - best_fit
topic.theorem(
    "compatible-natural-gradient",
    "The compatible critic's weights are the natural gradient",
    slide("Compatible Function Approximation Theorem"),
    Claim(
        And(
            fit_error(best_fit) <= fit_error(w),
            Implies(fit_error(w) <= fit_error(best_fit), dot(best_fit, best_fit) <= dot(w, w)),
        ),
        by=[
            Use("excess-fit-error", {_best: best_fit}),
            Use("fisher-semidefinite", {w: _away}),
            Have(
                Implies(fit_error(w) <= fit_error(best_fit), dot(best_fit, best_fit) <= dot(w, w)),
                (
                    Use("flat-direction", {w: _away}),
                    Use(
                        "least-norm-solution",
                        {algebra.M: fisher, algebra.target: gradient, w: _away},
                    ),
                    Square(_away(i)),
                ),
            ),
        ],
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
topic.lemma("baseline-keeps-mean", Claim(Eq(on_policy(psi(s, a, i) * B(s)), 0)))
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
        by=[
            Use("baseline-keeps-mean"),
            Use("baseline-keeps-mean", {B: Lambda(s, B_star(s))}),
            Eq(mean_size * B_star(s), Mean(size * Q[pi_theta](s, a), (a, pi_theta(a | s)))),
            on_policy(size * (B(s) - B_star(s)) ** 2) >= 0,
        ],
    ),
    Origin.REPAIRED,
)
