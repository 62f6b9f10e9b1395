"""The lemmas that a proof may use, filed so that only those it calls for are ever read."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, cached_property, partial

from ..claim import Claim
from ..kernel import Step
from ..sorts import ClaimError
from ..terms import Term, subterms
from . import steps
from .clauses import RELATIONS, Clause, Reason, general_clauses
from .triggers import kind_of

# The atoms that an operator's normal form can hold, where they go by another name.
_ATOMS = {
    "min": ("max",),
    "inverse": ("pinv",),
    "expect": ("matrix_power", "indicator"),
    "partial_sum": ("indicator",),
    "pow": ("pow", "sqrt"),
}


@cache
def kinds_in(term: Term) -> frozenset[tuple[str, object]]:
    """The kinds of atom that a term's normal form may hold, found without computing it."""
    found: set[tuple[str, object]] = set()
    for node in subterms(term):
        if node.op == "defined":
            found |= kinds_in(node.data.body) if node.data.inline else set()
            found.add((node.op, node.data))
        else:
            found |= {(op, None) for op in _ATOMS.get(node.op, (node.op,))}
    return frozenset(found)


@dataclass(eq=False)
class Lemma:
    """A statement, and a way to get its proof once a search has found a use for it."""

    claim: Claim
    reason: Reason
    proof: Callable[[], Step]
    searched: bool = True  # Otherwise only a hint brings it in.

    @cached_property
    def clauses(self) -> list[Clause]:
        statement, hypotheses = self.claim.statement, self.claim.hypotheses
        found = general_clauses(statement, hypotheses, self.proof, self.reason)
        links = statement.args if statement.data == "chain" else ()
        for end in range(2, len(links) + 1) if all(x.op == "eq" for x in links) else ():
            across = Term("eq", (links[0].args[0], links[end - 1].args[1]))
            proof = cache(partial(self._across, across, end))
            found += general_clauses(across, hypotheses, proof, self.reason)
        return found

    def _across(self, equation: Term, links: int) -> Step:
        """That the first side of a chain equals a later one."""
        parts = (steps.step("conjunct", self.proof(), n) for n in range(links))
        return steps.combine(equation, map(steps.product, parts))


class Lemmas:
    """Lemmas in order of dependence."""

    def __init__(self, lemmas: Sequence[Lemma]) -> None:
        self.all = lemmas
        self._by_kind: dict[object, list[Clause]] = {}

    def _mentioning(self, kind: tuple[str, object]) -> Iterator[Lemma]:
        return (x for x in self.all if x.searched and kind in kinds_in(x.claim.statement))

    def called_for(self, number: int) -> list[Clause]:
        """The clauses that an atom's head may call for."""
        kind = kind_of(number)
        if kind not in self._by_kind:
            known = (clause for lemma in self._mentioning(kind) for clause in lemma.clauses)
            self._by_kind[kind] = [x for x in known if kind in kinds_in(x.literal)]
        return self._by_kind[kind]

    def like(self, statement: Term) -> Iterator[Clause]:
        """The clauses that may be this statement, which is no equation or inequality."""
        if statement.op not in (*RELATIONS, "ne"):
            for lemma in self._mentioning((statement.op, statement.data)):
                yield from lemma.clauses

    def named(self, wanted: Claim | str) -> list[Clause]:
        for lemma in reversed(self.all):
            if lemma.claim.id == wanted if isinstance(wanted, str) else same(lemma.claim, wanted):
                return lemma.clauses
        name = wanted if isinstance(wanted, str) else wanted.id or str(wanted.statement)
        near = get_close_matches(name, [x.claim.id for x in self.all if x.claim.id])
        advice = f"; the nearest are {', '.join(near)}" if near else ""
        raise ClaimError(f"a hint uses {name}, but no earlier claim is called that{advice}")


def same(first: Claim, second: Claim) -> bool:
    return first.statement is second.statement and first.hypotheses == second.hypotheses
