"""The rules of the game, and the measures of a board, compiled. Row 0 is the ceiling.

A board is one bit mask for each row. A piece is the array (kind, turns, row, column, clock),
where row and column locate its top left corner, and the clock counts moves since it last fell.
"""

import numpy as np
from numpy.typing import NDArray

from numeric.compiled import compiled

Ints = NDArray[np.int64]

ROWS, COLUMNS = 12, 7
LEFT, RIGHT, ROTATE, DROP = range(4)
KIND, TURNS, ROW, COLUMN, CLOCK = range(5)
PLACEMENTS = 4 * COLUMNS
START_COLUMN = 2
SLOWEST_FALL = 4  # moves for each row of falling, on a low stack
FALLING = -1

_FULL = 2**COLUMNS - 1
_DRAWINGS = ("####", "## ##", "### .#.", ".## ##.", "##. .##", "#.. ###", "..# ###")
KINDS = len(_DRAWINGS)


def _shapes() -> tuple[Ints, Ints]:
    """Row masks, and (height, width), by kind and number of clockwise turns."""
    masks, sizes = np.zeros((KINDS, 4, 4), np.int64), np.zeros((KINDS, 4, 2), np.int64)
    for kind, drawing in enumerate(_DRAWINGS):
        cells = np.array([[mark == "#" for mark in row] for row in drawing.split()])
        for turns in range(4):
            turned = np.rot90(cells, -turns)
            masks[kind, turns, : len(turned)] = turned @ 2 ** np.arange(turned.shape[1])
            sizes[kind, turns] = turned.shape
    return masks, sizes


MASKS, SIZES = _shapes()
_ONES = np.array([mask.bit_count() for mask in range(2 ** (COLUMNS + 1))])


@compiled
def fits(board: Ints, kind: int, turns: int, row: int, column: int) -> bool:
    height, width = SIZES[kind, turns, 0], SIZES[kind, turns, 1]
    if column < 0 or column + width > COLUMNS or row + height > ROWS:
        return False
    overlap = 0
    for line in range(height):
        overlap |= board[row + line] & (MASKS[kind, turns, line] << column)
    return overlap == 0


@compiled
def _stack_height(board: Ints) -> int:
    for row in range(ROWS):
        if board[row]:
            return ROWS - row
    return 0


@compiled
def _lock(board: Ints, piece: Ints) -> int:
    """Make the piece part of the board, and remove and count the full rows."""
    kind, turns = piece[KIND], piece[TURNS]
    for line in range(SIZES[kind, turns, 0]):
        board[piece[ROW] + line] |= MASKS[kind, turns, line] << piece[COLUMN]
    cleared = 0
    for row in range(ROWS - 1, -1, -1):
        mask, board[row] = board[row], 0
        if mask == _FULL:
            cleared += 1
        else:
            board[row + cleared] = mask
    return cleared


@compiled
def move(board: Ints, piece: Ints, action: int) -> int:
    """Make one move in place. Return the rows cleared if the piece landed, or else FALLING.

    A blocked move does nothing. The piece falls a row every four moves, and one move sooner for
    every four rows of the stack.
    """
    kind, turns, row, column = piece[KIND], piece[TURNS], piece[ROW], piece[COLUMN]
    if action == DROP:
        while fits(board, kind, turns, piece[ROW] + 1, column):
            piece[ROW] += 1
        return _lock(board, piece)
    if action == ROTATE:
        turns = (turns + 1) % 4
        column = min(column, COLUMNS - SIZES[kind, turns, 1])
    else:
        column += 1 if action == RIGHT else -1
    if fits(board, kind, turns, row, column):
        piece[TURNS], piece[COLUMN] = turns, column
    piece[CLOCK] += 1
    if piece[CLOCK] < SLOWEST_FALL - _stack_height(board) // 4:
        return FALLING
    if not fits(board, kind, piece[TURNS], row + 1, piece[COLUMN]):
        return _lock(board, piece)
    piece[ROW], piece[CLOCK] = row + 1, 0
    return FALLING


@compiled
def place(board: Ints, piece: Ints, placement: int) -> int:
    """Rotate, shift towards a column and drop, by ordinary moves; return the rows cleared."""
    turns, column = divmod(placement, COLUMNS)
    cleared = FALLING
    for _ in range(turns):
        if cleared == FALLING:
            cleared = move(board, piece, np.int64(ROTATE))
    shift = min(column, COLUMNS - SIZES[piece[KIND], piece[TURNS], 1]) - piece[COLUMN]
    for _ in range(abs(shift)):
        if cleared == FALLING:
            cleared = move(board, piece, RIGHT if shift > 0 else LEFT)
    return move(board, piece, np.int64(DROP)) if cleared == FALLING else cleared


@compiled
def _measure(board: Ints, piece: Ints, cleared: int, measures: Ints) -> None:
    """Describe the board that ``piece`` has just left, in the order of ``FEATURE_NAMES``."""
    holes = row_changes = column_changes = steps = roof = above = 0
    for row in range(ROWS):
        mask = board[row]
        holes += _ONES[roof & ~mask]
        roof |= mask
        steps += _ONES[(roof ^ (roof >> 1)) & (_FULL >> 1)]
        if mask:
            row_changes += _ONES[((mask << 1) | 1) ^ (mask | (_FULL + 1))]
        column_changes += _ONES[mask ^ above]
        above = mask
    measures[0], measures[1] = cleared, ROWS - piece[ROW]
    measures[2], measures[3], measures[4] = _stack_height(board), holes, steps
    measures[5], measures[6] = row_changes, column_changes + _ONES[above ^ _FULL] - COLUMNS
    measures[7] = board[0] != 0


@compiled
def outlooks(boards: Ints, pieces: Ints, placing: bool, measures: Ints) -> None:
    """Measure the board that each action leads to; a single move is followed by a drop."""
    board, piece = np.empty(ROWS, np.int64), np.empty(5, np.int64)
    for game in range(len(boards)):
        for action in range(measures.shape[1]):
            for row in range(ROWS):
                board[row] = boards[game, row]
            for field in range(len(piece)):
                piece[field] = pieces[game, field]
            cleared = place(board, piece, action) if placing else move(board, piece, action)
            if cleared == FALLING:
                cleared = move(board, piece, np.int64(DROP))
            _measure(board, piece, cleared, measures[game, action])


@compiled
def on_board(pieces: Ints) -> bool:
    """Whether the rules can be applied to these pieces without leaving their arrays."""
    empty, inside = np.zeros(ROWS, np.int64), True
    for piece in pieces:
        kind, turns, row, column = piece[KIND], piece[TURNS], piece[ROW], piece[COLUMN]
        known = 0 <= kind < KINDS and 0 <= turns < 4 and 0 <= row < ROWS and column < COLUMNS
        inside = inside and known and fits(empty, kind, turns, row, column)
    return inside
