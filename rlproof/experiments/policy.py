"""The experiments on policy gradients, baselines and TRPO's penalty."""

from typing import Any

import numpy as np
from scipy.special import expit, softmax

import algos
from algos.approximation import PairLinear
from algos.training import PowerDecay
from numeric import MDP
from rlproof.experiments.experiment import Curve, Outcome


def _random_mdp(rng: np.random.Generator, gamma: float) -> MDP:
    """Five states and three actions, with rewards in [0, 1]."""
    return MDP(rng.dirichlet([1] * 5, size=(5, 3)), rng.uniform(size=(5, 3)), gamma)


def policy_gradient_converges(seed: int) -> Outcome:
    """Two states share one logit, so the best policy is stochastic.

    J = (1−p)(p + 1/4) peaks at p = 3/8. A biased gradient, such as one without γ^t, settles
    elsewhere, which a table, whose optimum lies at infinity, would hide.
    """
    successors, rewards = np.array([[1, 2], [2, 2], [2, 2]]), [[0, 0.25], [0, 2], [0, 0]]
    mdp = MDP(np.eye(3)[successors], rewards, 0.5, start=[1, 0, 0], terminal=[False, False, True])
    start = np.random.default_rng(seed).uniform(0.5, 1.5)
    shared: dict[str, Any] = {"policy": PairLinear([[[1], [0]]] * 3), "initial": [start]}

    def slope(theta: float) -> float:
        p = expit(theta)
        return abs(p * (1 - p) * (0.75 - 2 * p))

    def follow(method: Any, **options: Any) -> tuple[list[float], bool]:
        """The slopes along a run, and whether J rose: descent too ends where J is flat."""
        path = [start]
        method(mdp, callback=lambda now: path.append(now.parameters[0]), **shared, **options)
        return list(map(slope, path)), abs(expit(path[-1]) - 3 / 8) < expit(start) - 3 / 8

    exact, exact_rose = follow(algos.policy_gradient_ascent, steps=200, step_size=1.0)
    decay = PowerDecay(0.03, scale=500)
    sampled, sampled_rose = follow(
        algos.reinforce, steps=40_000, batch_steps=200, optimiser="sgd", step_size=decay, seed=seed
    )
    succeeded = exact_rose and sampled_rose and exact[-1] <= 1e-6 and sampled[-1] <= 0.015
    return Outcome(
        bool(succeeded),
        f"|∇J| fell from {exact[0]:.2g} to {exact[-1]:.1g} with exact gradients (at most 1e-06) "
        f"and to {sampled[-1]:.1g} with REINFORCE and Robbins–Monro steps (at most 0.015); "
        f"J {'rose in both runs' if exact_rose and sampled_rose else 'did not rise in both runs'}",
        (
            Curve.of("exact gradient", range(len(exact)), np.maximum(exact, 1e-12)),
            Curve.of("REINFORCE", range(len(sampled)), np.maximum(sampled, 1e-12)),
        ),
        x_label="updates",
        y_label="|∇J|",
        log_y=True,
    )


def baseline_usually_helps(seed: int) -> Outcome:
    rng, cuts = np.random.default_rng(seed), []
    for _ in range(200):
        mdp, logits = _random_mdp(rng, 0.9), rng.normal(size=(5, 3))
        policy = softmax(logits, axis=1)
        solved = algos.solve_bellman(mdp, policy)
        pairs = algos.planning.visitation(mdp, policy)[:, None] * policy
        squared_scores = ((np.eye(3) - policy[:, None]) ** 2).sum(axis=2)
        squared_mean = (((1 - mdp.gamma) * algos.policy_gradient(mdp, logits)) ** 2).sum()
        plain, centred = (
            (pairs * squared_scores * value**2).sum() - squared_mean
            for value in (solved.q, solved.q - solved.values[:, None])
        )
        cuts.append(plain / centred)

    def variance(baseline: Any) -> float:
        """Of REINFORCE's estimate from one episode, in the last MDP, with nothing learnt."""
        estimates = []
        algos.reinforce(
            mdp,
            baseline=baseline,
            initial=logits,
            step_size=1e-12,
            critic_step_size=0,
            steps=20_000,
            seed=seed,
            callback=lambda now: estimates.append(now.gradient),
        )
        return float(np.var(estimates, axis=0).sum())

    sharp = sum(cut >= 10 for cut in cuts)
    sampled_cut = variance(False) / variance(solved.values)
    return Outcome(
        bool(sharp >= 190 and sampled_cut >= 3),
        f"B = V cut the exact variance at least tenfold in {sharp} of 200 random MDPs (at least "
        f"190), by a median of {np.median(cuts):.0f}×, and that of REINFORCE's episodes "
        f"{sampled_cut:.0f}× (at least 3)",
        (Curve.of("exact variance without ÷ with", range(1, 201), sorted(cuts)),),
        x_label="MDPs, in order",
        y_label="factor",
        log_y=True,
    )


def trpo_penalty_small_step(seed: int) -> Outcome:
    rng, gammas = np.random.default_rng(seed), (0.5, 0.8, 0.9, 0.95, 0.99)
    models = [_random_mdp(rng, 0.5) for _ in range(20)]

    def gains(method: Any, **options: Any) -> Any:
        runs = [[method(mdp, gamma=g, steps=1, **options) for mdp in models] for g in gammas]
        return np.array([[run.returns[-1] - run.returns[0] for run in row] for row in runs])

    penalised, constrained = gains(algos.trpo_penalty), gains(algos.trpo, max_kl=0.01)
    succeeded = (penalised > 0).all() and (constrained[-1] >= 50 * penalised[-1]).all()
    return Outcome(
        bool(succeeded),
        f"at γ = 0.99, in 20 random MDPs, the penalised step gained {penalised[-1].min():.2g} to "
        f"{penalised[-1].max():.2g} (above 0), and a step with mean KL 0.01 gained "
        f"{constrained[-1].min():.2g} to {constrained[-1].max():.2g} (at least 50× more in each)",
        (
            Curve.of("penalised", gammas, np.median(penalised, axis=1)),
            Curve.of("mean KL ≤ 0.01", gammas, np.median(constrained, axis=1)),
        ),
        x_label="γ",
        y_label="median gain in J from one step",
        log_y=True,
    )
