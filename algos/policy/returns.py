"""Advantages and λ-returns of recorded steps. Time is axis 0; any further axes are a batch."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from algos.approximation import Array
from algos.policy import sweeps
from algos.policy.arrays import finite_array, float_array
from algos.training import UNIT, SettingError

MOST_INTERPRETED = 32  # entries: an example worked by hand should not wait for Numba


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
    series = {"rewards": rewards, "next_values": next_values, "values": values}
    return _sweep(sweeps.advantages, gamma, lam, terminated, truncated, series)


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
    series = {"rewards": rewards, "next_values": next_values}
    return _sweep(sweeps.returns, gamma, lam, terminated, truncated, series)


def _sweep(
    sweep: Callable[..., None],
    gamma: float,
    lam: float,
    terminated: Any,
    truncated: Any,
    series: dict[str, Any],
) -> Array:
    gamma, lam = UNIT.check("gamma", gamma), UNIT.check("lam", lam)
    rewards = series["rewards"] = float_array("rewards", series["rewards"])
    if rewards.ndim == 0:
        raise SettingError("rewards must have time as axis 0, but it is a single number")
    series = {name: _like(rewards, name, values) for name, values in series.items()}
    terminated = _flags(rewards, "terminated", terminated)
    arrays = terminated, _flags(rewards, "truncated", truncated), *series.values()
    if rewards.size <= MOST_INTERPRETED:
        out = sweeps.interpreted(sweep, gamma, lam, *arrays)
    else:
        out, flat = np.empty(rewards.shape), [array.ravel() for array in arrays]
        _compiled(sweep)(out.ravel(), out.size // len(out), gamma, lam, *flat)
    # Every entry that counts reaches the result, so one look at it stands for a look at them all.
    if not np.isfinite(out).all():
        for name, values in series.items():
            finite_array(name, values, ignore=name == "next_values" and terminated)
        raise SettingError("the rewards and values are so large that their sums overflow")
    return out


@cache
def _compiled(sweep: Callable[..., None]) -> Any:
    from algos.learning.jit import cached, inlined

    for formula in sweeps.FORMULAS:
        inlined(formula)
    return cached(sweep)


def _like(rewards: Array, name: str, values: Any) -> Array:
    array = float_array(name, values)
    if array.shape != rewards.shape:
        raise SettingError(f"{name} has shape {array.shape}, but rewards has shape {rewards.shape}")
    return array


def _flags(rewards: Array, name: str, values: Any) -> Array:
    if isinstance(values, np.ndarray) and values.dtype == bool and values.shape == rewards.shape:
        return values
    flags = _like(rewards, name, values)
    if not ((flags == 0) | (flags == 1)).all():
        raise SettingError(f"{name} must hold only True and False, or 1 and 0")
    return flags == 1
