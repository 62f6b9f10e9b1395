"""The verified formulas, as plain arithmetic for floats, arrays, tensors and Numba.

Generated from `derive.rules` by `python -m derive.codegen`. Do not edit.
"""

from typing import Any

# fmt: off


def backup(reward: Any, gamma: Any, next_value: Any) -> Any:
    """One step of reward, then the discounted value of what follows.

    Verified by `bellman-v`.
    """
    return reward + gamma * next_value


def epsilon_greedy(epsilon: Any, actions: Any, greedy: Any) -> Any:
    """An action's probability, given its share `greedy` of the greedy choice.

    Verified by `epsilon-greedy-distribution`.
    """
    return epsilon / actions + (1 - epsilon) * greedy


def span_bound(gamma: Any, residual: Any) -> Any:
    """How far V* lies from T*V, given the least or the greatest entry of T*V − V.

    Verified by `span-bounds`.
    """
    return gamma * residual / (1 - gamma)


def residual_bound(gamma: Any, residual: Any) -> Any:
    """How far V* can lie from V, given the largest absolute entry of T*V − V.

    Verified by `residual-bound`.
    """
    return residual / (1 - gamma)


def advantage(q: Any, v: Any) -> Any:
    """How much better an action is than the policy's average.

    Verified by `td-error-advantage`.
    """
    return q - v


def flow(start: Any, gamma: Any, inflow: Any) -> Any:
    """A state's discounted visits: those at the start, and those that flow in.

    Verified by `flow-equation`.
    """
    return start + gamma * inflow


def td_error(reward: Any, gamma: Any, next_value: Any, value: Any) -> Any:
    """The one-step target, less the current estimate.

    Verified by `td-error-advantage`.
    """
    return reward + gamma * next_value - value


def move_towards(estimate: Any, step_size: Any, target: Any) -> Any:
    """The estimate after a step towards the target.

    Verified by `mc-constant-step`.
    """
    return estimate + step_size * (target - estimate)


def running_mean(mean: Any, count: Any, sample: Any) -> Any:
    """The mean of `count` samples, from the last one and the mean of the others.

    Verified by `mc-incremental-mean`.
    """
    return mean + (sample - mean) / count


def importance_ratio(target: Any, behaviour: Any) -> Any:
    """The weight of an outcome drawn from the behaviour distribution.

    Verified by `importance-sampling`.
    """
    return target / behaviour


def lambda_return(reward: Any, gamma: Any, lam: Any, next_value: Any, next_return: Any) -> Any:
    """The λ-return, from the one that follows it.

    Verified by `lambda-return-limits`.
    """
    return reward + gamma * ((1 - lam) * next_value + lam * next_return)


def semi_gradient(target: Any, estimate: Any, gradient: Any) -> Any:
    """The direction that lowers the squared error, with the target held fixed.

    Verified by `value-gradient`.
    """
    return (target - estimate) * gradient


def gae_step(delta: Any, gamma: Any, lam: Any, next_advantage: Any) -> Any:
    """The generalised advantage, from the one that follows it.

    Verified by `gae-unbiased`.
    """
    return delta + gamma * lam * next_advantage


def gradient_term(weight: Any, score: Any, value: Any) -> Any:
    """What one state and action add to the policy gradient.

    Verified by `policy-gradient`.
    """
    return weight * score * value


def npg_scale(delta: Any, curvature: Any) -> Any:
    """The length of the natural step F⁻¹g within xᵀFx ≤ δ, where the curvature is gᵀF⁻¹g.

    Verified by `npg-step`.
    """
    return (delta / curvature) ** 0.5


def npg_multiplier(delta: Any, curvature: Any) -> Any:
    """The Lagrange multiplier of xᵀFx ≤ δ, where the curvature is gᵀF⁻¹g.

    Verified by `npg-dual`.
    """
    return (curvature / (4 * delta)) ** 0.5


def trpo_penalty(epsilon: Any, gamma: Any, divergence: Any) -> Any:
    """The most by which J can fall short of the surrogate, where ε is max |A|.

    Verified by `trpo-bound-kl`.
    """
    return 4 * epsilon * gamma / (1 - gamma) ** 2 * divergence


def clipped_objective(ratio: Any, advantage: Any, epsilon: Any) -> Any:
    """PPO's pessimistic surrogate for one sample.

    Verified by `ppo-clip-lower-bound`.
    """
    return (
        (ratio * advantage + ((ratio + (1 - epsilon) + abs(ratio - (1 - epsilon))) / 2 + (1 +
        epsilon) - abs((ratio + (1 - epsilon) + abs(ratio - (1 - epsilon))) / 2 - (1 + epsilon))) /
        2 * advantage - abs(ratio * advantage - ((ratio + (1 - epsilon) + abs(ratio - (1 -
        epsilon))) / 2 + (1 + epsilon) - abs((ratio + (1 - epsilon) + abs(ratio - (1 - epsilon))) /
        2 - (1 + epsilon))) / 2 * advantage)) / 2
    )
