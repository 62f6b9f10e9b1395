"""The formulas of policy optimisation."""

from ..notation import Max, Min, sqrt
from ..terms import Term, lift
from .learning import lambda_return, move_towards, semi_gradient, td_error
from .planning import advantage, backup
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
    return lift(4) * epsilon * gamma / (1 - gamma) ** 2 * divergence


@rule("ppo-clip-lower-bound")
def clipped_objective(ratio: Term, advantage: Term, epsilon: Term) -> Term:
    """PPO's pessimistic surrogate for one sample."""
    return Min(ratio * advantage, Min(Max(ratio, 1 - epsilon), 1 + epsilon) * advantage)


_CRITIC = (move_towards, semi_gradient)
_ADVANTAGE_ESTIMATE = (td_error, gae_step, *_CRITIC)

ALGORITHMS: tuple[Algorithm, ...] = (
    Algorithm(
        "policy_gradient",
        summary="The exact gradient of J for a tabular softmax policy: ρ(s)π(a|s)A(s,a).",
        rules=(gradient_term, advantage),
        rests_on=(
            "policy-gradient",
            "softmax-policy-gradient",
            "policy-gradient-average-reward",
            "visitation-finite-horizon",
        ),
    ),
    Algorithm(
        "finite_difference_gradient",
        summary="Estimate each entry of the gradient by (J(θ + h·e_k) − J(θ))/h.",
        rules=(),
        rests_on=("finite-difference-gradient",),
    ),
    Algorithm(
        "policy_gradient_ascent",
        summary="θ += α∇J, with the exact gradient of the return or of the average reward.",
        rules=(gradient_term, advantage, npg_scale),
        rests_on=(
            "policy-gradient",
            "policy-gradient-average-reward",
            "vanilla-gradient-step",
            "policy-gradient-converges",
        ),
    ),
    Algorithm(
        "reinforce",
        summary="θ += αγ^t ψ(G − B(s)) over whole episodes, with or without a baseline B.",
        rules=(gradient_term, lambda_return, advantage, *_CRITIC),
        rests_on=(
            "policy-gradient-trajectory",
            "baseline-zero-mean",
            "policy-gradient-converges",
            "baseline-usually-helps",
        ),
    ),
    Algorithm(
        "actor_critic",
        summary="θ += αγ^t ψ Q_w(s,a), with Q_w learnt by Expected Sarsa.",
        rules=(gradient_term, backup, *_CRITIC),
        rests_on=("policy-gradient", "actor-critic-bias", "critic-variance", "bellman-q"),
    ),
    Algorithm(
        "compatible_actor_critic",
        summary="θ += αγ^t ψ Q_w, where Q_w = ψᵀw is fitted by least squares.",
        rules=(gradient_term, *_ADVANTAGE_ESTIMATE),
        rests_on=("actor-critic-bias", "compatible-approximation", "baseline-zero-mean"),
    ),
    Algorithm(
        "advantage_actor_critic",
        summary="θ += αγ^t ψ(Q̂(s,a) − V̂(s)).",
        rules=(gradient_term, advantage, backup, *_CRITIC),
        rests_on=("policy-gradient-advantage", "actor-critic-bias", "bellman-q"),
    ),
    Algorithm(
        "td_actor_critic",
        summary="θ += αγ^t ψδ, where δ is the TD error of a learnt V.",
        rules=(gradient_term, *_ADVANTAGE_ESTIMATE),
        rests_on=("policy-gradient-advantage", "td-error-advantage", "td-error-policy-gradient"),
    ),
    Algorithm(
        "trpo_penalty",
        summary="Maximise the surrogate less its proved penalty, which never lowers J.",
        rules=(trpo_penalty, advantage, gradient_term),
        rests_on=("trpo-bound-kl", "trpo-monotonic", "trpo-penalty-small-step"),
    ),
    Algorithm(
        "trpo",
        summary="Maximise the surrogate within a mean or max KL; neither is proved monotonic.",
        rules=(gradient_term, npg_scale, advantage, *_ADVANTAGE_ESTIMATE),
        rests_on=(
            "performance-difference",
            "surrogate-first-order",
            "mean-kl-relaxation",
            "kl-hessian-fisher",
            "npg-step-half",
            "gae-unbiased",
        ),
    ),
    Algorithm(
        "npg_step",
        summary="The x that maximises gᵀx subject to xᵀFx ≤ δ: √(δ/gᵀF⁺g)·F⁺g.",
        rules=(npg_scale,),
        rests_on=("npg-dual", "npg-step", "npg-step-singular"),
    ),
    Algorithm(
        "natural_policy_gradient",
        summary="θ += √(δ/gᵀF⁺g)·F⁺g, with δ twice the mean KL allowed.",
        rules=(npg_scale, gradient_term, advantage, *_ADVANTAGE_ESTIMATE),
        rests_on=(
            "kl-hessian-fisher",
            "npg-dual",
            "npg-step",
            "npg-step-half",
            "npg-step-singular",
            "softmax-natural-gradient",
        ),
    ),
    Algorithm(
        "sample_visitation",
        summary="Draw from d: follow π, and stop with probability 1−γ or at a uniform step.",
        rules=(),
        rests_on=("visitation-sampling", "visitation-expectation", "visitation-finite-horizon"),
    ),
    Algorithm(
        "gae",
        summary="Advantages as sums of TD errors with weights (γλ)^k.",
        rules=(td_error, gae_step),
        rests_on=("gae-unbiased", "td-error-advantage"),
    ),
    Algorithm(
        "lambda_returns",
        summary="λ-returns, computed backwards from the end of each episode.",
        rules=(lambda_return,),
        rests_on=("lambda-return-limits", "lambda-weights"),
    ),
    Algorithm(
        "ppo",
        summary="Climb a clipped, pessimistic surrogate for several passes over each batch.",
        rules=(clipped_objective, gradient_term, *_ADVANTAGE_ESTIMATE),
        rests_on=("ppo-clip-lower-bound", "surrogate-first-order", "gae-unbiased"),
    ),
)
