"""From a claim to a verdict. Prover and evaluator share no code, so each checks the other."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import is_dataclass, replace
from time import perf_counter
from typing import Any, TypeVar

from derive import prover
from derive.claim import Claim
from derive.library import LEMMAS
from derive.limits import FIRST_ATTEMPT
from derive.printing import latex, text, visible
from derive.prover import Passage, Proof, Prover
from numeric.search import BUDGET, Counterexample, Evidence, examine, screen
from rlproof.errors import InternalError
from rlproof.garbage import seldom_collected
from rlproof.results import Step, Verdict
from rlproof.tables import difference, plain

CASES = 1000
_REMEMBERED = 5000  # Answers. Enough for a book, and a bound on memory in a folder of them.
_LOG = logging.getLogger("rlproof")
T = TypeVar("T")


class Checker:
    """Gives verdicts, with the library as lemmas. It proves each lemma once, when first needed.

    An answer is remembered under everything that it depends on, so a checker gives the same
    verdict whatever it was asked before. `searches` counts the answers that it had to work out.
    """

    def __init__(self, seed: int = 0, derivations: bool = False) -> None:
        self.seed = seed
        self.derivations = derivations
        self.searches = 0
        self._prover = Prover(LEMMAS)
        self._answers: dict[Hashable, Any] = {}
        self._lemmas: dict[str, Step] = {}

    def prove(
        self, claim: Claim, lemmas: Sequence[Claim] = (), budget: int = prover.BUDGET
    ) -> Proof | None:
        """A proof, which says nothing of whether any case meets the hypotheses."""

        def search() -> Proof | None:
            try:
                return self._prover.prove(claim, budget=budget, extra=tuple(lemmas))
            except Exception as error:
                survive(error, "the prover", claim.id or "a claim")
                return None

        return self._once(search, "prove", claim, lemmas, budget)

    def examine(
        self,
        claim: Claim,
        budget: int = BUDGET,
        example: Mapping[str, Any] | None = None,
        cases: int = CASES,
    ) -> Evidence:
        """Evaluate the claim on random cases, then spend the budget on a search."""

        def search() -> Evidence:
            try:
                return examine(claim, seed=self.seed, cases=cases, budget=budget, example=example)
            except Exception as error:
                return Evidence(0, reason=survive(error, "the evaluator", claim.id or "a claim"))

        return self._once(search, "examine", claim, budget, example, cases)

    def screen(self, claim: Claim) -> bool | None:
        """Whether a claim passes a quick test; None if it could not be tested."""

        def search() -> bool | None:
            try:
                return screen(claim, seed=self.seed)
            except Exception as error:
                survive(error, "the evaluator", claim.id or "a claim")
                return None

        return self._once(search, "screen", claim)

    def test(self, claim: Claim) -> Step:
        """The evaluator's verdict on a claim for which no proof is sought."""
        step = Step(verdict=Verdict.UNREAD, statement=latex(claim.statement), subject=claim)
        return _unproved(step, self.examine(claim))

    def _once(self, search: Callable[[], T], *question: Any) -> T:
        key = _frozen(question)
        if key in self._answers:
            answer = self._answers.pop(key)
        else:
            self.searches += 1
            with seldom_collected():
                answer = search()
        self._answers[key] = answer
        if len(self._answers) > _REMEMBERED:
            del self._answers[next(iter(self._answers))]
        return answer

    def judge(
        self, claim: Claim, lemmas: Sequence[Claim] = (), example: Mapping[str, Any] | None = None
    ) -> Step:
        """The verdict on a claim, which may use the given proved claims as further lemmas."""
        started = perf_counter()
        step = self._judge(claim, lemmas, example)
        return replace(step, seconds=perf_counter() - started)

    def _judge(
        self, claim: Claim, lemmas: Sequence[Claim], example: Mapping[str, Any] | None
    ) -> Step:
        step = Step(verdict=Verdict.UNREAD, statement=latex(claim.statement), subject=claim)
        if claim.unread is not None:
            collapsed = claim.unread.endswith(("True", "False"))
            hint = "; write Eq(left, right) with derive's Eq, and not ==" if collapsed else ""
            return replace(step, reason=f"outside the language: {claim.unread}{hint}")
        # A false claim would use up the prover's whole budget, so the search gets its turn early.
        proof = self.prove(claim, lemmas, FIRST_ATTEMPT)
        if proof is None:
            searched = self.examine(claim, example=example)
            proof = None if searched.counterexample else self.prove(claim, lemmas)
            if proof is None:
                return _unproved(step, searched)
        evidence = self.examine(claim, budget=0, example=example)
        if evidence.counterexample is not None:
            raise _disagreement(claim, evidence.counterexample, self.seed)
        if not evidence.met_hypotheses:
            cause = evidence.reason or "no case meets the hypotheses"
            return replace(step, reason=f"{cause}; {_NO_MODEL}")
        return replace(
            step,
            verdict=Verdict.PROVED,
            reason=_proved_reason(evidence),
            assumes=proof.assumes,
            lemmas=proof.lemmas,
            derivation=_derivation(proof) if self.derivations else (),
            support=self._support(proof) if self.derivations else (),
            cases=evidence.cases,
        )

    def _support(self, proof: Proof) -> tuple[Step, ...]:
        """The library's lemmas that a proof uses, with the proofs that the prover has kept."""
        for lemma in LEMMAS:
            wanted = lemma.id in proof.lemmas and lemma.id not in self._lemmas
            if wanted and lemma.id and (kept := self.prove(lemma)):
                self._lemmas[lemma.id] = Step(
                    verdict=Verdict.PROVED,
                    statement=latex(lemma.statement),
                    assumes=kept.assumes,
                    claim=lemma.id,
                    subject=lemma,
                    lemmas=kept.lemmas,
                    derivation=_derivation(kept),
                    support=self._support(kept),
                )
        return tuple(self._lemmas[id] for id in proof.lemmas if id in self._lemmas)


def _derivation(proof: Proof) -> tuple[Passage, ...]:
    """A proof's lines. A fault in writing them costs the lines, and never the verdict."""
    try:
        return proof.derivation()
    except Exception as error:
        survive(error, "the writer of derivations", proof.claim.id or "a claim")
        return ()


def _frozen(value: Any) -> Hashable:
    """A key that is equal for claims and hints that say the same, even if made twice."""
    if isinstance(value, Claim):
        return value.statement, value.hypotheses, value.id, _frozen(value.by), value.lines
    if isinstance(value, list | tuple):
        return tuple(map(_frozen, value))
    if isinstance(value, Mapping):
        return _frozen(list(value.items()))
    return (type(value).__name__, _frozen(vars(value))) if is_dataclass(value) else value


def survive(error: Exception, part: str, subject: str) -> str:
    """One step that breaks a part of rlproof must not cost the others their verdicts."""
    if isinstance(error, MemoryError | InternalError) or os.environ.get("RLPROOF_TRACEBACK"):
        raise error
    if isinstance(error, RecursionError):
        return f"it is nested too deeply for {part}"
    message = f"{part} stopped with {error!r}, which is a fault in rlproof"
    _LOG.warning("%s: %s", visible(subject), visible(message))
    return message


_NO_MODEL = (
    "a proof counts only once some case is seen to meet its hypotheses, "
    "because hypotheses that contradict each other prove anything"
)


def _proved_reason(evidence: Evidence) -> str:
    if not evidence.cases:
        return "the kernel accepted a proof; the hypotheses can be met, but no case was evaluated"
    only = "" if evidence.nondegenerate else ", all of them degenerate"
    return f"the kernel accepted a proof, and it holds in {evidence.cases:,} random cases{only}"


def _unproved(step: Step, evidence: Evidence) -> Step:
    step = replace(step, cases=evidence.cases)
    if (found := evidence.counterexample) is not None:
        return replace(
            step, verdict=Verdict.REFUTED, counterexample=found, reason=difference(found)
        )
    if evidence.reason is not None:
        return replace(step, reason=evidence.reason)
    reason = f"no proof was found, and no counterexample in {evidence.cases:,} cases"
    if evidence.undefined is not None:
        reason += f"; {text(evidence.undefined)} is undefined in some others"
    return replace(step, verdict=Verdict.TESTED, reason=reason)


def _disagreement(claim: Claim, found: Counterexample, seed: int) -> InternalError:
    return InternalError(
        f"the kernel accepted a proof of {claim.id or text(claim.statement)}, but with seed {seed} "
        f"the evaluator found the counterexample {plain(found)}. One of the two is wrong"
    )
