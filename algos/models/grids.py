"""Grid worlds from text drawings."""

from textwrap import dedent

import numpy as np

from numeric.mdp import MDP, ModelError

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
    if not 0 <= slip <= 1:
        raise ModelError(f"slip must be a probability in [0, 1], not {slip}")
    rows = _read_drawing(drawing)
    cells = np.array([list(row) for row in rows])
    starts = (cells == (START if START in cells else FLOOR)).ravel()
    if not starts.any():
        raise ModelError(f"the drawing has no start ({START}) and no floor ({FLOOR})")
    height, width = cells.shape
    moves, home = list(MOVES.values()), int(starts.argmax())

    def step(state: int, direction: int) -> tuple[int, float, bool]:
        down, right = moves[direction % len(moves)]
        row, column = state // width + down, state % width + right
        if not (0 <= row < height and 0 <= column < width) or rows[row][column] == WALL:
            return state, STEP_REWARD, False
        if rows[row][column] == CLIFF:
            return home, FALL_REWARD, False
        return row * width + column, STEP_REWARD, False

    veers = (1 - slip, 0), (slip / 2, 1), (slip / 2, -1)
    table = [
        [[(p, *step(state, action + turn)) for p, turn in veers if p] for action in range(4)]
        for state in range(cells.size)
    ]
    terminal = np.isin(cells, [WALL, GOAL, CLIFF]).ravel()
    grid = Grid.from_outcomes(table, gamma, starts / starts.sum(), terminal)
    grid.drawing = rows
    return grid


def cliff(height: int = 4, width: int = 12, gamma: float = 1.0, slip: float = 0.0) -> Grid:
    """The cliff walk: the start and the goal are bottom corners, with a cliff between them."""
    if height < 2 or width < 2:
        raise ModelError(f"a cliff grid needs at least 2 × 2 cells, not {height} × {width}")
    rows = [FLOOR * width] * (height - 1) + [START + CLIFF * (width - 2) + GOAL]
    return maze("\n".join(rows), gamma, slip)


def _read_drawing(drawing: str) -> tuple[str, ...]:
    """Return the rows. Inner spaces are floor; shared indentation and blank lines are dropped."""
    lines = [line.rstrip() for line in drawing.splitlines() if line.strip()]
    rows = tuple(dedent("\n".join(lines)).replace(" ", FLOOR).splitlines())
    if not rows:
        raise ModelError("the drawing is empty")
    for number, row in enumerate(rows, 1):
        for column, cell in enumerate(row, 1):
            if cell not in CELLS:
                raise ModelError(
                    f"row {number}, column {column} of the drawing holds {cell!r}; "
                    "use # wall, . floor, S start, G goal or C cliff"
                )
        if len(row) != len(rows[0]):
            raise ModelError(
                f"row {number} of the drawing has {len(row)} cells, but row 1 has {len(rows[0])}"
            )
    return rows
