"""A policy's action distributions on a batch, with the derivatives that the algorithms need.

ψ = ∇ log π(a|s) is never stored: it is known in the approximator's outputs, and the approximator's
Jacobian products carry it to and from the parameters.
"""

import math
from typing import Any, Protocol

import numpy as np

from algos import formulas
from algos.approximation import Array, Linearisation


def log_softmax(logits: Array, available: Array | None = None) -> Array:
    """Log-probabilities along the last axis, −inf where an action is not ``available``."""
    logits = np.asarray(logits, dtype=float)
    if available is not None:
        logits = np.where(available, logits, -np.inf)
    shifted = logits - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def categorical_kl(log_old: Array, log_new: Array) -> Array:
    """KL(old‖new) for each row, as a sum of terms ≥ 0 so that tiny steps keep their accuracy."""
    possible = log_old > -np.inf
    change = np.subtract(log_new, log_old, out=np.zeros_like(log_old), where=possible)
    old = np.exp(log_old)
    growth = np.where(change < 1, old * np.expm1(np.minimum(change, 1)), np.exp(log_new) - old)
    return (growth - old * change).sum(axis=-1)


class Distributions(Protocol):
    """π(·|s) for each state of a batch. Derivatives are valid until the parameters change."""

    def log_prob(self, actions: Array) -> Array: ...

    def sample(self, rng: np.random.Generator) -> Array: ...

    def kl(self, new: Any) -> Array:
        """KL(self‖new) in each state."""

    def gradient(self, actions: Array, weights: Any, values: Array, entropy: float = 0.0) -> Array:
        """Σ weight·(ψ·value + entropy·∇H), where H is the entropy in that state."""

    def scores_times(self, actions: Array, direction: Array) -> Array:
        """ψᵀ·direction for each step."""

    def fisher_times(self, weights: Array, direction: Array) -> Array:
        """F·direction, for F = Σ_s weight·E_a[ψψᵀ] with the expectation taken exactly."""


class Categorical:
    """A softmax of the outputs."""

    def __init__(self, logits: Linearisation, available: Array | None) -> None:
        self.logits = logits
        self.log_probabilities = log_softmax(logits.values, available)
        self.probabilities = np.exp(self.log_probabilities)
        self._rows = np.arange(len(self.probabilities))

    def log_prob(self, actions: Array) -> Array:
        return self.log_probabilities[self._rows, actions]

    def sample(self, rng: np.random.Generator) -> Array:
        return (self.log_probabilities + rng.gumbel(size=self.probabilities.shape)).argmax(axis=1)

    def kl(self, new: "Categorical") -> Array:
        return categorical_kl(self.log_probabilities, new.log_probabilities)

    def gradient(self, actions: Array, weights: Any, values: Array, entropy: float = 0.0) -> Array:
        scores = -self.probabilities
        scores[self._rows, actions] += 1
        weights = np.reshape(weights, (-1, 1))
        terms = formulas.gradient_term(weights, scores, values[:, None])
        if entropy:
            surprise = np.where(self.probabilities > 0, -self.log_probabilities, 0)
            terms += entropy * weights * self.probabilities * self.centred(surprise)
        return self.logits.vjp(terms)

    def scores_times(self, actions: Array, direction: Array) -> Array:
        return self.centred(self.logits.jvp(direction))[self._rows, actions]

    def fisher_times(self, weights: Array, direction: Array) -> Array:
        change = self.centred(self.logits.jvp(direction))
        return self.logits.vjp(weights[:, None] * self.probabilities * change)

    def centred(self, table: Array) -> Array:
        return table - np.einsum("sa,sa->s", self.probabilities, table)[:, None]


class Gaussian:
    """The outputs are means. The parameters end with one log σ for each coordinate."""

    def __init__(self, means: Linearisation, log_std: Array) -> None:
        self._means = means
        self.mean, self.log_std = np.array(means.values, dtype=float), log_std.copy()
        self.std = np.exp(log_std)

    def _standard(self, actions: Array) -> Array:
        return (actions - self.mean) / self.std

    def log_prob(self, actions: Array) -> Array:
        constant = self.log_std.sum() + len(self.std) * math.log(2 * math.pi) / 2
        return -(self._standard(actions) ** 2).sum(axis=1) / 2 - constant

    def sample(self, rng: np.random.Generator) -> Array:
        return self.mean + self.std * rng.standard_normal(self.mean.shape)

    def kl(self, new: "Gaussian") -> Array:
        shrink = self.log_std - new.log_std
        spread = (np.expm1(2 * shrink) / 2 - shrink).sum()
        return spread + (new._standard(self.mean) ** 2).sum(axis=1) / 2

    def gradient(self, actions: Array, weights: Any, values: Array, entropy: float = 0.0) -> Array:
        standard, weights = self._standard(actions), np.reshape(weights, (-1, 1))
        in_mean = formulas.gradient_term(weights, standard / self.std, values[:, None])
        in_log_std = formulas.gradient_term(weights, standard**2 - 1, values[:, None])
        in_log_std += entropy * weights
        return np.concatenate([self._means.vjp(in_mean), in_log_std.sum(axis=0)])

    def scores_times(self, actions: Array, direction: Array) -> Array:
        standard, split = self._standard(actions), -len(self.std)
        in_mean = (standard / self.std * self._means.jvp(direction[:split])).sum(axis=1)
        return in_mean + (standard**2 - 1) @ direction[split:]

    def fisher_times(self, weights: Array, direction: Array) -> Array:
        split = -len(self.std)
        change = self._means.jvp(direction[:split]) * (weights[:, None] / self.std**2)
        return np.concatenate([self._means.vjp(change), 2 * weights.sum() * direction[split:]])
