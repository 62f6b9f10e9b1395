"""Fitting an approximator to values that are already known."""

from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

import numpy as np

from algos.approximation import Approximator, Array
from algos.formulas import semi_gradient
from algos.learning.approximate.estimators import BatchFit, Regressors
from algos.learning.run import UNUSED, Options, Run
from algos.training import POSITIVE, Callback, Schedule, Setting, SettingError, whole_number
from numeric.mdp.checks import as_floats


class FitOptions(TypedDict, total=False):
    """The keywords of the fitting functions. A regressor uses ``weights`` alone.

    weights: how much each target counts; equally by default.
    batch_size: sample this many targets for each step; by default, step along the expectation.
    step_size: by default the one that minimises the linearised error along the step, which for
        samples then decays.
    steps: 1,000 by default. seed, callback: as for the learners, with a call after each step.
    """

    weights: Any
    batch_size: int | None
    step_size: Schedule | None
    steps: int
    seed: int | None
    callback: Callback | None


@dataclass(frozen=True, eq=False)
class Fit:
    """The fitted copy, its ``values`` at the inputs, and their weighted mean squared ``error``."""

    approximator: Any
    values: Array
    error: float
    steps: int

    @property
    def parameters(self) -> Array:
        return self.approximator.parameters


def fit_value(approximator: Any, inputs: Any, values: Any, **options: Unpack[FitOptions]) -> Fit:
    """w += α(V − V̂)∇V̂, for ``values`` (N,) at a batch of ``inputs``; None numbers them 0 to N−1.

    ``approximator`` may also be a regressor with ``fit`` and ``predict``.
    """
    targets = as_floats("values", values)
    if targets.ndim != 1:
        raise SettingError(f"values must have shape (N,), not {targets.shape}")
    return _fit(approximator, inputs, targets, options)


def fit_action_value(approximator: Any, inputs: Any, q: Any, **options: Unpack[FitOptions]) -> Fit:
    """The same for ``q`` (N, A), with an output for each action. Entries of −inf are left out."""
    targets = as_floats("q", q)
    if targets.ndim != 2:
        raise SettingError(f"q must have shape (N, A), not {targets.shape}")
    return _fit(approximator, inputs, targets, options)


def _fit(model: Any, inputs: Any, given: Array, options: FitOptions) -> Fit:
    for name in sorted(options.keys() - FitOptions.__optional_keys__):
        raise TypeError(f"unexpected keyword argument {name!r}")
    inputs = np.arange(len(given)) if inputs is None else np.asarray(inputs)
    if not given.size or inputs.shape[:1] != given.shape[:1]:
        raise SettingError(f"there are {len(given)} targets, but inputs of shape {inputs.shape}")
    if not np.isfinite(as_floats("inputs", inputs)).all():
        raise SettingError("the inputs must be finite, but hold a NaN or an infinity")
    targets = given.reshape(len(given), -1)
    weights = _weights(options.get("weights"), targets)
    targets = np.where(weights > 0, targets, 0.0)

    def result(fitted: Any, steps: int) -> Fit:
        values = fitted(inputs)
        error = float(np.sum(weights * (targets - values) ** 2))
        return Fit(fitted, values.reshape(given.shape), error, steps)

    if not isinstance(model, Approximator):
        regressors = Regressors(BatchFit(model).regressor, targets.shape[1])
        rows, outputs = np.nonzero(weights)
        kept = weights[rows, outputs]
        uneven = kept / kept.mean() if np.ptp(kept) else None
        regressors.fit(inputs[rows], outputs, targets[rows, outputs], uneven)
        return result(regressors, 1)
    if model.outputs != targets.shape[1]:
        raise SettingError(
            f"the approximator has {model.outputs} outputs, but needs {targets.shape[1]}"
        )
    descent = _Descent(model.with_parameters(model.parameters), inputs, targets, weights, options)
    return descent.run.complete(descent.loop, lambda: result(descent.model, descent.run.steps))


def _weights(given: Any, targets: Array) -> Array:
    """A distribution over the entries of ``targets``, with none on unavailable actions."""
    for place in np.argwhere(~(targets < np.inf)):
        raise SettingError(f"target {place[0]} is {targets[*place]}; it must be finite")
    weights = np.ones(len(targets)) if given is None else as_floats("weights", given)
    if weights.shape not in (targets.shape, targets.shape[:1]):
        raise SettingError(
            f"there are {len(targets)} targets, but weights of shape {weights.shape}"
        )
    weights = weights.reshape(len(targets), -1) * np.isfinite(targets)
    if not (np.all(weights >= 0) and 0 < weights.sum() < np.inf):
        raise SettingError("weights must be finite, not negative, and not all 0")
    return weights / weights.sum()


class _Descent:
    """Gradient descent on the weighted squared error."""

    def __init__(
        self,
        model: Approximator,
        inputs: Array,
        targets: Array,
        weights: Array,
        options: FitOptions,
    ) -> None:
        self.model, self.inputs, self.targets, self.weights = model, inputs, targets, weights
        step_size, batch_size = options.get("step_size"), options.get("batch_size")
        self.automatic = step_size is None
        self.batch_size = None if batch_size is None else whole_number("batch_size", batch_size)
        self.cumulative = weights.cumsum()
        budget = Options(
            steps=options.get("steps", 1000),
            seed=options.get("seed", 0),
            callback=options.get("callback"),
        )
        sizes = Setting("step_size", 1.0 if step_size is None else step_size, POSITIVE)
        self.run = Run(budget, sizes, UNUSED)
        self.run.watch(model.parameters)
        self.run.scale = max(self.run.scale, np.abs(targets).max())

    def _batch(self) -> tuple[Array, Array, Array]:
        if self.batch_size is None:
            return self.inputs, self.targets, self.weights
        chances = self.run.rng.random(self.batch_size) * self.cumulative[-1]
        entries = self.cumulative.searchsorted(chances, side="right")
        rows, outputs = np.divmod(entries, self.model.outputs)
        weights = np.eye(self.model.outputs)[outputs] / self.batch_size
        return self.inputs[rows], self.targets[rows], weights

    @np.errstate(over="ignore", invalid="ignore")  # the run reports divergence
    def loop(self) -> None:
        run, parameters, stiffest = self.run, self.model.parameters, 0.0
        while not run.finished:
            inputs, targets, weights = self._batch()
            forward = self.model.linearise(inputs)
            direction = forward.vjp(semi_gradient(targets, forward.values, weights))
            step_size = run.step_size(run.steps)
            if self.automatic and (length := direction @ direction) > 1e-300:
                curvature = np.sum(weights * forward.jvp(direction) ** 2) / length
                stiffest = max(stiffest, curvature)
                # Stopping short of the minimum breaks the zigzag of steepest descent.
                step_size = 0.9 / curvature
                if self.batch_size is not None:  # a step that depends on its sample is biased
                    step_size = (1 - run.steps / run.max_steps) / stiffest
            parameters += step_size * direction
            run.steps += 1
            if run.reports_episodes:
                run.report()
            run.end_block()
