"""The `rlproof` command. Its modules import nothing heavy until a command runs."""

from __future__ import annotations

import sys
from importlib import import_module
from importlib.util import find_spec

import typer

app = typer.Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)


@app.callback()
def _options() -> None:
    """Prove or refute reinforcement-learning derivations, and run the algorithms they give."""


for _name in ("check", "explain", "report", "solve", "train"):
    if find_spec(f"{__name__}.{_name}"):
        app.command(_name)(getattr(import_module(f"{__name__}.{_name}"), _name))


def main() -> None:
    try:
        app()
    except ValueError as error:
        print(f"rlproof: {error}", file=sys.stderr)
        sys.exit(2)
