"""Write boxes as one line of Unicode, for terminals and Markdown."""

from __future__ import annotations

import unicodedata
from contextlib import suppress

from .boxes import Box, Fence, Guard, Row, Script, Slot, Stack, Styled, Symbol, Words, edge
from .glyphs import STYLES, SYMBOLS, fenced
from .precedence import Level, judged

_RAISED = {"2": "²", "3": "³", "−1": "⁻¹", "*": "*", "⊤": "ᵀ", "+": "⁺"}
_FONTS = {"mathcal": "SCRIPT", "mathbb": "DOUBLE-STRUCK", "mathbf": "BOLD"}


def visible(text: str) -> str:
    """Text in which control and direction characters are spelled out, and so do nothing."""
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() else " " if c in "\t\n\r\xa0" else ascii(c)[1:-1] for c in text
    )


def in_font(font: str, character: str) -> str:
    """A letter or a digit from one of Unicode's mathematical alphabets, if it is there."""
    name = unicodedata.name(character, "").replace("LETTER ", "")
    name = name.removeprefix("LATIN ").removeprefix("GREEK ")
    for candidate in (f"MATHEMATICAL {_FONTS.get(font)} {name}", f"{_FONTS.get(font)} {name}"):
        with suppress(KeyError):
            return unicodedata.lookup(candidate)
    return character


def slashed(fraction: Stack) -> tuple[Box, Box, Box]:
    """A fraction on one line."""
    above, below = (x if _is_unit(x) else fenced(x) for x in (fraction.above, fraction.below))
    return above, SYMBOLS["/"], below


def _is_unit(box: Box) -> bool:
    """Whether a box is one name, perhaps with its arguments."""
    if isinstance(box, Row) and getattr(edge(box, 0), "text", "") == "‖":
        return judged(box).level == Level.ATOM
    if isinstance(box, Row):
        return len(box.items) == 2 and isinstance(box.items[1], Fence) and _is_name(box.items[0])
    return not isinstance(box, Stack)


def _is_name(box: Box) -> bool:
    transposed = isinstance(box, Script) and box.above == SYMBOLS["⊤"]
    return _is_unit(box) and getattr(edge(box, 0), "text", "") != "−" and not transposed


def plain(box: Box, tight: bool = False) -> str:
    """`tight` drops the spaces around signs, as in a subscript."""
    match box:
        case Symbol(_, text, "sign" | "relation") if not tight:
            return f" {text} "
        case Symbol(_, text, role):
            return text.strip() if tight and role == "comma" else text
        case Words(text):
            return visible(text)
        case Slot():
            return "#"
        case Row(items):
            return "".join(plain(item, tight) for item in items)
        case Fence(left, body, right):
            return left.text + plain(body, tight) + right.text
        case Guard(body):
            return f"({plain(body, tight)})"
        case Stack():
            return plain(Row(slashed(box)), tight)
        case Script(base, below, above, primes):
            return plain(base, tight) + "'" * primes + _script("_", below) + _script("^", above)
        case Styled("sqrt", body):
            return f"√({plain(body, tight)})"
        case Styled(command, body) if command in _FONTS:
            return "".join(in_font(command, c) for c in plain(body, tight))
        case Styled(command, body):
            return unicodedata.normalize("NFC", plain(body, tight) + STYLES[command])
    return ""


def _script(mark: str, box: Box | None) -> str:
    if box is None:
        return ""
    text = plain(box, True)
    if mark == "^" and text in _RAISED:
        return _RAISED[text]
    return mark + (text if len(text) == 1 or text.isalpha() else "{" + text + "}")
