"""The pieces of work that a check splits into. Each can be sent to another process."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from derive.library import ENTRIES, Entry
from rlproof import catalogue
from rlproof.checker import Checker
from rlproof.claim_files import Stated
from rlproof.errors import InputError, InternalError
from rlproof.experiments import Experiment
from rlproof.packages import require_ours
from rlproof.results import Step, Verdict
from rlproof.solver_check import confirmations
from rlproof.targets import DocumentTarget

if TYPE_CHECKING:
    from rlproof.documents import Document

    Job = str | Stated | Document


def size(job: Job) -> int:
    """How many steps a job gives."""
    return 1 if isinstance(job, str) else len(places(job))


def places(job: Stated | Document) -> Sequence[Any]:
    """Where each of a job's steps is written."""
    return [job] if isinstance(job, Stated) else job.steps


def run(job: Job, checker: Checker) -> Iterator[Step]:
    """A job's steps, one at a time. All input is read by now, so an exception is our fault."""
    done, searches = 0, checker.searches
    try:
        for step in _steps(job, checker):
            yield replace(step, remembered=checker.searches == searches)
            done, searches = done + 1, checker.searches
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InternalError.at(_place(job, done), error) from error


def _place(job: Job, position: int) -> str:
    if isinstance(job, str):
        return job
    return "".join(f"{x.file}:{x.line}" for x in places(job)[position : position + 1] if x.file)


def _steps(job: Job, checker: Checker) -> Iterator[Step]:
    if isinstance(job, Stated):
        refused = Step(verdict=Verdict.UNREAD, statement="", reason=job.refusal)
        step = refused if job.claim is None else checker.judge(job.claim)
        yield replace(step, name=job.name, file=job.file, line=job.line)
    elif isinstance(job, str):
        item, started = catalogue.ITEMS[job], perf_counter()
        step = _entry(item, checker) if isinstance(item, Entry) else _experiment(item, checker.seed)
        yield replace(step, claim=job, seconds=perf_counter() - started)
    else:
        from rlproof.documents import check_document

        yield from check_document(job, checker)


def _entry(entry: Entry, checker: Checker) -> Step:
    step = checker.judge(entry.claim, example=entry.example)
    remarks = []
    confirmed = confirmations(entry.claim, checker.seed) if step.verdict == Verdict.PROVED else ()
    if step.counterexample is not None and step.counterexample.stored:
        remarks.append("the search started from a stored example")
    if catalogue.corrects_notes(entry):
        remarks.append("it corrects the notes")
    if entry.corrects:
        remarks.append(f"it repairs {', '.join(entry.corrects)}")
    if entry.repaired_by:
        remarks.append(f"repaired by {', '.join(entry.repaired_by)}")
    reason = "; ".join([step.reason, *confirmed, *remarks])
    return replace(step, expected=Verdict(entry.expected), reason=reason, confirmations=confirmed)


def _experiment(experiment: Experiment, seed: int) -> Step:
    require_ours("algos")
    outcome = experiment.run(seed)
    return Step(
        verdict=Verdict.TESTED if outcome.succeeded else Verdict.FAILED,
        expected=Verdict.TESTED,
        statement=experiment.statement,
        reason=outcome.summary,
        outcome=outcome,
    )


@dataclass(frozen=True)
class Reading:
    """The first half of a document's job: everything that needs the disk."""

    target: DocumentTarget
    macros: Sequence[Path] = field(default=())

    def __call__(self) -> Any:
        """The document; or, for a file in a folder, what stops it from being read."""
        from rlproof.documents import read_document

        try:
            return read_document(self.target.source, macros=self.macros, lines=self.target.lines)
        except (ValueError, OSError) as error:
            problem = InputError(str(error))
            if not self.target.in_folder:
                raise problem from error
            return problem
        except MemoryError:
            raise
        except Exception as error:
            raise InternalError.at(str(self.target.source), error) from error


def kin(job: Job) -> object:
    """The same for jobs that share most of their lemmas, and so belong in one process."""
    entry = ENTRIES.get(job) if isinstance(job, str) else None
    return entry.topic if entry else id(job)
