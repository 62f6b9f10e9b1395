"""Modified policy iteration, for models whose chains forget their start quickly.

There the residual soon becomes nearly constant, and a constant residual has a known sum.
"""

from typing import Any

import numpy as np

from algos.compiled import compiled
from numeric.mdp.checks import Floats

from .certificate import Iterate, span_bound
from .problem import Rows
from .results import Actions
from .rows import AHEAD, expected, prefetch, unsigned

WINDOW = 4  # sweeps over which the rate of mixing is judged
SLOW = 0.94  # a sweep that leaves more of the span than this, the discount aside, is no use
MYOPIC = 0.7  # up to this discount, sweeps converge quickly without any mixing
MAX_SWEEPS = 60
LOOKAHEAD = 32  # states


@compiled
def _pack(P: Rows, policy: Actions, packed: Actions, weights: Any, successors: Any) -> None:
    """Copy the rows that the policy has newly taken into tables of one width."""
    data, columns, offsets = P
    n_states, width = weights.shape
    n_actions = (len(offsets) - 1) // n_states
    for state in range(n_states):
        soon = state + LOOKAHEAD if state + LOOKAHEAD < n_states else state
        if packed[soon] != policy[soon]:
            first = offsets[soon * n_actions + policy[soon]]
            prefetch(data, first)
            prefetch(data, first + width - 1)
            prefetch(columns, first)
        if packed[state] != policy[state]:
            packed[state] = policy[state]
            row = state * n_actions + policy[state]
            first, length = offsets[row], offsets[row + 1] - offsets[row]
            for slot in range(width):
                used = slot < length
                weights[state, slot] = data[unsigned(first + slot)] if used else 0.0
                successors[state, slot] = columns[unsigned(first + slot)] if used else state


@compiled
def _propagate_packed(weights: Any, successors: Any, residual: Any, out: Any) -> None:
    for state in range(len(out)):
        prefetch(weights, state * weights.shape[1] + AHEAD)
        prefetch(successors, state * weights.shape[1] + AHEAD)
        total = np.float32(0)
        for slot in range(weights.shape[1]):
            total += weights[state, slot] * residual[successors[state, slot]]
        out[state] = total


@compiled
def _propagate(P: Rows, n_actions: int, policy: Actions, residual: Floats, out: Floats) -> None:
    for state in range(len(out)):
        out[state] = expected(P, state * n_actions + policy[state], residual)


@compiled
def _absorb(residual: Any, scale: float, values: Floats) -> tuple[float, float]:
    """Add ``scale * residual`` to the values, and return the residual's range."""
    low = high = residual[0]
    for state in range(len(values)):
        change = residual[state]
        values[state] += scale * change
        low = change if change < low else low
        high = change if change > high else high
    return low, high


class Sweeps:
    """Evaluates a policy by summing the series V^π = TV + Σ (γP_π)^k (TV − V)."""

    def __init__(self, iterate: Iterate) -> None:
        problem = iterate.problem
        n_states = len(problem.R)
        self.iterate = iterate
        # Corrections need few digits, so short rows of even length are packed as float32.
        self.packs = iterate.ceilings is None and problem.is_sparse
        self.packs = self.packs and problem.width * problem.R.size <= 2 * problem.entries
        if self.packs:
            self.packed = np.full(n_states, -1)
            self.weights = np.empty((n_states, problem.width), np.float32)
            self.successors = np.empty((n_states, problem.width), np.uint32)
        kind = np.float32 if self.packs else np.float64
        self.residual, self.next = np.empty(n_states, kind), np.empty(n_states, kind)

    def evaluate(self, goal: float) -> bool:
        """Cut the residual's half-span to ``goal``; return False if the chain mixes too slowly."""
        iterate, problem = self.iterate, self.iterate.problem
        values, gamma = iterate.values, problem.gamma
        middle, scale = (iterate.high + iterate.low) / 2, (iterate.high - iterate.low) / 2
        scale += iterate.noise
        _centre(iterate.backed_up, values, middle, 1 / scale, self.residual)
        if self.packs:
            _pack(problem.P, iterate.policy, self.packed, self.weights, self.successors)
        spans, mixing = [1.0], True
        while mixing and len(spans) <= MAX_SWEEPS:
            if self.packs:
                _propagate_packed(self.weights, self.successors, self.residual, self.next)
            else:
                _propagate(problem.P, problem.R.shape[1], iterate.policy, self.residual, self.next)
            self.residual, self.next = self.next, self.residual
            scale *= gamma
            low, high = _absorb(self.residual, scale, values)
            spans.append((high - low) / 2)
            if scale * spans[-1] <= goal or spans[-1] <= 1e-5 * self.packs:
                break
            if len(spans) > WINDOW and gamma > MYOPIC:
                mixing = spans[-1] <= SLOW**WINDOW * spans[-1 - WINDOW]
        values += span_bound(gamma, middle + scale * (low + high) / 2)
        return mixing


@compiled
def _centre(backed_up: Floats, values: Floats, middle: float, scale: float, out: Any) -> None:
    """Write the residual, centred and scaled to [−1, 1], and move on to V = TV."""
    for state in range(len(values)):
        out[state] = (backed_up[state] - values[state] - middle) * scale
        values[state] = backed_up[state]


def iterate_while_mixing(iterate: Iterate, tol: float, max_iter: int) -> bool:
    """Run modified policy iteration to the end, or return False once it proves slow."""
    sweeps, n_states = Sweeps(iterate), len(iterate.values)
    while not iterate.finished(tol) and iterate.iterations < max_iter:
        # Evaluating finely is wasted while many actions still change.
        share = iterate.switches / n_states
        goal = (iterate.high - iterate.low) / 2 * min(0.1, share)
        if not sweeps.evaluate(max(goal, iterate.target(tol))):
            return False
        iterate.back_up()
    return True
