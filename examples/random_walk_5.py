"""TD(0) against constant-α Monte Carlo on the five-state walk (Sutton and Barto, Example 6.2).

python examples/random_walk_5.py [FILE.png]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import algos

WALK = algos.models.random_walk(5)
TRUE_VALUES = np.arange(1, 6) / 6


def errors(learner, step_size, runs=100, **options):
    """The root mean squared error after each of 100 episodes, averaged over runs."""
    found = []

    def measure(now):
        found.append(np.sqrt(np.mean((now.parameters[1:-1] - TRUE_VALUES) ** 2)))

    options |= {"episodes": 100, "initial": 0.5, "step_size": step_size, "callback": measure}
    for seed in range(runs):
        learner(WALK, seed=seed, **options)
    return np.reshape(found, (runs, -1)).mean(axis=0)


def main(path="random_walk_5.png"):
    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
    left.plot(list("ABCDE"), TRUE_VALUES, "k--", label="true values")
    for episodes in (0, 1, 10, 100):
        values = algos.td0(WALK, episodes=episodes, initial=0.5, step_size=0.1).values
        left.plot(values[1:-1], "o-", label=f"{episodes} episodes")
    left.set(xlabel="state", ylabel="estimated value", title="TD(0), α = 0.1")
    for name, learner, style, step_sizes, options in (
        ("TD", algos.td0, "-", (0.05, 0.1, 0.15), {}),
        ("MC", algos.mc_prediction, ":", (0.01, 0.02, 0.03, 0.04), {"first_visit": False}),
    ):
        for step_size in step_sizes:
            curve, label = errors(learner, step_size, **options), f"{name}, α = {step_size}"
            right.plot(range(1, 101), curve, style, label=label)
            print(f"{label}: error {curve[-1]:.3f} after 100 episodes")
    right.set(xlabel="episodes", ylabel="root mean squared error", title="Mean of 100 runs")
    left.legend()
    right.legend()
    figure.savefig(path)


if __name__ == "__main__":
    main(*sys.argv[1:2])
