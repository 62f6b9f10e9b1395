"""Policy iteration in one compiled call, for models so small that Python would dominate."""

import numpy as np

from numeric.compiled import kernel
from numeric.mdp.checks import Floats

from .backups import gauss_seidel, improve
from .certificate import UNDERFLOW, enclose, place
from .problem import Rows
from .results import Actions
from .rows import entry, extent, unsigned

MAX_STATES = 80  # the cube of this is about what a round of Python calls costs
MAX_ITERATIONS = 200


@kernel
def solve_small(
    P: Rows,
    R: Floats,
    gamma: float,
    episodic: bool,
    rounding: tuple[float, float, float],
    sweeps: int,
    tol: float,
    max_iter: int,
    policy: Actions,
    answer: Floats,
) -> tuple[float, int]:
    """Write the policy and its values; return the error bound and the iterations.

    ``sweeps`` Gauss-Seidel sweeps before each improvement save most of the eliminations.
    """
    n_states, n_actions = R.shape
    reward_error, precision, mass_error = rounding
    system = np.empty(n_states * (n_states + 1))
    values = np.empty(n_states)
    for state in range(n_states):
        values[state], policy[state] = 0.0, 0
    noise, iterations = 0.0, 0
    while True:
        gauss_seidel(P, R, gamma, values, sweeps)
        low, high, size, _ = improve(P, R, gamma, values, noise, policy, answer, None)
        iterations += 1
        noise = precision * size + UNDERFLOW
        centre, radius = enclose(gamma, episodic, low, high, noise + reward_error, mass_error)
        shift, bound = place(centre, radius, episodic, tol)
        if bound <= tol or iterations >= max_iter or not (high > 3 * noise or low < -3 * noise):
            for state in range(n_states):
                answer[state] += shift
            return bound + 0.0 * size, iterations

        # Gaussian elimination on I − γP_π, which is diagonally dominant and needs no pivoting.
        end = unsigned(n_states)
        for state in range(n_states):
            row, here = state * n_actions + policy[state], unsigned(state * n_states)
            for column in range(end):
                system[here + column] = 0.0
            first, last = extent(P, row)
            for position in range(first, last):
                column, probability = entry(P, row, position)
                system[here + column] = gamma * probability
            total = R[state, policy[state]]
            for earlier in range(state):
                weight, there = system[here + unsigned(earlier)], unsigned(earlier * n_states)
                if weight != 0:
                    total += weight * values[earlier]
                    for column in range(unsigned(earlier + 1), end):
                        system[here + column] += weight * system[there + column]
            scale = 1 / (1 - system[here + unsigned(state)])
            for column in range(unsigned(state + 1), end):
                system[here + column] *= scale
            values[state] = total * scale
        for state in range(n_states - 1, 0, -1):
            value = values[state]
            for earlier in range(unsigned(state)):
                values[earlier] += system[earlier * end + unsigned(state)] * value
