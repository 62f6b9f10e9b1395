"""An MDP as a linear program and its dual: a judge that shares no code with the solvers."""

from dataclasses import dataclass

import cvxpy as cp
import numpy as np
import scipy.sparse as sp

from .mdp import MDP, ModelError
from .mdp.checks import Floats


@dataclass(frozen=True)
class Occupancy:
    """The dual's solution."""

    occupancy: Floats  # discounted visits to each state and action from the start, (S, A)
    policy: Floats  # the occupancy's share of each action; uniform in states never visited
    objective: float  # Σ occupancy·r, which equals start·V*


def linear_program(mdp: MDP) -> Floats:
    """Return V*: minimise ΣV subject to V(s) ≥ r(s,a) + γPV for every available action."""
    matrix, rewards, scale = _constraints(mdp)
    values = cp.Variable(mdp.n_states)
    _solve(cp.Minimize(cp.sum(values)), [matrix @ values >= rewards / scale])
    return values.value * scale


def dual_linear_program(mdp: MDP) -> Occupancy:
    """Maximise Σρr over ρ ≥ 0 subject to the flow equation Σ_a ρ(s,a) = start(s) + γ(Pᵀρ)(s)."""
    matrix, rewards, scale = _constraints(mdp)
    visits = cp.Variable(len(rewards), nonneg=True)
    _solve(cp.Maximize(rewards / scale @ visits), [matrix.T @ visits == mdp.start * mdp.n_states])
    occupancy = np.zeros(mdp.rewards.shape)
    occupancy[mdp.available] = np.maximum(visits.value, 0) / mdp.n_states
    occupancy[mdp.terminal] = 0
    weights = np.where(occupancy.any(axis=1, keepdims=True), occupancy, mdp.available)
    policy = weights / weights.sum(axis=1, keepdims=True)
    return Occupancy(occupancy, policy, float(occupancy[mdp.available] @ rewards))


def _constraints(mdp: MDP) -> tuple[sp.csr_array, Floats, float]:
    """Return the rows e_s − γP(·|s,a) and the rewards of the available actions, and their scale."""
    rows = np.flatnonzero(mdp.available)
    own_state = sp.eye_array(mdp.n_states, format="csr")[rows // mdp.n_actions]
    matrix = own_state - mdp.gamma * sp.csr_array(mdp.transitions)[rows]
    scale = float(np.abs(mdp.rewards.max(axis=1)).max()) or 1.0
    return matrix, mdp.rewards.ravel()[rows], scale


def _solve(objective: cp.Objective, constraints: list[cp.Constraint]) -> None:
    problem = cp.Problem(objective, constraints)
    tolerances = {"primal_feasibility_tolerance": 1e-9, "dual_feasibility_tolerance": 1e-9}
    try:
        problem.solve(solver=cp.SCIPY, scipy_options={"method": "highs", **tolerances})
    except cp.SolverError as error:
        raise ModelError(f"the linear program could not be solved: {error}") from None
    if problem.status == cp.OPTIMAL_INACCURATE:  # cvxpy's name for HiGHS stopping early
        raise ModelError("the linear program could not be solved: the solver reached its limit")
    if problem.status != cp.OPTIMAL:
        raise ModelError(
            f"the linear program is {problem.status}: at γ = 1 every state must be able to end "
            "its episode, and no loop may gain"
        )
