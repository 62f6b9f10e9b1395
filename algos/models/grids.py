"""Grid worlds from text drawings."""

import re
from textwrap import dedent
from typing import Any

import numpy as np

from algos.training.settings import UNIT, whole_number
from numeric.mdp import MDP, ModelError, Outcomes

from .limits import GRID_CELLS

MOVES = {"↑": (-1, 0), "→": (0, 1), "↓": (1, 0), "←": (0, -1)}
WALL, FLOOR, START, GOAL, CLIFF = CELLS = "#.SGC"
STEP_REWARD, FALL_REWARD = -1.0, -100.0

DEFAULT_MAZE = """
    S..#.....
    .#.#.###.
    .#...#...
    .#####.##
    ...#.....
    ##.#.###.
    .....#..G
"""


class Grid(MDP):
    """A model whose states are the cells of ``drawing``, numbered row by row.

    The actions are up, right, down and left. Walls and cliffs are terminal states that no move
    enters, so that ``values.reshape(len(drawing), -1)`` lines up with the drawing.
    """

    drawing: tuple[str, ...]


def maze(drawing: str = DEFAULT_MAZE, gamma: float = 0.99, slip: float = 0.0) -> Grid:
    """Build a grid from rows of ``#`` wall, ``.`` floor, ``S`` start, ``G`` goal and ``C`` cliff.

    Each move costs 1, and veers to each side with probability ``slip / 2``. Stepping off a
    cliff costs 100 and leads back to the first start. With no ``S``, any floor cell is a start.
    """
    slip, rows = UNIT.check("slip", slip), _read_drawing(drawing)
    cells = np.array(rows).view("U1")
    starts = cells == (START if START in cells else FLOOR)
    if not starts.any():
        raise ModelError(f"the drawing has no start ({START}) and no floor ({FLOOR})")
    terminal = np.isin(cells, [WALL, GOAL, CLIFF])
    targets = _targets(cells.reshape(len(rows), -1))[~terminal]
    chances = np.array([1 - slip, slip / 2, slip / 2])
    directions = (np.arange(len(MOVES))[:, None] + [0, 1, -1]) % len(MOVES)
    reached = targets[:, directions[:, chances > 0]].ravel()
    falls = (cells == CLIFF)[reached]
    reached[falls] = starts.argmax()
    chances = chances[chances > 0]
    listed = np.repeat(~terminal[:, None], len(MOVES), axis=1)
    outcomes = Outcomes(
        offsets=np.append(0, listed.cumsum()) * len(chances),
        probability=np.tile(chances, len(targets) * len(MOVES)),
        next_state=reached,
        reward=np.where(falls, FALL_REWARD, STEP_REWARD),
        terminated=terminal[reached],
    )
    grid = Grid._from_flat(outcomes, listed, gamma, starts / starts.sum(), terminal)
    grid.drawing = rows
    return grid


def _targets(cells: Any) -> Any:
    """Return the cell that each move from each cell enters; a wall or the edge stops it."""
    here = np.arange(cells.size).reshape(cells.shape)
    open_cells = np.pad(np.where(cells == WALL, -1, here), 1, constant_values=-1)
    ahead = [np.roll(open_cells, np.negative(move), (0, 1))[1:-1, 1:-1] for move in MOVES.values()]
    return np.stack([np.where(cell < 0, here, cell).ravel() for cell in ahead], axis=1)


def cliff(height: int = 4, width: int = 12, gamma: float = 1.0, slip: float = 0.0) -> Grid:
    """The cliff walk: the start and the goal are bottom corners, with a cliff between them."""
    height, width = whole_number("height", height, 2), whole_number("width", width, 2)
    _check_size(height * width)
    rows = [FLOOR * width] * (height - 1) + [START + CLIFF * (width - 2) + GOAL]
    return maze("\n".join(rows), gamma, slip)


def _check_size(n_cells: int) -> None:
    if n_cells > GRID_CELLS:
        raise ModelError(f"the grid has {n_cells:,} cells, above the limit of {GRID_CELLS:,}")


def _read_drawing(drawing: str) -> tuple[str, ...]:
    """Return the rows, without blank lines and shared indentation.

    Spaces only separate the cells of a drawing that has a ``.``; in any other they are floor.
    """
    if not isinstance(drawing, str):
        raise ModelError(f"a drawing is a string of lines, not a {type(drawing).__name__}")
    lines = {n: line for n, line in enumerate(drawing.splitlines(), 1) if line.strip()}
    if not lines:
        raise ModelError("the drawing is empty")
    for number, line in lines.items():
        if stray := re.search(rf"[^\s{CELLS}{CELLS.lower()}]", line):
            raise ModelError(
                f"line {number}, column {stray.start() + 1} of the drawing holds {stray[0]!r}; "
                "use # wall, . floor, S start, G goal or C cliff"
            )
    if FLOOR in drawing:
        rows = ["".join(line.split()) for line in lines.values()]
    else:
        text = dedent("\n".join(line.rstrip() for line in lines.values()))
        rows = [re.sub(r"\s", FLOOR, row) for row in text.splitlines()]
    for number, row in zip(lines, rows, strict=True):
        if len(row) != len(rows[0]):
            raise ModelError(
                f"line {number} of the drawing has {len(row)} cells, but line {min(lines)} has "
                f"{len(rows[0])}; draw every floor cell as {FLOOR!r}"
            )
    _check_size(len(rows) * len(rows[0]))
    return tuple(row.upper() for row in rows)
