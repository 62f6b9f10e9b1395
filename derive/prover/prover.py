"""From a claim to a certificate that the kernel has accepted."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, partial

from ..claim import Claim
from ..kernel import KernelError, Step, check, goal_of
from ..kernel.axioms import AXIOMS, CLASSICAL
from ..kernel.logic import plain
from ..limits import BUDGET, WORK_PER_HINT
from ..terms import Term
from . import hints as hinting
from . import steps, structure
from .basics import BASICS, SEARCHED_AXIOMS
from .clauses import Reason, Unproved
from .context import Context, OutOfBudget, Session
from .derivation import Passage, passages
from .lemmas import Lemma, Lemmas, same
from .notes import Note
from .tactics import MAIN_EFFORT, Tactics, side_condition

_STANDING = Reason("the standing hypotheses", routine=True)
_OBLIGATION_EFFORT = 200


@dataclass(frozen=True)
class Proof:
    """A claim with a certificate that the kernel has accepted for it."""

    claim: Claim
    certificate: Step
    assumes: tuple[str, ...]
    notes: tuple[Note, ...] = field(repr=False)

    @property
    def lemmas(self) -> tuple[str, ...]:
        """The ids of the claims that the proof's main steps use."""
        used = (reason.lemma for note in self.notes for reason in note.reasons)
        return tuple(dict.fromkeys(name for name in used if name))

    def derivation(self) -> tuple[Passage, ...]:
        """The proof as lines for a reader, each checked by the kernel."""
        return self._passages

    @cached_property
    def _passages(self) -> tuple[Passage, ...]:
        return passages(self.claim, self.certificate, self.notes)


@dataclass(frozen=True)
class Attempt:
    """The outcome of a search, with what an author needs to mend a failed one."""

    proof: Proof | None
    work: int
    failed_hints: tuple[Term, ...]
    open_goal: Term | None  # The statement or the condition of definedness that was not shown.
    obstacles: tuple[str, ...]


class Prover:
    """Proves claims from the axioms and some lemmas, each of which it proves when first used.

    The outcome for a claim does not depend on what was proved before it.
    """

    def __init__(self, lemmas: Iterable[Claim] = ()) -> None:
        self._lemmas = [_axiom(name) for name in (*AXIOMS, *CLASSICAL)]
        self._attempts: dict[Lemma, Attempt] = {}
        self._extra: dict[tuple[object, ...], Lemma] = {}
        for claim, reason in (*BASICS, *((claim, None) for claim in lemmas)):
            self._lemmas.append(self._lemma(claim, tuple(self._lemmas), reason))

    def prove(
        self, claim: Claim, *, hints: bool = True, budget: int = BUDGET, extra: Sequence[Claim] = ()
    ) -> Proof | None:
        """A proof, or None if none was found within the budget. `extra` are further lemmas."""
        return self.attempt(claim, hints=hints, budget=budget, extra=extra).proof

    def attempt(
        self, claim: Claim, *, hints: bool = True, budget: int = BUDGET, extra: Sequence[Claim] = ()
    ) -> Attempt:
        """Like `prove`. A claim with a lemma's id may use only the lemmas before that one.

        A lemma itself has one attempt, with the usual budget, whoever asks for it.
        """
        lemmas = self._lemmas
        for at, lemma in enumerate(lemmas):
            if claim.id is not None and lemma.claim.id == claim.id:
                if same(lemma.claim, claim) and lemma.claim.by == claim.by and hints:
                    return self._attempt(lemma, lemmas[:at])
                lemmas = lemmas[:at]
                break
        for given in extra:
            name = lemmas[-1], given.statement, (*given.hypotheses, given.id)
            if name not in self._extra:
                self._extra[name] = self._lemma(given, tuple(lemmas))
            lemmas = [*lemmas, self._extra[name]]
        return _attempt(claim if hints else claim.changed(by=()), lemmas, budget)

    def _lemma(self, claim: Claim, before: Sequence[Lemma], reason: Reason | None = None) -> Lemma:
        def proof() -> Step:
            found = self._attempt(lemma, before).proof
            if found is None:
                raise Unproved(lemma.reason)
            return steps.step("conjunct", found.certificate, 0)

        def basic() -> Step:
            """A basic fact holds as the kernel reads it, even where it divides by 0."""
            session = _session(claim, before, BUDGET)
            found = _certificate(claim, plain(Term("and", (claim.statement,))), session, [])
            if found is None:
                raise Unproved(lemma.reason)
            return steps.step("conjunct", found, 0)

        named = reason or Reason(claim.id or "an earlier step", claim.id, patience=16)
        lemma = Lemma(claim, named.of(claim), cache(basic) if reason else proof)
        return lemma

    def _attempt(self, lemma: Lemma, before: Sequence[Lemma]) -> Attempt:
        if lemma not in self._attempts:
            self._attempts[lemma] = _attempt(lemma.claim, before, BUDGET)
        return self._attempts[lemma]


def _axiom(name: str) -> Lemma:
    statement = {**AXIOMS, **CLASSICAL}[name]
    claim = Claim(Term("and", ())).changed(statement=statement, id=name)
    reason = SEARCHED_AXIOMS.get(name) or Reason(name if name in CLASSICAL else f"the axiom {name}")
    return Lemma(
        claim, reason.of(claim), partial(steps.step, "axiom", name), name in SEARCHED_AXIOMS
    )


def _session(claim: Claim, lemmas: Sequence[Lemma], budget: int) -> Session:
    shelf, work = Lemmas(lemmas), budget + WORK_PER_HINT * hinting.count(claim.by)
    return Session(shelf.called_for, shelf.like, shelf.named, side_condition, work)


def _attempt(claim: Claim, lemmas: Sequence[Lemma], budget: int) -> Attempt:
    session, proof = _session(claim, lemmas, budget), None
    notes: list[Note] = []
    allowed = session.work
    try:
        if (certificate := _certificate(claim, goal_of(claim), session, notes)) is not None:
            proof = Proof(
                claim, certificate, tuple(sorted(check(claim, certificate))), tuple(notes)
            )
    except OutOfBudget:
        session.obstacles.append("the budget ran out")
    except KernelError as error:
        session.obstacles.append(str(error))
    open_goal = None if proof else session.open_goal
    return Attempt(
        proof,
        round(allowed - session.work),
        tuple(session.failed_hints),
        open_goal,
        tuple(dict.fromkeys(session.obstacles)),
    )


def _certificate(claim: Claim, goal: Term, session: Session, notes: list[Note]) -> Step | None:
    tactics = Tactics(MAIN_EFFORT, notes)
    shared, own = hinting.split(claim)

    def finish(context: Context, _: Term) -> Step | None:
        session.open_goal, *obligations = goal.args
        proofs = [hinting.follow(tactics, own, context, session.open_goal)]
        for obligation in obligations:
            if proofs[-1] is None:
                return None
            session.open_goal = obligation
            proofs.append(side_condition(context, obligation, _OBLIGATION_EFFORT))
        return proofs[-1] and steps.step("conjoin", *proofs)

    def given(hypotheses: Sequence[Term], context: Context, _: Term) -> Step | None:
        if not hypotheses:
            return hinting.follow(tactics, shared, context, goal, finish)
        assumed = steps.step("assume", hypotheses[0])
        return structure.knowing(
            context, assumed, structure.HYPOTHESIS, goal, partial(given, hypotheses[1:])
        )

    context = Context(session, claim.statement.free)
    for hypothesis in claim.standing:
        context = context.assuming(hypothesis, _STANDING)
    return given(claim.given, context, goal)
