"""What a search writes down of its main steps, so that a derivation can be made of them later."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..kernel import Step
from ..terms import Term
from .clauses import Reason
from .context import Context
from .search import Solution
from .steps import shown

_CLOSINGS = {
    "by_cases": "it holds in both cases",
    "by_contradiction": "the opposite leads to a contradiction",
    "by_definition": "the definition",
    "by_rewriting": "substituting the equal index",
    "by_terms": "adding up the above, term by term",
    "by_witness": "the example above",
    "both_ways": "each side is at most the other",
}


@dataclass(frozen=True)
class Note:
    """One proved statement: from the rows of a solution, or for one reason."""

    context: Context
    proof: Step
    solution: Solution | None = None
    reason: Reason | None = None
    wording: Term | None = None  # The proof's conclusion, with the author's bound names.

    @property
    def statement(self) -> Term:
        return shown(self.proof) if self.wording is None else self.wording

    @property
    def reasons(self) -> list[Reason]:
        rows = self.solution.rows if self.solution else ()
        found = [reason for row, _, _ in rows for reason in row.reasons]
        return list(dict.fromkeys([*found, *([self.reason] if self.reason else [])]))


def closing_words(move: str, arguments: Sequence[Any]) -> Reason:
    """Why a statement follows from the steps that a move has split it into."""
    if move == "by_induction":
        return Reason(f"induction on {arguments[0].name}")
    if move == "by_entries":
        signs = arguments[1].op == "abs"
        return Reason("it holds with either sign" if signs else "it holds for every entry")
    return Reason(_CLOSINGS[move])
