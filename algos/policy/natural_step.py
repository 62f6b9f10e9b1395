"""The natural-gradient step by conjugate gradients, from F·v alone, and its line search."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from algos import formulas
from algos.approximation import Array
from algos.policy.distributions import Distributions
from algos.policy.policies import Policy
from algos.training import POSITIVE, Interval, whole_number

NON_NEGATIVE = Interval(0)
SHRINK = 0.8  # of the step, after each trial that fails
# Damping and conjugate-gradient iterations: a sampled F is noisy in its flat directions.
EXACT_SOLVE, SAMPLED_SOLVE = (1e-8, 100), (0.01, 10)


def conjugate_gradients(times: Callable[[Array], Array], target: Array, iterations: int) -> Array:
    """Approach the shortest x with ``times(x) = target``, for a positive semidefinite operator.

    Unlike SciPy's, it stops where the operator is flat instead of dividing by zero.
    """
    solution, residual = np.zeros(len(target)), target.astype(float)
    direction, size = residual.copy(), residual @ residual
    enough, steepest = 1e-14 * size, 0.0
    for _ in range(iterations):
        if size <= enough:
            break
        image = times(direction)
        curvature, length = direction @ image, direction @ direction
        steepest = max(steepest, curvature / length)
        if not curvature > 1e-12 * steepest * length:
            break
        solution += size / curvature * direction
        residual -= size / curvature * image
        previous, size = size, residual @ residual
        direction = residual + size / previous * direction
    return solution


@dataclass(frozen=True)
class NaturalStep:
    """The settings of a trust-region update for any policy, and the update itself."""

    max_kl: float
    damping: float
    cg_iterations: int

    def __post_init__(self) -> None:
        POSITIVE.check("max_kl", self.max_kl)
        NON_NEGATIVE.check("damping", self.damping)
        vars(self)["cg_iterations"] = whole_number("cg_iterations", self.cg_iterations)

    def proposal(self, old: Distributions, weights: Array, gradient: Array, checked: bool) -> Array:
        """The step along (F + damping·I)⁻¹g for which ½xᵀFx = max_kl, or zero if there is none.

        Unless the step will be ``checked`` by a line search, the damping counts towards that limit,
        so that a direction in which F is nearly flat cannot throw the policy far away.
        """
        largest = float(np.abs(gradient).max())
        if largest == 0:
            return np.zeros(len(gradient))
        direction = conjugate_gradients(
            lambda vector: old.fisher_times(weights, vector) + self.damping * vector,
            gradient.astype(float) / largest,
            self.cg_iterations,
        )
        curvature = direction @ old.fisher_times(weights, direction)
        damping = 1e-6 * self.damping if checked else self.damping
        curvature += damping * (direction @ direction)
        if not 1e-200 < curvature < np.inf:
            return np.zeros(len(gradient))
        return formulas.npg_scale(2 * self.max_kl, curvature) * direction


def line_search(
    policy: Policy,
    records: Array,
    step: Array,
    accepts: Callable[[Any], bool],
    trials: int,
    shrink: float = SHRINK,
) -> bool:
    """Take the longest of ever shorter steps whose distributions on ``records`` are accepted.

    If there is none, or the search is interrupted, the parameters stay as they were, bit for bit.
    """
    old, found = policy.parameters, False
    try:
        with np.errstate(all="ignore"):  # a trial that overflows is simply not accepted
            for trial in range(trials if step.any() else 0):
                policy.parameters = old + shrink**trial * step
                if found := bool(accepts(policy.distributions(records))):
                    break
    finally:
        if not found:
            policy.parameters = old
    return found
