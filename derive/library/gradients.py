"""The policy gradient theorem, in each of its forms."""

from __future__ import annotations

from sympy import oo

from ..claim import Claim, Use
from ..definitions import A, BigO, G, J, Q, V, g, on_policy, psi, rho
from ..notation import (
    And,
    Chain,
    Eq,
    Family,
    Grad,
    Implies,
    Indicator,
    Lambda,
    Mean,
    Sum,
    log,
)
from ..rules.learning import td_error
from ..rules.policy import gradient_term
from ..symbols import (
    Actions,
    E,
    H,
    P,
    Pr,
    R,
    States,
    a,
    a1,
    action,
    gamma,
    i,
    j,
    mu,
    pi_theta,
    r,
    s,
    s1,
    state,
    t,
    theta,
)
from ..terms import Term
from .entry import Origin, Topic
from .letters import c, h, logits, m, mixture, moved, plain_rewards, step_size, tabular
from .orders import direction, function
from .sources import BEYOND, slide

topic = Topic("Policy gradients")

B = Family("B", States)

topic.theorem(
    "log-derivative",
    "The log-derivative trick",
    slide("One-step MDPs"),
    Claim(Eq(Grad(pi_theta(a | s), theta(i)), pi_theta(a | s) * psi(s, a, i))),
    note="Here and in every other claim, smooth means differentiable to every order, at every θ. "
    "The language cannot ask for just one or two derivatives.",
)
topic.pitfall(
    "pitfall-score-zero-probability",
    "The score form holds for every differentiable policy",
    slide("One-step MDPs"),
    Claim(
        Eq(
            Grad(Sum(mixture(a | s) * R(s, a), a), m),
            Mean(Grad(log(mixture(a | s)), m) * R(s, a), (a, mixture(a | s))),
        )
    ),
    Origin.MISSING_HYPOTHESIS,
    why="An action with probability 0 is never drawn, yet its probability can be rising. "
    "The parameter m mixes two policies.",
    repair="Every action must have a positive probability.",
    repaired_by=("log-derivative",),
)
topic.theorem(
    "one-step-policy-gradient",
    "The policy gradient of a single step",
    slide("One-step MDPs"),
    Claim(
        Eq(
            Grad(Sum(mu(s) * Sum(pi_theta(a | s) * R(s, a), a), s), theta(i)),
            Mean(psi(s, a, i) * R(s, a), (s, mu(s)), (a, pi_theta(a | s))),
        )
    ),
)
topic.theorem(
    "baseline-zero-mean",
    "A baseline adds nothing to the gradient",
    slide("Baseline"),
    Claim(
        Eq(_baseline_term := Sum(pi_theta(a | s) * psi(s, a, i) * B(s), a), 0),
        lines=Chain(
            _baseline_term,
            Sum(Grad(pi_theta(a | s), theta(i)) * B(s), a),
            B(s) * Grad(Sum(pi_theta(a | s), a), theta(i)),
            0,
        ),
    ),
)
topic.pitfall(
    "pitfall-action-baseline",
    "A baseline may depend on the action",
    BEYOND,
    Claim(Eq(Sum(pi_theta(a | s) * psi(s, a, i) * Family("B", States, Actions)(s, a), a), 0)),
    Origin.TEMPTATION,
    why="The baseline no longer comes out of the sum over actions.",
    repair="It may depend on the state alone.",
    repaired_by=("baseline-zero-mean",),
)
topic.pitfall(
    "pitfall-policy-gradient-scale",
    "The policy gradient as a true expectation",
    slide("Policy Gradient Theorem"),
    Claim(plain_rewards(Eq(g(i), on_policy(psi(s, a, i) * Q[pi_theta](s, a))))),
    Origin.MISPRINT,
    why="The states' weights ρ have mass 1/(1 − γ), so an expectation is too small by that factor.",
    repair="Divide the expectation by 1 − γ.",
    repaired_by=("policy-gradient",),
)
topic.theorem(
    "policy-gradient",
    "The policy gradient theorem",
    slide("Policy Gradient Theorem"),
    Claim(
        Chain(
            Grad(J[pi_theta], theta(i)),
            Sum(rho[pi_theta](s) * Sum(Grad(pi_theta(a | s), theta(i)) * Q[pi_theta](s, a), a), s),
            Sum(
                gradient_term(rho[pi_theta](s) * pi_theta(a | s), psi(s, a, i), Q[pi_theta](s, a)),
                s,
                a,
            ),
            on_policy(psi(s, a, i) * Q[pi_theta](s, a)) / (1 - gamma),
        )
    ),
    Origin.REPAIRED,
    note="Read as a true expectation, the slides' last line needs the factor 1/(1 − γ).",
)

# The mean update of one episode that has ended by step H, for the parameter m of a mixture.
_taken = mixture(action(h) | state(h))
_update = E[mixture](Sum(Grad(log(_taken), m) * Q[mixture](state(h), action(h)), (h, 0, H - 1)))
_ended = Implies(Pr[mixture](Eq(state(H), s)) > 0, And(Eq(P(s | s, a), 1), Eq(R(s, a), 0)))

topic.pitfall(
    "pitfall-policy-gradient-discount",
    "Adding ψQ at every visited step follows the gradient",
    slide("Policy gradient methods"),
    Claim(plain_rewards(Grad(J[mixture], m) * _update >= 0), given=[_ended, m > 0, m < 1]),
    Origin.MISPRINT,
    why="Without γ^t a late step counts as much as an early one, and the mean update can point "
    "against the gradient. The parameter m mixes two policies, and episodes end within H steps.",
    repair="Weight step t by γ^t.",
    repaired_by=("policy-gradient-trajectory",),
    example={
        "gamma": "1/2",
        "P": [[[0, 1, 0], [0, 1, 0]], [[0, 0, 1], [0, 0, 1]], [[0, 0, 1], [0, 0, 1]]],
        "R": [[0, 2], [0, -3], [0, 0]],
        "start": [1, 0, 0],
        "pi": [[1, 0], [1, 0], [1, 0]],
        "pi_new": [[0, 1], [0, 1], [0, 1]],
        "m": "1/2",
        "H": 2,
    },
)
topic.theorem(
    "policy-gradient-trajectory",
    "The policy gradient along a trajectory",
    slide("Policy gradient methods"),
    Claim(Eq(g(i), E[pi_theta](Sum(gamma**t * psi(state(t), action(t), i) * G(t), (t, 0, oo))))),
    Origin.REPAIRED,
)


def estimate(value: Term) -> Term:
    """The policy gradient's formula, with any term in s and a in the place of Q."""
    return on_policy(psi(s, a, i) * value) / (1 - gamma)


topic.theorem(
    "policy-gradient-advantage",
    "The policy gradient with a baseline",
    slide("Policy gradient"),
    Claim(And(Eq(g(i), estimate(Q[pi_theta](s, a) - B(s))), Eq(g(i), estimate(A[pi_theta](s, a))))),
    Origin.REPAIRED,
)

_error = td_error(r(s, a, s1), gamma, V[pi_theta](s1), V[pi_theta](s))

topic.theorem(
    "td-error-policy-gradient",
    "The policy gradient from the TD error",
    slide("Estimation of advantage function"),
    Claim(Eq(g(i), estimate(Mean(_error, (s1, P(s1 | s, a)))))),
    Origin.REPAIRED,
)

_nudged = moved(Lambda(j, step_size * Indicator(Eq(j, i))))

topic.theorem(
    "finite-difference-gradient",
    "A finite difference approximates the gradient",
    slide("Policy Gradient"),
    Claim(
        BigO((J[_nudged] - J[pi_theta]) / step_size - g(i), step_size, step_size),
        by=[
            Use(
                "difference-quotient",
                {
                    function: Lambda(theta, J[pi_theta]),
                    direction: Lambda(j, Indicator(Eq(j, i))),
                    c: g(i),
                },
            )
        ],
    ),
    Origin.ANSWER,
)
topic.lemma("softmax-is-policy", Claim(And(tabular(a | s) > 0, Eq(Sum(tabular(a | s), a), 1))))
topic.lemma(
    "softmax-derivative",
    Claim(
        Eq(
            Grad(tabular(a | s), logits(s1, a1)),
            Indicator(Eq(s, s1)) * tabular(a | s) * (Indicator(Eq(a, a1)) - tabular(a1 | s)),
        )
    ),
)
topic.theorem(
    "softmax-policy-gradient",
    "The gradient of a tabular softmax policy",
    BEYOND,
    Claim(Eq(Grad(J[tabular], logits(s, a)), rho[tabular](s) * tabular(a | s) * A[tabular](s, a))),
)
