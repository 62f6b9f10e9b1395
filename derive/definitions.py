"""The quantities of reinforcement learning, each defined in the language itself.

V is the expected discounted return, so the Bellman equation is a theorem. Rewards are
r(s, a, s'); `.where({r: ...})` gives any other form, and `.where({P: ...})` a second MDP.
"""

from __future__ import annotations

from typing import Any

from sympy import oo

from .notation import (
    Eq,
    Exists,
    Family,
    ForAll,
    Grad,
    Identity,
    Implies,
    Index,
    Inverse,
    Lambda,
    Max,
    Mean,
    Ne,
    RelativeEntropy,
    Sum,
    Sup,
    define,
    exp,
    log,
)
from .sorts import PROP, REAL, TIME
from .symbols import (
    Actions,
    E,
    Expectation,
    H,
    Outcomes,
    P,
    Parameters,
    Pr,
    States,
    a,
    a1,
    action,
    gamma,
    i,
    j,
    k,
    lam,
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
from .terms import Given, Term, lift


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
A_star = define("A*", "A^*(#s, #a)", [], [s, a], Q_star(s, a) - V_star(s))

r_mean = define("r_mean", "r(#s, #a)", [], [s, a], Sum(P(s1 | s, a) * r(s, a, s1), s1), True)
r_pi = define("r_pi", "r_{#pi}(#s)", [pi], [s], Sum(pi(a | s) * r_mean(s, a), a), True)
P_pi = define("P_pi", "P_{#pi}(#s, #s')", [pi], [s, s1], Sum(pi(a | s) * P(s1 | s, a), a), True)

# The backups, of any table: `T_pi[pi](v, s)` is (T^π v)(s), and `TQ_star(q, s, a)` is (T* q)(s, a).
_v, _table = Family("V", States), Family("Q", States, Actions)


def lookahead(next_value: Term) -> Term:
    """The mean of r + γ·next_value from s and a, where the next value is a term in s'."""
    return Sum(P(s1 | s, a) * (r(s, a, s1) + gamma * next_value), s1)


T_pi = define(
    "T_pi", "(T^{#pi} #V)(#s)", [pi], [_v, s], Sum(pi(a | s) * lookahead(_v(s1)), a), inline=True
)
T_star = define("T*", "(T^* #V)(#s)", [], [_v, s], Max(lookahead(_v(s1)), a), inline=True)
TQ_pi = define(
    "TQ_pi",
    "(T^{#pi} #Q)(#s, #a)",
    [pi],
    [_table, s, a],
    lookahead(Sum(pi(a1 | s1) * _table(s1, a1), a1)),
    inline=True,
)
TQ_star = define(
    "TQ*", "(T^* #Q)(#s, #a)", [], [_table, s, a], lookahead(Max(_table(s1, a1), a1)), inline=True
)

# Returns that bootstrap from a table: `G_n(v, n, t)` and `G_lambda(v, t)`.
_n = Index("n", TIME)
G_n = define(
    "G_n",
    "G^{(#n)}_{#t}[#V]",
    [],
    [_v, _n, t],
    Sum(gamma**k * reward(t + k), (k, 0, _n - 1)) + gamma**_n * _v(state(t + _n)),
    inline=True,
)
G_lambda = define(
    "G_lambda",
    r"G^{#lambda}_{#t}[#V]",
    [],
    [_v, t],
    (1 - lam) * Sum(lam ** (_n - 1) * G_n(_v, _n, t), (_n, 1, oo)),
    inline=True,
)


def Var(body: Any, *given: Term, under: Term = pi) -> Term:
    """`Var(x | Eq(state(t), s), under=b)`: the variance over the paths of a policy."""
    square = Given(body.outcome**2, body.condition) if isinstance(body, Given) else body**2
    return E[under](square, *given) - E[under](body, *given) ** 2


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
g = define("g", "g_{#i}", [], [i], Grad(J[pi_theta], theta(i)), inline=True)

r_max = define("r_max", r"\|r\|_\infty", [], [], Max(abs(r(s, a, s1)), s, a, s1))[()]
A_max = define("A_max", r"\|A^{#pi}\|_\infty", [pi], [], Max(abs(A[pi](s, a)), s, a))
A_bar_max = define(
    "A_bar_max",
    r"\|\bar{A}^{#pi}_{#pi_new}\|_\infty",
    [pi, pi_new],
    [],
    Max(abs(A_bar[pi, pi_new](s)), s),
)

# The undiscounted problem over H steps.
_h = Index("h", TIME)
J_H = define("J_H", "J_{#H}(#pi)", [pi], [], E[pi](Sum(reward(_h), (_h, 0, H - 1))))
d_H = define(
    "d_H", "d^{#H}_{#pi}(#s)", [pi], [s], Sum(Pr[pi](Eq(state(_h), s)), (_h, 0, H - 1)) / H
)
V_H = define(
    "V_H",
    "V^{#pi}_{#h}(#s)",
    [pi],
    [_h, s],
    E[pi](Sum(reward(k), (k, _h, H - 1)) | Eq(state(_h), s)),
)
Q_H = define(
    "Q_H",
    "Q^{#pi}_{#h}(#s, #a)",
    [pi],
    [_h, s, a],
    E[pi](Sum(reward(k), (k, _h, H - 1)) | Eq(state(_h), s), Eq(action(_h), a)),
)
A_H = define("A_H", "A^{#pi}_{#h}(#s, #a)", [pi], [_h, s, a], Q_H[pi](_h, s, a) - V_H[pi](_h, s))

# The average reward. I − P_π + 11ᵀ has an inverse exactly if the chain has one recurrent class.
_Z = Inverse(Identity(States) - Lambda((s, s1), P_pi[pi](s, s1)) + 1)
stationary = define("stationary", "p_{#pi}(#s')", [pi], [s1], Sum(_Z(s, s1), s))
J_avg = define("J_avg", r"J_{\mathrm{avg}}(#pi)", [pi], [], Sum(stationary[pi](s) * r_pi[pi](s), s))
V_avg = define("V_avg", r"\tilde{V}^{#pi}(#s)", [pi], [s], Sum(_Z(s, s1) * r_pi[pi](s1), s1))
Q_avg = define(
    "Q_avg",
    r"\tilde{Q}^{#pi}(#s, #a)",
    [pi],
    [s, a],
    r_mean(s, a) - J_avg[pi] + Sum(P(s1 | s, a) * V_avg[pi](s1), s1),
)

_logits = Family("z", States, Actions)
softmax = define(
    "softmax",
    r"\pi_{#z}(#a \mid #s)",
    [],
    [_logits, s, a],
    exp(_logits(s, a)) / Sum(exp(_logits(s, a1)), a1),
)

_u, _w = Family("u", Parameters), Family("w", Parameters)
_M = Family("M", Parameters, Parameters)
dot = define("dot", r"{#u}^\top #w", [], [_u, _w], Sum(_u(i) * _w(i), i), inline=True)
quadratic = define(
    "quadratic", r"{#u}^\top #M #u", [], [_M, _u], Sum(_u(i) * _M(i, j) * _u(j), i, j), inline=True
)
curvature = define(
    "curvature",
    r"{#u}^\top {#M}^{-1} #u",
    [],
    [_M, _u],
    Sum(_u(i) * Inverse(_M)(i, j) * _u(j), i, j),
)


def on_policy(body: Any) -> Term:
    """The mean over s ~ d and a ~ π, for the smooth policy π_θ."""
    return Mean(body, (s, d[pi_theta](s)), (a, pi_theta(a | s)))


# Limits, by ε and δ. Each takes its running variable, as `Sum` does.
_sequence, _limit = Family("x", TIME), Family("c")
_epsilon = Family("epsilon", kind="positive", latex=r"\varepsilon")
_delta = Family("delta", kind="positive", latex=r"\delta")
_N, _C, _step = Family("N", values=TIME), Family("C"), Family("h")
_f, _bound = Family("f", REAL), Family("g", REAL)
_f_of_vector, _bound_of_vector = Family("f", _u.sort), Family("g", _u.sort)
_holds = Family("holds", REAL, values=PROP)


def _near_zero(point: Term, statement: Term) -> Term:
    close = dot(point, point) <= _delta if point is _u else Ne(point, 0) & (abs(point) <= _delta)
    return Exists(_delta, ForAll(point, Implies(close, statement)))


_TENDS = define(
    "tends_to",
    r"#x \to #c \text{ as } #@ \to \infty",
    [],
    [_sequence, _limit],
    ForAll(
        _epsilon, Exists(_N, ForAll(t, Implies(t >= _N, abs(_sequence(t) - _limit) <= _epsilon)))
    ),
)
_BIG_O = define(
    "big_o",
    r"#f = O(#g) \text{ as } #@ \to 0",
    [],
    [_f, _bound],
    Exists(_C, _near_zero(_step, abs(_f(_step)) <= _C * abs(_bound(_step)))),
)
_BIG_O_OF_VECTOR = define(
    "big_o_of_vector",
    r"#f = O(#g) \text{ as } #@ \to 0",
    [],
    [_f_of_vector, _bound_of_vector],
    Exists(_C, _near_zero(_u, abs(_f_of_vector(_u)) <= _C * abs(_bound_of_vector(_u)))),
)
_LITTLE_O_OF_VECTOR = define(
    "little_o_of_vector",
    r"#f = o(#g) \text{ as } #@ \to 0",
    [],
    [_f_of_vector, _bound_of_vector],
    ForAll(_epsilon, _near_zero(_u, abs(_f_of_vector(_u)) <= _epsilon * abs(_bound_of_vector(_u)))),
)
_FOR_SMALL = define(
    "for_small",
    r"#holds \text{ for all small enough } #@ > 0",
    [],
    [_holds],
    Exists(_delta, ForAll(_step, Implies((_step > 0) & (_step <= _delta), _holds(_step)))),
)


def Tends(sequence: Any, time: Term, limit: Any) -> Term:
    """`Tends(x(t), t, c)`: x(t) → c as t → ∞."""
    return _TENDS(Lambda(time, sequence), limit)


def BigO(error: Any, bound: Any, step: Term) -> Term:
    """error = O(bound) as the step, a number or a vector, tends to 0."""
    order = _BIG_O if step.sort == REAL else _BIG_O_OF_VECTOR
    return order(Lambda(step, error), Lambda(step, bound))


def LittleO(error: Any, bound: Any, step: Term) -> Term:
    """error = o(bound) as the step, a vector, tends to 0."""
    return _LITTLE_O_OF_VECTOR(Lambda(step, error), Lambda(step, bound))


def ForSmall(step: Term, statement: Term) -> Term:
    """The statement holds for all small enough positive values of the step."""
    return _FOR_SMALL(Lambda(step, statement))


def Estimates(sample: Any, weight: Any, time: Term, limit: Any, mean: Expectation = E) -> Term:
    """Over more and more independent paths, the weighted mean of the samples tends to the limit.

    Each path gives one sample at each time. The weight is at least 0, such as 1 at a visit.
    """
    means = (Lambda(time, mean(lift(weight) * sample)), Lambda(time, mean(weight)))
    return Term("estimates", (*means, lift(limit)))
