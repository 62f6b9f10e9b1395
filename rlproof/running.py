"""Check a selection of targets: read the documents, run the jobs, and keep their order."""

from __future__ import annotations

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rlproof import jobs, workers
from rlproof.checker import Checker
from rlproof.errors import InputError
from rlproof.progress import Progress
from rlproof.results import Result, Step
from rlproof.targets import DocumentTarget, Selection

if TYPE_CHECKING:
    from rlproof.jobs import Job

# Starting a worker takes about as long as this much work.
_WORTH_WORKERS_STEPS, _WORTH_WORKERS_DOCUMENTS = 40, 16


@dataclass(frozen=True)
class Plan:
    """What is to be checked, with every file already read."""

    jobs: tuple[Job, ...]
    notes: tuple[str, ...]
    errors: tuple[str, ...]
    inputs: tuple[Path, ...]


def plan(
    selection: Selection, macros: Sequence[Path], processes: int | None, progress: Progress
) -> Plan:
    targets = [target for target in selection.targets if isinstance(target, DocumentTarget)]
    documents = _read([jobs.Reading(target, macros) for target in targets], processes, progress)
    errors = [str(document) for document in documents.values() if isinstance(document, InputError)]
    readable = _without_chapters(
        {k: d for k, d in documents.items() if not isinstance(d, InputError)}
    )
    work = [
        readable[target] if isinstance(target, DocumentTarget) else target
        for target in _distinct(selection.targets)
        if target in readable or not isinstance(target, DocumentTarget)
    ]
    notes = [*selection.notes, *(note for document in readable.values() for note in document.notes)]
    files = [file for document in readable.values() for file in document.files]
    named = [target.source for target in targets if isinstance(target.source, Path)]
    inputs = dict.fromkeys([*selection.inputs, *named, *macros, *files])
    return Plan(tuple(work), tuple(dict.fromkeys(notes)), tuple(errors), tuple(inputs))


def _distinct(targets: Sequence[Any]) -> list[Any]:
    return list(dict.fromkeys(targets))


def _read(
    readings: Sequence[jobs.Reading], processes: int | None, progress: Progress
) -> dict[DocumentTarget, Any]:
    count = workers.count(processes, len(readings), len(readings) >= _WORTH_WORKERS_DOCUMENTS)
    progress.start("Reading", len(readings))
    here = ((position, reading()) for position, reading in enumerate(readings))
    documents = {}
    for position, document in here if count == 1 else workers.finished(readings, count):
        documents[position] = document
        progress.advance()
    return {reading.target: documents[n] for n, reading in enumerate(readings)}


def _without_chapters(documents: dict[DocumentTarget, Any]) -> dict[DocumentTarget, Any]:
    """Leave out each file of a folder that another document includes, and so checks."""
    covered: set[Path] = set()
    kept = set()
    for target, document in sorted(documents.items(), key=lambda pair: -len(pair[1].steps)):
        if not target.in_folder or Path(target.source).resolve() not in covered:
            kept.add(target)
            files = {step.file for step in document.steps if step.file}
            covered |= {Path(file).resolve() for file in files if target.lines is None}
    return {target: document for target, document in documents.items() if target in kept}


def execute(
    planned: Plan,
    checker: Checker,
    processes: int | None,
    scheduler: str | None,
    progress: Progress,
) -> Result:
    total = sum(map(jobs.size, planned.jobs))
    count = workers.count(processes, len(planned.jobs), total >= _WORTH_WORKERS_STEPS)
    progress.start("Checking", total)
    steps: list[list[Step]] = [[] for _ in planned.jobs]
    if count == 1 and scheduler is None:
        for position, job in enumerate(planned.jobs):
            for step in jobs.run(job, checker):
                steps[position].append(step)
                progress.advance()
    else:
        run = uuid.uuid4()
        batches = [tuple(batch) for _, batch in groupby(planned.jobs, jobs.kin)]
        tasks = [_Remote(batch, run, checker.seed, checker.derivations) for batch in batches]
        for position, done in workers.finished(tasks, count, scheduler):
            steps[position] = done
            progress.advance(len(done))
    in_order = tuple(step for part in steps for step in part)
    return Result(in_order, checker.seed, planned.notes, planned.errors, planned.inputs)


@dataclass(frozen=True)
class _Remote:
    batch: tuple[Job, ...]
    run: uuid.UUID
    seed: int
    derivations: bool

    def __call__(self) -> list[Step]:
        checker = _checker(self.run, self.seed, self.derivations)
        return [step for job in self.batch for step in jobs.run(job, checker)]


@lru_cache(maxsize=2)
def _checker(run: uuid.UUID, seed: int, derivations: bool) -> Checker:
    """A worker keeps its lemmas for the jobs of one run, and no longer."""
    return Checker(seed, derivations)
