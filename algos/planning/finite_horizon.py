"""Planning for a fixed number of steps."""

import math
from typing import Any, NamedTuple

import numpy as np

from algos.training.settings import whole_number
from numeric.mdp import MDP
from numeric.mdp.checks import Floats

from . import arguments
from .backups import improve
from .certificate import too_large
from .problem import compressed, problem_of
from .results import Actions, PlanningError


class Schedule(NamedTuple):
    """Row t holds the values and the best actions at time t, when H − t steps remain."""

    values: Floats  # (H + 1, S)
    policy: Actions  # (H, S)
    error_bound: float


def backward_induction(mdp: MDP, horizon: int, final_values: Any = None) -> Schedule:
    """Compute V_t = T*V_{t+1} from V_H = ``final_values`` (0 by default) back to t = 0."""
    arguments.model(mdp)
    horizon = whole_number("horizon", horizon, least=0)
    try:
        values = np.zeros((horizon + 1, mdp.n_states))
        policy = np.zeros((horizon, mdp.n_states), np.int64)
    except (MemoryError, ValueError):
        raise PlanningError(
            f"{horizon} steps of {mdp.n_states} states do not fit in memory"
        ) from None
    if final_values is not None:
        values[-1] = arguments.state_values(mdp, "final_values", final_values)
    problem = compressed(problem_of(mdp))
    reward_error, precision, mass_error = problem.rounding()
    error = worst = 0.0
    for t in reversed(range(horizon)):
        *_, size, _ = improve(
            problem.P, problem.R, mdp.gamma, values[t + 1], 0.0, policy[t], values[t], None
        )
        if not math.isfinite(size):
            raise too_large()
        error = mdp.gamma * (1 + mass_error) * error + precision * size + reward_error
        worst = max(worst, error)
    return Schedule(values, policy, worst)
