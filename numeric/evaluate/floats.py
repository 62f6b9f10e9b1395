"""Arithmetic in floating point. NaN marks what is undefined, and near ties count as ties."""

from __future__ import annotations

from contextlib import AbstractContextManager
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
RELATIVE_TOLERANCE = 1e-9
ABSOLUTE_TOLERANCE = 1e-11
_SINGULAR = 1e-11


class Floats:
    """The operations that NumPy's own `+`, `-` and `*` do not cover."""

    exact = False
    rigorous = False  # Whether what is only sampled or approximate counts as unknown.
    undefined: Any = np.nan

    def context(self) -> AbstractContextManager[Any]:
        """The state that the operations need."""
        return np.errstate(all="ignore")

    def shortened(self, x: Array) -> Array:
        """The same numbers, in a form that cannot grow without bound."""
        return x

    def number(self, value: Fraction | int) -> Any:
        try:
            return float(value)
        except OverflowError:
            return np.nan

    def array(self, values: Any) -> Array:
        return np.asarray(values, dtype=float)

    def is_undefined(self, x: Array) -> Array:
        return np.isnan(x)

    def is_zero(self, x: Array) -> Array:
        return x == 0

    def gap(self, x: Array, y: Array) -> Array:
        """A float with the sign of y − x: 0 for a tie, and NaN if the sign is not known."""
        difference, scale = y - x, np.abs(x) + np.abs(y)
        tie = np.abs(difference) <= RELATIVE_TOLERANCE * scale + ABSOLUTE_TOLERANCE
        gap = np.where(tie, 0.0, difference / (1 + scale))
        infinite = np.isinf(scale)
        if infinite.any():
            gap = np.where(infinite, np.where(x == y, 0.0, np.sign(difference)), gap)
        return gap

    def div(self, x: Array, y: Array) -> Array:
        return x / (y if y.all() else np.where(y == 0, np.nan, y))

    def exp(self, x: Array) -> Array:
        return np.exp(np.where(x < 700, x, np.nan))

    def log(self, x: Array) -> Array:
        return np.log(np.where(x > 0, x, np.nan))

    def sqrt(self, x: Array) -> Array:
        return np.sqrt(np.where((x < 0) & (x > -1e-14), 0.0, x))

    def pow(self, x: Array, y: Array, whole: bool) -> Array:
        return np.where((x > 0) | (whole & ((x != 0) | (y >= 0))), x**y, np.nan)

    def whole_power(self, x: Array, exponent: int) -> Array:
        return x**exponent if exponent else np.where(np.isnan(x), np.nan, 1.0)

    def relative_entropy(self, x: Array, y: Array) -> Array:
        return np.where((x >= 0) & (y >= 0), np.where(x == 0, 0.0, x * np.log(x / y)), np.nan)

    def max(self, x: Array, axis: int) -> Array:
        return x.max(axis)

    def geometric(self, x: Array) -> Array:
        """1 + x + x² + ..."""
        return 1 / np.where(np.abs(x) < 1 - _SINGULAR, 1 - x, np.nan)

    def inverse(self, matrices: Array) -> Array:
        """The inverse of each matrix in a stack."""
        safe, finite = _finite(matrices)
        finite &= np.linalg.det(safe) != 0
        safe = np.where(finite[:, None, None], safe, np.eye(matrices.shape[-1]))
        inverses = np.linalg.inv(safe)
        largest = np.maximum(np.abs(safe).max((1, 2)), 1e-3)
        regular = finite & (np.abs(inverses).max((1, 2)) * largest < 1 / _SINGULAR)
        return np.where(regular[:, None, None], inverses, np.nan)

    def pinv(self, matrices: Array) -> Array:
        safe, finite = _finite(matrices)
        left, values, right = np.linalg.svd(safe, full_matrices=False)
        kept = values > _SINGULAR * np.maximum(values[:, :1], 1e-3)
        inverses = ((left * np.where(kept, 1 / values, 0.0)[:, None, :]) @ right).swapaxes(1, 2)
        return np.where(finite[:, None, None], inverses, np.nan)

    def least_squares(self, matrices: Array, vectors: Array) -> Array:
        """For each matrix M and vector y in a stack, a short x that brings Mx nearest to y."""
        safe, _ = _finite(matrices)
        turned, is_wide = safe.swapaxes(1, 2), safe.shape[1] <= safe.shape[2]
        gram = safe @ turned if is_wide else turned @ safe
        ridge = 1e-14 * np.trace(gram, 0, 1, 2) + 1e-18
        gram += np.eye(gram.shape[1]) * ridge[:, None, None]
        columns = vectors[:, :, None]
        found = np.linalg.solve(gram, columns if is_wide else turned @ columns)
        return (turned @ found if is_wide else found)[:, :, 0]


def _finite(matrices: Array) -> tuple[Array, Array]:
    finite = np.asarray((np.abs(matrices) < 1e100).all((1, 2)))
    return np.where(finite[:, None, None], matrices, 0.0), finite


FLOATS = Floats()
