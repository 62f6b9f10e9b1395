"""From an environment's observations to an approximator's inputs, in two stages.

``Recorder`` turns each observation into a record: a state number if the space is made of discrete
choices, and a vector otherwise. ``Inputs`` turns a batch of records into what one approximator
takes, so that a policy and its critic can differ.
"""

import math
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from algos.approximation import Array
from algos.environments import StateIndex, Vectoriser, is_finite
from algos.training import BadEnvironmentError, SpaceError

CLIP = 10.0  # standard deviations; a feature that was constant so far must not swamp the rest
MOST_ONE_HOT_ENTRIES = 10**8


def _is_choice(space: Space) -> bool:
    if isinstance(space, spaces.Tuple | spaces.Dict):
        return all(map(_is_choice, space.values() if isinstance(space, spaces.Dict) else space))
    return isinstance(space, spaces.Discrete | spaces.MultiDiscrete)


class Recorder:
    """Checks one observation and returns its record. ``size`` is its length as a vector."""

    def __init__(self, space: Space) -> None:
        if isinstance(space, spaces.Text) or not _flattens(space):
            raise SpaceError(f"unsupported observation space {space}: it has no fixed numeric form")
        self.space = space
        self._vectorise = Vectoriser(space)
        self.size = self._vectorise.size
        self.index = StateIndex(space) if _is_choice(space) and is_finite(space) else None

    def __call__(self, observation: Any) -> Any:
        if self.index is not None:
            return self.index(observation)
        try:
            vector = self._vectorise(observation)
        except (TypeError, ValueError, KeyError, IndexError):
            raise BadEnvironmentError(
                f"the observation {observation!r} is not in {self.space}"
            ) from None
        if len(vector) != self.size:
            raise BadEnvironmentError(
                f"the observation has shape {np.shape(observation)}, unlike its space {self.space}"
            )
        if not math.isfinite(vector.dot(vector)):
            raise BadEnvironmentError(f"the observation holds NaN or an infinity: {vector}")
        return vector

    def one_hot(self, numbers: Array) -> Array:
        """State numbers as ``gymnasium.spaces.flatten`` would give their observations."""
        assert self.index is not None
        if len(numbers) * self.size > MOST_ONE_HOT_ENTRIES:
            raise SpaceError(
                f"{len(numbers)} one-hot vectors of length {self.size} are too many; "
                "use a table, or Linear with a matrix of features"
            )
        vectors, start = np.zeros((len(numbers), self.size), dtype=np.float32), 0
        coordinates = np.unravel_index(numbers, self.index.shape)
        for coordinate, count in zip(coordinates, self.index.shape, strict=True):
            vectors[np.arange(len(numbers)), start + coordinate] = 1
            start += count
        return vectors


def _flattens(space: Space) -> bool:
    try:
        return space.is_np_flattenable
    except NotImplementedError:
        return False


class Moments:
    """The running mean and standard deviation of the rows seen so far."""

    def __init__(self, mean: Array, std: Array, count: float = 0) -> None:
        self.mean, self.std, self.count = mean, std, count

    @classmethod
    def standard(cls, *shape: int) -> "Moments":
        return cls(np.zeros(shape), np.ones(shape))

    def update(self, rows: Array, memory: float = math.inf) -> None:
        """Take in ``rows``; the earlier ones weigh as much as ``memory`` rows at most."""
        self.count = min(self.count, memory) + len(rows)
        share = len(rows) / self.count
        shift = rows.mean(axis=0) - self.mean
        variance = (1 - share) * (self.std**2 + share * shift**2) + share * rows.var(axis=0)
        self.mean = self.mean + share * shift
        self.std = np.maximum(np.sqrt(variance), 1e-6 * np.abs(self.mean) + 1e-8)


class Inputs:
    """Gives an approximator state numbers if it is ``numbered``, and vectors otherwise.

    With ``moments``, vectors are standardised by the statistics of the observations learnt from.
    """

    def __init__(self, record: Recorder, numbered: bool, moments: Moments | None = None) -> None:
        if numbered and record.index is None:
            raise SpaceError(
                f"a table needs a discrete observation space, but {record.space} is not one; "
                "use 'linear' or 'network'"
            )
        self.record, self.numbered, self.moments = record, numbered, moments

    def __call__(self, records: Array) -> Array:
        if self.record.index is not None:
            return records if self.numbered else self.record.one_hot(records)
        if self.moments is None:
            return records
        standard = (records - self.moments.mean) / self.moments.std
        return np.minimum(np.maximum(standard, -CLIP, out=standard), CLIP, out=standard)

    def adapt(self, records: Array) -> None:
        if self.moments is not None:
            self.moments.update(records)
