"""Arrange a result as a report: which sections it has, and the number of each card."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import count, groupby

from derive.library import position
from derive.rules import ALGORITHMS, Algorithm
from derive.terms import Term
from rlproof import catalogue
from rlproof.results import Result, Step, Verdict

from .algorithms import algorithm_card, anchor_of
from .blocks import Block, Card, Code, Paragraph, Reference, Report, Section
from .cards import Cards
from .notation import notation
from .prose import counted

Member = Step | Algorithm
Part = tuple[str, Sequence[Member]]

_MEANINGS = {
    Verdict.PROVED: "The kernel accepted a proof for all finite sizes, and each line shown.",
    Verdict.TESTED: "There is no proof, but a search or an experiment found nothing against it.",
    Verdict.FAILED: "An experiment did not show what it should.",
    Verdict.REFUTED: "A counterexample was confirmed in exact or interval arithmetic.",
    Verdict.DEFINITION: "There is nothing to check.",
    Verdict.UNREAD: "It was not checked, for the reason given.",
    Verdict.SKIPPED: "The author marked it to be skipped.",
}


def contents(
    result: Result, title: str = "", algorithms: Collection[str] = (), fragment: bool = False
) -> Report:
    """`algorithms` are shown even if the result lacks some of their claims.

    A `fragment` has no notation, and numbers its cards R1, R2, … apart from the paper around it.
    """
    lemmas = _lemmas(result)
    parts: list[Part] = [*_library_parts(result), *_own_parts(result)]
    parts += [("Algorithms", _algorithms(result, algorithms)), ("Lemmas", lemmas)]
    parts = [(name, members) for name, members in parts if members]
    terms = [] if fragment else list(_terms([*result, *lemmas]))
    sections = [Section("Notation", tuple(notation(terms)))] if terms else []

    links: dict[int, Reference] = {}
    references: dict[str, Reference] = {}
    serial = count(1)
    for section, (_, members) in enumerate(parts, len(sections) + 1):
        for n, member in enumerate(members, 1):
            running = next(serial)
            kind = "Lemma" if members is lemmas else _kind(member)
            heading = f"{kind} R{running}" if fragment else f"{kind} {section}.{n}"
            if isinstance(member, Algorithm):
                anchor = anchor_of(member.name)
                references[anchor] = Reference(anchor, member.name)
            else:
                anchor = member.claim or f"step.{running}"
                references[anchor] = Reference(anchor, heading)
            links[id(member)] = Reference(anchor, heading)

    writer = Cards(references, result.seed)

    def card(member: Member) -> Card:
        link = links[id(member)]
        if isinstance(member, Algorithm):
            return algorithm_card(member, link.text, references)
        return writer.card(member, link)

    sections += [Section(name, (), tuple(map(card, members))) for name, members in parts]
    counts = {str(verdict): n for verdict, n in result.counts.items()}
    return Report(title or "Checked derivations", tuple(_summary(result)), tuple(sections), counts)


def _kind(member: Member) -> str:
    if isinstance(member, Algorithm):
        return "Algorithm"
    if member.outcome is not None:
        return "Experiment"
    if member.source:
        return "Step"
    if member.expected == Verdict.REFUTED:
        return "Pitfall"
    return "Theorem" if member.verdict == Verdict.PROVED else "Claim"


def _library_parts(result: Result) -> list[Part]:
    """By topic; or slide by slide, if the steps come in the notes' order and not by topic."""
    steps = [step for step in result if step.claim in catalogue.ITEMS]
    items = [catalogue.ITEMS[step.claim or ""] for step in steps]
    topics = [topic for topic, _ in groupby(item.topic for item in items)]
    places = [position(item.source) for item in items]
    if len(topics) > len(set(topics)) and places == sorted(places):
        names = [item.source or "Beyond the notes" for item in items]
        return _grouped(steps, names)
    order = list(catalogue.by_topic())
    return sorted(_grouped(steps, [item.topic for item in items]), key=lambda p: order.index(p[0]))


def _own_parts(result: Result) -> list[Part]:
    steps = [step for step in result if step.claim not in catalogue.ITEMS]
    return _grouped(steps, [step.file or "Claims" for step in steps])


def _grouped(steps: Sequence[Step], names: Sequence[str]) -> list[Part]:
    groups: dict[str, list[Step]] = {}
    for step, name in zip(steps, names, strict=True):
        groups.setdefault(name, []).append(step)
    return list(groups.items())


def _algorithms(result: Result, named: Collection[str]) -> list[Algorithm]:
    absent = catalogue.ITEMS.keys() - {step.claim for step in result}
    return [
        one
        for one in ALGORITHMS.values()
        if one.name in named
        or (absent.isdisjoint(one.rests_on) and not catalogue.ITEMS.keys().isdisjoint(one.rests_on))
    ]


def _lemmas(result: Result) -> list[Step]:
    """The lemmas that the proofs use and the result does not hold, each after those it uses."""
    seen = {step.claim for step in result}
    found: list[Step] = []

    def visit(step: Step) -> None:
        for lemma in step.support:
            if lemma.claim not in seen:
                seen.add(lemma.claim)
                visit(lemma)
                found.append(lemma)

    for step in result:
        visit(step)
    return found


def _terms(steps: Sequence[Step]) -> Iterator[Term]:
    for step in steps:
        if step.subject is not None and step.subject.unread is None:
            yield from (step.subject.statement, *step.subject.hypotheses)
        for passage in step.derivation:
            yield from (*passage.given, passage.first, *(link.term for link in passage.links))
        yield from _terms(step.repairs)


def _summary(result: Result) -> Iterator[Block]:
    opening = f"rlproof checked {counted(len(result), 'statement')}, with seed {result.seed}. "
    yield Paragraph("", (opening + "Every formula is printed from the term that was checked.",))
    assuming = Counter(theorem for step in result for theorem in step.assumes)
    for verdict, number in result.counts.items():
        words = _MEANINGS[verdict]
        if verdict == Verdict.PROVED and assuming:
            given = ", ".join(f"{theorem} ({n})" for theorem, n in assuming.items())
            words += f" Some assume a classical theorem, and say so: {given}."
        yield Paragraph(f"{number:,} {verdict}", (words,), "remark")
    if not any(step.checked for step in result):
        yield Paragraph("", ("Nothing could be checked.",))
    if any(step.source for step in result):
        yield Paragraph("", ("Inline maths was not checked, only displayed steps.",), "remark")
    for note in (*result.notes, *result.errors):
        yield Paragraph("Left out", (Code(note),), "remark")
