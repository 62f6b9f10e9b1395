"""Learn Tetris with semi-gradient Sarsa(λ) on nine board features, and compare with random play.

The game has γ = 1, where no convergence claim applies. Learning with γ a little lower is steadier,
and the comparison counts rows without any discount.

    python examples/tetris.py [FILE.png]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import algos
from algos.environments import make
from algos.environments.tetris import FEATURE_NAMES


def learn(steps=60_000, seed=0):
    return algos.semi_gradient_sarsa(
        "tetris", gamma=0.98, lam=0.7, epsilon=0, steps=steps, seed=seed
    )


def mean_rows(act, games):
    """The rows that a player clears in a game."""
    env, rows = make("tetris"), 0
    for seed in range(games):
        (observation, info), over = env.reset(seed=seed), False
        while not over:
            observation, _, over, _, info = env.step(act(observation))
        rows += info["rows"]
    return rows / games


def random_rows(games=3000):
    rng, actions = np.random.default_rng(0), make("tetris").action_space.n
    return mean_rows(lambda _: rng.integers(actions), games)


def main(path="tetris.png"):
    player = learn()
    learned, chance = mean_rows(player.act, 50), random_rows()
    print(f"Rows a game: {learned:.1f} learned, {chance:.3f} at random ({learned / chance:.0f}×)")
    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
    left.plot(player.returns, ".", markersize=3)
    left.set(xlabel="games", ylabel="pieces that cleared a row", title="While learning")
    right.barh(FEATURE_NAMES, player.parameters)
    right.set(title="Weights")
    figure.savefig(path)


if __name__ == "__main__":
    main(*sys.argv[1:2])
