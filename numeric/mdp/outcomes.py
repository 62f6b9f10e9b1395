"""A model as lists of outcomes, the form that simulators and Gymnasium's tables use."""

from collections.abc import Mapping
from operator import index
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .checks import NEGLIGIBLE, Bools, Floats, ModelError


class Outcomes(NamedTuple):
    """What can follow each state and action, laid out like a CSR matrix.

    The outcomes of (s, a) are the entries ``offsets[s*A + a] : offsets[s*A + a + 1]`` of the
    other four arrays. Their probabilities are positive and sum to 1, and a next state may occur
    more than once. Unavailable actions and terminal states have no outcomes. ``terminated`` is
    also set on every outcome that enters a terminal state.
    """

    offsets: NDArray[np.int64]
    probability: Floats
    next_state: NDArray[np.int64]
    reward: Floats
    terminated: Bools

    def rows(self) -> NDArray[np.int64]:
        """Return s·A + a for each outcome."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def total(self, weights: Floats) -> Floats:
        """Sum one weight per outcome over each state and action."""
        return np.bincount(self.rows(), weights, len(self.offsets) - 1).astype(float)


def numbered(items: Any, what: str) -> dict[int, Any]:
    """Read a list, or a dictionary with integer keys, as a dictionary."""
    try:
        pairs = items.items() if isinstance(items, Mapping) else enumerate(items)
        return {index(key): value for key, value in pairs}
    except TypeError:
        raise ModelError(f"{what} must be a list, or a dictionary with integer keys") from None


def read_table(table: dict[int, Any], terminal: Bools) -> tuple[Outcomes, Bools]:
    """Read ``table[state][action]``; return its outcomes and which actions it lists."""
    n_states = len(table)
    for state in sorted(set(range(n_states)) - set(table))[:1]:
        raise ModelError(f"the states must be numbered 0 to {n_states - 1}, but {state} is missing")
    states = [numbered(table[s], f"the actions of state {s}") for s in range(n_states)]
    for state, actions in enumerate(states):
        if min(actions, default=0) < 0:
            raise ModelError(f"state {state} has the negative action {min(actions)}")
    n_actions = 1 + max(max(actions, default=0) for actions in states)
    listed = np.zeros((n_states, n_actions), bool)
    offsets, found = [0], []
    for state, actions in enumerate(states):
        for action in range(n_actions):
            given = () if terminal[state] else actions.get(action, ())
            where = f"state {state}, action {action}"
            read = _read_outcomes(given, n_states, where)
            listed[state, action] = bool(read)
            found += [outcome for outcome in read if outcome[0] > 0]
            offsets.append(len(found))
    probability, successor, reward, ended = np.array(found, float).reshape(-1, 4).T.copy()
    next_state = successor.astype(np.int64)
    terminated = (ended == 1) | terminal[next_state]
    return Outcomes(np.array(offsets), probability, next_state, reward, terminated), listed


def _read_outcomes(given: Any, n_states: int, where: str) -> list[tuple[float, int, float, bool]]:
    try:
        read = [(float(p), index(to), float(r), bool(ended)) for p, to, r, ended in given]
    except (TypeError, ValueError):
        raise ModelError(
            f"the outcomes of {where} must be a list of "
            f"(probability, next state, reward, terminated), not {given!r:.80}"
        ) from None
    for probability, successor, reward, _ in read:
        if not probability >= -NEGLIGIBLE:
            raise ModelError(f"an outcome of {where} has the probability {probability}")
        if not 0 <= successor < n_states:
            raise ModelError(
                f"{where} leads to state {successor}, but the states are 0 to {n_states - 1}"
            )
        if probability > 0 and not -np.inf < reward < np.inf:
            raise ModelError(f"an outcome of {where} has the reward {reward}, which is not finite")
    return read
