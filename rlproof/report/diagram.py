"""Draw a counterexample's MDP: as a graph if its labels stay apart, and else state by state."""

from __future__ import annotations

import cmath
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby
from typing import TYPE_CHECKING, Any

from derive.printing.templates import parse
from derive.sorts import domain_of

from .drawing import LINE_HEIGHT, Anchor, Drawing, Label, Stroke

if TYPE_CHECKING:
    from numeric.search import Counterexample

_MOST_ARROWS = 32  # More would not fit a page.
_MOST_ON_A_CIRCLE = 5
_SPREADS = (4, 5, 6.5, 8)  # Radii to try for that circle.
_RADIUS = 0.9  # Of a state.
_ROW = 2.1  # The height of one outcome in a tree.
Path = tuple[complex, ...]


@dataclass(frozen=True)
class Arrow:
    start: int
    action: int
    end: int
    chance: str
    reward: str

    @property
    def facts(self) -> list[str]:
        chance, reward = [f"p = {self.chance}"], [f"r = {self.reward}"]
        return chance * (self.chance != "1") + reward * (self.reward != "0")


def _tables(example: Counterexample, *shapes: str) -> Iterator[str]:
    for name, variable in example.variables.items():
        plain_table = name in example.values and name not in example.notes
        if plain_table and "".join(map(str, domain_of(variable.sort))) in shapes:
            yield name


def transitions(example: Counterexample) -> list[str]:
    """The names of the transition kernels."""
    return [
        x for x in _tables(example, "SAS") if example.variables[x].kind.endswith("distribution")
    ]


def rewards(example: Counterexample) -> str | None:
    """The name of the reward table, if there is exactly one."""
    found = [name for name in _tables(example, "S", "SA", "SAS") if name in ("r", "R")]
    return found[0] if len(found) == 1 else None


def arrows(chances: Sequence[Any], reward: Any = "0") -> list[Arrow]:
    """`chances[s][a][s']` is a probability, and `reward` is indexed by the first few of those."""

    def earned(*at: int) -> str:
        value = reward
        for index in at:
            value = value if isinstance(value, str | int) else value[index]
        return str(value)

    return [
        Arrow(start, action, end, str(chance), earned(start, action, end))
        for start, rows in enumerate(chances)
        for action, row in enumerate(rows)
        for end, chance in enumerate(row)
        if str(chance) != "0"
    ]


def diagram(moves: Sequence[Arrow]) -> Drawing | None:
    """None if there is too much to draw."""
    branches = Counter(move.start for move in moves)
    if not 0 < len(moves) <= _MOST_ARROWS or max(branches.values()) > _MOST_ARROWS / 4:
        return None
    count = 1 + max(max(move.start, move.end) for move in moves)
    graphs = (_graph(moves, count, spread) for spread in _SPREADS if count <= _MOST_ON_A_CIRCLE)
    return next(filter(is_legible, graphs), None) or _trees(moves)


def is_legible(drawing: Drawing) -> bool:
    """Whether no label touches another, or a line."""
    boxes = [label.corners for label in drawing.labels]
    points = [point for stroke in drawing.strokes for point in stroke.points]

    def meet(low: complex, high: complex, other_low: complex, other_high: complex) -> bool:
        across = low.real + 0.05 < other_high.real and other_low.real + 0.05 < high.real
        return across and low.imag + 0.05 < other_high.imag and other_low.imag + 0.05 < high.imag

    crowded = any(meet(*first, *second) for first, second in combinations(boxes, 2))
    return not crowded and not any(meet(*box, point, point) for box in boxes for point in points)


def _graph(moves: Sequence[Arrow], count: int, spread: float) -> Drawing:
    """States on a circle. One arrow joins each pair, with a line of text for each action."""
    outward = [-cmath.exp(-2j * cmath.pi * n / count) for n in range(count)]
    strokes = [_ring(spread * direction) for direction in outward]
    labels = [Label(spread * direction, str(n)) for n, direction in enumerate(outward)]
    choice = any(move.action for move in moves)
    captions: dict[tuple[int, int], list[str]] = {}
    for move in moves:
        facts = [f"a = {move.action}"] * choice + move.facts
        captions.setdefault((move.start, move.end), []).append(", ".join(facts))
    for (start, end), lines in captions.items():
        if start == end:
            path, at, side = _loop(spread * outward[start], outward[start])
        else:
            path, at, side = _bow(spread * outward[start], spread * outward[end])
        strokes += [Stroke(path), _arrowhead(path)]
        labels += _beside(at, side, lines)
    return Drawing(tuple(strokes), tuple(labels))


def _trees(moves: Sequence[Arrow]) -> Drawing:
    """Each state branches into its actions, and each action into its outcomes. Two abreast."""
    reach = 2 + max(Label(0, ", ".join(move.facts), "start").corners[1].real for move in moves)
    strokes, labels, tops = [], [], [0j, complex(13 + reach)]
    for state, leaving in groupby(moves, lambda move: move.start):
        outcomes = list(leaving)
        column = int(tops[1].imag > tops[0].imag)
        top = tops[column]
        tops[column] -= 1j * _ROW * (len(outcomes) + 0.5)
        root = top - 0.5j * _ROW * (len(outcomes) - 1)
        strokes.append(_ring(root))
        labels.append(Label(root, str(state)))
        for action, group in groupby(enumerate(outcomes), lambda pair: pair[1].action):
            leaves = [(top + 7.5 - 1j * _ROW * n, move) for n, move in group]
            fork = (leaves[0][0] + leaves[-1][0]) / 2 - 1.5
            strokes.append(Stroke((root + _RADIUS, fork - 3.2, fork)))
            strokes.append(Stroke(_arc(fork, 0.15, 0, 2 * cmath.pi), filled=True))
            labels.append(_label(fork - 1.6 + 0.65j, f"a = {action}"))
            for bend, move in leaves:
                path, end = (fork, bend, bend + reach), bend + reach + _RADIUS
                strokes += [Stroke(path), _arrowhead(path), _ring(end)]
                labels.append(Label(end, str(move.end)))
                labels.append(_label(bend + 0.3 + 0.65j, ", ".join(move.facts), "start"))
    return Drawing(tuple(strokes), tuple(labels))


def _label(at: complex, formula: str, anchor: Anchor = "middle") -> Label:
    return Label(at, parse(formula), anchor)


def _ring(centre: complex) -> Stroke:
    return Stroke(_arc(centre, _RADIUS, 0, 2 * cmath.pi))


def _arc(centre: complex, radius: float, first: float, last: float) -> Path:
    return tuple(centre + cmath.rect(radius, first + (last - first) * n / 24) for n in range(25))


def _loop(state: complex, outward: complex) -> tuple[Path, complex, complex]:
    """A curve that leaves a state and returns; where its label goes; and on which side."""
    first, last = (state + _RADIUS * outward * cmath.rect(1, turn) for turn in (0.5, -0.5))
    pulls = (state + 3.6 * outward * cmath.rect(1, turn) for turn in (0.6, -0.6))
    path = _curve(first, *pulls, last)
    return path, path[12], outward


def _bow(start: complex, end: complex) -> tuple[Path, complex, complex]:
    """An arrow that bends to its left."""
    along, turn = (end - start) / abs(end - start), cmath.rect(1, 0.45)
    first, last = start + _RADIUS * along * turn, end - _RADIUS * along / turn
    path = _curve(first, (first + last) / 2 + 1.6j * along, last)
    return path, path[12], 1j * along


def _curve(*controls: complex) -> Path:
    """A Bézier curve."""

    def at(points: Sequence[complex], t: float) -> complex:
        if len(points) == 1:
            return points[0]
        return (1 - t) * at(points[:-1], t) + t * at(points[1:], t)

    return tuple(at(controls, n / 24) for n in range(25))


def _arrowhead(path: Path) -> Stroke:
    tip, heading = path[-1], (path[-1] - path[-2]) / abs(path[-1] - path[-2])
    wings = (tip - heading * complex(0.5, side) for side in (0.16, -0.16))
    return Stroke((tip, *wings, tip), filled=True)


def _beside(at: complex, side: complex, lines: list[str]) -> list[Label]:
    height = LINE_HEIGHT * len(lines)
    lift = 0 if abs(side.imag) < 0.3 else height / 2 * (1 if side.imag > 0 else -1)
    top = at + 0.4 * side + 1j * (lift + (height - LINE_HEIGHT) / 2)
    anchor: Anchor = "middle" if abs(side.real) < 0.3 else "start" if side.real > 0 else "end"
    return [
        _label(top - 1j * LINE_HEIGHT * n, line, anchor) for n, line in enumerate(lines) if line
    ]
