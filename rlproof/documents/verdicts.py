"""From the readings of a step to its verdict.

A step is proved or tested if it holds under some plausible reading. It is refuted only if it
fails under all of them, and nothing in the text around it could excuse that.
"""

from __future__ import annotations

import re
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from time import perf_counter

from derive.claim import Claim
from derive.documents import limits
from derive.documents.errors import Unreadable
from derive.documents.links import Document, Link, Role
from derive.documents.meaning.attempts import Doubt, Force
from derive.documents.meaning.features import (
    both_vanish,
    hides_discount,
    ingredients,
    is_standard,
    policies_in,
    restricts_policy,
    shares_quantities,
    singles_out_policy,
)
from derive.documents.meaning.model import DRAWN, FIRST_STATE
from derive.documents.meaning.notation import Rule, formula
from derive.documents.meaning.readings import Reading
from derive.documents.meaning.rules import not_understood
from derive.documents.meaning.scope import Restated, Setting
from derive.documents.syntax.tree import Group, Node, Relation, Row
from derive.prover import BUDGET
from numeric.search import Counterexample
from rlproof.checker import Checker, survive
from rlproof.documents.repairs import repairs
from rlproof.documents.trials import Trial, is_exact
from rlproof.results import Step, Verdict

_HOLDS = (Verdict.PROVED, Verdict.TESTED)
_APPROXIMATE, _PROPORTIONAL = r"\approx", r"\propto"


def check_document(document: Document, checker: Checker) -> Iterator[Step]:
    """One verdict for each of the document's steps, in order."""
    judge = _Judge(document, checker)
    for link in document.steps:
        started = perf_counter()
        step = judge.verdict(link)
        if step.verdict == Verdict.REFUTED and step.subject is not None:
            found = repairs(step.subject, checker)
            reason = "; ".join([step.reason, *(f"the step holds {x.reason}" for x in found[:1])])
            step = replace(step, repairs=found, reason=reason)
        place = {"file": link.file, "line": link.line, "cell": link.cell, "source": link.source}
        yield replace(step, seconds=perf_counter() - started, **place)  # type: ignore[arg-type]


class _Judge:
    def __init__(self, document: Document, checker: Checker) -> None:
        self.document, self.checker = document, checker
        self.numbers = {link: number for number, link in enumerate(document.links)}
        self.verdicts: dict[Link, Step] = {}
        self.restated: dict[Rule, Restated | None] = {}
        self.lemmas: deque[Claim] = deque(maxlen=limits.LEMMAS)
        # For each chain, the options that its earlier links left, and the line that needed them.
        self.needs: dict[int, dict[str, tuple[set[str], int]]] = defaultdict(dict)

    def verdict(self, link: Link) -> Step:
        if link not in self.verdicts:
            self.verdicts[link] = _unread(link, Doubt("it rests on itself"))
            try:
                self.verdicts[link] = self._verdict(link)
            except Exception as error:
                fault = survive(error, "the reader", f"{link.file or 'the text'}:{link.line}")
                self.verdicts[link] = _unread(link, Doubt(fault))
        return self.verdicts[link]

    def _verdict(self, link: Link) -> Step:
        if link.role == Role.SKIPPED:
            return Step(verdict=Verdict.SKIPPED, statement=link.source, reason="a comment skips it")
        step = None if link.role == Role.DEFINITION else self._checked(link)
        if step is None or (link.role == Role.PREMISE and step.verdict not in _HOLDS):
            reason = f"{link.why}: there is nothing to check"
            return Step(verdict=Verdict.DEFINITION, statement=link.source, reason=reason)
        return step

    def _trial(self, link: Link, hypotheses: Sequence[Relation] = (), scale: str = "") -> Trial:
        assert isinstance(link.left, Node) and isinstance(link.right, Node)
        right = Row((formula(scale), Group("(", link.right))) if scale else link.right
        sign = "=" if link.sign == _PROPORTIONAL else link.sign
        return Trial.of(
            link.left, sign, right, self._setting(link.setting), self.checker, hypotheses
        )

    def _setting(self, setting: Setting) -> Setting:
        return replace(setting, standard=self._restates)

    def _checked(self, link: Link) -> Step:
        for side in (link.left, link.right):
            if isinstance(side, Unreadable):
                return _unread(link, Doubt(side.reason, side.unlock))
        if link.sign == _APPROXIMATE:
            return _unread(link, Doubt("an approximation is not checked"))
        if link.sign == _PROPORTIONAL:
            trials = (self._trial(link, scale=c) for c in ("", r"\frac{1}{1-\gamma}", r"1-\gamma"))
            held = next(filter(None, (self._held(link, trial) for trial in trials)), None)
            return held or _unread(link, Doubt("the factor that ∝ leaves out was not found"))
        trial = self._trial(link)
        if (step := self._held(link, trial)) is not None:
            return step
        if not trial.is_read:
            assert trial.failure is not None
            return _unread(link, Doubt(trial.failure.reason, trial.failure.unlock))
        own = Relation((link.left, link.right), (link.sign,))  # type: ignore[arg-type]
        facts = [f for f in link.facts if f.concerns(link.setting.letters) and f.relation != own]
        stated = list(dict.fromkeys(fact.relation for fact in facts if fact.is_premise))
        assumed, doubts = self._usable(link, stated)
        if assumed and link.role == Role.CLAIM:
            trial = self._trial(link, assumed)
            if any(self._is_empty(reading.claim) for reading in trial.holding):
                return _unread(link, Doubt("the hypotheses in the text make both sides 0"))
            if (step := self._held(link, trial)) is not None:
                return step
        if link.role != Role.CLAIM:
            return _unread(link, Doubt(link.why))
        cited = [fact.relation for fact in facts if fact.relation not in stated]
        return self._failed(link, trial, [*link.doubts, *doubts], assumed, cited)

    def _is_empty(self, claim: Claim) -> bool:
        """Whether the hypotheses leave nothing to say, a sign that they were misread."""
        vanishing = both_vanish(claim)
        return vanishing is not None and bool(self.checker.screen(vanishing))

    def _usable(self, link: Link, stated: list[Relation]) -> tuple[list[Relation], list[Doubt]]:
        """The hypotheses that can be read with a step, and a doubt for each of the others."""
        usable, doubts = [], []
        for relation in stated:
            trial = self._trial(link, [relation])
            if trial.holding or trial.failing:
                usable.append(relation)
            else:
                doubts.append(Doubt(f"it may rest on {relation}, which could not be used"))
        if len(usable) > limits.HYPOTHESES:
            doubts.append(Doubt(f"the text states more than {limits.HYPOTHESES} hypotheses"))
        return usable[-limits.HYPOTHESES :], doubts

    def _held(self, link: Link, trial: Trial) -> Step | None:
        """The best verdict among the readings that passed the quick test, if one stands."""
        needs = self.needs[link.chain]
        fitting = [r for r in trial.holding if r.force != Force.SPECIAL and not _clash(r, needs)]
        candidates = list(islice(_distinct(fitting), limits.PROOFS))
        proved = self._proved(candidates)
        for reading, lemmas in [proved] if proved else [(r, ()) for r in candidates]:
            claim = reading.claim
            step = self.checker.judge(claim, lemmas) if proved else self.checker.test(claim)
            if step.verdict in _HOLDS:
                self.lemmas += [claim] if proved else []
                for subject, options in trial.needs().items():
                    needs.setdefault(subject, (options, link.line))
                return replace(step, reading=_words(reading))
            moved = trial.failing if step.verdict == Verdict.REFUTED else trial.untested
            moved += [r for r in trial.holding if _same(r, reading)]
            trial.holding = [r for r in trial.holding if not _same(r, reading)]
        return None

    def _proved(self, candidates: list[Reading]) -> tuple[Reading, tuple[Claim, ...]] | None:
        """Earlier steps serve only where the library is not enough, so an edit affects few."""
        for reading in candidates:
            budget = BUDGET if reading is candidates[0] else limits.SECOND_SEARCH
            if self.checker.prove(reading.claim, budget=budget) is not None:
                return reading, ()
        for reading in candidates[:1]:
            lemmas = tuple(c for c in self.lemmas if shares_quantities(c, reading.claim))
            if lemmas and self.checker.prove(reading.claim, lemmas, limits.SECOND_SEARCH):
                return reading, lemmas
        return None

    def _failed(
        self,
        link: Link,
        trial: Trial,
        doubts: list[Doubt],
        assumed: list[Relation],
        cited: list[Relation],
    ) -> Step:
        for reading in trial.holding:
            if self.checker.test(reading.claim).verdict == Verdict.REFUTED:
                trial.failing.append(reading)
                continue
            clash = _clash(reading, self.needs[link.chain])
            reason = clash or f"it holds only in a special reading: {reading.words}"
            return _unread(link, Doubt(reason), reading)
        for reading in trial.untested:
            step = self.checker.judge(reading.claim)
            if step.verdict in _HOLDS and reading.force != Force.SPECIAL:
                return replace(step, reading=_words(reading))
            if step.verdict != Verdict.REFUTED:
                return _unread(link, Doubt(step.reason), reading)
        failing = [*trial.failing, *trial.untested]
        if not failing:
            return _unread(link, Doubt("its hypotheses cannot be read together"))
        firm = [r for r in failing if r.force != Force.GENERAL and not r.unknown]
        firm = [r for r in failing if r.is_decisive] or firm
        shown = next((r for r in firm if is_exact(r)), (firm or failing)[0])
        doubts = [*(d for reading in firm or failing for d in reading.doubts), *doubts]
        if not firm:
            failure = trial.failure or Unreadable("only a more general statement could be read")
            doubts.append(Doubt(failure.reason, failure.unlock))
        if not trial.complete:
            doubts.append(Doubt("it has too many readings to try them all"))
        doubts += _caveats(link, shown)
        if doubt := next(iter(doubts), None) or self._excuse(link, assumed, cited):
            return _unread(
                link, replace(doubt, reason=f"it fails as read, but {doubt.reason}"), shown
            )
        steps = [self.checker.test(reading.claim) for reading in _distinct([shown, *firm])]
        if unsure := next((step for step in steps if step.verdict != Verdict.REFUTED), None):
            return _unread(link, Doubt(unsure.reason), shown)
        if not all(_is_finite(step.counterexample) for step in steps):
            return _unread(link, Doubt("it fails only where one side has no finite value"), shown)
        others = f"it fails in all {len(steps)} readings" if len(steps) > 1 else ""
        return replace(steps[0], reading=_words(shown, others))

    def _excuse(self, link: Link, assumed: list[Relation], cited: list[Relation]) -> Doubt | None:
        """A relation that the text mentions without assuming it, and that would save the step."""
        number = self.numbers[link]
        for earlier in self.document.links[max(0, number - limits.HYPOTHESES) : number]:
            nearby = earlier.setting.section == link.setting.section and earlier.chain != link.chain
            sides = earlier.left, earlier.right
            if nearby and earlier.sign not in (_APPROXIMATE, _PROPORTIONAL, r"\gets", ":=", "=:"):
                unsettled = self.verdict(earlier).verdict in (Verdict.UNREAD, Verdict.SKIPPED)
                unsettled |= earlier.why == "a condition"
                if unsettled and all(isinstance(side, Node) for side in sides):
                    cited = [*cited, Relation(sides, (earlier.sign,))]  # type: ignore[arg-type]
        for relation in cited[-2 * limits.HYPOTHESES :]:
            saved = self._trial(link, [*assumed, relation]).holding
            if any(not self._is_empty(reading.claim) for reading in saved):
                return Doubt(
                    f"it holds if {relation}, which the text mentions", f"assume {relation}"
                )
        return None

    def _restates(self, rule: Rule) -> Restated | None:
        """Whether a definition leaves its symbol the meaning that it had before."""
        if rule not in self.restated:
            self.restated[rule] = None
            self.restated[rule] = self._compared(rule)
        return self.restated[rule]

    def _compared(self, rule: Rule) -> Restated | None:
        if rule.is_new or rule.usual:
            return None
        origin = self.document.origins.get(rule)
        suspect = rule.firm or (origin is not None and origin.doubts)
        unclear = Restated(doubt=not_understood(rule.pattern.symbol) if suspect else None)
        if rule.body is None:
            return unclear
        notation, sides = self.document.links[0].setting.notation, (rule.left, rule.body)
        setting = Setting(notation, rule.position, rule.section, sides, rule.ranges, self._restates)
        trial = Trial.of(rule.left, "=", rule.body, setting, self.checker)
        if any(map(is_standard, trial.holding)):
            trial.holding = list(filter(is_standard, trial.holding))
            pins = {s: options.pop() for s, options in trial.needs().items() if len(options) == 1}
            starts = {reading.choices.get(FIRST_STATE) for reading in trial.holding}
            return Restated(pins | ({FIRST_STATE: DRAWN} if starts == {DRAWN} else {}))
        if not rule.firm and origin and self.verdict(origin).verdict == Verdict.REFUTED:
            return Restated()
        return None if trial.holding or trial.failing else unclear


def _unread(link: Link, doubt: Doubt, reading: Reading | None = None) -> Step:
    comment = ""
    if doubt.unlock:
        suffix = (link.file or ".tex").lower().rpartition(".")[2]
        forms = {"tex": "% rlproof: {}", "rst": ".. rlproof: {}"}
        comment = forms.get(suffix, "<!-- rlproof: {} -->").format(doubt.unlock)
    return Step(
        verdict=Verdict.UNREAD,
        statement=link.source,
        reason=doubt.reason,
        declaration=comment,
        subject=reading.claim if reading else None,
        reading=_words(reading) if reading else "",
    )


def _words(reading: Reading, *more: str) -> str:
    words = "; ".join(filter(None, (reading.words, *more)))
    return words and f"Reading: {words}."


def _same(first: Reading, second: Reading) -> bool:
    return (first.claim.statement, first.claim.given) == (
        second.claim.statement,
        second.claim.given,
    )


def _distinct(found: Sequence[Reading]) -> Iterator[Reading]:
    return (r for at, r in enumerate(found) if not any(_same(r, other) for other in found[:at]))


def _clash(reading: Reading, needs: dict[str, tuple[set[str], int]]) -> str:
    """Why a reading cannot be that of the chain's earlier links, if it cannot."""
    for subject, (options, line) in needs.items():
        if is_exact(reading) and reading.choices.get(subject, min(options)) not in options:
            return (
                f"it holds only if {subject} {reading.choices[subject]}, "
                f"but line {line} holds only if it {min(options)}"
            )
    return ""


def _caveats(link: Link, reading: Reading) -> list[Doubt]:
    settled = restricts_policy(reading) or (link.any_policy and len(policies_in(reading)) == 1)
    parts = ingredients(reading.claim) - ({"policy"} if settled else set())
    parts |= {"discount"} if r"\gamma" in link.setting.letters else set()
    found = [
        Doubt(caveat.says + f' ("{caveat.word}")' * bool(caveat.word))
        for caveat in link.caveats
        if not caveat.affects.isdisjoint(parts) and caveat.unless.isdisjoint(parts)
    ]
    if not link.any_policy and not restricts_policy(reading) and singles_out_policy(reading):
        found.append(Doubt("it may be meant of a particular policy", r"\pi is arbitrary"))
    if not link.discounted and hides_discount(reading, link.setting):
        found.append(Doubt("γ may be 1 here"))
    return found


def _is_finite(found: Counterexample | None) -> bool:
    return found is not None and all(re.match(r"-?\d", str(x)) for x in (found.lhs, found.rhs))
