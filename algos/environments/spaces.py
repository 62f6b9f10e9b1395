"""Observations as state numbers, for tables, or as vectors, for features and networks."""

import math
from collections.abc import Callable, Iterator
from itertools import product
from operator import index
from typing import Any

import numpy as np
from gymnasium import Space, spaces
from numpy.typing import NDArray

from algos.training import BadEnvironmentError, SpaceError
from algos.training.limits import TABLE_ENTRIES

_INTEGERS = (int, np.int64)


def _ranges(space: Space) -> list[tuple[int, int]] | None:
    """The lowest value and the count of each coordinate, or None if the space is not finite."""
    if isinstance(space, spaces.Discrete):
        return [(int(space.start), int(space.n))]
    if isinstance(space, spaces.MultiDiscrete):
        return list(zip(space.start.ravel().tolist(), space.nvec.ravel().tolist(), strict=True))
    if isinstance(space, spaces.MultiBinary):
        return [(0, 2)] * math.prod(space.shape)
    if isinstance(space, spaces.Box) and space.dtype is not None and space.dtype.kind in "iub":
        bounds = zip(space.low.ravel().tolist(), space.high.ravel().tolist(), strict=True)
        return [(int(low), high - low + 1) for low, high in bounds]
    if isinstance(space, spaces.Tuple | spaces.Dict):
        ranges = []
        for part in space.values() if isinstance(space, spaces.Dict) else space:
            if (more := _ranges(part)) is None:
                return None
            ranges += more
        return ranges
    return None


def coordinates(space: Space, observation: Any) -> list[Any]:
    """The numbers that make up an observation, in one flat list."""
    if isinstance(space, spaces.Discrete):
        return [observation]
    if isinstance(space, spaces.Dict):
        return [x for key, part in space.items() for x in coordinates(part, observation[key])]
    if isinstance(space, spaces.Tuple):
        return [x for pair in zip(space, observation, strict=True) for x in coordinates(*pair)]
    flat = np.ravel(observation)
    return (flat.astype(int) if flat.dtype == bool else flat).tolist()


def _assemble(space: Any, values: Iterator[int]) -> Any:
    """The inverse of ``coordinates``."""
    if isinstance(space, spaces.Discrete):
        return next(values)
    if isinstance(space, spaces.Dict):
        return {key: _assemble(part, values) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(_assemble(part, values) for part in space)
    return np.fromiter(values, space.dtype, math.prod(space.shape)).reshape(space.shape)


def is_finite(space: Space) -> bool:
    """Whether a table can have a row for each observation."""
    ranges = _ranges(space)
    return ranges is not None and math.prod(count for _, count in ranges) <= TABLE_ENTRIES


class StateIndex:
    """Numbers the observations of a finite space from 0, the last coordinate running fastest.

    So ``table.reshape(*index.shape, -1)`` can be indexed by a tuple observation itself.
    """

    def __init__(self, space: Space) -> None:
        ranges = _ranges(space)
        if ranges is None:
            raise SpaceError(
                f"a table needs a finite (discrete) observation space, but this "
                f"{type(space).__name__} space is continuous or unbounded; discretise it, or use "
                "function approximation, such as semi_gradient_td or semi_gradient_sarsa"
            )
        self.space, self._ranges = space, ranges
        self.shape = tuple(count for _, count in ranges)
        self.size = math.prod(self.shape)
        if self.size > TABLE_ENTRIES:
            raise SpaceError(
                f"the observation space has about 10^{math.log10(self.size):.0f} states, and a "
                f"table holds at most {TABLE_ENTRIES:,}; use function approximation"
            )
        self._numbers: dict[tuple[Any, ...], int] = {}
        self._is_identity = isinstance(space, spaces.Discrete) and space.start == 0
        self._is_flat = isinstance(space, spaces.Tuple) and all(
            isinstance(part, spaces.Discrete) for part in space
        )

    def __call__(self, observation: Any) -> int:
        if self._is_identity and type(observation) in _INTEGERS and 0 <= observation < self.size:
            return observation
        if self._is_flat and type(observation) is tuple:
            try:
                return self._numbers[observation]
            except KeyError:
                return self._numbers.setdefault(observation, self._number(observation))
            except TypeError:  # it holds arrays
                pass
        return self._number(observation)

    def _number(self, observation: Any) -> int:
        number = 0
        try:
            values = observation if self._is_flat else coordinates(self.space, observation)
            for value, (low, count) in zip(values, self._ranges, strict=True):
                offset = index(value) - low
                if not 0 <= offset < count:
                    raise ValueError
                number = number * count + offset
        except (TypeError, ValueError, KeyError):
            message = f"the observation {observation!r} is not in {self.space}"
            raise BadEnvironmentError(message) from None
        return number

    def observations(self) -> Iterator[Any]:
        """Every observation, in the order of their numbers."""
        for values in product(*(range(low, low + count) for low, count in self._ranges)):
            yield _assemble(self.space, iter(values))


class Vectoriser:
    """Turns an observation into ``size`` floats: a Box is flattened, a Discrete is one-hot."""

    def __init__(self, space: Space) -> None:
        if not space.is_np_flattenable:
            raise SpaceError(f"observations of {space} have no fixed length")
        self.space, self.size = space, spaces.flatdim(space)
        self._flatten: Callable[[Any], Any] = (
            np.ravel if isinstance(space, spaces.Box) else self._one_hot
        )

    def _one_hot(self, observation: Any) -> Any:
        return spaces.flatten(self.space, observation)

    def __call__(self, observation: Any) -> NDArray[np.float64]:
        return np.array(self._flatten(observation), dtype=float)


def discrete_actions(space: Space) -> range:
    """The actions of a Discrete space, for methods that keep one value for each."""
    if not isinstance(space, spaces.Discrete):
        kind = "continuous" if isinstance(space, spaces.Box) else "not Discrete"
        raise SpaceError(
            f"this method needs a discrete action space, but {space} is {kind}; "
            "trpo and ppo take continuous actions"
        )
    return range(int(space.start), int(space.start + space.n))
