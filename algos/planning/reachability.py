"""Which states can end an episode, and which can go on for ever: questions about edges alone."""

from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from numeric.compiled import kernel
from numeric.mdp.checks import Bools

from .results import Actions


class Graph:
    """The edges of a matrix of shape (S·A, S). Sets of rows are masks of shape (S, A)."""

    def __init__(self, P: Any, mass_error: float) -> None:
        self.P = sp.csr_array(P)
        self.shape = P.shape[1], P.shape[0] // P.shape[1]
        self.ends = (self.P @ np.ones(P.shape[1]) < 1 - 2 * mass_error).reshape(self.shape)

    @cached_property
    def _entering(self) -> tuple[Any, Any]:
        by_column = self.P.tocsc()
        return by_column.indptr.astype(np.int64), by_column.indices.astype(np.int64)

    def _attract(
        self, rows: Bools, exits: Bools, seeds: Bools, needed: Any
    ) -> tuple[Bools, Actions]:
        """Grow ``seeds`` by each state with ``needed`` rows that exit or may enter the set."""
        missing = np.where(seeds, 0, needed - (rows & exits).sum(axis=1))
        actions, queue = (rows & exits).argmax(axis=1), np.empty(len(rows), np.int64)
        _spread(*self._entering, (rows & ~exits).ravel(), missing, actions, queue)
        return missing <= 0, actions

    def can_end(self, rows: Bools, seeds: Bools) -> tuple[Bools, Actions]:
        """Return where some choice of ``rows`` may end or reach ``seeds``, and such a choice."""
        return self._attract(rows, self.ends, seeds, 1)

    def can_persist(self, rows: Bools, ending_counts: bool) -> Bools:
        """Return where some choice of ``rows`` surely never needs another row.

        With ``ending_counts``, a row that may end the episode is as good as any other.
        """
        exits = np.zeros_like(rows) if ending_counts else self.ends
        counts = rows.sum(axis=1)
        return ~self._attract(rows, exits, counts == 0, counts)[0]

    def can_reach(self, rows: Bools, seeds: Bools) -> Bools:
        """Return where some choice of ``rows`` may reach ``seeds``."""
        return self._attract(rows, np.zeros_like(rows), seeds, 1)[0]

    def may_enter(self, states: Bools) -> Bools:
        """Return the rows that lead into ``states`` with a positive probability."""
        return (self.P @ states.astype(float) > 0).reshape(self.shape)


@kernel
def _spread(
    starts: Any, sources: Any, open_rows: Any, missing: Any, actions: Any, queue: Any
) -> None:
    n_actions, head, tail = len(open_rows) // len(missing), 0, 0
    for state in range(len(missing)):
        if missing[state] <= 0:
            queue[tail] = state
            tail += 1
    while head < tail:
        for edge in range(starts[queue[head]], starts[queue[head] + 1]):
            row = sources[edge]
            state = row // n_actions
            if open_rows[row] and missing[state] > 0:
                open_rows[row] = False
                missing[state] -= 1
                if missing[state] == 0:
                    actions[state], queue[tail] = row - state * n_actions, state
                    tail += 1
        head += 1


def reachable(chain: Any, origins: Bools) -> Bools:
    """Return the states that a square matrix may lead to from ``origins``, those included."""
    return Graph(chain.T, 0.0).can_reach(np.ones((len(origins), 1), bool), origins)


def closed_classes(chain: Any, ends: Bools) -> list[Any]:
    """Return the states of each class that a chain never leaves; ``ends`` marks leaking rows."""
    from scipy.sparse.csgraph import connected_components

    edges = sp.coo_array(chain)
    count, labels = connected_components(edges, connection="strong")
    closed = np.ones(count, bool)
    closed[labels[edges.row[labels[edges.row] != labels[edges.col]]]] = False
    closed[labels[ends]] = False
    states = np.flatnonzero(closed[labels])
    states = states[np.argsort(labels[states], kind="stable")]
    return np.split(states, np.flatnonzero(np.diff(labels[states])) + 1) if len(states) else []
