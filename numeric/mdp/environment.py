"""Find the transition table of a Gymnasium environment."""

import warnings
from typing import Any

import gymnasium

from .checks import ModelError

# The named ones change rewards or steps too, but are plain wrappers. Older releases lack some.
_REWRITING_WRAPPERS = (
    gymnasium.RewardWrapper,
    gymnasium.ActionWrapper,
    *(
        getattr(gymnasium.wrappers, name)
        for name in ("NormalizeReward", "RepeatAction", "MaxAndSkipObservation")
        if hasattr(gymnasium.wrappers, name)
    ),
)


def read_environment(env_or_id: Any, **options: Any) -> tuple[Any, Any]:
    """Return an environment's table of outcomes and its start distribution (None if unknown)."""
    if not isinstance(env_or_id, str):
        if options:
            raise ModelError(f"options such as {next(iter(options))} need an environment's id")
        return _table_of(env_or_id)
    with make_environment(env_or_id, **options) as env:
        return _table_of(env)


def make_environment(env_id: str, /, **options: Any) -> Any:
    """Call ``gymnasium.make``. An environment may refuse its options with any exception."""
    try:
        return gymnasium.make(env_id, **options)
    except Exception as error:
        wanted = f"{env_id!r} with {options}" if options else repr(env_id)
        raise ModelError(f"Gymnasium cannot make {wanted}: {error}") from error


def _table_of(env: Any) -> tuple[Any, Any]:
    core = getattr(env, "unwrapped", env)
    name = getattr(getattr(core, "spec", None), "id", type(core).__name__)
    if not hasattr(core, "P"):
        raise ModelError(
            f"{name} has no transition table (env.unwrapped.P), and its observations are "
            f"{getattr(core, 'observation_space', 'unknown')}; planning needs a table over "
            "numbered states"
        )
    if getattr(core, "fickle_passenger", False):
        raise ModelError(
            f"the table of {name} is not its simulator: with fickle_passenger=True, step() "
            "changes the destination, and the table leaves that out"
        )
    while isinstance(env, gymnasium.Wrapper):
        if isinstance(env, _REWRITING_WRAPPERS):
            message = f"the table of {name} does not include the effect of {type(env).__name__}"
            warnings.warn(message, stacklevel=4)
        env = env.env
    return core.P, getattr(core, "initial_state_distrib", None)
