"""The one interface between learners and whatever they learn with."""

from typing import Any, Protocol, Self, runtime_checkable

from numpy.typing import NDArray

Array = NDArray[Any]


class Linearisation(Protocol):
    """One forward pass on a batch, kept so that any number of Jacobian products can reuse it.

    It is valid until the approximator's parameters change.
    """

    @property
    def values(self) -> Array:
        """The outputs, of shape (batch, outputs)."""

    def jvp(self, direction: Array, /) -> Array:
        """How the values change along ``direction``: (parameters,) → (batch, outputs)."""

    def vjp(self, weights: Array, /) -> Array:
        """The gradient of ``sum(weights * values)``: (batch, outputs) → (parameters,)."""


@runtime_checkable
class Approximator(Protocol):
    """A differentiable function from a batch of inputs to a (batch, outputs) array."""

    @property
    def parameters(self) -> Array:
        """The flat parameter vector. Writing to it in place changes the function."""

    @property
    def outputs(self) -> int:
        """The number of values for each input: 1 for V, one per action for Q or for logits."""

    def __call__(self, inputs: Any, /) -> Array:
        """The values alone."""

    def linearise(self, inputs: Any, /) -> Linearisation:
        """The values, with their Jacobian in the parameters."""

    def with_parameters(self, parameters: Any, /) -> Self:
        """The same form of function, on its own copy of ``parameters``."""
