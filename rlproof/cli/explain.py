"""`rlproof explain`."""

from __future__ import annotations

from typing import Annotated

import typer

from rlproof.cli import terminal
from rlproof.cli.options import Seed, complete_id


def explain(
    name: Annotated[
        str,
        typer.Argument(
            metavar="ID",
            help="A claim, a lemma or an algorithm; or your own claims, as FILE or FILE:LINE.",
            autocompletion=complete_id,
        ),
    ],
    hypotheses: Annotated[
        bool,
        typer.Option("--hypotheses", help="Drop each hypothesis in turn, to see if it is needed."),
    ] = False,
    seed: Seed = None,
) -> None:
    """Show a proof, a counterexample, or what an algorithm rests on.

    \b
    Examples:
      rlproof explain performance-difference
      rlproof explain pitfall-trpo-bound-tv
      rlproof explain baseline-zero-mean --hypotheses
      rlproof explain q_learning
      rlproof explain my_claims.py:12
    """
    from rlproof import settings
    from rlproof.explanation import Explainer

    explainer = Explainer(terminal.display(), settings.load().overridden(seed=seed), hypotheses)
    terminal.show(explainer.explain(name))
    raise typer.Exit(int(explainer.status))
