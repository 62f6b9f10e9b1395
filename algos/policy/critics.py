"""Critics: estimates of V(s) or Q(s,a), fitted to targets from each batch."""

from typing import Any

import numpy as np

from algos import formulas
from algos.approximation import Approximator, Array, Network, Table
from algos.policy.actions import BoxActions
from algos.policy.forms import make_approximator, make_inputs
from algos.policy.observations import Inputs, Moments
from algos.policy.optimisers import Adam, adam_step_size, minibatches
from algos.policy.policies import Policy
from algos.training import UNIT, DivergenceError, SettingError

TABLE_STEP_SIZE = 0.1
TARGET_MEMORY = 4096  # steps: returns grow as the policy learns, so their scale must follow
MINIBATCH = 128


class Critic:
    """Estimates V(s); or Q(s,a), with one output per discrete action or a continuous one as input.

    A table moves each entry towards its targets. Any other approximator is fitted by Adam to
    standardised targets, so that one step size suits rewards of any scale.
    """

    def __init__(self, approximator: Approximator, inputs: Inputs, step_size: float | None) -> None:
        self.approximator, self.inputs = approximator, inputs
        self._is_table = isinstance(approximator, Table)
        if step_size is None:
            step_size = TABLE_STEP_SIZE if self._is_table else 3 * adam_step_size(approximator)
        self._step_size = UNIT.check("critic_step_size", step_size)
        self._targets = Moments.standard()
        self._adam = Adam()

    def __call__(self, observation: Any) -> Array:
        """V(observation) as an array of one number, or Q(observation, a) for each discrete a."""
        return self.outputs(np.array([self.inputs.record(observation)]))[0]

    def outputs(self, records: Array, choices: Array | None = None) -> Array:
        raw = self.approximator(self._inputs(records, choices))
        if not np.isfinite(raw).all():
            raise DivergenceError("the critic's values are not finite; lower critic_step_size")
        return self._targets.mean + self._targets.std * raw.astype(float)

    def values(self, records: Array, choices: Array | None = None) -> Array:
        """V for each record, or Q for each record and choice."""
        return self.outputs(records, choices)[np.arange(len(records)), _columns(records, choices)]

    def fit(
        self,
        records: Array,
        targets: Array,
        rng: np.random.Generator,
        *,
        choices: Array | None = None,
        epochs: int = 1,
    ) -> None:
        if self._step_size == 0:
            return
        columns = _columns(records, choices)
        if self._is_table:
            self._fit_table(records * self.approximator.outputs + columns, targets)
            return
        self._follow_scale(targets)
        standard = (targets - self._targets.mean) / self._targets.std
        inputs, parameters = self._inputs(records, choices), self.approximator.parameters
        for _ in range(epochs):
            for rows in minibatches(rng, len(targets), MINIBATCH):
                estimates = self.approximator.linearise(inputs[rows])
                chosen = np.arange(len(rows)), columns[rows]
                errors = np.zeros_like(estimates.values)
                errors[chosen] = formulas.semi_gradient(
                    standard[rows], estimates.values[chosen], 1 / len(rows)
                )
                parameters += self._step_size * self._adam(estimates.vjp(errors))

    def _inputs(self, records: Array, choices: Array | None) -> Array:
        inputs = self.inputs(records)
        return inputs if choices is None or choices.ndim == 1 else np.hstack([inputs, choices])

    def _fit_table(self, entries: Array, targets: Array) -> None:
        """n visits move an entry as far as n steps towards their mean would, so never past it."""
        entries, which, visits = np.unique(entries, return_inverse=True, return_counts=True)
        table, step_sizes = self.approximator.parameters, 1 - (1 - self._step_size) ** visits
        means = np.bincount(which, targets) / visits
        table[entries] = formulas.move_towards(table[entries], step_sizes, means)

    def _follow_scale(self, targets: Array) -> None:
        """Update the targets' moments. A network's last layer makes up for it exactly (PopArt)."""
        moments = self._targets
        mean, std = moments.mean, moments.std
        is_first = moments.count == 0
        moments.update(targets, TARGET_MEMORY)
        # Targets that barely vary so far say nothing of the scale of those to come.
        moments.std = np.maximum(moments.std, 0.01 * np.abs(moments.mean) + 0.1 * std)
        if isinstance(self.approximator, Network) and not is_first:
            weights, biases = self.approximator.layers[-1]
            weights *= std / moments.std
            biases[:] = (std * biases + mean - moments.mean) / moments.std


def _columns(records: Array, choices: Array | None) -> Array:
    is_discrete = choices is not None and choices.ndim == 1
    return np.asarray(choices) if is_discrete else np.zeros(len(records), dtype=np.intp)


def make_critic(
    form: Any,
    policy: Policy,
    rng: np.random.Generator,
    *,
    of_actions: bool,
    step_size: float | None,
    normalise_observations: bool | None,
) -> Critic:
    """A new critic for the policy's spaces, which shares nothing with ``form``."""
    record, actions = policy.inputs.record, policy.actions
    extra = actions.size if of_actions and isinstance(actions, BoxActions) else 0
    outputs = actions.size if of_actions and not extra else 1
    approximator = make_approximator(
        "critic", form, record, outputs, rng, output_scale=0.1, extra_inputs=extra
    )
    inputs = make_inputs(form, approximator, record, normalise_observations)
    if extra and inputs.numbered:
        raise SettingError("a critic of continuous actions cannot be a table; use 'network'")
    return Critic(approximator, inputs, step_size)
