"""The one adapter from whatever a user calls an environment to what learners step."""

import warnings
from dataclasses import dataclass
from typing import Any

import gymnasium
from gymnasium.wrappers import TimeLimit

from algos.environments.builtin import BUILT_IN
from algos.environments.mdp_env import MDPEnv
from algos.training import UNIT, BadEnvironmentError, SettingError, whole_number
from numeric import MDP

DEFAULT_HORIZON = 1000

Environment = MDP | gymnasium.Env | str


@dataclass(frozen=True)
class Task:
    """An environment with its discount. ``env`` truncates every episode at ``horizon`` steps."""

    env: gymnasium.Env
    gamma: float
    horizon: int
    mdp: MDP | None  # set only if stepping ``env`` is exactly sampling from it


def as_task(
    source: Environment,
    gamma: float | None = None,
    horizon: int | None = None,
    *,
    default_gamma: float | None = None,
) -> Task:
    """Take an MDP, a built-in name, a Gymnasium id or a Gymnasium environment.

    ``gamma`` defaults to the MDP's or built-in's own, then to ``default_gamma``. ``horizon``
    defaults to the environment's time limit, or to 1,000 steps if it has none. An environment
    passed as an object keeps its own limit if that is shorter.
    """
    if horizon is not None:
        horizon = whole_number("horizon", horizon)
    env = _environment(source, horizon)
    if gamma is None:
        gamma = getattr(env.unwrapped, "gamma", default_gamma)
    if gamma is None:
        name = env.spec.id if env.spec else type(env.unwrapped).__name__
        raise SettingError(f"{name} has no discount of its own: pass gamma, such as gamma=0.99")
    mdp = env.mdp if type(env) is MDPEnv else None
    limit = _time_limit(env)
    if limit is None or (horizon is not None and horizon < limit):
        limit = horizon or DEFAULT_HORIZON
        env = TimeLimit(env, limit)
    return Task(env, UNIT.check("gamma", gamma), limit, mdp)


def _time_limit(env: gymnasium.Env) -> int | None:
    limits = []
    while isinstance(env, gymnasium.Wrapper):
        if isinstance(env, TimeLimit):
            limits.append(env._max_episode_steps)
        env = env.env
    return min(limits, default=None)


def _environment(source: Any, horizon: int | None) -> gymnasium.Env:
    if isinstance(source, MDP):
        return MDPEnv(source)
    if isinstance(source, gymnasium.Env):
        return source
    if isinstance(source, str):
        return make(source, horizon)
    if isinstance(source, gymnasium.vector.VectorEnv):
        raise BadEnvironmentError(
            "this method learns from one environment, not a vector environment; "
            "pass the id, or a single environment"
        )
    raise BadEnvironmentError(
        "expected an MDP, a Gymnasium environment, or the name of one or of a built-in; "
        f"got {type(source).__name__}"
    )


def make(name: str, horizon: int | None = None, **options: Any) -> gymnasium.Env:
    """The built-in or registered Gymnasium environment of that name."""
    if name in BUILT_IN:
        return gymnasium.make(BUILT_IN[name], **options)
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            return gymnasium.make(name, max_episode_steps=horizon, **options)
    except (gymnasium.error.Error, ImportError) as error:
        raise BadEnvironmentError(
            f"cannot make the environment {name!r}: {error} "
            f"(the built-ins are {', '.join(BUILT_IN)})"
        ) from error
