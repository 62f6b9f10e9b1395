"""Reading the arguments that all tabular methods share."""

from typing import Any

import numpy as np

from algos.approximation import Array
from algos.environments import StateIndex
from algos.learning.source import Source, action_count
from algos.training import FRACTION, PerVisit, Schedule, Setting, SettingError, SpaceError
from algos.training.limits import TABLE_ENTRIES
from numeric.mdp.checks import as_floats

StepSize = Schedule | PerVisit


def state_index(source: Source) -> StateIndex:
    """Number the states, refusing a table of pairs that would not fit."""
    index = StateIndex(source.observation_space)
    if (entries := index.size * action_count(source)) > TABLE_ENTRIES:
        raise SpaceError(
            f"there are {entries:,} pairs of a state and an action, and a table holds at most "
            f"{TABLE_ENTRIES:,}; use function approximation"
        )
    return index


def read_step_size(step_size: StepSize) -> tuple[Setting, float]:
    """The step size, and the power of the visit count that divides it."""
    if isinstance(step_size, PerVisit):
        return Setting("step_size", step_size.start, FRACTION), float(step_size.power)
    return Setting("step_size", step_size, FRACTION), 0.0


def initial_table(initial: Any, available: Array, terminal: Array) -> Array:
    """A fresh table shaped like ``available``: 0 in terminal states, −inf where unavailable."""
    given = as_floats("initial", 0.0 if initial is None else initial)
    if given.shape not in ((), available.shape):
        raise SettingError(
            f"initial must be a number or have shape {available.shape}, not {given.shape}"
        )
    table = np.where(available, given, -np.inf)
    table[terminal] = 0
    for place in np.argwhere(available & ~np.isfinite(table)).tolist():
        raise SettingError(f"initial{place} is {table[*place]}; it must be finite")
    return table
