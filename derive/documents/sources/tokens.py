"""TeX tokens that remember where they were written."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

PARAGRAPH = "\n\n"
BROKEN = "\0"  # Starts the text of a token that stands for a fault; the rest is the reason.
DIRECTIVE = re.compile(r"\s*rlproof\s*:\s*(.*)", re.IGNORECASE | re.DOTALL)

_TOKEN = re.compile(
    r"""(?P<hidden>
        \\begin\s*\{(?P<code>[vV]erbatim\*?|lstlisting|minted|comment|alltt|filecontents\*?)\}
            .*?(?:\\end\s*\{(?P=code)\}|\Z)
      | \\(?:verb\*?|lstinline)(?P<mark>[^a-zA-Z\s{\[])[^\n]*?(?P=mark)
      | \\(?:url|href|lstinline|mintinline\{\w*\})\{[^{}\n]*\}
    )
    | (?P<comment>%[^\n]*(?:\n[ \t]*(?![ \t]*\n))?)
    | (?P<space>\s+)
    | \\[a-zA-Z@]+ | \\. | .""",
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True, eq=False)
class Source:
    """The text of a file, or of one cell of a notebook."""

    file: str | None
    text: str
    cell: int | None = None

    @cached_property
    def _line_ends(self) -> list[int]:
        return [match.end() for match in re.finditer("\n", self.text)]

    def line(self, offset: int) -> int:
        return bisect_right(self._line_ends, offset) + 1


class Token(NamedTuple):
    """What a macro produced has the place of that macro's use, and a `depth` above 0."""

    text: str
    source: Source
    start: int
    end: int
    depth: int = 0

    @property
    def line(self) -> int:
        return self.source.line(self.start)

    def saying(self, text: str) -> Token:
        return Token(text, self.source, self.start, self.end, self.depth)


def tokenize(source: Source, start: int = 0, end: int | None = None) -> list[Token]:
    """Tokens, without verbatim text and without comments other than `% rlproof:`."""
    tokens = []
    for match in _TOKEN.finditer(source.text, start, len(source.text) if end is None else end):
        text, kind = match[0], match.lastgroup
        if kind == "space":
            text = PARAGRAPH if text.count("\n") > 1 else " "
        elif kind == "hidden" or (kind == "comment" and not DIRECTIVE.match(text.lstrip("%"))):
            continue
        tokens.append(Token(text.replace(BROKEN, " "), source, match.start(), match.end()))
    return tokens


def tokens_of(text: str) -> list[Token]:
    return tokenize(Source(None, text))


def joined(tokens: Iterable[Token]) -> str:
    return "".join(token.text for token in tokens)


def written(tokens: Sequence[Token]) -> str:
    """The source text that the tokens came from, on one line and without alignment marks."""
    if not tokens:
        return ""
    source = tokens[0].source
    own = [token for token in tokens if token.source is source]
    text = source.text[min(t.start for t in own) : max(t.end for t in own)]
    text = re.sub(r"(?<!\\)%[^\n]*|(?<!\\)&|\\\\(?:\[[^\]]*\])?|\\no(?:number|tag)\b", " ", text)
    return " ".join(text.split())


class Stream:
    """Tokens to be read from the front, with TeX's ways of taking an argument."""

    def __init__(self, tokens: Sequence[Token] = ()) -> None:
        self.pending = list(reversed(tokens))
        self.last: Token | None = None

    def __bool__(self) -> bool:
        return bool(self.pending)

    def push(self, tokens: Sequence[Token]) -> None:
        self.pending.extend(reversed(tokens))

    def pop(self) -> Token:
        self.last = self.pending.pop()
        return self.last

    def peek(self) -> str:
        """The text of the next token that is not a space."""
        return next((token.text for token in reversed(self.pending) if token.text != " "), "")

    def take(self, text: str) -> bool:
        """Drop the next token that is not a space, if it is this one."""
        if self.peek() != text:
            return False
        while self.pop().text != text:
            pass
        return True

    def until(self, closer: str) -> list[Token]:
        """The tokens before the next `closer` outside braces, which is dropped."""
        found, depth = [], 0
        while self.pending:
            token = self.pop()
            if token.text == closer and depth <= 0:
                break
            depth += (token.text == "{") - (token.text == "}")
            found.append(token)
        return found

    def argument(self) -> list[Token]:
        """A group without its braces, or else one token."""
        if self.take("{"):
            return self.until("}")
        while self.pending and self.pending[-1].text == " ":
            self.pop()
        return [self.pop()] if self.peek() not in ("", "}") else []

    def optional(self, opener: str = "[", closer: str = "]") -> list[Token] | None:
        return self.until(closer) if self.take(opener) else None

    def name(self) -> str:
        return joined(self.argument()).strip()
