"""The formulas of policy optimisation."""

from ..notation import Max, Min, sqrt
from ..terms import Term
from .rule import Algorithm, rule


@rule("gae-unbiased")
def gae_step(delta: Term, gamma: Term, lam: Term, next_advantage: Term) -> Term:
    """The generalised advantage, from the one that follows it."""
    return delta + gamma * lam * next_advantage


@rule("policy-gradient")
def gradient_term(weight: Term, score: Term, value: Term) -> Term:
    """What one state and action add to the policy gradient."""
    return weight * score * value


@rule("npg-step")
def npg_scale(delta: Term, curvature: Term) -> Term:
    """The length of the natural step F⁻¹g within xᵀFx ≤ δ, where the curvature is gᵀF⁻¹g."""
    return sqrt(delta / curvature)


@rule("npg-dual")
def npg_multiplier(delta: Term, curvature: Term) -> Term:
    """The Lagrange multiplier of xᵀFx ≤ δ, where the curvature is gᵀF⁻¹g."""
    return sqrt(curvature / (4 * delta))


@rule("trpo-bound-kl")
def trpo_penalty(epsilon: Term, gamma: Term, divergence: Term) -> Term:
    """The most by which J can fall short of the surrogate, where ε is max |A|."""
    return 4 * epsilon * gamma / (1 - gamma) ** 2 * divergence


@rule("ppo-clip-lower-bound")
def clipped_objective(ratio: Term, advantage: Term, epsilon: Term) -> Term:
    """PPO's pessimistic surrogate for one sample."""
    return Min(ratio * advantage, Min(Max(ratio, 1 - epsilon), 1 + epsilon) * advantage)


ALGORITHMS: tuple[Algorithm, ...] = ()
