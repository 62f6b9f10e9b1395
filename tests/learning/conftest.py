import gymnasium
import numpy as np
import pytest
from gymnasium import spaces

from numeric import MDP


class Logged(gymnasium.Wrapper):
    """Keeps each episode as a list of (state, action, reward, next state, terminated)."""

    def __init__(self, env):
        super().__init__(env)
        self.episodes = []

    def reset(self, **options):
        self._state, info = self.env.reset(**options)
        self.episodes.append([])
        return self._state, info

    def step(self, action):
        following, reward, terminated, *rest = self.env.step(action)
        self.episodes[-1].append((self._state, action, reward, following, terminated))
        self._state = following
        return following, reward, terminated, *rest


class Scripted(gymnasium.Env):
    """Starts at `first`, and answers step number n (from 1) with `answer(n, action)`."""

    def __init__(self, answer, observations=None, actions=None, first=0):
        self.observation_space = observations or spaces.Discrete(2)
        self.action_space = actions or spaces.Discrete(1)
        self._answer, self._first, self.steps = answer, first, 0

    def reset(self, *, seed=None, options=None):
        return self._first, {}

    def step(self, action):
        self.steps += 1
        return *self._answer(self.steps, action), {}


@pytest.fixture(scope="session")
def logged():
    return Logged


@pytest.fixture(scope="session")
def scripted():
    return Scripted


@pytest.fixture(scope="session")
def random_mdp():
    """Its last state is terminal, and rewards depend on the next state."""

    def make(seed=0, states=5, actions=3, gamma=0.9):
        rng = np.random.default_rng(seed)
        P = rng.dirichlet(np.ones(states), (states, actions))
        R = rng.normal(size=(states, actions, states))
        return MDP(P, R, gamma, terminal=np.arange(states) == states - 1)

    return make
