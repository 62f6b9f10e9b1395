"""The blocks for a statement, its hypotheses and its derivation, printed from the terms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from string import ascii_lowercase
from typing import TYPE_CHECKING

from derive.claim import Claim
from derive.printing import SIGNS, Printer
from derive.printing.statements import parts, sides
from derive.terms import Term

from .blocks import Block, Chain, Display, Line, Math, Paragraph, Phrase
from .prose import References, cited, listed, prose, sentence

if TYPE_CHECKING:
    from derive.prover import Passage


def printer_for(claim: Claim) -> Printer:
    return Printer([claim.statement, *claim.hypotheses])


def theorem(claim: Claim, lead: str, then: str) -> Iterator[Block]:
    """Hypotheses in a sentence, then each part of the statement."""
    printer = printer_for(claim)
    assumed = [(Math(box),) for box in printer.hypotheses(claim.hypotheses)]
    if assumed:
        opening = listed(assumed, "; and " if len(assumed) > 2 else ", and ", "; ")
        yield Paragraph(lead, ("Suppose that ", *opening, f". {then}"), "opening")
    elif lead:
        yield Paragraph(lead, (), "opening")
    yield from statement(printer, claim.statement)


def statement(printer: Printer, term: Term) -> Iterator[Block]:
    joined = parts(term)
    for n, part in enumerate(joined):
        label = f"({ascii_lowercase[n] if n < 26 else n + 1})" if len(joined) > 1 else ""
        (_, first), *rest = sides(part) or [("", part)]
        if len(rest) > 1:
            lines = tuple(Line(SIGNS[op], printer.side(side)) for op, side in rest)
            yield Chain(printer.side(first), lines, label)
        else:
            yield Display(printer.box(part), label)


def proof(claim: Claim, passages: Sequence[Passage], references: References) -> Iterator[Block]:
    printer = printer_for(claim)
    yield Paragraph("Proof", (), "opening")
    for n, passage in enumerate(passages, 1):
        label = f"({n})" if len(passages) > 1 else ""
        if not passage.links:
            yield Display(printer.box(passage.first), label, prose(passage.reason, references))
            continue
        if passage.reason:
            yield Paragraph("", prose(sentence(passage.reason), references), "opening")
        lines = (
            Line(
                SIGNS[link.relation],
                printer.side(link.term),
                _reason(link.reason, link.lemmas, references),
            )
            for link in passage.links
        )
        yield Chain(printer.side(passage.first), tuple(lines), label)


def _reason(text: str, lemmas: Iterable[str], references: References) -> Phrase:
    """A line's reason, with a link for each lemma that its words do not name."""
    words = prose(text, references)
    unnamed = [id for id in lemmas if references.get(id) not in words]
    if not unnamed or not words:
        return words or cited(unnamed, references)
    return (*words, " (", *cited(unnamed, references), ")")
