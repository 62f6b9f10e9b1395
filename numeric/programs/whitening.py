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


class _Blocks(NamedTuple):
    """Diagonal blocks of one size, stacked along the first axis."""

    rows: NDArray[np.intp]
    curved: NDArray[np.bool_]  # the columns of W that are not zero
    basis: Array  # W, with WᵀFW = I
    null: Array  # an orthonormal basis of the null space, padded with zeros
    gradient: Array  # Wᵀg, flat
    in_range: bool


class Whitened:
    """max gᵀx subject to xᵀFx ≤ δ, rewritten as max ``gradient``ᵀy subject to |y|² ≤ δ.

    If ``in_range`` is false, g has a part along which F is flat, and ``gradient`` omits that part.
    """

    def __init__(self, g: Any, fisher: Any) -> None:
        self.g = _finite("g", g).astype(float)
        self.fisher = _square(fisher, self.g.size)
        flat = self.g.reshape(-1)
        self._blocks = [_whiten(rows, stack, flat[rows]) for rows, stack in _blocks(self.fisher)]
        self.gradient: Array = np.concatenate([block.gradient for block in self._blocks])
        self.in_range = all(block.in_range for block in self._blocks)

    def step(self, whitened_step: Array) -> Array:
        """The shortest x that corresponds to y, shaped like g."""
        step, start = np.zeros(self.g.size), 0
        for blocks in self._blocks:
            stop, whitened = start + blocks.gradient.size, np.zeros(blocks.rows.shape)
            whitened[blocks.curved] = whitened_step[start:stop]
            step[blocks.rows] = _without(blocks.null, np.matvec(blocks.basis, whitened))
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
    """The rows and the dense entries of the diagonal blocks, in one stack for each size."""
    is_sparse = sparse.issparse(fisher)
    if not is_sparse and fisher[0].all():
        yield np.arange(len(fisher))[None], fisher[None]
        return
    _, labels = connected_components(sparse.csr_array(fisher != 0), directed=False)
    sizes, order = np.bincount(labels), np.argsort(labels, kind="stable")
    if is_sparse and sizes.max() > LARGEST_BLOCK:
        raise ProgramError(
            f"F couples {sizes.max()} parameters; the limit for a sparse F is {LARGEST_BLOCK}"
        )
    for size in np.unique(sizes):
        rows = order[sizes[labels[order]] == size].reshape(-1, size)
        entries = fisher[np.repeat(rows, size), np.tile(rows, size).reshape(-1)]
        yield rows, entries.reshape(-1, size, size)


def _without(null: Array, vectors: Array) -> Array:
    return vectors - np.matvec(null, np.vecmat(vectors, null))


def _whiten(rows: NDArray[np.intp], blocks: NDArray[Any], g: Array) -> _Blocks:
    precision = float(np.finfo(blocks.dtype).eps)
    blocks = blocks.astype(float)
    # A diagonal entry that rounding has cancelled, as in π − π² at π ≈ 1, is at least this large.
    diagonal = np.abs(blocks.diagonal(axis1=1, axis2=2))
    diagonal = np.where(diagonal > 0, diagonal, np.abs(blocks).sum(axis=2))
    scale = 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1))
    scaled = scale[:, :, None] * blocks * scale[:, None]
    asymmetry = np.abs(scaled - scaled.mT)
    if asymmetry.max() > ROUNDING_LIMIT:
        block, *place = np.unravel_index(asymmetry.argmax(), asymmetry.shape)
        i, j = rows[block, place]
        raise ProgramError(f"F must be symmetric, but F[{i}, {j}] differs from F[{j}, {i}]")
    curvatures, axes = np.linalg.eigh((scaled + scaled.mT) / 2)
    lowest, highest = curvatures[:, :1], curvatures[:, -1:]
    for block in np.flatnonzero(lowest < -ROUNDING_LIMIT * highest):
        raise ProgramError(
            "F must be positive semidefinite, but it has a negative eigenvalue "
            f"({np.linalg.eigvalsh(blocks[block])[0]:.3g}) in the block of row {rows[block, 0]}"
        )
    noise = np.maximum(4 * rows.shape[1] * precision * highest, -2 * lowest)
    curved = curvatures > noise  # the flat axes come first
    curvatures, unscaled = np.where(curved, curvatures, np.inf), scale[:, :, None] * axes
    basis, most_flat = unscaled / np.sqrt(curvatures[:, None]), (~curved).sum(axis=1).max()
    null = np.linalg.qr(unscaled[:, :, :most_flat])[0] * ~curved[:, None, :most_flat]

    # Rounding of size `noise` in F turns its null space by at most noise/curvature.
    parts = np.abs(np.vecmat(g, unscaled))
    allowed = ((RANGE_SLACK + 2 * noise / curvatures) * parts * curved).sum(axis=1, keepdims=True)
    in_range = (parts * ~curved <= allowed).all(axis=1, keepdims=True)
    gradient = np.vecmat(np.where(in_range, g, _without(null, g)), basis)[curved]
    return _Blocks(rows, curved, basis, null, gradient, bool(in_range.all()))
