"""The first line of a LaTeX report, by which it is told from a file that somebody wrote."""

from contextlib import suppress
from pathlib import Path

SIGNATURE = "Written by rlproof report. Every formula is printed from the term that was checked."


def is_report(path: Path) -> bool:
    start = f"% {SIGNATURE}".encode()
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(start)) == start
    return False
