"""Finish a search that has narrowed to a few stretches of states, without visiting the rest.

In a queue or an inventory, most states find their action in the first round, and a threshold
then takes many rounds to settle. Those rounds can run on the states near it alone.
"""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from algos.formulas import backup
from numeric.mdp.checks import Bools, Floats

from .problem import Problem, frozen, rows_of
from .results import Actions

BLOCKS = 128  # runs of consecutive states, each wholly inside the focus or outside it
LARGEST_SHARE = 0.2  # of the states, in a focus
LEAST_ENTRIES = 100_000  # in a smaller model, a full round costs less than cutting a part out


class Focus(NamedTuple):
    """Some states, and their problem when all other states keep their values."""

    states: Any
    problem: Problem


def focus_on(problem: Problem, switched: Bools, values: Floats, policy: Actions) -> Focus | None:
    """Return the states numbered near those that have switched, or None if they are many.

    States at the rim keep their action. They would otherwise flee the values outside, which are
    out of date.
    """
    size = len(values) // BLOCKS + 1
    hot = np.logical_or.reduceat(switched, np.arange(0, len(values), size))
    free, near = (np.convolve(hot, np.ones(span), "same") > 0 for span in (3, 5))
    if near.mean() > LARGEST_SHARE:
        return None
    inside = np.repeat(near, size)[: len(values)]
    states, actions = np.flatnonzero(inside), np.arange(problem.R.shape[1])
    P = problem.matrix()[(states[:, None] * len(actions) + actions).ravel()]
    from_outside = (P @ np.where(inside, 0, values)).reshape(len(states), -1)
    R = backup(problem.R[states], problem.gamma, from_outside)
    R[~free[states // size, None] & (actions != policy[states, None])] = -np.inf
    return Focus(states, replace(problem, P=rows_of(P[:, states]), R=frozen(R), episodic=True))
