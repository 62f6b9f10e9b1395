"""TRPO's problems over all policies of a small MDP, with no quadratic model of the KL."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import cvxpy as cp
import numpy as np
from scipy import sparse
from scipy.special import rel_entr

from numeric.mdp import MDP
from numeric.programs.errors import ProgramError, require_positive
from numeric.programs.solving import solve
from numeric.programs.whitening import Array

Divergence = Literal["mean", "max"]

MOST_PAIRS = 5_000  # states × actions; each pair is an exponential cone
TOLERANCE = 1e-3  # by which the true KL may exceed δ, relative


@dataclass(frozen=True)
class SurrogateOptimum:
    """The best new ``policy`` π', its ``gain`` L(π') − J(π), and its mean or max KL(π‖π')."""

    policy: Array
    gain: float
    kl: float


@dataclass(frozen=True)
class Surrogate:
    """L(π') − J(π) = Σ_s ρ(s) Σ_a π'(a|s) A(s,a), around the old ``policy`` π."""

    policy: Array
    advantages: Array  # −inf where an action is unavailable
    visits: Array  # ρ

    @classmethod
    def of(cls, mdp: MDP, policy: Any) -> Self:
        if mdp.rewards.size > MOST_PAIRS:
            raise ProgramError(
                f"the model has {mdp.rewards.size} state-action pairs; the limit is {MOST_PAIRS}"
            )
        if mdp.gamma == 1:
            raise ProgramError("the surrogate problems need gamma < 1")
        transitions = sparse.csr_array(mdp.transitions).toarray().reshape(*mdp.rewards.shape, -1)
        going_on = ~mdp.terminal
        return cls.of_arrays(
            transitions * going_on,
            mdp.rewards,
            mdp.gamma,
            mdp.start * going_on,
            mdp.policy_table(policy),
        )

    @classmethod
    def of_arrays(
        cls, transitions: Array, rewards: Array, gamma: float, start: Array, policy: Array
    ) -> Self:
        system = np.eye(len(start)) - gamma * np.einsum("sa,sax->sx", policy, transitions)
        values = np.linalg.solve(system, (policy * np.where(policy > 0, rewards, 0)).sum(axis=1))
        advantages = rewards + gamma * transitions @ values - values[:, None]
        return cls(policy, advantages, np.maximum(np.linalg.solve(system.T, start), 0))

    @property
    def weights(self) -> Array:
        """d: the visits, normalised."""
        return self.visits / (self.visits.sum() or 1)


class _Program:
    """The new policy as a variable, with its gain and its KL."""

    def __init__(self, mdp: MDP, policy: Any, kl: Divergence) -> None:
        if kl not in ("mean", "max"):
            raise ProgramError(f"kl must be 'mean' or 'max', got {kl!r}")
        self.surrogate = surrogate = Surrogate.of(mdp, policy)
        self.is_mean = kl == "mean"
        self.slopes = surrogate.visits[:, None] * np.where(mdp.available, surrogate.advantages, 0)
        self.scale = float(np.abs(self.slopes).max()) or 1.0
        self.new = cp.Variable(self.slopes.shape, nonneg=True)
        self.gain = cp.sum(cp.multiply(self.slopes / self.scale, self.new))
        by_state = cp.sum(cp.rel_entr(surrogate.policy, self.new), axis=1)
        self.kl = surrogate.weights @ by_state if self.is_mean else cp.max(by_state)
        self.available = mdp.available

    def maximise(self, objective: Any, *constraints: Any) -> SurrogateOptimum:
        is_policy = cp.sum(cp.multiply(self.available, self.new), axis=1) == 1
        solve(cp.Problem(cp.Maximize(objective), [is_policy, self.new <= 1, *constraints]))
        old, weights = self.surrogate.policy, self.surrogate.weights
        new = np.where(weights[:, None] > 0, np.maximum(self.new.value, 0) * self.available, old)
        new /= new.sum(axis=1, keepdims=True)
        by_state = rel_entr(old, new).sum(axis=1)
        kl = weights @ by_state if self.is_mean else by_state.max()
        return SurrogateOptimum(new, float((self.slopes * new).sum()), float(kl))


def constrained_surrogate(
    mdp: MDP, policy: Any, delta: float, kl: Divergence = "mean"
) -> SurrogateOptimum:
    """Maximise L(π') subject to E_d[KL(π‖π')] ≤ δ, or to max_s KL(π‖π') ≤ δ."""
    delta = require_positive("delta", delta)
    program = _Program(mdp, policy, kl)
    optimum = program.maximise(program.gain, program.kl <= delta)
    if not optimum.kl <= delta * (1 + TOLERANCE):
        raise ProgramError(
            f"the solver's policy has KL {optimum.kl:.3g}: delta = {delta:g} is too small for it"
        )
    return optimum


def penalised_surrogate(
    mdp: MDP, policy: Any, penalty: float, kl: Divergence = "max"
) -> SurrogateOptimum:
    """Maximise L(π') − penalty·max_s KL(π‖π'), or the same with E_d[KL]."""
    penalty = require_positive("penalty", penalty)
    program = _Program(mdp, policy, kl)
    optimum = program.maximise(program.gain - penalty / program.scale * program.kl)
    if not optimum.gain - penalty * optimum.kl >= -1e-8 * program.scale:
        raise ProgramError(
            f"the solver's policy is worse than the old one: penalty = {penalty:g} is too large"
        )
    return optimum
