"""The axes of a table, and times that are linear in the variables of enclosing series."""

from __future__ import annotations

from collections.abc import Container, Mapping
from functools import cache
from itertools import count
from typing import NamedTuple


class Unsupported(ValueError):
    """A term is in the language, but the evaluator has no way to compute it."""


class Time(NamedTuple):
    """`constant` plus a multiple of each symbol. Symbols range over 0, 1, 2, ..."""

    constant: int
    terms: tuple[tuple[str, int], ...] = ()

    @staticmethod
    def of(symbol: str) -> Time:
        return Time(0, ((symbol, 1),))

    @property
    def symbols(self) -> frozenset[str]:
        return frozenset(symbol for symbol, _ in self.terms)

    def plus(self, other: Time | int, times: int = 1) -> Time:
        if isinstance(other, int):
            return Time(self.constant + times * other, self.terms)
        terms = dict(self.terms)
        for symbol, multiple in other.terms:
            terms[symbol] = terms.get(symbol, 0) + times * multiple
        kept = tuple(sorted(term for term in terms.items() if term[1]))
        return Time(self.constant + times * other.constant, kept)

    def minus(self, other: Time | int) -> Time:
        return self.plus(other, -1)

    def where(self, values: Mapping[str, Time]) -> Time:
        result = Time(self.constant)
        for symbol, multiple in self.terms:
            result = result.plus(values.get(symbol) or Time.of(symbol), multiple)
        return result


class Maps(NamedTuple):
    """The set of all maps from the product of `domain` to `values`."""

    domain: tuple[str, ...]
    values: str | int


Over = str | int | Maps  # A set's name, a fixed size, or a set of maps.
CLOCK = "period"  # The positions of the free sequences, which are eventually periodic.


class Axis(str):
    """A named dimension. That of a path's entry has the path's `chain` and a `time`."""

    over: Over
    chain: str | None
    time: Time
    is_action: bool
    names: frozenset[str]


@cache
def axis(over: Over, label: str | int) -> Axis:
    made = Axis(f"{over}:{label}")
    made.over, made.chain, made.names = over, None, frozenset()
    return made


@cache
def path_axis(over: Over, chain: str, time: Time, is_action: bool = False) -> Axis:
    made = Axis(f"{over}:{chain}{'a' if is_action else 's'}{tuple(time)}")
    made.over, made.chain, made.time, made.is_action = over, chain, time, is_action
    made.names = time.symbols if chain == CLOCK else time.symbols | {chain}
    return made


def fresh_axis(over: Over, taken: Container[str]) -> Axis:
    return next(made for n in count() if (made := axis(over, n)) not in taken)


def fresh_name(prefix: str, taken: Container[str]) -> str:
    return next(name for n in count() if (name := f"{prefix}{n}") not in taken)


def matrix_axes(over: Over) -> tuple[Axis, Axis]:
    """The rows and the columns of a square matrix."""
    return axis(over, "from"), axis(over, "to")
