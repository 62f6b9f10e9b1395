"""The exact answers that learners are held to, by linear algebra that shares no code with them."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from numeric import MDP

Array = NDArray[Any]


def _transitions(mdp: MDP) -> Array:
    return sp.csr_array(mdp.transitions).toarray().reshape(*mdp.rewards.shape, -1)


def chain(mdp: MDP, policy: Array) -> Array:
    """P_π."""
    return np.einsum("sa,sat->st", policy, _transitions(mdp))


def values(mdp: MDP, policy: Array) -> Array:
    system = np.eye(mdp.n_states) - mdp.gamma * chain(mdp, policy)
    return np.linalg.solve(system, (policy * mdp.rewards).sum(axis=1))


def action_values(mdp: MDP, policy: Array) -> Array:
    return mdp.rewards + mdp.gamma * mdp.expect(values(mdp, policy))


def visits(mdp: MDP, policy: Array) -> Array:
    """The expected discounted number of visits to each state."""
    return np.linalg.solve(np.eye(mdp.n_states) - mdp.gamma * chain(mdp, policy).T, mdp.start)


def epsilon_greedy(q: Array, epsilon: float = 0.0) -> Array:
    best = np.isclose(q, q.max(axis=1, keepdims=True), rtol=1e-10, atol=1e-10)
    return epsilon / q.shape[1] + (1 - epsilon) * best / best.sum(axis=1, keepdims=True)


def best_q(mdp: MDP, epsilon: float = 0.0) -> Array:
    """Q of the best ε-soft policy, by policy iteration; at ε = 0 it is Q*."""
    q = action_values(mdp, np.full(mdp.rewards.shape, 1 / mdp.n_actions))
    while True:
        q, before = action_values(mdp, epsilon_greedy(q, epsilon)), q
        if np.allclose(q, before, rtol=1e-9, atol=1e-9):
            return q
