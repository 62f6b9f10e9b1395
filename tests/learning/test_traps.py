"""Mistakes that implementations often make, each with the right value worked by hand."""

from functools import partial

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import algos
from algos import Episode
from algos.approximation import Linear, Table
from algos.training import CoverageError, DivergenceError
from numeric import MDP

METHODS = [
    "q_learning",
    "sarsa",
    "expected_sarsa",
    "mc_control",
    "mc_prediction",
    "td0",
    "n_step_td",
    "td_lambda",
    "gradient_mc",
    "semi_gradient_td",
    "semi_gradient_td_lambda",
    "semi_gradient_sarsa",
]


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize(
    ("terminated", "truncated", "target"), [(False, True, 5.5), (True, False, 1), (True, True, 1)]
)
def test_l1_truncation_keeps_the_next_value(scripted, name, terminated, truncated, target):
    env = scripted(lambda *_: (1, 1.0, terminated, truncated))
    learned = getattr(algos, name)(env, gamma=0.9, episodes=1, step_size=1, initial=5)
    values = learned.parameters if "gradient" in name else learned.values
    assert_allclose(values, [target, 5])


@pytest.mark.parametrize("cut", [{"horizon": 1, "episodes": 1}, {"steps": 1}])
@pytest.mark.parametrize("name", METHODS[:8])
def test_l1_the_compiled_loop_truncates_too(name, cut):
    mdp = MDP([[[0, 1]], [[0, 1]]], [[1], [0]], 0.9, start=[1, 0])
    assert_allclose(getattr(algos, name)(mdp, step_size=1, initial=5, **cut).values, [5.5, 5])


def test_l1_termination_belongs_to_the_transition_and_not_to_the_state():
    mdp = MDP.from_outcomes([[[(1, 0, 1, True)]]], 0.9)
    assert algos.q_learning(mdp, steps=3, step_size=1, initial=5).q == 1


@pytest.mark.parametrize(
    "learn",
    [
        lambda *given, **more: algos.td_lambda(*given, view="traces", **more).values,
        lambda *given, **more: algos.td_lambda(*given, view="replacing", **more).values,
        lambda *given, **more: algos.td_lambda(*given, view="forward", **more).values,
        lambda data, **more: algos.semi_gradient_td_lambda(data, Table(2), **more).parameters,
        lambda data, **more: (
            algos.semi_gradient_td_lambda(data, Linear(np.eye(2)), **more).parameters
        ),
    ],
    ids=["traces", "replacing", "forward", "sparse", "dense"],
)
def test_l4_no_trace_survives_its_episode(learn):
    episodes = [Episode([0, 1], None, [0], terminated=False), Episode([1], None, [1])]
    assert_allclose(learn(episodes, gamma=0.9, lam=0.8, step_size=0.1), [0, 0.1])


@pytest.mark.parametrize("name", ["q_learning", "sarsa", "mc_control", "semi_gradient_sarsa"])
def test_l5_tied_actions_share_the_greedy_mass(logged, name):
    q, steps = [[1.0, 1.0, 0.0]], 6000
    env = logged(algos.environments.MDPEnv(algos.models.one_step(q)))
    getattr(algos, name)(env, initial=q, epsilon=0.3, steps=steps)
    shares = np.bincount([episode[0][1] for episode in env.episodes]) / steps
    assert_allclose(shares, [0.45, 0.45, 0.1], atol=0.02)


def test_l5_expected_sarsa_and_importance_ratios_use_the_same_probabilities():
    table = [[[(1, 1, 0, False)]], [[(1, 1, 0, True)]] * 3]
    mdp, q = MDP.from_outcomes(table, 1, start=[1, 0]), [[0, 0, 0], [1, 1, 0]]
    learned = algos.expected_sarsa(mdp, initial=q, epsilon=0.3, step_size=1, steps=1)
    assert learned.q[0, 0] == pytest.approx(0.9)
    policy = algos.epsilon_greedy_policy([[1, 1, 0]], 0.3)
    weighted = algos.off_policy_td([[(0, 1, 1)]], policy, [[0.25, 0.25, 0.5]], gamma=1, step_size=1)
    assert weighted.values[0] == pytest.approx(0.45 / 0.25)


@pytest.mark.parametrize(("weighted", "value"), [(False, 1.2), (True, 18 / 19)])
def test_l6_importance_sampling(weighted, value):
    episodes = [[(0, 0, 1)], [(0, 0, 1)], [(0, 1, 0)]]
    learned = algos.off_policy_mc(episodes, [[0.9, 0.1]], [[0.5, 0.5]], gamma=1, weighted=weighted)
    assert_allclose(learned.values, [value])
    assert_allclose(learned.q, [[1, 0]])


@pytest.mark.parametrize("method", [algos.off_policy_mc, algos.off_policy_td])
def test_l6_the_behaviour_must_cover_the_target(method):
    with pytest.raises(CoverageError, match=r"not cover.*state 0 it never takes action 1"):
        method(algos.models.one_step([[1, 0]]), [[0.9, 0.1]], [[1, 0]])
    with pytest.raises(CoverageError, match="episode 0 takes action 1 in state 0"):
        method([[(0, 1, 0)]], [[1, 0]], [[1, 0]], gamma=1)


@pytest.mark.filterwarnings("error")
def test_l7_off_policy_linear_td_diverges_and_says_so():
    step = Episode([0, 1], None, [0], terminated=False)
    learn = partial(
        algos.semi_gradient_td, [step], Linear([[1], [2]]), gamma=0.9, step_size=0.1, initial=1
    )
    assert learn(steps=10).parameters == pytest.approx(2.158925, abs=1e-6)
    for steps in 400, 10**9:
        with pytest.raises(DivergenceError, match="diverged"):
            learn(steps=steps)


@pytest.mark.parametrize("name", METHODS)
def test_l8_the_seed_decides_everything(logged, name):
    def history(seed):
        env = logged(gymnasium.make("FrozenLake-v1"))
        getattr(algos, name)(env, gamma=0.9, steps=100, seed=seed)
        return env.episodes

    assert history(3) == history(3) != history(4)


def test_l8_the_seed_decides_the_compiled_loop(random_mdp):
    first, again, other = (algos.sarsa(random_mdp(), steps=999, seed=seed) for seed in (1, 1, 2))
    assert_array_equal(first.q, again.q)
    assert_array_equal(first.returns, again.returns)
    assert not np.array_equal(first.q, other.q)


@pytest.mark.parametrize("env", ["CliffWalking-v1", "cliff"])
def test_l8_an_endless_episode_is_capped_as_a_truncation(env):
    always_left = np.full(48, 3)
    learned = algos.td0(env, always_left, gamma=0.5, episodes=2, step_size=1)
    assert_array_equal(learned.returns, [-1000, -1000])
    assert learned.values[36] == pytest.approx(-2)  # termination would leave −1
