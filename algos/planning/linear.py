"""Solve (I − γP_π)x = b by the cheapest method that the matrix turns out to allow."""

from collections.abc import Callable
from enum import IntEnum
from typing import Any

import numpy as np
import scipy.sparse as sp

from numeric.mdp.checks import EPSILON, Floats
from numeric.mdp.matrix import row_width

from .backups import apply_policy
from .banded import solve_banded
from .elimination import Factors, downstream_first, factorise
from .problem import Rows, rows_of
from .results import Actions
from .structure import expands

NEGLIGIBLE = 1e-18  # fill that an exact elimination may drop
ROUGH = 0.08  # of an average entry: what an incomplete one drops, until that proves too much
DIRECT_STATES = 150  # a dense solve of this size costs less than a few Krylov steps

Operator = Callable[[Floats], Floats]


class Method(IntEnum):
    """The methods, in the order tried. One that fails is not tried for later policies."""

    BANDED = 0
    IN_ORDER = 1  # exact elimination in the given order of states
    SPARSE = 2  # exact elimination, downstream states first
    KRYLOV = 3  # BiCGSTAB alone, for chains that mix quickly apart from a few slow modes
    INCOMPLETE = 4  # BiCGSTAB on an incomplete elimination
    DENSE = 5


class LinearSolver:
    """Solves the systems of successive policies, and remembers which method worked."""

    def __init__(self, P: Rows, gamma: float, width: int, transposed: bool = False) -> None:
        self.P, self.gamma = P, gamma
        self.sparse = type(P) is tuple
        self.method: Method | None = None
        self.factors: Factors | None = None
        self.factored_rows: Any = None
        self.cheap = 12 + width
        self.drop, self.effort = ROUGH / max(width, 4), 200 + width
        # Dropped probability can pass for a self-loop only where rows are distributions.
        self.keep = 0.0 if transposed else 0.95

    def solve(self, rows: Actions, right: Floats, goal: float) -> Floats:
        """Return x with a residual of about ``goal`` at most, for the policy taking ``rows``."""

        def apply(vector: Floats) -> Floats:
            out = np.empty(len(vector))
            apply_policy(self.P, rows, self.gamma, vector, out)
            return out

        if self.method is None:
            self.method = self._first_method(rows)
        while True:
            solution = self._attempt(apply, rows, right, goal)
            if solution is not None:
                return solution
            self.method = self._next_method(rows)

    def _first_method(self, rows: Actions) -> Method:
        if self.sparse:
            return Method.BANDED
        return Method.DENSE if len(rows) <= DIRECT_STATES else Method.KRYLOV

    def _next_method(self, rows: Actions) -> Method:
        if not self.sparse:
            return Method.DENSE
        if self.method == Method.IN_ORDER:
            return Method.SPARSE
        if self.method in (Method.BANDED, Method.SPARSE) and expands(self.P, rows):
            return Method.KRYLOV
        return Method.IN_ORDER if self.method == Method.BANDED else Method.INCOMPLETE

    def _attempt(self, apply: Operator, rows: Actions, right: Floats, goal: float) -> Floats | None:
        P, gamma = self.P, self.gamma
        if self.method == Method.DENSE:
            return _solve_dense(P[rows], gamma, right)
        if self.method == Method.KRYLOV:
            return bicgstab(
                apply, lambda vector: vector, right, goal, patience=40 if self.sparse else 12
            )
        if self.method == Method.BANDED:
            return solve_banded(P, rows, gamma, right)
        if self.factors is None or not np.array_equal(rows, self.factored_rows):
            self.factors = None  # frees their memory for the next ones
            self.factors, self.factored_rows = self._factorise(rows), rows
        if self.factors is None:
            return None
        if self.method != Method.INCOMPLETE or self.drop <= NEGLIGIBLE:
            return self.factors.solve(right)
        solution = bicgstab(apply, self.factors.solve, right, goal, patience=self.effort // 4)
        if solution is None:
            self.factors, self.drop, self.effort = None, self.drop / 1000, self.effort * 4
        return solution

    def _factorise(self, rows: Actions) -> Factors | None:
        P, gamma = self.P, self.gamma
        in_order = self.method == Method.IN_ORDER
        order = np.arange(len(rows), dtype=np.int32) if in_order else downstream_first(P, rows)
        if self.method != Method.INCOMPLETE:
            return factorise(P, rows, gamma, order, NEGLIGIBLE, 0.0, self.cheap)
        while not (factors := factorise(P, rows, gamma, order, self.drop, self.keep, self.effort)):
            self.drop *= 8
        return factors


def _solve_dense(P: Floats, gamma: float, right: Floats) -> Any:
    """Overwrites ``P``. A system that rounding has made singular is nudged off it."""
    P *= -gamma
    P.flat[:: len(P) + 1] += 1
    try:
        return np.linalg.solve(P, right)
    except np.linalg.LinAlgError:
        return np.linalg.solve(P + 4 * EPSILON * np.eye(len(P)), right)


def largest(vector: Floats) -> float:
    """Return max |vector|."""
    return float(max(vector.max(), -vector.min()))


def bicgstab(
    apply: Operator, precondition: Operator, right: Floats, goal: float, patience: int
) -> Floats | None:
    """Van der Vorst's method; None if ``patience`` steps fail to cut the residual tenfold.

    SciPy's differs in two ways that matter here. It stops on the 2-norm, and its shadow vector
    is the right side, which breaks down when only a few states have changed their action.
    """
    scale = largest(right)
    solution = np.zeros(len(right))
    if scale == 0:
        return solution
    residual, goal = right / scale, max(goal / scale, 1e-12)
    shadow = np.arange(1, len(right) + 1) * 0.6180339887498949
    shadow -= np.floor(shadow)
    direction, rho = residual.copy(), shadow @ residual
    milestone, waited = 1.0, 0
    with np.errstate(all="ignore"):
        while waited < patience:
            step = precondition(direction)
            image = apply(step)
            alpha = rho / (shadow @ image)
            solution += alpha * step
            residual -= alpha * image
            if largest(residual) <= goal:
                return solution * scale
            step = precondition(residual)
            smoothed = apply(step)
            omega = (smoothed @ residual) / (smoothed @ smoothed)
            solution += omega * step
            residual -= omega * smoothed
            size = largest(residual)
            if size <= goal:
                return solution * scale
            if not size < 1e12:
                break
            milestone, waited = (size, 0) if size <= milestone / 10 else (milestone, waited + 1)
            rho, previous = shadow @ residual, rho
            direction -= omega * image
            direction *= rho / previous * alpha / omega
            direction += residual
    return None


def solve_chain(
    P: Any, gamma: float, right: Floats, guess: Floats | None = None, transposed: bool = False
) -> Floats:
    """Return x = right + γPx to rounding, for a square matrix whose series converges."""
    if sp.issparse(P) and len(right) <= DIRECT_STATES:
        P = P.toarray()
    width = row_width(P)
    solver = LinearSolver(rows_of(P), gamma, width, transposed)
    rows, error = np.arange(len(right)), np.inf
    solution = np.zeros(len(right)) if guess is None else guess.copy()
    while True:
        residual = right + gamma * (P @ solution) - solution
        error, previous = largest(residual), error
        noise = 4 * EPSILON * largest(solution)
        if not noise < error < previous / 2:
            return solution
        solution += solver.solve(rows, residual, noise)
