"""Where we lean on details of Numba and Gymnasium."""

import gymnasium
import pytest
from numba.core.caching import Cache

from numeric import MDP
from numeric.compiled import kernel


def _double(x: float) -> float:
    return 2 * x


def test_a_kernel_loads_without_numbas_private_loader(monkeypatch: pytest.MonkeyPatch) -> None:
    load = Cache._load_overload

    def load_overload(self: Cache, signature: object, context: object) -> object:
        context.refresh()  # type: ignore[attr-defined]
        return load(self, signature, context)

    monkeypatch.setattr(Cache, "load_overload", load_overload)
    monkeypatch.delattr(Cache, "_load_overload")
    assert kernel(_double)(1.5) == 3
    assert kernel(_double)(2.5) == 5


def test_normalised_rewards_are_not_in_the_table() -> None:
    env = gymnasium.wrappers.NormalizeReward(gymnasium.make("FrozenLake-v1"))
    with pytest.warns(UserWarning, match="NormalizeReward"):
        MDP.from_gymnasium(env, 0.9)
