"""Checking the parameters that a user hands to an approximator."""

from typing import Any

import numpy as np

from algos.approximation.protocol import Array
from algos.training import SettingError


def flat_copy(parameters: Any, size: int, dtype: Any = np.float64) -> Array:
    """A fresh vector of ``size`` finite numbers; zeros for None, and a number fills it."""
    flat = np.array(0.0 if parameters is None else parameters, dtype=dtype, order="C")
    flat = np.full(size, flat) if flat.ndim == 0 else flat.reshape(-1)
    if flat.size != size:
        raise SettingError(f"expected {size} parameters, got {flat.size}")
    if not np.isfinite(flat).all():
        place = int(np.argmin(np.isfinite(flat)))
        raise SettingError(f"parameter {place} is {flat[place]}; all must be finite")
    return flat
