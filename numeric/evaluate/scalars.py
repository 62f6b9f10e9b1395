"""Numbers without rounding: rationals, intervals where logs and roots occur, and ±∞."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from flint import arb, fmpq

from .limits import EXACT_BITS

PRECISION = 256  # Bits in an interval's midpoint.
ZERO, ONE = fmpq(0), fmpq(1)


class Special:
    """+∞ or −∞ by its sign, or with no sign the undefined number, which absorbs everything."""

    def __init__(self, sign: float) -> None:
        self.sign = sign

    def __add__(self, other: Any) -> Special:
        return UNDEFINED if isinstance(other, Special) and other is not self else self

    def __mul__(self, other: Any) -> Special:
        return _BY_SIGN.get(self.sign * sign(other), UNDEFINED)

    def __neg__(self) -> Special:
        return _BY_SIGN.get(-self.sign, UNDEFINED)

    def __abs__(self) -> Special:
        return _BY_SIGN.get(abs(self.sign), UNDEFINED)

    def __sub__(self, other: Any) -> Special:
        return self + -other

    def __rsub__(self, other: Any) -> Special:
        return -self + other

    __radd__, __rmul__ = __add__, __mul__

    def __float__(self) -> float:
        return self.sign * math.inf

    def __repr__(self) -> str:
        return "undefined" if self is UNDEFINED else str(float(self))


class Varying:
    """A kind of number that works out its own sign, exponential, logarithm and root."""

    sign: Callable[[], float]
    exp: Callable[[], Any]
    log: Callable[[], Any]
    sqrt: Callable[[], Any]


UNDEFINED = Special(math.nan)
_BY_SIGN = {1.0: Special(1.0), -1.0: Special(-1.0)}
INFINITY = _BY_SIGN[1.0]


def rational(value: Any) -> Any:
    """An integer, a fraction, a string such as "1/3" or a float as an exact number."""
    if isinstance(value, fmpq | arb | Special | Varying):
        return value
    if isinstance(value, float) and not math.isfinite(value):
        return UNDEFINED if math.isnan(value) else _BY_SIGN[math.copysign(1, value)]
    fraction = Fraction(value)
    return fmpq(int(fraction.numerator), int(fraction.denominator))


def shortened(x: Any) -> Any:
    return arb(x) if type(x) is fmpq and x.height_bits() > EXACT_BITS else x


def midpoint(x: Any) -> Any:
    if isinstance(x, arb):
        return x.mid().fmpq() if abs(x) < 1e100 and not abs(x) < 1e-100 else ZERO
    return x


def sign(x: Any) -> float:
    """1, 0 or −1, or NaN for an undefined number or an interval around 0."""
    if isinstance(x, Special):
        return x.sign
    if isinstance(x, Varying):
        return x.sign()
    return 1.0 if x > 0 else -1.0 if x < 0 else 0.0 if x == 0 else math.nan


def is_zero(x: Any) -> bool:
    return sign(x) == 0


def gap(x: Any, y: Any) -> float:
    """The sign of y − x."""
    return 0.0 if x is y and x is not UNDEFINED else sign(y - x)  # One object is one number.


def near_gap(x: Any, y: Any) -> float:
    """The sign of y − x, where numbers that agree to about 25 digits tie."""
    sign = gap(x, y)
    if not (isinstance(x, fmpq | arb) and isinstance(y, fmpq | arb)):
        return sign
    scale = abs(x) + abs(y) + math.isnan(sign)
    return 0.0 if abs(y - x) * 10**25 < scale else sign


def div(x: Any, y: Any) -> Any:
    if isinstance(y, Special):
        return UNDEFINED if isinstance(x, Special) or y is UNDEFINED else ZERO
    if abs(sign(y)) != 1:
        return UNDEFINED
    return x * y if isinstance(x, Special) else x / y


def exp(x: Any) -> Any:
    if isinstance(x, Special):
        return ZERO if x.sign < 0 else x
    if isinstance(x, Varying):
        return x.exp()
    return ONE if x == 0 else arb(x).exp() if abs(x) < 10**6 else UNDEFINED


def log(x: Any) -> Any:
    if sign(x) != 1:
        return UNDEFINED
    if isinstance(x, Varying):
        return x.log()
    return x if x is INFINITY else ZERO if x == 1 else arb(x).log()


def sqrt(x: Any) -> Any:
    if not sign(x) >= 0:
        return UNDEFINED
    if isinstance(x, Varying):
        return x.sqrt()
    if isinstance(x, fmpq) and x.p.is_square() and x.q.is_square():
        return fmpq(x.p.isqrt(), x.q.isqrt())
    return x if x is INFINITY else arb(x).sqrt()


def whole_power(x: Any, exponent: int) -> Any:
    if exponent < 0:
        return div(ONE, whole_power(x, -exponent))
    if not exponent:
        return x if x is UNDEFINED else ONE
    half = whole_power(x, exponent // 2)
    return shortened(half * half * x if exponent % 2 else half * half)


def power(x: Any, y: Any, whole: bool) -> Any:
    if not whole and sign(x) != 1:
        return UNDEFINED
    if isinstance(y, fmpq) and y.q == 1 and abs(y) < 10**4:
        return whole_power(x, int(y.p))
    return exp(y * log(x))


def relative_entropy(x: Any, y: Any) -> Any:
    if not (sign(x) >= 0 and sign(y) >= 0):
        return UNDEFINED
    return ZERO if is_zero(x) else INFINITY if is_zero(y) else x * log(div(x, y))


def larger(x: Any, y: Any) -> Any:
    order = gap(x, y)
    if math.isnan(order):
        return (x + y + abs(x - y)) * fmpq(1, 2)
    return y if order > 0 else x


def written(x: Any) -> str:
    """A rational as "1/3"; an interval by the leading digits that are certain, then "…"."""
    if not isinstance(x, arb):
        return str(x)
    if x.contains(0):
        return "0" if x == 0 else "0.000000…" if abs(x) < 1e-6 else str(x)
    exponent = int((abs(x).mid().log() / arb(10).log()).mid().floor().unique_fmpz())
    if abs(exponent) > 12:
        return f"{written(x / arb(10) ** exponent)}×10^{exponent}"
    places = max(6, 5 - exponent)
    scaled = abs(x) * 10**places + arb(10) ** -30  # So that 2 ± ε does not read 1.999999…
    digits = str(scaled.mid().floor().unique_fmpz()).zfill(places + 1)
    return f"{'-' if x < 0 else ''}{digits[:-places]}.{digits[-places:]}…"
