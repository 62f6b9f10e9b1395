"""Write to standard output, with colour only on a terminal."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import typer

if TYPE_CHECKING:
    from rlproof.display import Display
    from rlproof.results import Step

WIDTH = 100
_COLOURS = {"proved": "green", "tested": "cyan", "refuted": "magenta", "unread": "yellow"}


def display() -> Display:
    from rlproof.display import Display

    if not sys.stdout.isatty():
        return Display(WIDTH)
    width = max(60, min(WIDTH, shutil.get_terminal_size().columns))
    plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return Display(width) if plain else Display(width, _painted)


def _painted(label: str, step: Step) -> str:
    return typer.style(label, "red" if step.is_wrong() else _COLOURS.get(step.verdict), bold=True)


def show(lines: Iterable[str]) -> None:
    """Print all the lines or, if one cannot be worked out, none."""
    typer.echo("".join(f"{line}\n" for line in lines), nl=False)


def complain(message: str) -> None:
    safe = (c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in message)
    print(f"rlproof: {''.join(safe)}", file=sys.stderr)
