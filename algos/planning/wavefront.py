"""Gauss-Seidel outwards from the goals, for models whose value flows from a few states.

A window slides along the states in order of their distance from the goals. States enter it with
a guess and leave once they have stopped changing, so each is swept a few dozen times, however
long the paths are.
"""

from typing import Any

import numpy as np

from numeric.compiled import kernel
from numeric.mdp.checks import Floats

from .certificate import Iterate
from .ordering import Ordering, order_from_goals
from .problem import Problem, Rows
from .rows import backup, expected, prefetch, unsigned

LEVELS = 10  # steps of distance by which the window advances in a round
POLICY_SWEEPS = 8  # in a round, after one sweep over all actions
PATIENCE = 30  # rounds that a state may stay in the window
CAUTION = 1.5  # guesses fall this much faster than the estimates, so as not to lure the policy
LOOKAHEAD = 8  # states
MAX_PASSES = 5


def iterate_from_goals(problem: Problem, tol: float, max_iter: int) -> Iterate | None:
    """Return the iterate that the wavefront reaches, or None if the model has no goals."""
    ordering = order_from_goals(problem)
    if ordering is None:
        return None
    wavefront = Wavefront(problem, ordering)
    noise = problem.rounding()[1] * float(np.abs(ordering.estimates).max())
    threshold = max(0.2 * tol * (1 - problem.gamma), noise)
    settled = wavefront.sweep(threshold, guess=True)
    iterate = Iterate(problem, wavefront.values)
    # Another pass mends what was left too early. It cannot close a loop back to the start.
    worthwhile = 1e6 * threshold
    while settled and iterate.residual < worthwhile and iterate.iterations < MAX_PASSES:
        if iterate.finished(tol) or iterate.iterations >= max_iter:
            break
        worthwhile = iterate.residual / 2
        settled = wavefront.sweep(threshold, guess=False)
        iterate.back_up()
    return iterate


class Wavefront:
    """Sweeps ``values`` in place along an ordering."""

    def __init__(self, problem: Problem, ordering: Ordering) -> None:
        self.problem, self.ordering = problem, ordering
        self.values = ordering.estimates.copy()
        n_states = len(self.values)
        reached = np.cumsum(np.bincount(ordering.depths[ordering.depths >= 0]))
        # Along a thin chain, rounds take many more levels, or calling them would cost the most.
        stride = max(LEVELS, 256 * len(reached) // n_states)
        self.ends = [*reached[stride:-1:stride].tolist(), n_states]
        self.lag = n_states // len(self.ends) // 3
        self.width = min(problem.width, 2 * problem.entries // problem.R.size + 1)
        self._make_room(0)

    def _make_room(self, size: int) -> None:
        self.constants = np.empty(size)
        self.weights = np.empty((size, self.width))
        self.successors = np.empty((size, self.width), np.uint32)

    def sweep(self, threshold: float, guess: bool) -> bool:
        """Slide the window over all states once; return whether each of them settled.

        Once one has not, the rest get only a few rounds, enough for a rough policy.
        """
        states, parents, _, estimates = self.ordering
        P, R, gamma = self.problem.P, self.problem.R, self.problem.gamma
        ends, last = self.ends, len(self.ends) - 1
        low = high = rounds = 0
        patience = full_patience = min(PATIENCE, 6 + last)
        while low < len(states):
            if guess and rounds <= last:
                _guess(states[high : ends[min(rounds + 1, last)]], parents, estimates, self.values)
            high = ends[min(rounds, last)]
            if high - low > len(self.constants):
                self._make_room(min(2 * (high - low), len(states)))
            tables = self.constants, self.weights, self.successors
            settled = _round(P, R, gamma, states[low:high], threshold, self.values, *tables)
            # The last states to settle stay a little longer: their successors still move.
            low += settled if low + settled == high else max(settled - self.lag, 0)
            rounds += 1
            if rounds >= patience and low < ends[min(rounds - patience, last)]:
                patience = 2
                low = ends[min(rounds - patience, last)]
        return patience == full_patience


@kernel
def _guess(states: Any, parents: Any, estimates: Floats, values: Floats) -> None:
    for state in states:
        parent = parents[state]
        values[state] = values[parent] + CAUTION * (estimates[state] - estimates[parent])


@kernel
def _round(
    P: Rows,
    R: Floats,
    gamma: float,
    states: Any,
    threshold: float,
    values: Floats,
    constants: Floats,
    weights: Floats,
    successors: Any,
) -> int:
    """Sweep ``states`` over all actions, then over the chosen ones; return how many lead settled.

    The chosen rows are copied to tables of one width, with their self-loops solved for. Entries
    that do not fit are frozen into the constant term.
    """
    data, columns, offsets = P
    n_actions, width, count = R.shape[1], weights.shape[1], 0
    for place in range(len(states)):
        if place + 2 * LOOKAHEAD < len(states):
            prefetch(offsets, states[place + 2 * LOOKAHEAD] * n_actions)
            soon = states[place + LOOKAHEAD] * n_actions
            first, last = offsets[unsigned(soon)], offsets[unsigned(soon + n_actions)]
            prefetch(R, soon)
            prefetch(data, first)
            prefetch(data, (first + last) // 2)
            prefetch(data, last)
            prefetch(columns, first)
            prefetch(columns, last)
        state = unsigned(states[place])
        best, row = -np.inf, 0
        for action in range(n_actions):
            candidate = states[place] * n_actions + action
            q = backup(R[state, action], gamma, expected(P, candidate, values))
            row += (q > best) * (candidate - row)
            best = q if q > best else best
        change = best - values[state]
        if count == 0 and abs(change) <= threshold:
            values[state] = best
            continue
        first, last = unsigned(offsets[unsigned(row)]), unsigned(offsets[unsigned(row + 1)])
        for slot in range(width):
            weights[count, slot], successors[count, slot] = 0.0, state
        stay, frozen = 0.0, 0.0
        for position in range(first, last):
            probability, successor = data[position], unsigned(columns[position])
            moving = probability * (successor != state)
            stay += probability - moving
            if position - first < unsigned(width):
                weights[count, position - first] = moving
                successors[count, position - first] = successor
            else:
                frozen += moving * values[successor]
        scale = 1 / (1 - gamma * stay)
        for slot in range(width):
            weights[count, slot] *= gamma * scale
        constants[count] = backup(R[state, row - states[place] * n_actions], gamma, frozen) * scale
        values[state] += change * scale
        count += 1
    settled = len(states) - count
    for _ in range(POLICY_SWEEPS):
        for place in range(count):
            total = constants[place]
            for slot in range(width):
                total += weights[place, slot] * values[successors[place, slot]]
            values[unsigned(states[unsigned(settled + place)])] = total
    return settled
