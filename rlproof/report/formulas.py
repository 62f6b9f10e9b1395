"""The blocks for a statement, its hypotheses and its derivation, printed from the terms."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from string import ascii_lowercase

from derive.claim import Claim
from derive.printing import SIGNS, Box, Printer
from derive.printing.abbreviations import Abbreviations
from derive.printing.lines import ems
from derive.printing.statements import parts, sides
from derive.prover import Passage, suppositions
from derive.terms import Term

from .blocks import Block, Chain, Display, Line, Math, Paragraph, Phrase
from .prose import References, cited, listed, prose, sentence

_IN_A_SENTENCE = 19  # In ems. A wider hypothesis is displayed.


class Formulas:
    """Prints what belongs to one claim, with the same names throughout."""

    def __init__(self, claim: Claim) -> None:
        self.claim = claim
        self.printer = Printer([claim.statement, *claim.hypotheses])
        self._names = Abbreviations(self.printer)
        self.shorten = self._names.shorten

    def box(self, term: Term) -> Box:
        return self.printer.box(self.shorten(term))

    def side(self, term: Term) -> Box:
        return self.printer.side(self.shorten(term))

    def hypotheses(self) -> list[Box]:
        given = map(self.shorten, self.claim.given)
        return self.printer.hypotheses([*self.claim.standing, *given])

    def explanations(self) -> list[Box]:
        """What the names that were made since the last call stand for."""
        return list(self._names.explanations())

    def where(self) -> Iterator[Block]:
        if boxes := self.explanations():
            yield Paragraph("", ("where",), "opening")
            yield from map(Display, boxes)

    def theorem(self, lead: str, then: str) -> Iterator[Block]:
        """Hypotheses in a sentence, then each part of the statement."""
        assumed = self.hypotheses()
        short = [(Math(box),) for box in assumed if ems(box) <= _IN_A_SENTENCE]
        long = [box for box in assumed if ems(box) > _IN_A_SENTENCE]
        if long:
            before = (*listed(short, "; ", "; "), "; and that") if short else ()
            yield Paragraph(lead, ("Suppose that ", *before), "opening")
            yield from map(Display, long)
            yield Paragraph("", (then,), "opening")
        elif short:
            opening = listed(short, "; and " if len(short) > 2 else ", and ", "; ")
            yield Paragraph(lead, ("Suppose that ", *opening, f". {then}"), "opening")
        elif lead:
            yield Paragraph(lead, (), "opening")
        yield from self.statement()

    def statement(self) -> Iterator[Block]:
        joined = parts(self.claim.statement)
        for n, part in enumerate(joined):
            label = f"({ascii_lowercase[n] if n < 26 else n + 1})" if len(joined) > 1 else ""
            (_, first), *rest = sides(part) or [("", part)]
            if len(rest) > 1:
                opening = self.side(first)
                yield Chain(opening, tuple(Line(SIGNS[op], self.side(x)) for op, x in rest), label)
            else:
                yield Display(self.box(part), label)
        yield from self.where()

    def proof(self, passages: Sequence[Passage], references: References) -> Iterator[Block]:
        lead, labels = "Proof", suppositions(passages)
        unsaid, before = dict(labels), frozenset[Term]()
        for n, passage in enumerate(passages, 1):
            label = f"({n})" if len(passages) > 1 else ""
            if new := [x for x in passage.given if x in unsaid]:
                yield Paragraph(lead, ("Suppose that",), "opening")
                yield from (Display(self.box(x), unsaid.pop(x)) for x in new)
                lead = ""
            words = [sentence(passage.reason)] if passage.links and passage.reason else []
            if before != (given := frozenset(passage.given)):
                named = " and ".join(labels[x] for x in labels if x in given)
                words.append(f"Given {named}:" if given else "With nothing supposed:")
            before = given
            if lead or words:
                yield Paragraph(lead, prose(" ".join(words), references), "opening")
            yield from self._passage(passage, label, references)
            yield from self.where()
            lead = ""

    def _passage(self, passage: Passage, label: str, references: References) -> Iterator[Block]:
        if not passage.links:
            *some, last = map(self.box, parts(passage.first))
            yield from (Display(box, label * (k == 0)) for k, box in enumerate(some))
            yield Display(last, label * (not some), prose(passage.reason, references))
            return
        first = self.side(passage.first)
        lines = (
            Line(SIGNS[x.relation], self.side(x.term), _reason(x.reason, x.lemmas, references))
            for x in passage.links
        )
        yield Chain(first, tuple(lines), label)


def _reason(text: str, lemmas: Iterable[str], references: References) -> Phrase:
    """A line's reason, with a link for each lemma that its words do not name."""
    words = prose(text, references)
    unnamed = [id for id in dict.fromkeys(lemmas) if id not in text]
    if not unnamed or not words:
        return words or cited(unnamed, references)
    return (*words, " (", *cited(unnamed, references), ")")
