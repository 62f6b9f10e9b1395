"""A stochastic policy: any approximator, between an observation space and an action space."""

import os
from copy import deepcopy
from typing import Any

import numpy as np
from gymnasium import Space

from algos.approximation import Approximator, Array
from algos.policy.actions import DiscreteActions, actions_of
from algos.policy.arrays import finite_array
from algos.policy.distributions import Categorical, Distributions
from algos.policy.observations import Inputs
from algos.training import DivergenceError, SettingError, SpaceError


class Policy:
    """Categorical over a Discrete action space, and Gaussian over a Box.

    Over numbered states, ``numpy.asarray(policy)`` is the (S, A) table π(a|s), so the policy can be
    passed wherever a table is expected.
    """

    def __init__(
        self,
        approximator: Approximator,
        inputs: Inputs,
        action_space: Space,
        available: Array | None = None,
        seed: Any = None,
    ) -> None:
        self.approximator, self.inputs = approximator, inputs
        self.observation_space, self.action_space = inputs.record.space, action_space
        self.actions = actions_of(action_space, available)
        self._rng = np.random.default_rng(seed)
        if approximator.outputs != self.actions.size:
            raise SettingError(
                f"the policy has {approximator.outputs} outputs, "
                f"but the action space {action_space} needs {self.actions.size}"
            )

    @property
    def parameters(self) -> Array:
        """A flat copy of θ: the approximator's parameters, then any log σ. Assign to change it."""
        return np.concatenate([self.approximator.parameters, self.actions.parameters])

    @parameters.setter
    def parameters(self, values: Any) -> None:
        own, extra = self.approximator.parameters, self.actions.parameters
        flat = finite_array("parameters", values).reshape(-1)
        if flat.size != own.size + extra.size:
            raise SettingError(
                f"the policy has {own.size + extra.size} parameters, got {flat.size}"
            )
        own[:], extra[:] = flat[: own.size], flat[own.size :]

    def move(self, step: Array) -> None:
        """θ += step, unless that overflows."""
        own, extra = self.approximator.parameters, self.actions.parameters
        size = own.size
        if not (np.abs(step).max() < 1e30 and (np.abs(extra + step[size:]) < 100).all()):
            raise DivergenceError("the policy's parameters diverged; lower the step size")
        own += step[:size]
        extra += step[size:]

    def act(self, observation: Any, *, deterministic: bool = False, rng: Any = None) -> Any:
        """Draw an action, or take the most likely one. ``rng`` is a seed or a NumPy Generator."""
        rng = self._rng if rng is None else np.random.default_rng(rng)
        noise = 0.0 if deterministic else self.actions.noise(rng, 1)
        records = np.array([self.inputs.record(observation)])
        return self.actions.action(self.choose(records, noise)[0])

    __call__ = act

    def probabilities(self, observation: Any = None) -> Array:
        """π(·|observation); with no observation, the whole (S, A) table."""
        if not isinstance(self.actions, DiscreteActions):
            raise SpaceError(f"a policy over {self.action_space} has a density, not probabilities")
        record = self.inputs.record
        if observation is not None:
            return self.categorical(np.array([record(observation)])).probabilities[0]
        if record.index is None:
            raise SpaceError(f"{record.space} has no table of states: pass an observation")
        return self.categorical(np.arange(record.index.size)).probabilities

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.probabilities(), dtype=dtype)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Replace ``path`` atomically by a file that ``load_policy`` reads."""
        from algos.policy.storage import save_policy

        save_policy(self, path)

    def copy(self) -> "Policy":
        return deepcopy(self)

    def choose(self, records: Array, noise: Any) -> Array:
        """The choices for a batch of records, given noise from ``actions.noise``."""
        return self.actions.choose(self.approximator(self.inputs(records)) + noise, records)

    def distributions(self, records: Array) -> Distributions:
        outputs = self.approximator.linearise(self.inputs(records))
        return self.actions.distributions(outputs, records)

    def categorical(self, records: Array) -> Categorical:
        distributions = self.distributions(records)
        assert isinstance(distributions, Categorical)
        return distributions

    def __repr__(self) -> str:
        form = type(self.approximator).__name__
        return f"Policy({form}, {self.parameters.size} parameters, actions in {self.action_space})"
