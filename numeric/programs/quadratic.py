"""The quadratic trust-region problem: max gᵀx subject to xᵀFx ≤ δ."""

import math
from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np
from scipy.linalg import norm

from numeric.programs.errors import ProgramError, require_positive
from numeric.programs.solving import solve
from numeric.programs.whitening import Array, Whitened

TOLERANCE = 1e-3  # on each optimality condition, relative; far more than a sound solve needs


@dataclass(frozen=True)
class TrustRegion:
    """The best ``step`` x, its ``gain`` gᵀx, and the ``multiplier`` λ in g = 2λFx."""

    step: Array
    multiplier: float
    gain: float


def trust_region(g: Any, F: Any, delta: float) -> TrustRegion:
    """Maximise gᵀx subject to xᵀFx ≤ δ with cvxpy, for a positive semidefinite F.

    The step is shaped like g and has no part in the null space of F. If g has such a part, the
    problem is unbounded, which is an error.
    """
    delta = require_positive("delta", delta)
    problem = Whitened(g, F)
    if not problem.in_range:
        raise ProgramError(
            "the problem is unbounded: g is outside the range of F, "
            "so a step of any length along the null space of F gains at no cost"
        )
    slope = float(norm(problem.gradient)) if problem.gradient.size else 0.0
    if slope == 0:
        return TrustRegion(np.zeros_like(problem.g), 0.0, 0.0)

    # Solvers have absolute tolerances, so they get a unit objective on the unit ball.
    point = cp.Variable(problem.gradient.size)
    ball = cp.norm(point) <= 1
    solve(cp.Problem(cp.Maximize(problem.gradient / slope @ point), [ball]))
    radius = math.sqrt(delta)
    unit_step, dual = problem.step(point.value), float(ball.dual_value)
    _check_optimality(problem, unit_step, slope * dual)
    step = radius * unit_step
    return TrustRegion(step, slope * dual / (2 * radius), float(np.vdot(problem.g, step)))


def _check_optimality(problem: Whitened, step: Array, dual: float) -> None:
    """Check xᵀFx = 1 and g = dual·Fx on the matrix as given, so that whitening is checked too."""
    g, x = problem.g.reshape(-1), step.reshape(-1)
    pull = problem.fisher @ x
    residuals = {
        "constraint": abs(x @ pull - 1),
        "stationarity condition": norm(g - dual * pull) / norm(g),
    }
    for name, residual in residuals.items():
        if not residual <= TOLERANCE:
            raise ProgramError(
                f"the solution misses its {name} by {residual:.2g}: F is too badly conditioned"
            )
