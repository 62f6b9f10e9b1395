"""From the words of the command to a model."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from algos import models
from algos.models.files import DEFAULT_GAMMA, SUFFIXES
from numeric import MDP
from rlproof.assignments import assignment
from rlproof.errors import InputError, nearest
from rlproof.solve.layout import Layout, layout_of_environment, layout_of_grid


class Model(NamedTuple):
    name: str
    mdp: MDP
    layout: Layout | None  # only grids have one


def read_model(name: str, gamma: float | None, settings: Iterable[str]) -> Model:
    """A built-in's name wins over a file's, and a file's over a Gymnasium id."""
    options = dict(assignment(text, "slip=0.2") for text in settings)
    if "gamma" in options:
        raise InputError(f"give gamma as --gamma {options['gamma']}")
    if name in models.BUILT_IN:
        mdp = models.make(name, gamma, **options)
    elif os.path.exists(name) or Path(name).suffix.lower() in SUFFIXES:
        mdp = models.load(name, gamma, **options)
    else:
        with _environment(name, options) as env:
            mdp = MDP.from_gymnasium(env, DEFAULT_GAMMA if gamma is None else gamma)
            return Model(name, mdp, layout_of_environment(env.unwrapped))
    return Model(name, mdp, layout_of_grid(mdp) if isinstance(mdp, models.Grid) else None)


def _environment(name: str, options: dict[str, Any]) -> Any:
    import gymnasium

    from numeric.mdp.environment import make_environment

    known = [*models.BUILT_IN, *gymnasium.registry]
    if ":" not in name and name.split("-v")[0] not in (word.split("-v")[0] for word in known):
        raise InputError(
            f"{name!r} is no file, Gymnasium id or built-in{nearest(name, known) or '.'} "
            f"The built-ins are {', '.join(models.BUILT_IN)}"
        )
    with warnings.catch_warnings(action="ignore"):  # an outdated id warns, and then fails
        return make_environment(name, **options)
