"""Follow a learner's distance from an exact answer, and judge where it ends."""

from collections.abc import Callable
from typing import Any

import numpy as np

from algos.training import Every, Progress
from rlproof.experiments.exact import Array
from rlproof.experiments.experiment import Curve, Outcome

POINTS = 50

Measure = Callable[[Array], float]


def distance_from(answer: Array) -> Measure:
    return lambda parameters: float(np.abs(parameters - answer).max())


def track(
    label: str, measure: Measure, learner: Any, *arguments: Any, steps: int, **options: Any
) -> Curve:
    """Run the learner, measuring its parameters at even intervals up to the last step."""
    x, y = [], []

    def note(now: Progress) -> None:
        x.append(float(now.steps))
        y.append(measure(now.parameters))

    learner(*arguments, steps=steps, callback=Every(steps // POINTS, note), **options)
    return Curve(label, tuple(x), tuple(y))


def converged(what: str, tolerance: float, *curves: Curve, remark: str = "") -> Outcome:
    """Succeeds if every curve ends within the tolerance."""
    ends = ", ".join(f"{curve.y[-1]:.2g} for {curve.label}" for curve in curves)
    return Outcome(
        all(curve.y[-1] <= tolerance for curve in curves),
        f"after {curves[0].x[-1]:,.0f} steps, {what} was {ends} (at most {tolerance:g}){remark}",
        curves,
        y_label=what,
        log_x=True,
        log_y=True,
    )
