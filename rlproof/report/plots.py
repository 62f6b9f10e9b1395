"""The plot of an experiment's curves."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from derive.printing.boxes import Box, Script, Symbol
from rlproof.experiments import Outcome

from .drawing import COLOURS, FIRST_COLOUR, GRID, LINE_HEIGHT, Drawing, Label, Stroke

_WIDTH, _HEIGHT = 24.0, 11.0
_MOST_POINTS, _MOST_CURVES, _MOST_TICKS = 240, 12, 7


@dataclass(frozen=True)
class _Axis:
    """From `low` to `high`, which are exponents of ten on a logarithmic axis."""

    low: float
    high: float
    ticks: tuple[tuple[float, str | Box], ...]

    def share(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low)


def _axis(values: Sequence[float], logarithmic: bool) -> _Axis:
    low, high = min(values), max(values)
    if math.isclose(low, high):
        low, high = low - max(1, abs(low)), high + max(1, abs(high))
    rough = (high - low) / (_MOST_TICKS - 2)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    step = max(step, 1) if logarithmic else step
    marks = [n * step for n in range(math.floor(low / step), math.ceil(high / step) + 1)]
    ticks = tuple((mark, _tick(mark, logarithmic)) for mark in marks)
    return _Axis(marks[0], marks[-1], ticks)


def _tick(mark: float, logarithmic: bool) -> str | Box:
    if not logarithmic:
        return f"{mark:,.9g}".replace("-", "−")
    exponent = f"{mark:.0f}"
    return Script(Symbol("10", "10"), above=Symbol(exponent, exponent.replace("-", "−")))


def _points(outcome: Outcome, xs: Sequence[float], ys: Sequence[float]) -> list[complex]:
    """A curve in the axes' units, without the points that the axes cannot show."""

    def scaled(value: float, logarithmic: bool) -> float:
        return (math.log10(value) if value > 0 else math.nan) if logarithmic else value

    pairs = (
        (scaled(x, outcome.log_x), scaled(y, outcome.log_y)) for x, y in zip(xs, ys, strict=True)
    )
    points = [complex(x, y) for x, y in pairs if math.isfinite(x) and math.isfinite(y)]
    stride = math.ceil(len(points) / _MOST_POINTS) or 1
    return points[:-1:stride] + points[-1:]


def plot(outcome: Outcome) -> Drawing | None:
    curves = [(c.label, _points(outcome, c.x, c.y)) for c in outcome.curves[:_MOST_CURVES]]
    curves = [(label, points) for label, points in curves if points]
    if not curves:
        return None
    across = _axis([p.real for _, points in curves for p in points], outcome.log_x)
    up = _axis([p.imag for _, points in curves for p in points], outcome.log_y)
    strokes, labels = [], []
    for mark, text in across.ticks:
        x = _WIDTH * across.share(mark)
        strokes.append(Stroke((x, x + _HEIGHT * 1j), GRID))
        labels.append(Label(x - 0.8j, text))
    for mark, text in up.ticks:
        y = _HEIGHT * up.share(mark) * 1j
        strokes.append(Stroke((y, y + _WIDTH), GRID))
        labels.append(Label(y - 0.4, text, "end"))
    strokes.append(Stroke((_HEIGHT * 1j, 0, _WIDTH)))
    labels.append(Label(_WIDTH / 2 - 2j, outcome.x_label))
    labels.append(Label((_HEIGHT + 1) * 1j, outcome.y_label, "start"))
    for n, (name, points) in enumerate(curves):
        again, shade = divmod(n, len(COLOURS) - FIRST_COLOUR)
        path = [complex(_WIDTH * across.share(p.real), _HEIGHT * up.share(p.imag)) for p in points]
        path = path if len(path) > 1 else [path[0] - 0.15, path[0] + 0.15]
        key = -(3.2 + n * LINE_HEIGHT) * 1j
        for line in (tuple(path), (key, key + 1.5)):
            strokes.append(Stroke(line, FIRST_COLOUR + shade, dashed=bool(again)))
        labels.append(Label(key + 2, name, "start"))
    return Drawing(tuple(strokes), tuple(labels))
