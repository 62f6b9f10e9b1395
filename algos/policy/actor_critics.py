"""REINFORCE and the actor-critics: θ += α Σ_t γ^t ψ_t·value_t, each with its own value.

They always sample, even from an MDP. ``ActorOptions`` lists the options that they share.
"""

import math
from collections.abc import Callable
from typing import Any, Unpack

import numpy as np

from algos import formulas
from algos.approximation import Array, Table
from algos.policy import sweeps
from algos.policy.critics import Critic
from algos.policy.exact_training import known_model
from algos.policy.natural_step import conjugate_gradients
from algos.policy.optimisers import adam_step_size, optimiser_named
from algos.policy.options import ActorOptions
from algos.policy.results import PolicyResult
from algos.policy.rollouts import Batch
from algos.policy.training import SampledTrainer, Source, Update
from algos.training import POSITIVE, UNIT, Setting

NEGLIGIBLE = 1e-4  # a weight γ^t past which an endless episode teaches nothing
ACTION_SAMPLES = 8  # for the mean of Q over continuous actions
FIT_ITERATIONS = 100


class _Actor:
    """The update that all these methods share. ``pace`` scales the default step size."""

    def __init__(self, env: Source, options: ActorOptions, pace: float = 1.0) -> None:
        if options.get("horizon") is None and options.get("discount_states", True):
            options = {**options, "horizon": _effective_horizon(env, options)}
        self._options = options
        self.trainer = SampledTrainer(env, options, ActorOptions)
        self.policy = self.trainer.policy
        approximator, step_size = self.policy.approximator, options.get("step_size")
        as_written = isinstance(approximator, Table) and step_size is not None
        name = options.get("optimiser") or ("sgd" if as_written else "adam")
        self._optimiser = optimiser_named(name)
        if step_size is None:
            step_size = pace * adam_step_size(approximator)
        self._step_size = Setting("step_size", step_size, POSITIVE)

    def add_critic(self, form: Any, *, of_actions: bool = False) -> Critic:
        step_size = self._options.get("critic_step_size")
        return self.trainer.add_critic(form, step_size, of_actions=of_actions)

    def weights(self, batch: Batch) -> Array:
        return self.trainer.weights(batch, self._options.get("discount_states", True))

    def train(
        self, values: Callable[[Batch], Array], batch_steps: int, *, whole_episodes: bool = False
    ) -> PolicyResult:
        def update(batch: Batch) -> Update:
            distributions = self.policy.distributions(batch.records)
            gradient = distributions.gradient(batch.choices, self.weights(batch), values(batch))
            rate = self._step_size(self.trainer.rollouts.steps)
            self.policy.move(rate * self._optimiser(gradient))
            return Update(gradient)

        chosen = self._options.get("batch_steps")
        size = batch_steps if chosen is None else chosen
        return self.trainer.train(update, size, whole_episodes=whole_episodes)


def _effective_horizon(env: Source, options: ActorOptions) -> int | None:
    """Where to cut the episodes of a model that never ends them itself."""
    model = known_model(env, options, exact=None)
    if model is None or model.episodic or model.gamma == 1:
        return None
    return math.ceil(math.log(NEGLIGIBLE) / math.log(max(model.gamma, NEGLIGIBLE)))


def reinforce(
    env: Source, *, baseline: Any = False, **options: Unpack[ActorOptions]
) -> PolicyResult:
    """θ += α Σ_t γ^t ψ_t (G_t − B(s_t)), after each whole episode.

    ``baseline=True`` learns B = V from earlier returns; anything that ``policy=`` takes sets its
    form. G_t has no estimate in it, so under a time limit the objective is the limited return.
    """
    actor = _Actor(env, options, pace=2)
    trainer, critic = actor.trainer, None
    if baseline is not False and baseline is not None:
        critic = actor.add_critic(None if baseline is True else baseline)

    def values(batch: Batch) -> Array:
        nothing = np.zeros(len(batch))
        returns = batch.sweep(sweeps.returns, trainer.gamma, 1.0, nothing)
        if critic is None:
            return returns
        baselines = critic.values(batch.records)
        critic.fit(batch.records, returns, trainer.rng)
        return formulas.advantage(returns, baselines)

    return actor.train(values, 1, whole_episodes=True)


def actor_critic(
    env: Source, *, critic: Any = None, **options: Unpack[ActorOptions]
) -> PolicyResult:
    """θ += α γ^t ψ Q_w(s,a), with Q_w learnt by Expected Sarsa. Its error biases the gradient."""
    return _with_action_values(env, critic, options, subtract_value=False)


def advantage_actor_critic(
    env: Source, *, critic: Any = None, **options: Unpack[ActorOptions]
) -> PolicyResult:
    """θ += α γ^t ψ (Q̂(s,a) − V̂(s)), with Q̂ learnt by Expected Sarsa and V̂ = E_π[Q̂]."""
    return _with_action_values(env, critic, options, subtract_value=True)


def td_actor_critic(
    env: Source, *, critic: Any = None, lam: float = 0.0, **options: Unpack[ActorOptions]
) -> PolicyResult:
    """θ += α γ^t ψ δ, where δ is the TD error of a learnt V. With ``lam`` > 0, δ becomes GAE."""
    lam, actor = UNIT.check("lam", lam), _Actor(env, options)
    actor.add_critic(critic)
    return actor.train(lambda batch: actor.trainer.advantages(batch, lam), 32)


def compatible_actor_critic(
    env: Source, *, critic: Any = None, lam: float = 1.0, **options: Unpack[ActorOptions]
) -> PolicyResult:
    """θ += α γ^t ψ Q_w, where Q_w = ψᵀw is the least-squares fit to each batch of whole episodes.

    The fit is weighted as the gradient is, so the error of Q_w adds no bias. ψᵀw has mean zero in
    every state, so its targets are λ-returns less the V that ``critic`` learns. They use V after a
    truncation, and with ``lam`` < 1 everywhere.
    """
    lam, actor = UNIT.check("lam", lam), _Actor(env, options)
    actor.add_critic(critic)

    def values(batch: Batch) -> Array:
        targets, weights = actor.trainer.advantages(batch, lam), actor.weights(batch)
        distributions = actor.policy.distributions(batch.records)

        def fitted(w: Array) -> Array:
            return distributions.scores_times(batch.choices, w)

        def moments(values: Array) -> Array:
            return distributions.gradient(batch.choices, weights, values)

        w = conjugate_gradients(lambda w: moments(fitted(w)), moments(targets), FIT_ITERATIONS)
        return fitted(w)

    return actor.train(values, 32, whole_episodes=True)


def _with_action_values(
    env: Source, form: Any, options: ActorOptions, *, subtract_value: bool
) -> PolicyResult:
    actor = _Actor(env, options, pace=0.3)  # the actor follows Q̂ alone, so must not outrun it
    trainer, critic = actor.trainer, actor.add_critic(form, of_actions=True)

    def state_values(records: Array) -> Array:
        if not trainer.is_continuous:
            probabilities = actor.policy.categorical(records).probabilities
            return (probabilities * critic.outputs(records)).sum(axis=1)
        repeated = np.repeat(records, ACTION_SAMPLES, axis=0)
        choices = actor.policy.distributions(repeated).sample(trainer.rng)
        return critic.values(repeated, choices).reshape(-1, ACTION_SAMPLES).mean(axis=1)

    def values(batch: Batch) -> Array:
        q = critic.values(batch.records, batch.choices)
        if subtract_value:
            q = formulas.advantage(q, state_values(batch.records))
        next_values = np.where(batch.terminated, 0.0, state_values(batch.next_records))
        targets = formulas.backup(batch.rewards, trainer.gamma, next_values)
        critic.fit(batch.records, targets, trainer.rng, choices=batch.choices)
        return q

    return actor.train(values, 32)
