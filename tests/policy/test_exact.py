from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import rel_entr, softmax

from algos import finite_difference_gradient, fisher_matrix, formulas, npg_step, policy_gradient
from algos.models import garnet
from algos.policy import objective, surrogate
from numeric import MDP, trust_region
from numeric.programs import constrained_surrogate

B = np.log([[0.5, 0.3, 0.2]])


def slopes(function, point, h=1e-5):
    steps = h * np.eye(point.size).reshape(-1, *point.shape)
    rises = [function(point + step) - function(point - step) for step in steps]
    return np.reshape(rises, point.shape) / (2 * h)


def logits_of(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)


def test_p2_the_visits_are_not_normalised(repeated_bandit):
    assert policy_gradient(repeated_bandit(), B)[0] == pytest.approx([3.5, -0.9, -2.6])


@given(st.integers(0, 999), st.integers(1, 4), st.integers(1, 3), st.sampled_from([0, 0.5, 0.95]))
def test_gradient_is_the_slope_of_j(random_mdp, dense_solution, seed, states, actions, gamma):
    mdp, logits = random_mdp(seed, states, actions, gamma), logits_of(seed, states, actions)
    assert objective(mdp, logits) == pytest.approx(dense_solution(mdp, logits)[0])
    expected = slopes(lambda x: dense_solution(mdp, x)[0], logits)
    assert policy_gradient(mdp, logits) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("gamma", [0.7, 1])
@pytest.mark.parametrize("shape", [(2, 2), (3, 2, 2)])
def test_finite_horizon_against_every_path(random_mdp, gamma, shape):
    mdp, logits = random_mdp(1, 2, 2, gamma), logits_of(1, *shape)
    P = mdp.transitions.reshape(2, 2, 2)

    def by_paths(logits):
        policy, total = np.broadcast_to(softmax(logits, axis=-1), (3, 2, 2)), 0
        for s, a, t, b, u, c in product(range(2), repeat=6):
            chance = mdp.start[s] * P[s, a, t] * P[t, b, u]
            chance *= policy[0, s, a] * policy[1, t, b] * policy[2, u, c]
            total += chance * mdp.rewards[[s, t, u], [a, b, c]] @ gamma ** np.arange(3)
        return total

    assert objective(mdp, logits, horizon=3) == pytest.approx(by_paths(logits))
    expected = slopes(by_paths, logits)
    assert policy_gradient(mdp, logits, horizon=3) == pytest.approx(expected, abs=1e-8)


def test_average_reward_uses_the_differential_values():
    goto = MDP(np.eye(2)[[[0, 1], [0, 1]]], [[0, 0], [1, 1]], 0.5)
    gradient = policy_gradient(goto, np.zeros((2, 2)), average_reward=True)
    assert gradient[:, 1].sum() == pytest.approx(1 / 4)  # the discounted Q would give 1/8


def test_average_reward_gradient_is_the_slope_of_the_gain(random_mdp):
    mdp, logits = random_mdp(2), logits_of(2, 4, 3)

    def gain(logits):
        policy = softmax(logits, axis=1)
        chain = np.einsum("sa,sax->sx", policy, mdp.transitions.reshape(4, 3, 4))
        return np.linalg.matrix_power(chain, 256)[0] @ (policy * mdp.rewards).sum(axis=1)

    gradient = policy_gradient(mdp, logits, average_reward=True)
    assert gradient == pytest.approx(slopes(gain, logits), abs=1e-7)


def test_unavailable_actions_and_terminal_states_have_no_gradient():
    P = [[[0, 1], [1, 0], [1, 0]], [[0, 1]] * 3]
    mdp = MDP(P, [[1, 0, -np.inf], [9, 0, 0]], 1, start=[1, 0], terminal=[False, True])
    assert objective(mdp, [[0, 0, 50], [1, 2, 3]]) == pytest.approx(1)
    assert not policy_gradient(mdp, [[0, 0, 50], [1, 2, 3]]).any()


def test_finite_differences_have_the_stated_orders(random_mdp):
    mdp, logits = random_mdp(3), logits_of(3, 4, 3)
    exact = policy_gradient(mdp, logits)
    for central, shrinks in (False, 10), (True, 100):
        coarse, fine = (
            np.abs(finite_difference_gradient(mdp, logits, h, central=central) - exact).max()
            for h in (1e-2, 1e-3)
        )
        assert coarse / fine == pytest.approx(shrinks, rel=0.05)
    assert finite_difference_gradient(lambda x: x @ x, [1, 2], 0.5).tolist() == [2.5, 4.5]


def test_fisher_matrix_is_the_hessian_of_the_mean_kl(random_mdp, dense_solution):
    mdp, logits, direction = random_mdp(4), logits_of(4, 4, 3), logits_of(5, 4, 3)
    weights = (1 - mdp.gamma) * dense_solution(mdp, logits)[1]

    def kl(h):
        new = softmax(logits + h * direction, axis=1)
        return weights @ rel_entr(softmax(logits, axis=1), new).sum(axis=1)

    x = direction.ravel()
    assert x @ fisher_matrix(mdp, logits) @ x == pytest.approx((kl(1e-3) + kl(-1e-3)) / 1e-6, 1e-5)


def test_surrogate_matches_j_to_first_order(random_mdp, dense_solution):
    mdp, logits, new = random_mdp(6), logits_of(6, 4, 3), logits_of(7, 4, 3)
    value, visits, advantages = dense_solution(mdp, logits)
    gain = visits @ (softmax(new, axis=1) * advantages).sum(axis=1)
    assert surrogate(mdp, logits, new) == pytest.approx(value + gain)
    expected = slopes(lambda x: surrogate(mdp, logits, x), logits)
    assert policy_gradient(mdp, logits) == pytest.approx(expected, abs=1e-8)


@pytest.mark.parametrize(("gamma", "unsquared_holds"), [(0.9, False), (0.5, True)])
def test_p6_the_penalty_needs_its_square(gamma, unsquared_holds):
    mdp = MDP([[[1, 0], [0, 1]], [[0, 1], [0, 1]]], [[0, 0], [0, -1]], gamma, start=[1, 0])
    old, new = [[0, -np.inf]] * 2, np.log([[0.99, 0.01]] * 2)
    shortfall = surrogate(mdp, old, new) - objective(mdp, new)
    penalty = formulas.trpo_penalty(1, gamma, 0.01**2)
    assert shortfall <= penalty
    assert (shortfall <= penalty * (1 - gamma)) == unsquared_holds
    if gamma == 0.9:
        assert (shortfall, penalty) == pytest.approx((0.00825688, 0.036))


def test_p3_p4_the_step_on_a_singular_fisher_matrix(bandit):
    g, F = bandit()
    assert npg_step(g, F, 0.01) == pytest.approx([0.128037, 0, -0.128037], abs=1e-6)
    assert npg_step(g, F, 0.02) == pytest.approx([0.181071, 0, -0.181071], abs=1e-6)
    assert npg_step(*bandit(rewards=(1, 1, 1)), 0.01).tolist() == [0, 0, 0]
    assert npg_step([0, 0], np.zeros((2, 2)), 0.01).tolist() == [0, 0]


def test_c5_a_gradient_outside_the_range_is_projected_with_a_warning(bandit):
    g, F = bandit()
    with pytest.warns(RuntimeWarning, match="projected"):
        assert npg_step(g + 1e-3, F, 0.01) == pytest.approx(npg_step(g, F, 0.01))


@pytest.mark.parametrize("seed", range(5))
def test_the_closed_form_agrees_with_cvxpy(random_mdp, seed):
    mdp, logits = random_mdp(seed), 3 * logits_of(seed, 4, 3)
    g, F = policy_gradient(mdp, logits), fisher_matrix(mdp, logits)
    step = npg_step(g, F, 0.01)
    assert step == pytest.approx(trust_region(g, F, 0.01).step, abs=1e-6)
    natural = np.linalg.pinv(F.toarray(), 1e-13, hermitian=True) @ g.ravel()
    assert step.ravel() == pytest.approx(np.sqrt(0.01 / (g.ravel() @ natural)) * natural, abs=1e-6)


def test_blocks_of_mixed_sizes_and_ranks_in_any_order():
    rng = np.random.default_rng(0)
    labels = rng.permutation(np.repeat(range(6), [1, 2, 3, 3, 3, 5]))
    columns = np.repeat(range(6), [0, 2, 1, 2, 3, 2])
    root = rng.normal(size=(17, 10)) * (labels[:, None] == columns)
    weights = rng.normal(size=10)
    expected = np.linalg.pinv(root.T) @ weights / np.linalg.norm(weights)
    assert npg_step(root @ weights, root @ root.T, 1) == pytest.approx(expected, abs=1e-9)


def test_the_step_on_ten_thousand_sparse_blocks():
    mdp, logits = garnet(10_000, gamma=0.5), logits_of(0, 10_000, 4)
    F = fisher_matrix(mdp, logits)
    step = npg_step(policy_gradient(mdp, logits), F, 0.01).ravel()
    assert (F.nnz, step @ F @ step) == (160_000, pytest.approx(0.01))


@pytest.mark.parametrize("seed", range(3))
def test_the_exact_surrogate_problem_tends_to_the_natural_step(random_mdp, seed):
    mdp, logits = random_mdp(seed), logits_of(seed, 4, 3)
    g, F = policy_gradient(mdp, logits), fisher_matrix(mdp, logits)
    gaps = []
    for delta in 1e-2, 1e-4, 1e-6:
        best = constrained_surrogate(mdp, softmax(logits, axis=1), delta).gain
        natural = surrogate(mdp, logits, logits + npg_step(g, F, 2 * delta)) - objective(
            mdp, logits
        )
        gaps.append(abs(best / natural - 1))
    assert gaps[0] > 3 * gaps[1] > 9 * gaps[2]
    assert gaps[2] < 1e-3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: policy_gradient(m, [0, 0, 0]), r"shape \(1, 3\), got \(3,\)"),
        (lambda m: policy_gradient(m, [[0, np.nan, 0]]), r"logits\[0, 1\] is nan"),
        (lambda m: policy_gradient(m, [[-np.inf] * 3]), "every available action of state 0"),
        (lambda m: policy_gradient(m, B, horizon=0), "horizon must be"),
        (lambda m: policy_gradient(m, B, horizon=10**9), "the limit is"),
        (lambda m: policy_gradient(m, B, horizon=2, average_reward=True), "no horizon"),
        (lambda m: policy_gradient("CartPole-v1", B), "needs an MDP"),
        (lambda m: finite_difference_gradient(m, B, 0), "h must be"),
        (lambda m: finite_difference_gradient(lambda x: np.nan, [0]), "function's value"),
        (lambda m: npg_step([1, 0], np.eye(2), 0), "delta must be"),
        (lambda m: npg_step([1, 0], np.eye(3), 1), r"shape \(2, 2\)"),
    ],
)
def test_bad_input(repeated_bandit, call, message):
    with pytest.raises(ValueError, match=message):
        call(repeated_bandit())
