"""A claim that only an experiment can check, and what running it gives."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self


@dataclass(frozen=True)
class Curve:
    """One labelled line of a plot."""

    label: str
    x: tuple[float, ...]
    y: tuple[float, ...]

    @classmethod
    def of(cls, label: str, x: Iterable[Any], y: Iterable[Any]) -> Self:
        return cls(label, tuple(map(float, x)), tuple(map(float, y)))


@dataclass(frozen=True)
class Outcome:
    """``summary`` gives the measured figures and the threshold that they were held to."""

    succeeded: bool
    summary: str
    curves: tuple[Curve, ...] = ()
    x_label: str = "steps"
    y_label: str = ""
    log_x: bool = False
    log_y: bool = False


@dataclass(frozen=True)
class Experiment:
    """``run`` takes a seed. It imports ``algos`` itself, so that listing experiments does not."""

    id: str
    topic: str
    statement: str
    hypotheses: str
    source: str
    run: Callable[[int], Outcome]
