"""Approximators, and the methods that learn with them."""

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

import algos
from algos.approximation import (
    FeatureMap,
    FourierBasis,
    Linear,
    Network,
    PairLinear,
    Table,
    TileCoding,
    WaveletBasis,
)
from algos.environments import MDPEnv
from algos.learning import BatchFit
from algos.training import DivergenceError, PowerDecay

RNG = np.random.default_rng(0)
POINTS, STATES, BOX = RNG.uniform(-1, 1, (6, 2)), np.array([0, 2, 2, 1]), ([-1, -1], [1, 1])
PREDICTION = [algos.gradient_mc, algos.semi_gradient_td, algos.semi_gradient_td_lambda]


@pytest.mark.parametrize(
    ("model", "inputs"),
    [
        (Table(3, 2), STATES),
        (Linear(RNG.normal(size=(3, 4)), 2), STATES),
        (PairLinear(RNG.normal(size=(3, 2, 4))), STATES),
        (Linear(2), POINTS),
        (Linear(FeatureMap(2, np.sin), 3), POINTS),
        (Linear(TileCoding(*BOX, tiles=3, tilings=4), 2), POINTS),
        (Linear(FourierBasis(*BOX), 2), POINTS),
        (Linear(WaveletBasis(*BOX, levels=2), 2), POINTS),
        (Network(2, 3, hidden=[4, 5]), POINTS),
    ],
)
def test_jacobian_products_match_finite_differences(model, inputs):
    rng = np.random.default_rng(1)
    w, direction = rng.normal(size=(2, model.parameters.size))
    ahead, behind = (model.with_parameters(w + h * direction)(inputs) for h in (1e-6, -1e-6))
    slope, forward = (ahead - behind) / 2e-6, model.with_parameters(w).linearise(inputs)
    weights = rng.normal(size=slope.shape)
    assert_allclose(forward.jvp(direction), slope, atol=1e-6)
    assert forward.vjp(weights) @ direction == pytest.approx(np.sum(weights * slope), abs=1e-5)


@given(st.lists(st.floats(allow_nan=False), min_size=2, max_size=2), st.integers(1, 8))
def test_any_point_has_one_tile_in_each_tiling(point, tilings):
    tiles = TileCoding([-1, -np.inf], [1, np.inf], tiles=5, tilings=tilings)
    assert_array_equal(tiles([point]).positions[0] // (tiles.size // tilings), range(tilings))


def test_tiles_are_shared_in_proportion_to_closeness():
    positions = TileCoding(0, 1, tiles=4, tilings=8)([[0.3], [0.3 + 1 / 16], [0.6]]).positions
    assert (positions == positions[0]).sum(axis=1).tolist() == [8, 6, 0]


def test_cosines_and_wavelets():
    assert_allclose(FourierBasis(0, 2, order=2)([[2 / 3]]), [[1, 1 / 2, -1 / 4]])
    haar = [[1, 1, 1, 0], [1, 1, -1, 0], [1, -1, 0, 1], [1, -1, 0, -1]]
    assert_array_equal(WaveletBasis(0, 4, levels=2)([0.5, 1.5, 2.5, 3.5]), haar)


@pytest.mark.parametrize(
    "model",
    [
        Linear(TileCoding(0, 3)),
        Linear(FourierBasis(0, 3, order=8)),
        Linear(WaveletBasis(0, 3, levels=5)),
        Network(1, hidden=[16]),
        DecisionTreeRegressor(max_depth=6),
        KNeighborsRegressor(3),
    ],
    ids=["tiles", "fourier", "wavelets", "network", "tree", "neighbours"],
)
def test_every_approximator_fits_a_curve_and_generalises(model):
    inputs, between = np.linspace(0, 3, 200)[:, None], np.linspace(0.11, 2.9, 17)[:, None]
    fit = algos.fit_value(model, inputs, np.sin(inputs[:, 0]), steps=300)
    assert fit.error < 1e-3
    assert_allclose(fit.approximator(between), np.sin(between), atol=0.08)


@pytest.mark.parametrize(("options", "tolerance"), [({}, 1e-8), ({"batch_size": 64}, 0.1)])
def test_fitting_reaches_weighted_least_squares(options, tolerance):
    rng = np.random.default_rng(2)
    features, q, weights = rng.normal(size=(8, 3)), rng.normal(size=(8, 2)), rng.uniform(1, 4, 8)
    best = np.linalg.solve(features.T * weights @ features, features.T * weights @ q)
    fit = algos.fit_action_value(Linear(features, 2), None, q, weights=weights, **options)
    assert_allclose(fit.approximator.weights, best, atol=tolerance)


def test_one_step_of_fitting_is_the_formula():
    fit = algos.fit_value(Linear([[1], [2]]), None, [1, 3], step_size=0.1, steps=1)
    assert fit.parameters == pytest.approx(0.1 * (1 * 1 + 3 * 2) / 2)


def test_fitting_leaves_out_unavailable_actions():
    fit = algos.fit_action_value(Linear(np.ones((2, 1)), 2), None, [[1, -np.inf], [3, 5]])
    assert_allclose(fit.values, [[2, 5], [2, 5]])


@pytest.mark.parametrize("model", [Table(5), Linear(np.eye(5))], ids=["sparse", "dense"])
@pytest.mark.parametrize(
    ("approximate", "tabular", "options", "more"),
    [
        (algos.gradient_mc, algos.mc_prediction, {}, {"first_visit": False}),
        (algos.semi_gradient_td, algos.td0, {}, {}),
        (algos.semi_gradient_td_lambda, algos.td_lambda, {"lam": 0.7}, {}),
        (algos.semi_gradient_td_lambda, algos.td_lambda, {"lam": 0.7, "view": "forward"}, {}),
    ],
)
def test_with_a_table_each_method_is_the_tabular_one(
    random_mdp, model, approximate, tabular, options, more
):
    episodes = algos.record_episodes(random_mdp(), episodes=30, horizon=6)
    learned = approximate(episodes, model, step_size=0.2, **options)
    assert_allclose(learned.parameters, tabular(episodes, step_size=0.2, **options, **more).values)
    assert not model.parameters.any()


@pytest.mark.parametrize(
    ("options", "limit"),
    [({"lam": 0}, algos.semi_gradient_td), ({"lam": 1, "view": "forward"}, algos.gradient_mc)],
)
def test_the_limits_of_lambda_with_a_network(options, limit):
    settings = {"approximator": Network(4, hidden=[5]), "gamma": 0.9, "steps": 200}
    learned = algos.semi_gradient_td_lambda("CartPole-v1", **settings, **options)
    assert_allclose(learned.parameters, limit("CartPole-v1", **settings).parameters)


@pytest.mark.parametrize("lam", [0, 0.6])
def test_sarsa_is_the_textbook_loop(logged, random_mdp, lam):
    env, x = logged(MDPEnv(random_mdp())), np.random.default_rng(3).normal(size=(5, 3, 4))
    learned = algos.semi_gradient_sarsa(env, PairLinear(x), lam=lam, step_size=0.05, episodes=20)
    w = np.zeros(4)
    for episode in env.episodes:
        trace = 0
        for time, (s, a, r, s1, over) in enumerate(episode):
            ahead = 0 if over else x[s1, episode[time + 1][1]] @ w
            trace = 0.9 * lam * trace + x[s, a]
            w = w + 0.05 * (r + 0.9 * ahead - x[s, a] @ w) * trace
    assert_allclose(learned.parameters, w)
    again = algos.semi_gradient_td_lambda(
        env.episodes, PairLinear(x), lam=lam, step_size=0.05, gamma=0.9
    )
    assert_allclose(again.parameters, w)


@pytest.mark.parametrize("method", PREDICTION)
def test_action_values_approach_the_exact_ones(method):
    mdp = algos.models.three_state(gamma=0.5)
    settings = {"steps": 15_000, "horizon": 30, "step_size": PowerDecay(0.2, 500)}
    learned = method(mdp, action_values=True, **settings)
    exact = algos.solve_bellman(mdp, np.full((3, 2), 0.5))
    assert_allclose([learned.value(state) for state in range(3)], exact.q, atol=0.25)


@pytest.mark.parametrize("method", PREDICTION)
@pytest.mark.parametrize(
    "model",
    [
        "network",
        BatchFit(DecisionTreeRegressor(), every=100),
        BatchFit(KNeighborsRegressor(150), every=200),
    ],
    ids=["network", "tree", "neighbours"],
)
def test_networks_and_regressors_learn_the_random_walk(method, model):
    more = {"step_size": PowerDecay(0.02, 500)} if model == "network" else {}
    learned = method(algos.models.random_walk(3), model, steps=2500, **more)
    assert_allclose([learned.value(state) for state in (1, 2, 3)], [0.25, 0.5, 0.75], atol=0.13)


def test_sarsa_with_a_tree_finds_the_way():
    corridor = algos.models.maze("S..G", gamma=0.9)
    learned = algos.semi_gradient_sarsa(corridor, DecisionTreeRegressor(), steps=6000, epsilon=0.2)
    assert [learned.act(state) for state in range(3)] == [1, 1, 1]


def test_any_object_with_fit_and_predict_is_a_regressor():
    class Mean:
        def fit(self, inputs, targets):
            self.mean = targets.mean()

        def predict(self, inputs):
            return np.full(len(inputs), self.mean)

    assert algos.gradient_mc([[(0, 0, 1), (1, 0, 3)]], Mean(), gamma=1).value(0) == 3.5


def test_sarsa_keeps_to_the_available_actions():
    learned = algos.semi_gradient_sarsa(algos.models.one_step([[-np.inf, -1, -2]]), steps=2000)
    assert learned.act(0) == 1


@pytest.mark.parametrize("name", [None, "tiles", "fourier", "wavelets", "network"])
def test_named_approximators_on_continuous_observations(name):
    env = gymnasium.make("MountainCar-v0")
    learned = algos.semi_gradient_td(env, name, gamma=0.5, steps=1500)
    assert learned.value(env.reset(seed=0)[0]) == pytest.approx(-2, abs=0.2)


def test_a_policy_with_continuous_actions_can_be_evaluated():
    learned = algos.semi_gradient_td("Pendulum-v1", None, lambda _: [0.0], gamma=0, steps=3000)
    hanging, upright = [-1, 0, 0], [1, 0, 0]
    assert learned.value(hanging) < learned.value(upright) - 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["tiles", "fourier", "network"])
def test_a_step_size_that_is_too_large_is_reported_as_divergence(name):
    with pytest.raises(DivergenceError, match="smaller step_size"):
        algos.semi_gradient_sarsa("MountainCar-v0", name, gamma=1, step_size=50)


@pytest.mark.filterwarnings("error")
def test_fitting_reports_divergence():
    with pytest.raises(DivergenceError):
        algos.fit_value(Linear([[1], [2]]), None, [1, 3], step_size=5)
