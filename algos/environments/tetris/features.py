"""Board features x(s,a), for a linear Q."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from algos.environments.tetris import rules
from algos.training import SettingError

FEATURE_NAMES = (
    "rows cleared",
    "landing height",
    "stack height",
    "holes",
    "bumpiness",
    "row transitions",
    "column transitions",
    "game over",
    "constant",
)
# Dividing by these keeps each feature below 1 or so, and lets the constant one learn fastest.
_TYPICAL = np.array([1, 12, 12, 16, 32, 64, 32, 1, 0.5])
_CELLS = rules.ROWS * rules.COLUMNS
_BITS = 2 ** np.arange(rules.COLUMNS)
PIECE_RANGES = (rules.KINDS, 4, rules.ROWS, rules.COLUMNS, rules.SLOWEST_FALL)


@dataclass(frozen=True)
class BoardFeatures:
    """For each action, ``FEATURE_NAMES`` of the board once the piece has landed.

    Each input is an observation laid out flat: the board's cells, then the piece.
    """

    actions: int = rules.PLACEMENTS
    size = len(FEATURE_NAMES)

    def __call__(self, inputs: Any) -> NDArray[np.float64]:
        flat = np.asarray(inputs, dtype=np.int64)
        if flat.shape[1:] != (_CELLS + len(PIECE_RANGES),):
            raise SettingError(f"expected flat Tetris observations, got shape {flat.shape}")
        boards = (flat[:, :_CELLS].reshape(-1, rules.ROWS, rules.COLUMNS) != 0) @ _BITS
        pieces = flat[:, _CELLS:].copy()
        if not rules.on_board(pieces):
            raise SettingError("an observation's piece is not on the board")
        measures = np.ones((len(flat), self.actions, self.size), np.int64)
        rules.outlooks(boards, pieces, self.actions == rules.PLACEMENTS, measures)
        return measures / _TYPICAL
