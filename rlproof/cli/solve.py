"""`rlproof solve`."""

from __future__ import annotations

import warnings
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

import typer

from rlproof.cli import terminal
from rlproof.cli.options import Json

NOT_CONVERGED = 1


class Method(StrEnum):
    solve = auto()
    policy_iteration = auto()
    value_iteration = auto()
    q_value_iteration = auto()


def solve(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL",
            help="A Gymnasium id, an .npz file with the arrays P and R, a maze in a .txt file, or "
            "a built-in: three-state, maze, cliff, random-walk, one-step or garnet.",
        ),
    ],
    gamma: Annotated[
        float | None,
        typer.Option(metavar="G", help="The discount.  [default: the model's own, or 0.99]"),
    ] = None,
    tol: Annotated[
        float, typer.Option(metavar="T", help="The largest error allowed in a value.")
    ] = 1e-6,
    method: Annotated[
        Method, typer.Option(help="A textbook method, in place of the fastest route.")
    ] = Method.solve,
    max_iter: Annotated[
        int, typer.Option(min=1, metavar="N", help="Give up after this many iterations.")
    ] = 1_000_000,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help="An option of the model, such as slip=0.2 or is_slippery=false. May repeat.",
        ),
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw the values and the policy: .png, .svg or .pdf."),
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the values, policy and Q, as an .npz archive."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Find the optimal values and policy of a model, with a bound on their error.

    The exit status is 1 if the tolerance was not reached.

    \b
    Examples:
      rlproof solve FrozenLake-v1
      rlproof solve Taxi-v4 --gamma 1 --json
      rlproof solve maze.txt --set slip=0.2 --plot maze.png
      rlproof solve model.npz --gamma 0.95 --save solution.npz
    """
    import algos
    from rlproof.outputs import check_destinations
    from rlproof.solve import files, summary
    from rlproof.solve.request import read_model

    check_destinations(plot, save, model)
    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("always", UserWarning)
        found = read_model(model, gamma, settings or ())
    for doubt in doubts:
        terminal.complain(str(doubt.message))
    solution = getattr(algos, method)(found.mdp, tol, max_iter=max_iter)
    try:  # a closed pipe does not cost the files
        if as_json:
            terminal.show([summary.as_json(found, solution)])
        else:
            terminal.show(summary.lines(found, solution, terminal.WIDTH))
    finally:
        files.write(found, solution, plot, save)
    if not solution.converged:
        raise typer.Exit(NOT_CONVERGED)
