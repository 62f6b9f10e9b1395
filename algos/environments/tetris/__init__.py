"""Tetris on a board of 12 rows and 7 columns."""

from algos.environments.tetris.env import Tetris, TetrisPlacements
from algos.environments.tetris.features import FEATURE_NAMES, BoardFeatures

__all__ = ["FEATURE_NAMES", "BoardFeatures", "Tetris", "TetrisPlacements"]
