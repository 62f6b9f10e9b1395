"""How a learner reports while it runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from algos.training.settings import whole_number


@dataclass(frozen=True)
class Progress:
    """A live view of a run: copy whatever has to outlast the callback."""

    steps: int
    returns: Sequence[float] | NDArray[np.float64]  # undiscounted, one per finished episode
    parameters: NDArray[Any]


Callback = Callable[[Progress], object]


def asks_to_stop(callback: Callable[[Any], object] | None, progress: Any) -> bool:
    """Call the callback. Only True stops a run, so one that returns a count or a list does not."""
    if callback is None:
        return False
    answer = callback(progress)
    return isinstance(answer, bool | np.bool_) and bool(answer)


class Every:
    """Wraps a callback so that it is called once every ``steps`` steps, and no more often.

    Compiled loops run undisturbed in between, which matters when episodes are short.
    """

    def __init__(self, steps: int, callback: Callback) -> None:
        self.steps, self.callback = whole_number("steps", steps), callback
        self._last = 0

    def __call__(self, progress: Progress) -> object:
        last, self._last = self._last, progress.steps
        if progress.steps // self.steps == last // self.steps and progress.steps > last:
            return None
        return self.callback(progress)
