"""Right functions in the usual signatures pass; planted slips fail, shrunk and named."""

import functools
import re

import numpy as np
import pytest

from rlproof import InputError
from rlproof.testing import assert_matches
from rlproof.testing.cases import Rollout, TrustRegion
from rlproof.testing.formulas import FORMULAS


def gae(rewards, values, next_values, terminated, truncated, gamma, lam, slip=""):
    advantages, running = np.zeros(len(rewards)), 0.0
    for t in reversed(range(len(rewards))):
        dead, over = terminated[t], terminated[t] or truncated[t]
        dead = {"L1": over, "alive": False, "both": dead and not truncated[t]}.get(slip, dead)
        over = {"L2": terminated[t], "uncut": False}.get(slip, over)
        following = values[t + 1] if slip == "reset" and t + 1 < len(values) else next_values[t]
        delta = rewards[t] + gamma * following * (not dead) - values[t]
        decay = {"no-gamma": lam, "no-lambda": gamma}.get(slip, gamma * lam)
        advantages[t] = running = delta + decay * running * (not over)
    return advantages + values if slip == "returns" else advantages


def one_flag(rewards, values, dones, gamma=0.99, gae_lambda=0.95):
    deltas = rewards + gamma * values[1:] * (1 - dones) - values[:-1]
    advantages, running = np.zeros_like(deltas), 0
    for t in reversed(range(len(rewards))):
        advantages[t] = running = deltas[t] + gamma * gae_lambda * (1 - dones[t]) * running
    return advantages


def on_lists(next_value, rewards, masks, values, gamma=0.99, tau=0.95):
    values = [*values, float(next_value)]
    return list(one_flag(np.array(rewards), np.array(values), 1 - np.array(masks), gamma, tau))


def flags_mark_starts(rewards, values, dones, next_value, next_done, gamma, lmbda):
    ends = np.append(dones[1:], next_done)
    advantages = one_flag(rewards, np.append(values, next_value), ends, gamma, lmbda)
    return advantages + values, advantages


def whole_episodes(r, v, d, discount, lambda_, /):
    assert len(v) == len(r)
    return one_flag(r, np.append(v, 0), d, discount, lambda_)


def batched(rewards, values, dones, gamma, lam):
    _, environments = rewards.shape
    columns = (
        one_flag(rewards[:, n], values[:, n], dones[:, n], gamma, lam) for n in range(environments)
    )
    return np.stack(list(columns), axis=1)


def returns(rewards, gamma):
    return [sum(gamma**k * r for k, r in enumerate(rewards[t:])) for t in range(len(rewards))]


def bootstrapped_returns(rewards, dones, last_value, gamma):
    answer = []
    for reward, done in zip(rewards[::-1], dones[::-1], strict=True):
        last_value = reward + (0 if done else gamma * last_value)
        answer.insert(0, last_value)
    return answer


def lambda_returns(rewards, values, dones, gamma, lam):
    return one_flag(rewards, values, dones, gamma, lam) + values[:-1]


def td_target(reward, next_value, terminated, gamma):
    return reward if terminated else reward + gamma * next_value


def sarsa(rewards, next_q, next_actions, dones, gamma):
    return rewards + gamma * next_q[np.arange(len(rewards)), next_actions] * (1 - dones)


def tabular_q_learning(Q, reward, next_state, done, gamma):
    return reward + (0 if done else gamma * max(Q[next_state]))


def npg(g, F, delta, factor=1):
    direction = np.linalg.solve(F, g)
    return np.sqrt(factor * delta / (g @ direction)) * direction


def matrix_free(grad, fvp, max_kl, damping=0.1):
    matrix = np.array([fvp(row) + damping * row for row in np.eye(len(grad))])
    return npg(grad, matrix, max_kl, factor=2)


@pytest.mark.parametrize(
    ("function", "formula"),
    [
        *(
            (f, "gae")
            for f in (gae, one_flag, on_lists, flags_mark_starts, whole_episodes, batched)
        ),
        (lambda rewBuf, b_v, d_flags, g, λ: one_flag(rewBuf, b_v, d_flags, g, λ), "gae"),
        (returns, "returns"),
        (lambda rewards, gamma: returns(rewards, gamma)[0], "returns"),
        (lambda rewards, gamma: {"returns": returns(rewards, gamma)}, "returns"),
        (lambda r, next_values, gamma: r + gamma * next_values.max(axis=1), "q_learning"),
        (lambda r, next_values, gamma: r + gamma * next_values, "q_learning"),
        (lambda theta, g, F, delta: theta + npg(g, F, delta), "npg"),
        (bootstrapped_returns, "returns"),
        (lambda_returns, "λ-returns"),
        (td_target, "td"),
        (sarsa, "sarsa"),
        (lambda r, next_q, done, gamma: r + gamma * next_q * (1 - done), "sarsa_target"),
        (tabular_q_learning, "q-learning"),
        (lambda rewards, next_q, discounts: rewards + discounts * next_q.max(1), "q_learning"),
        (npg, "npg_step"),
        (matrix_free, "npg"),
    ],
)
def test_right_functions_pass(function, formula):
    assert_matches(function, formula, cases=60)


def standardised(x):
    return (x - np.mean(x)) / (np.std(x) + 1e-8)


def failure(function, formula, **options):
    with pytest.raises(AssertionError) as caught:
        assert_matches(function, formula, **options)
    return str(caught.value)


@pytest.mark.parametrize(
    ("slip", "named", "steps"),
    [
        ("L1", "truncation is taken for termination", 1),
        ("L2", "leaks between episodes: it must stop at a truncated step", 2),
        ("uncut", "leaks between episodes: it must stop wherever", 2),
        ("alive", "a terminated step bootstraps", 1),
        ("both", "termination must win", 1),
        ("reset", "the next episode's first value", 2),
        ("no-gamma", "a γ is missing", 2),
        ("no-lambda", "λ is missing", 2),
        ("returns", "the values are not subtracted", 1),
    ],
)
def test_a_slip_in_gae_is_shrunk_and_named(slip, named, steps):
    message = failure(functools.partial(gae, slip=slip), "gae")
    assert named in message
    assert message.count("likely slip") == 1
    assert re.search(r"rewards +\[(.*)\]", message)[1].count(",") == steps - 1


@pytest.mark.parametrize(
    ("function", "formula", "named"),
    [
        pytest.param(functools.partial(npg, factor=2), "npg_step", "the half", id="P4"),
        (lambda g, F, max_kl: npg(g, F, max_kl), "npg_step", "2 is missing"),
        (lambda g, F, delta: npg(g, np.eye(len(g)), delta), "npg_step", "plain gradient"),
        (sarsa, "q_learning_target", "as Sarsa does"),
        (
            lambda rewards, next_q, gamma: rewards + gamma * next_q.max(),
            "q_learning_target",
            "whole batch",
        ),
        (
            lambda reward, next_value, terminated, truncated, gamma: td_target(
                reward, next_value, terminated or truncated, gamma
            ),
            "td_target",
            "truncation is taken for termination",
        ),
        (lambda rewards, dones, gamma: returns(rewards, gamma), "returns", "leaks"),
        (lambda rewards, gamma: returns(rewards, 0.99), "returns", "fixed at 0.99"),
        (lambda rewards, gamma: standardised(returns(rewards, gamma)), "returns", "normalised"),
        (lambda r, v, next_v, gamma: r + gamma * next_v - v, "td", "the value is subtracted"),
        (lambda rewards, gamma: rewards**2, "returns", "none of the usual slips"),
    ],
)
def test_other_slips_are_named(function, formula, named):
    assert named in failure(function, formula)


def test_two_slips_at_once_are_both_named():
    def both(g, F, delta):
        return -npg(g, F, delta, factor=2)

    message = failure(both, "npg_step")
    assert "the half" in message
    assert "sign" in message


def test_pytorch_functions_get_tensors():
    torch = pytest.importorskip("torch")

    def target(rewards, next_values, terminated, truncated, gamma, slip=False):
        over = torch.logical_or(terminated, truncated) if slip else terminated
        weight = torch.ones(1, requires_grad=True)
        return weight * rewards + gamma * (1 - over * 1.0) * next_values

    assert_matches(target, "td_target", cases=30)
    assert "truncation" in failure(functools.partial(target, slip=True), "td_target")


def test_the_references_give_known_values():
    flags = np.array([[False, False, True], [False, True, False]])
    numbers = np.array([[1, 1, 0], [1, 2, 100], [2, 4, 7]], float)
    rollout = Rollout(*numbers, *flags, np.zeros((3, 3)), np.zeros(3, int), 0.5, 0.5)
    formula = FORMULAS["gae"]
    assert formula.reference(formula.prepare(rollout)).tolist() == [1.25, 1, -100]
    problem = TrustRegion(np.array([3.0, 4.0]), np.zeros((2, 2)), 0.25)
    assert FORMULAS["npg_step"].reference(problem) == pytest.approx([0.3, 0.4])


def test_nan_a_crash_and_a_wrong_shape_all_fail():
    assert "nan" in failure(lambda rewards, gamma: rewards * np.nan, "returns")
    assert "right shape" in failure(lambda rewards, gamma: [0.0, 0.0], "returns")
    assert "IndexError" in failure(
        lambda rewards, gamma: np.array(returns(rewards, gamma)) + 0 * rewards[1], "returns"
    )


def test_unusual_names_and_built_in_constants_can_be_declared():
    def mine(payoffs):
        return returns(payoffs, 0.9)

    with pytest.raises(InputError, match="'payoffs' means"):
        assert_matches(mine, "returns")
    with pytest.raises(InputError, match="takes no gamma"):
        assert_matches(mine, "returns", arguments={"payoffs": "rewards"})
    assert_matches(mine, "returns", arguments={"payoffs": "rewards"}, gamma=0.9)
    assert failure(mine, "returns", arguments={"payoffs": "rewards"}, gamma=0.5)


def test_an_unknown_formula_gets_the_nearest():
    with pytest.raises(InputError, match="did you mean gae"):
        assert_matches(gae, "gea")
