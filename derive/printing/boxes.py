"""A formula as it stands on the page, before it is written as LaTeX, MathML or plain text.

Boxes are plain data. Only a `Symbol` holds LaTeX, and symbols come from `glyphs` alone, so no
text of a user's can reach a report as a command.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

Role = Literal["letter", "function", "large", "sign", "relation", "comma", "space", "open", "close"]


@dataclass(frozen=True, slots=True)
class Symbol:
    latex: str
    text: str
    role: Role = "letter"
    size: int = 0  # Of a bracket, from 0 to 3.


@dataclass(frozen=True, slots=True)
class Words:
    """Any text at all. Each writer escapes it."""

    text: str


@dataclass(frozen=True, slots=True)
class Break:
    """A place where a line may end."""


@dataclass(frozen=True, slots=True)
class Slot:
    """`#name` in a definition's template."""

    name: str


@dataclass(frozen=True, slots=True)
class Row:
    items: tuple[Box, ...]


@dataclass(frozen=True, slots=True)
class Script:
    base: Box
    below: Box | None = None
    above: Box | None = None
    primes: int = 0


@dataclass(frozen=True, slots=True)
class Fence:
    left: Symbol
    body: Box
    right: Symbol


@dataclass(frozen=True, slots=True)
class Stack:
    """A fraction."""

    above: Box
    below: Box


@dataclass(frozen=True, slots=True)
class Guard:
    """Brackets that are needed only where fractions are written with a slash."""

    body: Box


@dataclass(frozen=True, slots=True)
class Styled:
    """A font, an accent or a root; `command` is a key of `glyphs.STYLES`."""

    command: str
    body: Box


Box = Symbol | Words | Break | Slot | Row | Script | Fence | Stack | Guard | Styled
BREAK = Break()


def row(*items: Box) -> Box:
    return items[0] if len(items) == 1 else Row(items)


def items_of(box: Box) -> tuple[Box, ...]:
    return box.items if isinstance(box, Row) else (box,)


def joined(boxes: Iterable[Box], *separator: Box) -> Box:
    return row(*[item for box in boxes for item in (*separator, box)][len(separator) :])


def children(box: Box) -> tuple[Box, ...]:
    match box:
        case Row(items):
            return items
        case Script(base, below, above):
            return tuple(part for part in (base, below, above) if part is not None)
        case Stack(above, below):
            return above, below
        case Fence(_, body) | Guard(body) | Styled(_, body):
            return (body,)
    return ()


def walk(box: Box) -> Iterator[Box]:
    yield box
    for child in children(box):
        yield from walk(child)


def edge(box: Box, side: Literal[0, -1]) -> Box:
    """The first or the last thing that a reader meets in a row."""
    while isinstance(box, Row) and box.items:
        box = box.items[side]
    return box


def primed(box: Box, primes: int) -> Box:
    if not primes:
        return box
    script = box if isinstance(box, Script) else Script(box)
    return replace(script, primes=script.primes + primes)
