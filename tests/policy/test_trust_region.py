import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.linalg import block_diag

from numeric import MDP, trust_region
from numeric.programs import (
    ProgramError,
    constrained_surrogate,
    penalised_surrogate,
    solved_problems,
)


def test_c1_p3_p4_optimum_multiplier_and_shortest_step(bandit):
    g, F = bandit()
    solution = trust_region(g, F, 0.01)
    assert solution.gain == pytest.approx(0.0781025, abs=1e-7)
    assert solution.multiplier == pytest.approx(3.905125, abs=1e-6)
    assert solution.step == pytest.approx([0.128037, 0, -0.128037], abs=1e-6)
    halved = trust_region(g, F / 2, 0.01)
    assert halved.step == pytest.approx([0.181071, 0, -0.181071], abs=1e-6)
    assert halved.multiplier == pytest.approx(5.522681, abs=1e-6)


def test_c2_tiny_radius(bandit):
    g, F = bandit()
    solution = trust_region(g, F, 1e-12)
    assert solution.multiplier == pytest.approx(390512.48, rel=1e-7)
    assert solution.step @ F @ solution.step / 1e-12 == pytest.approx(1, rel=1e-7)


@pytest.mark.parametrize("e", [1e-2, 1e-4, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12])
def test_c3_nearly_deterministic_policy(bandit, e):
    solution = trust_region(*bandit((1 - 2 * e, e, e), (0, 1, 0)), 0.01)
    assert solution.gain / np.sqrt(0.01 * e * (1 - e)) == pytest.approx(1, rel=1e-6 + 1e-16 / e)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_c4_fisher_rounded_to_single_precision(bandit, dtype):
    g, F = bandit()
    solution = trust_region(g, F.astype(np.float32).astype(dtype), 0.01)
    assert solution.gain == pytest.approx(0.0781025, abs=1e-7)
    assert solution.step == pytest.approx([0.128037, 0, -0.128037], abs=1e-6)


def test_c5_gradient_outside_the_range(bandit):
    g, F = bandit()
    with pytest.raises(ProgramError, match="unbounded"):
        trust_region(g + 1e-6, F, 0.01)
    with pytest.raises(ProgramError, match="unbounded"):
        trust_region(g, 0 * F, 0.01)


def test_c6_the_divergence_is_from_old_to_new():
    mdp = MDP([[[1.0], [1.0]]], [[1, 0]], 0.5)
    optimum = constrained_surrogate(mdp, [[0.5, 0.5]], 0.510826)
    assert optimum.policy[0] == pytest.approx([0.9, 0.1], abs=1e-6)
    assert optimum.kl == pytest.approx(0.510826, abs=1e-6)


def test_c7_block_diagonal_fisher_is_one_small_cone_program(bandit, monkeypatch):
    rng = np.random.default_rng(0)
    parts = [bandit(rng.dirichlet(np.ones(4)), rng.normal(size=4)) for _ in range(64)]
    g, F = np.array([g for g, _ in parts]), block_diag(*(F for _, F in parts))
    problems, solve = [], cp.Problem.solve
    monkeypatch.setattr(cp.Problem, "solve", lambda p, **k: problems.append(p) or solve(p, **k))
    expected = np.sqrt(0.01 * g.ravel() @ np.linalg.pinv(F, 1e-12) @ g.ravel())
    for matrix in F, sparse.csr_array(F):
        solution = trust_region(g, matrix, 0.01)
        assert solution.gain == pytest.approx(expected, rel=1e-7)
        assert solution.step.shape == (64, 4)
    assert max(c.size for p in problems for c in p.constants() + p.parameters()) == 64 * 3


def test_p3_zero_gradient(bandit):
    solution = trust_region(*bandit(rewards=(1, 1, 1)), 0.01)
    assert (solution.gain, solution.multiplier, solution.step.tolist()) == (0, 0, [0, 0, 0])


@given(st.integers(0, 10**6), st.integers(1, 6), st.integers(0, 3), st.integers(-12, 12))
def test_any_rank_and_scale_matches_the_pseudo_inverse(seed, rank, nullity, power):
    rng = np.random.default_rng(seed)
    root = rng.normal(size=(rank + nullity, rank)) * 10.0**power
    weights = rng.normal(size=rank)
    solution = trust_region(root @ weights, root @ root.T, 4.0)
    assert solution.gain == pytest.approx(2 * np.linalg.norm(weights), rel=1e-6)
    expected = 2 * np.linalg.pinv(root.T) @ weights / np.linalg.norm(weights)
    assert np.linalg.norm(solution.step - expected) <= 1e-6 * np.linalg.norm(expected)


@pytest.mark.parametrize("seed", range(3))
def test_sampled_problems_are_definite_and_solved(seed):
    problems = list(solved_problems(seed))
    assert len(problems) == 8
    for problem in problems:
        assert np.linalg.eigvalsh(problem.F)[0] > 1e-6
        natural = np.linalg.solve(problem.F, problem.g)
        multiplier = np.sqrt(problem.g @ natural / (4 * problem.delta))
        assert problem.solution.multiplier == pytest.approx(multiplier, rel=1e-6)
        assert problem.solution.step == pytest.approx(natural / (2 * multiplier), rel=1e-6)


@pytest.mark.parametrize(
    ("g", "F", "delta", "message"),
    [
        ([1, 0], np.eye(2), 0, "delta must be a positive"),
        ([1, 0], np.eye(2), float("nan"), "delta must be a positive"),
        ([1, 0], np.eye(3), 1, r"shape \(2, 2\)"),
        ([1, np.nan], np.eye(2), 1, r"g\[1\] is nan"),
        (["a", "b"], np.eye(2), 1, "real numbers"),
        ([], [], 1, "empty"),
        ([1, 0], [[1, 0.5], [0, 1]], 1, "symmetric"),
        ([1, 0], [[1, 2], [2, 1]], 1, "semidefinite"),
        ([1, 0], [[1, 0], [0, -1]], 1, "semidefinite"),
    ],
)
def test_bad_input(g, F, delta, message):
    with pytest.raises(ProgramError, match=message):
        trust_region(g, F, delta)


@pytest.mark.parametrize("kl", ["mean", "max"])
def test_penalised_optimum_is_the_constrained_one_at_its_own_kl(random_mdp, kl):
    mdp, policy = random_mdp(0), np.full((4, 3), 1 / 3)
    penalised = penalised_surrogate(mdp, policy, 5.0, kl)
    constrained = constrained_surrogate(mdp, policy, penalised.kl, kl)
    assert penalised.gain > 0.01
    assert constrained.gain == pytest.approx(penalised.gain, rel=1e-6)


def test_surrogate_never_picks_an_unavailable_action():
    mdp = MDP([[[1.0], [1.0], [1.0]]], [[-1, -2, -np.inf]], 0.5)
    optimum = constrained_surrogate(mdp, [[0.5, 0.5, 0]], 0.510826)
    assert optimum.policy[0] == pytest.approx([0.9, 0.1, 0], abs=1e-6)
