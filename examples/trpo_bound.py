"""J, the surrogate L and two lower bounds along one step. The slides' bound rises above J.

Both bounds subtract a multiple of ε·γ/(1−γ)²·KLmax from L. The proved one has 4ε with
ε = max |A(s,a)|. The slides have 2ε with ε = max_s |E_π'[A(s,·)]|, which vanishes with the step, so
their penalty is of third order while the error of L is of second order.

    python examples/trpo_bound.py [FILE.png]
"""

import sys

import matplotlib.pyplot as plt
import numpy as np
from scipy.special import rel_entr

import algos
from algos.formulas import trpo_penalty
from algos.policy import objective, surrogate
from numeric import MDP

# Action a leads to state a, and state 1 pays 1.
mdp = MDP(np.eye(2)[[[0, 1], [0, 1]]], [[0, 0], [1, 1]], gamma=1 / 3, start=[1, 0])
old = np.full((2, 2), 1 / 2)
direction = np.array([[-1, 1], [1, -1]])
solved = algos.solve_bellman(mdp, old)
advantages = solved.q - solved.values[:, None]


def along(step: float) -> dict[str, float]:
    new = old + step * direction
    kl = rel_entr(old, new).sum(axis=1).max()
    slides_epsilon = np.abs((new * advantages).sum(axis=1)).max()
    local = surrogate(mdp, np.log(old), np.log(new))
    return {
        "J": objective(mdp, np.log(new)),
        "surrogate L": local,
        "proved bound": local - trpo_penalty(np.abs(advantages).max(), mdp.gamma, kl),
        "slides' bound": local - 2 * slides_epsilon * mdp.gamma / (1 - mdp.gamma) ** 2 * kl,
    }


steps = np.linspace(0, 0.35, 71)
points = [along(step) for step in steps]
curves = {name: np.array([point[name] for point in points]) for name in points[0]}
for name in "proved bound", "slides' bound":
    above = curves[name] > curves["J"] + 1e-12
    print(f"{name}: above J at {above.sum()} of {len(steps)} points")

figure, (whole, gaps) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for name, curve in curves.items():
    whole.plot(steps, curve, label=name)
    gaps.plot(steps, curve - curves["J"])
excess = curves["slides' bound"] - curves["J"]
gaps.fill_between(steps, excess, where=excess > 0, color="C3", alpha=0.2)
whole.set(xlabel="change in probability", ylabel="return", title="Along one step")
gaps.set(xlabel="change in probability", title="Less J: a lower bound must stay below 0")
gaps.set_ylim(-4 * excess.max(), 4 * excess.max())
whole.legend()
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "trpo_bound.png")
