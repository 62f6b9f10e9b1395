"""The inner loop of tile coding. Learners ask for one point at a time, where NumPy is slow."""

import math

import numpy as np

from algos.approximation.protocol import Array
from numeric.compiled import compiled


@compiled
def tile_positions(points: Array, scales: Array, tiles: int, tilings: int, side: int) -> Array:
    """The tile of each point in each tiling. ``scales`` is ``_Box.scales``."""
    count, dimensions = points.shape
    positions = np.zeros((count, tilings), np.intp)
    for point in range(count):
        for tiling in range(tilings):
            positions[point, tiling] = tiling
        for axis in range(dimensions - 1, -1, -1):
            value = math.tanh(points[point, axis]) if scales[2, axis] else points[point, axis]
            unit = (value - scales[0, axis]) / scales[1, axis]
            place = tiles * (min(unit, 1 - 1e-12) if unit > 0 else 0.0)
            for tiling in range(tilings):
                shift = tiling * (2 * axis + 1) % tilings / tilings
                positions[point, tiling] = positions[point, tiling] * side + int(place + shift)
    return positions
