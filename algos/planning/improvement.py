"""Policy iteration on a discounted problem, with evaluation as exact as is asked."""

from collections.abc import Callable

import numpy as np

from .backups import apply_policy, gauss_seidel
from .certificate import Iterate
from .linear import LinearSolver, largest

SWEEP_AFTER = 3  # rounds; most searches are over by then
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
    rounds = stalls = 0
    while iterate.iterations < max_iter and stalls < PATIENCE:
        if iterate.finished(tol) and (rounds or not exact):
            return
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
        if not exact and rounds > SWEEP_AFTER and iterate.switches and iterate.ceilings is None:
            gauss_seidel(P, R, gamma, iterate.values, 2)
        before = iterate.residual
        iterate.back_up()
        if stop is not None and stop(iterate):
            return
        lost = iterate.residual >= before and iterate.residual <= 100 * iterate.noise
        stalls += lost or (iterate.switches == 0 and iterate.residual >= before)
