"""Read a name or a definition's template, which users write in LaTeX, into boxes.

Reading never fails: what is not on the allow-list of `glyphs` becomes visible text.
"""

from __future__ import annotations

import re
import unicodedata
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from .boxes import Box, Fence, Row, Script, Slot, Stack, Styled, Symbol, Words, primed, row
from .glyphs import ACCENTS, MINUS, STYLES, SYMBOLS, symbol_for

_LONGEST = 300  # Also bounds the depth of nesting.
_TOKEN = re.compile(
    r"\\(?:text(?:rm|it|bf|sf|tt|normal)?|mbox)\s*\{[^{}]*\}|\\[A-Za-z]+\*?(?<=operatorname\*)"
    r"|\\[A-Za-z]+|\\.|#[A-Za-z]\w*'*|[A-Za-z]+|\d+|\S",
    re.DOTALL,
)
_ACCENTED = re.compile(rf"(?<![A-Za-z\\])([^\W\d_])([{''.join(ACCENTS)}])")
_IGNORED = re.compile(r"\\(left|right|middle|[bB]igg?[lrm]?|!|limits|nolimits|displaystyle)")
_CLOSERS = {"(": ")", "[": "]", r"\{": r"\}", r"\langle": r"\rangle", r"\lVert": r"\rVert"}
_SAME_STYLE = {
    **dict.fromkeys(("operatorname", "operatorname*", "mathtt"), "mathrm"),
    **dict.fromkeys(("bm", "boldsymbol"), "mathbf"),
    **{"widehat": "hat", "widetilde": "tilde", "mathscr": "mathcal", "mathds": "mathbb"},
}


@lru_cache(maxsize=4096)
def parse(source: str, slots: tuple[str, ...] = ()) -> Box:
    """The boxes of a piece of LaTeX, in which `#name` is a slot for each of the given names."""
    if len(source) > _LONGEST:
        return Words(source)
    return _Reader(_typed(source), slots).sequence(())


def _typed(source: str) -> str:
    """Unicode's raised, lowered and accented letters, as they are typed in LaTeX."""
    if source.isascii():
        return source
    parts = []
    for mark, run in groupby(source, _script_mark):
        text = unicodedata.normalize("NFKC" if mark else "NFD", "".join(run))
        parts.append(f"{mark}{{{'⊤' if text == 'T' else text}}}" if mark else text)
    marked = _ACCENTED.sub(lambda x: f"{{\\{ACCENTS[x[2]]}{{{x[1]}}}}}", "".join(parts))
    return unicodedata.normalize("NFC", marked)


def _script_mark(character: str) -> str:
    kind = unicodedata.decomposition(character).partition(" ")[0]
    return {"<super>": "^", "<sub>": "_"}.get(kind, "")


class _Reader:
    def __init__(self, source: str, slots: tuple[str, ...]) -> None:
        names = "".join(f"#{re.escape(name)}|" for name in sorted(slots, key=len, reverse=True))
        tokens = re.findall(names + _TOKEN.pattern, source, re.DOTALL)
        self.pending = [token for token in reversed(tokens) if not _IGNORED.fullmatch(token)]
        self.slots = slots

    def sequence(self, closers: tuple[str, ...]) -> Box:
        items: list[Box] = []
        while self.pending and self.pending[-1] not in closers:
            if self.pending[-1] in ("_", "^", "'", "′") and items:
                items[-1] = self.script(items[-1], self.pending.pop())
            elif self.pending[-1] == "*" and items and getattr(items[-1], "text", "").isalpha():
                items[-1] = Script(items[-1], above=_leaf(self.pending.pop()))
            elif self.pending[-1] in ("-", "−") and _expects_a_term(items):
                self.pending.pop()
                items.append(MINUS)
            else:
                items.append(self.item(closers))
        return row(*items)

    def script(self, base: Box, mark: str) -> Box:
        if mark in "'′":
            return primed(base, 1)
        script = base if isinstance(base, Script) else Script(base)
        argument = self.argument()
        if mark == "^":
            return Script(base, above=argument) if script.above else replace(script, above=argument)
        below = row(script.below, SYMBOLS[","], argument) if script.below else argument
        return replace(script, below=below)

    def argument(self) -> Box:
        return self.item(()) if self.pending else Row(())

    def accept(self, token: str) -> bool:
        found = self.pending[-1:] == [token]
        if found:
            self.pending.pop()
        return found

    def item(self, closers: tuple[str, ...]) -> Box:
        token = self.pending.pop()
        command = _SAME_STYLE.get(token[1:], token[1:]) if token[0] == "\\" else ""
        if token == "{":
            group = self.sequence(("}",))
            self.accept("}")
            return group
        if token in _CLOSERS:
            body = self.sequence((*closers, _CLOSERS[token]))
            if self.accept(_CLOSERS[token]):
                return Fence(SYMBOLS[token], body, SYMBOLS[_CLOSERS[token]])
            return row(SYMBOLS[token], body)
        if command in STYLES:
            body = self.argument()
            unstyled = isinstance(body, Styled) and body.command == "mathit" and "math" in command
            return Styled(command, body.body if unstyled and isinstance(body, Styled) else body)
        if command in ("frac", "tfrac", "dfrac"):
            return Stack(self.argument(), self.argument())
        if command.endswith("}") and len(command) > 1:
            return Words(token[token.index("{") + 1 : -1].replace(r"\_", "_"))
        if token[0] == "#" and token[1:] in self.slots:
            return Slot(token[1:])
        return _leaf(token)


def _expects_a_term(items: list[Box]) -> bool:
    return not items or getattr(items[-1], "role", "") in ("sign", "relation", "comma")


def _leaf(token: str) -> Box:
    """A run of letters is one word, never a product, and `gamma` is γ."""
    if len(token) > 1 and token.isascii() and token.isalnum():
        known = SYMBOLS.get("\\" + token)
        if known and (
            known.role == "function" or (known.role == "letter" and known.text.isalpha())
        ):
            return known
        return Symbol(token, token) if token.isdigit() else Styled("mathit", Symbol(token, token))
    return symbol_for(token) or Words(token)
