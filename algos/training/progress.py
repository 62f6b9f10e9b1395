"""How a learner reports while it runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Progress:
    """A live view of a run: copy whatever has to outlast the callback."""

    steps: int
    returns: Sequence[float] | NDArray[np.float64]  # undiscounted, one per finished episode
    parameters: NDArray[Any]


Callback = Callable[[Progress], object]


def asks_to_stop(callback: Callback | None, progress: Progress) -> bool:
    """Call the callback. Only True stops a run, so one that returns a count or a list does not."""
    if callback is None:
        return False
    answer = callback(progress)
    return isinstance(answer, bool | np.bool_) and bool(answer)
