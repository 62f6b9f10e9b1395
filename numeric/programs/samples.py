"""Trust-region problems from random MDPs, with cvxpy's answers to hold closed forms against."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from numeric.programs.quadratic import TrustRegion, trust_region
from numeric.programs.surrogate import Surrogate
from numeric.programs.whitening import Array


@dataclass(frozen=True)
class SolvedProblem:
    """max gᵀx subject to xᵀFx ≤ delta, with g ≠ 0 and F positive definite."""

    g: Array
    F: Array
    delta: float
    solution: TrustRegion


def solved_problems(seed: int, count: int = 8) -> Iterator[SolvedProblem]:
    """Yield problems whose g and F belong to a log-linear policy in a random MDP.

    The policy has no more parameters than the table has degrees of freedom, so F is invertible.
    Steps, multipliers and gains are good to a relative 1e-6.
    """
    rng = np.random.default_rng(seed)
    for _ in range(count):
        states, actions = rng.integers(3, 7), rng.integers(3, 5)
        features = rng.standard_normal((states, actions, rng.integers(2, 6)))
        policy = softmax(features @ rng.normal(scale=0.3, size=features.shape[2]), axis=1)
        surrogate = Surrogate.of_arrays(
            transitions=rng.dirichlet(np.ones(states), size=(states, actions)),
            rewards=rng.uniform(-1, 1, (states, actions)),
            gamma=rng.uniform(0.1, 0.95),
            start=rng.dirichlet(np.ones(states)),
            policy=policy,
        )
        scores = features - np.einsum("sa,sak->sk", policy, features)[:, None]
        g = np.einsum("s,sa,sa,sak->k", surrogate.visits, policy, surrogate.advantages, scores)
        fisher = np.einsum("s,sa,sak,sal->kl", surrogate.weights, policy, scores, scores)
        delta = float(10 ** rng.uniform(-6, 0))
        yield SolvedProblem(g, fisher, delta, trust_region(g, fisher, delta))
