"""Split a display into statements, and each statement into sides and relation signs."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ..sources.tokens import Token
from .clean import DEFINES, DOTS, GAP, ROW, WORD

SIGNS = frozenset(
    ("=", "<", ">", r"\le", r"\ge", r"\ne", r"\approx", r"\propto", r"\equiv", r"\gets")
) | {DEFINES, "=:"}
OPENERS = frozenset(("(", "[", r"\{", "{", r"\langle"))
CLOSERS = frozenset((")", "]", r"\}", "}", r"\rangle"))
_JOINS = frozenset(("+", "-", r"\cdot", "/", "*"))
_STOPS = frozenset((",", ";", ".", ":", r"\implies", r"\forall", r"\exists"))
_CONNECTIVE = re.compile(r"and|or|where|with|if|for|when|then|so|s\.?t\.?|m(ax|in)imi[sz]e|like")


@dataclass
class Statement:
    """Sides with a sign between each two. An empty first side continues an earlier chain."""

    before: str = ""  # The words or the connective that lead to it.
    after: str = ""  # The remarks on it.
    sides: list[list[Token]] = field(default_factory=lambda: [[]])
    signs: list[Token] = field(default_factory=list)
    guessed: set[int] = field(default_factory=set)  # Sides joined across a break with no sign.

    def extend(self, tokens: list[Token]) -> None:
        depth = 0
        for token in tokens:
            depth = max(0, depth + (token.text in OPENERS) - (token.text in CLOSERS))
            if token.text in SIGNS and not depth:
                if self.signs and not self.sides[-1] and self.signs[-1].text == token.text:
                    self.signs.pop()  # The sign ended one row and is repeated on the next.
                    self.sides.pop()
                self.signs.append(token)
                self.sides.append([])
            else:
                self.sides[-1].append(token)


@dataclass
class _Piece:
    """A run of mathematics, with the breaks and the words before it."""

    breaks: list[str] = field(default_factory=list)
    words: str = ""
    tokens: list[Token] = field(default_factory=list)
    related: bool = False


def statements(tokens: list[Token]) -> list[Statement]:
    found: list[Statement] = []
    chain: Statement | None = None  # The one that a row which starts with a sign continues.
    for piece in _pieces(tokens):
        first = piece.tokens[0].text if piece.tokens else ""
        last = found[-1] if found else None
        if last is not None:
            last.after += piece.words
        if not first or (first == DOTS and len(piece.tokens) == 1):
            continue
        stopped = not _STOPS.isdisjoint(piece.breaks)
        if chain is not None and first in SIGNS:
            (chain if ROW in piece.breaks or last is None else last).extend(piece.tokens)
        elif last is not None and not stopped and _continues(last, piece):
            ended = last.sides[-1][-1].text if last.sides[-1] else "+"
            if first not in _JOINS and ended not in _JOINS:
                last.guessed.add(len(last.signs))
            last.extend(piece.tokens)
        else:
            marks = [mark for mark in piece.breaks if mark in (r"\implies", r"\forall", r"\exists")]
            found.append(Statement(" ".join([*marks, piece.words]).strip()))
            found[-1].extend(piece.tokens)
            if (
                chain is None
                or not chain.signs
                or (ROW in piece.breaks and not found[-1].before)
                or (piece.related and (ROW in piece.breaks or r"\implies" in marks))
            ):
                chain = found[-1]
    return found


def _continues(last: Statement, piece: _Piece) -> bool:
    """Whether a piece goes on with the side before it."""
    side = last.sides[-1]
    if not side or side[-1].text in _JOINS:
        return True
    if piece.tokens[0].text in _JOINS:
        aligned = piece.tokens[0].text == "-" and piece.related and "&" not in piece.breaks
        return not (aligned and last.signs)
    return not piece.related and not piece.words and piece.breaks.count("&") < 2


def _pieces(tokens: list[Token]) -> list[_Piece]:
    pieces = [_Piece()]
    depth, ampersands = 0, 0
    for at, token in enumerate(tokens):
        text, piece = token.text, pieces[-1]
        following = next((t.text for t in tokens[at + 1 : at + 5] if t.text not in ("&", GAP)), "")
        if text == ROW:
            ampersands = 0
            if following in SIGNS and (following != "=" or depth < 2):
                depth = 0  # A bracket left open spoils one side, not the whole chain.
        ampersands += text == "&"
        # The first & of a row aligns, as does one beside a sign. Any other starts a column.
        beside = following in SIGNS or (piece.tokens and piece.tokens[-1].text in SIGNS)
        if text == "&" and piece.tokens and (ampersands == 1 or beside):
            continue
        remark = text[0] == WORD and _is_remark(text[1:], piece, following)
        if depth == 0 and (text in (ROW, GAP, "&") or text in _STOPS or remark):
            if piece.tokens:
                pieces.append(piece := _Piece())
            piece.breaks.append(text)
            piece.words += f" {text[1:]} " if remark else ""
        elif text not in (ROW, GAP, "&"):
            depth = max(0, depth + (text in OPENERS) - (text in CLOSERS))
            piece.related |= depth == 0 and text in SIGNS
            piece.tokens.append(token)
    return [_as_remark(piece) for piece in pieces]


def _is_remark(text: str, piece: _Piece, following: str) -> bool:
    if not re.fullmatch(r"[A-Za-z][\w+-]*", text, re.ASCII) or _CONNECTIVE.fullmatch(text):
        return True
    operand = following in ("(", "[", "_", "^") or following in SIGNS
    return not operand and not piece.tokens and bool(piece.breaks)


def _as_remark(piece: _Piece) -> _Piece:
    """A bracket that stands apart and has words or only a number in it is a remark."""
    texts = [token.text for token in piece.tokens]
    apart = piece.breaks and ROW not in piece.breaks
    if apart and texts and texts[0] in ("(", "[") and texts[-1] in (")", "]") and not piece.related:
        wordy = any(text[0] == WORD for text in texts[1:3]) or len(texts) <= 3
        if wordy or not SIGNS.isdisjoint(texts):
            return _Piece(piece.breaks, piece.words + " ".join(texts).replace(WORD, ""))
    return piece
