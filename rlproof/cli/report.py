"""`rlproof report`."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from rlproof.cli import terminal
from rlproof.cli.options import Jobs, Macros, Seed, Targets


def report(
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="FILE", help="Where to write: .tex, .pdf or .html."),
    ],
    targets: Targets = None,
    title: Annotated[str, typer.Option(metavar="TEXT", help="The title, as plain text.")] = "",
    fragment: Annotated[
        bool, typer.Option("--fragment", help="Write a piece to \\input into a paper of your own.")
    ] = False,
    seed: Seed = None,
    jobs: Jobs = None,
    macros: Macros = None,
) -> None:
    """Check the targets, and typeset each with its proof or its counterexample.

    A target may also be an algorithm, which stands for the claims that it rests on. A PDF needs
    an installed TeX engine. The exit status is 0 once the report is written, whatever its verdicts.

    \b
    Examples:
      rlproof report core -o core.pdf
      rlproof report paper.tex -o checked.html
      rlproof report trpo -o trpo.tex --title "Why TRPO works"
      rlproof report my_claims.py --fragment -o appendix.tex
    """
    from rlproof import api, settings
    from rlproof.report import output as writing
    from rlproof.report.selection import expanded
    from rlproof.results import Status
    from rlproof.targets import path_of

    chosen = settings.load().overridden(seed=seed, jobs=jobs, macros=macros)
    named = [path for word in targets or () if (path := path_of(word))]
    writing.require_writable(output, fragment, [*named, *chosen.macros])
    words, algorithms = expanded(targets or [])
    with redirect_stdout(sys.stderr):
        result = api.check(
            *words,
            seed=chosen.seed,
            jobs=chosen.jobs,
            macros=chosen.macros,
            exclude=chosen.exclude,
            derivations=True,
            progress=True,
        )
    for message in (*result.notes, *result.errors):
        terminal.complain(message)
    writing.write_report(result, output, title=title, fragment=fragment, algorithms=algorithms)
    terminal.show([writing.receipt(result, output)])
    raise typer.Exit(Status.BAD_INPUT if result.errors else Status.OK)
