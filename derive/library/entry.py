"""An entry of the library, and the topic that collects entries and helper lemmas in order."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Literal

from ..claim import Claim


class Origin(StrEnum):
    """How a statement stands to the notes. The last three are the kinds of pitfall."""

    PRINTED = "printed"
    REPAIRED = "repaired"
    IMPLICIT = "implicit"  # A lemma that the notes rely on, or the precise form of a remark.
    ANSWER = "answer"  # To a question that the notes pose.
    BEYOND = "beyond"
    MISPRINT = "misprint"
    MISSING_HYPOTHESIS = "missing hypothesis"
    TEMPTATION = "temptation"


@dataclass(frozen=True)
class Entry:
    """A claim, and what a reader needs to place it.

    `source` is a slide or a section, and is empty beyond the notes. `note` says how to read a
    true claim, or why a pitfall fails. `repair` says in words what holds instead of a pitfall,
    and `repaired_by` names the claims or experiments that say so. `example` holds values by
    variable name, as nested lists of integers and fractions in strings: a place for the search
    to start, never a verdict.
    """

    id: str
    claim: Claim
    title: str
    topic: str
    source: str
    origin: Origin
    expected: Literal["proved", "refuted"]
    note: str = ""
    corrects: tuple[str, ...] = ()
    repaired_by: tuple[str, ...] = ()
    repair: str = ""
    example: Mapping[str, Any] | None = None


@dataclass
class Topic:
    """One file of the library. A claim may rest on those added before it."""

    name: str
    entries: list[Entry] = field(default_factory=list)
    lemmas: list[Claim] = field(default_factory=list)

    def lemma(self, id: str, claim: Claim) -> Claim:
        """Add a helper that later proofs may use. It is not an entry."""
        self.lemmas.append(claim.changed(id=id))
        return self.lemmas[-1]

    def theorem(
        self,
        id: str,
        title: str,
        source: str,
        claim: Claim,
        origin: Origin = Origin.PRINTED,
        note: str = "",
    ) -> Claim:
        """Add a claim that should be proved."""
        named = self.lemma(id, claim)
        origin = origin if source else Origin.BEYOND
        self.entries.append(Entry(id, named, title, self.name, source, origin, "proved", note))
        return named

    def pitfall(
        self,
        id: str,
        title: str,
        source: str,
        claim: Claim,
        origin: Origin,
        *,
        why: str,
        repair: str,
        repaired_by: tuple[str, ...],
        example: Mapping[str, Any] | None = None,
    ) -> None:
        """Add a claim that should be refuted."""
        entry = Entry(id, claim.changed(id=id), title, self.name, source, origin, "refuted", why)
        self.entries.append(replace(entry, repair=repair, repaired_by=repaired_by, example=example))
