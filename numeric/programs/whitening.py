"""Coordinates in which a positive semidefinite F becomes the identity. Needs no cvxpy.

A Fisher matrix is usually singular, its entries span many orders of magnitude (rare states, rare
actions), and rounding can leave it slightly indefinite. So each diagonal block is scaled to a unit
diagonal before its rank is judged, and the rounding seen in it sets the tolerances.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from numeric.programs.errors import ProgramError

Array = NDArray[np.float64]

ROUNDING_LIMIT = 1e-4  # relative asymmetry or negative curvature past this is not rounding
RANGE_SLACK = 1e-7  # a relative part of g outside the range of F below this is rounding
LARGEST_BLOCK = 10_000  # rows of a sparse F that may be coupled: each block is made dense


class _Block(NamedTuple):
    rows: NDArray[np.intp]
    basis: Array  # W, with WᵀFW = I
    null: Array  # an orthonormal basis of the null space
    gradient: Array  # Wᵀg
    in_range: bool


class Whitened:
    """max gᵀx subject to xᵀFx ≤ δ, rewritten as max ``gradient``ᵀy subject to |y|² ≤ δ.

    If ``in_range`` is false, g has a part along which F is flat, and ``gradient`` omits that part.
    """

    def __init__(self, g: Any, fisher: Any) -> None:
        self.g = _finite("g", g).astype(float)
        self.fisher = _square(fisher, self.g.size)
        flat = self.g.reshape(-1)
        self._blocks = [_whiten(rows, block, flat[rows]) for rows, block in _blocks(self.fisher)]
        self.gradient: Array = np.concatenate([block.gradient for block in self._blocks])
        self.in_range = all(block.in_range for block in self._blocks)

    def step(self, whitened_step: Array) -> Array:
        """The shortest x that corresponds to y, shaped like g."""
        step, start = np.zeros(self.g.size), 0
        for block in self._blocks:
            stop = start + block.gradient.size
            part = block.basis @ whitened_step[start:stop]
            step[block.rows] = part - block.null @ (block.null.T @ part)
            start = stop
        return step.reshape(self.g.shape)


def _finite(name: str, values: Any) -> NDArray[Any]:
    try:
        array = np.asarray(values)
        if array.dtype != np.float32:
            array = array.astype(float, casting="unsafe" if array.dtype == object else "same_kind")
    except (TypeError, ValueError) as error:
        raise ProgramError(f"{name} must be an array of real numbers: {error}") from None
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0].tolist()
        raise ProgramError(f"{name}{place} is {array[tuple(place)]}; all entries must be finite")
    return array


def _square(fisher: Any, size: int) -> Any:
    if sparse.issparse(fisher):
        fisher = sparse.csr_array(fisher)
        fisher.data = _finite("F.data", fisher.data)
    else:
        fisher = np.atleast_2d(_finite("F", fisher))
    if size == 0:
        raise ProgramError("g is empty")
    if fisher.shape != (size, size):
        raise ProgramError(
            f"g has {size} entries, so F must have shape ({size}, {size}); got {fisher.shape}"
        )
    return fisher


def _blocks(fisher: Any) -> Iterator[tuple[NDArray[np.intp], NDArray[Any]]]:
    """The rows and the dense entries of each diagonal block."""
    _, labels = connected_components(sparse.csr_array(fisher != 0), directed=False)
    sizes = np.bincount(labels)
    is_sparse = sparse.issparse(fisher)
    if is_sparse and sizes.max() > LARGEST_BLOCK:
        raise ProgramError(
            f"F couples {sizes.max()} parameters; the limit for a sparse F is {LARGEST_BLOCK}"
        )
    for rows in np.split(np.argsort(labels, kind="stable"), np.cumsum(sizes)[:-1]):
        yield rows, fisher[rows][:, rows].toarray() if is_sparse else fisher[np.ix_(rows, rows)]


def _whiten(rows: NDArray[np.intp], block: NDArray[Any], g: Array) -> _Block:
    precision = float(np.finfo(block.dtype).eps)
    block = block.astype(float)
    # A diagonal entry that rounding has cancelled, as in π − π² at π ≈ 1, is at least this large.
    diagonal = np.abs(block.diagonal())
    diagonal = np.where(diagonal > 0, diagonal, np.abs(block).sum(axis=1))
    scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1))
    scaled = scale[:, None] * block * scale
    asymmetry = np.abs(scaled - scaled.T)
    if asymmetry.max() > ROUNDING_LIMIT:
        i, j = rows[list(np.unravel_index(asymmetry.argmax(), asymmetry.shape))]
        raise ProgramError(f"F must be symmetric, but F[{i}, {j}] differs from F[{j}, {i}]")
    curvatures, axes = np.linalg.eigh((scaled + scaled.T) / 2)
    if curvatures[0] < -ROUNDING_LIMIT * curvatures[-1]:
        raise ProgramError(
            "F must be positive semidefinite, but it has a negative eigenvalue "
            f"({np.linalg.eigvalsh(block)[0]:.3g}) in the block of row {rows[0]}"
        )
    noise = max(4 * len(rows) * precision * curvatures[-1], -2 * curvatures[0])
    curved = curvatures > noise
    basis = scale[:, None] * axes[:, curved] / np.sqrt(curvatures[curved])
    null = np.linalg.qr(scale[:, None] * axes[:, ~curved])[0]

    # Rounding of size `noise` in F turns its null space by at most noise/curvature.
    parts = axes.T @ (scale * g)
    allowed = (RANGE_SLACK + 2 * noise / curvatures[curved]) * np.abs(parts[curved])
    in_range = bool(np.abs(parts[~curved]).max(initial=0) <= allowed.sum())
    if not in_range:
        g = g - null @ (null.T @ g)
    return _Block(rows, basis, null, basis.T @ g, in_range)
