"""Tetris as Gymnasium environments."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from algos.environments.tetris import rules
from algos.environments.tetris.features import PIECE_RANGES, BoardFeatures
from algos.training import BadEnvironmentError, one_of

Observation = dict[str, Any]
_COLUMNS = np.arange(rules.COLUMNS)


class Tetris(gymnasium.Env):
    """The actions are left, right, rotate and drop; pieces fall faster as the stack grows.

    An action that clears any row earns 1, and ``info["rows"]`` counts the game's cleared rows.
    The next piece is uniform among the seven. The game ends when the stack reaches the ceiling or
    leaves that piece no room. An observation holds the ``board`` and the falling ``piece``: its
    kind, turns, row, column, and the moves since it last fell.
    """

    metadata = {"render_modes": ["ansi"], "render_fps": 4}  # noqa: RUF012
    gamma = 1.0
    n_actions = 4

    def __init__(self, render_mode: str | None = None) -> None:
        if render_mode is not None:
            one_of("render_mode", render_mode, self.metadata["render_modes"])
        self.render_mode = render_mode
        self.action_space = spaces.Discrete(self.n_actions)
        self.observation_space = spaces.Dict(
            board=spaces.MultiBinary((rules.ROWS, rules.COLUMNS)),
            piece=spaces.MultiDiscrete(list(PIECE_RANGES)),
        )
        self.pair_features = BoardFeatures(self.n_actions)
        self._board = np.zeros(rules.ROWS, np.int64)
        self._piece = np.zeros(len(PIECE_RANGES), np.int64)
        self._rows, self._over = 0, True

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self._board[:], self._rows = 0, 0
        self._next_piece()
        return self._observation(), {"rows": 0}

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not 0 <= action < self.n_actions:
            raise BadEnvironmentError(f"the actions are 0 to {self.n_actions - 1}, got {action}")
        cleared = rules.FALLING if self._over else self._play(int(action))
        if cleared != rules.FALLING:
            self._rows += cleared
            self._next_piece()
        return self._observation(), float(cleared > 0), self._over, False, {"rows": self._rows}

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        kind, turns, row, column, _ = self._piece
        falling = np.zeros(rules.ROWS + 4, np.int64)
        falling[row : row + 4] = rules.MASKS[kind, turns] << column
        marks = np.where(
            _cells(falling[: rules.ROWS]), "o", np.where(_cells(self._board), "#", ".")
        )
        return "\n".join("".join(line) for line in marks)

    def _play(self, action: int) -> int:
        return rules.move(self._board, self._piece, action)

    def _next_piece(self) -> None:
        kind = int(self.np_random.integers(rules.KINDS))
        self._piece[:] = kind, 0, 0, rules.START_COLUMN, 0
        room = rules.fits(self._board, kind, 0, 0, rules.START_COLUMN)
        self._over = bool(self._board[0]) or not room

    def _observation(self) -> Observation:
        return {"board": _cells(self._board), "piece": self._piece.copy()}


class TetrisPlacements(Tetris):
    """The same game, a piece at a time: action 7·turns + column rotates, shifts and drops it."""

    n_actions = rules.PLACEMENTS

    def _play(self, action: int) -> int:
        return rules.place(self._board, self._piece, action)


def _cells(masks: Any) -> Any:
    return (masks[:, None] >> _COLUMNS & 1).astype(np.int8)
