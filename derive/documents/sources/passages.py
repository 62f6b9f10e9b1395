"""What every format is reduced to: prose, displays, comments and marks of structure."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

from .tokens import DIRECTIVE, Token

# In prose, an inline formula is its number between two private-use characters.
FORMULA = re.compile("\ue000(\\d+)\ue001")
DISPLAYS = frozenset(
    name + star
    for name in (
        *("equation", "align", "alignat", "flalign", "eqnarray", "gather", "multline"),
        *("displaymath", "dmath", "IEEEeqnarray", "empheq", "xalignat"),
    )
    for star in ("", "*")
)


@dataclass(frozen=True)
class Prose:
    text: str
    formulas: tuple[list[Token], ...]


@dataclass(frozen=True)
class Display:
    tokens: list[Token]


@dataclass(frozen=True)
class Comment:
    """What follows `rlproof:` in a comment."""

    text: str
    place: Token


@dataclass(frozen=True)
class Mark:
    """`kind` is section, theorem, assumption, definition, proof, end, label or ref."""

    kind: str
    name: str = ""


Passage = Prose | Display | Comment | Mark


@dataclass
class Contents:
    """A document's passages in order. Those before `first` come from the rest of its project."""

    passages: list[Passage] = field(default_factory=list)
    first: int = 0
    warnings: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    _words: list[str] = field(default_factory=list)
    _formulas: list[list[Token]] = field(default_factory=list)

    def words(self, text: str) -> None:
        self._words.append(text.replace("\ue000", ""))

    def inline(self, tokens: list[Token]) -> None:
        self._words.append(f"\ue000{len(self._formulas)}\ue001")
        self._formulas.append(tokens)

    def comment(self, text: str, place: Token) -> None:
        if match := DIRECTIVE.match(text):
            self.add(Comment(match[1].strip(), place))

    def add(self, passage: Passage) -> None:
        # A label, a reference or a comment may stand inside a sentence, and must not cut it.
        inside = isinstance(passage, Mark) and passage.kind in ("label", "ref")
        if not inside and not isinstance(passage, Comment):
            self.flush()
        self.passages.append(passage)

    def flush(self) -> None:
        if (text := "".join(self._words)).strip():
            self.passages.append(Prose(text, tuple(self._formulas)))
        self._words, self._formulas = [], []
