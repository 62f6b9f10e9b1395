"""`rlproof check --watch`. One checker remembers its verdicts, so only changed steps cost time."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path

import watchfiles

from rlproof.checker import Checker
from rlproof.cli import terminal
from rlproof.errors import InputError
from rlproof.results import Result
from rlproof.settings import Settings
from rlproof.sources import DOCUMENT_SUFFIXES, sources
from rlproof.targets import path_of

_WATCHED = (*DOCUMENT_SUFFIXES, ".py", ".sty")
_LOOK_AGAIN_MS = 1000  # For changes that raise no event, as on a network disk.
Snapshot = dict[Path, tuple[int, int] | None]


def keep_checking(
    run: Callable[[Checker], Result], targets: Sequence[str], settings: Settings
) -> None:
    named = [path for path in map(path_of, targets) if path is not None]
    if not named:
        raise InputError("--watch needs a file or a folder that exists")
    checker, paths = Checker(settings.seed), {*named, *settings.macros}
    while True:
        before = _snapshot(paths, settings.exclude)
        if sys.stdout.isatty():
            terminal.show(["\x1b[H\x1b[2J"])
        try:
            result = run(checker)
        except InputError as error:  # A half-typed file must not end the watch.
            terminal.complain(f"{error}\nWatching for changes.")
        else:
            paths |= set(result.inputs)
            anew = sum(not step.remembered for step in result)
            terminal.complain(f"{anew} of {len(result)} checked anew. Watching for changes.")
        before = _snapshot(paths, settings.exclude) | before
        for _ in _events(paths):
            if _snapshot(paths, settings.exclude) != before:
                break


def _events(paths: Collection[Path]) -> Iterator[object]:
    """Watches folders, because many editors save by replacing the file."""
    folders = {path if path.is_dir() else path.parent for path in paths}
    return watchfiles.watch(
        *(folder for folder in folders if folder.is_dir()),
        recursive=False,
        rust_timeout=_LOOK_AGAIN_MS,
        yield_on_timeout=True,
    )


def _snapshot(paths: Collection[Path], exclude: Sequence[str]) -> Snapshot:
    files = {path for path in paths if not path.is_dir()}
    for folder in set(paths) - files:
        files |= {file for file in sources(folder, exclude) if file.suffix.lower() in _WATCHED}
    return {file: _stamp(file) for file in files}


def _stamp(file: Path) -> tuple[int, int] | None:
    try:
        status = os.stat(file)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size
