"""The loop that every method which learns from samples runs: collect a batch, then update."""

import math
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, NamedTuple

import numpy as np
from gymnasium import Space, spaces
from gymnasium.vector import VectorEnv
from threadpoolctl import threadpool_limits

from algos.approximation import Array, Network, PairLinear
from algos.environments import Environment, MDPEnv, as_task
from algos.policy import sweeps
from algos.policy.critics import Critic, make_critic
from algos.policy.forms import make_policy
from algos.policy.options import RunOptions
from algos.policy.results import PolicyProgress, PolicyResult
from algos.policy.rollouts import Batch, Rollouts, SingleRollouts, VectorRollouts
from algos.training import UNIT, Interrupted, Interval, SettingError, asks_to_stop, whole_number

DEFAULT_STEPS, DEFAULT_GAMMA = 100_000, 0.99
ANY_NUMBER = Interval(-math.inf, open_low=True)

Source = Environment | VectorEnv


class Update(NamedTuple):
    """What one update reports to the callback."""

    gradient: Array
    kl: float | None = None


class Trainer:
    """The options that exact and sampled training share, checked, with the policy to train."""

    def __init__(self, options: RunOptions, known: type, default_steps: int) -> None:
        for name in sorted(options.keys() - known.__annotations__.keys()):
            raise TypeError(f"got an unexpected keyword argument {name!r}")
        if not (options.get("callback") is None or callable(options["callback"])):
            raise SettingError(f"callback must be a function, got {options['callback']!r}")
        self.options = options
        steps, seed = options.get("steps"), options.get("seed", 0)
        target = options.get("target_return")
        self.limit = default_steps if steps is None else whole_number("steps", steps, least=0)
        self.target = None if target is None else ANY_NUMBER.check("target_return", target)
        self.rng = np.random.default_rng(None if seed is None else whole_number("seed", seed, 0))

    def _make_policy(
        self, observations: Space, actions: Space, available: Array | None, default_form: Any = None
    ) -> None:
        form = self.options.get("policy")
        self.policy = make_policy(
            default_form if form is None else form,
            observations,
            actions,
            available=None if available is None or available.all() else available,
            parameters=self.options.get("initial"),
            normalise_observations=self.options.get("normalise_observations"),
            rng=self.rng,
        )

    def _stops(self, steps: int, returns: list[float], update: Update) -> bool:
        callback: Any = self.options.get("callback")
        return callback is not None and asks_to_stop(
            callback, PolicyProgress(steps, returns, self.policy.parameters, self.policy, *update)
        )


class SampledTrainer(Trainer):
    def __init__(self, source: Source, options: RunOptions, known: type) -> None:
        super().__init__(options, known, DEFAULT_STEPS)
        self.critic: Critic | None = None
        self._cleanup = ExitStack()
        gamma, horizon = options.get("gamma"), options.get("horizon")
        self.rollouts: Rollouts
        if isinstance(source, VectorEnv):
            if horizon is not None:
                raise SettingError(
                    "horizon cannot truncate a vector environment: make it with max_episode_steps"
                )
            first = getattr(source.unwrapped, "envs", [source])[0].unwrapped
            own = getattr(first, "gamma", DEFAULT_GAMMA)
            self.gamma = UNIT.check("gamma", own if gamma is None else gamma)
            self._prepare(source.single_observation_space, source.single_action_space, first)
            self.rollouts = VectorRollouts(source, self.policy, self.rng, self.target)
        else:
            task = as_task(source, gamma, horizon, default_gamma=DEFAULT_GAMMA)
            if isinstance(source, str):
                self._cleanup.callback(task.env.close)
            self.gamma = task.gamma
            self._prepare(task.env.observation_space, task.env.action_space, task.env.unwrapped)
            self.rollouts = SingleRollouts(task.env, self.policy, self.rng, self.target)
        self.is_continuous = isinstance(self.policy.action_space, spaces.Box)

    def _prepare(self, observations: Space, actions: Space, inner: Any) -> None:
        shows_states = isinstance(inner, MDPEnv) and observations == inner.observation_space
        available, default_form = inner.mdp.available if shows_states else None, None
        features = getattr(inner, "pair_features", None)
        if features and (observations, actions) == (inner.observation_space, inner.action_space):
            default_form = PairLinear(features)
        self._make_policy(observations, actions, available, default_form)

    def add_critic(self, form: Any, step_size: float | None, *, of_actions: bool = False) -> Critic:
        self.critic = make_critic(
            form,
            self.policy,
            self.rng,
            of_actions=of_actions,
            step_size=step_size,
            normalise_observations=self.options.get("normalise_observations"),
        )
        return self.critic

    def weights(self, batch: Batch, discount_states: bool) -> Array:
        """γ^t, as the policy gradient theorem weighs step t of an episode, or else 1."""
        return self.gamma**batch.times if discount_states else np.ones(len(batch))

    def advantages(self, batch: Batch, lam: float, epochs: int = 1) -> Array:
        """GAE from the critic as it is; the critic is then fitted to the λ-returns."""
        assert self.critic is not None
        values = self.critic.values(batch.records)
        next_values = self.critic.values(batch.next_records)
        advantages = batch.sweep(sweeps.advantages, self.gamma, lam, next_values, values)
        self.critic.fit(batch.records, values + advantages, self.rng, epochs=epochs)
        return advantages

    def train(
        self, update: Callable[[Batch], Update], batch_steps: int, *, whole_episodes: bool = False
    ) -> PolicyResult:
        batch_steps = whole_number("batch_steps", batch_steps)
        with self._cleanup:
            if isinstance(self.policy.approximator, Network):
                # Its products are too small to share, and threads would change their rounding.
                self._cleanup.enter_context(threadpool_limits(1, user_api="blas"))
            try:
                self._loop(update, batch_steps, whole_episodes)
            except KeyboardInterrupt:
                raise Interrupted(self._result()) from None
        if whole_episodes and self.rollouts.steps and not self.rollouts.returns:
            warnings.warn(
                f"no episode ended within {self.limit} steps, so nothing was learnt: "
                "allow more steps, or give the environment a time limit",
                RuntimeWarning,
                stacklevel=4,
            )
        return self._result()

    def _loop(self, update: Callable[[Batch], Update], size: int, whole_episodes: bool) -> None:
        rollouts, policy = self.rollouts, self.policy
        while (left := self.limit - rollouts.steps) > 0:
            # A few steps left over would make a full-sized update out of noise.
            batch = rollouts.collect(
                left if left < 1.5 * size else size, self.limit, whole_episodes
            )
            if batch is None or rollouts.reached:
                return
            if self.critic is not None:
                self.critic.inputs.adapt(batch.records)
            # The update must start from the policy that acted. A new one ignores its inputs, so
            # their scale can be set at once; later it follows the update, if there was one.
            is_new = policy.inputs.is_new
            if is_new:
                policy.inputs.adapt(batch.records)
            before, report = policy.parameters, update(batch)
            if not (is_new or np.array_equal(before, policy.parameters)):
                policy.inputs.adapt(batch.records, policy.approximator)
            if self._stops(rollouts.steps, rollouts.returns, report):
                return

    def _result(self) -> PolicyResult:
        rollouts = self.rollouts
        returns = np.array(rollouts.returns, dtype=float)
        return PolicyResult(
            self.policy, returns, rollouts.steps, rollouts.reached, False, self.critic
        )
