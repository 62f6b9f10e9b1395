"""The exact maximisers of the surrogate over all tabular policies.

In one state, the maximiser of Σπ'A − λ·KL(π‖π') is π' ∝ π/(1 + tD), where D = max A − A is each
action's shortfall, and λ = 1/(tZ) with Z the normaliser. So each of TRPO's three problems comes
down to one tilt t for each state, and one number that ties the states together.
"""

from collections.abc import Callable

import numpy as np

from algos.approximation import Array
from algos.policy.evaluation import Evaluation

LOWEST, HIGHEST = -25.0, 250.0  # the range of u = log t, with D scaled to at most 1
TOLERANCE = 1e-11
INSIDE = 1 - 1e-8  # aim this far within a KL limit, so that rounding cannot cross it
TINY = 1e-300

Curve = Callable[[Array], tuple[Array, Array]]  # values that grow with u, and their slopes


class Tilts:
    """Each method returns the change in the logits. Unvisited states are left alone."""

    def __init__(self, now: Evaluation) -> None:
        best = np.where(now.available, now.advantages, -np.inf).max(axis=1, keepdims=True)
        shortfalls = np.where(now.available, best - now.advantages, 0)
        spreads = shortfalls.max(axis=1)
        self._shape, self._rows = shortfalls.shape, (spreads > TINY) & (now.visits > 0)
        self._spreads = spreads[self._rows]
        self._shortfalls = shortfalls[self._rows] / self._spreads[:, None]
        self._policy = now.policy[self._rows]
        self._visits, self._weights = now.visits[self._rows], now.weights[self._rows]
        self._u = np.zeros(len(self._spreads))

    def within_max_kl(self, limit: float) -> Array:
        self._solve(self._log_kl, np.log(INSIDE * limit))
        return self._change()

    def within_mean_kl(self, limit: float) -> Array:
        """All states share one λ."""
        log_spreads = np.log(self._spreads)

        def excess(log_inverse_multiplier: float) -> float:
            self._solve(self._log_tz, log_inverse_multiplier + log_spreads)
            mean = self._weights @ np.exp(self._log_kl(self._u)[0])
            return np.log(max(mean, TINY) / (INSIDE * limit))

        _settle(excess, LOWEST - log_spreads.max(initial=0), HIGHEST - log_spreads.min(initial=0))
        return self._change()

    def with_max_kl_penalty(self, penalty: float) -> Array:
        """All states share one KL, at which the marginal gain Σρλ equals the penalty."""

        def excess(log_kl: float) -> float:
            self._solve(self._log_kl, log_kl)
            marginal = self._visits @ (self._spreads * np.exp(-self._log_tz(self._u)[0]))
            return np.log(max(penalty, TINY)) - np.log(max(marginal, TINY))

        _settle(excess, 2 * LOWEST, np.log(HIGHEST))
        return self._change()

    def _change(self) -> Array:
        change = np.zeros(self._shape)
        change[self._rows] = -np.log1p(np.exp(self._u)[:, None] * self._shortfalls)
        return change

    def _tilted(self, u: Array) -> tuple[Array, Array, Array, Array]:
        """tD; log Z; and the means of tD/(1 + tD) under the old and the new policy."""
        tilt = np.exp(u)[:, None] * self._shortfalls
        kept = self._policy / (1 + tilt)
        z, lost = kept.sum(axis=1), (kept * tilt).sum(axis=1)
        log_z = np.where(lost < 0.5, np.log1p(-np.minimum(lost, 0.5)), np.log(z))
        return tilt, log_z, lost, (kept * (tilt / (1 + tilt))).sum(axis=1) / z

    def _log_kl(self, u: Array) -> tuple[Array, Array]:
        tilt, log_z, old_mean, new_mean = self._tilted(u)
        kl = np.maximum((self._policy * np.log1p(tilt)).sum(axis=1) + log_z, TINY)
        return np.log(kl), (old_mean - new_mean) / kl

    def _log_tz(self, u: Array) -> tuple[Array, Array]:
        _, log_z, _, new_mean = self._tilted(u)
        return u + log_z, 1 - new_mean

    def _solve(self, curve: Curve, target: Array | float) -> None:
        """Newton's method in every state at once, from the last answer, kept in a bracket."""
        u = self._u
        low, high = (
            np.full_like(u, LOWEST - TOLERANCE / 2),
            np.full_like(u, HIGHEST + TOLERANCE / 2),
        )
        for _ in range(100):
            value, slope = curve(u)
            gap = value - target
            low, high = np.where(gap <= 0, u, low), np.where(gap > 0, u, high)
            done = (np.abs(gap) < TOLERANCE) | (high - low < TOLERANCE)
            if done.all():
                break
            guess = np.clip(u - gap / np.maximum(slope, TINY), LOWEST, HIGHEST)
            guess = np.where((low < guess) & (guess < high), guess, (low + high) / 2)
            u = np.where(done, u, guess)
        self._u = u


def _settle(excess: Callable[[float], float], low: float, high: float) -> None:
    """Call the increasing ``excess`` last at its root, or else at the end that is nearest to it."""
    from scipy.optimize import brentq  # slow to import, and learning from samples never needs it

    if excess(high) > 0 and excess(low) < 0:
        excess(brentq(excess, low, high, xtol=1e-10))
