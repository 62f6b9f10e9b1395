"""What the words around a formula say: its role, hypotheses in words, and the setting."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cache

from .sources.passages import FORMULA, Prose
from .sources.tokens import Token
from .tables import table

_SLOT = "\ue000\\d+\ue001"
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[a-z]\.)(?<!\b[Ee]q\.)(?<!\bcf\.)\s+|(?<=[。！？])")
_LONGEST = 2_000  # Characters of one sentence that are looked at, from its end.


class Cue(StrEnum):
    NONE = ""
    DEFINES = "defines"
    NAMES = "names"
    ASSUMES = "assumes"
    CONDITIONS = "conditions"
    WANTS = "wants"
    DERIVES = "derives"


@dataclass(frozen=True)
class Caveat:
    """Words that may change the meaning of steps that have one of the `affects`."""

    says: str
    word: str
    affects: frozenset[str]
    near: bool
    unless: frozenset[str] = frozenset()


@cache
def _pattern(*options: str) -> re.Pattern[str]:
    joined = "|".join(f"(?:{option})" for option in options)
    return re.compile(joined.replace("[^§]", "[^\ue000]").replace("§", _SLOT), re.IGNORECASE)


def says(phrase: str, text: str) -> bool:
    """Whether a text has one of the `phrases` of `data/prose.toml`."""
    return bool(_pattern(*table("prose")["phrases"][phrase]).search(text))


def last_cue(text: str) -> tuple[Cue, int]:
    """The last cue in some words, and where it ends."""
    cues = table("prose")["cues"].items()
    found = [(m.end(), Cue(cue)) for cue, words in cues for m in _pattern(*words).finditer(text)]
    end, cue = max(found, key=lambda pair: (pair[0], pair[1] == Cue.DERIVES), default=(0, Cue.NONE))
    return cue, end


def caveats(text: str) -> Iterator[Caveat]:
    for entry in table("prose")["settings"]:
        if match := _pattern(*entry["words"]).search(text):
            affects, word = frozenset(entry["affects"].split()), FORMULA.sub("…", match[0])
            yield Caveat(
                entry["says"],
                word,
                affects,
                entry["reach"] == "near",
                frozenset(entry.get("unless", "").split()),
            )


@dataclass(frozen=True)
class Sentence:
    text: str
    formulas: Sequence[list[Token]]
    paragraph: int  # Its number within the passage.

    def inline(self) -> Iterator[tuple[list[Token], str]]:
        """Each formula, with the words before it."""
        for match in FORMULA.finditer(self.text):
            yield self.formulas[int(match[1])], self.text[: match.start()]

    def within(self, text: str) -> list[list[Token]]:
        return [self.formulas[int(number)] for number in FORMULA.findall(text)]

    def called(self, phrase: str) -> Iterator[list[Token]]:
        """The formulas that the sentence calls "arbitrary" or "usual"."""
        for words in table("prose")["phrases"][phrase]:
            for match in _pattern(words).finditer(self.text):
                yield from self.within(match[1])

    def hypotheses(self) -> Iterator[tuple[dict[str, str], list[list[Token]]]]:
        """Each entry of `hypotheses` that the words match, with the formulas for its slots."""
        for entry in table("prose")["hypotheses"]:
            for words in entry["words"]:
                for match in _pattern(words).finditer(self.text):
                    yield entry, self.within("".join(match.groups()))


def sentences(prose: Prose) -> list[Sentence]:
    paragraphs = (
        part for part in re.split(r"\n\s*\n", prose.text) if re.search(r"[\w\ue000]", part)
    )
    return [
        Sentence(text[-_LONGEST:].lstrip("0123456789\ue001"), prose.formulas, number)
        for number, paragraph in enumerate(paragraphs)
        for text in _SENTENCE_END.split(" ".join(re.sub(r"[*_`]", "", paragraph).split()))
        if text
    ]
