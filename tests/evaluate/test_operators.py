"""Each operator and definition, against answers worked out another way."""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from sympy import oo

from derive import definitions as d
from derive import notation as n
from derive.sorts import TIME, IndexSet
from derive.symbols import E, H, Pr, a, action, gamma, k, p, pi, pi_new, q, s, s1, state, t, x
from numeric.evaluate import Unsupported, evaluate, evaluate_batch

F = Fraction
Things = IndexSet("I")
i, j = n.Index("i", Things), n.Index("j", Things)
u, w, M = n.Family("u", Things), n.Family("w", Things), n.Family("M", Things, Things)
c, y, sequence = n.Family("c"), n.Family("y"), n.Family("x", TIME)
SINGULAR = [[1, 2], [2, 4]]

EXACT = [
    (u(i) * n.Sum(w(i), i) + n.Sum(u(i), i), {"u": [1, 2], "w": [3, 4]}, [10, 17]),
    (n.Sum(u(i) * w(j), i).where({j: i}), {"u": [1, 2], "w": [3, 4]}, [9, 12]),
    (n.Grad(n.log(n.exp(u(i)) / n.Sum(n.exp(u(i)), i)), u(i)), {"u": [0, 0]}, [F(1, 2)] * 2),
    (n.Grad(n.Sum(u(i), i), u(j)), {"u": [5, 6, 7]}, [1, 1, 1]),
    (-n.Sum(n.Indicator(u(i) > 0), i), {"u": [1, -1]}, -1),
    (n.Sum(n.Indicator(n.Eq(2 * k, t)), (k, 0, 3)), {"t": 1}, 0),
    (
        n.Sum(n.Indicator(n.Eq(2 * k, t)) * gamma**t, (t, 0, oo), (k, 0, 3)),
        {"gamma": "1/2"},
        F(85, 64),
    ),
    (n.Sum(0.9**t, (t, 0, oo)), {}, 10),
    (n.Sum(sequence(k), (k, 3, 0)), {"x": [1, 2, 3]}, 0),
    (n.Product(sequence(k), (k, 3, 0)), {"x": [1, 2, 3]}, 1),
    (c * y / c, {"c": 0, "y": 1}, None),
    (n.Sum(sequence(t + 1) - sequence(t), (t, 0, oo)), {"x": [5, 1, 0]}, -5),
    (n.Sum(c**t, (t, 0, oo)), {"c": -1}, None),
    (n.Sum(t**2 * c**t, (t, 1, oo)), {"c": "1/2"}, 6),
    (sequence(t - 1), {"x": [1], "t": 0}, None),
    (c**t, {"c": 0, "t": 0}, 1),
    (c**y, {"c": -1, "y": 2}, None),
    (n.sqrt(c), {"c": "9/4"}, F(3, 2)),
    (n.sqrt(c), {"c": -1}, None),
    (n.log(c), {"c": 0}, None),
    (d.KL(p(x), q(x), x), {"p": [0, 1], "q": [0, 1]}, 0),
    (d.KL(p(x), q(x), x), {"p": [1, 0], "q": [0, 1]}, math.inf),
    (n.Mean(1 / u(i), (i, w(i))), {"u": [0, 2], "w": [0, 1]}, F(1, 2)),
    (n.Sum(w(i) * (1 / u(i)), i), {"u": [0, 2], "w": [0, 1]}, None),
    (n.ArgMax(u(i), i), {"u": [1, 3, 3]}, 1),
    (n.Min(u(i), i) + n.Max(c, 2) + n.Size(Things), {"u": [4, -3, 3], "c": 1}, 2),
    (n.Inverse(M), {"M": [[1, 2], [3, 4]]}, [[-2, 1], [F(3, 2), F(-1, 2)]]),
    (n.Inverse(M), {"M": SINGULAR}, [[None] * 2] * 2),
    (n.PseudoInverse(M), {"M": [[1, 2], [0, 0]]}, [[F(1, 5), 0], [F(2, 5), 0]]),
    (n.MatrixPower(M, 5), {"M": [[1, 1], [1, 0]]}, [[8, 5], [5, 3]]),
    (n.Grad(abs(y), y), {"y": 0}, None),
    (n.Grad(n.Max(u(i) * y, i), y), {"u": [1, 2], "y": 0}, None),
    (n.Grad(y**4, y, y), {"y": 3}, 108),
    (n.Sup(n.Sum(p(x) * q(x), x), p), {"q": ["1/4", "3/4"]}, F(3, 4)),
    (n.Inf(u(i), i, u(i) > 0), {"u": [-1, 3, 2]}, 2),
    (n.Exists(u, n.Eq(M @ u, w)), {"M": SINGULAR, "w": [1, 2]}, True),
    (n.Exists(u, n.Eq(M @ u, w)), {"M": SINGULAR, "w": [1, 3]}, False),
    (n.ForAll(t, n.Implies(t < H, sequence(t) > 0)), {"x": [1] * 9 + [0], "H": 9}, True),
    (n.ForAll(t, n.Implies(t <= H, sequence(t) > 0)), {"x": [1] * 9 + [0], "H": 9}, False),
    (n.And(c > 0, 1 / c > 0), {"c": 0}, False),
    (n.Or(c >= 0, 1 / c > 0), {"c": 0}, True),
    (n.Implies(1 / c > 0, c > 0), {"c": 0}, None),
    (d.Tends(c**t, t, 0), {"c": "1/2"}, True),
    (d.Tends(c**t, t, 0), {"c": -1}, False),
    (d.BigO(c * y + y**2, y**2, y), {"c": 1}, False),
    (d.ForSmall(y, y**2 < c * y), {"c": "1/10"}, True),
    (d.ForSmall(y, y**2 < c * y), {"c": 0}, False),
]


@pytest.mark.parametrize(("term", "values", "expected"), EXACT, ids=range(len(EXACT)))
def test_a_known_value(term, values, expected):
    assert evaluate(term, values) == expected
    rounded = np.array(evaluate(term, values, exact=False), dtype=float)
    np.testing.assert_allclose(rounded, np.array(expected, dtype=float), atol=1e-12)


def test_an_interval_holds_the_logarithm():
    found = evaluate(d.KL(p(x), q(x), x), {"p": ["1/2", "1/2"], "q": ["9/10", "1/10"]})
    assert float(found) == pytest.approx(math.log(5 / 3), rel=1e-15)
    assert found.rad() < 1e-70


def test_what_is_only_sampled_is_not_known_exactly():
    assert evaluate(n.ForAll(y, y * y >= c), {"c": -1}) is None
    assert evaluate(n.ForAll(y, y * y >= c), {"c": 1}) is False
    assert evaluate(n.Sum(c / 2**t / (t + 1), (t, 0, oo)), {"c": 1}) is None


@pytest.fixture(scope="module")
def models():
    random = np.random.default_rng(0)
    return {
        "gamma": random.uniform(0, 0.9, 5),
        "P": random.dirichlet(np.ones(3), (5, 3, 2)),
        "r": random.normal(size=(5, 3, 2, 3)),
        "start": random.dirichlet(np.ones(3), 5),
        "pi": random.dirichlet(np.ones(2), (5, 3)),
        "pi_new": random.dirichlet(np.ones(2), (5, 3)),
    }


def test_values_and_visitations_solve_their_linear_equations(models):
    terms = (
        d.V[pi](s),
        d.Q[pi](s, a),
        d.rho[pi](s),
        d.V_star(s),
        d.Var(d.G(0) | n.Eq(state(0), s)),
    )
    found = [evaluate_batch(term, models) for term in terms]
    for case, (discount, P, r, start, policy, _) in enumerate(zip(*models.values(), strict=True)):
        R, chain = (P * r).sum(2), np.einsum("sa,say->sy", policy, P)
        V = np.linalg.solve(np.eye(3) - discount * chain, (policy * R).sum(1))
        rho = np.linalg.solve(np.eye(3) - discount * chain.T, start)
        best = np.zeros(3)
        for _ in range(400):
            best = (R + discount * P @ best).max(1)
        squares = np.einsum("sa,say->s", policy, P * (r + discount * V - V[:, None, None]) ** 2)
        variance = np.linalg.solve(np.eye(3) - discount**2 * chain, squares)
        for ours, theirs in zip(found, (V, R + discount * P @ V, rho, best, variance), strict=True):
            np.testing.assert_allclose(ours[case], theirs, atol=1e-10)


def test_a_function_of_a_short_path_is_the_sum_over_all_paths(models):
    ratio = pi_new(action(k) | state(k)) / pi(action(k) | state(k))
    body = n.Product(ratio, (k, 0, 1)) * abs(d.reward(0) + d.reward(1))
    P, r, start, new = (models[name][0] for name in ("P", "r", "start", "pi_new"))
    expected = sum(
        start[s0]
        * new[s0, a0]
        * P[s0, a0, y]
        * new[y, a1]
        * P[y, a1, z]
        * abs(r[s0, a0, y] + r[y, a1, z])
        for s0, a0, y, a1, z in itertools.product(*[range(3), range(2)] * 2, range(3))
    )
    assert evaluate_batch(E[pi](body), models)[0] == pytest.approx(expected)


def test_an_episode_that_ends_has_a_value_without_discounting():
    walk = {"P": [[["1/2", "1/2"]], [[0, 1]]], "pi": [[1], [1]], "gamma": 1}
    assert evaluate(d.V[pi](s), walk | {"r": [[[1, 1]], [[0, 0]]]}) == [2, 0]
    assert evaluate(d.V[pi](s), walk | {"r": [[[1, 1]], [[0, 1]]]}) == [None, None]


def test_a_supremum_over_policies_is_exact_only_where_a_deterministic_one_attains_it():
    swap = {"P": [[[1, 0], [0, 1]]] * 2, "start": [1, 0], "gamma": "1/2"}
    assert evaluate(n.Sup(d.rho[pi](s), pi), swap) == [2, 1]
    assert evaluate(n.Sup(d.rho[pi](s) * d.rho[pi](s1), pi), swap) == [[None] * 2] * 2
    assert evaluate(n.Sup(Pr[pi](n.Eq(state(2), s)), pi), swap) == [None, None]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"u": [1, 2]}, "w has no value"),
        ({"u": [1, 2], "w": [1]}, "w has 1 entries along I, not 2"),
        ({"u": 1, "w": [1]}, "u needs a table"),
    ],
)
def test_bad_values_are_named(values, words):
    with pytest.raises(ValueError, match=words):
        evaluate(n.Sum(u(i) * w(i), i), values)


def test_a_term_past_a_limit_is_refused():
    with pytest.raises(Unsupported, match="2,000 terms"):
        evaluate(n.Sum(c, (k, 0, 10**9)), {"c": 1})
