"""A small tanh network in NumPy, with Jacobian products in both directions."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from algos.approximation.parameters import flat_copy
from algos.approximation.protocol import Array
from algos.training import SettingError, whole_number

Layer = tuple[Array, Array]  # weights (fan in, fan out) and biases (fan out,)


def _layers(flat: Array, sizes: Sequence[int]) -> list[Layer]:
    """Views of a flat vector, layer by layer."""
    layers, start = [], 0
    for fan_in, fan_out in pairwise(sizes):
        middle = start + fan_in * fan_out
        layers.append((flat[start:middle].reshape(fan_in, fan_out), flat[middle:][:fan_out]))
        start = middle + fan_out
    return layers


def _orthogonal(rng: np.random.Generator, rows: int, columns: int) -> Array:
    basis, triangle = np.linalg.qr(rng.standard_normal((max(rows, columns), min(rows, columns))))
    basis = basis * np.sign(np.diag(triangle))
    return basis if rows >= columns else basis.T


class Network:
    """A multilayer perceptron with tanh hidden units and a linear last layer.

    Weights start orthogonal, and the last layer's are multiplied by ``output_scale`` (0.01 gives a
    nearly uniform policy). ``dtype=np.float32`` is about twice as fast on large batches.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int = 1,
        hidden: Sequence[int] = (64, 64),
        *,
        seed: int | np.random.Generator | None = 0,
        output_scale: float = 1.0,
        dtype: Any = np.float64,
        parameters: Any = None,
    ) -> None:
        self.inputs = whole_number("inputs", inputs)
        self.outputs = whole_number("outputs", outputs)
        self.hidden = tuple(whole_number("a hidden layer's width", width) for width in hidden)
        self.sizes = (self.inputs, *self.hidden, self.outputs)
        count = sum((fan_in + 1) * fan_out for fan_in, fan_out in pairwise(self.sizes))
        self.parameters = flat_copy(parameters, count, dtype)
        self.layers = _layers(self.parameters, self.sizes)
        if parameters is None:
            rng = np.random.default_rng(seed)
            gains = [np.sqrt(2)] * len(self.hidden) + [output_scale]
            for (weights, _), gain in zip(self.layers, gains, strict=True):
                weights[:] = gain * _orthogonal(rng, *weights.shape)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Copying turns views into separate arrays, which would no longer follow the parameters.
        self.__dict__.update(state)
        self.layers = _layers(self.parameters, self.sizes)

    def _activations(self, inputs: Any) -> list[Array]:
        """The inputs, each hidden layer's output, and the values."""
        signal = np.asarray(inputs, dtype=self.parameters.dtype)
        if signal.ndim != 2:
            signal = signal.reshape(len(signal), -1)
        if signal.shape[1] != self.inputs:
            raise SettingError(
                f"the network takes a batch of {self.inputs} numbers each, "
                f"got shape {np.shape(inputs)}"
            )
        activations = [signal]
        for weights, biases in self.layers[:-1]:
            signal = signal.dot(weights)
            signal += biases
            activations.append(np.tanh(signal, out=signal))
        weights, biases = self.layers[-1]
        activations.append(signal.dot(weights) + biases)
        return activations

    def __call__(self, inputs: Any) -> Array:
        return self._activations(inputs)[-1]

    def linearise(self, inputs: Any) -> "_Pass":
        return _Pass(self, self._activations(inputs))

    def with_parameters(self, parameters: Any) -> "Network":
        dtype = self.parameters.dtype
        return Network(self.inputs, self.outputs, self.hidden, dtype=dtype, parameters=parameters)


class _Pass:
    def __init__(self, network: Network, activations: list[Array]) -> None:
        self._network = network
        *self._signals, self.values = activations

    @cached_property
    def _slopes(self) -> list[Array]:
        return [1 - signal * signal for signal in self._signals[1:]]

    def jvp(self, direction: Array) -> Array:
        network = self._network
        changes = _layers(np.asarray(direction, dtype=self.values.dtype), network.sizes)
        change = self._signals[0].dot(changes[0][0])
        change += changes[0][1]
        for depth in range(1, len(changes)):
            change *= self._slopes[depth - 1]
            change = change.dot(network.layers[depth][0])
            change += self._signals[depth].dot(changes[depth][0])
            change += changes[depth][1]
        return change

    def vjp(self, weights: Array) -> Array:
        network = self._network
        gradient = np.empty_like(network.parameters)
        parts = _layers(gradient, network.sizes)
        error = np.asarray(weights, dtype=gradient.dtype)
        ones = np.ones(len(error), dtype=gradient.dtype)  # BLAS sums columns faster than sum does
        for depth in reversed(range(len(parts))):
            np.dot(self._signals[depth].T, error, out=parts[depth][0])
            np.dot(ones, error, out=parts[depth][1])
            if depth:
                error = error.dot(network.layers[depth][0].T)
                error *= self._slopes[depth - 1]
        return gradient
