"""How compiled code calls an agent.

An agent is a NamedTuple of arrays with the methods ``act`` and ``learn``. Numba picks the method
from the tuple's class, so each loop is written once and cached once for each kind of agent.
"""

from typing import Any, NamedTuple

from numba.extending import overload

from algos.learning.jit import INLINE, Whole


class Step(NamedTuple):
    """One transition, as in ``Agent.learn``."""

    time: int
    state: Whole
    action: Whole
    reward: float
    next_state: Whole
    terminated: bool
    ended: bool


def act(self: Any, state: Whole, epsilon: float) -> int:
    return self.act(state, epsilon)


def learn(self: Any, step: Step, step_size: float, epsilon: float) -> int:
    return self.learn(step, step_size, epsilon)


@overload(act, jit_options=INLINE, strict=False)
def _act(self: Any, state: Any, epsilon: Any) -> Any:
    return self.instance_class.act


@overload(learn, jit_options=INLINE, strict=False)
def _learn(self: Any, step: Any, step_size: Any, epsilon: Any) -> Any:
    return self.instance_class.learn
