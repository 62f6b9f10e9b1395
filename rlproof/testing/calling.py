"""Call a user's function on a case, in one of the forms that such functions expect."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from rlproof.testing.cases import Array, Case, Rollout
from rlproof.testing.roles import ROLES

ONE_STEP = "one step at a time"
FIRST_STEP = "the whole rollout in, and the first step's answer out"
_BATCH_AXIS = {"(T,)": None, "(T, 1)": 1, "(1, T)": 0, ONE_STEP: None, FIRST_STEP: None}


@dataclass(frozen=True)
class Call:
    """A function, with the role of each parameter and the form that its arguments take."""

    function: Callable[..., Any]
    roles: Mapping[str, str]
    container: str
    float_flags: bool
    shape: str
    output: int = 0  # Which part of a tuple or a dictionary is the answer.

    def arguments(self, case: Case) -> dict[str, Any]:
        """The case as plain arrays, by parameter."""
        return {name: ROLES[role].value(case) for name, role in self.roles.items()}

    def __call__(self, case: Case) -> Array:
        if self.shape == ONE_STEP and isinstance(case, Rollout):
            answers = [self._answer(case.step(t)) for t in range(len(case.rewards))]
            return np.array([answer.item() for answer in answers])
        answer, axis = self._answer(case), _BATCH_AXIS[self.shape]
        return answer.squeeze(axis) if axis is not None and answer.ndim == 2 else answer

    def _answer(self, case: Case) -> Array:
        given = {name: self._packed(name, value) for name, value in self.arguments(case).items()}
        parameters = inspect.signature(self.function).parameters.values()
        leading = [given.pop(p.name, p.default) for p in parameters if p.kind == p.POSITIONAL_ONLY]
        returned = self.function(*leading, **given)
        if isinstance(returned, Mapping):
            returned = tuple(returned.values())
        answer = (returned if isinstance(returned, tuple) else (returned,))[self.output]
        if answer is None:
            raise TypeError("the function returned None")
        return np.asarray(_untracked(answer), dtype=float)

    def _packed(self, name: str, value: Any) -> Any:
        role = self.roles[name]
        extent, axis = ROLES[role].extent, _BATCH_AXIS[self.shape]
        array = np.array(value)
        if array.dtype == bool and self.float_flags:
            array = array.astype(float)
        if extent == "steps" and self.shape == ONE_STEP:
            array = array[0, ...]
        elif extent != "whole" and axis is not None:
            array = np.expand_dims(array, min(axis, array.ndim))
        if array.ndim == 0 and (extent == "whole" or not self.container.endswith("tensors")):
            return array.item()
        packed = _contained(array, self.container)
        return (lambda vector: packed @ vector) if role == "fvp" else packed


def _contained(array: Array, container: str) -> Any:
    if container == "arrays":
        return array
    if container == "lists":
        return array.tolist()
    single = container == "float32 tensors" and array.dtype == float
    return sys.modules["torch"].tensor(array.astype(np.float32) if single else array)


def _untracked(answer: Any) -> Any:
    if isinstance(answer, list):
        return [_untracked(part) for part in answer]
    return answer.detach().cpu().numpy() if hasattr(answer, "detach") else answer


def calls(
    function: Callable[..., Any], readings: list[dict[str, str]], shapes: tuple[str, ...]
) -> Iterator[Call]:
    """Every form to try, the most usual first. A function that needs PyTorch has imported it."""
    tensors = ("float32 tensors", "float64 tensors") if "torch" in sys.modules else ()
    forms = product(shapes, readings, ("arrays", *tensors, "lists"), (False, True), (0, 1))
    for shape, roles, container, float_flags, output in forms:
        yield Call(function, roles, container, float_flags, shape, output)
