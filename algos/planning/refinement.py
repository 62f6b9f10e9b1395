"""Certify beyond the reach of ordinary rounding.

A backup rounds by about ε·|V|, which the bound magnifies by 1/(1−γ). Shaping the rewards with
an estimate V₀ gives a model whose values are V* − V₀ (``reward-shaping``). They are tiny, and
so is their rounding, provided that the shaped rewards are computed in twice the precision.
"""

import math
from dataclasses import replace

import numpy as np
from numba.extending import register_jitable

from numeric.compiled import kernel
from numeric.mdp.checks import EPSILON, Floats

from .certificate import Iterate
from .improvement import iterate_policies
from .problem import Problem, Rows, frozen
from .results import Answer
from .rows import entry, extent

LARGEST = 1e290  # beyond this, splitting a float overflows


def certified(iterate: Iterate, tol: float, max_iter: int, method: str) -> Answer:
    """Return the iterate's answer, refined if rounding is all that keeps it from ``tol``."""
    values, bound = iterate.answer(tol)
    answer = Answer(values, iterate.policy, bound, iterate.iterations, method)
    hopeless = tol == 0 or not math.isfinite(bound) or iterate.size > LARGEST
    if bound <= tol or iterate.iterations >= max_iter or hopeless:
        return answer
    correction = Iterate(_shaped(iterate))
    correction.iterations = iterate.iterations
    goal = max(tol - EPSILON * iterate.size, EPSILON * iterate.size / 4)
    iterate_policies(correction, goal, max_iter)
    offset, new_bound = correction.answer(goal)
    values = iterate.values + offset
    new_bound += EPSILON / 2 * (iterate.size + float(np.abs(offset).max()))
    if new_bound >= bound:
        return answer
    return Answer(
        values, correction.policy, new_bound * (1 + 4 * EPSILON), correction.iterations, method
    )


def _shaped(iterate: Iterate) -> Problem:
    problem, R = iterate.problem, iterate.problem.R
    distance = iterate.distance
    size = iterate.size + 3 * distance
    absolute, relative = problem.reward_error
    absolute += (problem.matrix_error + ((problem.width + 8) * EPSILON) ** 2) * size
    if relative:
        absolute += relative * min(2 * size, float(np.abs(R).max(where=-np.inf < R, initial=0)))
    shaped = R.copy()
    if iterate.ceilings is not None:  # an action that is surely not optimal can be left out
        beaten = iterate.ceilings + iterate.drift < iterate.values[:, None] - 3 * distance
        shaped[beaten] = -np.inf
    _shape(problem.P, problem.gamma, iterate.values, shaped)
    return replace(problem, R=frozen(shaped), reward_error=(absolute, EPSILON))


@register_jitable
def _add(x: float, y: float) -> tuple[float, float]:
    """Knuth's sum: the rounded result, and exactly what it lost."""
    total = x + y
    part = total - x
    return total, (x - (total - part)) + (y - part)


@register_jitable
def _multiply(x: float, y: float) -> tuple[float, float]:
    """Dekker's product: the rounded result, and exactly what it lost."""
    big_x, big_y = x * (2.0**27 + 1), y * (2.0**27 + 1)
    x_high, y_high = big_x - (big_x - x), big_y - (big_y - y)
    x_low, y_low, product = x - x_high, y - y_high, x * y
    return product, x_low * y_low - (
        ((product - x_high * y_high) - x_low * y_high) - x_high * y_low
    )


@kernel
def _shape(P: Rows, gamma: float, values: Floats, R: Floats) -> None:
    """Replace each reward by r + γPV − V, rounding only once."""
    n_states, n_actions = R.shape
    for state in range(n_states):
        for action in range(n_actions):
            if R[state, action] == -np.inf:
                continue
            row, total, lost = state * n_actions + action, 0.0, 0.0
            first, last = extent(P, row)
            for position in range(first, last):
                successor, probability = entry(P, row, position)
                term, in_product = _multiply(probability, values[successor])
                total, in_sum = _add(total, term)
                lost += in_product + in_sum
            total, in_product = _multiply(gamma, total)
            total, in_difference = _add(total, -values[state])
            total, in_sum = _add(total, R[state, action])
            R[state, action] = total + (gamma * lost + in_product + in_difference + in_sum)
