"""Learning a model, and planning in it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression, LogisticRegression

import algos
from algos import Episode
from numeric import MDP


def dense(mdp):
    return mdp.transitions.toarray() if mdp.is_sparse else mdp.transitions


def test_counts_and_mean_rewards():
    """Sutton and Barto, Example 6.4: the model gives A the value 3/4, and Monte Carlo gives 0."""
    episodes = [[(0, 0, 0), (1, 0, 0)], *[[(1, 0, 1)]] * 6, [(1, 0, 0)]]
    model = algos.fit_table_model(episodes, gamma=1)
    assert_array_equal(model.counts, [[1], [8]])
    assert_allclose(model.start, [1 / 8, 7 / 8])
    assert_allclose(algos.plan_with_model(model).values, [0.75, 0.75])
    assert_allclose(algos.mc_prediction(episodes, gamma=1).values, [0, 0.75])


def test_a_reward_belongs_to_the_action_before_it():
    model = algos.fit_table_model([Episode([0, 0, 0], [1, 0], [1, 0], False)], gamma=0.5)
    assert_array_equal(model.rewards, [[0, 1]])


@pytest.mark.parametrize(("unseen", "rewards"), [(None, [-1, -np.inf]), (5, [-1, 5])])
def test_a_pair_that_was_never_seen(unseen, rewards):
    model = algos.fit_table_model([[(0, 0, -1)]], gamma=1, n_actions=2, unseen=unseen)
    assert_array_equal(algos.plan_with_model(model).q, [rewards])


@pytest.mark.parametrize("fit", [algos.fit_table_model, algos.fit_model])
def test_the_model_approaches_the_truth(fit):
    mdp = algos.models.three_state()
    model = fit(mdp, steps=20_000)
    assert_allclose(dense(model), dense(mdp), atol=0.04)
    assert_allclose(model.rewards, mdp.rewards)
    assert model.gamma == mdp.gamma


def test_regression_and_classification_reach_pairs_that_were_never_seen():
    episodes = [
        Episode([s, s // 3], [a], [s + 10 * a], False) for s in (0, 1, 4, 5) for a in (0, 1)
    ]
    regressor = LinearRegression()
    model = algos.fit_model(
        episodes,
        regressor,
        LogisticRegression(C=100),
        features=lambda states, actions: np.column_stack([states, actions]),
        gamma=0.5,
    )
    assert_allclose(model.rewards[2:4], [[2, 12], [3, 13]])
    assert dense(model).reshape(6, 2, 6)[2:4].argmax(axis=2).tolist() == [[0, 0], [1, 1]]
    assert not hasattr(regressor, "coef_")


@pytest.mark.parametrize(
    "method",
    [
        "solve",
        "value_iteration",
        "policy_iteration",
        "mc_control",
        "sarsa",
        "expected_sarsa",
        "q_learning",
    ],
)
def test_every_planner_finds_the_way_in_a_learned_maze(method):
    maze = algos.models.maze("S.#\n#..\nG..", gamma=0.9)
    plan = algos.plan_with_model(algos.fit_table_model(maze, steps=2000), method)
    assert algos.record_episodes(maze, plan.policy, episodes=1)[0].states == (0, 1, 4, 7, 6)


def test_a_model_of_a_gymnasium_environment_keeps_its_terminations():
    model = algos.fit_table_model("FrozenLake-v1", gamma=0.99, steps=30_000)
    lake = MDP.from_gymnasium("FrozenLake-v1", 0.99)
    policy = algos.plan_with_model(model).policy
    assert lake.start @ algos.solve_bellman(lake, policy).values > 0.45  # at best 0.542
