"""Features of points in a box: tiles, cosines and wavelets."""

from functools import cache, reduce
from itertools import product
from typing import Any

import numpy as np

from algos.approximation.linear import Active
from algos.approximation.protocol import Array
from algos.training import SettingError, whole_number
from algos.training.limits import BASIS_FEATURES

_UNBOUNDED = 1e30  # Gymnasium often writes an infinite bound as the largest float32


class _Box:
    """Maps inputs to [0, 1): linearly between finite bounds, and by tanh where one is infinite."""

    def __init__(self, low: Any, high: Any) -> None:
        try:
            low, high = np.broadcast_arrays(np.ravel(low).astype(float), np.ravel(high))
        except ValueError:
            raise SettingError(f"the bounds {low} and {high} differ in length") from None
        if not np.all(low < high):
            raise SettingError(f"each low bound must lie below its high one; got {low} and {high}")
        self.dimensions = len(low)
        self._open = np.flatnonzero((low < -_UNBOUNDED) | (high > _UNBOUNDED))
        self._low, high = low.copy(), high.astype(float)
        self._low[self._open], high[self._open] = -1, 1
        self._width = high - self._low
        self.scales = np.array([self._low, self._width, np.isin(range(len(low)), self._open)])

    def points(self, inputs: Any) -> Array:
        points = np.array(inputs, dtype=float, order="C").reshape(len(inputs), -1)
        if points.shape[1] != self.dimensions:
            raise SettingError(
                f"these features take a batch of {self.dimensions} numbers each, "
                f"got shape {np.shape(inputs)}"
            )
        return points

    def unit(self, inputs: Any) -> Array:
        points = self.points(inputs)
        if self._open.size:
            points[:, self._open] = np.tanh(points[:, self._open])
        return np.minimum(np.maximum((points - self._low) / self._width, 0.0), 1 - 1e-12)


def _within_limit(size: int) -> int:
    if size > BASIS_FEATURES:
        raise SettingError(
            f"that makes {size:,} features, and the limit is {BASIS_FEATURES:,}; "
            "use fewer along each dimension, or a Network"
        )
    return size


class TileCoding(_Box):
    """``tilings`` grids of ``tiles`` cells a side, each shifted by a fraction of a cell.

    The shifts are in the ratio 1 : 3 : 5 : … across dimensions, which avoids diagonal artefacts.
    One tiling is plain state aggregation.
    """

    def __init__(self, low: Any, high: Any, tiles: int = 8, tilings: int = 8) -> None:
        super().__init__(low, high)
        self.tiles, self.tilings = whole_number("tiles", tiles), whole_number("tilings", tilings)
        self._side = self.tiles + (self.tilings > 1)  # a shifted grid needs one more cell
        self.size = _within_limit(self.tilings * self._side**self.dimensions)

    def __call__(self, inputs: Any) -> Active:
        shape = self.tiles, self.tilings, self._side
        return Active(_tiler()(self.points(inputs), self.scales, *shape))


@cache
def _tiler() -> Any:
    from algos.approximation.tiling import tile_positions  # only tiles need Numba

    return tile_positions


class FourierBasis(_Box):
    """cos(π cᵀx) for each vector c of whole numbers from 0 to ``order``.

    Each is divided by ‖c‖, so that one step size suits low and high frequencies alike.
    """

    def __init__(self, low: Any, high: Any, order: int = 3) -> None:
        super().__init__(low, high)
        self.order = whole_number("order", order, least=0)
        self.size = _within_limit((self.order + 1) ** self.dimensions)
        waves = np.array(list(product(range(self.order + 1), repeat=self.dimensions)))
        self._frequencies = np.pi * waves.T
        self._amplitudes = 1 / np.maximum(np.linalg.norm(waves, axis=1), 1)

    def __call__(self, inputs: Any) -> Array:
        return np.cos(self.unit(inputs) @ self._frequencies) * self._amplitudes


class WaveletBasis(_Box):
    """Products of Haar wavelets, which span every function on 2^``levels`` cells a side."""

    def __init__(self, low: Any, high: Any, levels: int = 3) -> None:
        super().__init__(low, high)
        self.levels = whole_number("levels", levels, least=0)
        self.size = _within_limit(2 ** (min(self.levels, 64) * self.dimensions))

    def __call__(self, inputs: Any) -> Array:
        return reduce(_row_products, map(self._along_axis, self.unit(inputs).T))

    def _along_axis(self, positions: Array) -> Array:
        features = np.zeros((len(positions), 2**self.levels))
        features[:, 0] = 1
        counts = 2 ** np.arange(self.levels)  # wavelets at each level
        halves = (positions[:, None] * 2 * counts).astype(np.intp)
        np.put_along_axis(features, counts + halves // 2, 1 - 2 * (halves % 2), axis=1)
        return features


def _row_products(left: Array, right: Array) -> Array:
    return (left[:, :, None] * right[:, None, :]).reshape(len(left), -1)
