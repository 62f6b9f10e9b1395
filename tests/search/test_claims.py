"""Claims of the kinds that users write: each true one passes, and its slip is refuted."""

from fractions import Fraction

import pytest
from sympy import oo

from derive.claim import Claim
from derive.definitions import (
    KL,
    BigO,
    G,
    J,
    LittleO,
    P_pi,
    Q,
    T_star,
    Tends,
    V,
    V_star,
    dot,
    quadratic,
    r_mean,
    r_pi,
    reward,
    rho,
)
from derive.notation import (
    And,
    Eq,
    Exists,
    Family,
    ForAll,
    Grad,
    Implies,
    Indicator,
    Inf,
    Inverse,
    Max,
    Mean,
    Ne,
    Product,
    Size,
    Sum,
    Sup,
    exp,
    log,
    sqrt,
)
from derive.sorts import REAL, TIME
from derive.symbols import (
    Actions,
    E,
    H,
    Outcomes,
    P,
    Parameters,
    States,
    a,
    action,
    gamma,
    i,
    k,
    mu,
    n,
    p,
    pi,
    pi_new,
    pi_theta,
    q,
    s,
    s1,
    state,
    t,
    theta,
    x,
)
from numeric.search import examine, screen

c, y, z = Family("c"), Family("y"), Family("z")
v, d = Family("V", States), Family("d", States, kind="distribution")
table, v_h = Family("Q", States, Actions), Family("V_h", TIME, States)
sequence, f = Family("x", TIME), Family("f", Outcomes)
rate, beta = Family("alpha", kind="unit"), Family("beta", kind="positive")
positive = Family("q", Outcomes, kind="positive distribution")
joint = Family("d", States, Actions, kind="nonnegative")
F, g = Family("F", Parameters, Parameters, kind="positive definite"), Family("g", Parameters)
step, function = Family("u", Parameters), Family("f", REAL)
score = Family("score", state.sort)

stationary = Eq(d(s1), Sum(d(s) * P_pi[pi](s, s1), s))
bellman = ForAll(s, Eq(v(s), r_pi[pi](s) + gamma * Sum(P_pi[pi](s, s1) * v(s1), s1)))
backwards = [
    Eq(v_h(H, s), 0),
    Implies(t < H, Eq(v_h(t, s), r_pi[pi](s) + Sum(P_pi[pi](s, s1) * v_h(t + 1, s1), s1))),
]
averaging = [Eq(sequence(t + 1), (1 - rate) * sequence(t) + rate * c), rate > 0]
backups = Eq(v_h(t + 1, s), r_pi[pi](s) + gamma * Sum(P_pi[pi](s, s1) * v_h(t, s1), s1))
written_out = E[pi](Sum(gamma**t * reward(t), (t, 0, oo)) | Eq(state(0), s))
regularised = Sup(Mean(f(x), (x, p(x))) - beta * KL(p(x), positive(x), x), p)
log_partition = beta * log(Sum(positive(x) * exp(f(x) / beta), x))
best_gain = Sup(dot(g, step), step, quadratic(F, step) <= beta)
best_value = sqrt(beta * dot(g, Inverse(F) @ g))
ratios = Product(pi(action(k) | state(k)) / pi_theta(action(k) | state(k)), (k, 0, 2))


def visits(power):
    return Product(v(state(k)) ** power, (k, 0, t))


def total(last):
    return E[pi](Sum(reward(k), (k, 0, last)) | Eq(state(0), s))


# The true statement, its slip, and the hypotheses of both.
PAIRS = {
    "fixed point": (Eq(v(s), V_star(s)), Eq(v(s), V[pi](s)), [Eq(v(s), T_star(v, s))]),
    "stationary law": (
        Eq(Sum(d(s) * V[pi](s), s), Sum(d(s) * r_pi[pi](s), s) / (1 - gamma)),
        Eq(Sum(d(s) * V[pi](s), s), Sum(d(s) * r_pi[pi](s), s)),
        [stationary],
    ),
    "two equations": (Eq(y, Fraction(2, 3)), Eq(z, y), [Eq(2 * y + 2 * z, 2), Eq(y - 2 * z, 0)]),
    "joint law": (joint(s, a) <= 1, Eq(Sum(joint(s, a), a), 1), [Eq(Sum(joint(s, a), s, a), 1)]),
    "backward recursion": (Eq(v_h(0, s), total(H - 1)), Eq(v_h(0, s), total(H)), backwards),
    "averaging": (Tends(sequence(t), t, c), Tends(sequence(t), t, rate * c), averaging),
    "backups": (Tends(v_h(t, s), t, V[pi](s)), Tends(v_h(t, s), t, r_pi[pi](s)), [backups]),
    "recursion from 0": (
        Eq(sequence(n), (1 - (1 - rate) ** n) * c),
        Eq(sequence(n), (1 - rate**n) * c),
        [*averaging, Eq(sequence(0), 0)],
    ),
    "recursion on the step before": (
        Eq(sequence(n), sequence(0) + n * c),
        Eq(sequence(n), sequence(0) + (n - 1) * c),
        [Implies(t >= 1, Eq(sequence(t), sequence(t - 1) + c))],
    ),
    "decay": (
        sequence(n) <= gamma**n * sequence(0),
        sequence(n) >= gamma**n * sequence(0),
        [sequence(t + 1) <= gamma * sequence(t)],
    ),
    "supremum written out": (
        Eq(Sup(written_out, pi), V_star(s)),
        Eq(Sup(written_out, pi), Max(r_mean(s, a), a) / (1 - gamma)),
        [],
    ),
    "supremum of visits": (
        Sup(Sum(rho[pi](s) * r_pi[pi](s), s), pi) >= J[pi_new],
        Inf(rho[pi](s), pi) >= mu(s) / (1 - gamma),
        [],
    ),
    "regularised": (Eq(regularised, log_partition), Eq(regularised, log_partition - beta), []),
    "ellipsoid": (Eq(best_gain, best_value), Eq(best_gain, best_value / 2), [Ne(g, 0)]),
    "large sets": (Size(States) >= 1, Size(States) <= 11, []),
    "late time": (gamma**n <= gamma**20, gamma**n <= gamma**21, [n >= 20]),
    "large number": (c * c >= 10**6, c <= 10**5, [c >= 1000]),
    "tiny error": (Eq(3 * c / 3, c), Eq(c * Fraction(333333333333, 10**12), c / 3), []),
    "strict": (KL(p(x), q(x), x) >= 0, KL(p(x), q(x), x) > 0, []),
    "narrow gap": ((y - 3) ** 2 >= 0, (y - z) ** 2 + (y - 7) ** 2 >= Fraction(1, 100), []),
    "order": (BigO(exp(y) - 1 - y, y**2, y), BigO(exp(y) - 1, y**2, y), []),
    "small order": (
        LittleO(dot(step, step), sqrt(dot(step, step)), step),
        LittleO(dot(g, step), sqrt(dot(step, step)), step),
        [],
    ),
    "chain rule": (
        Eq(Grad(function(y * y), y), 2 * y * Grad(function(z), z).where({z: y * y})),
        Eq(Grad(function(y * y), y), 2 * y * Grad(function(y), y)),
        [],
    ),
    "hessian": (
        Eq(Sum(Grad(pi_theta(a | s), theta(i), theta(i)), a), 0),
        Eq(Grad(log(pi_theta(a | s)), theta(i), theta(i)), 0),
        [],
    ),
    "function of a path": (
        Eq(E[pi_theta](ratios * score(state)), E[pi](score(state))),
        Eq(E[pi_theta](score(state)), E[pi](score(state))),
        [],
    ),
    "absolute series": (
        abs(G(0)) <= Sum(abs(gamma**t * reward(t)), (t, 0, oo)),
        Eq(abs(G(0)), Sum(abs(gamma**t * reward(t)), (t, 0, oo))),
        [],
    ),
    "existence": (Exists(y, Eq(y * beta, c)), Exists(y, Eq(y * z, c)), []),
    "for all numbers": (ForAll(beta, log(beta) <= beta - 1), ForAll(beta, log(beta) >= 0), []),
    "premise": (
        Implies(ForAll(s, Eq(v(s), T_star(v, s))), v(s) >= V[pi](s)),
        Implies(ForAll(s, Eq(v(s), T_star(v, s))), v(s) <= V[pi](s)),
        [],
    ),
    "uniqueness": (
        And(c <= abs(c), ForAll(v, Implies(bellman, Eq(v(s), V[pi](s))))),
        And(c <= abs(c), ForAll(v, Implies(bellman, v(s) <= r_pi[pi](s) / (1 - gamma)))),
        [],
    ),
    "greedy": (
        Eq(Sum(pi(a | s) * table(s, a), a), Max(table(s, a), a)),
        Eq(Max(pi(a | s), a), 1),
        [Implies(pi(a | s) > 0, table(s, a) >= Max(table(s, a), a))],
    ),
    "definition": (
        Eq(Sum(pi(a | s) * table(s, a), a), 0),
        table(s, a) <= 0,
        [Eq(table(s, a), Q[pi](s, a) - V[pi](s))],
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_the_true_claim_passes(name):
    statement, _, given = PAIRS[name]
    evidence = examine(Claim(statement, given), budget=12)
    assert (evidence.counterexample, evidence.reason) == (None, None)
    assert evidence.cases >= 1000
    assert evidence.nondegenerate >= 100


@pytest.mark.parametrize("name", PAIRS)
def test_the_slip_is_refuted(name):
    _, statement, given = PAIRS[name]
    assert examine(Claim(statement, given)).counterexample


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (Eq(y * c / y, c), []),
        (Eq(log(exp(y) * z), y + log(z)), []),
        (Eq(Sum(c**t, (t, 0, oo)), 1 / (1 - c)), []),
        (Eq(sequence(t - 1) * 2, sequence(t - 1) + sequence(t - 1)), []),
        (Eq(E[pi](v(state(0)) * reward(3) / v(state(0))), E[pi](reward(3))), []),
        (Eq(Sum(gamma**t * y * c / y, (t, 0, oo)), c / (1 - gamma)), []),
        (Eq(Sum(t * gamma ** (t - 1), (t, 0, oo)), 1 / (1 - gamma) ** 2), []),
        (Eq(E[pi](Sum(gamma**t * visits(1) * visits(-1), (t, 0, oo))), 1 / (1 - gamma)), []),
        (Eq(Sum(gamma ** (2 * t) * c / gamma**t, (t, 1, oo)), c * gamma / (1 - gamma)), []),
        (Ne(z, 0), [Eq(y, c / z)]),
        (Eq(Grad(abs(y), y) ** 2, 1), []),
        (Eq(Inverse(F - 1) @ ((F - 1) @ g), g), []),
    ],
)
def test_an_undefined_term_refutes_nothing(statement, given):
    evidence = examine(Claim(statement, given), budget=12)
    assert evidence.counterexample is None
    assert evidence.cases >= 1000


def test_the_undefined_term_is_named():
    assert examine(Claim(Eq(1 + y * c / y, 1 + c))).undefined is y * c / y
    evidence = examine(Claim(Eq(Sum(1 + gamma**t, (t, 0, oo)), c)))
    assert (evidence.cases, evidence.counterexample) == (0, None)
    assert "undefined in every case" in evidence.reason


@pytest.mark.parametrize(
    ("statement", "given"),
    [
        (Exists(y, Eq(y**3, 12345 + c * c)), []),
        (Exists(n, gamma**n < Fraction(1, 10**30)), []),
        (Tends(t**9 * gamma**t, t, 0), []),
        (Tends(1 / log(t + 2), t, 0), []),
        (Eq(Sum(1 / ((t + 1) * (t + 2)), (t, 0, oo)), 1), []),
        (Sup(y / (1 + y), y, y > 0) >= 1, []),
        (c <= 0, [ForAll(t, c <= 1 / (t + 1))]),
        (c <= 0, [ForAll(beta, c <= beta)]),
        (Implies(ForAll(y, c * y * y <= 1), c <= 0), []),
        (LittleO(9 * sqrt(sqrt(dot(step, step))) ** 3, sqrt(dot(step, step)), step), []),
        (Eq(sqrt(2 + y * y) ** 2, 2 + y * y), []),
        (exp(-300 - y * y) > 0, []),
        (Eq((y + 10**12) - 10**12, y), []),
        (Sup(Sum(p(x) * (1 - p(x)), x), p) >= 1 - 1 / Size(Outcomes), []),
        (Sup(V[pi](s) * -V[pi](s), pi) >= V[pi_new](s) * -V[pi_new](s), []),
    ],
)
def test_a_true_claim_that_sampling_cannot_settle_is_not_refuted(statement, given):
    assert examine(Claim(statement, given), budget=12).counterexample is None


@pytest.mark.parametrize("given", [[gamma > 1], [y < z, z < y], [Eq(y * y, -1)], [H < 1]])
def test_hypotheses_that_nothing_meets_are_no_pass(given):
    evidence = examine(Claim(c >= c, given))
    assert (evidence.cases, evidence.met_hypotheses) == (0, 0)
    assert evidence.reason == "no case meets the hypotheses"


def test_a_violation_that_intervals_cannot_confirm_is_said_to_be_one():
    evidence = examine(Claim(y < 0, given=[Eq(exp(y), 2)]))
    assert evidence.counterexample is None
    assert evidence.unconfirmed


def test_a_term_with_no_closed_form_is_reported():
    evidence = examine(Claim(E[pi](exp(G(0))) >= 0))
    assert evidence.cases == 0
    assert evidence.reason.startswith("it cannot be evaluated")


def test_huge_work_is_refused_or_cut_down():
    squared = Claim(sequence(60) <= 1, given=[Eq(sequence(t + 1), sequence(t) ** 2)])
    assert examine(squared).counterexample
    long = Sum(Sum(gamma ** (t + k) * t * sequence(k), (t, 0, 999)), (k, 0, 999))
    assert "parts when written out" in examine(Claim(long >= 0)).reason
    wide = Product(1 + Indicator(Eq(state(k), s)), (k, 0, 60))
    assert examine(Claim(E[pi](log(wide)) >= 0), budget=0).counterexample is None


def test_the_screen_tells_true_from_false_from_unknown():
    assert screen(Claim(V[pi](s) <= V_star(s))) is True
    assert screen(Claim(V[pi](s) >= V_star(s))) is False
    assert screen(Claim(And(Eq(Sum(P(s1 | s, a), s1), 1), gamma**t <= 1))) is True
    assert screen(Claim(E[pi](exp(G(0))) >= 0)) is None
    assert screen(Claim(c > 0, given=[c < c])) is None
