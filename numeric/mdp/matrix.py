"""Copy and validate a transition matrix of shape (S·A, S), dense or sparse."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from .checks import EPSILON, NEGLIGIBLE, SUM_TOLERANCE, Bools, Floats, ModelError, as_floats, place

Matrix = Any  # a two-dimensional ndarray or a csr_array

BULK = 30_000  # entries; a smaller matrix is not worth importing Numba for


def read_transitions(P: Any) -> Any:
    """Check the type and the shape of ``P``; return an (S, A, S) array or a CSR matrix."""
    if sp.issparse(P):
        if P.ndim != 2 or 0 in P.shape or P.shape[0] % P.shape[1]:
            raise ModelError(f"a sparse P must have shape (S·A, S) with S, A ≥ 1, not {P.shape}")
        return _as_csr(P)
    P = np.asarray(P) if isinstance(P, np.ndarray) and P.dtype.kind in "biuf" else as_floats("P", P)
    if P.ndim != 3 or 0 in P.shape or P.shape[0] != P.shape[2]:
        raise ModelError(
            f"P must have shape (S, A, S) with S, A ≥ 1, not {P.shape}; "
            "the axes are state, action, next state"
        )
    return P


def clean_copy(P: Any, ignored: Bools) -> tuple[Matrix, int]:
    """Return a new matrix (S·A, S) of distributions, the ignored rows 0, and its row width."""
    if sp.issparse(P) and len(P.data) >= BULK:
        from . import bulk

        if accepted := bulk.clean_copy(P, ignored):
            return accepted
    P = copy_sparse(P) if sp.issparse(P) else _copy_dense(P)
    if ignored.any():
        clear_rows(P, ignored)
    check_probabilities(P)
    width = row_width(P)
    _normalise(P, ignored, width)
    return P, width


def _copy_dense(P: Any) -> Floats:
    spare = np.empty(P.size + 8)  # rows that start on a cache line are read a third faster
    copy = spare[-(spare.ctypes.data // 8) % 8 :][: P.size]
    copy.reshape(P.shape)[...] = P
    return copy.reshape(-1, len(P))


def _as_csr(P: Any) -> Any:
    """SciPy's conversions trust their input, so its indices are checked before each one."""
    if P.dtype.kind not in "biuf":
        raise ModelError(f"P must hold real numbers, but its entries have the type {P.dtype}")
    if P.format != "csr":
        try:
            P = _well_formed_copy(P).tocsr()
        except (ValueError, TypeError, IndexError) as error:
            raise ModelError(f"the sparse matrix P is malformed: {error}") from None
    first, columns = P.indptr, P.indices
    if (
        first.shape != (P.shape[0] + 1,)
        or columns.ndim != 1
        or columns.shape != P.data.shape
        or first.dtype.kind not in "iu"
        or columns.dtype.kind not in "iu"
        or first[0] != 0
        or first[-1] > len(columns)
    ):
        raise ModelError("the sparse matrix P is malformed: indptr, indices and data disagree")
    return P


def copy_sparse(P: Any) -> sp.csr_array:
    """Copy a CSR matrix, with sorted columns and repeated entries added up."""
    _check_indices(P)
    index = np.int32 if max(len(P.data), P.shape[0]) < 2**31 else np.int64
    used = slice(P.indptr[-1])
    copy = sp.csr_array(P.shape)
    copy.data, copy.indices = P.data[used].astype(float), P.indices[used].astype(index)
    copy.indptr = P.indptr.astype(index)
    copy.sum_duplicates()
    return copy


def _well_formed_copy(P: Any) -> Any:
    if P.format == "coo":
        return sp.coo_array((P.data, P.coords), shape=P.shape, dtype=float)
    if P.format == "lil" and list(map(len, P.rows)) != list(map(len, P.data)):
        raise ValueError("its lists of columns and of values differ in length")
    P = P.copy()
    if hasattr(P, "check_format"):
        if (np.diff(P.indptr) < 0).any():
            raise ValueError("its index pointer decreases")
        P.check_format(full_check=True)
    return P


def _check_indices(P: Any) -> None:
    n_rows, n_states = P.shape
    first, columns = P.indptr, P.indices
    falling = first[1:] < first[:-1]
    if falling.any():
        where = place(falling.argmax(), n_rows // n_states)
        raise ModelError(f"the sparse matrix P is malformed: indptr decreases at {where}")
    columns = columns[: first[-1]]
    if columns.min(initial=0) < 0 or columns.max(initial=0) >= n_states:
        entry = int(np.argmax((columns < 0) | (columns >= n_states)))
        where = place(_row_of(P, entry), n_rows // n_states)
        raise ModelError(
            f"{where} leads to state {columns[entry]}, but the states are 0 to {n_states - 1}"
        )


def _row_of(P: Any, entry: int) -> int:
    return int(np.searchsorted(P.indptr, entry, side="right")) - 1


def entries(P: Matrix) -> Floats:
    """View the stored probabilities as one vector."""
    return P.data if sp.issparse(P) else P.reshape(-1)


def entry_rows(P: sp.csr_array) -> Any:
    """Return the row of each stored entry."""
    return np.repeat(np.arange(P.shape[0], dtype=P.indptr.dtype), np.diff(P.indptr))


def row_width(P: Matrix) -> int:
    """Return the most entries that a row stores."""
    return int(np.diff(P.indptr).max()) if sp.issparse(P) else P.shape[1]


def clear_rows(P: Matrix, rows: Bools) -> None:
    """Zero the chosen rows in place, whatever they held."""
    if sp.issparse(P):
        P.data[np.repeat(rows, np.diff(P.indptr))] = 0
    else:
        P[rows] = 0


def check_probabilities(P: Matrix) -> None:
    """Refuse negative and NaN entries; drop stored zeros, so that an entry means an edge."""
    values = entries(P)
    smallest = values.min(initial=1)
    if not smallest >= -NEGLIGIBLE:
        entry = int(np.argmin(values >= -NEGLIGIBLE))
        sparse = sp.issparse(P)
        row, column = (_row_of(P, entry), P.indices[entry]) if sparse else divmod(entry, P.shape[1])
        value = "NaN" if np.isnan(values[entry]) else f"negative ({values[entry]:g})"
        raise ModelError(
            f"in {place(row, P.shape[0] // P.shape[1])}, "
            f"the probability of next state {column} is {value}"
        )
    if smallest < 0:
        np.maximum(values, 0, out=values)
    if smallest <= 0 and sp.issparse(P):
        P.eliminate_zeros()


def row_scales(sums: Floats, n_actions: int, width: int) -> Floats | None:
    """Refuse sums far from 1. Return the divisor of each row, or None if all are 1.

    A row that misses 1 by rounding alone is left exactly as given.
    """
    rounding = (width + 2) * EPSILON
    if 1 - rounding <= sums.min() and sums.max() <= 1 + rounding:
        return None
    miss = np.abs(sums - 1)
    for row in np.flatnonzero(~(miss <= SUM_TOLERANCE))[:1]:
        raise ModelError(
            f"the probabilities of {place(row, n_actions)} sum to {sums[row]:.9g}, not 1"
        )
    return np.where(miss > rounding, sums, 1.0)


def _normalise(P: Matrix, ignored: Bools, width: int) -> None:
    """Make sure in place that every row but the ignored ones is a distribution."""
    with np.errstate(over="ignore"):
        sums = P @ np.ones(P.shape[1])
    sums[ignored] = 1
    scales = row_scales(sums, P.shape[0] // P.shape[1], width)
    if scales is not None and sp.issparse(P):
        P.data /= np.repeat(scales, np.diff(P.indptr))
    elif scales is not None:
        P /= scales[:, None]
