"""Proximal policy optimisation."""

from typing import Any, Unpack

import numpy as np

from algos import formulas
from algos.policy.natural_step import NON_NEGATIVE
from algos.policy.optimisers import Adam, adam_step_size, minibatches
from algos.policy.results import PolicyResult
from algos.policy.rollouts import Batch
from algos.policy.training import RunOptions, SampledTrainer, Source, Update, standardised
from algos.training import FRACTION, POSITIVE, UNIT, Schedule, Setting, whole_number


def ppo(
    env: Source,
    *,
    clip: float = 0.2,
    step_size: Schedule | None = None,
    epochs: int = 10,
    minibatch_steps: int = 128,
    batch_steps: int | None = None,
    max_kl: float | None = 0.05,
    entropy: float = 0.0,
    lam: float = 0.95,
    critic: Any = None,
    critic_step_size: float | None = None,
    critic_epochs: int = 5,
    discount_states: bool = False,
    normalise_advantages: bool = True,
    **options: Unpack[RunOptions],
) -> PolicyResult:
    """Climb min(wA, clip(w, 1−ε, 1+ε)A) by Adam, for several passes over each batch.

    w is the ratio of the new probability to the old, and ε is ``clip``. The passes end early once
    the mean KL is past ``max_kl``, and ``entropy`` weighs a bonus for the policy's entropy. It
    always samples, even from an MDP.

    The defaults depart from the policy gradient theorem as those of ``trpo`` do, and the same
    options restore it. ``RunOptions`` lists the other options.
    """
    clip, lam = FRACTION.check("clip", clip), UNIT.check("lam", lam)
    entropy = NON_NEGATIVE.check("entropy", entropy)
    kl_limit = np.inf if max_kl is None else POSITIVE.check("max_kl", max_kl)
    epochs = whole_number("epochs", epochs)
    critic_epochs = whole_number("critic_epochs", critic_epochs)
    minibatch_steps = whole_number("minibatch_steps", minibatch_steps)
    trainer = SampledTrainer(env, options)
    trainer.add_critic(critic, critic_step_size)
    policy, adam = trainer.policy, Adam()
    if step_size is None:
        step_size = adam_step_size(policy.approximator)
    step_sizes = Setting("step_size", step_size, POSITIVE)

    def update(batch: Batch) -> Update:
        advantages = trainer.advantages(batch, lam, critic_epochs)
        if normalise_advantages:
            advantages = standardised(advantages)
        weights = trainer.weights(batch, discount_states)
        weights /= weights.sum() or 1
        old = policy.distributions(batch.records)
        old_log_probs = old.log_prob(batch.choices)
        gradient = old.gradient(batch.choices, weights, advantages)
        rate = step_sizes(trainer.rollouts.steps)
        for _ in range(epochs):
            for rows in minibatches(trainer.rng, len(batch), minibatch_steps):
                new, choices = policy.distributions(batch.records[rows]), batch.choices[rows]
                ratios = np.exp(np.minimum(new.log_prob(choices) - old_log_probs[rows], 20))
                plain = ratios * advantages[rows]
                # Where clipping lowers the objective it is flat; elsewhere ∇(wA) = wAψ.
                clipped = formulas.clipped_objective(ratios, advantages[rows], clip)
                is_flat = plain - clipped > 1e-9 * np.abs(advantages[rows])
                slope = new.gradient(choices, weights[rows], np.where(is_flat, 0, plain), entropy)
                policy.move(rate * adam(slope))
            kl = float(weights @ old.kl(policy.distributions(batch.records)))
            if kl > kl_limit:
                break
        return Update(gradient, kl)

    if batch_steps is None:
        batch_steps = 2048 if trainer.is_continuous else 1024
    return trainer.train(update, batch_steps)
