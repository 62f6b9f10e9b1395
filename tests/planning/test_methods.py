"""The textbook methods and the other quantities, against their definitions in plain NumPy."""

from itertools import pairwise

import numpy as np
import pytest
from pytest import approx
from scipy.special import logsumexp, softmax

import algos
import numeric
from algos import models
from numeric import MDP

GARNET = models.garnet(12, 3, 4, gamma=0.9, seed=1)
P, R = GARNET.transitions.toarray().reshape(12, 3, 12), GARNET.rewards
POLICY = np.random.default_rng(0).dirichlet(np.ones(3), 12)
P_PI, R_PI = np.einsum("sa,sat->st", POLICY, P), (POLICY * R).sum(axis=1)
either_storage = pytest.mark.parametrize("mdp", [GARNET, MDP(P, R, 0.9)], ids=["sparse", "dense"])


def steps_of(method, *arguments, **options):
    steps = []
    return method(*arguments, callback=steps.append, **options), steps


@either_storage
@pytest.mark.parametrize("method", [algos.value_iteration, algos.q_value_iteration])
def test_value_iteration_reports_the_textbook_iterates(method, mdp):
    (solution, steps), q = steps_of(method, mdp), np.zeros((12, 3))
    for number, step in enumerate(steps, 1):
        q = R + 0.9 * P @ q.max(axis=1)
        assert (step.iteration, step.q, step.values) == (number, approx(q), approx(q.max(axis=1)))
    assert solution.iterations == len(steps)
    assert solution.q == approx(q)


@either_storage
def test_a_policy_is_evaluated_by_sweeps_or_at_once(mdp):
    (solution, steps), values = steps_of(algos.policy_evaluation, mdp, POLICY), np.zeros(12)
    for step in steps:
        values = R_PI + 0.9 * P_PI @ values
        assert step.values == approx(values)
    exact, direct = np.linalg.solve(np.eye(12) - 0.9 * P_PI, R_PI), algos.solve_bellman(mdp, POLICY)
    assert solution.values == approx(exact, abs=1e-6)
    assert (direct.values, direct.q) == (approx(exact), approx(R + 0.9 * P @ exact))


@either_storage
def test_policy_iteration_evaluates_and_then_improves(mdp):
    _, steps = steps_of(algos.policy_iteration, mdp, initial=np.zeros(12, int))
    assert steps[0].values == approx(algos.solve_bellman(mdp, [0] * 12).values)
    assert len(steps) > 1
    for before, after in pairwise(steps):
        assert (before.policy == before.q.argmax(axis=1)).all()
        assert after.values == approx(algos.solve_bellman(mdp, before.policy).values)


@pytest.mark.parametrize(
    "method", [algos.value_iteration, algos.policy_iteration, algos.soft_value_iteration]
)
def test_a_callback_can_stop_a_method(method):
    solution = method(models.maze(slip=0.2), callback=lambda step: step.iteration == 2)
    assert (solution.iterations, solution.converged) == (2, False)
    assert "callback" in solution.note


def test_tied_actions_share_the_greedy_probability():
    q = [[1, 1, 0], [-np.inf, 0, 2]]
    assert algos.greedy_policy(q).tolist() == [0, 2]
    expected = np.array([[0.45, 0.45, 0.1], [0, 0.15, 0.85]])
    assert algos.epsilon_greedy_policy(q, 0.3) == approx(expected)


def test_soft_values_are_the_fixed_point_within_their_bound():
    solution, values = algos.soft_value_iteration(GARNET, 0.5, 1e-4), np.zeros(12)
    for _ in range(400):
        q = R + 0.9 * P @ values
        values = 0.5 * logsumexp(q / 0.5, axis=1)
    assert np.abs(solution.values - values).max() <= solution.error_bound <= 1e-4
    assert solution.policy == approx(softmax(q / 0.5, axis=1), abs=1e-4)
    assert algos.soft_value_iteration(GARNET, 1e-9).values == approx(algos.solve(GARNET).values)


def test_backward_induction_gives_a_policy_for_each_time():
    values = np.arange(12.0)
    schedule = algos.backward_induction(GARNET, 4, values)
    for t in (3, 2, 1, 0):
        q = R + 0.9 * P @ values
        values = q.max(axis=1)
        assert np.abs(schedule.values[t] - values).max() <= schedule.error_bound < 1e-12
        assert (schedule.policy[t] == q.argmax(axis=1)).all()


@either_storage
def test_visitation_sums_the_discounted_distributions(mdp):
    terms = [mdp.start @ np.linalg.matrix_power(0.9 * P_PI, t) for t in range(300)]
    assert algos.visitation(mdp, POLICY) == approx(0.1 * sum(terms))
    assert algos.visitation(mdp, POLICY, normalised=False, horizon=3) == approx(sum(terms[:3]))


def test_undiscounted_visits_are_finite_only_if_episodes_end():
    visits = algos.visitation(models.random_walk(), [0] * 7, normalised=False)
    assert visits == approx([0, 1, 2, 3, 2, 1, 0])
    with pytest.raises(ValueError, match="for ever"):
        algos.visitation(GARNET.with_gamma(1), POLICY)


@either_storage
def test_the_average_reward_is_the_long_run_mean(mdp):
    shares, found = np.linalg.matrix_power(P_PI, 500)[0], algos.average_reward(mdp, POLICY)
    assert (found.distribution, found.gain) == (approx(shares), approx(shares @ R_PI))
    excess = sum(np.linalg.matrix_power(P_PI, t) @ R_PI - found.gain for t in range(100))
    assert found.values == approx(excess)


def test_a_stationary_distribution_may_be_periodic_but_must_be_unique():
    swap = MDP([[[0, 1], [1, 0]], [[1, 0], [0, 1]]], np.zeros((2, 2)), 0.9)
    assert algos.stationary_distribution(swap, [0, 0]) == approx([0.5, 0.5])
    with pytest.raises(ValueError, match="not unique"):
        algos.stationary_distribution(swap, [1, 1])
    with pytest.raises(ValueError, match="episodes end"):
        algos.stationary_distribution(models.random_walk(), [0] * 7)


@pytest.mark.parametrize("name", models.BUILT_IN)
def test_the_linear_programs_agree_with_solve(name):
    mdp = models.make(name)
    values, dual = algos.solve(mdp, 1e-9).values, numeric.dual_linear_program(mdp)
    assert numeric.linear_program(mdp) == approx(values, abs=1e-6)
    assert dual.objective == approx(mdp.start @ values)
    visits = algos.visitation(mdp, dual.policy, normalised=False)
    assert dual.occupancy.sum(axis=1) == approx(visits, abs=1e-6)


def test_the_built_in_models_have_their_known_values():
    assert algos.solve(models.random_walk(9)).values[:-1] == approx(np.arange(10) / 10)
    assert algos.solve(models.one_step()).values == approx([1, 2])
    theirs = algos.solve(MDP.from_gymnasium("CliffWalking-v1", 0.9))
    assert algos.solve(models.cliff(gamma=0.9)).q[:37] == approx(theirs.q[:37])
    assert algos.solve(models.maze("SG", 1, slip=0.2)).values == approx([-1 / 0.8, 0])
    assert (np.diff(models.garnet(9, 2, 7).transitions.indptr) == 7).all()
