"""The policy gradient theorem, in each of its forms."""

from __future__ import annotations

from ..claim import Claim
from ..definitions import J, Q, on_policy, psi, rho
from ..notation import Chain, Eq, Family, Grad, Sum, define
from ..rules.policy import gradient_term
from ..symbols import Actions, States, a, gamma, i, j, pi_theta, s, theta
from .entry import Origin, Topic
from .letters import w
from .sources import slide

topic = Topic("Policy gradients")

B = Family("B", States)
offset = Family("c", States, Actions)
Q_w = define("Q_w", "Q_{#w}(#s, #a)", [], [s, a], offset(s, a) + Sum(psi(s, a, j) * w(j), j), True)

topic.theorem(
    "log-derivative",
    "The log-derivative trick",
    slide("One-step MDPs"),
    Claim(Eq(Grad(pi_theta(a | s), theta(i)), pi_theta(a | s) * psi(s, a, i))),
)
topic.theorem(
    "baseline-zero-mean",
    "A baseline adds nothing to the gradient",
    slide("Baseline"),
    Claim(Eq(Sum(pi_theta(a | s) * psi(s, a, i) * B(s), a), 0)),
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
