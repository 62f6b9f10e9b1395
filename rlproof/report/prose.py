"""Sentences: set V^π and 0 ≤ γ < 1 in them as mathematics, and link the ids that they name."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import groupby

from derive.printing.boxes import Words, walk
from derive.printing.templates import parse

from .blocks import Code, Inline, Math, Phrase, Reference

References = Mapping[str, Reference]
_NAMED = re.compile(r"`([^`]+)`|((?<![\w-])[a-z][a-z0-9]*(?:-[a-z0-9]+)*(?![\w-]))")
# A word runs on over the spaces inside its brackets, as in Q(s, a).
_WORD = re.compile(r"((?:[^\s(\[{]+|(?<=\S)[(\[{][^()\[\]{}]{1,30}[)\]}]|\S)+)")
_EDGES = re.compile(r"(.*?)((?:-[a-z]{2,})*[.,;:?!]*)", re.DOTALL)
_SCRIPT = re.compile(r"[_^](?:\{(?:[^{}]|\{[^{}]*\})*\}|[A-Za-z]+)")
_FUNCTION = re.compile(r"arg|max|min|log|exp|sup|inf|lim|KL|TV|Pr|Var")
_NOT_MATHEMATICS = re.compile(r"[A-Za-z]{3}|[\\{}#$%&@`\"“”‘’]|[A-Za-z]\.[A-Za-z]|'[a-z]|^[_^]")
_MATHEMATICS = re.compile(r"[^\x00-\x7f]|[_^|]|^\(?[A-Za-z]['*]*\)?$|^[A-Za-z]['*]*[(\[]\D")
_JOINER = re.compile(r"[-+−=<>≤≥≠≈→←·×/]|[:+]=|\(?[−-]?\d+([./]\d+)?\)?|max|min|log")


def prose(text: str, references: References | None = None) -> Phrase:
    parts: list[Inline] = []
    start = 0
    for found in _NAMED.finditer(text):
        code, word = found.groups()
        link = (references or {}).get(code or word)
        if link or code:
            parts += [*_typeset(text[start : found.start()]), link or Code(code)]
            start = found.end()
    return (*parts, *_typeset(text[start:]))


@lru_cache(maxsize=2048)
def _typeset(text: str) -> Phrase:
    parts: list[Inline] = []
    for formula, run in groupby(_classified(text), key=lambda pair: pair[1] is not False):
        words, kinds = zip(*run, strict=True)
        whole = "".join(words)
        if formula and any(kinds):
            before, body, after = whole.partition(whole.strip())
            box = parse(body)
            known = not any(isinstance(part, Words) for part in walk(box))
            parts += [before, Math(box), after] if known else [whole]
        else:
            parts.append(whole)
    return tuple(filter(None, parts))


def _classified(text: str) -> Iterator[tuple[str, bool | None]]:
    """Each piece, and whether it is mathematics. None is for what is so only beside some."""
    pieces = _WORD.split(text)
    for n, piece in enumerate(pieces):
        if n % 2 == 0:
            yield piece, None
            continue
        edges = _EDGES.fullmatch(piece)
        assert edges is not None
        word, ending = edges.groups()
        opens = n == 1 or pieces[n - 2].endswith((".", ":", "?"))
        followed = not ending and n + 2 < len(pieces)
        article = followed and (word == "a" or (word in ("A", "I") and opens))
        beside = "".join(pieces[max(n - 2, 0) : n] + pieces[n + 1 : n + 3])
        wordy = _NOT_MATHEMATICS.search(_FUNCTION.sub("f", _SCRIPT.sub("_", word)))
        if wordy or (article and not re.search("[=<>≤≥+−]", beside)):
            yield word, False
        elif _JOINER.fullmatch(word):
            yield word, None
        else:
            yield word, bool(_MATHEMATICS.search(_FUNCTION.sub("f", word)))
        if ending:
            yield ending, False


def sentence(text: str) -> str:
    """Text with a capital and a full stop. A symbol or an id at the start keeps its case."""
    text = text.strip()
    text = text[0].upper() + text[1:] if re.match(r"(an?|[a-z]{2,}),? [^=<>≤≥]", text) else text
    return text if not text or text[-1] in ".?!" else text + "."


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(phrases: Iterable[Phrase], last: str = " and ", between: str = ", ") -> Phrase:
    """Phrases as "x, y and z"."""
    items = list(phrases)
    joined: list[Inline] = []
    for n, item in enumerate(items):
        joined += [last if n == len(items) - 1 else between] * (n > 0)
        joined += item
    return tuple(joined)


def cited(ids: Iterable[str], references: References) -> Phrase:
    """Links to the ids that are in this report, and the bare ids of the rest."""
    return listed((references.get(id) or Code(id),) for id in ids)
