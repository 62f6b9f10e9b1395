"""The `rlproof` command. Its modules import nothing heavy until a command runs."""

from __future__ import annotations

import atexit
import gc
import io
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from rlproof.cli.check import check
from rlproof.cli.explain import explain
from rlproof.cli.faults import GuardedGroup
from rlproof.cli.listing import listing
from rlproof.cli.terminal import show
from rlproof.garbage import seldom_collected

_EXAMPLES = """\b
Examples:
  rlproof check core                 prove the central results; refute a wrong bound
  rlproof check notes.tex            give each displayed step a verdict
  rlproof explain policy-gradient    show a proof, line by line
  rlproof report core -o core.pdf    typeset the proofs
  rlproof solve FrozenLake-v1        find an optimal policy
  rlproof train q_learning Taxi-v4   learn one from experience
"""

app = typer.Typer(
    name="rlproof",
    cls=GuardedGroup,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        show([f"rlproof {version('rlproof')}"])
        raise typer.Exit


@app.callback(epilog=_EXAMPLES)
def _rlproof(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Prove or refute reinforcement-learning derivations, and run the algorithms they give."""


app.command()(check)
app.command("list")(listing)
app.command()(explain)
for _name in ("report", "solve", "train"):
    if find_spec(f"{__name__}.{_name}"):
        app.command(_name)(getattr(import_module(f"{__name__}.{_name}"), _name))


def main() -> None:
    atexit.register(gc.freeze)  # A last collection of all the terms would take a second.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # Not every encoding has γ or Σ.
    with seldom_collected():
        app(prog_name="rlproof")
