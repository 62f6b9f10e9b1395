"""The manual's pages of claims and errata. `python -m rlproof.report.pages [FOLDER]` remakes them.

They are printed from the library's entries without checking them, so they state no verdict.
"""

from __future__ import annotations

import re
import sys
import textwrap
from collections.abc import Iterable, Iterator
from pathlib import Path

from derive.claim import Claim
from derive.library import Entry, Origin, position
from derive.printing import plain, wrapped
from derive.printing.statements import parts
from derive.rules import ALGORITHMS
from numeric.files import write_atomically
from rlproof import catalogue
from rlproof.experiments import Experiment

from .cards import PITFALLS, provenance
from .formulas import Formulas
from .prose import counted, sentence

COMMAND = "python -m rlproof.report.pages"
_WIDTH = 92
_KINDS = {
    Origin.MISPRINT: ("Misprints", "The notes print these, and they are false as printed."),
    Origin.MISSING_HYPOTHESIS: (
        "Missing hypotheses",
        "The notes print these without a hypothesis that they need.",
    ),
    Origin.TEMPTATION: (
        "Temptations",
        "The notes do not print these. They are easy to infer, and false.",
    ),
}


def pages() -> dict[str, str]:
    """Each page's text, by its file name."""
    notice = f"<!-- Generated from the library by `{COMMAND}`. Do not edit. -->"
    made = {"claims.md": _claims(), "errata.md": _errata()}
    return {name: "\n\n".join([notice, *blocks]) + "\n" for name, blocks in made.items()}


def _is_pitfall(item: Entry | Experiment) -> bool:
    return isinstance(item, Entry) and item.origin in PITFALLS


def _claims() -> Iterator[str]:
    topics = {
        topic: kept
        for topic, items in catalogue.by_topic().items()
        if (kept := [item for item in items if not _is_pitfall(item)])
    }
    kinds = [isinstance(item, Entry) for items in topics.values() for item in items]
    yield "# The library's claims"
    yield _filled(
        f"The library holds {counted(sum(kinds), 'theorem')} for the kernel to prove, and "
        f"{counted(kinds.count(False), 'experiment')}. Its false statements are in the "
        "[errata](errata.md). `rlproof check ID` gives a claim's verdict, with any classical "
        "theorem that it assumes, and `rlproof explain ID` shows its proof. A "
        "[report](reports.md) typesets them with their definitions. Every set is finite and of "
        "any size, and a statement holds for every value of the letters that it leaves free."
    )
    yield "\n".join(f"- [{topic}](#{_slug(topic)}) ({len(x)})" for topic, x in topics.items())
    for topic, items in topics.items():
        yield f"## {topic}"
        for item in items:
            yield from _theorem(item) if isinstance(item, Entry) else _experiment(item)
            users = [f"`{name}`" for name, one in ALGORITHMS.items() if item.id in one.rests_on]
            yield from [_filled(f"Used by {', '.join(users)}.")] * bool(users)


def _theorem(entry: Entry) -> Iterator[str]:
    yield from _opening(entry, entry.title)
    yield _statement(entry.claim)
    corrects = "This corrects the notes. " * catalogue.corrects_notes(entry)
    if corrects or entry.note:
        yield _filled(corrects + _text(entry.note))
    if entry.corrects:
        yield _filled(f"Repairs {_links(entry.corrects)}.")


def _experiment(experiment: Experiment) -> Iterator[str]:
    yield from _opening(experiment, experiment.statement)
    hypotheses = experiment.hypotheses and f" Hypotheses: {_text(experiment.hypotheses)}"
    yield _filled(f"An experiment, and not a proof.{hypotheses}")


def _errata() -> Iterator[str]:
    pitfalls = [x for x in catalogue.ITEMS.values() if isinstance(x, Entry) and _is_pitfall(x)]
    pitfalls.sort(key=lambda entry: position(entry.source))
    groups = {kind: [entry for entry in pitfalls if entry.origin == kind] for kind in _KINDS}
    yield "# Errata"
    yield _filled(
        "Every statement on this page is false. Each comes with why it fails and what holds "
        "instead, in the order of the notes. `rlproof explain ID` finds a counterexample, confirms "
        "it in exact or interval arithmetic, and prints it small enough to check on paper."
    )
    yield "\n".join(
        f"- [{title}](#{_slug(title)}) ({len(groups[kind])})" for kind, (title, _) in _KINDS.items()
    )
    for kind, (title, meaning) in _KINDS.items():
        yield from (f"## {title}", meaning)
        for entry in groups[kind]:
            yield from _opening(entry, entry.title)
            yield _statement(entry.claim)
            yield _filled(f"**Why it fails.** {_text(entry.note)}")
            yield _filled(f"**What holds.** {_text(entry.repair)} See {_links(entry.repaired_by)}.")


def _opening(item: Entry | Experiment, title: str) -> Iterator[str]:
    yield f"### {item.id}"
    yield _filled(f"**{_text(title)}** {_text(provenance(item))}")


def _statement(claim: Claim) -> str:
    formulas = Formulas(claim)
    assumed = formulas.hypotheses()
    lines = [wrapped(formulas.box(part), _WIDTH) for part in parts(claim.statement)]
    in_one_line = "; ".join(map(plain, assumed))
    given = (
        [wrapped(box, _WIDTH) for box in assumed] if len(in_one_line) > _WIDTH else [in_one_line]
    )
    named = [wrapped(box, _WIDTH) for box in formulas.explanations()]
    notes = [
        _hanging(lead, "\n".join(x)) for lead, x in (("given", given), ("where", named)) if any(x)
    ]
    return "\n".join(["```text", *lines, *[""] * bool(notes), *notes, "```"])


def _hanging(lead: str, lines: str) -> str:
    return f"{lead} " + lines.replace("\n", "\n" + " " * (len(lead) + 1))


def _links(ids: Iterable[str]) -> str:
    def link(id: str) -> str:
        if id not in catalogue.ITEMS:
            return f"`{id}`"
        return f"[{id}]({'errata' if _is_pitfall(catalogue.ITEMS[id]) else 'claims'}.md#{id})"

    return ", ".join(map(link, ids))


def _text(words: str) -> str:
    """A sentence in which Markdown takes V* and s_t for what they are."""
    return re.sub(r"([\\*_\[\]<$~])", r"\\\1", sentence(words))


def _filled(words: str) -> str:
    """Lines that never start with a sign or a number, which could open a list or a quotation."""
    joined = re.sub(r" (?=[-+>=#|\d])", "\0", words)
    return textwrap.fill(joined, 100, break_long_words=False, break_on_hyphens=False).replace(
        "\0", " "
    )


def _slug(title: str) -> str:
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else "docs")
    for name, text in pages().items():
        write_atomically(folder / name, text)
