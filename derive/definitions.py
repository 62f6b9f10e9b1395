"""The quantities of reinforcement learning, each defined in the language itself.

V is the expected discounted return, so the Bellman equation is a theorem. Rewards are
r(s, a, s'); `.where({r: ...})` gives any other form, and `.where({P: ...})` a second MDP.
"""

from __future__ import annotations

from typing import Any

from sympy import oo

from .notation import Eq, Family, Grad, Lambda, Max, Mean, RelativeEntropy, Sum, Sup, define, log
from .symbols import (
    E,
    Outcomes,
    P,
    Pr,
    a,
    action,
    gamma,
    i,
    j,
    k,
    mu,
    pi,
    pi_new,
    pi_theta,
    r,
    s,
    s1,
    state,
    t,
    theta,
    x,
)
from .terms import Term


def reward(time: Any) -> Term:
    """r_{t+1}: the reward for the step that leaves at time t."""
    return r(state(time), action(time), state(time + 1))


G = define("G", "G_{#t}", [], [t], Sum(gamma**k * reward(t + k), (k, 0, oo)), inline=True)
V = define("V", "V^{#pi}(#s)", [pi], [s], E[pi](G(0) | Eq(state(0), s)))
Q = define("Q", "Q^{#pi}(#s, #a)", [pi], [s, a], E[pi](G(0) | Eq(state(0), s), Eq(action(0), a)))
A = define("A", "A^{#pi}(#s, #a)", [pi], [s, a], Q[pi](s, a) - V[pi](s))
J = define("J", "J(#pi)", [pi], [], Sum(mu(s) * V[pi](s), s))
V_star = define("V*", "V^*(#s)", [], [s], Sup(V[pi](s), pi))
Q_star = define("Q*", "Q^*(#s, #a)", [], [s, a], Sup(Q[pi](s, a), pi))

r_mean = define("r_mean", "r(#s, #a)", [], [s, a], Sum(P(s1 | s, a) * r(s, a, s1), s1), True)
r_pi = define("r_pi", "r_{#pi}(#s)", [pi], [s], Sum(pi(a | s) * r_mean(s, a), a), True)
P_pi = define("P_pi", "P_{#pi}(#s, #s')", [pi], [s, s1], Sum(pi(a | s) * P(s1 | s, a), a), True)

rho = define(
    "rho", r"\rho_{#pi}(#s)", [pi], [s], Sum(gamma**t * Pr[pi](Eq(state(t), s)), (t, 0, oo))
)
d = define("d", "d_{#pi}(#s)", [pi], [s], (1 - gamma) * rho[pi](s), inline=True)

A_bar = define(
    "A_bar",
    r"\bar{A}^{#pi}_{#pi_new}(#s)",
    [pi, pi_new],
    [s],
    Sum(pi_new(a | s) * A[pi](s, a), a),
)
L = define(
    "L", "L_{#pi}(#pi_new)", [pi, pi_new], [], J[pi] + Sum(rho[pi](s) * A_bar[pi, pi_new](s), s)
)

_p, _q = Family("p", Outcomes), Family("q", Outcomes)
_TV = define("TV", r"\mathrm{TV}(#p, #q)", [], [_p, _q], Sum(abs(_p(x) - _q(x)), x) / 2)
_KL = define(
    "KL", r"\mathrm{KL}(#p \,\|\, #q)", [], [_p, _q], Sum(RelativeEntropy(_p(x), _q(x)), x)
)


def TV(first: Term, second: Term, over: Term) -> Term:
    """`TV(pi(a | s), pi_new(a | s), a)`: half the L1 distance."""
    return _TV(Lambda(over, first), Lambda(over, second))


def KL(first: Term, second: Term, over: Term) -> Term:
    """`KL(p(x), q(x), x)`, which is +∞ if q is 0 anywhere that p is not."""
    return _KL(Lambda(over, first), Lambda(over, second))


TV_max = define(
    "TV_max",
    r"\mathrm{TV}_{\max}(#pi, #pi_new)",
    [pi, pi_new],
    [],
    Max(TV(pi(a | s), pi_new(a | s), a), s),
)
KL_max = define(
    "KL_max",
    r"\mathrm{KL}_{\max}(#pi \,\|\, #pi_new)",
    [pi, pi_new],
    [],
    Max(KL(pi(a | s), pi_new(a | s), a), s),
)

# These belong to the smooth policy π_θ; `.where({theta: ...})` moves them to another θ.
psi = define(
    "psi", r"\psi_{#i}(#s, #a)", [], [s, a, i], Grad(log(pi_theta(a | s)), theta(i)), inline=True
)
F = define(
    "F",
    "F_{#i #j}",
    [],
    [i, j],
    Mean(psi(s, a, i) * psi(s, a, j), (s, d[pi_theta](s)), (a, pi_theta(a | s))),
)
