"""Any MDP as a Gymnasium environment."""

from bisect import bisect_right
from typing import Any

import gymnasium
import numpy as np
from numpy.typing import NDArray

from algos.training import BadEnvironmentError
from numeric import MDP


def live_start(mdp: MDP) -> NDArray[np.float64]:
    """The start distribution, given that the episode has at least one step."""
    start = np.where(mdp.terminal, 0.0, mdp.start)
    if not start.any():
        raise BadEnvironmentError("every start state of the MDP is terminal: there is no episode")
    return start / start.sum()


class MDPEnv(gymnasium.Env):
    """Samples from an MDP. If it has unavailable actions, ``info["action_mask"]`` shows them."""

    def __init__(self, mdp: MDP) -> None:
        self.mdp, self.gamma = mdp, mdp.gamma
        self.observation_space = gymnasium.spaces.Discrete(mdp.n_states)
        self.action_space = gymnasium.spaces.Discrete(mdp.n_actions)
        self._start = np.cumsum(live_start(mdp))
        self._masked = not mdp.available.all()
        self._cumulative: dict[int, list[float]] = {}
        self._state: int | None = None

    def _draw(self, cumulative: Any) -> int:
        return bisect_right(cumulative, self.np_random.random() * cumulative[-1])

    def _info(self, state: int) -> dict[str, Any]:
        return {"action_mask": self.mdp.available[state].astype(np.int8)} if self._masked else {}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self._state = self._draw(self._start)
        return self._state, self._info(self._state)

    def step(self, action: Any) -> tuple[int, float, bool, bool, dict[str, Any]]:
        state, mdp = self._state, self.mdp
        if state is None:
            raise gymnasium.error.ResetNeeded("call reset before step")
        if not (0 <= action < mdp.n_actions and mdp.available[state, action]):
            raise BadEnvironmentError(f"action {action} is not available in state {state}")
        if mdp.terminal[state]:
            return state, 0.0, True, False, self._info(state)
        offsets, probability, next_state, reward, terminated = mdp.outcomes
        row = state * mdp.n_actions + int(action)
        if row not in self._cumulative:
            self._cumulative[row] = probability[offsets[row] : offsets[row + 1]].cumsum().tolist()
        outcome = offsets[row] + self._draw(self._cumulative[row])
        self._state = state = int(next_state[outcome])
        return state, float(reward[outcome]), bool(terminated[outcome]), False, self._info(state)
