"""Compiled Bellman backups."""

from typing import Any

import numpy as np

from algos.compiled import compiled
from numeric.mdp.checks import Floats

from .problem import Rows
from .results import Actions
from .rows import backup, expected, read_ahead, unsigned


@compiled
def improve(
    P: Rows,
    R: Floats,
    gamma: float,
    values: Floats,
    margin: float,
    policy: Actions,
    backed_up: Floats,
    ceilings: Any,
    drift: float,
) -> tuple[float, float, float, int]:
    """Write T*V to ``backed_up``, and switch each action that another beats by ``margin``.

    ``ceilings[s, a] + drift``, if given, is an upper bound on Q(s, a): an action that cannot
    win is then not read at all.

    Returns min (T^πV − V), max (T*V − V), the largest magnitude met and the number of switches.
    """
    n_states, n_actions = R.shape
    low, high, size, overflow, switches = np.inf, -np.inf, 0.0, 0.0, 0
    q = np.empty(n_actions)
    for state in range(n_states):
        incumbent, first, best = unsigned(policy[state]), state * n_actions, -np.inf
        if ceilings is None:
            for action in range(n_actions):
                read_ahead(P, first + action)
                q[action] = backup(R[state, action], gamma, expected(P, first + action, values))
                best = q[action] if q[action] > best else best
        else:
            for turn in range(n_actions):  # the incumbent first, as it sets the bar highest
                action = policy[state] if turn == 0 else 0 if turn == policy[state] else turn
                q[action] = -np.inf
                if ceilings[state, action] + drift > best:
                    q[action] = backup(R[state, action], gamma, expected(P, first + action, values))
                    ceilings[state, action] = q[action] - drift
                    best = q[action] if q[action] > best else best
        kept = q[incumbent]
        if best > kept + margin:
            chosen = 0
            while q[chosen] != best:
                chosen += 1
            policy[state], kept = chosen, best
            switches += 1
        backed_up[state] = best
        value = values[state]
        attained = kept - value
        low = attained if attained < low else low
        high = best - value if best - value > high else high
        magnitude = abs(best) if abs(best) > abs(value) else abs(value)
        size = magnitude if magnitude > size else size
        overflow += 0.0 * attained  # NaN once anything is not finite
    return low, high, size + overflow, switches


@compiled
def best_rewards(R: Floats, policy: Actions, backed_up: Floats) -> tuple[float, float]:
    """Back up V = 0, which needs no transition. Returns the least and the greatest result."""
    low, high = np.inf, -np.inf
    for state in range(R.shape[0]):
        best, chosen = -np.inf, 0
        for action in range(R.shape[1]):
            chosen = action if R[state, action] > best else chosen
            best = R[state, action] if R[state, action] > best else best
        policy[state], backed_up[state] = chosen, best
        low = best if best < low else low
        high = best if best > high else high
    return low, high


@compiled
def gauss_seidel(P: Rows, R: Floats, gamma: float, values: Floats, sweeps: int) -> None:
    """Back up in place, down and up the states in turn, so that news travels far either way."""
    n_states, n_actions = R.shape
    for sweep in range(sweeps):
        for step in range(n_states):
            state = step if sweep % 2 else n_states - 1 - step
            best = -np.inf
            for action in range(n_actions):
                q = backup(R[state, action], gamma, expected(P, state * n_actions + action, values))
                best = q if q > best else best
            values[state] = best


@compiled
def apply_policy(P: Rows, rows: Actions, gamma: float, vector: Floats, out: Floats) -> None:
    """Write (I − γP_π)·vector, where the policy takes the given row in each state."""
    for state in range(len(rows)):
        read_ahead(P, rows[state])
        out[state] = vector[state] - gamma * expected(P, rows[state], vector)
