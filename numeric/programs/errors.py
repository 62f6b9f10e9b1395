"""What the convex programs raise."""

import math
from numbers import Real


class ProgramError(ValueError):
    """A problem is malformed or unbounded, or the solver's answer failed its checks."""


def require_positive(name: str, value: object) -> float:
    """``value`` as a float, if it is a finite number above zero."""
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ProgramError(f"{name} must be a positive finite number, got {value!r}")
    return float(value)
