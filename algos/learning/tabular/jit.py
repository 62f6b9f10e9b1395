"""How the agents are compiled.

An agent is a NamedTuple of arrays with the methods ``act`` and ``learn``. Numba picks the method
from the tuple's class, so each loop is written once and cached once for each kind of agent.
"""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from numba.extending import overload, register_jitable

from algos import formulas
from algos.compiled import compiled

Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing here allocates, and counting references would cost more than the update itself.
_INLINE = {"_nrt": False, "forceinline": True, "error_model": "numpy"}

_SOURCES = [Path(formulas.__file__), *sorted(Path(__file__).parent.glob("*.py"))]
_DIGEST = sha256(b"".join(path.read_bytes() for path in _SOURCES)).hexdigest()[:12]


def inlined(function: Function) -> Function:
    """Let compiled code call ``function``."""
    return register_jitable(**_INLINE)(function)


def cached(function: Callable[..., Any]) -> Any:
    """Compile an entry point, and keep it on disk until a formula or an agent changes.

    Numba itself watches only the file that defines the function; its name picks the cache file.
    """
    function.__qualname__ += f"_{_DIGEST}"
    return compiled(function)


for _formula in (
    formulas.backup,
    formulas.epsilon_greedy,
    formulas.lambda_return,
    formulas.move_towards,
    formulas.running_mean,
    formulas.semi_gradient,
):
    inlined(_formula)


class Step(NamedTuple):
    """One transition, as in ``Agent.learn``."""

    time: int
    state: int
    action: int
    reward: float
    next_state: int
    terminated: bool
    ended: bool


def act(self: Any, state: int, epsilon: float) -> int:
    return self.act(state, epsilon)


def learn(self: Any, step: Step, step_size: float, epsilon: float) -> int:
    return self.learn(step, step_size, epsilon)


@overload(act, jit_options=_INLINE, strict=False)
def _act(self: Any, state: Any, epsilon: Any) -> Any:
    return self.instance_class.act


@overload(learn, jit_options=_INLINE, strict=False)
def _learn(self: Any, step: Any, step_size: Any, epsilon: Any) -> Any:
    return self.instance_class.learn
