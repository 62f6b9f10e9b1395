"""Policies from action values."""

from typing import Any

import numpy as np

from algos.formulas import epsilon_greedy
from algos.training.settings import UNIT
from numeric.mdp import ModelError
from numeric.mdp.checks import Floats, as_floats

from .results import Actions


def greedy_policy(q: Any) -> Actions:
    """Return the best action for each row of ``q``, the lowest among ties.

    At γ = 1 a tied action may never finish; the policy that ``solve`` returns does.
    """
    return _action_values(q).argmax(axis=-1)


def epsilon_greedy_policy(q: Any, epsilon: float) -> Floats:
    """Return π(a|s) = ε/|A| + (1 − ε)·[a is best], shaped like ``q``.

    Tied actions share the greedy part. An action whose value is −inf is unavailable: it has
    probability 0 and does not count in |A|.
    """
    q = _action_values(q)
    best = q == q.max(axis=-1, keepdims=True)
    return explore(best / best.sum(axis=-1, keepdims=True), q > -np.inf, epsilon)


def explore(greedy: Any, available: Any, epsilon: float) -> Floats:
    """Mix probabilities with the uniform choice among the available actions."""
    counts = available.sum(axis=-1, keepdims=True)
    return epsilon_greedy(UNIT.check("epsilon", epsilon), counts, greedy) * available


def _action_values(given: Any) -> Floats:
    q = as_floats("q", given)
    if q.ndim not in (1, 2) or q.size == 0:
        raise ModelError(f"q must have shape (S, A) or (A,), not {q.shape}")
    best = np.atleast_2d(q).max(axis=1)
    for state in np.flatnonzero(~(best > -np.inf))[:1]:
        fault = "a NaN" if np.isnan(best[state]) else "no available action"
        raise ModelError(f"q has {fault} in state {state}")
    return q
