"""`rlproof.check`, for Python and for the command line."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

from rlproof.errors import InputError
from rlproof.packages import CHECKING, require_ours
from rlproof.progress import Progress
from rlproof.results import Result
from rlproof.sources import existing_macros

if TYPE_CHECKING:
    from rlproof.checker import Checker

FilePath = str | os.PathLike[str]


def check(
    *targets: Any,
    seed: int = 0,
    jobs: int | None = 1,
    macros: FilePath | Iterable[FilePath] = (),
    exclude: Sequence[str] = (),
    scheduler: str | None = None,
    derivations: bool = False,
    progress: bool = False,
    checker: Checker | None = None,
) -> Result:
    """Give every step of the targets a verdict. With no target, check the whole library.

    A target is a `Claim` or a statement, a library id, "core" or "notes", the path of a Python
    file, a document or a folder, a string of LaTeX, or a list of these. `jobs` is a number of
    processes, -1 for every core, or None to choose by the amount of work. `derivations` adds the
    lines of each proof. A `checker` brings its own seed, and remembers its verdicts between calls.
    """
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"the seed must be a whole number, 0 or more, not {seed!r}")
    if jobs is not None and (not isinstance(jobs, Integral) or jobs == 0):
        raise InputError(f"jobs must be a number of processes, or -1 for every core, not {jobs!r}")
    macro_files = existing_macros([macros] if isinstance(macros, str | os.PathLike) else macros)
    require_ours(*CHECKING)
    with Progress(progress) as bar:
        from rlproof import catalogue, running
        from rlproof.checker import Checker
        from rlproof.targets import Selection

        selection = Selection(exclude)
        selection.add(targets or catalogue.everything())
        planned = running.plan(selection, macro_files, jobs, bar)
        checker = checker or Checker(int(seed), derivations)
        return running.execute(planned, checker, jobs, scheduler, bar)
