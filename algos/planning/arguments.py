"""Checks on what planners are given."""

from typing import Any

from algos.training.settings import POSITIVE, whole_number
from numeric.mdp import MDP, ModelError
from numeric.mdp.checks import Floats, as_floats

TOL = 1e-6
MAX_ITER = 1_000_000


def model(mdp: Any) -> None:
    """Refuse anything but a model, since kernels trust its arrays."""
    if not isinstance(mdp, MDP):
        raise ModelError(
            f"planning needs an MDP, not a {type(mdp).__name__}: build one with "
            "MDP(P, R, gamma), MDP.from_gymnasium(env, gamma) or algos.models.make(name)"
        )


def limits(mdp: Any, tol: Any, max_iter: Any) -> tuple[float, int]:
    """Return the tolerance and the cap. The usual types take a short cut that tiny models feel."""
    model(mdp)
    if not (type(tol) is float and 0 < tol < 1):
        tol = POSITIVE.check("tol", tol)
    if not (type(max_iter) is int and max_iter > 0):
        max_iter = whole_number("max_iter", max_iter)
    return tol, max_iter


def state_values(mdp: MDP, name: str, given: Any) -> Floats:
    """Return a copy of one finite number per state, with 0 in terminal states."""
    values = as_floats(name, given)
    if values.shape != (mdp.n_states,):
        raise ModelError(f"{name} must have shape ({mdp.n_states},), not {values.shape}")
    values[mdp.terminal] = 0
    finite = abs(values) < float("inf")
    if not finite.all():
        raise ModelError(f"{name} is {values[finite.argmin()]} in state {finite.argmin()}")
    return values
