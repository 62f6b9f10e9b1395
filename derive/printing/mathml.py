"""Write boxes as MathML Core."""

from __future__ import annotations

from html import escape

from .boxes import Box, Fence, Guard, Row, Script, Stack, Styled, Symbol, Words
from .plain import plain, visible
from .tex import delimiters

_HEIGHTS = (1, 1.2, 1.8, 2.4)
_GAPS = {r"\quad": 1, r"\;": 0.28}
_MARGINS = {"sign": (0.22, 0.22), "relation": (0.28, 0.28), "comma": (0, 0.17)}
_GLYPHS = {"Σ": "∑", "Π": "∏", "*": "∗", "·": "⋅"}
_ACCENTS = {"bar": "¯", "overline": "‾", "hat": "^", "tilde": "~", "dot": "˙", "check": "ˇ"}


def mathml(box: Box, small: bool = False) -> str:
    """One element. `small` is true inside a subscript or an exponent."""
    match box:
        case Symbol():
            return _symbol(box, small)
        case Words(text):
            # A browser takes an mtext for a space, and so misplaces the gaps of a sign beside it.
            return _upright(visible(text))
        case Row(items):
            return f"<mrow>{''.join(mathml(item, small) for item in items)}</mrow>"
        case Fence(left, body, right):
            left, right = (left, right) if small else delimiters(box)
            return mathml(Row((left, body, right)), small)
        case Guard(body):
            return mathml(body, small)
        case Stack(above, below):
            return f"<mfrac>{mathml(above, small)}{mathml(below, small)}</mfrac>"
        case Styled():
            return _styled(box, small)
        case Script():
            return _script(box, small)
    return ""


def _upright(text: str) -> str:
    return f'<mi mathvariant="normal">{escape(text).replace(" ", "&#160;")}</mi>'


def _symbol(symbol: Symbol, small: bool) -> str:
    text, role = symbol.text.strip(), symbol.role
    if role == "space":
        return f'<mspace width="{_GAPS.get(symbol.latex, 0.17)}em"></mspace>'
    if role == "large":
        return f'<mo lspace="0" rspace="0">{_GLYPHS.get(text, text)}</mo>'
    if text[0].isdigit():
        return f"<mn>{text}</mn>"
    if symbol.latex.startswith(r"\mathbb"):
        return _styled(Styled("mathbb", Symbol(text, text)), small)
    if text.isalpha():
        upright = text.isupper() and not text.isascii()
        return _upright(text) if upright else f"<mi>{text}</mi>"
    left, right = (
        (0, 0) if small else _MARGINS.get("relation" if symbol.latex == r"\mid" else role, (0, 0))
    )
    size = f"{_HEIGHTS[symbol.size]}em"
    stretch = f'"true" symmetric="true" minsize="{size}" maxsize="{size}"'
    stretch = stretch if symbol.size else '"false"'
    return (
        f'<mo lspace="{left}em" rspace="{right}em" stretchy={stretch}>'
        f"{escape(_GLYPHS.get(text, text))}</mo>"
    )


def _styled(box: Styled, small: bool) -> str:
    if box.command.startswith("math") and isinstance(box.body, Symbol | Words):
        return _upright(plain(box))
    body = mathml(box.body, small)
    if box.command.startswith("math"):
        return f'<mrow class="{box.command}">{body}</mrow>'
    if box.command == "sqrt":
        return f"<msqrt>{body}</msqrt>"
    if box.command == "underline":
        return f'<munder accentunder="true">{body}<mo>_</mo></munder>'
    mark = _ACCENTS.get(box.command, "→")
    return f'<mover accent="true">{body}<mo stretchy="false">{mark}</mo></mover>'


def _script(box: Script, small: bool) -> str:
    below = mathml(box.below, True) if box.below else ""
    above = '<mo lspace="0" rspace="0">′</mo>' * box.primes
    above += mathml(box.above, True) if box.above else ""
    stacked = not small and getattr(box.base, "role", "") in ("large", "function")
    lower, upper = ("under", "over") if stacked else ("sub", "sup")
    tag = "m" + lower * bool(below) + upper * bool(above) if below or above else "mrow"
    return f"<{tag}>{mathml(box.base, small)}{below}{above and f'<mrow>{above}</mrow>'}</{tag}>"
