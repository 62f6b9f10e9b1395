"""What `rlproof train` prints."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from algos.learning import Approximation, Control, Prediction
from rlproof.train.training import RECENT, Trained

MOST_SHOWN = 64  # entries of a table


def _window(trained: Trained) -> int:
    """How many returns go into the means of the first and of the last ones."""
    count = len(trained.result.returns)
    return 1 if trained.exact else min(max(RECENT, count // 50), (count + 1) // 2)


def _figures(trained: Trained) -> dict[str, Any]:
    request, returns = trained.request, trained.result.returns
    window = _window(trained)
    return {
        "algorithm": request.algorithm,
        "env": request.env_name,
        "gamma": request.options["gamma"],
        "seed": request.options["seed"],
        "interrupted": trained.interrupted,
        "exact": trained.exact,
        "steps": trained.result.steps,
        "episodes": None if trained.exact else len(returns),
        "first_return": float(np.mean(returns[:window])) if window else None,
        "last_return": float(np.mean(returns[-window:])) if window else None,
        "greedy_return": float(np.mean(trained.trials)) if trained.trials else None,
        "start_value": trained.estimates[-1][1] if trained.estimates else None,
        "seconds": round(trained.seconds, 3),
    }


def as_json(trained: Trained) -> str:
    return json.dumps(_figures(trained))


def lines(trained: Trained) -> Iterator[str]:
    found, result = _figures(trained), trained.result
    setting = "{algorithm} on {env}, γ = {gamma:g}, seed {seed}: "
    work = "{steps:,} exact updates" if trained.exact else "{steps:,} steps, {episodes:,} episodes"
    yield (setting + work).format(**found) + ", stopped early" * trained.interrupted
    if window := _window(trained):
        what = f"Mean return of {window:,} training episodes" if window > 1 else "Return"
        what = "Expected discounted return" if trained.exact else what
        yield f"{what}: {found['first_return']:.4g} at first, {found['last_return']:.4g} at the end"
    if trials := len(trained.trials):
        mean = found["greedy_return"]
        yield f"Mean return of {trials:,} new episodes, without exploring: {mean:.4g}"
    if "target_return" in trained.request.options:
        yield f"The target return was {'' if result.reached else 'not '}reached"
    if trained.estimates:
        yield f"Estimated value of the first state: {found['start_value']:.4g}"
    yield from _learned(result)


def _learned(result: Any) -> Iterator[str]:
    if isinstance(result, Approximation):
        form = type(getattr(result.approximator, "features", result.approximator)).__name__
        yield f"Learned: {result.parameters.size:,} parameters ({form})"
    elif not isinstance(result, Control | Prediction):
        yield f"Learned: {result.policy!r}"
    elif len(result.values) > MOST_SHOWN:
        seen = np.count_nonzero(result.visits.reshape(len(result.values), -1).any(axis=1))
        yield f"Learned: a table of {len(result.values):,} states, of which {seen:,} were visited"
    else:
        yield from _table("Values", result.values)
        if isinstance(result, Control):
            yield from _table("Greedy actions", result.policy)


def _table(title: str, entries: Any) -> Iterator[str]:
    yield f"{title}, by state:"
    text = np.array2string(entries, max_line_width=96, precision=3, suppress_small=True)
    yield from (f" {line}".rstrip() for line in f" {text[1:-1]}".splitlines())
