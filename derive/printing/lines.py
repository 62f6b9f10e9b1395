"""Break a formula into lines, at the loosest places that let it fit."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import inf

from .boxes import (
    BREAK,
    Box,
    Break,
    Fence,
    Guard,
    Row,
    Script,
    Stack,
    Styled,
    Symbol,
    Words,
    primed,
    row,
)
from .glyphs import SYMBOLS, fenced
from .plain import plain, slashed
from .tex import delimiters

Measure = Callable[[Box], float]
_PADDING = {"sign": 0.45, "relation": 0.56, "comma": 0.2, "function": 0.2}
_BELOW, _ABOVE = SYMBOLS["\\_"], Symbol(r"{}^\wedge", "^")  # For scripts wider than a line.
_CLEARLY = 1.15  # A row this many lines wide is too long, however roughly it was measured.
_LAST_RESORT = 8  # The added depth of a break just after an opening bracket.
_LINE_COST, _DEPTH_COST, _OVERFLOW_COST = 3.0, 1.0, 1000.0


def columns(box: Box) -> float:
    """The width in a terminal."""
    return len(plain(box))


def ems(box: Box) -> float:
    """About the width that TeX gives a displayed formula."""
    match box:
        case Symbol(role="large"):
            return 1.6
        case Symbol(latex, role="space"):
            return {"": 0.0, r"\quad": 1.0}.get(latex, 0.22)
        case Symbol(_, text, role):
            return sum(map(_letter, text.strip())) + _PADDING.get(role, 0)
        case Words(text):
            return 0.48 * len(text)
        case Row(items):
            return sum(map(ems, items))
        case Stack(above, below):
            return max(ems(above), ems(below)) + 0.25
        case Fence(_, body):
            return ems(body) + 0.9
        case Guard(body) | Styled(_, body):
            return ems(body) + (getattr(box, "command", "") == "sqrt")
        case Script(base, below, above, primes):
            scripts = 0.72 * max(ems(below or BREAK), ems(above or BREAK) + 0.4 * primes)
            stacked = getattr(base, "role", "") in ("large", "function")
            return max(ems(base), scripts) if stacked else ems(base) + scripts + 0.05
    return 0.0


def _letter(character: str) -> float:
    if character in ",;.:|()[]·":
        return 0.33
    return 0.54 if character.islower() or character.isdigit() else 1.6 if character == "⟹" else 0.78


@dataclass(frozen=True, slots=True)
class Cut:
    """A place to break: how deeply it is nested, and whether a reader needs a break there."""

    depth: int = 0
    forced: bool = False


@dataclass(frozen=True, slots=True)
class Piece:
    """What stands between one cut and the next."""

    box: Box
    cut: Cut


def pieces(box: Box, width: float, measure: Measure = ems) -> list[Piece]:
    """Cut a formula wherever a line may end. What is a small part of a line stays whole."""
    found: list[Piece] = []
    items: list[Box] = []
    cut = Cut()
    for part in _parts(box, width, measure, 0):
        if not isinstance(part, Cut):
            items.append(part)
        elif items:
            found.append(Piece(row(*items), cut))
            items, cut = [], part
    return [*found, Piece(row(*items), cut)]


def _forced(items: Sequence[Box], width: float, measure: Measure) -> Iterator[Box | None]:
    """A row that is too long for a line, with None for each break before a relation or an "and".

    Otherwise a line could hold the end of one side and the start of the next.
    """
    used = 0.0
    for item, after in pairwise([*items, BREAK]):
        main = getattr(after, "role", "") == "relation" or after in (Words("and"), Words("or"))
        if item == BREAK and main and used > width / 3:
            used = 0
            yield None
        else:
            used += measure(item)
            yield item


def _parts(box: Box, width: float, measure: Measure, depth: int) -> Iterator[Box | Cut]:
    def parts(*boxes: Box | None, deeper: int = 0) -> Iterator[Box | Cut]:
        for inner in boxes:
            if inner is None:
                yield Cut(depth + deeper, forced=True)
            else:
                yield from _parts(inner, width, measure, depth + deeper)

    size = measure(box)
    match box:
        case Break():
            yield Cut(depth)
        case _ if size <= width / 4:
            yield box
        case Row(items):
            marked = _forced(items, width, measure) if size > _CLEARLY * width else items
            yield from parts(*marked, deeper=BREAK in items)
        case Fence(_, body):
            left, right = delimiters(box)
            yield from (left, Cut(depth + _LAST_RESORT))
            yield from parts(body, right, deeper=1)
        case Words(text) if " " in text.strip():
            first, *rest = text.split(" ")
            yield Words(first)
            yield from (part for word in rest for part in (Words(" "), Cut(depth + 2), Words(word)))
        case Script(base, below, above) if measure(replace(box, base=Row(()))) > 0.9 * width:
            yield from parts(primed(base, box.primes))
            for mark, script in ((_BELOW, below), (_ABOVE, above)):
                yield from parts(mark, fenced(script)) if script else ()
        case Script(Fence() as base):
            *front, last = parts(base)
            assert not isinstance(last, Cut)
            yield from (*front, replace(box, base=last))
        case _ if size <= 0.9 * width:
            yield box
        case Guard(body):
            yield from parts(body if isinstance(body, Stack) and measure is ems else fenced(body))
        case Stack():
            above, slash, below = slashed(box)
            yield from parts(fenced(row(above, BREAK, slash, below)))
        case Styled("sqrt", body):
            yield from parts(SYMBOLS["√"], fenced(body))
        case _:
            yield box


def lines(box: Box, width: float, measure: Measure = ems, indent: float = 2) -> list[Box]:
    """The formula's lines; all but the first are `indent` narrower. One piece may overflow."""
    if measure(box) <= width:
        return [box]
    parts = pieces(box, width - indent, measure)
    sizes = [measure(piece.box) for piece in parts]
    best: list[tuple[float, int]] = [(0.0, 0)]
    for end in range(1, len(parts) + 1):
        choice, used = (inf, end - 1), 0.0
        for start in reversed(range(end)):
            used += sizes[start]
            slack = (width - (indent if start else 0) - used) / width
            if slack < 0 and start < end - 1:
                break
            cost = _LINE_COST + _DEPTH_COST * parts[start].cut.depth * bool(start)
            cost += slack**2 if slack >= 0 else _OVERFLOW_COST
            choice = min(choice, (best[start][0] + cost, start))
            if parts[start].cut.forced:
                break
        best.append(choice)
    found, end = [], len(parts)
    while end:
        start = best[end][1]
        found.append(row(*(piece.box for piece in parts[start:end])))
        end = start
    return found[::-1]
