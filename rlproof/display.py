"""Verdicts as text, for a terminal or a failing test. Users' own text does nothing there."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from derive.claim import Claim
from derive.library import ENTRIES, Entry, Origin
from derive.printing import Printer, hypotheses_text, plain, text, visible, wrapped
from derive.terms import Term, var
from rlproof.catalogue import corrects_notes
from rlproof.results import Result, Step, Verdict
from rlproof.tables import Table, tables

if TYPE_CHECKING:
    from numeric.search import Counterexample

INDENT = "    "
_KINDS = {
    Origin.MISPRINT: "wrong as the notes print it",
    Origin.MISSING_HYPOTHESIS: "printed without a hypothesis that it needs",
    Origin.TEMPTATION: "not printed in the notes, but tempting",
}


def indented(lines: Iterable[str]) -> Iterator[str]:
    return (INDENT + line if line else line for block in lines for line in block.split("\n"))


@dataclass(frozen=True)
class Display:
    """`paint` may colour a step's verdict."""

    width: int = 100
    paint: Callable[[str, Step], str] = lambda label, step: label

    def prose(self, words: str) -> list[str]:
        width = self.width - len(INDENT)
        return textwrap.wrap(visible(words), width, subsequent_indent="  ", break_on_hyphens=False)

    def formula(self, term: Term, among: Sequence[Term] = ()) -> str:
        return text(term, among, self.width - 2 * len(INDENT))

    def heading(self, step: Step, remark: str = "") -> str:
        """`file:line: verdict`, which editors follow."""
        label = step.label
        if step.expected is not None and step.verdict != step.expected:
            label += f", but should be {step.expected}"
        elif step.expected == Verdict.REFUTED:
            label += ", as it should be"
        parts = (visible(step.place), self.paint(label, step), visible(remark or step.name))
        return ": ".join(part for part in parts if part)

    def step(self, step: Step) -> list[str]:
        """All that there is to say about one verdict."""
        return [self.heading(step), *indented(self.details(step))]

    def details(self, step: Step) -> Iterator[str]:
        entry = ENTRIES.get(step.claim or "")
        if step.source:
            yield from self.prose(f"source: {' '.join(step.source.split())}")
        if step.subject is not None and step.subject.unread is None:
            yield ("read as: " if step.source else "") + self.formula(step.subject.statement)
            yield from self.hypotheses(step.subject, every=step.counterexample is not None)
        elif not step.source:
            yield from self.prose(step.statement)
        yield from self.prose(step.reading)
        yield from self.findings(step)
        if entry is not None:
            yield from self.standing(entry)

    def findings(self, step: Step) -> Iterator[str]:
        yield from self.prose(step.reason[:1].upper() + step.reason[1:])
        if step.counterexample is not None:
            yield from self.counterexample(step.counterexample, step.subject)
        for repair in step.repairs:
            yield from self.prose(f"Repair, {repair.label}: {repair.reason}")
            if repair.subject is not None:
                yield from indented([self.formula(repair.subject.statement)])

    def hypotheses(self, claim: Claim, every: bool = True) -> list[str]:
        phrases = hypotheses_text(claim.hypotheses if every else claim.given, [claim.statement])
        return self.prose(f"where {'; '.join(phrases)}") if phrases else []

    def standing(self, entry: Entry) -> Iterator[str]:
        """How an entry stands to the notes, if it is a pitfall or corrects one."""
        if entry.origin in _KINDS:
            yield from self.prose(f"This is {_KINDS[entry.origin]}. {entry.note}")
            yield from self.prose(f"Repair: {entry.repair}")
        elif corrects_notes(entry):
            yield from self.prose(f"This corrects the notes. {entry.note}")

    def counterexample(self, found: Counterexample, claim: Claim | None) -> Iterator[str]:
        shown = tables(found)
        context = [claim.statement, *claim.hypotheses] if claim else []
        printer = Printer([*context, found.relation, *(table.title for table in shown)])
        sizes = "".join(f", |{visible(name)}| = {size}" for name, size in found.sizes.items())
        yield f"Counterexample, in {'exact' if found.exact else 'interval'} arithmetic{sizes}:"
        yield from indented(self._tables([t for t in shown if not t.derived], printer))
        if derived := [table for table in shown if table.derived]:
            yield "From these:"
            yield from indented(self._tables(derived, printer))
        at = ", ".join(f"{visible(name)} = {value}" for name, value in found.indices.items())
        if claim is None or found.relation is not claim.statement:
            yield "The part that fails:"
            yield from indented([wrapped(printer.box(found.relation), self.width - 12)])
        if found.lhs is not None:
            sides = f"the left side is {found.lhs} and the right side is {found.rhs}."
            yield from self.prose(f"So at {at} {sides}" if at else f"So {sides}")
        elif at:
            yield f"It fails at {at}."

    def _tables(self, shown: Sequence[Table], printer: Printer) -> Iterator[str]:
        """Numbers on lines of their own, then tables side by side as far as they fit."""
        for table in shown:
            if not table.indices:
                yield f"{plain(printer.box(table.title))} = {visible(table.cells[0][0])}"
        band: list[str] = []
        for block in (_grid(table, printer) for table in shown if table.indices):
            joined = _beside(band, block)
            if band and max(map(len, joined)) > self.width - 3 * len(INDENT):
                yield from (*band, "")
                joined = block
            band = joined
        yield from band
        for table in shown:
            if table.note:
                yield from self.prose(f"{plain(printer.box(table.title))}: {table.note}")

    def result(self, result: Result, quiet: bool = False) -> Iterator[str]:
        """Users' refutations first, then the other verdicts, the counts and what was unread."""
        library = [step for step in result if step.claim is not None]
        own = [step for step in result if step.claim is None]
        for step in (step for step in own if step.is_wrong()):
            yield from (*self.step(step), "")
        for step in library:
            if step.is_wrong() or not quiet:
                yield from (*self.step(step), "")
        passed = [step for step in own if step.checked and not step.is_wrong() and not quiet]
        for step in passed:
            yield from self._brief(step)
        yield from [""] if passed else []
        yield from self._summary(result)
        yield from self._unread([step for step in own if step.verdict == Verdict.UNREAD])

    def _brief(self, step: Step) -> Iterator[str]:
        yield self.heading(step)
        if step.subject is not None:
            yield from indented([self.formula(step.subject.statement)])
            yield from indented(self.hypotheses(step.subject, every=False))
        yield from indented(self.prose(step.reading))
        if step.verdict == Verdict.TESTED:
            yield from indented(self.findings(step))

    def _summary(self, result: Result) -> Iterator[str]:
        pitfalls = sum(step.verdict == step.expected == Verdict.REFUTED for step in result)
        assuming = sum(bool(step.assumes) for step in result)
        asides = {
            Verdict.PROVED: f" ({assuming} given a classical theorem)" if assuming else "",
            Verdict.REFUTED: f" ({_counted(pitfalls, 'known pitfall')})" if pitfalls else "",
        }
        counts = ", ".join(f"{n} {v}{asides.get(v, '')}" for v, n in result.counts.items())
        if counts:
            yield f"{_counted(len(result), 'step')}: {counts}. Seed {result.seed}."
        missed = [step.claim for step in result if step.claim is not None and step.is_wrong()]
        if missed:
            yield from self.prose(f"Not as the library expects: {', '.join(missed)}.")
        if not any(step.checked for step in result):
            yield "Nothing could be checked."
        documents = (path for path in result.inputs if path.suffix.lower() != ".py")
        if any(step.source for step in result) or any(documents):
            yield "Inline maths was not checked, only displayed steps."
        yield from (f"Note: {visible(note)}" for note in result.notes)

    def _unread(self, steps: Sequence[Step]) -> Iterator[str]:
        """Grouped by the declaration that would unlock the most."""
        groups: dict[str, list[Step]] = {}
        for step in steps:
            groups.setdefault(step.declaration, []).append(step)
        for declaration, group in sorted(groups.items(), key=lambda x: (not x[0], -len(x[1]))):
            count = _counted(len(group), "unread step")
            yield ""
            yield (
                f"{count} would be helped by  {visible(declaration)}"
                if declaration
                else f"{count}:"
            )
            for step in group:
                yield self.heading(step, ": ".join(filter(None, (step.name, step.reason))))


def _counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _grid(table: Table, printer: Printer) -> list[str]:
    title = plain(printer.box(table.title))
    *down, across = (plain(printer.box(var(index))) for index in table.indices)
    head = [title, *(f"{across}={n}" for n in range(len(table.cells[0])))]
    body = [
        [" ".join(f"{name}={n}" for name, n in zip(down, at, strict=False)), *cells]
        for at, cells in zip(table.rows, table.cells, strict=True)
    ]
    first, *others = (max(map(len, column)) for column in zip(head, *body, strict=False))
    return [
        "  ".join([label.ljust(first), *map(str.rjust, cells, others)])
        for label, *cells in (head, *body)
    ]


def _beside(left: list[str], right: list[str]) -> list[str]:
    if not left:
        return right
    width, height = max(map(len, left)), max(len(left), len(right))
    left, right = (block + [""] * (height - len(block)) for block in (left, right))
    return [f"{x:<{width}}      {y}".rstrip() for x, y in zip(left, right, strict=True)]


def step_text(step: Step) -> str:
    return "\n".join(Display().step(step))


def result_text(result: Result) -> str:
    return "\n".join(Display().result(result))
