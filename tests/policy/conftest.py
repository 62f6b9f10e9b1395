import numpy as np
import pytest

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
