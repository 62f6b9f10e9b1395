"""The experiments on function approximation. No approximator here can represent the values."""

from typing import Any

import numpy as np

import algos
from algos.approximation import Linear, Network, Table
from algos.training import PowerDecay
from numeric import MDP
from rlproof.experiments import exact
from rlproof.experiments.exact import Array
from rlproof.experiments.experiment import Curve, Outcome
from rlproof.experiments.tracking import converged, distance_from, track

FEATURES = np.array([[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]])
ONLY_ACTION = np.ones((3, 1))
STATIONARY = np.array([4, 4, 5]) / 13


def cycle() -> MDP:
    """Three states in a cycle that sometimes stalls, started from its stationary distribution."""
    P = [[[0.0, 1.0, 0.0]], [[0.0, 0.0, 1.0]], [[0.8, 0.0, 0.2]]]
    return MDP(P, [[0], [2], [-1]], 0.6, start=STATIONARY)


def sgd_converges(seed: int) -> Outcome:
    inputs, targets = np.array([-1.0, 0.0, 1.0]), exact.values(cycle(), ONLY_ACTION)

    def error(w: Array) -> Any:
        return STATIONARY @ (w[2] * np.tanh(w[0] * inputs + w[1]) + w[3] - targets) ** 2

    def slope(w: Array) -> float:
        """By complex steps, which are exact to rounding."""
        return float(np.linalg.norm([error(w + 1e-20j * axis).imag * 1e20 for axis in np.eye(4)]))

    start = np.array([1, -0.5, -1, -1]) + np.random.default_rng(seed).uniform(-0.2, 0.2, 4)
    network = Network(1, hidden=[1], parameters=start)
    settings: dict[str, Any] = {"weights": STATIONARY, "batch_size": 128, "seed": seed}
    settings |= {"steps": 4000, "step_size": PowerDecay(0.5, scale=100)}
    curve = track("one tanh unit", slope, algos.fit_value, network, inputs, targets, **settings)
    remark = f"; it started at {slope(start):.2g}"
    return converged("the length of the error's exact gradient", 0.05, curve, remark=remark)


def _linear(label: str, learner: Any, seed: int, tolerance: float, *, bootstraps: bool) -> Outcome:
    mdp, weighted = cycle(), FEATURES.T * STATIONARY
    ahead = FEATURES - mdp.gamma * exact.chain(mdp, ONLY_ACTION) @ FEATURES
    fixed_point = np.linalg.solve(weighted @ ahead, weighted @ mdp.rewards[:, 0])
    least = np.linalg.solve(weighted @ FEATURES, weighted @ exact.values(mdp, ONLY_ACTION))
    measure = distance_from(fixed_point if bootstraps else least)
    settings: dict[str, Any] = {"steps": 10_000, "step_size": PowerDecay(0.1, 60), "seed": seed}
    curve = track(label, measure, learner, mdp, Linear(FEATURES), horizon=400, **settings)
    names = "the least-squares weights", "the TD fixed point"
    remark = f"; {names[0]} lie {np.abs(least - fixed_point).max():.2g} from {names[1]}"
    what = f"the largest distance from {names[bootstraps]}"
    return converged(what, tolerance, curve, remark=remark)


def linear_sgd_converges(seed: int) -> Outcome:
    return _linear("gradient MC", algos.gradient_mc, seed, 0.1, bootstraps=False)


def linear_td_converges(seed: int) -> Outcome:
    return _linear("linear TD(0)", algos.semi_gradient_td, seed, 0.1, bootstraps=True)


def approximate_greedy_oscillates(seed: int) -> Outcome:
    """Action a leads to state a, and pays for a change of state.

    A Q̂ that cannot tell the states apart sees mostly the state in which the policy stays, where
    the other action is better.
    """
    rounds, epsilon = 12, 0.2
    rewards = (1 - np.eye(2)) * np.random.default_rng(seed).uniform(0.8, 1.2, (2, 2))
    mdp = MDP([np.eye(2)] * 2, rewards, 0.9)

    def iterate(approximator: Linear) -> tuple[Array, Array]:
        """The greedy actions of each round, and the exact return of its ε-greedy policy."""
        q, actions, returns = np.array([[1.0, 0.0]] * 2), [], []
        for _ in range(rounds):
            policy = exact.epsilon_greedy(q, epsilon)
            targets, weights = exact.action_values(mdp, policy), exact.visits(mdp, policy)
            q = algos.fit_action_value(
                approximator, None, targets, weights=weights, steps=60
            ).values
            actions.append(q.argmax(axis=1))
            returns.append(mdp.start @ exact.values(mdp, exact.epsilon_greedy(q, epsilon)))
        return np.array(actions), np.array(returns)

    (actions, blurred), (_, sharp) = iterate(Linear(np.ones((2, 1)), 2)), iterate(Table(2, 2))
    switches = int((actions[1:] != actions[:-1]).all(axis=1).sum())
    best = mdp.start @ exact.values(mdp, exact.epsilon_greedy(exact.best_q(mdp, epsilon), epsilon))
    shortfall = float(np.abs(best - sharp[rounds // 2 :]).max())
    return Outcome(
        switches == rounds - 1 and shortfall <= 1e-9,
        f"with one feature for both states, the greedy action switched in {switches} of "
        f"{rounds - 1} rounds (must be all), and the return was at most {blurred.max():.2g}; with "
        f"a table, it settled within {shortfall:.1g} of the best, {best:.2g} (at most 1e-09)",
        (
            Curve.of("one feature", range(rounds), blurred),
            Curve.of("a table", range(rounds), sharp),
        ),
        x_label="rounds",
        y_label="exact return",
    )
