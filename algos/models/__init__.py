"""Built-in models. ``make(name)`` builds one by name; each is also a function with options."""

from collections.abc import Callable
from difflib import get_close_matches
from inspect import signature
from typing import Any

from numeric.mdp import MDP, ModelError

from .examples import garnet, one_step, random_walk, three_state
from .files import load
from .grids import Grid, cliff, maze

BUILT_IN: dict[str, Callable[..., MDP]] = {
    "three-state": three_state,
    "maze": maze,
    "cliff": cliff,
    "random-walk": random_walk,
    "one-step": one_step,
    "garnet": garnet,
}

__all__ = [
    "BUILT_IN",
    "Grid",
    "cliff",
    "garnet",
    "load",
    "make",
    "maze",
    "one_step",
    "random_walk",
    "three_state",
]


def make(name: str, /, gamma: float | None = None, **options: Any) -> MDP:
    """Build the model called ``name``, with its own discount unless ``gamma`` is given."""
    if name not in BUILT_IN:
        nearest = get_close_matches(name, BUILT_IN) or BUILT_IN
        raise ModelError(f"there is no built-in model {name!r}; try {', '.join(nearest)}")
    known = signature(BUILT_IN[name]).parameters
    for option in sorted(options.keys() - known)[:1]:
        raise ModelError(f"{name} has no option {option!r}; it has {', '.join(known)}")
    if gamma is not None:
        options["gamma"] = gamma
    return BUILT_IN[name](**options)
