"""The natural-gradient step in closed form, from g and the matrix F."""

import warnings
from typing import Any

import numpy as np
from scipy.linalg import norm

from algos import formulas
from algos.approximation import Array
from algos.training import POSITIVE
from numeric.programs.whitening import Whitened


def npg_step(g: Any, F: Any, delta: float) -> Array:
    """The x that maximises gᵀx subject to xᵀFx ≤ δ: √(δ/gᵀF⁺g)·F⁺g, shaped like g.

    F is positive semidefinite, dense or sparse; g = 0 gives x = 0. For a mean KL of k, pass δ = 2k.
    A part of g outside the range of F would make the gain unbounded: it is dropped, with a warning.
    """
    delta = POSITIVE.check("delta", delta)
    problem = Whitened(g, F)
    if not problem.in_range:
        warnings.warn(
            "g is outside the range of F, so the problem is unbounded; g was projected onto it",
            RuntimeWarning,
            stacklevel=2,
        )
    if not problem.gradient.any():
        return np.zeros_like(problem.g)
    direction = problem.gradient / norm(problem.gradient)  # gᵀF⁺g itself may underflow
    return problem.step(formulas.npg_scale(delta, direction @ direction) * direction)
