"""Checking the arrays that users pass."""

from typing import Any

import numpy as np

from algos.approximation import Array
from algos.training import SettingError


def finite_array(name: str, values: Any, *, ignore: Any = False) -> Array:
    """``values`` as floats, or an error that names the first bad entry outside ``ignore``."""
    array = float_array(name, values)
    bad = ~(np.isfinite(array) | ignore)
    if bad.any():
        place = np.argwhere(bad)[0].tolist()
        raise SettingError(f"{name}{place or ''} is {array[tuple(place)]}; it must be finite")
    return array


def float_array(name: str, values: Any) -> Array:
    try:
        return np.asarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise SettingError(f"{name} must be an array of numbers: {error}") from None
