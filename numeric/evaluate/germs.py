"""Numbers that depend on an infinitesimal ε > 0, as the first terms of a Laurent series.

The sign of such a number is the sign that it has for all small enough ε, so one exact
evaluation settles a statement about a limit.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any

from flint import fmpq

from . import scalars
from .scalars import ONE, UNDEFINED, ZERO, Special, Varying

TERMS = 10
_EXACT = 10**6  # The order of a number with no remainder.


class Germ(Varying):
    """Σ terms[n]·εⁿ + O(ε^order)."""

    def __init__(self, terms: Mapping[int, Any], order: int = _EXACT) -> None:
        kept = {n: c for n, c in terms.items() if n < order and not c == 0}  # noqa: SIM201
        self.lowest = min(kept, default=order)
        if any(n >= self.lowest + TERMS for n in kept):
            order = self.lowest + TERMS
        self.terms = {n: c for n, c in kept.items() if n < order}
        self.order = _EXACT if order > _EXACT // 2 else order

    def sign(self) -> float:
        if not self.terms:
            return 0.0 if self.order == _EXACT else math.nan
        return scalars.sign(self.terms[self.lowest])

    def __add__(self, other: Any) -> Any:
        if isinstance(other, Special):
            return other
        if type(other) is fmpq and not other:
            return self
        other = _germ(other)
        powers = self.terms.keys() | other.terms.keys()
        terms = {n: self.terms.get(n, ZERO) + other.terms.get(n, ZERO) for n in powers}
        return Germ(terms, min(self.order, other.order))

    def __mul__(self, other: Any) -> Any:
        if isinstance(other, Special):
            return other * self
        if type(other) is fmpq:
            return (
                Germ({n: c * other for n, c in self.terms.items()}, self.order) if other else ZERO
            )
        other, terms = _germ(other), dict[int, Any]()
        order = min(self.order + other.lowest, other.order + self.lowest)
        for n, c in self.terms.items():
            for m, d in other.terms.items():
                if n + m < order:
                    terms[n + m] = terms.get(n + m, ZERO) + c * d
        return Germ(terms, order)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Germ:
        return self * -1

    def __sub__(self, other: Any) -> Any:
        return self + -other

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __abs__(self) -> Any:
        sign = self.sign()
        return Germ({}, self.lowest) if math.isnan(sign) else self * int(sign)

    def __truediv__(self, other: Any) -> Any:
        return self * (1 / other)

    def __rtruediv__(self, other: Any) -> Any:
        leading = Germ({-self.lowest: 1 / self.terms[self.lowest]})
        return self._relative()._series(lambda n: fmpq((-1) ** n)) * leading * other

    def _relative(self) -> Germ:
        """The x for which this number is its leading term times 1 + x."""
        low, leading = self.lowest, self.terms[self.lowest]
        terms = {n - low: c / leading for n, c in self.terms.items() if n > low}
        return Germ(terms, self.order - low)

    def _series(self, coefficient: Callable[[int], Any]) -> Germ:
        """A power series at this number, which tends to 0."""
        total, power = Germ({0: coefficient(0)}, min(TERMS * self.lowest, _EXACT)), self
        for n in range(1, TERMS):
            total, power = total + power * coefficient(n), power * self
        return total

    def exp(self) -> Any:
        if self.lowest < 0 or self.order <= 0:
            return UNDEFINED
        rest = Germ({n: c for n, c in self.terms.items() if n}, self.order)
        series = rest._series(lambda n: fmpq(1, math.factorial(n)))
        return series * scalars.exp(self.terms.get(0, ZERO))

    def log(self) -> Any:
        if self.lowest:
            return UNDEFINED
        series = self._relative()._series(lambda n: fmpq(-((-1) ** n), n) if n else ZERO)
        return series + scalars.log(self.terms[0])

    def sqrt(self) -> Any:
        if not self.terms or self.lowest % 2:
            return UNDEFINED if self.terms else ZERO
        root = Germ({self.lowest // 2: scalars.sqrt(self.terms[self.lowest])})
        return self._relative()._series(_half_choose) * root


def _half_choose(n: int) -> Any:
    return math.prod((fmpq(1 - 2 * k, 2 * k + 2) for k in range(n)), start=ONE)


def _germ(x: Any) -> Germ:
    return x if isinstance(x, Germ) else Germ({0: scalars.rational(x)})


EPSILON = Germ({1: ONE})
