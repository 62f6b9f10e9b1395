"""Arithmetic without rounding, on arrays of the numbers in `scalars`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import numpy as np
from flint import ctx

from . import scalars
from .floats import Array, Floats
from .scalars import ONE, UNDEFINED, ZERO


def _each(function: Callable[..., Any], *arrays: Any) -> Array:
    return np.asarray(np.frompyfunc(function, len(arrays), 1)(*arrays), dtype=object)


class Exact(Floats):
    """A comparison that the intervals cannot decide is unknown, or a tie if `lenient`."""

    exact = True
    undefined: Any = UNDEFINED

    def __init__(self, lenient: bool = False) -> None:
        self.rigorous = not lenient
        self._gap = scalars.near_gap if lenient else scalars.gap

    @contextmanager
    def context(self) -> Iterator[None]:
        with super().context(), ctx.workprec(scalars.PRECISION):
            yield

    def shortened(self, x: Array) -> Array:
        return _each(scalars.shortened, x)

    def number(self, value: Fraction | int) -> Any:
        return scalars.rational(value)

    def array(self, values: Any) -> Array:
        return _each(scalars.rational, np.asarray(values, dtype=object))

    def is_undefined(self, x: Array) -> Array:
        return _each(lambda entry: entry is UNDEFINED, x).astype(bool)

    def is_zero(self, x: Array) -> Array:
        return _each(scalars.is_zero, x).astype(bool)

    def gap(self, x: Array, y: Array) -> Array:
        return _each(self._gap, x, y).astype(float)

    def div(self, x: Array, y: Array) -> Array:
        return _each(scalars.div, x, y)

    def exp(self, x: Array) -> Array:
        return _each(scalars.exp, x)

    def log(self, x: Array) -> Array:
        return _each(scalars.log, x)

    def sqrt(self, x: Array) -> Array:
        return _each(scalars.sqrt, x)

    def pow(self, x: Array, y: Array, whole: bool) -> Array:
        return _each(scalars.power, x, y, whole)

    def whole_power(self, x: Array, exponent: int) -> Array:
        return _each(scalars.whole_power, x, exponent)

    def relative_entropy(self, x: Array, y: Array) -> Array:
        return _each(scalars.relative_entropy, x, y)

    def max(self, x: Array, axis: int) -> Array:
        return np.frompyfunc(scalars.larger, 2, 1).reduce(x, axis)

    def geometric(self, x: Array) -> Array:
        converges = self.gap(np.abs(x), np.array(ONE)) > 0
        return np.where(converges, self.div(np.array(ONE), 1 - x), self.undefined)

    def inverse(self, matrices: Array) -> Array:
        return np.stack([_inverse(matrix) for matrix in matrices])

    def pinv(self, matrices: Array) -> Array:
        return np.stack([_pinv(matrix) for matrix in matrices])

    def least_squares(self, matrices: Array, vectors: Array) -> Array:
        """Intervals stand for their midpoints, so that the result is rational."""
        matrices, vectors = (_each(scalars.midpoint, x) for x in (matrices, vectors))
        return (self.pinv(matrices) * vectors[:, None]).sum(2)


def _echelon(matrix: Array, columns: int) -> tuple[Array, list[int]] | None:
    """The reduced echelon form and its pivots, or None if a pivot's sign cannot be decided."""
    rows, pivots = matrix.copy(), list[int]()
    if any(isinstance(entry, scalars.Special) for entry in rows.flat):
        return None
    for column in range(columns):
        top = len(pivots)
        signs = [abs(scalars.sign(entry)) for entry in rows[top:, column]]
        if 1 not in signs:
            if any(signs):
                return None
            continue
        found = top + signs.index(1)
        rows[[top, found]] = rows[[found, top]]
        pivot = rows[top] / rows[top, column]
        rows -= rows[:, column, None] * pivot
        rows[top] = pivot
        pivots.append(column)
    return rows, pivots


def _inverse(matrix: Array) -> Array:
    size = len(matrix)
    identity = np.where(np.eye(size, dtype=bool), ONE, ZERO)
    found = _echelon(np.hstack([matrix, identity]), size)
    if found is None or len(found[1]) < size:
        return np.full(matrix.shape, UNDEFINED)
    return found[0][:, size:]


def _pinv(matrix: Array) -> Array:
    """With M = CR of full rank, M⁺ = Rᵀ(CᵀMRᵀ)⁻¹Cᵀ."""
    found = _echelon(matrix, matrix.shape[1])
    if found is None or not found[1]:
        return np.full(matrix.T.shape, ZERO if found else UNDEFINED)
    left, right = matrix[:, found[1]].T, found[0][: len(found[1])].T
    return right @ _inverse(left @ matrix @ right) @ left


EXACT, LENIENT = Exact(), Exact(lenient=True)
