"""The two front doors: the optimal values, and the values of a given policy."""

from typing import Any

import numpy as np

from numeric.compiled import kernel
from numeric.mdp import MDP
from numeric.mdp.checks import Floats

from . import arguments
from .arguments import MAX_ITER, TOL
from .discounted import solve_discounted
from .problem import Problem, frozen, problem_of, problem_under
from .results import Actions, Answer, Evaluation, Solution, conclude
from .small import MAX_STATES
from .undiscounted import solve_undiscounted


def solve(mdp: MDP, tol: float = TOL, *, max_iter: int = MAX_ITER) -> Solution:
    """Return V* within ``tol``, an optimal policy and an error bound, by the fastest route.

    ``max_iter`` caps the policy improvements. Check ``converged``: it is False if the cap, or
    floating point, keeps the bound above ``tol``.
    """
    tol, max_iter = arguments.limits(mdp, tol, max_iter)
    return conclude(mdp, _answer(problem_of(mdp), tol, max_iter), tol, max_iter)


def _answer(problem: Problem, tol: float, max_iter: int) -> Answer:
    route = solve_discounted if problem.gamma < 1 else solve_undiscounted
    return route(problem, tol, max_iter)


def solve_bellman(mdp: MDP, policy: Any) -> Evaluation:
    """Solve V = r_π + γP_πV to rounding, for a policy of shape (S,) or (S, A).

    At γ = 1 the policy must end, or stop collecting rewards, from every state.
    """
    arguments.model(mdp)
    problem = _restricted(mdp, policy) or problem_under(mdp, mdp.policy_table(policy))
    answer = _answer(problem, 0.0, MAX_ITER)
    return Evaluation(answer.values, answer.error_bound, mdp)


def _restricted(mdp: MDP, policy: Any) -> Problem | None:
    """For a small model and valid actions, forbid the others: far cheaper than forming P_π."""
    plain = type(policy) is np.ndarray and policy.shape == (mdp.n_states,)
    if not (plain and policy.dtype.kind == "i" and mdp.n_states <= MAX_STATES and mdp.gamma < 1):
        return None
    problem, rewards = problem_of(mdp), np.empty(mdp.rewards.shape)
    if not _keep_only(mdp.rewards, policy.astype(np.int64), rewards):
        return None
    problem.R = frozen(rewards)
    return problem


@kernel
def _keep_only(R: Floats, policy: Actions, out: Floats) -> bool:
    valid = 0
    for state in range(R.shape[0]):
        for action in range(R.shape[1]):
            out[state, action] = R[state, action] if action == policy[state] else -np.inf
            valid += out[state, action] > -np.inf
    return valid == R.shape[0]
