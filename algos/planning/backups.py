"""Compiled Bellman backups."""

from typing import Any

import numpy as np

from numeric.compiled import kernel
from numeric.mdp.checks import Floats

from .problem import Rows
from .results import Actions
from .rows import backup, expect_many, expected, read_ahead, unsigned


@kernel
def improve(
    P: Rows,
    R: Floats,
    gamma: float,
    values: Floats,
    margin: float,
    policy: Actions,
    backed_up: Floats,
    known: Any,
) -> tuple[float, float, float, int]:
    """Write T*V to ``backed_up``, and switch each action that another beats by ``margin``.

    ``known``, if given, holds the action values, which are then not computed here.

    Returns min (T^πV − V), max (T*V − V), the largest magnitude met and the number of switches.
    """
    n_states, n_actions = R.shape
    low, high, size, overflow, switches = np.inf, -np.inf, 0.0, 0.0, 0
    q = np.empty(n_actions)
    for state in range(n_states):
        incumbent, first, best = unsigned(policy[state]), state * n_actions, -np.inf
        for action in range(n_actions):
            if known is None:
                read_ahead(P, first + action)
                q[action] = backup(R[state, action], gamma, expected(P, first + action, values))
            else:
                q[action] = known[state, action]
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


@kernel
def contenders(
    P: Rows,
    R: Floats,
    gamma: float,
    values: Floats,
    policy: Actions,
    ceilings: Floats,
    drift: float,
    q: Floats,
) -> None:
    """Write Q for the actions that may be best, and −inf for those whose rows need no reading.

    ``ceilings[s, a] + drift`` is an upper bound on Q(s, a), and stays one.
    """
    n_states, n_actions = R.shape
    rows, found = np.empty(R.size, np.int64), np.empty(R.size)
    for state in range(n_states):
        rows[state] = state * n_actions + policy[state]
    expect_many(P, rows, 0, n_states, values, found)
    count = n_states
    for state in range(n_states):
        bar = backup(R[state, policy[state]], gamma, found[state])
        for action in range(n_actions):
            q[state, action] = -np.inf
            if action != policy[state] and ceilings[state, action] + drift > bar:
                rows[count] = state * n_actions + action
                count += 1
    expect_many(P, rows, n_states, count, values, found)
    for index in range(count):
        state, action = divmod(rows[index], n_actions)
        q[state, action] = backup(R[state, action], gamma, found[index])
        ceilings[state, action] = q[state, action] - drift


@kernel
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


@kernel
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


@kernel
def expect_rows(P: Rows, rows: Actions, vector: Floats, out: Floats) -> None:
    """Write P_π·vector, where the policy takes the given row in each state."""
    expect_many(P, rows, 0, len(rows), vector, out)


@kernel
def apply_policy(P: Rows, rows: Actions, gamma: float, vector: Floats, out: Floats) -> None:
    """Write (I − γP_π)·vector."""
    expect_many(P, rows, 0, len(rows), vector, out)
    for state in range(len(rows)):
        out[state] = vector[state] - gamma * out[state]
