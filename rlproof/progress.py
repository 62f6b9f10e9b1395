"""A progress bar on standard error, drawn only on a terminal."""

from __future__ import annotations

import sys
from typing import Any, Self


class Progress:
    def __init__(self, wanted: bool = False) -> None:
        self._bar: Any = None
        if wanted and sys.stderr.isatty():
            from rich import console, progress

            self._bar = progress.Progress(
                "{task.description}",
                progress.BarColumn(),
                progress.MofNCompleteColumn(),
                progress.TimeElapsedColumn(),
                console=console.Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                refresh_per_second=4,
            )
            self._task = self._bar.add_task("Loading", total=None)

    def __enter__(self) -> Self:
        if self._bar is not None:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def start(self, activity: str, total: int) -> None:
        if self._bar is not None and total:
            self._bar.reset(self._task, description=activity, total=total)

    def advance(self, amount: int = 1) -> None:
        if self._bar is not None:
            self._bar.advance(self._task, amount)
