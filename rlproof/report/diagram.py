"""Draw a counterexample's MDP: states on a circle, and one arrow for each pair of them.

An arrow's label has a line for each action that can take it, so labels never share a place.
"""

from __future__ import annotations

import cmath
from collections.abc import Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

from derive.sorts import domain_of

from .drawing import LINE_HEIGHT, Drawing, Label, Stroke

if TYPE_CHECKING:
    from numeric.search import Counterexample

MOST_STATES, MOST_ACTIONS = 4, 4
_RADIUS = 0.95  # Of a state.


def transitions(example: Counterexample) -> list[str]:
    """The names of the transition kernels that are small enough to draw."""
    found = []
    for name, variable in example.variables.items():
        sets = [str(sort) for sort in domain_of(variable.sort)]
        plain_table = name in example.values and name not in example.notes
        if plain_table and variable.kind.endswith("distribution") and sets == list("SAS"):
            table = example.values[name]
            if len(table) <= MOST_STATES and len(table[0]) <= MOST_ACTIONS:
                found.append(name)
    return found


def rewards(example: Counterexample) -> str | None:
    """The name of the reward table, if there is exactly one."""
    found = [
        name
        for name, variable in example.variables.items()
        if name in ("r", "R") and name in example.values and name not in example.notes
        if "".join(map(str, domain_of(variable.sort))) in ("S", "SA", "SAS")
    ]
    return found[0] if len(found) == 1 else None


def diagram(chances: Sequence[Any], reward: Any = "0") -> Drawing:
    """`chances[s][a][s']` is a probability, and `reward` is indexed by the first few of those."""
    count = len(chances)
    captions = {pair: _caption(chances, reward, *pair) for pair in product(range(count), repeat=2)}
    widest = max(
        Label(0, line).corners[1].real for lines in captions.values() for line in lines or [""]
    )
    spread = {1: 0.0, 2: 3.5}.get(count, 5 + 1.6 * widest)
    outward = [-cmath.exp(-2j * cmath.pi * n / count) for n in range(count)]
    strokes, labels = [], []
    for n, direction in enumerate(outward):
        centre = spread * direction
        strokes.append(Stroke(_arc(centre, _RADIUS, 0, 2 * cmath.pi)))
        labels.append(Label(centre, str(n)))
    for (start, end), lines in captions.items():
        if not lines:
            continue
        if start == end:
            path, at, side = _loop(spread * outward[start], outward[start])
        else:
            crossing = count == 4 and abs(start - end) == 2
            path, at, side = _bow(spread * outward[start], spread * outward[end], crossing)
        strokes += [Stroke(path), _arrowhead(path)]
        labels += _beside(at, side, lines)
    return Drawing(tuple(strokes), tuple(labels))


def _caption(chances: Sequence[Any], reward: Any, start: int, end: int) -> list[str]:
    lines = []
    for action, row in enumerate(chances[start]):
        earned = reward
        for index in (start, action, end):
            earned = earned if isinstance(earned, str | int) else earned[index]
        facts = [f"a = {action}"] * (len(chances[start]) > 1)
        facts += [f"p = {row[end]}"] * (str(row[end]) != "1")
        facts += [f"r = {earned}".replace("-", "−")] * (str(earned) != "0")
        lines += [", ".join(facts)] * (str(row[end]) != "0")
    return lines


def _arc(centre: complex, radius: float, first: float, last: float) -> tuple[complex, ...]:
    return tuple(centre + cmath.rect(radius, first + (last - first) * n / 32) for n in range(33))


def _loop(state: complex, outward: complex) -> tuple[tuple[complex, ...], complex, complex]:
    """A circle that leaves a state and returns; where its label goes; and on which side."""
    centre, angle = state + 1.6 * _RADIUS * outward, cmath.phase(outward)
    return _arc(centre, _RADIUS, angle - 2.5, angle + 2.5), centre + _RADIUS * outward, outward


def _bow(
    start: complex, end: complex, crossing: bool
) -> tuple[tuple[complex, ...], complex, complex]:
    """An arrow that bends to its left. Where two cross, the labels keep clear of the middle."""
    along = (end - start) / abs(end - start)
    first, last = (
        start + _RADIUS * along * cmath.rect(1, 0.5),
        end - _RADIUS * along / cmath.rect(1, 0.5),
    )
    bend = (first + last) / 2 + 1.8j * along
    shares = (n / 24 for n in range(25))
    path = tuple((1 - t) ** 2 * first + 2 * t * (1 - t) * bend + t**2 * last for t in shares)
    return path, path[7 if crossing else 12], 1j * along


def _arrowhead(path: tuple[complex, ...]) -> Stroke:
    tip, heading = path[-1], (path[-1] - path[-3]) / abs(path[-1] - path[-3])
    return Stroke(
        (tip, tip - heading * (0.5 + 0.17j), tip - heading * (0.5 - 0.17j), tip), filled=True
    )


def _beside(at: complex, side: complex, lines: list[str]) -> list[Label]:
    height = LINE_HEIGHT * len(lines)
    upright = abs(side.real) < 0.3
    lift = 0 if abs(side.imag) < 0.3 else height / 2 * (1 if side.imag > 0 else -1)
    top = at + 0.35 * side + 1j * (lift + (height - LINE_HEIGHT) / 2)
    return [
        Label(
            top - 1j * LINE_HEIGHT * n,
            line,
            "middle" if upright else "start" if side.real > 0 else "end",
        )
        for n, line in enumerate(lines)
    ]
