"""Fitting values with parameters."""

from __future__ import annotations

from ..claim import Claim
from ..definitions import P_pi, Q, V, dot, quadratic, r_pi, stationary
from ..notation import And, Eq, Family, Grad, Implies, Inverse, Lambda, Mean, Ne, Sum
from ..rules.learning import move_towards, semi_gradient
from ..symbols import Actions, Parameters, States, a, b, gamma, i, j, pi, s, s1
from ..terms import Term
from .entry import Origin, Topic
from .letters import Delta, c, plain_rewards, w
from .sources import slide

topic = Topic("Value approximation")

weight = Family("weight", States, kind="distribution", latex="p")
v_hat = Family("V_hat", States, latex=r"\hat{V}", smooth_in=w)
q_hat = Family("Q_hat", States, Actions, latex=r"\hat{Q}", smooth_in=w)
features = Family("x", States, Parameters)
states = (s, weight(s))


def descends(true: Term, fitted: Term, *draws: tuple[Term, Term]) -> Term:
    return Eq(
        -Grad(Mean((true - fitted) ** 2, *draws), w(i)) / 2,
        Mean(semi_gradient(true, fitted, Grad(fitted, w(i))), *draws),
    )


def linear_error(parameters: Term, chance: Term) -> Term:
    return Mean((V[pi](s) - Sum(features(s, j) * parameters(j), j)) ** 2, (s, chance))


topic.theorem(
    "value-gradient",
    "The gradient of the squared value error",
    slide("Basic idea"),
    Claim(
        And(
            descends(V[pi](s), v_hat(s), states),
            descends(Q[pi](s, a), q_hat(s, a), states, (a, b(a | s))),
        )
    ),
    note="The weights p and b are any that do not depend on w.",
)

y, alpha = Family("w"), Family("alpha", kind="positive", latex=r"\alpha")

topic.pitfall(
    "pitfall-robbins-monro",
    "Steps with Σα = ∞ and Σα² ≤ ∞ converge",
    slide("Basic idea"),
    Claim(abs(move_towards(y, alpha, c) - c) < abs(y - c), given=[Ne(y, c)]),
    Origin.MISPRINT,
    why="Every constant α > 0 meets those conditions. Fitting V̂ = w to a target c multiplies the "
    "error by 1 − α at each step, so it converges only if one step shrinks the error.",
    repair="Require Σα² < ∞.",
    repaired_by=("sgd-converges",),
)
topic.pitfall(
    "pitfall-sgd-local-optimum",
    "Gradient descent ends at a local minimum",
    slide("Basic idea"),
    Claim(Implies(Eq(semi_gradient(c, y**2, Grad(y**2, y)), 0), Grad((c - y**2) ** 2, y, y) >= 0)),
    Origin.MISSING_HYPOTHESIS,
    why="Descent stays wherever its update is 0. For V̂ = w² that includes w = 0, "
    "where the error curves downwards and has a local maximum.",
    repair="It approaches a stationary point, which need not be a minimum.",
    repaired_by=("sgd-converges",),
)

moments = Lambda((i, j), Mean(features(s, i) * features(s, j), states))
correlation = Lambda(i, Mean(V[pi](s) * features(s, i), states))

topic.theorem(
    "linear-objective-convex",
    "A linear fit has a convex, quadratic error",
    slide("Linear case"),
    Claim(
        And(
            Eq(
                linear_error(w, weight(s)),
                Mean(V[pi](s) ** 2, states) - 2 * dot(correlation, w) + quadratic(moments, w),
            ),
            Eq(Grad(linear_error(w, weight(s)), w(i), w(j)), 2 * moments(i, j)),
            quadratic(2 * moments, Delta) >= 0,
        )
    ),
)

visited = stationary[pi](s)
drift = features(s, j) - gamma * Sum(P_pi[pi](s, s1) * features(s1, j), s1)
td_matrix = Lambda((i, j), Mean(features(s, i) * drift, (s, visited)))
td_solution = Inverse(td_matrix) @ Lambda(i, Mean(features(s, i) * r_pi[pi](s), (s, visited)))

topic.pitfall(
    "pitfall-semi-gradient",
    "Linear TD minimises the squared value error",
    slide("Practical algorithm"),
    Claim(plain_rewards(linear_error(td_solution, visited) <= linear_error(w, visited))),
    Origin.TEMPTATION,
    why="TD treats its target as fixed, though the target moves with w. "
    "So it stops where the TD error is orthogonal to the features, not where the error is least.",
    repair="It converges to the solution of XᵀD(I − γP_π)Xw = XᵀD r_π.",
    repaired_by=("linear-td-converges",),
)
