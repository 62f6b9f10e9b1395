"""The files that `rlproof train` writes: a learning curve, and what was learned."""

from pathlib import Path
from typing import Any

import numpy as np

from rlproof.outputs import save_arrays, save_figure
from rlproof.train.catalogue import Kind
from rlproof.train.training import RECENT, Trained

MOST_POINTS = 2000
_ARRAYS = ("q", "policy", "values", "visits", "parameters", "returns")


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
    save_arrays({name: array for name, array in arrays.items() if array is not None}, path)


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
    save_figure(figure, path)
