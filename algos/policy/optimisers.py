"""Turning gradients into steps."""

import math
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from algos.approximation import Approximator, Array, Linear, Network
from algos.training import SettingError

OptimiserName = Literal["sgd", "adam"]


class Adam:
    """Steps whose entries are about 1 in size, whatever the gradient's scale (Kingma and Ba)."""

    def __init__(self) -> None:
        self._count = 0
        self._mean: Any = 0.0
        self._square: Any = 0.0

    def __call__(self, gradient: Array) -> Array:
        self._count += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.001 * (gradient * gradient - self._square)
        unbias = math.sqrt(1 - 0.999**self._count) / (1 - 0.9**self._count)
        return unbias * self._mean / (np.sqrt(self._square) + 1e-8)


def optimiser_named(name: OptimiserName) -> Callable[[Array], Array]:
    """A function from each gradient to the step that a step size of 1 would take."""
    if name not in ("sgd", "adam"):
        raise SettingError(f"optimiser must be 'sgd' or 'adam', got {name!r}")
    return Adam() if name == "adam" else np.asarray


def adam_step_size(approximator: Approximator) -> float:
    """Adam moves every parameter about equally, so fewer layers need a larger step."""
    is_linear = isinstance(approximator, Linear) or (
        isinstance(approximator, Network) and not approximator.hidden
    )
    return 0.02 if is_linear else 1e-3


def minibatches(rng: np.random.Generator, count: int, size: int) -> list[Array]:
    """A shuffled pass over ``count`` steps, in nearly equal parts of about ``size``."""
    return np.array_split(rng.permutation(count), max(1, round(count / size)))
