"""Semi-gradient Sarsa with tile coding on Mountain Car (Sutton and Barto, Example 10.1).

Every step costs 1, so weights of 0 are optimistic, and the car explores with ε = 0.

    python examples/mountain_car.py [FILE.png]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import algos
from algos.approximation import Linear, TileCoding

LOW, HIGH = (-1.2, -0.07), (0.5, 0.07)
TILINGS = 8


def learn(share, seed=0, episodes=500):
    """``share`` is α times the number of tilings."""
    q = Linear(TileCoding(LOW, HIGH, tiles=8, tilings=TILINGS), outputs=3)
    settings = {"gamma": 1, "horizon": 10_000, "epsilon": 0, "step_size": share / TILINGS}
    return algos.semi_gradient_sarsa("MountainCar-v0", q, episodes=episodes, seed=seed, **settings)


def main(path="mountain_car.png"):
    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
    for share in (0.1, 0.2, 0.5):
        runs = [learn(share, seed) for seed in range(3)]
        lengths = -np.mean([run.returns for run in runs], axis=0)
        left.semilogy(range(5, 500, 10), lengths.reshape(-1, 10).mean(1), label=f"α = {share}/8")
        print(f"α = {share}/8: {lengths[0]:.0f} steps at first, {lengths[-50:].mean():.0f} at last")
    left.set(xlabel="episodes", ylabel="steps to the goal", title="Mean of 3 runs")
    left.legend()
    grid = np.meshgrid(*np.linspace(LOW, HIGH, 80).T)
    cost = -runs[0].approximator(np.reshape(grid, (2, -1)).T).max(axis=1)
    figure.colorbar(right.pcolormesh(*grid, cost.reshape(80, 80)))
    right.set(xlabel="position", ylabel="velocity", title="Cost to go, −max Q̂")
    figure.savefig(path)


if __name__ == "__main__":
    main(*sys.argv[1:2])
