"""Where the states of a grid lie, so that a policy can be drawn on it."""

from typing import Any, NamedTuple

import numpy as np

from algos.models.grids import CLIFF, FLOOR, GOAL, MOVES, START, Grid


class Layout(NamedTuple):
    marks: Any  # one letter for each state, in the shape of the grid
    arrows: str  # the direction of each action

    @property
    def acts(self) -> Any:
        """The cells in which an action is taken."""
        return np.isin(self.marks, [FLOOR, START])

    def draw(self, policy: Any) -> Any:
        """An arrow in each such cell, and its own mark in any other."""
        arrows = np.array(list(self.arrows))[policy].reshape(self.marks.shape)
        return np.where(self.acts, arrows, self.marks)


def layout_of_grid(grid: Grid) -> Layout:
    return Layout(np.array(grid.drawing).view("U1").reshape(len(grid.drawing), -1), "".join(MOVES))


def layout_of_environment(env: Any) -> Layout | None:
    from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv

    if type(env) is FrozenLakeEnv:
        marks = np.array(env.desc, str)
        return Layout(np.where(marks == "F", FLOOR, marks), "←↓→↑")
    if type(env) is CliffWalkingEnv:
        marks = np.full(env.shape, FLOOR)
        marks[-1, 0], marks[-1, 1:-1], marks[-1, -1] = START, CLIFF, GOAL
        return Layout(marks, "↑→↓←")
    return None
