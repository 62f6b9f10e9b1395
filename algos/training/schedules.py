"""Settings that change during a run. Any function from the step number to a value will do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from algos.training.errors import SettingError
from algos.training.settings import FRACTION, POSITIVE, UNIT, Interval

Schedule = float | Callable[[int], float]


@dataclass(frozen=True)
class LinearDecay:
    """From ``start`` to ``end`` over the first ``steps`` steps, then constant."""

    start: float
    end: float
    steps: float

    def __post_init__(self) -> None:
        POSITIVE.check("steps", self.steps)

    def __call__(self, step: Any) -> Any:
        done = np.minimum(step / self.steps, 1.0)
        return (1 - done) * self.start + done * self.end


@dataclass(frozen=True)
class PowerDecay:
    """start / (1 + step/scale)^power, which is Robbins–Monro for 1/2 < power ≤ 1."""

    start: float
    scale: float = 1.0
    power: float = 1.0

    def __post_init__(self) -> None:
        POSITIVE.check("scale", self.scale)
        POSITIVE.check("power", self.power)

    def __call__(self, step: Any) -> Any:
        return self.start / (1 + step / self.scale) ** self.power


@dataclass(frozen=True)
class PerVisit:
    """For tables: the nth update of an entry has step size start / n^power.

    The default is the sample mean. Bootstrapping methods do better with a power near 0.7.
    """

    power: float = 1.0
    start: float = 1.0

    def __post_init__(self) -> None:
        UNIT.check("power", self.power)
        FRACTION.check("start", self.start)


class Setting:
    """A constant or a schedule, each of whose values is checked against an interval."""

    def __init__(self, name: str, value: Schedule, interval: Interval) -> None:
        self.name, self.interval = name, interval
        self._schedule = value if callable(value) else None
        self._first = interval.check(name, value(0) if callable(value) else value)

    @property
    def constant(self) -> bool:
        return self._schedule is None

    def __call__(self, step: int) -> float:
        if self._schedule is None:
            return self._first
        value = self._schedule(step)
        if not 0 < value <= min(self.interval.high, 1e300):  # the usual case needs no more
            self._check(step, value)
        return value

    def block(self, start: int, count: int) -> NDArray[np.float64]:
        """The values at ``count`` steps from ``start``."""
        if self._schedule is None:
            return np.full(count, self._first)
        if isinstance(self._schedule, LinearDecay | PowerDecay):
            values = self._schedule(np.arange(start, start + count, dtype=float))
        else:
            values = np.fromiter(map(self._schedule, range(start, start + count)), float, count)
        for offset in np.flatnonzero(~self.interval.holds(values)):
            self._check(start + int(offset), values[offset])
        return values

    def _check(self, step: int, value: float) -> None:
        # A schedule may run down to 0 even where a constant 0 would be a mistake.
        if value != 0 and not self.interval.holds(value):
            raise SettingError(
                f"the schedule for {self.name} gave {value} at step {step}, outside {self.interval}"
            )
