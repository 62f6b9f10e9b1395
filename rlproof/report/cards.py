"""What a report says about one step: statement, proof or counterexample, and evidence."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from derive.library import Entry, Origin
from derive.rules import ALGORITHMS, RULES
from rlproof import catalogue
from rlproof.experiments import Experiment
from rlproof.results import Step, Verdict

from .algorithms import anchor_of, update_rule
from .blocks import Block, Card, Code, Figure, Paragraph, Phrase, Reference, Source
from .counterexamples import counterexample
from .formulas import Formulas
from .plots import plot
from .prose import References, cited, counted, listed, prose, sentence

PITFALLS = {
    Origin.MISPRINT: "This is wrong as the notes print it.",
    Origin.MISSING_HYPOTHESIS: "The notes print this without a hypothesis that it needs.",
    Origin.TEMPTATION: "The notes do not print this, but it is tempting.",
}
_ORIGINS = {
    Origin.PRINTED: "as printed",
    Origin.REPAIRED: "repaired",
    Origin.IMPLICIT: "relied on, but not printed",
    Origin.ANSWER: "answers a question posed there",
}


def provenance(item: Entry | Experiment) -> str:
    """Where the notes have an entry, and how."""
    origin = _ORIGINS.get(item.origin) if isinstance(item, Entry) else None
    if not item.source:
        return "Beyond the notes"
    return f"{item.source} ({origin})" if origin else item.source


def _formulas(step: Step) -> Formulas | None:
    return Formulas(step.subject) if step.subject and step.subject.unread is None else None


@dataclass(frozen=True)
class Cards:
    """`references` has a link for each id, and each algorithm's anchor, that the report holds."""

    references: References
    seed: int

    def card(self, step: Step, link: Reference) -> Card:
        item = catalogue.ITEMS.get(step.claim or "")
        label = step.label
        if step.expected not in (None, step.verdict):
            label += f", but should be {step.expected}"
        if isinstance(item, Experiment):
            title, blocks = prose(item.statement), self._experiment(step, item)
        elif item is not None:
            title, blocks = prose(item.title), self._entry(step, item)
        else:
            title, blocks = (step.name,) if step.name else (), self._own(step)
        return Card(
            link.anchor,
            link.text,
            title,
            step.place,
            tuple(blocks),
            str(step.verdict),
            label,
            origin=self._prose(provenance(item)) if item else (),
            listed=bool(item or step.name) or step.is_wrong(),
        )

    def _prose(self, text: str) -> Phrase:
        return prose(text, self.references)

    def _said(self, lead: str, *sentences: str) -> list[Block]:
        words = " ".join(map(sentence, filter(None, sentences)))
        return [Paragraph(lead, self._prose(words))] if words else []

    def _remark(self, lead: str, *phrase: Phrase | str) -> Paragraph:
        parts = (x for part in phrase for x in ((part,) if isinstance(part, str) else part))
        return Paragraph(lead, tuple(parts), "remark")

    def _entry(self, step: Step, entry: Entry) -> Iterator[Block]:
        formulas = _formulas(step)
        yield from self._statement(step, formulas)
        if entry.origin in PITFALLS:
            yield from self._said("Why it fails", PITFALLS[entry.origin], entry.note)
        else:
            corrects = "This corrects the notes." * catalogue.corrects_notes(entry)
            yield from self._said("Remark", corrects, entry.note)
        yield from self._argument(step, formulas)
        if entry.repaired_by:
            words = self._prose(f"{sentence(entry.repair)} See ")
            yield Paragraph("Repair", (*words, *cited(entry.repaired_by, self.references), "."))
        for rule in RULES.values():
            if rule.claim == entry.id:
                yield self._remark("Update rule", self._prose(rule.summary))
                yield update_rule(rule)
        yield from self._evidence(step)
        if entry.corrects:
            yield self._remark("Repairs", cited(entry.corrects, self.references), ".")
        yield from self._users(entry.id)

    def _experiment(self, step: Step, experiment: Experiment) -> Iterator[Block]:
        yield from self._said("Hypotheses", experiment.hypotheses)
        yield from self._said("Result", step.reason)
        if step.outcome is not None and (drawing := plot(step.outcome)):
            yield Figure(drawing, ())
        yield self._remark("Evidence", f"An experiment with seed {self.seed}, and not a proof.")
        yield from self._users(experiment.id)

    def _own(self, step: Step) -> Iterator[Block]:
        """A step of a user's, or a lemma."""
        formulas = _formulas(step)
        if source := step.source or ("" if formulas else step.statement):
            yield Source(source)
        yield from self._statement(step, formulas, "Read as" if step.source else "")
        yield from self._said("Reading", step.reading)
        if step.verdict not in (Verdict.PROVED, Verdict.TESTED):
            yield from self._said("Verdict", step.reason)
        if step.declaration:
            yield Paragraph("", ("This line would help: ", Code(step.declaration)))
        yield from self._argument(step, formulas)
        for repair in step.repairs:
            yield from self._said(f"Repair, {repair.label}", repair.reason or "This holds instead")
            if repair.subject is not None:
                yield from Formulas(repair.subject).statement()
        yield from self._evidence(step)

    def _statement(self, step: Step, formulas: Formulas | None, lead: str = "") -> Iterator[Block]:
        if formulas is not None:
            then = "Then" if step.verdict == Verdict.PROVED else "The claim is that"
            yield from formulas.theorem(lead, then)

    def _argument(self, step: Step, formulas: Formulas | None) -> Iterator[Block]:
        if formulas is not None:
            yield from formulas.proof(step.derivation, self.references)
            if step.counterexample is not None:
                yield from counterexample(step.counterexample, formulas)
        if step.lemmas:
            yield self._remark("Rests on", cited(step.lemmas, self.references), ".")
        if step.assumes:
            theorems = listed((name,) for name in step.assumes)
            yield self._remark("Assumed", theorems, ", which the kernel does not prove.")

    def _evidence(self, step: Step) -> Iterator[Block]:
        found, seed = step.counterexample, f"(seed {self.seed})"
        if found is not None:
            start = "Found from a stored example" if found.stored else "Found by search"
            arithmetic = "exact" if found.exact else "interval"
            words = [f"{start} {seed}, and confirmed in {arithmetic} arithmetic"]
        elif step.verdict == Verdict.PROVED and step.cases:
            cases = counted(step.cases, "random case")
            words = [f"The kernel accepted the proof, and it holds in {cases} {seed}"]
            words += step.confirmations
        elif step.reason and (step.claim or step.verdict in (Verdict.PROVED, Verdict.TESTED)):
            words = [f"{step.reason} {seed}"]
        else:
            return
        yield self._remark("Evidence", self._prose(" ".join(map(sentence, words))))

    def _users(self, id: str) -> Iterator[Block]:
        names = [name for name, algorithm in ALGORITHMS.items() if id in algorithm.rests_on]
        links = [self.references.get(anchor_of(name)) or Code(name) for name in names]
        if links:
            yield self._remark("Used by", listed((link,) for link in links), ".")
