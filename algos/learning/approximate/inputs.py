"""Choosing an approximator for a space, and the form in which it is shown observations."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from algos.approximation import (
    Approximator,
    Array,
    FeatureMap,
    FourierBasis,
    Linear,
    Network,
    PairLinear,
    Table,
    TileCoding,
    WaveletBasis,
)
from algos.environments import StateIndex, Vectoriser, coordinates, is_finite
from algos.learning.source import Live, Source
from algos.training import BadEnvironmentError, SettingError, SpaceError, one_of

LARGEST_DEFAULT_TABLE = 100_000
MOST_DEFAULT_COSINES = 1000
_BASES = {"tiles": TileCoding, "fourier": FourierBasis, "wavelets": WaveletBasis}


def named_approximator(
    name: str | None, source: Source, outputs: int, rng: np.random.Generator
) -> Approximator:
    """With no name: the environment's own x(s,a), or a table, tiles, cosines or a network."""
    space = source.observation_space
    if name is None:
        return _default(source, outputs, rng)
    one_of("approximator", name, ("table", *_BASES, "network"))
    if name == "table":
        return Table(StateIndex(space).size, outputs)
    if name == "network":
        return Network(Vectoriser(space).size, outputs, seed=rng, output_scale=0.1)
    if not isinstance(space, spaces.Box):
        raise SpaceError(f"the approximator {name!r} needs a Box of observations, not {space}")
    return Linear(_BASES[name](space.low, space.high), outputs)


def _default(source: Source, outputs: int, rng: np.random.Generator) -> Approximator:
    space, name = source.observation_space, "network"
    core = source.task.env.unwrapped if isinstance(source, Live) else None
    features = getattr(core, "pair_features", None)
    if core and features and (features.actions, core.observation_space) == (outputs, space):
        return PairLinear(features)
    is_small = is_finite(space) and StateIndex(space).size <= LARGEST_DEFAULT_TABLE
    if is_small or isinstance(space, spaces.Discrete):  # one-hot, a network would be larger still
        name = "table"
    elif isinstance(space, spaces.Box) and np.all(space.low < space.high):
        if (width := space.low.size) <= 3:
            name = "tiles"
        elif (order := int(MOST_DEFAULT_COSINES ** (1 / width)) - 1) >= 2:
            return Linear(FourierBasis(space.low, space.high, order), outputs)
    return named_approximator(name, source, outputs, rng)


def numbered_states(model: Any) -> int | None:
    """How many states a table or a table of features has; None for anything else."""
    return getattr(getattr(model, "features", None), "states", None)


class Inputs:
    """Turns one observation into a batch of one, as ``model`` expects it.

    Tables get the state's number. A network, or a linear function of its inputs as they are, gets
    finite parts one-hot if it has that many inputs. Everything else gets the coordinates.
    """

    def __init__(self, space: Space, model: Any) -> None:
        self._space, self._is_box = space, isinstance(space, spaces.Box)
        self._index: StateIndex | None = None
        self._vector: Callable[[Any], Any] | None = None
        features = getattr(model, "features", None)
        as_given = isinstance(features, FeatureMap) and features.function is np.asarray
        width = getattr(features, "size", None) if as_given else getattr(model, "inputs", None)
        if (states := numbered_states(model)) is not None:
            self._index = StateIndex(space)
            if self._index.size != states:
                raise SettingError(
                    f"the approximator has {states} states, but {space} has {self._index.size}"
                )
        elif width == Vectoriser(space).size:
            self._vector = Vectoriser(space)

    def __call__(self, observation: Any) -> Array:
        if self._index is not None:
            return np.array([self._index(observation)])
        if self._is_box:
            batch = np.array(observation, float).reshape(1, -1)
        elif self._vector is None:
            batch = np.array([coordinates(self._space, observation)])
        else:
            batch = self._vector(observation)[None]
        if not np.vdot(batch, batch) < math.inf and not np.isfinite(batch).all():
            raise BadEnvironmentError(f"the observation {observation!r} is NaN or infinite")
        return batch
