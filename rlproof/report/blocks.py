"""What a report says, apart from how LaTeX or HTML sets it. Every `str` here is plain text."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from derive.printing import Box

from .drawing import Drawing


@dataclass(frozen=True)
class Math:
    box: Box


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Reference:
    """A link to the card with this anchor."""

    anchor: str
    text: str


Inline = str | Math | Code | Reference
Phrase = tuple[Inline, ...]


@dataclass(frozen=True)
class Paragraph:
    """`lead` is a run-in heading, such as "Proof". An opening stays with what follows it."""

    lead: str
    text: Phrase
    style: Literal["plain", "opening", "remark"] = "plain"


@dataclass(frozen=True)
class Display:
    """A formula on lines of its own."""

    box: Box
    label: str = ""
    reason: Phrase = ()


@dataclass(frozen=True)
class Line:
    sign: Box
    box: Box
    reason: Phrase = ()


@dataclass(frozen=True)
class Chain:
    """A first side, and lines aligned on their relations."""

    first: Box
    lines: tuple[Line, ...]
    label: str = ""


@dataclass(frozen=True)
class Table:
    """The first `keys` cells of each row say which entries the rest of the row holds."""

    title: Phrase
    header: tuple[Phrase, ...]
    rows: tuple[tuple[Phrase, ...], ...]
    keys: int = 1


@dataclass(frozen=True)
class Tables:
    tables: tuple[Table, ...]


@dataclass(frozen=True)
class Figure:
    drawing: Drawing
    caption: Phrase


@dataclass(frozen=True)
class Source:
    """An author's own text, shown as typed."""

    text: str


Block = Paragraph | Display | Chain | Tables | Figure | Source


@dataclass(frozen=True)
class Card:
    """One numbered result. `verdict` is one word, and `label` says it in full."""

    anchor: str
    heading: str
    title: Phrase
    place: str
    blocks: tuple[Block, ...]
    verdict: str = ""
    label: str = ""
    origin: Phrase = ()  # Where the notes have it.
    listed: bool = True  # In the contents.


@dataclass(frozen=True)
class Section:
    title: str
    introduction: tuple[Block, ...] = ()
    cards: tuple[Card, ...] = ()


@dataclass(frozen=True)
class Report:
    title: str
    summary: tuple[Block, ...]
    sections: tuple[Section, ...]
    counts: dict[str, int]
