"""The surrogate L as one batch estimates it: what TRPO, NPG and PPO each go on to raise."""

from collections.abc import Callable

import numpy as np

from algos.approximation import Array
from algos.policy.distributions import Distributions
from algos.policy.options import BatchOptions
from algos.policy.policies import Policy
from algos.policy.results import PolicyResult
from algos.policy.rollouts import Batch
from algos.policy.training import SampledTrainer, Update
from algos.training import UNIT, Interval, whole_number

CORRELATION = Interval(0, 0.99)


class SampledSurrogate:
    """Σ weight·(π'/π)·advantage, around the policy as it is now. The weights sum to 1."""

    def __init__(self, policy: Policy, batch: Batch, weights: Array, advantages: Array) -> None:
        self.policy, self.batch = policy, batch
        self.weights, self.advantages = weights / (weights.sum() or 1), advantages
        self.old = policy.distributions(batch.records)
        self.gradient = self.old.gradient(batch.choices, self.weights, advantages)
        self._old_log_probs = self.old.log_prob(batch.choices)

    def ratios(self, new: Distributions, rows: Array | slice = slice(None)) -> Array:
        """π'/π, taken through logarithms because a density can underflow."""
        change = new.log_prob(self.batch.choices[rows]) - self._old_log_probs[rows]
        return np.exp(np.minimum(change, 20))

    def gain(self, new: Distributions) -> float:
        return float(self.weights @ ((self.ratios(new) - 1) * self.advantages))

    def kl(self, new: Distributions | None = None) -> float:
        """The mean KL from the old policy to ``new``, or to the policy as it has since become."""
        new = new or self.policy.distributions(self.batch.records)
        return float(self.weights @ self.old.kl(new))


def train_on_surrogates(
    trainer: SampledTrainer, options: BatchOptions, improve: Callable[[SampledSurrogate], object]
) -> PolicyResult:
    """Let ``improve`` change the policy, given each batch's surrogate."""
    lam = UNIT.check("lam", options.get("lam", 0.95))
    epochs = whole_number("critic_epochs", options.get("critic_epochs", 5))
    correlation = CORRELATION.check("noise_correlation", options.get("noise_correlation", 0.5))
    if trainer.is_continuous:
        trainer.rollouts.noise_correlation = correlation
    trainer.add_critic(options.get("critic"), options.get("critic_step_size"))

    def update(batch: Batch) -> Update:
        advantages = trainer.advantages(batch, lam, epochs)
        if options.get("normalise_advantages", True):
            advantages = _standardised(advantages)
        weights = trainer.weights(batch, options.get("discount_states", False))
        surrogate = SampledSurrogate(trainer.policy, batch, weights, advantages)
        improve(surrogate)
        return Update(surrogate.gradient, surrogate.kl())

    batch_steps = options.get("batch_steps")
    if batch_steps is None:
        batch_steps = 2048 if trainer.is_continuous else 1024
    return trainer.train(update, batch_steps)


def _standardised(advantages: Array) -> Array:
    """Zero mean and unit variance; all zero if the advantages differ by rounding alone."""
    spread = advantages.std()
    if spread <= 1e-12 * np.abs(advantages).max():
        return np.zeros_like(advantages)
    return (advantages - advantages.mean()) / spread
