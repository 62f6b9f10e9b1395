"""The files that `rlproof solve` writes: a picture of the solution, and its arrays."""

from pathlib import Path
from typing import Any

import numpy as np

from algos.planning import Solution
from rlproof.outputs import save_arrays, save_figure
from rlproof.solve.layout import Layout
from rlproof.solve.request import Model

MOST_ARROWS = 50  # along each side of a grid
MOST_MARKERS = 2000  # beyond this, a vector format holds the points as an image


def write(model: Model, solution: Solution, plot: Path | None, save: Path | None) -> None:
    if save is not None:
        names = "values", "policy", "q", "error_bound", "converged"
        arrays = {name: getattr(solution, name) for name in names}
        save_arrays(arrays | {"gamma": model.mdp.gamma}, save)
    if plot is not None:
        from matplotlib.figure import Figure

        figure = Figure(figsize=(7, 5), layout="constrained")
        title = f"{model.name}, γ = {model.mdp.gamma:.15g}"
        figure.suptitle(title + ", not converged" * (not solution.converged), parse_math=False)
        if model.layout is None:
            _plot_states(figure, solution)
        else:
            _plot_grid(figure, model.layout, solution)
        save_figure(figure, plot)


def _plot_states(figure: Any, solution: Solution) -> None:
    above, below = figure.subplots(2, sharex=True, height_ratios=[2, 1])
    many = len(solution.values) > MOST_MARKERS
    style = {"markersize": 1 if many else 6, "rasterized": many}
    above.plot(solution.values, ".", **style)
    below.plot(np.where(solution.mdp.terminal, np.nan, solution.policy), ".", color="C1", **style)
    above.set(ylabel="value")
    below.set(xlabel="state", ylabel="action")
    below.locator_params(integer=True, min_n_ticks=1)


def _plot_grid(figure: Any, layout: Layout, solution: Solution) -> None:
    axes, side = figure.subplots(), max(layout.marks.shape)
    axes.set(facecolor="0.25", xticks=[], yticks=[])
    values = np.where(layout.acts, solution.values.reshape(layout.marks.shape), np.nan)
    figure.colorbar(axes.imshow(values, cmap="summer"), label="value")
    if side <= MOST_ARROWS:
        for (row, column), mark in np.ndenumerate(layout.draw(solution.policy)):
            colour = "white" if np.isnan(values[row, column]) else "black"
            size = min(18, 240 / side)
            axes.text(column, row, mark, color=colour, size=size, ha="center", va="center")
