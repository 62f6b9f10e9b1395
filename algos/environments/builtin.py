"""The built-in environments, registered with Gymnasium as ``rlproof/NAME-v0``."""

from typing import Any

import gymnasium

from algos import models
from algos.environments.mdp_env import MDPEnv


def _model_env(model: str, **options: Any) -> MDPEnv:
    return MDPEnv(models.make(model, **options))


def _register(name: str, entry_point: Any, **kwargs: Any) -> str:
    env_id = f"rlproof/{name}-v0"
    gymnasium.register(
        env_id, entry_point, order_enforce=False, disable_env_checker=True, kwargs=kwargs
    )
    return env_id


BUILT_IN = {name: _register(name, f"{__name__}:_model_env", model=name) for name in models.BUILT_IN}
BUILT_IN["tetris"] = _register("tetris", "algos.environments.tetris:TetrisPlacements")
BUILT_IN["tetris-moves"] = _register("tetris-moves", "algos.environments.tetris:Tetris")
