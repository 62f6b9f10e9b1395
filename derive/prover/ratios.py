"""Rational functions with rational coefficients, in lowest terms."""

from __future__ import annotations

from typing import Any


class Ratio:
    """A quotient of two of FLINT's polynomials."""

    __slots__ = ("bottom", "top")

    def __init__(self, top: Any, bottom: Any) -> None:
        if not bottom.is_one():
            common = top.gcd(bottom)
            common *= (bottom / common).leading_coefficient()
            top, bottom = top / common, bottom / common
        self.top, self.bottom = top, bottom

    def __bool__(self) -> bool:
        return not self.top.is_zero()

    def __neg__(self) -> Ratio:
        return Ratio(-self.top, self.bottom)

    def __add__(self, other: Ratio) -> Ratio:
        return Ratio(self.top * other.bottom + other.top * self.bottom, self.bottom * other.bottom)

    def __sub__(self, other: Ratio) -> Ratio:
        return self + -other

    def __mul__(self, other: Ratio) -> Ratio:
        return Ratio(self.top * other.top, self.bottom * other.bottom)

    def __truediv__(self, other: Ratio) -> Ratio:
        return Ratio(self.top * other.bottom, self.bottom * other.top)

    def factors(self) -> tuple[Any, list[tuple[Any, int]]]:
        """A number, and irreducible polynomials with exponents that may be negative."""
        (above, tops), (below, bottoms) = self.top.factor(), self.bottom.factor()
        return above / below, [*tops, *((factor, -power) for factor, power in bottoms)]
