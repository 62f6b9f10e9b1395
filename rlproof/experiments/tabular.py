"""The experiments on tables and models. The tasks are fixed, and the seed draws the experience."""

from typing import Any

import numpy as np

import algos
from algos.models import cliff
from algos.training import PerVisit
from numeric import MDP
from rlproof.experiments import exact
from rlproof.experiments.experiment import Curve, Outcome
from rlproof.experiments.tracking import converged, distance_from, track

STEPS, EPSILON = 4_000_000, 0.5
ROBBINS_MONRO = PerVisit(0.85)
TARGET = np.array([[0.8, 0.2], [0.3, 0.7], [0.9, 0.1], [0.2, 0.8], [0.5, 0.5]])


def ring() -> MDP:
    """Four states in a ring, with a noisy step each way. Any step may end the episode."""
    P = np.zeros((5, 2, 5))
    for state in range(4):
        for action, way in enumerate((1, -1)):
            P[state, action, [(state + way) % 4, state, (state - way) % 4, 4]] = (
                0.6,
                0.15,
                0.1,
                0.15,
            )
    R = [[1, -1], [-1, 0.5], [2, 0], [-0.5, 1], [0, 0]]
    return MDP(P, R, 0.8, start=[0.25] * 4 + [0], terminal=np.arange(5) == 4)


def _track(label: str, answer: Any, learner: Any, *policies: Any, **options: Any) -> Curve:
    options |= {"steps": STEPS, "step_size": ROBBINS_MONRO}
    return track(label, distance_from(answer), learner, ring(), *policies, **options)


def _control(label: str, learner: Any, seed: int, tolerance: float, *, soft: bool) -> Outcome:
    optimal, best_soft = exact.best_q(ring()), exact.best_q(ring(), EPSILON)
    curve = _track(label, best_soft if soft else optimal, learner, epsilon=EPSILON, seed=seed)
    names = "Q*", f"Q of the best {EPSILON}-soft policy"
    remark = f"; that lies {np.abs(optimal - best_soft).max():.2g} from {names[not soft]}"
    return converged(f"the largest distance from {names[soft]}", tolerance, curve, remark=remark)


def mc_control_converges(seed: int) -> Outcome:
    return _control("MC control", algos.mc_control, seed, 0.06, soft=True)


def sarsa_converges(seed: int) -> Outcome:
    return _control("Sarsa", algos.sarsa, seed, 0.06, soft=True)


def q_learning_converges(seed: int) -> Outcome:
    return _control("Q-learning", algos.q_learning, seed, 0.06, soft=False)


def _prediction(seed: int, *methods: tuple[str, Any, dict[str, Any]]) -> Outcome:
    answer = exact.values(ring(), TARGET)
    curves = (_track(name, answer, how, TARGET, seed=seed, **more) for name, how, more in methods)
    return converged("the largest distance from V^π", 0.08, *curves)


def td0_converges(seed: int) -> Outcome:
    return _prediction(seed, ("TD(0)", algos.td0, {}), ("off-policy TD", algos.off_policy_td, {}))


def td_lambda_converges(seed: int) -> Outcome:
    return _prediction(
        seed,
        ("3-step TD", algos.n_step_td, {"n": 3}),
        ("the λ-return", algos.td_lambda, {"lam": 0.6, "view": "forward"}),
        ("traces", algos.td_lambda, {"lam": 0.6, "view": "traces"}),
    )


def sarsa_safer_path(seed: int) -> Outcome:
    grid, epsilon, episodes, parts = cliff(), 0.1, 20_000, 20
    falls = grid.rewards == grid.rewards.min()

    def measured(label: str, learner: Any) -> tuple[float, Curve]:
        run = learner(grid, episodes=episodes, step_size=0.1, epsilon=epsilon, seed=seed)
        means = run.returns.reshape(parts, -1).mean(axis=1)
        ends = np.linspace(0, episodes, parts + 1)[1:]
        return run.visits[falls].sum() / episodes, Curve.of(label, ends, means)

    def expected(q: exact.Array) -> float:
        policy = exact.epsilon_greedy(q, epsilon)
        return float((exact.visits(grid, policy)[:, None] * policy)[falls].sum())

    careful, sarsa = measured("Sarsa", algos.sarsa)
    bold, q_learning = measured("Q-learning", algos.q_learning)
    on_the_edge, safest = expected(exact.best_q(grid)), expected(exact.best_q(grid, epsilon))
    return Outcome(
        bool(careful <= bold / 4 and abs(bold / on_the_edge - 1) <= 0.15),
        f"in {episodes:,} episodes with ε = {epsilon}, Q-learning fell off the cliff {bold:.2f} "
        f"times an episode (exactly {on_the_edge:.2f} for Q*; within 15%), and Sarsa "
        f"{careful:.2f} times (at most a quarter of that; {safest:.2f} for the best ε-soft policy)",
        (sarsa, q_learning),
        x_label="episodes",
        y_label="mean return",
    )


def model_free_beats_wrong_model(seed: int) -> Outcome:
    """The model is learned on a dry cliff, and the real one is slippery."""
    dry, real = cliff(3, 5, gamma=0.9), cliff(3, 5, gamma=0.9, slip=0.2)

    def loss(mdp: MDP, q: exact.Array) -> float:
        best = exact.best_q(mdp).max(axis=1)
        return float(mdp.start @ (best - exact.values(mdp, exact.epsilon_greedy(q))))

    model = algos.fit_table_model(dry, steps=10_000, seed=seed)
    settings: dict[str, Any] = {"steps": 1_000_000, "epsilon": 1.0, "seed": seed}
    plan = algos.plan_with_model(model, "q_learning", step_size=1.0, **settings)
    believed, planned = loss(dry, plan.q), loss(real, plan.q)
    settings["step_size"] = PerVisit(0.7)
    learned = track("Q-learning", lambda q: loss(real, q), algos.q_learning, real, **settings)
    return Outcome(
        believed <= 1e-9 and learned.y[-1] <= planned / 100,
        f"the plan loses {abs(believed):.2g} of the optimal value on the dry cliff that it was "
        f"modelled on (must be 0), and {planned:.3g} on the slippery one, where Q-learning's "
        f"policy loses {abs(learned.y[-1]):.2g} (at most 1% as much)",
        (learned, Curve("the plan", learned.x, (planned,) * len(learned.x))),
        y_label="value lost",
    )
