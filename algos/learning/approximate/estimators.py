"""Ways to move an estimate towards a target: a gradient step, or refitting a regressor."""

from collections import deque
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from algos.approximation import Approximator, Array, Linear, PairLinear
from algos.formulas import backup, semi_gradient
from algos.training import SettingError, whole_number


class Lesson(NamedTuple):
    """The output for ``inputs`` should be reward + discount × the output for ``next_inputs``."""

    inputs: Any
    output: int
    reward: float
    discount: float = 0.0
    next_inputs: Any = None
    next_output: int = 0


class Estimator(Protocol):
    """Holds V̂ or Q̂. Its inputs are what ``encode`` makes, once, of each batch of one."""

    parameters: Array

    def encode(self, inputs: Array, /) -> Any: ...

    def values(self, encoded: Any, /) -> Array:
        """One value for each output."""

    def teach(self, lesson: Lesson, step_size: float, /) -> None: ...

    def end_episode(self) -> None: ...

    def finish(self) -> None: ...


class Gradient:
    """w += α(target − V̂)z on a copy of the approximator, where z ← decay·z + ∇V̂.

    With ``normalised``, α is divided by the largest ‖∇V̂‖² so far, which makes it the share of
    the error that one step removes, whatever the features.
    """

    def __init__(self, approximator: Approximator, normalised: bool, decay: float = 0.0) -> None:
        self.model = approximator.with_parameters(approximator.parameters)
        self.parameters = self.model.parameters
        self._normalised, self._decay = normalised, decay
        self._steepest = 0.0
        self._trace: Any = 0.0
        model: Any = self.model
        self._linear = type(model) in (Linear, PairLinear)  # whose features are worth keeping
        self._linearise = model.at if self._linear else model.linearise
        self._features = model.features if self._linear else np.asarray

    def encode(self, inputs: Array) -> Any:
        return self._features(inputs)

    def values(self, encoded: Any) -> Array:
        return (self._linearise(encoded).values if self._linear else self.model(encoded))[0]

    def teach(self, lesson: Lesson, step_size: float) -> None:
        target = lesson.reward
        if lesson.discount:
            next_value = self.values(lesson.next_inputs)[lesson.next_output]
            target = backup(lesson.reward, lesson.discount, next_value)
        forward = self._linearise(lesson.inputs)
        chosen = np.zeros(forward.values.shape)
        chosen[0, lesson.output] = 1
        direction = forward.vjp(chosen)
        if self._normalised:
            self._steepest = max(self._steepest, float(direction @ direction))
            step_size /= self._steepest or 1.0
        if self._decay:
            direction = self._trace = self._decay * self._trace + direction
        estimate = forward.values[0, lesson.output]
        self.parameters += step_size * semi_gradient(target, estimate, direction)

    def end_episode(self) -> None:
        self._trace = 0.0

    def finish(self) -> None:
        """Every lesson has been applied already."""


def is_regressor(candidate: Any) -> bool:
    return hasattr(candidate, "fit") and hasattr(candidate, "predict")


def fresh(estimator: Any) -> Any:
    """A copy to fit, leaving the user's alone; seeded, so that the same seed gives the same fit."""
    if isinstance(estimator, type):
        raise SettingError(f"pass an instance, such as {estimator.__name__}(), not the class")
    twin = deepcopy(estimator)
    if hasattr(twin, "get_params"):
        unseeded = [
            name
            for name, value in twin.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        twin.set_params(**dict.fromkeys(unseeded, 0))
    return twin


class Regressors:
    """One copy of a regressor for each output. An output that has had no data predicts 0."""

    def __init__(self, regressor: Any, outputs: int) -> None:
        self._prototype, self.outputs = fresh(regressor), outputs
        self.fitted: dict[int, Any] = {}

    def fit(self, inputs: Array, outputs: Array, targets: Array, weights: Any = None) -> None:
        rows = inputs.reshape(len(inputs), -1)
        for output in np.unique(outputs).tolist():
            own = outputs == output
            regressor = deepcopy(self._prototype)
            if own.sum() < (getattr(regressor, "n_neighbors", None) or 0):
                regressor.n_neighbors = int(own.sum())
            extra = {} if weights is None else {"sample_weight": weights[own]}
            regressor.fit(rows[own], targets[own], **extra)
            self.fitted[output] = regressor

    def __call__(self, inputs: Any) -> Array:
        rows = np.reshape(inputs, (len(inputs), -1))
        values = np.zeros((len(rows), self.outputs))
        for output, regressor in self.fitted.items():
            values[:, output] = np.ravel(regressor.predict(rows))
        return values


@dataclass(frozen=True)
class BatchFit:
    """Refit ``regressor`` after ``every`` new targets, on the latest ``memory`` of them."""

    regressor: Any
    every: int = 1000
    memory: int = 10_000

    def __post_init__(self) -> None:
        if not is_regressor(self.regressor):
            raise SettingError(
                "expected an approximator, such as Table, Linear or Network, or a regressor with "
                f"fit and predict; got {self.regressor!r:.80}"
            )


class Batch:
    """Fitted value iteration: each refit bootstraps all its targets from the fit before."""

    def __init__(self, plan: BatchFit, outputs: int) -> None:
        self.regressors = Regressors(plan.regressor, outputs)
        self.parameters = np.zeros(1)  # the largest target, which shows divergence
        self._every = whole_number("every", plan.every)
        self._lessons: deque[Lesson] = deque(maxlen=whole_number("memory", plan.memory))
        self._waiting = 0
        self._known: dict[bytes, Array] = {}

    def encode(self, inputs: Array) -> Array:
        return inputs

    def values(self, inputs: Array) -> Array:
        """Predictions for single inputs are slow, so they are kept until the next refit."""
        key = inputs.tobytes()
        if key not in self._known:
            self._known[key] = self.regressors(inputs)[0]
        return self._known[key]

    def teach(self, lesson: Lesson, step_size: float) -> None:
        if not lesson.discount:
            lesson = lesson._replace(next_inputs=lesson.inputs, next_output=0)
        self._lessons.append(lesson)
        self._waiting += 1
        if self._waiting == self._every:
            self.finish()

    def end_episode(self) -> None:
        """Batches span episodes."""

    def finish(self) -> None:
        """Refit on what has not been used yet."""
        if not self._waiting:
            return
        inputs, outputs, rewards, discounts, following, next_outputs = map(
            np.array, zip(*self._lessons, strict=True)
        )
        next_values = self.regressors(following[:, 0])[np.arange(len(inputs)), next_outputs]
        targets = backup(rewards, discounts, next_values)
        self.parameters[0] = np.abs(targets).max()
        if np.isfinite(self.parameters[0]):
            self.regressors.fit(inputs[:, 0], outputs, targets)
        self._waiting, self._known = 0, {}
