"""Environments: the adapter that learners use, and the built-ins."""

from algos.environments.builtin import BUILT_IN
from algos.environments.mdp_env import MDPEnv
from algos.environments.spaces import (
    StateIndex,
    Vectoriser,
    coordinates,
    discrete_actions,
    is_finite,
)
from algos.environments.task import DEFAULT_HORIZON, Environment, Task, as_task, make

__all__ = [
    "BUILT_IN",
    "DEFAULT_HORIZON",
    "Environment",
    "MDPEnv",
    "StateIndex",
    "Task",
    "Vectoriser",
    "as_task",
    "coordinates",
    "discrete_actions",
    "is_finite",
    "make",
]
