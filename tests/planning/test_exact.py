"""Every route against rational arithmetic, on small random models, degenerate ones included."""

from fractions import Fraction
from itertools import product
from unittest.mock import patch

import numpy as np
import pytest
import scipy.sparse as sp
from flint import fmpq, fmpq_mat
from hypothesis import given, settings
from hypothesis import strategies as st

import algos
from algos.planning import InfiniteRewardError, discounted, linear
from numeric import MDP

many = settings(max_examples=80)
SEEDS = st.integers(0, 2**32)
DISCOUNTS = st.sampled_from([0.0, 0.3, 0.9, 0.99, 0.9999, 1 - 1e-9])
TOLERANCES = st.sampled_from([1e-1, 1e-6, 1e-13])


def rational(number):
    return fmpq(*Fraction(float(number)).as_integer_ratio())


def random_model(seed, gamma):
    """Ties, certain moves, self-loops, unavailable actions, terminal states and odd scales."""
    rng = np.random.default_rng(seed)
    S, A = rng.integers(1, 6), rng.integers(1, 4)
    draws = rng.choice([1, 2, 4, 16])  # powers of 2, so that rows sum to exactly 1
    P = rng.multinomial(draws, rng.dirichlet(np.full(S, 0.5), (S, A))) / draws
    if gamma < 1 and rng.random() < 0.3:
        P = rng.dirichlet(np.full(S, 0.3), (S, A))
    kinds = [rng.integers(-2, 2, (S, A)), -rng.integers(0, 2, (S, A)), rng.normal(size=(S, A))]
    R = kinds[rng.integers(3)] * rng.choice([1.0, 1.0, 2.0**-30, 2.0**20])
    hidden = rng.random((S, A)) < rng.choice([0, 0.4])
    hidden[np.arange(S), rng.integers(A, size=S)] = False
    R[hidden] = -np.inf
    terminal = rng.random(S) < rng.choice([0, 0.4, 0.4 * (gamma == 1)])
    if rng.random() < 0.6:
        P = sp.csr_array(P.reshape(S * A, S))
    return MDP(P, R, gamma, terminal=terminal)


def exact_values(mdp, policy):
    """V^π in rationals. At γ = 1, None where it is not finite; a loop that gains raises."""
    table, S = mdp.policy_table(policy), mdp.n_states
    rows = sp.csr_array(mdp.transitions).toarray().reshape(S, -1, S)
    taken = [[(a, rational(w)) for a, w in enumerate(row) if w] for row in table]
    P = [
        [sum(w * rational(rows[s, a, t]) for a, w in taken[s]) for t in range(S)] for s in range(S)
    ]
    r = [sum(w * rational(mdp.rewards[s, a]) for a, w in taken[s]) for s in range(S)]
    recurrent, lost = _loops(P, r) if mdp.gamma == 1 else ([False] * S, [False] * S)
    gamma = [0 if recurrent[s] else rational(mdp.gamma) for s in range(S)]
    system = fmpq_mat([[int(s == t) - gamma[s] * P[s][t] for t in range(S)] for s in range(S)])
    values = system.solve(fmpq_mat(S, 1, r)).entries()
    return [None if gone else value for gone, value in zip(lost, values, strict=True)]


def _loops(P, r):
    """Return the recurrent states, and those that may enter a loop that pays or costs."""
    S = len(r)
    steps = np.array([[p > 0 for p in row] for row in P]) | np.eye(S, dtype=bool)
    reach = np.linalg.matrix_power(steps, S)
    leaks = np.array([sum(row) < 1 for row in P])
    recurrent = (reach <= reach.T).all(axis=1) & ~(reach @ leaks)
    for state in np.flatnonzero(recurrent):
        loop = np.flatnonzero(reach[state])
        balance = [[int(s == t) - P[s][t] for s in loop] for t in loop[1:]] + [[1] * len(loop)]
        shares = fmpq_mat(balance).solve(fmpq_mat([[0]] * (len(loop) - 1) + [[1]])).entries()
        if sum(share * r[s] for share, s in zip(shares, loop, strict=True)) > 0:
            raise OverflowError
    return recurrent, reach @ (recurrent & np.array([reward != 0 for reward in r]))


def exact_optimum(mdp, soften=lambda policy: policy):
    """The best value of each state over all deterministic policies; None if one is infinite."""
    choices = [
        [0] if mdp.terminal[s] else np.flatnonzero(row) for s, row in enumerate(mdp.available)
    ]
    try:
        every = [exact_values(mdp, soften(np.array(policy))) for policy in product(*choices)]
    except OverflowError:
        return None
    columns = zip(*every, strict=True)
    best = [max((v for v in column if v is not None), default=None) for column in columns]
    return None if None in best else best


def distance(values, exact):
    return max(abs(rational(value) - truth) for value, truth in zip(values, exact, strict=True))


def assert_certified(mdp, solution, optimum, tol):
    error, size = distance(solution.values, optimum), float(max(map(abs, optimum)))
    if solution.error_bound < np.inf:
        assert error <= rational(solution.error_bound)
    if solution.converged:
        assert error <= rational(tol)
        attained = exact_values(mdp, solution.policy)
        assert distance(solution.values, attained) <= rational(tol + 1e-15 * size)
    else:
        assert solution.note


def large_route(method=None):
    """Make `solve` treat a small model as a large one, starting from the given linear solver."""
    construct = linear.LinearSolver.__init__

    def forced(self, *arguments, **options):
        construct(self, *arguments, **options)
        if method is not None and (self.sparse or method == linear.Method.KRYLOV):
            self.method = method

    def route(mdp, tol, **options):
        with (
            patch.object(discounted, "MAX_STATES", 0),
            patch.object(linear.LinearSolver, "__init__", forced),
        ):
            return algos.solve(mdp, tol, **options)

    return route


DIRECT = [
    algos.solve,
    algos.policy_iteration,
    large_route(),
    large_route(linear.Method.IN_ORDER),
    large_route(linear.Method.SPARSE),
    large_route(linear.Method.KRYLOV),
    large_route(linear.Method.INCOMPLETE),
]
SWEEPING = [algos.value_iteration, algos.q_value_iteration]


@many
@given(SEEDS, DISCOUNTS, TOLERANCES)
def test_discounted_routes_meet_their_bounds(seed, gamma, tol):
    mdp = random_model(seed, gamma)
    optimum = exact_optimum(mdp)
    size = float(np.abs(mdp.rewards[mdp.available]).max()) / (1 - gamma)
    for route in DIRECT:
        solution = route(mdp, tol)
        assert_certified(mdp, solution, optimum, tol)
        assert solution.converged or tol < 1e-15 * size or gamma > 0.9999
    for route in SWEEPING:
        assert_certified(mdp, route(mdp, tol, max_iter=500), optimum, tol)


@many
@given(SEEDS, DISCOUNTS, st.integers(1, 3))
def test_the_bound_holds_when_iterations_run_out(seed, gamma, max_iter):
    mdp = random_model(seed, gamma)
    optimum = exact_optimum(mdp)
    for route in DIRECT + SWEEPING:
        solution = route(mdp, 1e-9, max_iter=max_iter)
        assert solution.iterations <= max_iter
        assert_certified(mdp, solution, optimum, 1e-9)


@many
@given(SEEDS)
def test_total_reward_is_exact_or_refused(seed):
    for mdp in (random_model([seed, turn], 1.0) for turn in range(3)):
        optimum = exact_optimum(mdp)
        for route in (algos.solve, algos.policy_iteration, large_route(), *SWEEPING):
            if optimum is None:
                with pytest.raises(InfiniteRewardError, match="state"):
                    route(mdp, 1e-6)
                continue
            tol = 1e-6 * max(1, float(max(map(abs, optimum))))
            solution = route(mdp, tol, max_iter=20_000)
            assert solution.converged or solution.iterations == 20_000
            assert_certified(mdp, solution, optimum, tol)


@many
@given(SEEDS, st.sampled_from([0.0, 0.9, 0.9999, 1.0]), st.booleans())
def test_a_policy_is_evaluated_within_its_bound(seed, gamma, stochastic):
    mdp, rng = random_model(seed, gamma), np.random.default_rng(seed)
    policy = rng.multinomial(4, mdp.available / mdp.available.sum(axis=1, keepdims=True)) / 4
    policy = policy if stochastic else policy.argmax(axis=1)
    try:
        exact = exact_values(mdp, policy)
    except OverflowError:
        exact = [None]
    if None in exact:
        with pytest.raises(InfiniteRewardError):
            algos.solve_bellman(mdp, policy)
        return
    direct, swept = (
        algos.solve_bellman(mdp, policy),
        algos.policy_evaluation(mdp, policy, max_iter=200),
    )
    assert direct.error_bound <= 1e-9 * max(1, np.abs(direct.values).max())
    for found in (direct, swept):
        assert distance(found.values, exact) <= rational(found.error_bound)


@many
@given(SEEDS, st.sampled_from([0.5, 0.99]), st.sampled_from([0.25, 1.0]))
def test_exploring_policy_iteration_finds_the_best_soft_policy(seed, gamma, epsilon):
    mdp = random_model(seed, gamma)
    uniform = mdp.available / mdp.available.sum(axis=1, keepdims=True)
    one_hot = np.eye(mdp.n_actions)
    optimum = exact_optimum(mdp, lambda greedy: epsilon * uniform + (1 - epsilon) * one_hot[greedy])
    solution = algos.policy_iteration(mdp, 1e-3, epsilon=epsilon)
    assert solution.converged
    assert_certified(mdp, solution, optimum, 1e-3)
