"""Modified policy iteration, for models whose chains forget their start quickly.

There the residual soon becomes nearly constant, and a constant residual has a known sum.
"""

from typing import Any

import numpy as np

from algos.formulas import residual_bound, span_bound
from numeric.compiled import kernel
from numeric.mdp.checks import Floats

from .backups import expect_rows
from .certificate import Iterate
from .problem import Problem, Rows
from .results import Actions
from .rows import prefetch, unsigned

single: Any = np.float32

WINDOW = 4  # sweeps over which the rate of mixing is judged
SLOW = 0.9  # a sweep that leaves more of the error than this is no use
PATIENCE = 8  # improvements that fail to halve the residual's span
SINGLE_PRECISION = 2e-6  # the least share of a residual that float32 sweeps can leave
MEAN_UPDATES = 128  # in a sweep
LOOKAHEAD = 32  # states


@kernel
def _pack(P: Rows, policy: Actions, packed: Any, weights: Any, successors: Any) -> None:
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


@kernel
def _sweep_deflated(
    weights: Any, successors: Any, slots: Any, gamma: float, right: Any, x: Any, mean: float
) -> tuple[float, float]:
    """Sweep x ← right + γ(P_π·x − mean x) in place; return the largest change and the new mean.

    Taking out the mean removes the one slow mode, and shifts the solution by a constant only.
    ``slots`` is a tuple as long as a row: the compiler then knows that length, and unrolls.
    """
    stride = len(x) // MEAN_UPDATES + 1
    discount, largest = single(gamma), single(0)
    for first in range(0, len(x), stride):
        start, moved = single(-mean), single(0)
        for state in range(unsigned(first), unsigned(min(first + stride, len(x)))):
            total = start
            for slot in range(len(slots)):
                total += weights[state, slot] * x[successors[state, slot]]
            value = right[state] + discount * total
            change, x[state] = value - x[state], value
            moved += change
            largest = abs(change) if abs(change) > largest else largest
        mean += moved / len(x)
    return largest, mean


@kernel
def _centre(backed_up: Floats, values: Floats, middle: float, scale: float, out: Any) -> None:
    for state in range(len(values)):
        out[state] = (backed_up[state] - values[state] - middle) / scale


@kernel
def _correct(values: Floats, scale: float, correction: Any, constant: float) -> None:
    for state in range(len(values)):
        values[state] += scale * correction[state] + constant


def _is_slow(sizes: list[float]) -> bool:
    return len(sizes) > WINDOW and not sizes[-1] <= SLOW**WINDOW * sizes[-1 - WINDOW]


class PackedSweeps:
    """Evaluates by Gauss-Seidel on a copy of the policy's rows. Corrections need only float32."""

    def __init__(self, problem: Problem) -> None:
        n_states = len(problem.R)
        self.packed = np.full(n_states, -1, np.int32)
        self.weights = np.empty((n_states, problem.width), np.float32)
        self.successors = np.empty((n_states, problem.width), np.uint32)

    def __call__(self, iterate: Iterate, goal: float) -> bool:
        """Cut the residual's half-span to ``goal``; return False if the chain mixes too slowly."""
        values, gamma = iterate.values, iterate.problem.gamma
        middle = (iterate.high + iterate.low) / 2
        scale = (iterate.high - iterate.low) / 2 + iterate.noise
        right = np.empty(len(values), np.float32)
        _centre(iterate.backed_up, values, middle, scale, right)
        # The middle of a skewed residual is far from most of it, which would waste digits.
        typical = right.mean()
        right -= typical
        x, mean, changes = right.copy(), 0.0, [2.0]
        _pack(iterate.problem.P, iterate.policy, self.packed, self.weights, self.successors)
        tables = self.weights, self.successors, (0,) * iterate.problem.width
        enough = max(goal / scale, SINGLE_PRECISION)
        while changes[-1] > enough and not _is_slow(changes):
            change, mean = _sweep_deflated(*tables, gamma, right, x, mean)
            changes.append(change)
        if not changes[-1] < changes[0]:
            return False
        _correct(values, scale, x, residual_bound(gamma, middle + scale * (typical + gamma * mean)))
        return changes[-1] <= enough


def sum_series(iterate: Iterate, goal: float) -> bool:
    """Do the same by summing V^π = TV + Σ (γP_π)^k (TV − V) until its terms are constant."""
    problem = iterate.problem
    P, rows, gamma = problem.P, iterate.rows(), problem.gamma
    term, following = iterate.backed_up - iterate.values, np.empty(len(problem.R))
    values = iterate.values
    values[:] = iterate.backed_up
    spans = [(iterate.high - iterate.low) / 2 + iterate.noise]
    while True:
        expect_rows(P, rows, term, following)
        np.multiply(following, gamma, out=term)
        values += term
        low, high = float(term.min()), float(term.max())
        spans.append((high - low) / 2)
        # The next term is smaller again, by about the same factor.
        done = spans[-1] <= goal or spans[-1] / spans[-2] <= goal / spans[-1]
        if done or _is_slow(spans):
            values += span_bound(gamma, (low + high) / 2)
            return done


def iterate_while_mixing(iterate: Iterate, tol: float, max_iter: int) -> bool:
    """Run modified policy iteration to the end, or return False once it proves slow."""
    problem, stalls = iterate.problem, 0
    short = problem.is_sparse and iterate.ceilings is None
    even = problem.width * problem.R.size <= 2 * problem.entries
    evaluate = PackedSweeps(problem) if short and even else sum_series
    while not iterate.finished(tol) and iterate.iterations < max_iter:
        # Evaluating finely is wasted while many actions still change.
        share, span = iterate.switches / len(problem.R), iterate.high - iterate.low
        goal = span / 2 * min(0.4, 50 * share)
        if stalls > PATIENCE or not evaluate(iterate, max(goal, iterate.target(tol))):
            return False
        iterate.back_up()
        stalls += iterate.high - iterate.low > span / 2
    return True
