"""Shortest paths and their certificate in one compiled call, for models with certain moves."""

import numpy as np

from numeric.compiled import kernel
from numeric.mdp.checks import Floats

from .backups import improve
from .certificate import UNDERFLOW, enclose, place
from .ordering import find_paths
from .problem import Rows
from .results import Actions


@kernel
def solve_certain(
    P: Rows,
    R: Floats,
    gamma: float,
    episodic: bool,
    rounding: tuple[float, float, float],
    tol: float,
    policy: Actions,
    answer: Floats,
) -> float:
    """Write a policy and its values, and return their error bound; −1 if there are no goals."""
    reward_error, precision, mass_error = rounding
    n_states = len(R)
    values, paths = np.empty(n_states), np.empty((3, n_states), P[2].dtype)
    if not find_paths(P, R, gamma, episodic, paths[0], paths[1], paths[2], values):
        return -1.0
    for state in range(n_states):
        policy[state] = 0
    low, high, size, _ = improve(P, R, gamma, values, 0.0, policy, answer, None)
    slack = precision * size + UNDERFLOW + reward_error
    centre, radius = enclose(gamma, episodic, low, high, slack, mass_error)
    shift, bound = place(centre, radius, episodic, tol)
    for state in range(n_states):
        answer[state] += shift
    return bound + 0.0 * size
