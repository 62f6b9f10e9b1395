"""Approximators that are linear in their parameters: features, and the table as a special case."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from algos.approximation.parameters import flat_copy
from algos.approximation.protocol import Array, Linearisation
from algos.training import SettingError, whole_number


class Active(NamedTuple):
    """Binary features, given as the (batch, k) positions of the ones."""

    positions: Array


class Features(Protocol):
    """Maps a batch of inputs to a (batch, size) matrix, or to its ``Active`` positions."""

    @property
    def size(self) -> int: ...

    def __call__(self, inputs: Any, /) -> Array | Active: ...


@dataclass(frozen=True)
class FeatureMap:
    """Features from any function of a batch; the inputs themselves by default."""

    size: int
    function: Callable[[Any], Any] = np.asarray

    def __call__(self, inputs: Any) -> Array:
        features = np.asarray(self.function(inputs), dtype=float)
        if features.size != len(inputs) * self.size:
            raise SettingError(
                f"expected {self.size} features for each of {len(inputs)} inputs, "
                f"got an array of shape {features.shape}"
            )
        return features.reshape(len(inputs), self.size)


def _state_numbers(inputs: Any, states: int) -> Array:
    """A batch of whole numbers from 0, where NumPy would round 0.5 and count −1 from the end."""
    given = np.asarray(inputs).reshape(len(inputs))
    if len(given) == 1 and given.dtype == np.intp and 0 <= given[0] < states:  # as learners ask
        return given
    for state in given[~((given >= 0) & (given < states) & (given % 1 == 0))]:
        raise SettingError(f"the approximator has {states} states, from 0; got state {state}")
    return given.astype(np.intp)


@dataclass(frozen=True)
class OneHot:
    """One feature for each state number."""

    size: int

    @property
    def states(self) -> int:
        return self.size

    def __call__(self, inputs: Any) -> Active:
        return Active(_state_numbers(inputs, self.size)[:, None])


class FeatureTable:
    """The features of numbered states: x(s) of shape (S, size), or x(s,a), (S, A, size)."""

    def __init__(self, table: Any, axes: int) -> None:
        self.table = np.array(table, dtype=float)
        if self.table.ndim != axes or not np.isfinite(self.table).all():
            shape = "(states, features)" if axes == 2 else "(states, actions, features)"
            raise SettingError(
                f"a table of features must be finite, of shape {shape}; got {self.table.shape}"
            )
        self.states, self.size = len(self.table), self.table.shape[-1]

    def __call__(self, inputs: Any) -> Array:
        return self.table[_state_numbers(inputs, self.states)]


class _DensePass:
    def __init__(self, features: Array, weights: Array) -> None:
        self._features = features
        self.values = features @ weights

    def jvp(self, direction: Array) -> Array:
        return self._features @ direction.reshape(self._features.shape[1], -1)

    def vjp(self, weights: Array) -> Array:
        return (self._features.T @ weights).reshape(-1)


class _SparsePass:
    def __init__(self, positions: Array, weights: Array) -> None:
        self._positions = positions
        self._shape = weights.shape
        self.values = weights[positions].sum(axis=1)

    def jvp(self, direction: Array) -> Array:
        return direction.reshape(self._shape)[self._positions].sum(axis=1)

    def vjp(self, weights: Array) -> Array:
        gradient = np.zeros(self._shape)
        np.add.at(gradient, self._positions, weights[:, None, :])
        return gradient.reshape(-1)


class Linear:
    """x(s)ᵀw, with one column of ``weights`` for each output.

    ``features`` is a ``Features`` object; a number, to use inputs of that length as they are;
    or a (states, size) matrix whose rows are the features of the numbered states.
    """

    def __init__(self, features: Any, outputs: int = 1, parameters: Any = None) -> None:
        self.features = _as_features(features)
        self.outputs = whole_number("outputs", outputs)
        self.parameters = flat_copy(parameters, self.features.size * self.outputs)

    @property
    def weights(self) -> Array:
        """The parameters, viewed as a (features, outputs) matrix."""
        return self.parameters.reshape(-1, self.outputs)

    def __call__(self, inputs: Any) -> Array:
        return self.linearise(inputs).values

    def linearise(self, inputs: Any) -> Linearisation:
        return self.at(self.features(inputs))

    def at(self, features: Array | Active) -> Linearisation:
        """``linearise``, for features that have been computed already."""
        if isinstance(features, Active):
            return _SparsePass(features.positions, self.weights)
        return _DensePass(features, self.weights)

    def with_parameters(self, parameters: Any) -> "Linear":
        return Linear(self.features, self.outputs, parameters)


class Table(Linear):
    """One parameter for each state number and output; ``weights`` is the table."""

    def __init__(self, states: int, outputs: int = 1, parameters: Any = None) -> None:
        super().__init__(OneHot(whole_number("states", states)), outputs, parameters)

    def with_parameters(self, parameters: Any) -> "Table":
        return Table(self.features.size, self.outputs, parameters)


def _as_features(features: Any) -> Features:
    if isinstance(features, int | np.integer):
        return FeatureMap(whole_number("features", features))
    if callable(features):
        if not hasattr(features, "size"):
            raise SettingError("a feature function needs its length: FeatureMap(size, function)")
        return features
    return FeatureTable(features, axes=2)


class _PairPass:
    def __init__(self, features: Array, weights: Array) -> None:
        self._features = features
        self.values = features @ weights

    def jvp(self, direction: Array) -> Array:
        return self._features @ direction

    def vjp(self, weights: Array) -> Array:
        return weights.reshape(-1) @ self._features.reshape(weights.size, -1)


class PairLinear:
    """x(s,a)ᵀw: one weight vector, shared by all actions.

    ``features`` is a (states, actions, size) array, or a function from a batch of inputs to a
    (batch, actions, size) array that has the attributes ``actions`` and ``size``.
    """

    def __init__(self, features: Any, parameters: Any = None) -> None:
        if callable(features) and not hasattr(features, "actions"):
            raise SettingError("a function for x(s,a) needs the attributes `actions` and `size`")
        self.features: Any = features if callable(features) else FeatureTable(features, axes=3)
        self.outputs = features.actions if callable(features) else self.features.table.shape[1]
        self.parameters = flat_copy(parameters, self.features.size)

    def __call__(self, inputs: Any) -> Array:
        return self.linearise(inputs).values

    def linearise(self, inputs: Any) -> Linearisation:
        return self.at(self.features(inputs))

    def at(self, features: Array) -> Linearisation:
        """``linearise``, for features that have been computed already."""
        return _PairPass(features, self.parameters)

    def with_parameters(self, parameters: Any) -> "PairLinear":
        twin = copy(self)
        twin.parameters = flat_copy(parameters, self.features.size)
        return twin
