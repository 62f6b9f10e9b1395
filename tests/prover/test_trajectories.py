"""Steps about trajectories, as people write them, are proved with no hint and no lemma."""

import pytest
from sympy import oo

from derive.claim import Claim, closed
from derive.definitions import J_H, Q_H, V_H, A, G, G_n, J, P_pi, Q, V, Var, g, psi, reward
from derive.notation import Eq, Family, Grad, Implies, Index, Lambda, Product, Sum
from derive.prover import Prover
from derive.sorts import TIME
from derive.symbols import (
    E,
    H,
    P,
    Pr,
    States,
    a,
    action,
    b,
    gamma,
    i,
    k,
    lam,
    mu,
    n,
    pi,
    pi_new,
    pi_theta,
    r,
    s,
    s1,
    state,
    t,
    theta,
)
from numeric.search import examine

T, now, before = (Family(name, values=TIME) for name in ("T", "t0", "m"))
h, v, y = Index("h", TIME), Family("V", States), Family("y", TIME, TIME)
smooth, exact = E[pi_theta], Lambda(s, V[pi](s))
at_s, from_s, at_now = (Eq(state(time), s) for time in (t, 0, now))
coverage = Implies(pi(a | s) > 0, b(a | s) > 0)


def score(time):
    return psi(state(time), action(time), i)


def rewards(first, last):
    return Sum(reward(k), (k, first, last))


def error(time, table=v):
    return reward(time) + gamma * table(state(time + 1)) - table(state(time))


def ratios(first, last):
    return Product(pi(action(h) | state(h)) / b(action(h) | state(h)), (h, first, last))


def chance(policy):
    step = policy(action(h) | state(h)) * P(state(h + 1) | state(h), action(h))
    return mu(state(0)) * Product(step, (h, 0, T))


def discounted(body, ratio=gamma):
    return Sum(ratio**t * body, (t, 0, oo))


def claim(statement, *given):
    return Claim(closed(statement), given)


slope = Grad(smooth(rewards(0, T)), theta(i))
scores = Sum(score(t), (t, 0, T))
TRUE = {
    "the gradient with the whole return": claim(Eq(slope, smooth(scores * rewards(0, T)))),
    "the gradient with the reward to go": claim(
        Eq(slope, smooth(Sum(score(t) * rewards(t, T), (t, 0, T))))
    ),
    "the gradient with action values": claim(
        Eq(
            Grad(J_H[pi_theta], theta(i)),
            smooth(Sum(score(t) * Q_H[pi_theta](t, state(t), action(t)), (t, 0, H - 1))),
        )
    ),
    "the discounted gradient with past scores": claim(
        Eq(g(i), smooth(discounted(reward(t) * Sum(score(k), (k, 0, t)))))
    ),
    "an action does not change an earlier reward": claim(
        Eq(smooth(score(now) * reward(before)), 0), before < now
    ),
    "scores are uncorrelated": claim(Eq(smooth(scores**2), smooth(Sum(score(t) ** 2, (t, 0, T))))),
    "the tower rule": claim(Eq(E(v(state(t)) * G(t)), E(v(state(t)) * Q[pi](state(t), action(t))))),
    "the next state's law": claim(Eq(Pr(Eq(state(t + 1), s1)), Sum(Pr(at_s) * P_pi[pi](s, s1), s))),
    "any number of exact steps": claim(Eq(V[pi](s), E(G_n(exact, n, t) | at_s))),
    "one step of a finite horizon": claim(
        Eq(V_H[pi](now, s), E(reward(now) + V_H[pi](now + 1, state(now + 1)) | at_now)), now < H
    ),
    "errors telescope": claim(Eq(E(discounted(error(t)) | from_s), V[pi](s) - v(s))),
    "errors telescope over a range": claim(
        Eq(
            Sum(gamma ** (k - now) * (error(k) - reward(k)), (k, now, T - 1)),
            gamma ** (T - now) * v(state(T)) - v(state(now)),
        ),
        now <= T,
    ),
    "the performance difference": claim(
        Eq(J[pi_new] - J[pi], E[pi_new](discounted(A[pi](state(t), action(t)))))
    ),
    "averaged partial sums": claim(
        Eq(
            (1 - lam) * Sum(lam**h * Sum(gamma**t * error(t), (t, 0, h)), (h, 0, oo)),
            discounted(error(t), gamma * lam),
        )
    ),
    "the first reward apart": claim(Eq(G_n(v, n, t), reward(t) + gamma * G_n(v, n - 1, t + 1))),
    "a range in two parts": claim(
        Eq(rewards(0, T), rewards(0, now - 1) + rewards(now, T)), now <= T
    ),
    "a triangle by rows and by columns": claim(
        Eq(Sum(y(t, k), (t, 0, T), (k, t, T)), Sum(y(t, k), (k, 0, T), (t, 0, k)))
    ),
    "weights from one time to another": claim(
        Eq(
            E[b](ratios(now, T - 1) * rewards(now, T - 1) | at_now),
            E(rewards(now, T - 1) | at_now),
        ),
        coverage,
    ),
    "a weight for each decision": claim(
        Eq(E[b](Sum(ratios(0, k) * reward(k), (k, 0, T))), E(rewards(0, T))), coverage
    ),
    "the dynamics cancel": claim(
        Eq(chance(pi) / chance(b), ratios(0, T)), b(a | s) > 0, P(s1 | s, a) > 0, mu(s) > 0
    ),
    "the second moment's recursion": claim(
        Eq(
            E(G(t) ** 2 - gamma**2 * G(t + 1) ** 2 | at_s),
            E(reward(t) ** 2 + 2 * gamma * reward(t) * V[pi](state(t + 1)) | at_s),
        )
    ),
    "a variance is not negative": claim(Var(G(t) | at_s) >= 0),
    "a mean keeps a bound": claim(E(G(t) | at_s) <= 1 / (1 - gamma), r(s, a, s1) <= 1),
}
FALSE = {
    "the reward to go starts late": claim(
        Eq(slope, smooth(Sum(score(t) * rewards(t + 1, T), (t, 0, T))))
    ),
    "an action does not change its own reward": claim(
        Eq(smooth(score(now) * reward(before)), 0), before <= now
    ),
    "a weight stops a step early": claim(
        Eq(E[b](Sum(ratios(0, k - 1) * reward(k), (k, 0, T))), E(rewards(0, T))), coverage
    ),
    "a range splits anywhere": claim(Eq(rewards(0, T), rewards(0, now - 1) + rewards(now, T))),
    "the return varies less than its mean": claim(
        Var(G(t) | at_s) <= Var(Q[pi](state(t), action(t)) | at_s)
    ),
}


@pytest.fixture(scope="module")
def prover():
    return Prover()


@pytest.mark.parametrize("name", TRUE)
def test_a_true_step_is_proved(prover, name):
    assert prover.prove(TRUE[name])


@pytest.mark.parametrize("name", FALSE)
def test_a_slip_is_refuted_and_not_proved(prover, name):
    assert examine(FALSE[name]).counterexample
    assert not prover.prove(FALSE[name], budget=800)
