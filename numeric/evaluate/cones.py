"""Split the values of some time symbols into cones, in each of which times are ordered.

In a cone every symbol again ranges over 0, 1, 2, ..., so a sum over it is a product of
geometric series.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cmp_to_key
from typing import NamedTuple, TypeVar

from .axes import Time, Unsupported

T = TypeVar("T")


class _Undecided(Exception):
    def __init__(self, time: Time) -> None:
        self.time = time


class Cone(NamedTuple):
    """The original symbols, in terms of the `gaps` that are still free."""

    gaps: tuple[str, ...]
    values: Mapping[str, Time]

    def time(self, time: Time) -> Time:
        return time.where(self.values)

    def _with(self, gap: str, value: Time) -> Cone:
        gaps = tuple(g for g in self.gaps if g != gap or gap in value.symbols)
        return Cone(gaps, {old: time.where({gap: value}) for old, time in self.values.items()})

    def halves(self, time: Time) -> tuple[Cone, Cone]:
        """Two cones that make up this one, each nearer to fixing the sign of a time."""
        (low, least), (high, most) = (f(time.terms, key=lambda t: t[1]) for f in (min, max))
        if least < 0 < most:
            both = Time.of(low).plus(Time.of(high))
            return self._with(high, both), self._with(low, both.plus(1))
        return self._with(high, Time(0)), self._with(high, Time.of(high).plus(1))


def never_negative(time: Time) -> bool:
    return time.constant >= 0 and all(multiple > 0 for _, multiple in time.terms)


def is_natural(time: Time) -> bool:
    """Whether a time is at least 0. If that varies, the cone at hand is split."""
    if never_negative(time):
        return True
    if never_negative(Time(-1).minus(time)):
        return False
    raise _Undecided(time)


def _compare(first: Time, second: Time) -> int:
    gap = second.minus(first)
    if never_negative(gap):
        return -1
    if never_negative(first.minus(second)):
        return 1
    raise _Undecided(gap)


def in_order(times: Iterable[Time]) -> list[Time]:
    """The distinct times, earliest first. If their order varies, the cone at hand is split."""
    return sorted(sorted(set(times)), key=cmp_to_key(_compare))


def over_cones(
    gaps: tuple[str, ...], work: Callable[[Cone], T], tries: Iterator[int]
) -> Iterator[T]:
    """Do some work on each of a set of cones that hold every value of the gaps once."""
    pending = [Cone(gaps, {gap: Time.of(gap) for gap in gaps})]
    while pending:
        if next(tries, None) is None:
            raise Unsupported("the times in a series can be ordered in too many ways")
        cone = pending.pop()
        try:
            yield work(cone)
        except _Undecided as undecided:
            pending.extend(cone.halves(undecided.time))
