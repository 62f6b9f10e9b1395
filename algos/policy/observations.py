"""From an environment's observations to an approximator's inputs, in two stages.

``Recorder`` turns each observation into a record: a state number if the space is made of discrete
choices, and its coordinates otherwise. ``Inputs`` turns a batch of records into what one
approximator takes, so that a policy and its critic can differ.
"""

import math
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from algos.approximation import Approximator, Array, FeatureMap, Network
from algos.environments import StateIndex, coordinates, is_finite
from algos.training import BadEnvironmentError, SettingError, SpaceError
from algos.training.limits import ONE_HOT_ENTRIES

CLIP = 10.0  # standard deviations; a feature that was constant so far must not swamp the rest
SETTLED = 256  # observations, after which their moments are a fair guide to those to come


def _choices(space: Space) -> list[tuple[int, int]]:
    """Each coordinate's first value and number of values; (0, 0) for one that is a quantity."""
    if isinstance(space, spaces.Tuple | spaces.Dict):
        parts = space.values() if isinstance(space, spaces.Dict) else space
        return [choice for part in parts for choice in _choices(part)]
    if isinstance(space, spaces.Discrete):
        return [(int(space.start), int(space.n))]
    if isinstance(space, spaces.MultiDiscrete):
        return list(zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True))
    if isinstance(space, spaces.Box | spaces.MultiBinary):
        return [(0, 0)] * math.prod(space.shape)
    raise SpaceError(
        f"unsupported observation space {space}: a policy needs Box, Discrete, MultiDiscrete, "
        "MultiBinary, or a Tuple or Dict of those"
    )


class Recorder:
    """Checks one observation and returns its record. ``size`` is its length as a vector."""

    def __init__(self, space: Space) -> None:
        self.space, self._is_box = space, isinstance(space, spaces.Box)
        self._firsts, self._counts = np.array(_choices(space), dtype=np.intp).reshape(-1, 2).T
        self._is_choice, widths = self._counts > 0, np.maximum(self._counts, 1)
        self._has_choices, self._columns = self._is_choice.any(), np.cumsum(widths) - widths
        self.size = int(widths.sum())
        self.index = StateIndex(space) if self._is_choice.all() and is_finite(space) else None

    @property
    def states(self) -> int:
        if self.index is None:
            raise SpaceError(
                f"a table needs a discrete observation space, but {self.space} is not one; "
                "use 'linear' or 'network'"
            )
        return self.index.size

    def __call__(self, observation: Any) -> Any:
        if self.index is not None:
            return self.index(observation)
        try:
            values = observation if self._is_box else coordinates(self.space, observation)
            record = np.array(values, dtype=float).reshape(-1)
        except (TypeError, ValueError, LookupError):
            raise self._outside(observation) from None
        if len(record) != len(self._counts):
            raise BadEnvironmentError(
                f"the observation has {len(record)} numbers, but its space {self.space} "
                f"has shape {self.space.shape or len(self._counts)}"
            )
        if not math.isfinite(record.dot(record)):
            raise BadEnvironmentError(f"the observation holds NaN or an infinity: {record}")
        if self._has_choices:
            offsets = record - self._firsts
            if (self._is_choice & ((offsets < 0) | (offsets >= self._counts))).any():
                raise self._outside(observation)
        return record

    def _outside(self, observation: Any) -> BadEnvironmentError:
        return BadEnvironmentError(f"the observation {observation!r} is not in {self.space}")

    def coordinates(self, records: Array) -> Array:
        if self.index is None:
            return records
        return np.column_stack(np.unravel_index(records, self.index.shape)) + self._firsts

    def vectors(self, records: Array) -> Array:
        """What ``gymnasium.spaces.flatten`` gives: quantities as they are, and choices one-hot."""
        if not self._has_choices:
            return records
        if len(records) * self.size > ONE_HOT_ENTRIES:
            raise SpaceError(
                f"{len(records)} one-hot vectors of length {self.size} are too many; "
                "use a table, or Linear with a matrix of features"
            )
        values, vectors = self.coordinates(records), np.zeros((len(records), self.size))
        offsets = np.where(self._is_choice, values - self._firsts, 0).astype(np.intp)
        entries = np.where(self._is_choice, 1, values)
        np.put_along_axis(vectors, self._columns + offsets, entries, axis=1)
        return vectors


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
    """Gives tables state numbers, feature functions coordinates, and anything else vectors.

    With ``moments``, vectors are standardised by the statistics of the observations learnt from.
    """

    def __init__(
        self, record: Recorder, approximator: Approximator, moments: Moments | None = None
    ) -> None:
        features = getattr(approximator, "features", None)
        states = getattr(features, "states", None)
        if states is not None and states != record.states:
            raise SettingError(
                f"the approximator has {states} states, but {record.space} has {record.states}"
            )
        wants_numbers = states is not None or getattr(approximator, "numbered", False)
        self.numbered = wants_numbers and record.states > 0
        as_they_are = isinstance(features, FeatureMap) and features.function is np.asarray
        self._form = record.vectors if features is None or as_they_are else record.coordinates
        self.record, self.moments = record, moments

    def __call__(self, records: Array) -> Array:
        if self.numbered:
            return records
        if self.moments is None:
            return self._form(records)
        standard = (self._form(records) - self.moments.mean) / self.moments.std
        return np.minimum(np.maximum(standard, -CLIP, out=standard), CLIP, out=standard)

    @property
    def is_new(self) -> bool:
        """Whether there are moments, and they have yet to see an observation."""
        return self.moments is not None and self.moments.count == 0

    def adapt(self, records: Array, approximator: Approximator | None = None) -> None:
        """Update the moments. A network's first layer makes up for it, once they have settled."""
        moments = self.moments
        if moments is None:
            return
        mean, std, settled = moments.mean, moments.std, moments.count >= SETTLED
        moments.update(self._form(records))
        if settled and isinstance(approximator, Network):
            weights, biases = approximator.layers[0]
            # A feature that has only now begun to vary was clipped, so its weights mean nothing.
            known = moments.std < CLIP / 2 * std
            biases += np.where(known, (moments.mean - mean) / std, 0) @ weights
            weights *= np.where(known, moments.std / std, 1)[:, None]
