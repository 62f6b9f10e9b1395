"""A proof as lines for a reader. The kernel checks each line again, by itself."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from ..claim import Claim
from ..kernel import KernelError, Step, conclude
from ..kernel.atoms import head
from ..kernel.rules import key
from ..sorts import ClaimError
from ..terms import Term, subterms
from . import steps
from .citing import reasons_of, worded
from .clauses import RELATIONS, Reason
from .context import OutOfBudget
from .folding import Folder
from .links import FLIPPED, Link, Recovery, linked
from .nesting import relettered
from .notes import Note
from .tactics import MAIN_EFFORT, Tactics

_WORK_PER_LINK = (
    1500  # Steps of search for a link that the author gives, or for a chain's conditions.
)
_EFFORTS = (80, MAIN_EFFORT)  # A short search finds the plainest reasons.
_SETBACKS = (KernelError, ClaimError, OutOfBudget, RecursionError)


@dataclass(frozen=True)
class Passage:
    """A chain of lines. With no links, `first` is a statement that holds for `reason`.

    `given` is what it supposes beyond the claim's hypotheses, such as a case.
    """

    first: Term
    links: tuple[Link, ...] = ()
    reason: str = ""
    given: tuple[Term, ...] = ()
    certificate: Step | None = field(default=None, compare=False, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """A certificate stays in the process that checked it."""
        return Passage, (self.first, self.links, self.reason, self.given)

    @property
    def last(self) -> Term:
        return self.links[-1].term if self.links else self.first

    def statements(self) -> Iterator[tuple[Term, Step | None]]:
        """What the passage asserts, each with its certificate."""
        if not self.links:
            yield self.first, self.certificate
        before = self.first
        for link in self.links:
            yield Term(link.relation, (before, link.term)), link.certificate
            before = link.term


def suppositions(passages: Iterable[Passage]) -> dict[Term, str]:
    """A label for each statement that some passage is given: H1, H2 and so on."""
    given = dict.fromkeys(statement for passage in passages for statement in passage.given)
    return {statement: f"H{n}" for n, statement in enumerate(given, 1)}


def check_passage(claim: Claim, passage: Passage) -> None:
    """Raise `KernelError` unless each line follows from the hypotheses and what is `given`."""
    allowed = set(map(key, (*claim.hypotheses, *passage.given)))
    for statement, certificate in passage.statements():
        proved = conclude(certificate)  # type: ignore[arg-type]
        if key(proved.conclusion) is not key(statement) or not proved.hypotheses <= allowed:
            raise KernelError(f"a line's certificate does not show that {statement}")


def passages(claim: Claim, certificate: Step, notes: Sequence[Note]) -> tuple[Passage, ...]:
    """One passage for each main step, with chains joined where one ends as the next begins."""
    writer = _Writer(claim)
    for note in notes:
        writer.add(note)
    whole = steps.step("conjunct", certificate, 0)
    found = writer.passages or [Passage(claim.statement, (), "the hypotheses", (), whole)]
    for passage in found:
        check_passage(claim, passage)
    return tuple(found)


class _Writer:
    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.stated = set(map(key, claim.hypotheses))
        self.passages: list[Passage] = []
        self.numbers: dict[Step, int] = {}  # The passage in which each step stands.
        self.said: dict[tuple[Term, frozenset[Term]], int] = {}

    def add(self, note: Note) -> None:
        name = key(note.statement), note.context.hypotheses
        if name not in self.said:
            passage = self._supposing(self._lines(note))
            if self.passages and self._continues(before := self.passages[-1], passage):
                passage = replace(self.passages.pop(), links=before.links + passage.links)
            self.passages.append(passage)
            self.said[name] = len(self.passages)
        self.numbers[note.proof] = self.said[name]

    def _continues(self, first: Passage, second: Passage) -> bool:
        directions = {link.relation[0] for link in (*first.links, *second.links)} - {"e"}
        cites = any(f"({len(self.passages)})" in link.reason for link in second.links)
        chains = bool(first.links and second.links) and first.given == second.given
        meet = first.last is second.first and first.last.op != "num"
        return chains and meet and not cites and len(directions) < 2

    def _supposing(self, passage: Passage) -> Passage:
        """With the further hypotheses that its certificates use."""
        proofs = (conclude(proof) for _, proof in passage.statements() if proof)
        given = frozenset().union(*(x.hypotheses for x in proofs)) - self.stated
        return replace(passage, given=tuple(sorted(given, key=head)))

    def _lines(self, note: Note) -> Passage:
        """The author's lines for a step, or those that its rows give, or else the step as it is."""
        statement, solution = note.statement, note.solution
        if statement.op not in RELATIONS or not steps.of_numbers(statement):
            return _stated(statement, note)
        for chain in (chain for chain in self.claim.lines if _spans(chain, statement)):
            with suppress(*_SETBACKS):
                links = tuple(self._given(note, link) for link in chain.args)
                return Passage(chain.args[0].args[0], links)
        op, (left, right) = statement.op, statement.args
        flipped = Term(FLIPPED[op], (right, left))
        backwards = left.op == "num" or (op != "eq" and flipped in subterms(self.claim.statement))
        backwards &= right.op != "num"
        with suppress(*_SETBACKS):
            note.context.session.work = _WORK_PER_LINK
            rows = (row for row, _, _ in solution.rows) if solution else ()
            folder = Folder(note.context.parameters, statement, rows, self.claim)
            if solution is None:
                return _restated(note, folder, backwards and op != "eq")
            first, found = Recovery(solution, folder, self.numbers).chain(backwards)
            return Passage(first, tuple(found))
        return Passage(left, (linked(left, op, right, self._reasons(note), note.proof),))

    def _reasons(self, note: Note) -> list[Reason]:
        if note.solution is None:
            return note.reasons
        rows = note.solution.rows
        return [x for row, _, checked in rows for x in reasons_of(row, checked[1], self.numbers)]

    def _given(self, note: Note, link: Term) -> Link:
        """One link of the author's, proved with what was known at the step that it belongs to."""
        session = note.context.session
        session.work = _WORK_PER_LINK
        session.proved.pop(key(link), None)  # A proof that is recalled comes with no reasons.
        found: list[Note] = []
        attempts = (Tactics(effort, found)(note.context, link) for effort in _EFFORTS)
        proof = next(filter(None, attempts), None)
        if proof is None:
            raise KernelError(f"could not show that {link}")
        reasons = (reason for one in found for reason in self._reasons(one))
        return linked(link.args[0], link.op, link.args[1], reasons, proof)


def _stated(statement: Term, note: Note) -> Passage:
    return Passage(relettered(statement), (), worded(note.reasons)[0] or "algebra", (), note.proof)


def _restated(note: Note, folder: Folder, backwards: bool) -> Passage:
    """A relation that holds for one reason, with any side that was multiplied out folded again."""
    op, sides = note.statement.op, tuple(map(folder.tidied, note.statement.args))
    if sides != note.statement.args:
        proof = steps.combine(Term(op, sides), [steps.product(note.proof)])
        note = replace(note, proof=note.context.settle(proof, _EFFORTS[0]))
    return _stated(Term(FLIPPED[op], sides[::-1]) if backwards else Term(op, sides), note)


def _spans(chain: Term, relation: Term) -> bool:
    """Whether a chain leads from one side of a relation to the other, and so shows it."""
    ops = {link.op for link in chain.args}
    op = next((x for x in ("lt", "gt", "le", "ge") if x in ops), "eq")
    across = Term(op, (chain.args[0].args[0], chain.args[-1].args[1]))
    one_way = len({x[0] for x in ops} - {"e"}) < 2 and "ne" not in ops
    return one_way and key(across) is key(relation)
