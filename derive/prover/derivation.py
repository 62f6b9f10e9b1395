"""A proof as lines for a reader. The kernel checks each line again, by itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ..terms import Term
from .clauses import Reason
from .search import Solution


@dataclass(frozen=True)
class Link:
    """The next line of a chain: how it stands to the one before, and why."""

    relation: str
    term: Term
    reason: str
    lemmas: tuple[str, ...] = ()


@dataclass(frozen=True)
class Passage:
    """A chain of lines. With no links, `first` is a statement that holds for `reason`."""

    first: Term
    links: tuple[Link, ...] = ()
    reason: str = ""


@dataclass(frozen=True)
class Note:
    """One main step of a proof, as the search found it, or words that lead to the next."""

    statement: Term | None = None
    solution: Solution | None = None
    reason: Reason | None = None
    words: str = ""

    @property
    def reasons(self) -> list[Reason]:
        rows = self.solution.rows if self.solution else ()
        found = [reason for row, _, _ in rows for reason in row.reasons]
        return list(dict.fromkeys([*found, *([self.reason] if self.reason else [])]))


def passages(notes: Sequence[Note]) -> tuple[Passage, ...]:
    found = []
    for note in notes:
        if note.statement is not None:
            reason = (
                ", ".join(dict.fromkeys(r.text for r in note.reasons if not r.routine)) or "algebra"
            )
            lemmas = tuple(r.lemma for r in note.reasons if r.lemma)
            if note.solution:
                left, right = note.statement.args
                found.append(Passage(left, (Link(note.statement.op, right, reason, lemmas),)))
            else:
                found.append(Passage(note.statement, (), reason))
    return tuple(found)
