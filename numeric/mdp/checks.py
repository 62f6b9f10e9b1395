"""Checks of the small parts of a model: each returns a clean copy or names what is wrong."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]

EPSILON = float(np.finfo(float).eps)
SUM_TOLERANCE = 2e-6  # admits float32 probabilities and six typed decimals
NEGLIGIBLE = 4 * EPSILON  # a probability computed as 1 − p − q may fall this far below 0


class ModelError(ValueError):
    """A model, or a policy for it, is malformed."""


def place(row: int, n_actions: int) -> str:
    """Name the row ``state * n_actions + action``."""
    return "state {}, action {}".format(*divmod(int(row), n_actions))


def as_floats(name: str, value: Any) -> Floats:
    """Return a new C-ordered array of floats."""
    try:
        array = np.asarray(value)
        if array.dtype.kind not in "biufO":
            raise TypeError(f"its entries have the type {array.dtype}")
        return np.array(array, dtype=float, order="C")
    except (TypeError, ValueError, OverflowError) as error:
        raise ModelError(f"{name} must be a rectangular array of real numbers: {error}") from None


def discount(gamma: Any) -> float:
    """Return γ as a float in [0, 1]."""
    if isinstance(gamma, np.ndarray) and gamma.ndim == 0:
        gamma = gamma.item()
    if not isinstance(gamma, Real) or not 0 <= float(gamma) <= 1:
        raise ModelError(f"the discount gamma must be a number in [0, 1], not {gamma!r}")
    return float(gamma)


def distributions(rows: Floats, name: Callable[[int], str], entry: str) -> Floats:
    """Check that each row is a distribution, and rescale it to sum to 1."""
    wrong = ~(np.isfinite(rows) & (rows >= -NEGLIGIBLE))
    if wrong.any():
        row, column = np.argwhere(wrong)[0]
        raise ModelError(f"{name(row)} gives {entry} {column} the probability {rows[row, column]}")
    rows = np.maximum(rows, 0)
    sums = rows.sum(axis=1)
    for row in np.flatnonzero(np.abs(sums - 1) > SUM_TOLERANCE)[:1]:
        raise ModelError(f"the probabilities of {name(row)} sum to {sums[row]:.9g}, not 1")
    return rows / sums[:, None]


def start_distribution(start: Any, n_states: int) -> Floats:
    """Return one probability per state."""
    start = as_floats("start", start)
    if start.shape != (n_states,):
        raise ModelError(
            f"start must hold one probability per state, shape ({n_states},), not {start.shape}"
        )
    return distributions(start[None], lambda _: "start", "state")[0]


def mask(name: str, value: Any, shape: tuple[int, ...]) -> Bools:
    """Return a Boolean mask. Other integers than 0 and 1 are refused: they look like indices."""
    array = as_floats(name, value)
    if array.shape != shape:
        raise ModelError(f"{name} must be a Boolean mask of shape {shape}, not {array.shape}")
    for index in np.argwhere((array != 0) & (array != 1))[:1].tolist():
        raise ModelError(f"{name} must be a Boolean mask, but {name}{index} is {array[*index]:g}")
    return array == 1


def availability(rewards: Floats) -> Bools:
    """Return which actions have a reward above −inf, refusing NaN, +inf and stuck states."""
    if not rewards.max() < np.inf:
        row = int(np.argmin(rewards < np.inf))
        value = "NaN" if np.isnan(rewards.flat[row]) else "+inf"
        raise ModelError(
            f"the reward of {place(row, rewards.shape[1])} is {value}; "
            "rewards are finite, or -inf for an unavailable action"
        )
    available = rewards > -np.inf
    if not available.all():
        for state in np.flatnonzero(~(available @ np.ones(rewards.shape[1], bool)))[:1]:
            raise ModelError(
                f"state {state} has no available action: give it one, or mark it as terminal"
            )
    return available


def policy_table(policy: Any, available: Bools, terminal: Bools) -> Floats:
    """Return π(a|s), shape (S, A), from one action per state or from probabilities."""
    n_states, n_actions = available.shape
    table = as_floats("the policy", policy)
    if table.shape == (n_states,):
        table[terminal] = 0
        valid = (table >= 0) & (table < n_actions) & (table == np.floor(table))
        for state in np.flatnonzero(~valid)[:1]:
            raise ModelError(
                f"the policy takes action {table[state]:g} in state {state}, "
                f"but the actions are the integers 0 to {n_actions - 1}"
            )
        table = (table[:, None] == np.arange(n_actions)).astype(float)
    elif table.shape == available.shape:
        table[terminal & ~(np.abs(table.sum(axis=1) - 1) <= SUM_TOLERANCE)] = 1 / n_actions
        table = distributions(table, lambda state: f"the policy in state {state}", "action")
    else:
        raise ModelError(
            f"a policy has shape ({n_states},) or {available.shape}, not {table.shape}"
        )
    for row in np.flatnonzero((table > 0) & ~available)[:1]:
        raise ModelError(f"the policy takes an unavailable action: {place(row, n_actions)}")
    return table
