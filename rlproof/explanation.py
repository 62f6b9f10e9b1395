"""What `rlproof explain` prints. Every formula comes from an object that was just checked."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from derive.claim import Claim
from derive.library import ENTRIES, LEMMAS, Entry
from derive.printing import SIGNS, hypotheses_text, text, visible, wrapped
from derive.prover import Passage, suppositions
from derive.rules import ALGORITHMS, RULES, Algorithm, Rule
from rlproof import api, catalogue
from rlproof.checker import Checker
from rlproof.display import Display, indented
from rlproof.errors import InputError
from rlproof.report.formulas import Formulas
from rlproof.results import Result, Status, Step, Verdict
from rlproof.settings import Settings
from rlproof.targets import path_of

_HELPERS = {lemma.id: lemma for lemma in LEMMAS if lemma.id and lemma.id not in ENTRIES}
_WITHOUT = {Verdict.REFUTED: "needed", Verdict.PROVED: "not needed"}


@dataclass
class Explainer:
    display: Display
    settings: Settings
    hypotheses: bool = False
    status: Status = Status.OK

    def __post_init__(self) -> None:
        self._checker = Checker(self.settings.seed, derivations=True)

    def explain(self, name: str) -> Iterator[str]:
        if name in ALGORITHMS or name in RULES:
            if self.hypotheses:
                raise InputError(f"{name} is no claim: give --hypotheses one that it rests on")
            rule = RULES.get(name)
            yield from self._rule(rule) if rule else self._algorithm(ALGORITHMS[name])
            return
        result = self._check(name)
        self.status = result.status()
        for number, step in enumerate(result):
            yield from [""] if number else []
            yield from self._step(step)
        yield from (f"Note: {visible(note)}" for note in result.notes)

    def _check(self, name: str) -> Result:
        if name in _HELPERS:
            return Result((replace(self._checker.judge(_HELPERS[name]), claim=name),))
        if not catalogue.ids_of(name) and not path_of(name) and "." not in name:
            raise catalogue.unknown(name, (*ALGORITHMS, *_HELPERS))
        return api.check(name, macros=self.settings.macros, checker=self._checker)

    def _section(self, title: str, lines: Iterable[str]) -> list[str]:
        body = list(indented(lines))
        return ["", title, *body] if body else []

    def _step(self, step: Step) -> Iterator[str]:
        item = catalogue.ITEMS.get(step.claim or "")
        entry = item if isinstance(item, Entry) else None
        prose = self.display.prose
        yield self.display.heading(step, entry.title if entry else "")
        if item is not None:
            origin = f"; {entry.origin}" if entry and entry.source else ""
            yield from indented(
                prose(f"{item.topic}. {item.source or 'Beyond the notes'}{origin}.")
            )
        yield from self._section("Source", prose(" ".join(step.source.split())))
        if step.subject is not None:
            yield from self._section("Statement", self._statement(step.subject, step, entry))
            phrases = hypotheses_text(step.subject.hypotheses, [step.subject.statement])
            yield from self._section("Hypotheses", (x for phrase in phrases for x in prose(phrase)))
        elif item is not None and not isinstance(item, Entry):
            yield from self._section("Statement", prose(item.statement))
            yield from self._section("Hypotheses", prose(item.hypotheses))
        yield from self._section("Proof", self._proof(step.derivation, step.subject))
        yield from self._section("Rests on", self._foundations(step))
        kind = "Evidence, from an experiment and not a proof" if step.outcome else "Evidence"
        yield from self._section(f"{kind} (seed {self.settings.seed})", self.display.findings(step))
        if entry is not None and entry.repaired_by:
            yield from self._section("Why it fails, and what holds", self._repairs(entry))
        yield from self._section("Used by", prose(", ".join(_algorithms_using(step.claim))))
        if self.hypotheses:
            yield from self._section("Without each hypothesis", self._without_each(step))

    def _statement(self, claim: Claim, step: Step, entry: Entry | None) -> Iterator[str]:
        yield self.display.formula(claim.statement)
        yield from self.display.prose(step.reading)
        if entry is not None and not entry.repaired_by:
            yield from list(self.display.standing(entry)) or self.display.prose(entry.note)

    def _proof(self, passages: Sequence[Passage], claim: Claim | None) -> Iterator[str]:
        if claim is None or not passages:
            return
        formulas, labels = Formulas(claim), suppositions(passages)
        unsaid, width = dict(labels), self.display.width - 16
        for number, passage in enumerate(passages, 1):
            yield from [""] if number > 1 else []
            for new in (x for x in passage.given if x in unsaid):
                yield f"Suppose ({unsaid.pop(new)}) {wrapped(formulas.box(new), width - 8)}"
            mark = f"({number}) " if len(passages) > 1 else ""
            margin = " " * len(mark)
            if passage.given:
                yield f"{mark}Given {' and '.join(labels[x] for x in passage.given)}:"
                mark = margin
            first = formulas.side(passage.first) if passage.links else formulas.box(passage.first)
            rows = [(f"{mark}  ", first, passage.reason)]
            for link in passage.links:
                sign = f"{margin}{SIGNS[link.relation].text} "
                rows.append((sign, formulas.side(link.term), link.reason))
            for lead, box, reason in rows:
                yield lead + wrapped(box, width).replace("\n", f"\n{margin}")
                yield from (f"{margin}      {line}" for line in self._reason(reason))
            yield from (f"{margin}where {wrapped(box, width)}" for box in formulas.explanations())

    def _reason(self, reason: str) -> list[str]:
        narrower = replace(self.display, width=self.display.width - 10)
        return narrower.prose(f"[{reason}]") if reason else []

    def _foundations(self, step: Step) -> Iterator[str]:
        for lemma in step.lemmas:
            yield visible(f"{lemma}: {ENTRIES[lemma].title}" if lemma in ENTRIES else lemma)
        for theorem in step.assumes:
            yield from self.display.prose(f"{theorem}, which is assumed and not proved here")
        if step.verdict == Verdict.PROVED and not step.lemmas and not step.assumes:
            yield "the definitions and the kernel's rules alone"

    def _repairs(self, entry: Entry) -> Iterator[str]:
        yield from self.display.standing(entry)
        for id in entry.repaired_by:
            yield ""
            if id in ENTRIES:
                (step,) = api.check(id, checker=self._checker)
                yield self.display.heading(step, ENTRIES[id].title)
                yield from indented([self.display.formula(ENTRIES[id].claim.statement)])
            else:
                yield from self._mention(id)

    def _without_each(self, step: Step) -> Iterator[str]:
        claim = step.subject
        if claim is None or step.verdict not in (Verdict.PROVED, Verdict.TESTED):
            yield "Only a statement that is proved or tested in general has hypotheses to drop."
            return
        if not claim.hypotheses:
            yield "It has none."
        checker = Checker(self.settings.seed)
        for hypothesis in dict.fromkeys(claim.hypotheses):
            # Without its id, the claim cannot be taken for the lemma that it was.
            weaker = checker.judge(claim.without(hypothesis).changed(id=None))
            answer = self.display.paint(_WITHOUT.get(weaker.verdict, "undecided"), weaker)
            yield f"{text(hypothesis, [claim.statement, *claim.hypotheses])}: {answer}"
            if weaker.verdict == Verdict.PROVED:
                yield from indented([f"Without it, the claim is still {weaker.label}."])
            else:
                yield from indented(self.display.findings(weaker))

    def _algorithm(self, algorithm: Algorithm) -> Iterator[str]:
        yield f"algos.{algorithm.name}"
        yield from indented(self.display.prose(algorithm.summary))
        rules = (line for rule in algorithm.rules for line in self._rule(rule))
        yield from self._section("Update rules", rules)
        claims = (line for id in algorithm.rests_on for line in self._premise(id))
        yield from self._section("Rests on", claims)
        if algorithm.rests_on:
            yield from ("", f"To check these: rlproof check {' '.join(algorithm.rests_on)}")

    def _premise(self, id: str) -> Iterator[str]:
        """A claim that an algorithm rests on, with the hypotheses that limit it."""
        yield from self._mention(id)
        item = catalogue.ITEMS[id]
        if isinstance(item, Entry):
            given = "; ".join(hypotheses_text(item.claim.hypotheses, [item.claim.statement]))
        else:
            given = item.hypotheses
        narrower = replace(self.display, width=self.display.width - 4)
        yield from indented(narrower.prose(f"Hypotheses: {given or 'none'}"))

    def _rule(self, rule: Rule) -> Iterator[str]:
        yield f"{rule.name} = {self.display.formula(rule.definition.body)}"
        yield from indented(self.display.prose(f"{rule.summary} It is a term of {rule.claim}."))

    def _mention(self, id: str) -> list[str]:
        if id not in catalogue.ITEMS:
            return [id]
        about = catalogue.summary(id)
        remark = about["remark"] and f" [{about['remark']}]"
        return self.display.prose(f"{id}: {about['title']}{remark}")


def _algorithms_using(id: str | None) -> list[str]:
    return [
        algorithm.name
        for algorithm in ALGORITHMS.values()
        if id in algorithm.rests_on or any(rule.claim == id for rule in algorithm.rules)
    ]
