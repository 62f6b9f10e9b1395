"""Small textbook models, and random Garnets."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from algos.training.settings import whole_number
from numeric.mdp import MDP, ModelError
from numeric.mdp.checks import as_floats


def three_state(gamma: float = 0.9) -> MDP:
    """A machine that is new, worn or broken: run it (action 0) or service it (action 1)."""
    P = [
        [[0.7, 0.3, 0.0], [1.0, 0.0, 0.0]],
        [[0.0, 0.6, 0.4], [0.8, 0.2, 0.0]],
        [[0.0, 0.0, 1.0], [0.5, 0.0, 0.5]],
    ]
    R = [[2.0, 0.0], [1.0, 0.0], [0.0, -2.0]]
    return MDP(P, R, gamma, start=[1, 0, 0])


def random_walk(length: int = 5, gamma: float = 1.0, left_reward: float = 0.0) -> MDP:
    """A fair walk from the middle of ``length`` states, between two terminal ones.

    There is one action. Leaving on the right pays 1, and on the left ``left_reward``; with the
    defaults, V(s) = s / (length + 1).
    """
    length = whole_number("length", length)
    states = np.arange(length + 2)
    paid: dict[Any, float] = {0: left_reward, length + 1: 1.0}
    table = [[[(0.5, to, paid.get(to, 0.0), False) for to in (s - 1, s + 1)]] for s in states]
    ends = (states == 0) | (states == length + 1)
    return MDP.from_outcomes(table, gamma, start=states == (length + 1) // 2, terminal=ends)


def one_step(
    rewards: Any = ((1, 0, -1), (-1, 0.5, 2)), start: Any = None, gamma: float = 1.0
) -> MDP:
    """Draw a state from ``start``, act once, receive ``rewards[s][a]`` and stop."""
    R = as_floats("rewards", rewards)
    if R.ndim != 2:
        raise ModelError(f"rewards must have shape (S, A), not {R.shape}")
    table = [[[] if r == -np.inf else [(1, s, r, True)] for r in row] for s, row in enumerate(R)]
    return MDP.from_outcomes(table, gamma, start)


def garnet(
    n_states: int = 50, n_actions: int = 4, branching: int = 3, gamma: float = 0.95, seed: int = 0
) -> MDP:
    """A random model: ``branching`` distinct successors per action, and rewards in [0, 1)."""
    n_states, n_actions = whole_number("n_states", n_states), whole_number("n_actions", n_actions)
    branching = whole_number("branching", branching)
    if branching > n_states:
        raise ModelError(f"a Garnet needs branching ≤ n_states, not {branching=}, {n_states=}")
    rng = np.random.default_rng(whole_number("seed", seed, least=0))
    n_rows = n_states * n_actions
    successors = np.empty((n_rows, branching), np.int32)
    for taken, top in enumerate(range(n_states - branching, n_states)):  # Floyd's sampling
        draw = rng.integers(top + 1, size=n_rows)
        repeated = (successors[:, :taken] == draw[:, None]).any(axis=1)
        successors[:, taken] = np.where(repeated, top, draw)
    weights = rng.dirichlet(np.ones(branching), n_rows)
    offsets = np.arange(n_rows + 1) * branching
    P = sp.csr_array((weights.ravel(), successors.ravel(), offsets), shape=(n_rows, n_states))
    return MDP(P, rng.random((n_states, n_actions)), gamma)
