"""Models large enough for each special route, against SciPy's solver in extended precision."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.linalg import splu

import algos
from algos.planning import improvement
from numeric import MDP

family = SimpleNamespace(
    **runpy.run_path(Path(__file__).parents[2] / "benchmarks/planning_models.py")
)

MIXING, GOALS, POLICIES = "modified policy iteration", "sweeps from the goals", "policy iteration"
MODELS = {
    "dense": (lambda: family.dense(120, 5), MIXING),
    "skewed": (lambda: family.dense(200, 3, 0.999, 400), ""),
    "garnet": (lambda: family.garnet(600, branching=3), MIXING),
    "wide": (lambda: family.garnet(200, 6, 30), MIXING),
    "certain": (lambda: family.garnet(300, branching=1), POLICIES),
    "trap": (lambda: family.trap(500), ""),
    "clusters": (lambda: family.clusters(600, 3), ""),
    "maze": (lambda: family.maze(30), GOALS),
    "paths": (lambda: family.maze(30, slip=0), "shortest paths"),
    "lap": (lambda: family.maze(30, slip=0, restart=True), "shortest paths, then"),
    "shuffled": (lambda: family.shuffle(*family.maze(30)), GOALS),
    "restarting": (lambda: family.maze(40, restart=True), GOALS),
    "terrain": (lambda: family.terrain(30), GOALS),
    "river": (lambda: family.river(600), GOALS),
    "queue": (lambda: family.queue(2000, 0.3, 0.9999), POLICIES),
    "inventory": (lambda: family.inventory(5000, 5, 4), POLICIES),
    "meadow": (lambda: family.meadow(30), POLICIES),
    "tandem": (lambda: family.tandem(30), POLICIES),
    "replacement": (lambda: family.replacement(1000), POLICIES),
}


def optimum(mdp, policy):
    """Return V* and the values of ``policy``, by policy iteration with refined solves."""
    P, states = sp.csr_array(mdp.transitions), np.arange(mdp.n_states)
    precise, found = P.astype(np.longdouble), []
    while True:
        rows = states * mdp.n_actions + policy
        factors = splu(sp.csc_array(sp.eye_array(len(rows)) - mdp.gamma * P[rows]))
        values = np.zeros(len(rows), np.longdouble)
        for _ in range(3):
            q = mdp.rewards + mdp.gamma * (precise @ values).reshape(mdp.rewards.shape)
            gains = q - q[states, policy, None]
            values = values + factors.solve((q[states, policy] - values).astype(float))
        found.append(values)
        better = gains.max(axis=1) > 100 * np.finfo(np.longdouble).eps * np.abs(values).max()
        if not better.any():
            return values, found[0]
        policy = np.where(better, gains.argmax(axis=1), policy)


def assert_solved(mdp, solution, tol):
    best, attained = optimum(mdp, solution.policy)
    assert solution.converged
    assert np.abs(solution.values - best).max() <= solution.error_bound <= tol
    assert np.abs(solution.values - attained).max() <= tol


@pytest.mark.parametrize("name", MODELS)
def test_each_structure_takes_its_route_to_the_optimum(name):
    make, route = MODELS[name]
    mdp = MDP(*make())
    solution = algos.solve(mdp)
    assert solution.method.startswith(route)
    assert_solved(mdp, solution, 1e-6)
    assert_solved(mdp, algos.solve(mdp, 1e-2), 1e-2)
    assert_solved(mdp, algos.policy_iteration(mdp), 1e-6)
    best = optimum(mdp, solution.policy)[0]
    for max_iter in (1, 2):
        early = algos.solve(mdp, max_iter=max_iter)
        assert np.abs(early.values - best).max() <= early.error_bound
        assert early.converged == (early.error_bound <= 1e-6)


@given(st.sampled_from(list(MODELS)), st.integers(0, 2**32))
def test_a_disturbed_structure_is_still_solved(name, seed):
    rng, (P, R, gamma) = np.random.default_rng(seed), MODELS[name][0]()
    hidden = rng.random(R.shape) < rng.choice([0, 0.3])
    hidden[np.arange(len(R)), rng.integers(R.shape[1], size=len(R))] = False
    R = (R + rng.choice([0, 5, -5])) * rng.choice([1, -1, 1e-3, 0], p=[0.5, 0.3, 0.15, 0.05])
    terminal = rng.random(len(R)) < rng.choice([0, 0.01, 0.5])
    gamma = rng.choice([gamma, gamma, 0, 0.7])
    mdp = MDP(P, R, gamma, terminal=terminal, available=~hidden)
    assert_solved(mdp, algos.solve(mdp), 1e-6)


def test_a_threshold_is_settled_without_full_rounds(monkeypatch):
    mdp = MDP(*MODELS["inventory"][0]())
    focused = algos.solve(mdp).iterations
    monkeypatch.setattr(improvement, "LEAST_ENTRIES", np.inf)
    assert 2 * focused <= algos.solve(mdp).iterations


@pytest.mark.parametrize("name", ["maze", "terrain", "trap"])
def test_large_models_are_solved_without_a_discount(name):
    P, R, _ = MODELS[name][0]()
    mdp = MDP(P, -np.abs(R), 1, terminal=~R.any(axis=1))
    assert_solved(mdp, algos.solve(mdp), 1e-6)


@pytest.mark.parametrize("name", ["dense", "garnet", "maze", "queue"])
def test_a_large_chain_is_evaluated_forwards_and_backwards(name):
    mdp = MDP(*MODELS[name][0]())
    policy = np.random.default_rng(0).dirichlet(np.ones(mdp.n_actions), mdp.n_states)
    P, rewards = mdp.chain(policy)
    factors = splu(sp.csc_array(sp.eye_array(mdp.n_states) - mdp.gamma * sp.csr_array(P)))
    values = algos.solve_bellman(mdp, policy).values
    assert values == pytest.approx(factors.solve(rewards), abs=1e-7)
    visits = algos.visitation(mdp, policy, normalised=False)
    assert visits == pytest.approx(factors.solve(mdp.start, "T"), abs=1e-7)
