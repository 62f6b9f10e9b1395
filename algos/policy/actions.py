"""From an approximator's outputs to the actions of a Discrete or a Box space.

A *choice* is what the policy draws: an index from 0, or an unclipped vector on which a bounded
range runs from −1 to 1. Learning sees choices; ``action`` gives the environment its own form.
"""

from typing import Any

import numpy as np
from gymnasium import Space, spaces

from algos.approximation import Array, Linearisation
from algos.policy.distributions import Categorical, Gaussian
from algos.training import SpaceError


class DiscreteActions:
    """Categorical choices. ``available`` is a (states, actions) mask, if any action is missing."""

    def __init__(self, space: spaces.Discrete, available: Array | None) -> None:
        self.size, self.available = int(space.n), available
        self.parameters = np.zeros(0)
        self._first = int(space.start)

    def distributions(self, outputs: Linearisation, records: Array) -> Categorical:
        return Categorical(outputs, None if self.available is None else self.available[records])

    def noise(self, rng: np.random.Generator, count: int) -> Array:
        """Added to logits, Gumbel noise makes their argmax a draw from their softmax."""
        return rng.gumbel(size=(count, self.size))

    def choose(self, noisy_outputs: Array, records: Array) -> Array:
        if self.available is not None:
            noisy_outputs = np.where(self.available[records], noisy_outputs, -np.inf)
        return noisy_outputs.argmax(axis=1)

    def action(self, choice: Any) -> int:
        return self._first + int(choice)


class BoxActions:
    """Gaussian choices. ``parameters`` are the logarithms of their standard deviations."""

    def __init__(self, space: spaces.Box) -> None:
        self.size, self.available = int(np.prod(space.shape)), None
        self.parameters = np.zeros(self.size)
        self._space = space
        # Gymnasium's environments write "unbounded" as the largest float, as well as ±inf.
        bounded = (space.low > -1e30) & (space.high < 1e30)
        low = np.where(bounded, space.low, -1).astype(float)
        high = np.where(bounded, space.high, 1).astype(float)
        self._centre, self._reach = (high + low) / 2, (high - low) / 2

    def distributions(self, outputs: Linearisation, records: Array) -> Gaussian:
        return Gaussian(outputs, self.parameters)

    def noise(self, rng: np.random.Generator, count: int) -> Array:
        return np.exp(self.parameters) * rng.standard_normal((count, self.size))

    def choose(self, noisy_outputs: Array, records: Array) -> Array:
        return noisy_outputs

    def action(self, choice: Array) -> Array:
        space = self._space
        action = self._centre + self._reach * choice.reshape(space.shape)
        return np.array(np.minimum(np.maximum(action, space.low), space.high), space.dtype)


def actions_of(space: Space, available: Array | None = None) -> DiscreteActions | BoxActions:
    if isinstance(space, spaces.Discrete):
        return DiscreteActions(space, available)
    if isinstance(space, spaces.Box) and np.dtype(space.dtype).kind == "f":
        return BoxActions(space)
    raise SpaceError(
        f"unsupported action space {space}: a policy needs Discrete, or a Box of floats"
    )
