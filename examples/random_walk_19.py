"""n-step TD and the λ-return on the 19-state walk (Sutton and Barto, Figures 7.2 and 12.3).

Both do best between TD(0) and Monte Carlo. Every setting learns from the same walks.

    python examples/random_walk_19.py [FILE.png]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import algos

WALK = algos.models.random_walk(19, left_reward=-1)
TRUE_VALUES = np.arange(-9, 10) / 10
STEP_SIZES = (0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1.0)


def error(learner, step_size, runs=50, **options):
    """The root mean squared error, averaged over the first 10 episodes and over runs."""
    found = []

    def measure(now):
        found.append(np.sqrt(np.mean((now.parameters[1:-1] - TRUE_VALUES) ** 2)))

    for seed in range(runs):
        learner(WALK, episodes=10, step_size=step_size, seed=seed, callback=measure, **options)
    return np.mean(found)


def main(path="random_walk_19.png"):
    figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), sharey=True, layout="constrained")

    def draw(axes, label, learner, **options):
        curve = [error(learner, step_size, **options) for step_size in STEP_SIZES]
        axes.plot(STEP_SIZES, curve, label=label)
        print(f"{label}: least error {min(curve):.3f}, at α = {STEP_SIZES[np.argmin(curve)]}")

    for n in (1, 2, 4, 8, 16, 64, 512):
        draw(left, f"n = {n}", algos.n_step_td, n=n)
    for lam in (0, 0.4, 0.8, 0.9, 0.95, 0.99, 1):
        draw(right, f"λ = {lam}", algos.td_lambda, lam=lam, view="forward")
    left.set(xlabel="α", ylabel="error in the first 10 episodes", title="n-step TD")
    right.set(xlabel="α", ylim=(0.25, 0.55), title="The λ-return, after each episode")
    left.legend()
    right.legend()
    figure.savefig(path)


if __name__ == "__main__":
    main(*sys.argv[1:2])
