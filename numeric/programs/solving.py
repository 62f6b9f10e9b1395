"""One way to call the solver."""

import warnings

import cvxpy as cp

from numeric.programs.errors import ProgramError


def solve(problem: cp.Problem) -> None:
    """Solve tightly. The status alone is not to be trusted, so callers check residuals too."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Solution may be inaccurate")
        try:
            problem.solve(solver=cp.CLARABEL, tol_gap_abs=1e-11, tol_gap_rel=1e-11, tol_feas=1e-11)
        except cp.SolverError as error:
            raise ProgramError(f"cvxpy could not solve the problem: {error}") from None
    if problem.status == cp.USER_LIMIT:
        raise ProgramError("cvxpy could not solve the problem: it reached its limit of iterations")
    if problem.status not in (cp.OPTIMAL, cp.OPTIMAL_INACCURATE):
        raise ProgramError(f"cvxpy reports that the problem is {problem.status}")
