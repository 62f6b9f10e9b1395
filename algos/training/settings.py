"""Checks on the numbers that learners are given."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from numbers import Real
from typing import Any

from algos.training.errors import SettingError


@dataclass(frozen=True)
class Interval:
    """The values that a setting may take. Infinities and NaN are never among them."""

    low: float
    high: float = math.inf
    open_low: bool = False

    def __str__(self) -> str:
        right = "∞)" if self.high == math.inf else f"{self.high:g}]"
        return f"{'(' if self.open_low else '['}{self.low:g}, {right}"

    def holds(self, values: Any) -> Any:
        """Whether a number, or each entry of an array, lies inside."""
        above = values > self.low if self.open_low else values >= self.low
        return above & (values <= self.high) & (values < math.inf)

    def check(self, name: str, value: Any) -> float:
        """``value`` as a float, or an error that names the setting."""
        if not isinstance(value, Real) or not self.holds(value):
            raise SettingError(f"{name} must be a number in {self}, got {value!r}")
        return float(value)


UNIT = Interval(0, 1)
FRACTION = Interval(0, 1, open_low=True)
POSITIVE = Interval(0, open_low=True)


def whole_number(name: str, value: Any, least: int = 1) -> int:
    """``value`` as an int of at least ``least``; a float such as 1e6 will do."""
    if isinstance(value, bool) or not isinstance(value, Real) or value % 1 != 0 or value < least:
        raise SettingError(f"{name} must be a whole number of at least {least}, got {value!r}")
    return int(math.floor(value))  # noqa: RUF046 (a Real's floor need not be an int)


def one_of(name: str, value: Any, choices: Collection[str]) -> None:
    """Refuse a value that is not among ``choices``."""
    if not isinstance(value, str) or value not in choices:
        raise SettingError(f"{name} must be one of {', '.join(choices)}; got {value!r}")
