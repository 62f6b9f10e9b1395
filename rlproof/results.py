"""What a check gives: one `Step` for each verdict, gathered in a `Result`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from derive.claim import Claim
    from derive.prover import Passage
    from numeric.search import Counterexample
    from rlproof.experiments import Outcome


class Verdict(StrEnum):
    PROVED = "proved"
    TESTED = "tested"
    FAILED = "failed"
    REFUTED = "refuted"
    DEFINITION = "definition"
    UNREAD = "unread"
    SKIPPED = "skipped"


class Status(IntEnum):
    """How the command exits."""

    OK = 0
    WRONG = 1
    BAD_INPUT = 2
    INCOMPLETE = 3
    INTERNAL_ERROR = 4


@dataclass(frozen=True, kw_only=True)
class Step:
    """The verdict on one library entry, or on one relation between two sides of a chain."""

    verdict: Verdict
    statement: str  # LaTeX; for an experiment, words.
    reason: str = ""
    assumes: tuple[str, ...] = ()  # The classical theorems that a proof rests on.
    counterexample: Counterexample | None = None
    seconds: float = field(default=0.0, compare=False)
    remembered: bool = field(default=False, compare=False, repr=False)  # It took no new search.

    claim: str | None = None  # The id of a library entry or experiment.
    expected: Verdict | None = None  # What the library says that it should get.
    file: str | None = None
    line: int | None = None
    cell: int | None = None
    name: str = ""  # What a Python file calls the claim.
    source: str = ""  # The author's own text, in a document.
    reading: str = ""  # How that text was understood, in words.
    declaration: str = ""  # The comment that would let an unread step be checked.
    repairs: tuple[Step, ...] = ()  # Nearby statements that were checked and hold.

    subject: Claim | None = field(default=None, compare=False, repr=False)  # What was checked.
    lemmas: tuple[str, ...] = ()  # The ids that the proof uses directly.
    derivation: tuple[Passage, ...] = field(default=(), compare=False, repr=False)  # On request.
    support: tuple[Step, ...] = field(default=(), compare=False, repr=False)  # Those lemmas, too.
    cases: int = 0  # How many cases met the hypotheses and were evaluated.
    confirmations: tuple[str, ...] = ()  # Further evidence, such as a solver's agreement.
    outcome: Outcome | None = field(default=None, repr=False)  # Of an experiment.

    @property
    def label(self) -> str:
        """The verdict in words. A proof that assumes a theorem always says so."""
        given = f", given {' and '.join(self.assumes)}" if self.assumes else ""
        return f"{self.verdict}{given}"

    @property
    def place(self) -> str:
        """The id, or `file:line` as editors follow it; empty for a claim given in Python."""
        if self.claim is not None:
            return self.claim
        cell = None if self.cell is None else f"cell {self.cell}"
        return ":".join(str(part) for part in (self.file, cell, self.line) if part is not None)

    @property
    def checked(self) -> bool:
        return self.verdict in (Verdict.PROVED, Verdict.TESTED, Verdict.REFUTED, Verdict.FAILED)

    def is_wrong(self, require_proof: bool = False) -> bool:
        """Whether this step fails a run. A library pitfall is meant to be refuted."""
        if require_proof and self.verdict == Verdict.TESTED:
            return True
        if self.expected is not None:
            return self.verdict != self.expected
        return self.verdict in (Verdict.REFUTED, Verdict.FAILED)

    def as_dict(self) -> dict[str, Any]:
        """This step's entry in the JSON output."""
        from rlproof.tables import plain

        return {
            "claim": self.claim,
            "file": self.file,
            "line": self.line,
            "cell": self.cell,
            "statement": self.statement,
            "verdict": str(self.verdict),
            "assumes": list(self.assumes),
            "reason": self.reason,
            "counterexample": self.counterexample and plain(self.counterexample),
            "seconds": round(self.seconds, 4),
            "expected": self.expected and str(self.expected),
            "cases": self.cases,
            "name": self.name,
            "source": self.source,
            "reading": self.reading,
            "declaration": self.declaration,
            "repairs": [
                {"statement": one.statement, "verdict": str(one.verdict), "reason": one.reason}
                for one in self.repairs
            ],
        }


@dataclass(frozen=True, repr=False)
class Result:
    """All the steps of one check, in the order of the targets."""

    steps: tuple[Step, ...]
    seed: int = 0
    notes: tuple[str, ...] = ()  # What was left out, such as a missing \input.
    errors: tuple[str, ...] = ()  # About the files of a folder that could not be read.
    inputs: tuple[Path, ...] = ()  # Every file that was read.

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __getitem__(self, key: int | str) -> Step:
        """A step by its position, its id, or its name in a Python file."""
        if isinstance(key, int):
            return self.steps[key]
        for step in self.steps:
            if key in (step.claim, step.name):
                return step
        raise KeyError(key)

    def __len__(self) -> int:
        return len(self.steps)

    def __bool__(self) -> bool:
        """So that `assert rlproof.check(claim)` fails when the command would."""
        return self.ok

    @property
    def counts(self) -> dict[Verdict, int]:
        counts = Counter(step.verdict for step in self.steps)
        return {verdict: counts[verdict] for verdict in Verdict if counts[verdict]}

    @property
    def verdict(self) -> Verdict:
        """The verdict of the weakest step, and so of a single claim or a whole chain."""
        return min(self.counts, key=_WEAKEST_FIRST.index, default=Verdict.UNREAD)

    @property
    def counterexample(self) -> Counterexample | None:
        """The first refuted step's counterexample."""
        return next((step.counterexample for step in self.steps if step.counterexample), None)

    @property
    def reason(self) -> str:
        """The reason of the first step that has the weakest verdict."""
        reasons = (step.reason for step in self.steps if step.verdict == self.verdict)
        return next(reasons, "there is no step to check")

    @property
    def assumes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(theorem for step in self.steps for theorem in step.assumes))

    @property
    def ok(self) -> bool:
        return self.status() == Status.OK

    def status(
        self, *, allow_unread: bool = False, require_proof: bool = False, allow_empty: bool = False
    ) -> Status:
        """How `rlproof check` would exit, given its options of the same names."""
        if self.errors:
            return Status.BAD_INPUT
        if any(step.is_wrong(require_proof) for step in self.steps):
            return Status.WRONG
        unread = Verdict.UNREAD in self.counts and not allow_unread
        if unread or not (allow_empty or any(step.checked for step in self.steps)):
            return Status.INCOMPLETE
        return Status.OK

    def as_dict(self) -> dict[str, Any]:
        """The object that `--json` prints."""
        return {
            "seed": self.seed,
            "steps": [step.as_dict() for step in self.steps],
            "notes": list(self.notes),
            "errors": list(self.errors),
        }

    def __repr__(self) -> str:
        from rlproof.display import result_text

        return result_text(self)

    def _repr_html_(self) -> str:
        from rlproof.report import html_fragment

        return html_fragment(self)


_WEAKEST_FIRST = ("refuted", "failed", "unread", "tested", "proved", "definition", "skipped")
