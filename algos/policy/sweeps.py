"""The backward recursions of GAE and the λ-return, as loops that run interpreted or compiled.

Each series is flat, with ``width`` entries for each time step. Nothing here checks its input.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from algos.approximation import Array
from algos.formulas import gae_step, lambda_return, td_error

FORMULAS = (gae_step, lambda_return, td_error)


def advantages(
    out: Any,
    width: int,
    gamma: float,
    lam: float,
    terminated: Any,
    truncated: Any,
    rewards: Any,
    next_values: Any,
    values: Any,
) -> None:
    for i in range(len(out) - 1, -1, -1):
        error = td_error(rewards[i], gamma, 0.0 if terminated[i] else next_values[i], values[i])
        ends = terminated[i] or truncated[i] or i + width >= len(out)
        out[i] = error if ends else gae_step(error, gamma, lam, out[i + width])


def returns(
    out: Any,
    width: int,
    gamma: float,
    lam: float,
    terminated: Any,
    truncated: Any,
    rewards: Any,
    next_values: Any,
) -> None:
    for i in range(len(out) - 1, -1, -1):
        if terminated[i]:
            out[i] = rewards[i]
        elif truncated[i] or i + width >= len(out):
            out[i] = lambda_return(rewards[i], gamma, 0.0, next_values[i], 0.0)
        else:
            out[i] = lambda_return(rewards[i], gamma, lam, next_values[i], out[i + width])


def interpreted(sweep: Callable[..., None], gamma: float, lam: float, *series: Array) -> Array:
    """Run a sweep on lists. A trainer's batches are too short to repay loading Numba."""
    first = series[0]
    out, width = [0.0] * first.size, first[:1].size
    sweep(out, width, gamma, lam, *(part.ravel().tolist() for part in series))
    return np.array(out).reshape(first.shape)
