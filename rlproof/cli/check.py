"""`rlproof check`."""

from __future__ import annotations

import json
import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Annotated

import typer

from rlproof.cli import terminal
from rlproof.cli.options import Jobs, Json, Macros, Seed, Targets
from rlproof.errors import InputError

if TYPE_CHECKING:
    from rlproof.checker import Checker
    from rlproof.results import Result


def check(
    targets: Targets = None,
    as_json: Json = False,
    seed: Seed = None,
    jobs: Jobs = None,
    macros: Macros = None,
    allow_unread: Annotated[
        bool | None, typer.Option(help="Exit with 0 even if some steps are unread.")
    ] = None,
    allow_empty: Annotated[
        bool | None, typer.Option(help="Exit with 0 even if there is nothing to check.")
    ] = None,
    require_proof: Annotated[
        bool | None, typer.Option(help="Exit with 1 if a step is only tested.")
    ] = None,
    quiet: Annotated[
        bool, typer.Option("--quiet", "-q", help="Leave out the steps that pass.")
    ] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Check again whenever a file changes, until Ctrl-C.")
    ] = False,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler."),
    ] = None,
) -> None:
    """Prove or refute each step of the targets.

    \b
    Examples:
      rlproof check core
      rlproof check bellman-v pinsker --json
      rlproof check my_claims.py --require-proof
      rlproof check paper.tex:120-180 --watch
      rlproof check homework/ --allow-unread --jobs 4

    \b
    Exit status:
      0  nothing is wrong
      1  a step is refuted, or a library entry misses its expected verdict
      2  wrong usage, or a file that cannot be read
      3  a step is unread, or nothing could be checked
      4  an internal error
    """
    from rlproof import api, settings

    if watch and scheduler:
        raise InputError("--watch rechecks in one process, so it cannot go with --scheduler")
    chosen = settings.load().overridden(
        seed=seed,
        jobs=jobs,
        macros=macros,
        allow_unread=allow_unread,
        allow_empty=allow_empty,
        require_proof=require_proof,
    )

    def run(checker: Checker | None = None) -> Result:
        with redirect_stdout(sys.stderr):
            result = api.check(
                *targets or (),
                seed=chosen.seed,
                jobs=1 if watch else chosen.jobs,
                macros=chosen.macros,
                exclude=chosen.exclude,
                scheduler=scheduler,
                progress=True,
                checker=checker,
            )
        if as_json:
            terminal.show([json.dumps(result.as_dict())])
        else:
            terminal.show(terminal.display().result(result, quiet))
        for message in (*(result.notes if as_json else ()), *result.errors):
            terminal.complain(message)
        return result

    if watch:
        from rlproof.cli.watching import keep_checking

        keep_checking(run, targets or [], chosen)
    else:
        status = run().status(
            allow_unread=chosen.allow_unread,
            allow_empty=chosen.allow_empty,
            require_proof=chosen.require_proof,
        )
        raise typer.Exit(int(status))
