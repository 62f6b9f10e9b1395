"""Proximal policy optimisation."""

from typing import Unpack

import numpy as np

from algos import formulas
from algos.policy.natural_step import NON_NEGATIVE
from algos.policy.optimisers import Adam, adam_step_size, minibatches
from algos.policy.options import BatchOptions
from algos.policy.results import PolicyResult
from algos.policy.sampled_surrogate import SampledSurrogate, train_on_surrogates
from algos.policy.training import SampledTrainer, Source
from algos.training import FRACTION, POSITIVE, Schedule, Setting, whole_number


def ppo(
    env: Source,
    *,
    clip: float = 0.2,
    step_size: Schedule | None = None,
    epochs: int = 10,
    minibatch_steps: int = 128,
    max_kl: float | None = 0.05,
    entropy: float = 0.0,
    **options: Unpack[BatchOptions],
) -> PolicyResult:
    """Climb min(wA, clip(w, 1−ε, 1+ε)A) by Adam, for several passes over each batch.

    w is the ratio of the new probability to the old, and ε is ``clip``. The passes end early once
    the mean KL is past ``max_kl``, and ``entropy`` weighs a bonus for the policy's entropy. It
    always samples, even from an MDP.

    The defaults depart from the policy gradient theorem as those of ``trpo`` do, and the same
    options restore it. ``BatchOptions`` lists the other options.
    """
    clip = FRACTION.check("clip", clip)
    entropy = NON_NEGATIVE.check("entropy", entropy)
    kl_limit = np.inf if max_kl is None else POSITIVE.check("max_kl", max_kl)
    epochs = whole_number("epochs", epochs)
    minibatch_steps = whole_number("minibatch_steps", minibatch_steps)
    trainer = SampledTrainer(env, options, BatchOptions)
    policy, adam = trainer.policy, Adam()
    if step_size is None:
        step_size = adam_step_size(policy.approximator)
    step_sizes = Setting("step_size", step_size, POSITIVE)

    def improve(surrogate: SampledSurrogate) -> None:
        batch, rate = surrogate.batch, step_sizes(trainer.rollouts.steps)
        for _ in range(epochs):
            for rows in minibatches(trainer.rng, len(batch), minibatch_steps):
                new = policy.distributions(batch.records[rows])
                ratios, advantages = surrogate.ratios(new, rows), surrogate.advantages[rows]
                # Where clipping lowers the objective it is flat; elsewhere ∇(wA) = wAψ.
                plain = ratios * advantages
                lowered = plain - formulas.clipped_objective(ratios, advantages, clip)
                values = np.where(lowered > 1e-9 * np.abs(advantages), 0, plain)
                slope = new.gradient(batch.choices[rows], surrogate.weights[rows], values, entropy)
                policy.move(rate * adam(slope))
            if surrogate.kl() > kl_limit:
                break

    return train_on_surrogates(trainer, options, improve)
