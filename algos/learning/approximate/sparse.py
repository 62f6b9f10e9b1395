"""The gradient step for tables and tiles, which touches only the weights that it changes."""

from typing import Any

import numpy as np

from algos.approximation import Array, Linear, OneHot, Table, TileCoding
from algos.formulas import backup, semi_gradient
from algos.learning.approximate.estimators import Lesson
from algos.learning.jit import cached, inlined
from algos.learning.tabular.agents import SMALLEST_TRACE


def is_sparse(approximator: Any) -> bool:
    """Only for features whose positions are sure to be in range, as compiled code checks none."""
    linear = type(approximator) in (Linear, Table)
    return linear and type(approximator.features) in (OneHot, TileCoding)


class SparseGradient:
    """``Gradient``, where ∇V̂ is 1 at a few positions and 0 elsewhere."""

    def __init__(self, approximator: Linear, normalised: bool, decay: float = 0.0) -> None:
        self.model = approximator.with_parameters(approximator.parameters)
        self.parameters, self._weights = self.model.parameters, self.model.weights
        self._features: Any = self.model.features
        self._steepest = getattr(self._features, "tilings", 1) if normalised else 1
        self._decay = decay
        self._traces = np.zeros(self.parameters.size)
        self._live = np.zeros(self.parameters.size, np.intp)  # first, where the traces are not 0
        self._count = 0

    def encode(self, inputs: Array) -> Array:
        return self._features(inputs).positions

    def values(self, positions: Array) -> Array:
        return _values(self._weights, positions)

    def teach(self, lesson: Lesson, step_size: float) -> None:
        positions, output, reward, discount, following, next_output = lesson
        self._count = _step(
            self._weights,
            positions,
            output,
            float(reward),
            discount,
            positions if following is None else following,
            next_output,
            step_size / self._steepest,
            self._decay,
            self._traces,
            self._live,
            self._count,
        )

    def end_episode(self) -> None:
        self._traces[self._live[: self._count]] = self._count = 0

    def finish(self) -> None:
        """Every lesson has been applied already."""


@inlined
def _value(weights: Array, positions: Array, output: int) -> float:
    total = 0.0
    for place in range(positions.shape[1]):
        total += weights[positions[0, place], output]
    return total


@cached
def _values(weights: Array, positions: Array) -> Array:
    values = np.empty(weights.shape[1])
    for output in range(len(values)):
        values[output] = _value(weights, positions, output)
    return values


@cached
def _step(
    weights: Array,
    positions: Array,
    output: int,
    reward: float,
    discount: float,
    following: Array,
    next_output: int,
    step_size: float,
    decay: float,
    traces: Array,
    live: Array,
    count: int,
) -> int:
    """Learn one lesson, and return how many traces are then live."""
    target = backup(reward, discount, _value(weights, following, next_output))
    estimate = _value(weights, positions, output)
    for place in range(positions.shape[1]):
        entry = positions[0, place] * weights.shape[1] + output
        if traces[entry] == 0:
            live[count], count = entry, count + 1
        traces[entry] += 1
    flat = weights.flat
    for place in range(count - 1, -1, -1):
        entry = live[place]
        flat[entry] += step_size * semi_gradient(target, estimate, traces[entry])
        traces[entry] *= decay
        if traces[entry] < SMALLEST_TRACE:
            count -= 1
            traces[entry], live[place] = 0.0, live[count]
    return count
