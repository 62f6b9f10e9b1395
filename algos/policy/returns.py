"""Advantages and λ-returns of recorded steps. Time is axis 0; any further axes are a batch."""

from collections.abc import Callable
from typing import Any

import numpy as np

from algos import formulas
from algos.approximation import Array
from algos.policy.arrays import finite_array, float_array
from algos.training import UNIT, SettingError


def gae(
    rewards: Any,
    values: Any,
    next_values: Any,
    terminated: Any,
    truncated: Any,
    gamma: float = 0.99,
    lam: float = 0.95,
) -> Array:
    """Generalised advantage estimates A_t = δ_t + γλA_{t+1}, shaped like ``rewards``.

    ``next_values[t]`` is the value of the state that step t led to, before any reset. It counts
    as 0 where ``terminated``, and is kept where only ``truncated``. Either flag stops the sum.
    """
    gamma, lam = UNIT.check("gamma", gamma), UNIT.check("lam", lam)
    rewards, next_values, ended = _steps(rewards, next_values, terminated, truncated)
    values = finite_array("values", _like(rewards, "values", values))
    errors = formulas.td_error(rewards, gamma, next_values, values)
    return _backwards(
        lambda later, error, decay: formulas.gae_step(error, gamma, decay, later),
        errors,
        lam * ~ended,
    )


def lambda_returns(
    rewards: Any,
    next_values: Any,
    terminated: Any,
    truncated: Any,
    gamma: float = 0.99,
    lam: float = 0.95,
) -> Array:
    """G_t = r_t + γ((1−λ)V(s_{t+1}) + λG_{t+1}), which is ``gae`` plus the values.

    The arguments are those of ``gae``. The last step, like a truncated one, uses its next value.
    """
    gamma, lam = UNIT.check("gamma", gamma), UNIT.check("lam", lam)
    rewards, next_values, ended = _steps(rewards, next_values, terminated, truncated)
    return _backwards(
        lambda later, reward, decay, value: formulas.lambda_return(
            reward, gamma, decay, value, later
        ),
        rewards,
        lam * ~ended,
        next_values,
    )


def _backwards(rule: Callable[..., Any], *series: Array) -> Array:
    """Apply ``rule(its result at t + 1, *series at t)`` from the last step to the first."""
    shape = series[0].shape
    if series[0].size == shape[0]:  # one trajectory: Python's floats beat NumPy's scalars
        rows: list[Any] = [part.reshape(-1)[::-1].tolist() for part in series]
    else:
        rows = [part[::-1] for part in series]
    later = 0.0
    results = [later := rule(later, *step) for step in zip(*rows, strict=True)]
    return np.array(results[::-1], dtype=float).reshape(shape)


def _steps(
    rewards: Any, next_values: Any, terminated: Any, truncated: Any
) -> tuple[Array, Array, Array]:
    """The rewards, the values to bootstrap from, and where a sum over time must stop."""
    rewards = finite_array("rewards", rewards)
    if rewards.ndim == 0:
        raise SettingError("rewards must have time as axis 0, but it is a single number")
    terminated = _flags(rewards, "terminated", terminated)
    ended = terminated | _flags(rewards, "truncated", truncated)
    ended[-1:] = True
    next_values = _like(rewards, "next_values", next_values)
    finite_array("next_values", next_values, ignore=terminated)
    return rewards, np.where(terminated, 0.0, next_values), ended


def _like(rewards: Array, name: str, values: Any) -> Array:
    array = float_array(name, values)
    if array.shape != rewards.shape:
        raise SettingError(f"{name} has shape {array.shape}, but rewards has shape {rewards.shape}")
    return array


def _flags(rewards: Array, name: str, values: Any) -> Array:
    flags = _like(rewards, name, values)
    if not ((flags == 0) | (flags == 1)).all():
        raise SettingError(f"{name} must hold only True and False, or 1 and 0")
    return flags == 1
