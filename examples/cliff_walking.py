"""Sarsa against Q-learning on the cliff (Sutton and Barto, Example 6.6).

Q-learning finds the shortest path, along the edge, and falls off it while it explores. Sarsa takes
its own exploring into account, walks further from the edge, and earns more.

    python examples/cliff_walking.py [FILE.png]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import algos

CLIFF = algos.models.cliff()
WIDTH = len(CLIFF.drawing[0])


def mean_returns(learner, runs=200):
    settings = {"episodes": 500, "step_size": 0.5, "epsilon": 0.1}
    return np.mean([learner(CLIFF, seed=seed, **settings).returns for seed in range(runs)], axis=0)


def greedy_path(learner):
    """The states on the way to the goal, after a longer run with a smaller step size."""
    learned = learner(CLIFF, episodes=5000, step_size=0.05, epsilon=0.1)
    return algos.record_episodes(CLIFF, learned.policy, episodes=1, horizon=50)[0].states


def main(path="cliff_walking.png"):
    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
    right.imshow([[cell == "C" for cell in row] for row in CLIFF.drawing], cmap="Greys", vmax=2)
    for name, learner in ("Sarsa", algos.sarsa), ("Q-learning", algos.q_learning):
        returns, states = mean_returns(learner), greedy_path(learner)
        left.plot(returns, label=name)
        rows, columns = np.divmod(states, WIDTH)
        right.plot(columns, rows, "o-", alpha=0.8)
        print(f"{name}: return {returns[-100:].mean():.1f}, greedy path of {len(states) - 1} steps")
    left.set(xlabel="episodes", ylabel="return", ylim=(-100, 0), title="Mean of 200 runs")
    left.legend()
    right.set(xticks=[], yticks=[], title="Greedy paths")
    figure.savefig(path)


if __name__ == "__main__":
    main(*sys.argv[1:2])
