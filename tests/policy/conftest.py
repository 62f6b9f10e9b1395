import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from scipy.special import softmax

from numeric import MDP


@pytest.fixture
def bandit():
    """g and F of a softmax policy on one step with these rewards."""

    def make(policy=(0.5, 0.3, 0.2), rewards=(1, 0, -1)):
        policy, rewards = np.array(policy), np.array(rewards)
        return policy * (rewards - policy @ rewards), np.diag(policy) - np.outer(policy, policy)

    return make


@pytest.fixture(scope="session")
def random_mdp():
    def make(seed, states=4, actions=3, gamma=0.8):
        rng = np.random.default_rng(seed)
        transitions = rng.dirichlet(np.full(states, 0.5), size=(states, actions))
        rewards = rng.uniform(0, 1, (states, actions))
        return MDP(transitions, rewards, gamma, start=rng.dirichlet(np.ones(states)))

    return make


@pytest.fixture(scope="session")
def repeated_bandit():
    """One state, in which the rewards are on offer for ever."""

    def make(rewards=(1, 0, -1), gamma=0.9):
        return MDP(np.ones((1, len(rewards), 1)), [rewards], gamma)

    return make


@pytest.fixture(scope="session")
def dense_solution():
    """J, ρ and A of a softmax policy, by dense linear algebra that shares nothing with `algos`."""

    def solve(mdp, logits):
        policy = softmax(logits, axis=1)
        P = np.reshape(mdp.transitions, (*policy.shape, -1))
        inverse = np.linalg.inv(np.eye(len(P)) - mdp.gamma * np.einsum("sa,sax->sx", policy, P))
        values = inverse @ (policy * mdp.rewards).sum(axis=1)
        advantages = mdp.rewards + mdp.gamma * P @ values - values[:, None]
        return mdp.start @ values, mdp.start @ inverse, advantages

    return solve


class Scripted(gymnasium.Env):
    """Episodes of five steps, in which `reward(action)` and `observe(step)` say what happens."""

    def __init__(self, observations=None, actions=None, reward=lambda action: 0.0, observe=None):
        self.observation_space = observations or spaces.Box(-9, 9, (2,))
        self.action_space = actions or spaces.Discrete(2)
        self._reward = reward
        self._observe = observe or (lambda step: self.observation_space.sample())
        self.steps, self.actions = 0, []

    def reset(self, *, seed=None, options=None):
        if seed is not None:
            self.observation_space.seed(seed)
        return self._observe(self.steps), {}

    def step(self, action):
        self.steps += 1
        self.actions.append(action)
        return self._observe(self.steps), self._reward(action), self.steps % 5 == 0, False, {}


@pytest.fixture(scope="session")
def scripted():
    return Scripted
