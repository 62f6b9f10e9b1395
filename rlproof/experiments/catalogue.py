"""What the experiments claim.

Each is the function named after its id in `tabular`, `approximate` or `policy`. Those import
`algos`, so they are loaded only to run one.
"""

from dataclasses import replace
from functools import partial
from importlib import import_module

from derive.library.sources import slide
from rlproof.experiments.experiment import Experiment, Outcome

FALSE_ALARMS = "a false alarm is expected on under 1% of seeds"

_STEP_SIZES = "Σα = ∞ and Σα² < ∞ (Robbins–Monro)"
_MDP = "a finite MDP with 0 ≤ γ < 1"
_TD, _APPROXIMATION = "Temporal differences", "Value approximation"
_GRADIENTS, _BASELINES, _REGIONS = "Policy gradients", "Critics and baselines", "Trust regions"
_MODULES = {_APPROXIMATION: "approximate"} | dict.fromkeys(
    [_GRADIENTS, _BASELINES, _REGIONS], "policy"
)


def _run(module: str, id: str, seed: int) -> Outcome:
    experiment = getattr(import_module(f"{__package__}.{module}"), id.replace("-", "_"))
    from algos.training import DivergenceError

    try:
        outcome = experiment(seed)
    except DivergenceError as error:
        return Outcome(False, str(error))
    return replace(outcome, summary=f"{outcome.summary}; {FALSE_ALARMS}")


def _experiment(id: str, topic: str, title: str, statement: str, *hypotheses: str) -> Experiment:
    run = partial(_run, _MODULES.get(topic, "tabular"), id)
    return Experiment(id, topic, statement, "; ".join(hypotheses), slide(title), run)


EXPERIMENTS = (
    _experiment(
        "mc-control-converges",
        "Monte Carlo",
        "Monte-Carlo Control (Practical)",
        "MC control approaches Q of the best ε-soft policy.",
        _MDP,
        "every state and action keeps being tried",
    ),
    _experiment(
        "td0-converges",
        _TD,
        "Temporal-Difference",
        "Tabular TD(0), on-policy or weighted by π/b, approaches V^π.",
        _MDP,
        _STEP_SIZES,
        "every state recurs",
        "b(a|s) > 0 wherever π(a|s) > 0",
    ),
    _experiment(
        "td-lambda-converges",
        "Multi-step returns",
        "TD(λ)",
        "Tabular n-step and λ-return learning approach V^π.",
        _MDP,
        _STEP_SIZES,
        "every state recurs",
    ),
    _experiment(
        "sarsa-converges",
        _TD,
        "TD control–Sarsa",
        "With a fixed ε, Sarsa approaches Q of the best ε-soft policy, not Q*.",
        _MDP,
        _STEP_SIZES,
        "every state and action recurs",
    ),
    _experiment(
        "q-learning-converges",
        _TD,
        "Q-learning",
        "Q-learning approaches Q*.",
        _MDP,
        _STEP_SIZES,
        "every state and action recurs",
    ),
    _experiment(
        "sarsa-safer-path",
        _TD,
        "Q-learning",
        "While exploring, Sarsa makes fewer costly mistakes than Q-learning.",
        "a task like the cliff walk",
        "a fixed ε",
    ),
    _experiment(
        "model-free-beats-wrong-model",
        "Models",
        "Planning with a model",
        "Model-free learning can overtake planning in a wrong model.",
        "the model's error changes the optimal policy",
    ),
    _experiment(
        "sgd-converges",
        _APPROXIMATION,
        "Basic idea",
        "Stochastic gradient descent on the value error approaches a stationary point.",
        _STEP_SIZES,
        "V̂ is smooth in w",
        "w stays bounded",
    ),
    _experiment(
        "linear-sgd-converges",
        _APPROXIMATION,
        "Linear case",
        "With linear features, stochastic gradient descent reaches a global minimiser.",
        _STEP_SIZES,
        "unbiased targets",
    ),
    _experiment(
        "linear-td-converges",
        _APPROXIMATION,
        "Practical algorithm",
        "Linear TD(0) approaches the solution of XᵀD(I − γP_π)Xw = XᵀD r_π.",
        _MDP,
        "on-policy samples of an ergodic chain",
        _STEP_SIZES,
        "X has full column rank",
    ),
    _experiment(
        "approximate-greedy-oscillates",
        _APPROXIMATION,
        "Disadvantages",
        "Greedy steps on a fitted Q can cycle.",
        "the features cannot represent Q",
    ),
    _experiment(
        "policy-gradient-converges",
        _GRADIENTS,
        "Policy Gradient",
        "Gradient ascent approaches a stationary point of J.",
        "small or Robbins–Monro step sizes",
        "unbiased gradients",
    ),
    _experiment(
        "baseline-usually-helps",
        _BASELINES,
        "Baseline",
        "The baseline B = V cuts the variance of the policy gradient sharply.",
        "Q is large next to A, as with rewards in [0, 1] and γ = 0.9",
    ),
    _experiment(
        "trpo-penalty-small-step",
        _REGIONS,
        "Practical algorithm (TRPO)",
        "The penalised TRPO step gains far less than a KL-constrained one.",
        "γ near 1",
    ),
)
