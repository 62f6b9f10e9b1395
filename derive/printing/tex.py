"""Write boxes, and any text, as LaTeX that needs only amsmath and amssymb."""

from __future__ import annotations

import re
import unicodedata
from dataclasses import replace
from functools import lru_cache

from .boxes import Box, Fence, Guard, Row, Script, Stack, Styled, Symbol, Words, children
from .glyphs import ACCENTS, symbol_for
from .plain import visible

_SIZES = ("", r"\big", r"\Big", r"\bigg")
_TEXT = {
    **{c: "\\" + c for c in "#$%&_{}"},
    **{"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\`{}"},
    **{"[": "{[}", "]": "{]}", '"': "''", "–": "--", "—": "---", "‘": "`", "’": "'", "“": "``"},
    **{"”": "''", "§": r"\S{}", "ß": r"\ss{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}"},
    **{
        "Ł": r"\L{}",
        "æ": r"\ae{}",
        "Æ": r"\AE{}",
        "œ": r"\oe{}",
        "⁄": "/",
        "ᵀ": r"\ensuremath{^\top}",
    },
    **{c: c + "{}" for c in "-,'"},  # Only when doubled, which TeX would join into one glyph.
    "𝟙": r"\ensuremath{\mathbf{1}}",
}
_TEXT_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
        "`'^~=u.\"rHvc",
        strict=True,
    )
)
_CHARACTER = re.compile(r".[\u0300-\u036f\u20d7]+|([-,'])(?=\1)|[^A-Za-z0-9 .,;:()'=+*/!?-]")


def escape(text: str) -> str:
    """Any text as LaTeX for text mode, in ASCII. A character with no glyph shows its code."""
    return _CHARACTER.sub(lambda found: _character(found[0]), visible(text))


@lru_cache(maxsize=1024)
def _character(character: str) -> str:
    if character in _TEXT or character.isascii():
        return _TEXT.get(character, character)
    form = unicodedata.decomposition(character[0])
    base, *marks = list(unicodedata.normalize("NFKD", character))
    if form.startswith(("<super>", "<sub>")) and not marks:
        return rf"\text{form[1 : form.index('>')]}script{{{escape(base)}}}"
    symbol = symbol_for(character)
    if symbol:
        return rf"\ensuremath{{{symbol.latex}}}"
    if len(marks) == 1 and base.isascii() and base.isalpha() and marks[0] in _TEXT_ACCENTS:
        return f"\\{_TEXT_ACCENTS[marks[0]]}{{{base}}}"
    if len(marks) == 1 and marks[0] in ACCENTS and (symbol := symbol_for(base)):
        return rf"\ensuremath{{\{ACCENTS[marks[0]]}{{{symbol.latex}}}}}"
    if form.startswith(("<compat>", "<fraction>", "<noBreak>")) and len(character) == 1:
        return "".join(map(_character, (base, *marks)))
    return "".join(_character(c) if c.isascii() else f"{{[}}U+{ord(c):04X}{{]}}" for c in character)


def height(box: Box) -> int:
    """The size of the brackets that a box needs, from 0 to 3."""
    match box:
        case Symbol(role=role):
            return 2 if role == "large" else 0
        case Stack():
            return 3
        case Script(base):
            return height(base)
        case Fence(_, body):
            return height(body) or (1 if _nests(body) else 0)
    return max(map(height, children(box)), default=0)


def _nests(box: Box) -> bool:
    if isinstance(box, Script):
        return _nests(box.base)
    return isinstance(box, Fence) or any(map(_nests, children(box)))


def delimiters(fence: Fence) -> tuple[Symbol, Symbol]:
    """A fence's two sides at a fixed size, so that they may stand on different lines."""
    size = height(fence)
    return replace(fence.left, role="open", size=size), replace(
        fence.right, role="close", size=size
    )


def tex(box: Box, small: bool = False) -> str:
    """LaTeX for math mode. `small` is true inside a subscript or an exponent."""
    match box:
        case Symbol(latex, _, "open" | "close" as side, size) if size:
            return _SIZES[size] + ("l" if side == "open" else "r") + latex
        case Symbol(latex, "|" | "‖", "open" | "close" as side):
            return rf"\math{side}{latex}"
        case Symbol(latex):
            return latex
        case Words(text):
            return rf"\text{{{escape(text)}}}"
        case Row(items):
            return " ".join(filter(None, (tex(item, small) for item in items)))
        case Fence(left, body, right):
            left, right = (left, right) if small else delimiters(box)
            return f"{left.latex} {tex(body, small)} {right.latex}"
        case Guard(body):
            return tex(body, small)
        case Stack(above, below):
            return rf"\frac{{{tex(above, small)}}}{{{tex(below, small)}}}"
        case Styled(command, body):
            return rf"\{command}{{{tex(body, small)}}}"
        case Script(base, below, above, primes):
            inner = tex(base, small)
            bare = isinstance(base, Symbol | Fence) and getattr(base, "role", "") != "space"
            raised = r"\prime " * primes + (tex(above, True) if above else "")
            return (
                (inner if bare else "{" + inner + "}")
                + (f"_{{{tex(below, True)}}}" if below else "")
                + (f"^{{{raised}}}" if above else "'" * primes)
            )
    return ""
