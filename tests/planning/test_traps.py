"""Models on which planners are known to go wrong, each with its right answer."""

import tracemalloc

import gymnasium
import numpy as np
import pytest
import scipy.sparse as sp
from pytest import approx

import algos
from numeric import MDP

PLANNERS = [algos.solve, algos.policy_iteration, algos.value_iteration, algos.q_value_iteration]
every_planner = pytest.mark.parametrize("plan", PLANNERS)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("FrozenLake-v1", (16, 4)),
        ("FrozenLake8x8-v1", (64, 4)),
        ("CliffWalking-v1", (48, 4)),
        ("CliffWalkingSlippery-v1", (48, 4)),
        ("Taxi-v4", (500, 6)),
    ],
)
def test_gymnasium_keeps_its_numbering_and_its_start(name, shape):
    env = gymnasium.make(name)
    for mdp in (MDP.from_gymnasium(name, 0.9), MDP.from_gymnasium(env, 0.9)):
        assert (mdp.n_states, mdp.n_actions) == shape
        assert mdp.start == approx(env.unwrapped.initial_state_distrib)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("Taxi-v3", {}, "Taxi-v4"),
        ("CliffWalking-v0", {}, "CliffWalking-v1"),
        ("Blackjack-v1", {}, "no transition table.*Tuple"),
        ("Taxi-v4", {"fickle_passenger": True}, "not its simulator"),
        ("FrozenLake-v1", {"map_name": "5x5"}, "5x5"),
    ],
)
def test_an_environment_without_a_true_table_is_refused(name, options, words):
    with pytest.raises(ValueError, match=words):
        MDP.from_gymnasium(name, 0.9, **options)


def test_a_wrapper_that_changes_rewards_is_pointed_out():
    env = gymnasium.wrappers.TransformReward(gymnasium.make("FrozenLake-v1"), abs)
    with pytest.warns(UserWarning, match="TransformReward"):
        MDP.from_gymnasium(env, 0.9)


@every_planner
@pytest.mark.parametrize(
    ("name", "gamma", "value"),
    [
        ("FrozenLake-v1", 0.99, 0.542025932),  # a next state is named twice
        ("FrozenLake-v1", 1, 14 / 17),
        ("CliffWalking-v1", 0.99, -12.2478977),  # the goal is not absorbing
        ("CliffWalking-v1", 1, -13),
        ("Taxi-v4", 0.99, 6.327464315),  # the goal's reward could be collected again
        ("Taxi-v4", 1, 7.93),
        ("FrozenLake8x8-v1", 0.99, 0.414640362),
        ("FrozenLake8x8-v1", 1, 1),  # the lowest tied action never finishes
    ],
)
def test_the_start_value_is_found_and_the_policy_attains_it(plan, name, gamma, value):
    mdp = MDP.from_gymnasium(name, gamma)
    solution = plan(mdp)
    assert solution.converged
    assert mdp.start @ solution.values == approx(value, abs=1e-6)
    assert algos.solve_bellman(mdp, solution.policy).values == approx(solution.values, abs=1e-6)


def test_a_missing_bound_is_explained():
    solution = algos.solve(MDP.from_gymnasium("FrozenLake8x8-v1", 1))
    assert solution.error_bound == np.inf
    assert "no error bound" in solution.note


def test_one_next_state_may_come_with_two_rewards():
    mdp = MDP.from_outcomes([[[(0.5, 0, -1, False), (0.5, 0, -9, False)]]], 0.5)
    assert mdp.rewards.tolist() == [[-5]]
    assert mdp.outcomes.reward.tolist() == [-1, -9]
    assert algos.solve(mdp).values == approx([-10])


def test_policy_iteration_may_start_from_a_policy_that_never_ends():
    mdp, stuck = MDP.from_gymnasium("Taxi-v4", 1), np.zeros(500, int)
    assert mdp.start @ algos.policy_iteration(mdp, initial=stuck).values == approx(7.93)
    with pytest.raises(ValueError, match=r"state \d+ is infinite.*the policy never ends"):
        algos.solve_bellman(mdp, stuck)


@pytest.mark.parametrize(
    ("name", "horizon", "value"),
    [("FrozenLake-v1", 100, 0.744190288), ("FrozenLake8x8-v1", 200, 0.913220150)],
)
def test_a_time_limit_changes_the_optimum(name, horizon, value):
    schedule = algos.backward_induction(MDP.from_gymnasium(name, 1), horizon)
    assert schedule.values[0, 0] == approx(value, abs=1e-9)


def test_a_small_step_is_not_taken_for_a_small_error():
    mdp = MDP([[[1]]], [[1]], 0.99)
    full, capped = (algos.value_iteration(mdp, 1e-3, max_iter=cap) for cap in (10**6, 10))
    assert full.converged
    assert abs(full.values[0] - 100) <= full.error_bound <= 1e-3
    assert (capped.converged, capped.iterations) == (False, 10)
    assert abs(capped.values[0] - 100) <= capped.error_bound
    assert "max_iter=10" in capped.note


@every_planner
def test_the_axes_are_state_action_next_state(plan):
    solution = plan(MDP([[[1, 0], [0, 1]], [[1, 0], [1, 0]]], [[1, 0], [3, 0]], 0.9))
    assert solution.values == approx([270 / 19, 300 / 19], abs=1e-6)
    assert solution.policy.tolist() == [1, 0]


def with_row(row, sparse):
    P = np.tile(np.eye(3, dtype=np.asarray(row).dtype)[:, None], (1, 2, 1))
    P[2, 1] = row
    return MDP(sp.csr_array(P.reshape(6, 3)) if sparse else P, np.ones((3, 2)), 0.999)


@pytest.mark.parametrize("sparse", [False, True])
def test_rows_must_be_distributions_up_to_rounding(sparse):
    for row in ([0.7, 0.2, 0.1], np.full(3, 1 / 3, np.float32)):
        assert algos.solve(with_row(row, sparse)).values == approx([1000] * 3, abs=1e-6)
    for row, fault in [
        ([0.45, 0.9, 0.45], "sum to 1.8"),
        ([1.2, -0.2, 0], "negative"),
        ([0.5, np.nan, 0.5], "NaN"),
        ([0.5, np.inf, 0.5], "sum to inf"),
    ]:
        with pytest.raises(ValueError, match=f"state 2, action 1.*{fault}"):
            with_row(row, sparse)


@every_planner
def test_an_unavailable_action_is_never_taken(plan):
    P = [[[0.5, 0.5], [0, 1]], [[0, 1], [0, 0]]]
    by_reward = MDP(P, [[5, 10], [-1, -np.inf]], 0.95)
    by_mask = MDP(P, [[5, 10], [-1, 99]], 0.95, available=[[1, 1], [1, 0]])
    for solution in map(plan, (by_reward, by_mask)):
        assert solution.values == approx([-60 / 7, -20], abs=1e-6)
        assert solution.policy.tolist() == [0, 0]
        assert solution.q[1] == approx([-20, -np.inf], abs=1e-5)


@pytest.mark.parametrize("plan", PLANNERS[:3])
def test_sparse_input_stays_sparse(plan):
    def ring(n):
        P = sp.coo_array((np.ones(n), (np.arange(n), (np.arange(n) + 1) % n)))
        return plan(MDP(P, np.ones((n, 1)), 0.9))

    ring(100_000)  # compiles, which tracing would slow down
    tracemalloc.start()
    try:
        values, peak = ring(100_000).values, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert np.abs(values - 10).max() <= 1e-6
    assert peak < 30e6


def test_policy_iteration_does_not_flip_between_ties():
    mdp = MDP.from_gymnasium("FrozenLake-v1", 0.99)
    best = algos.policy_iteration(mdp)
    assert best.iterations < 10
    assert best.q[6, [0, 2]] == approx([0.358348072] * 2)
    for tied in (0, 2):
        initial = np.where(np.arange(16) == 6, tied, best.policy)
        assert algos.policy_iteration(mdp, initial=initial).policy[6] == tied
