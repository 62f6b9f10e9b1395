"""`rlproof train`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from rlproof.cli import terminal
from rlproof.cli.options import Json
from rlproof.outputs import check_destinations
from rlproof.train.catalogue import METHODS


def _complete(incomplete: str) -> list[str]:
    return [name for name in METHODS if name.startswith(incomplete)]


def train(
    algorithm: Annotated[
        str,
        typer.Argument(
            metavar="ALGORITHM", help=f"{', '.join(METHODS)}.", autocompletion=_complete
        ),
    ],
    env: Annotated[
        str,
        typer.Argument(
            metavar="ENV",
            help="A Gymnasium id, a built-in such as cliff or tetris, or a model's file.",
        ),
    ],
    gamma: Annotated[
        float | None,
        typer.Option(metavar="G", help="The discount.  [default: the model's own, or 0.99]"),
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help="Steps to take, or exact updates.  [default: 100000]"
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Seeds the whole run.")] = 0,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw the learning curve: .png, .svg or .pdf."),
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write what was learned, as an .npz archive."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE",
            help="Any other keyword of the algorithm, such as epsilon=0.2. May repeat.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Learn from an environment, and print the result. Ctrl-C keeps what was learned so far.

    \b
    Examples:
      rlproof train q_learning Taxi-v4 --steps 300000 --plot taxi.png
      rlproof train sarsa cliff --set epsilon=0.2 --set step_size=0.5
      rlproof train td_lambda random-walk --set lam=0.9
      rlproof train semi_gradient_sarsa tetris
      rlproof train trpo CartPole-v1 --set target_return=475 --save policy.npz
    """
    from rlproof.train import files, summary
    from rlproof.train.request import read_request
    from rlproof.train.training import run

    request = read_request(algorithm, env, gamma, steps, seed, settings or ())
    check_destinations(plot, save, env)
    trained = run(request)
    try:  # whichever of these fails, the others keep the run
        terminal.show([summary.as_json(trained)] if as_json else summary.lines(trained))
    finally:
        files.write(trained, plot, save)
    if trained.interrupted:
        raise KeyboardInterrupt
