"""The files that `rlproof train` writes: a learning curve, and what was learned."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from numeric.files import replacing
from rlproof.errors import InputError
from rlproof.train.catalogue import Kind
from rlproof.train.training import RECENT, Trained

PLOT_FORMATS = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
MOST_POINTS = 2000
_ARRAYS = ("q", "policy", "values", "visits", "parameters", "returns")


def check_destinations(plot: Path | None, save: Path | None) -> None:
    """Refuse before the run what could not be written after it."""
    if plot is not None and plot.suffix.lower() not in PLOT_FORMATS:
        raise InputError(f"cannot plot to {plot}: its name must end in {', '.join(PLOT_FORMATS)}")
    if plot is not None and save is not None and plot.resolve() == save.resolve():
        raise InputError(f"--plot and --save both name {plot}")
    for path in filter(None, (plot, save)):
        folder = path.resolve().parent
        if path.is_dir():
            raise InputError(f"cannot write {path}: it is a folder")
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(f"cannot write {path}: its folder is missing or read-only")


def write(trained: Trained, plot: Path | None, save: Path | None) -> None:
    try:
        if save is not None:
            _save(trained, save)
    finally:
        if plot is not None:
            _plot(trained, plot)


def _save(trained: Trained, path: Path) -> None:
    result = trained.result
    if trained.request.kind == Kind.POLICY:
        result.policy.save(path)
        return
    arrays: dict[str, Any] = {name: getattr(result, name, None) for name in _ARRAYS}
    with replacing(path) as file:
        np.savez_compressed(file, **{name: a for name, a in arrays.items() if a is not None})


def _plot(trained: Trained, path: Path) -> None:
    from matplotlib.figure import Figure

    figure, returns = Figure(figsize=(7, 4), layout="constrained"), trained.result.returns
    axes = figure.subplots()
    axes.set_title(f"{trained.request.algorithm} on {trained.request.env_name}", parse_math=False)
    if trained.estimates:
        axes.plot(*zip(*trained.estimates, strict=True))
        axes.set(xlabel="steps", ylabel="estimated value of the first state")
    elif trained.exact:
        axes.plot(returns, marker=".")
        axes.set(xlabel="updates", ylabel="expected discounted return")
    else:
        axes.set(xlabel="episodes", ylabel="return")
        ends = np.unique(np.linspace(1, len(returns), min(len(returns), MOST_POINTS)).astype(int))
        window = max(min(RECENT, len(returns) // 5), len(returns) // 50, 1)
        starts, totals = np.maximum(ends - window, 0), np.append(0, returns).cumsum()
        means = (totals[ends] - totals[starts]) / (ends - starts)
        axes.plot(ends, returns[ends - 1], ".", markersize=3, alpha=0.3, label="one episode")
        axes.plot(ends, means, label=f"mean of the last {window:,}")
        axes.legend()
    with replacing(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)
