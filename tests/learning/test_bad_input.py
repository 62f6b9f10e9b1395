"""Bad input gets a ValueError that names the cause."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from sklearn.tree import DecisionTreeRegressor

import algos
from algos import Episode
from algos.approximation import FourierBasis, Linear, Network, Table, TileCoding, WaveletBasis
from algos.training import BadEnvironmentError, SettingError, SpaceError

TABULAR = [
    "q_learning",
    "sarsa",
    "expected_sarsa",
    "mc_control",
    "mc_prediction",
    "td0",
    "n_step_td",
    "td_lambda",
]
APPROXIMATE = ["gradient_mc", "semi_gradient_td", "semi_gradient_td_lambda", "semi_gradient_sarsa"]
MODELS = ["fit_table_model", "fit_model"]
ONE_STEP, RNG = [[(0, 0, 1)]], np.random.default_rng(0)


@pytest.mark.parametrize("name", TABULAR + MODELS)
def test_a_table_refuses_a_continuous_space_before_it_takes_a_step(scripted, name):
    env = scripted(lambda *_: (0, 0.0, True, False), spaces.Box(0, 1))
    with pytest.raises(SpaceError, match=r"continuous.*function approximation"):
        getattr(algos, name)(env, gamma=0.9)
    assert env.steps == 0


@pytest.mark.parametrize("name", TABULAR + APPROXIMATE)
@pytest.mark.parametrize("step_size", [0, -0.1, np.nan, np.inf, "0.1", lambda step: 0.5 - step])
def test_a_step_size_out_of_range(name, step_size):
    with pytest.raises(SettingError, match="step_size"):
        getattr(algos, name)("cliff", step_size=step_size)


@pytest.mark.parametrize("name", TABULAR + APPROXIMATE + MODELS)
@pytest.mark.parametrize(
    ("reward", "shown"), [(np.nan, "NaN"), (np.float32("-inf"), "-inf"), (None, "None")]
)
def test_a_reward_that_is_no_finite_number(scripted, name, reward, shown):
    env = scripted(lambda step, _: (0, reward if step == 3 else 1, step == 1, False))
    with pytest.raises(BadEnvironmentError, match=rf"reward at step 3 \(episode 2\) is {shown}"):
        getattr(algos, name)(env, gamma=0.9)


@pytest.mark.parametrize("observation", [2, -1, 0.5, None, (0, 1)])
@pytest.mark.parametrize("name", ["q_learning", "semi_gradient_sarsa"])
def test_an_observation_outside_its_space(scripted, name, observation):
    with pytest.raises(BadEnvironmentError, match="is not in Discrete"):
        getattr(algos, name)(scripted(lambda *_: (observation, 0, False, False)), gamma=0.9)


def test_an_observation_that_is_nan(scripted):
    env = scripted(lambda *_: ([np.nan], 0, False, False), spaces.Box(0, 1), first=[0])
    with pytest.raises(BadEnvironmentError, match="NaN"):
        algos.semi_gradient_td(env, gamma=0.9)


CASES = {
    r"step_size .* \(0, 1\], got 1.5": lambda: algos.q_learning("cliff", step_size=1.5),
    r"epsilon .* \[0, 1\], got 2": lambda: algos.sarsa("cliff", epsilon=2),
    "gamma must be": lambda: algos.td0("cliff", gamma=1.1),
    "FrozenLake-v1 has no discount": lambda: algos.td0("FrozenLake-v1"),
    "steps must be a whole number": lambda: algos.td0("cliff", steps=-1),
    "horizon must be": lambda: algos.td0("cliff", horizon=0),
    "seed must be": lambda: algos.td0("cliff", seed=0.5),
    "callback must be a function": lambda: algos.td0("cliff", callback=3),
    "n must be": lambda: algos.n_step_td("cliff", n=0),
    "lam must be": lambda: algos.td_lambda("cliff", lam=-1),
    "view must be one of": lambda: algos.td_lambda("cliff", view="sideways"),
    r"initial .* shape \(48, 4\)": lambda: algos.sarsa("cliff", initial=np.zeros(48)),
    r"initial\[0\] is nan": lambda: algos.td0("cliff", initial=np.nan),
    "cannot make the environment 'clif'.*cliff": lambda: algos.td0("clif"),
    "got int": lambda: algos.td0(3),
    "not a vector environment": lambda: algos.td0(gymnasium.make_vec("FrozenLake-v1")),
    "discrete action space": lambda: algos.semi_gradient_sarsa("Pendulum-v1", gamma=1),
    "a table holds at most": lambda: algos.q_learning("tetris"),
    "state 0": lambda: algos.td0("three-state", [[0.9, 0.9]] * 3),
    "two different answers": lambda: algos.td0("cliff", lambda _: RNG.integers(4)),
    "expected an action from 0 to 3": lambda: algos.td0("cliff", lambda _: 4),
    "omit step_size": lambda: algos.off_policy_mc("cliff", None, weighted=True, step_size=0.1),
    "pass the behaviour policy": lambda: algos.off_policy_td(ONE_STEP, [[1]], gamma=1),
    "needs an environment": lambda: algos.q_learning(ONE_STEP, gamma=1),
    "no recorded episodes": lambda: algos.td0([], gamma=1),
    "these episodes have no discount": lambda: algos.td0(ONE_STEP),
    "episode 1: the reward at step 0 is NaN": lambda: algos.td0(
        [[(0, 0, 1)], [(0, 0, np.nan)]], gamma=1
    ),
    "2 rewards and 1 states": lambda: Episode([0], None, [1, 2]),
    "step 1 does not continue": lambda: Episode.from_steps([(0, 0, 1, 1, False)] * 2),
    "numbered from 0": lambda: algos.td0([[(-1, 0, 1)]], gamma=1),
    "has 3 states": lambda: algos.semi_gradient_td("cliff", Table(3)),
    "each of the 4 actions": lambda: algos.semi_gradient_sarsa("cliff", Table(48, 2)),
    "needs a Box": lambda: algos.semi_gradient_td("cliff", "tiles"),
    "batch of 3 numbers": lambda: algos.semi_gradient_td("CartPole-v1", Network(3), gamma=1),
    "fit and predict": lambda: algos.gradient_mc("cliff", object()),
    "pass an instance": lambda: algos.gradient_mc("cliff", DecisionTreeRegressor),
    "refitted in batches": lambda: algos.gradient_mc("cliff", DecisionTreeRegressor(), step_size=1),
    "state values give no action": lambda: algos.gradient_mc("cliff", steps=0).act(0),
    "target 1 is nan": lambda: algos.fit_value(Table(2), None, [0, np.nan]),
    "weights must be": lambda: algos.fit_value(Table(2), None, [0, 1], weights=[1, -1]),
    "inputs of shape": lambda: algos.fit_value(Linear(1), [[1]], [0, 1]),
    "the approximator has 2 states": lambda: algos.fit_value(Table(2), None, [0, 1, 2]),
    "state -1": lambda: algos.fit_value(Linear(np.eye(2)), [0, -1], [0, 1]),
    "state 0.5": lambda: Table(2)([0.5]),
    "low bound": lambda: TileCoding([0, 1], [1, 1]),
    "predict_proba": lambda: algos.fit_model(ONE_STEP, None, DecisionTreeRegressor(), gamma=1),
    "use fit_table_model": lambda: algos.fit_model(ONE_STEP, gamma=1, n_states=10**4),
    "method must be one of": lambda: algos.plan_with_model(algos.models.cliff(), "guess"),
    "expected an MDP": lambda: algos.plan_with_model(ONE_STEP),
}


@pytest.mark.parametrize("message", CASES)
def test_the_cause_is_named(message):
    with pytest.raises(ValueError, match=message):
        CASES[message]()


@pytest.mark.parametrize("basis", [TileCoding, FourierBasis, WaveletBasis])
def test_too_many_features_are_refused(basis):
    with pytest.raises(SettingError, match="the limit is 10,000,000"):
        basis(np.zeros(30), np.ones(30))


def test_an_unknown_option_is_named():
    with pytest.raises(TypeError, match="'alpha'"):
        algos.q_learning("cliff", alpha=0.1)
