"""Policy iteration on a discounted problem, with evaluation as exact as is asked."""

from collections.abc import Callable

import numpy as np

from numeric.mdp.checks import Bools

from .backups import apply_policy, gauss_seidel
from .certificate import Iterate
from .focus import LEAST_ENTRIES, focus_on
from .linear import LinearSolver, Method, largest
from .problem import Problem

SWEEP_AFTER = 3  # rounds; most searches are over by then
PAIRS_PER_FILL, MOST_PAIRS = 7, 10
FOCUSED_ROUNDS = 30
PATIENCE = 4  # rounds without a switch or a smaller residual before rounding gets the blame


def iterate_policies(
    iterate: Iterate,
    tol: float,
    max_iter: int,
    exact: bool = False,
    stop: Callable[[Iterate], bool] | None = None,
) -> None:
    """Evaluate and improve until ``tol`` is certified, rounding prevails or ``stop`` says so.

    Unless ``exact``, early policies are evaluated roughly, and sweeps speed up a long search.
    """
    problem = iterate.problem
    P, R, gamma = problem.P, problem.R, problem.gamma
    solver = LinearSolver(P, gamma, problem.width)
    may_focus = not exact and problem.is_sparse and problem.entries >= LEAST_ENTRIES
    rounds = stalls = 0
    earlier = None
    while iterate.iterations < max_iter and stalls < PATIENCE:
        if iterate.finished(tol) and (rounds or not exact):
            return
        focused = False
        if earlier is not None and iterate.switches and solver.method == Method.BANDED:
            focused = _search_near(iterate, iterate.policy != earlier, tol)
        rows = iterate.rows()
        residual = iterate.backed_up  # its buffer is free until the next backup
        apply_policy(P, rows, gamma, iterate.values, residual)
        np.subtract(R.reshape(-1)[rows], residual, out=residual)
        goal = iterate.noise if exact else iterate.target(tol)
        if not exact and iterate.switches:
            # Tightening with each round ends in exact policy iteration, which cannot cycle.
            goal = max(goal, largest(residual) * 0.01 * 0.8**rounds)
        iterate.values += solver.solve(rows, residual, goal)
        rounds += 1
        if not (exact or focused) and iterate.switches and iterate.ceilings is None:
            for _ in range(_sweep_pairs(problem, solver, rounds)):
                gauss_seidel(P, R, gamma, iterate.values, 2)
        before, earlier = iterate.residual, iterate.policy.astype(np.int32) if may_focus else None
        iterate.back_up()
        if stop is not None and stop(iterate):
            return
        lost = iterate.residual >= before and iterate.residual <= 100 * iterate.noise
        stalls += lost or (iterate.switches == 0 and iterate.residual >= before)


def _sweep_pairs(problem: Problem, solver: LinearSolver, rounds: int) -> int:
    """Sweeps save rounds, so the dearer an elimination is, the more of them are worthwhile."""
    if problem.R.shape[1] == 1:
        return 0
    fill = 0 if solver.factors is None else solver.factors.bounds[-1] / problem.entries
    return max(min(int(PAIRS_PER_FILL * fill), MOST_PAIRS), int(rounds > SWEEP_AFTER))


def _search_near(iterate: Iterate, switched: Bools, tol: float) -> bool:
    """Improve the policy around the states that have switched, if those lie close together."""
    focus = focus_on(iterate.problem, switched, iterate.values, iterate.policy)
    if focus is not None:
        part = Iterate(focus.problem, iterate.values[focus.states])
        iterate_policies(part, tol, FOCUSED_ROUNDS)
        iterate.policy[focus.states] = part.policy
    return focus is not None
