"""Any PyTorch module as an approximator. This is the only module that imports torch."""

from copy import deepcopy
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from algos.approximation import Array
from algos.approximation.parameters import flat_copy
from algos.training import SettingError, whole_number

try:
    import torch
except ImportError as error:
    raise ImportError("TorchModule needs PyTorch: install rlproof[torch]") from error


class TorchModule:
    """A copy of ``module``, on the CPU and in evaluation mode, that maps a batch to ``outputs``.

    The trained copy is ``.module``; frozen parameters stay as they are. It is given floats, each
    input reshaped to ``input_shape`` if there is one, or state numbers if ``numbered``.
    """

    def __init__(
        self,
        module: Any,
        outputs: int = 1,
        *,
        input_shape: tuple[int, ...] | None = None,
        numbered: bool = False,
    ) -> None:
        self.module = deepcopy(module).cpu().eval()
        self.outputs = whole_number("outputs", outputs)
        self.input_shape, self.numbered = input_shape, numbered
        self._tensors = [tensor for tensor in self.module.parameters() if tensor.requires_grad]
        types = {tensor.dtype for tensor in self._tensors}
        if types not in ({torch.float32}, {torch.float64}):
            raise SettingError(
                "the module needs trainable parameters, all float32 or all float64; "
                f"it has {', '.join(map(str, types)) or 'none'}"
            )
        # Each tensor becomes a view of one vector, whose memory NumPy shares.
        self._flat = torch.cat([tensor.detach().reshape(-1) for tensor in self._tensors])
        torch.nn.utils.vector_to_parameters(self._flat, self._tensors)
        self.parameters: Array = self._flat.numpy()

    @property
    def fixed(self) -> dict[str, Array]:
        """Views of the frozen parameters and the buffers, which a policy's file holds too."""
        named = chain(self.module.named_parameters(), self.module.named_buffers())
        return {name: tensor.numpy() for name, tensor in named if not tensor.requires_grad}

    def __deepcopy__(self, memo: dict[int, Any]) -> "TorchModule":
        return self.with_parameters(self.parameters)

    def with_parameters(self, parameters: Any) -> "TorchModule":
        other = TorchModule(
            self.module, self.outputs, input_shape=self.input_shape, numbered=self.numbered
        )
        other.parameters[:] = flat_copy(parameters, self.parameters.size)
        return other

    def __call__(self, inputs: Any) -> Array:
        with torch.no_grad():
            return self._forward(inputs).detach().numpy()

    def linearise(self, inputs: Any) -> "_Pass":
        with torch.enable_grad():
            return _Pass(self._forward(inputs), self._tensors)

    def _forward(self, inputs: Any) -> Any:
        dtype = torch.long if self.numbered else self._flat.dtype
        batch = torch.tensor(np.ascontiguousarray(inputs), dtype=dtype)
        try:
            if self.input_shape is not None:
                batch = batch.reshape(len(batch), *self.input_shape)
            values = self.module(batch)
        except (RuntimeError, IndexError) as error:
            raise SettingError(
                f"the module fails on a batch of shape {tuple(batch.shape)}: {error}"
            ) from error
        if not torch.is_tensor(values) or values.numel() != len(batch) * self.outputs:
            found = tuple(values.shape) if torch.is_tensor(values) else type(values).__name__
            raise SettingError(
                f"the module must return a tensor of shape ({len(batch)}, {self.outputs}), "
                f"got {found}"
            )
        return values.reshape(len(batch), self.outputs)


class _Pass:
    def __init__(self, output: Any, tensors: list[Any]) -> None:
        self._output, self._tensors = output, tensors
        self.values: Array = output.detach().numpy().copy()

    def _pull_back(self, weights: Any, **options: bool) -> Any:
        with torch.enable_grad():
            parts = torch.autograd.grad(
                self._output, self._tensors, weights, materialize_grads=True, **options
            )
            return torch.cat([part.reshape(-1) for part in parts])

    def vjp(self, weights: Array) -> Array:
        tensor = torch.tensor(weights, dtype=self._output.dtype)
        return self._pull_back(tensor, retain_graph=True).detach().numpy()

    @cached_property
    def _transposed(self) -> tuple[Any, Any]:
        """Jᵀu as a graph in u. It is linear, so pulling a direction back through it gives Jv."""
        weights = torch.zeros_like(self._output, requires_grad=True)
        return self._pull_back(weights, create_graph=True), weights

    def jvp(self, direction: Array) -> Array:
        gradient, weights = self._transposed
        tensor = torch.tensor(direction, dtype=gradient.dtype)
        return torch.autograd.grad(gradient, weights, tensor, retain_graph=True)[0].numpy()
