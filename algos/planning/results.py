"""What planners return, report and raise."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from algos.formulas import backup
from numeric.mdp import MDP
from numeric.mdp.checks import Floats

Actions = NDArray[np.int64]

NO_BOUND = "no error bound: γ = 1, and the best actions are not sure to end the episode"


class PlanningError(ValueError):
    """The model is well formed, but what was asked of it has no answer."""


class InfiniteRewardError(PlanningError):
    """A total reward is infinite or undefined."""


def action_values(mdp: MDP, values: Floats) -> Floats:
    """Return Q = r + γPV, shape (S, A); an unavailable action has −inf."""
    return backup(mdp.rewards, mdp.gamma, mdp.expect(values))


class Solution(NamedTuple):
    """Values, a policy, and how far the values can be from the exact ones."""

    values: Floats
    policy: NDArray[Any]  # an action per state; probabilities (S, A) for a stochastic policy
    error_bound: float  # never below max |values − exact values|; inf where there is no bound
    iterations: int
    converged: bool
    method: str
    note: str  # why there is no bound or no convergence; otherwise empty
    mdp: MDP
    final_q: Floats | None = None  # set by the methods that iterate on Q

    @property
    def q(self) -> Floats:
        """The action values, shape (S, A)."""
        return action_values(self.mdp, self.values) if self.final_q is None else self.final_q


class Answer(NamedTuple):
    """What a route to V* returns. At γ = 1, ``accurate`` stands in for a missing bound."""

    values: Floats
    policy: Actions
    error_bound: float
    iterations: int
    method: str
    accurate: bool = False


def conclude(
    mdp: MDP, answer: Answer, tol: float, max_iter: int, stopped: bool = False
) -> Solution:
    """Say whether an answer has converged, and if not, why."""
    values, policy, bound, iterations, method, accurate = answer
    converged = bound <= tol or accurate
    if converged:
        note = NO_BOUND if bound == np.inf else ""
    elif stopped:
        note = "stopped by the callback"
    elif iterations >= max_iter:
        note = f"stopped at max_iter={max_iter}, before reaching tol={tol:g}"
    else:
        note = f"tol={tol:g} cannot be certified: the iterates stopped moving, within rounding"
    return Solution(values, policy, bound, iterations, converged, method, note, mdp)


class Evaluation(NamedTuple):
    """The values of one policy."""

    values: Floats
    error_bound: float
    mdp: MDP

    @property
    def q(self) -> Floats:
        """The action values, shape (S, A)."""
        return action_values(self.mdp, self.values)


class Step(NamedTuple):
    """One iterate of a textbook method. The callback may keep its arrays."""

    iteration: int
    values: Floats
    policy: NDArray[Any]
    q: Floats
    error_bound: float


Callback = Callable[[Step], object]
