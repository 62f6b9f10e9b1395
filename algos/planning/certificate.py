"""The error bound, and the iterate that carries it.

With D = T*V − V, the claim ``span-bounds`` puts V* − T*V between γ·min D/(1−γ) and
γ·max D/(1−γ). That holds for any V, so nothing that produced V has to be trusted.
"""

import math

import numpy as np
from numba.extending import register_jitable

from algos import formulas
from numeric.mdp.checks import EPSILON, Floats

from .backups import best_rewards, contenders, improve
from .problem import Problem
from .results import Actions, InfiniteRewardError

span_bound = register_jitable(formulas.span_bound)

UNDERFLOW = 1e-300
WIDE_ROW = 16  # from this many entries on, skipping a row pays for keeping its ceiling


@register_jitable
def enclose(
    gamma: float, episodic: bool, low: float, high: float, slack: float, mass_error: float
) -> tuple[float, float]:
    """Return the centre and the radius of an interval that holds V* − T*V in every state.

    ``slack`` bounds the rounding of one backup. A row that sums to σ acts like the discount γσ,
    so each end of the interval takes the σ that is worst for it.
    """
    most = gamma * (1 + mass_error)
    least = 0.0 if episodic else gamma * (1 - mass_error)
    if most >= 1:
        return 0.0, math.inf
    low, high = low - slack, high + slack
    lower = span_bound(most if low < 0 else least, low) - slack
    upper = span_bound(most if high > 0 else least, high) + slack
    return (upper + lower) / 2, (upper - lower) / 2 + 4 * EPSILON * (abs(upper) + abs(lower))


@register_jitable
def place(centre: float, radius: float, episodic: bool, tol: float) -> tuple[float, float]:
    """Return the shift to add to T*V, and the error bound after it.

    No shift is preferred, as it leaves exact values, such as a goal's 0, exact.
    """
    unshifted = abs(centre) + radius
    if episodic or unshifted <= tol or (radius > tol and abs(centre) <= radius):
        return 0.0, unshifted
    return centre, radius


def too_large() -> InfiniteRewardError:
    return InfiniteRewardError("the values overflow floating point: scale the rewards down")


class Iterate:
    """An estimate V with T*V, a greedy policy and the bound that they certify.

    A method changes ``values`` however it likes and calls ``back_up``. Given no values, it
    starts at V = 0, already backed up.
    """

    def __init__(self, problem: Problem, values: Floats | None = None) -> None:
        n_states = len(problem.R)
        self.problem = problem
        self.policy, self.backed_up = np.empty(n_states, np.int64), np.empty(n_states)
        self.iterations, self.switches = 0, n_states
        self.ceilings, self.drift = None, 0.0
        self._reward_error, self._precision, self._mass_error = problem.rounding()
        if problem.entries >= WIDE_ROW * problem.R.size:
            self.ceilings, self._previous = problem.R.copy(), np.zeros(n_states)
        low, high = best_rewards(problem.R, self.policy, self.backed_up)
        if values is None:
            self.values = np.zeros(n_states)
            self._certify(low, high, max(-low, high))
        else:
            self.values, self.noise = values, self._precision * max(-low, high)
            self.back_up()

    def back_up(self) -> None:
        """Improve the policy for the current values, and certify them."""
        P, R, gamma, q = self.problem.P, self.problem.R, self.problem.gamma, None
        if self.ceilings is not None:
            self._raise_ceilings()
            q = np.empty(R.shape)
            contenders(P, R, gamma, self.values, self.policy, self.ceilings, self.drift, q)
        low, high, size, self.switches = improve(
            P, R, gamma, self.values, self.noise, self.policy, self.backed_up, q
        )
        self.iterations += 1
        self._certify(low, high, size)

    def rows(self) -> Actions:
        """Return the row of P that the policy takes in each state."""
        R = self.problem.R
        rows = np.arange(0, R.size, R.shape[1])
        rows += self.policy
        return rows

    def advance(self) -> None:
        """Take one step of value iteration."""
        self.values, self.backed_up = self.backed_up, self.values
        self.back_up()

    def _raise_ceilings(self) -> None:
        """No Q has risen by more than γ times the largest rise in V."""
        change = self.values - self._previous
        self._previous[:] = self.values
        low, high = float(change.min()), float(change.max())
        rise = self.problem.gamma * (max(high, 0.0) if self.problem.episodic else high)
        self.drift += rise + self._mass_error * (max(-low, high) + abs(self.drift)) + self.noise

    def _certify(self, low: float, high: float, size: float) -> None:
        problem = self.problem
        self.low, self.high, self.size = low, high, size
        self.residual = max(-low, high)
        self.noise = self._precision * size + UNDERFLOW
        slack = self.noise + self._reward_error
        self.centre, self.radius = enclose(
            problem.gamma, problem.episodic, low, high, slack, self._mass_error
        )
        if not math.isfinite(size + self.centre):
            raise too_large()

    @property
    def at_rounding(self) -> bool:
        """Whether the residual is so small that rounding hides any further progress."""
        return self.residual <= 3 * self.noise

    @property
    def distance(self) -> float:
        """A bound on max |V − V*| for ``values`` itself, before its backup."""
        return (self.residual + self.noise + abs(self.centre) + self.radius) * (1 + 4 * EPSILON)

    def finished(self, tol: float) -> bool:
        """Whether the bound meets ``tol``, or can get no better."""
        bound = self.radius + abs(self.centre) if self.problem.episodic else self.radius
        return bound <= tol or self.at_rounding

    def target(self, tol: float) -> float:
        """Return a residual that is comfortably small enough to finish."""
        return max(0.5 * tol * (1 - self.problem.gamma), self.noise)

    def answer(self, tol: float) -> tuple[Floats, float]:
        """Return the best estimate of V*, and its error bound."""
        shift, bound = place(self.centre, self.radius, self.problem.episodic, tol)
        return self.backed_up + shift if shift else self.backed_up, bound
