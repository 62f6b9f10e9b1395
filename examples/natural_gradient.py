"""Vanilla against natural gradient, from a policy that prefers the wrong action.

Only the far end of a corridor pays, and the policy nearly always steps back. The gradient is then
tiny, above all in the states that are seldom visited. The natural gradient divides that out.

    python examples/natural_gradient.py [FILE.png]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np

import algos
from numeric import MDP

STATES, UPDATES = 6, 100
FORWARD = 1

successors = [[max(s - 1, 0), min(s + 1, STATES - 1)] for s in range(STATES)]
rewards = np.zeros((STATES, 2))
rewards[-1, FORWARD] = 1
mdp = MDP(np.eye(STATES)[successors], rewards, gamma=0.9, start=np.eye(STATES)[0])
bad_start = {"initial": np.tile([1.0, -1.0], (STATES, 1)), "steps": UPDATES}

runs = {
    "vanilla, α = 1": algos.policy_gradient_ascent(mdp, step_size=1, **bad_start),
    "vanilla, ½|Δθ|² = 0.01": algos.policy_gradient_ascent(mdp, radius=0.01, **bad_start),
    "natural, ½ΔθᵀFΔθ = 0.01": algos.natural_policy_gradient(mdp, max_kl=0.01, **bad_start),
}
best = mdp.start @ algos.solve(mdp).values

figure, axes = plt.subplots(layout="constrained")
axes.axhline(best, color="grey", linestyle=":", label="optimum")
for (name, run), style in zip(runs.items(), ["-", "--", "-"], strict=True):
    print(f"{name}: J = {run.returns[-1]:.3f} of {best:.3f} after {run.steps} updates")
    axes.plot(run.returns, style, label=name)
axes.set(xlabel="updates", ylabel="J", title="Exact gradients from a bad start")
axes.legend()
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "natural_gradient.png")
