"""The arrays that solvers work on: a model's own, or ones derived from them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from numeric.mdp import MDP
from numeric.mdp.checks import EPSILON, Floats
from numeric.mdp.matrix import row_width
from numeric.mdp.model import averaging_error

Rows = Any  # a dense matrix, or the (data, indices, indptr) of a sparse one


@dataclass(slots=True)
class Problem:
    """V = max_a (R + γPV), with the fields of ``MDP`` that bear on it."""

    P: Rows
    R: Floats
    gamma: float
    episodic: bool
    width: int
    mass_error: float  # by how much a full row's sum can miss 1
    reward_error: tuple[float, float] = (0.0, 0.0)
    matrix_error: float = 0.0  # relative rounding in P, where it is a mixture of a model's rows

    @property
    def is_sparse(self) -> bool:
        return type(self.P) is tuple

    @property
    def entries(self) -> int:
        """The number of stored probabilities."""
        return self.P[0].size if self.is_sparse else self.P.size

    def matrix(self) -> Any:
        """View the transitions as a NumPy or SciPy matrix."""
        return sp.csr_array(self.P, (self.R.size, len(self.R))) if self.is_sparse else self.P

    def rounding(self) -> tuple[float, float, float]:
        """Return the rounding of a backup (absolute, relative to max |V|) and of a row's sum."""
        absolute, relative = self.reward_error
        per_value = (self.width + 8) * EPSILON / 2 + 2 * relative + self.matrix_error
        return absolute, per_value, self.mass_error + self.matrix_error


def problem_of(mdp: MDP) -> Problem:
    """View a model as a problem."""
    P = mdp.transitions
    rows = (P.data, P.indices, P.indptr) if mdp.is_sparse else P
    width, mass_error = mdp.width, 2 * (mdp.width + 3) * EPSILON
    return Problem(rows, mdp.rewards, mdp.gamma, mdp.episodic, width, mass_error, mdp.reward_error)


def frozen(array: Any) -> Any:
    """Mark an array read-only like a model's, so that each kernel is compiled only once."""
    array.setflags(write=False)
    return array


def rows_of(matrix: Any) -> Rows:
    """Return a derived matrix in the form that kernels take."""
    if not sp.issparse(matrix):
        return frozen(np.ascontiguousarray(matrix))
    matrix = sp.csr_array(matrix)
    index = np.int32 if max(matrix.nnz, *matrix.shape) < 2**31 else np.int64
    columns, offsets = (np.asarray(part, index) for part in (matrix.indices, matrix.indptr))
    return frozen(matrix.data), frozen(columns), frozen(offsets)


def compressed(problem: Problem) -> Problem:
    """Store a dense matrix as a sparse one if a sample of its rows is mostly zeros."""
    P = problem.P
    if problem.is_sparse:
        return problem
    sample = P[:: len(P) // 16 | 1]
    if np.count_nonzero(sample) > sample.size // 10:
        return problem
    found = np.flatnonzero(P != 0)
    offsets = np.searchsorted(found, np.arange(len(P) + 1) * P.shape[1])
    matrix = sp.csr_array((P.ravel()[found], found % P.shape[1], offsets), P.shape)
    return replace(problem, P=rows_of(matrix), width=row_width(matrix))


def mixture(mdp: MDP, weights: sp.csr_array) -> Problem:
    """Return the problem whose rows are the given averages of the model's rows.

    A row without weights is an unavailable action.
    """
    P = weights @ mdp.transitions
    rewards = np.where(mdp.available, mdp.rewards, 0).ravel()
    R, terms = weights @ rewards, 2 * row_width(weights)
    absolute, relative = mdp.reward_error
    error = averaging_error(R, weights @ np.abs(rewards), terms + round(2 * relative / EPSILON))
    R = frozen(np.where(np.diff(weights.indptr) > 0, R, -np.inf).reshape(mdp.n_states, -1))
    return replace(
        problem_of(mdp),
        P=rows_of(P),
        R=R,
        width=row_width(P),
        reward_error=(absolute + error[0], error[1]),
        matrix_error=terms * EPSILON,
    )


def problem_under(mdp: MDP, table: Floats) -> Problem:
    """Return the problem with one action, which follows the policy π(a|s) = ``table``."""
    rows = np.flatnonzero(table)
    if len(rows) == mdp.n_states:
        P, R = rows_of(mdp.transitions[rows]), frozen(mdp.rewards.reshape(-1, 1)[rows])
        return replace(problem_of(mdp), P=P, R=R)
    offsets = np.searchsorted(rows, np.arange(mdp.n_states + 1) * mdp.n_actions)
    return mixture(
        mdp, sp.csr_array((table.ravel()[rows], rows, offsets), (len(table), table.size))
    )
