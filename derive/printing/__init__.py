"""Print terms as LaTeX or as Unicode text.

A `Printer` turns terms into boxes, with one name for each variable across all of them; `tex`
and `plain` write boxes out. The functions here do both steps for one term.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from ..terms import Term
from .boxes import Box
from .depth import deeply
from .lines import columns, lines
from .plain import plain, visible
from .printer import Printer
from .statements import SIGNS
from .tex import escape, tex

__all__ = [
    "SIGNS",
    "Box",
    "Printer",
    "escape",
    "hypotheses_text",
    "latex",
    "plain",
    "tex",
    "text",
    "visible",
    "wrapped",
]


@deeply()
def latex(term: Term, among: Iterable[Term] = ()) -> str:
    """The term for math mode. Terms printed `among` the same others name variables alike."""
    return tex(Printer([*among, term]).box(term))


@deeply()
def text(term: Term, among: Iterable[Term] = (), width: int | None = None) -> str:
    """The term in Unicode: on one line, or on indented lines of at most `width` columns."""
    box = Printer([*among, term]).box(term)
    return plain(box) if width is None else wrapped(box, width)


@deeply()
def hypotheses_text(hypotheses: Sequence[Term], among: Iterable[Term] = ()) -> list[str]:
    """Short phrases, such as "0 ≤ γ < 1" and "π is a distribution"."""
    return list(map(plain, Printer([*among, *hypotheses]).hypotheses(hypotheses)))


@deeply()
def wrapped(box: Box, width: int) -> str:
    """A box in Unicode, on indented lines of at most `width` columns."""
    return "\n    ".join(plain(line).strip() for line in lines(box, width, columns, indent=4))
