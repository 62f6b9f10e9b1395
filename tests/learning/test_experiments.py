"""Each experiment on learning succeeds, and fails once its update is broken."""

import os
import subprocess
import sys

import numpy as np
import pytest

import algos
from algos.learning.approximate import agents, estimators, fitting
from algos.learning.tabular import agents as tabular
from algos.learning.tabular import prediction
from rlproof.experiments import EXPERIMENTS

RUN = {experiment.id: experiment.run for experiment in EXPERIMENTS}


def with_options(name, **changes):
    """Compiled code keeps its formulas, so these updates are broken through their settings."""
    method = getattr(algos, name)
    return algos, name, lambda *given, **options: method(*given, **options | changes)


def uphill(target, estimate, gradient):
    return (estimate - target) * gradient


BROKEN = [
    ("mc-control-converges", "returns without the discount", with_options("mc_control", gamma=1)),
    ("mc-control-converges", "a constant step", with_options("mc_control", step_size=0.1)),
    ("td0-converges", "no discount", with_options("td0", gamma=1)),
    ("td0-converges", "ratio upside down", (prediction, "importance_ratio", lambda t, b: b / t)),
    ("td-lambda-converges", "n steps without discount", with_options("n_step_td", gamma=1)),
    ("td-lambda-converges", "γλ for the discount", with_options("td_lambda", gamma=0.8 * 0.6)),
    ("sarsa-converges", "a max in the target", (tabular, "SARSA", tabular.Q_LEARNING)),
    ("q-learning-converges", "no max in the target", (algos, "q_learning", algos.sarsa)),
    ("sarsa-safer-path", "a max in Sarsa's target", (algos, "sarsa", algos.q_learning)),
    ("model-free-beats-wrong-model", "no next value", with_options("q_learning", gamma=0)),
    ("sgd-converges", "no step", (fitting, "semi_gradient", lambda t, e, g: 0 * g)),
    ("sgd-converges", "no estimate", (fitting, "semi_gradient", lambda t, e, g: t * g)),
    (
        "linear-sgd-converges",
        "bootstrapping",
        (agents, "lambda_return", lambda r, g, _, v, __: r + g * v),
    ),
    ("linear-sgd-converges", "uphill", (estimators, "semi_gradient", uphill)),
    ("linear-td-converges", "no discount", (estimators, "backup", lambda r, g, v: r + v)),
    ("linear-td-converges", "whole returns", (algos, "semi_gradient_td", algos.gradient_mc)),
    ("approximate-greedy-oscillates", "uphill", (fitting, "semi_gradient", uphill)),
]
NAMES = list(dict.fromkeys(name for name, *_ in BROKEN))


def test_all_eleven_are_here():
    assert list(RUN)[:11] == NAMES


@pytest.mark.parametrize("name", NAMES)
def test_the_experiment_succeeds(name):
    outcome = RUN[name](7)
    assert outcome.succeeded, outcome.summary
    assert "false alarm" in outcome.summary
    assert all(np.isfinite(curve.y).all() and len(curve.x) > 1 for curve in outcome.curves)


@pytest.mark.parametrize(("name", "slip", "change"), BROKEN, ids=[": ".join(b[:2]) for b in BROKEN])
def test_the_experiment_fails_with_a_broken_update(monkeypatch, name, slip, change):
    monkeypatch.setattr(*change)
    assert not RUN[name](7).succeeded


def test_the_seed_decides_the_outcome():
    run = RUN["sarsa-safer-path"]
    assert run(1) == run(1) != run(2)


def test_both_loops_compile_the_generated_formula(tmp_path):
    script = """if True:
        import algos.formulas
        algos.formulas.backup = lambda reward, gamma, next_value: reward + next_value + 100
        import gymnasium
        from rlproof.experiments import EXPERIMENTS
        mdp = algos.models.one_step([[1]])
        for env in mdp, gymnasium.Wrapper(algos.environments.MDPEnv(mdp)):
            assert algos.q_learning(env, steps=1, step_size=1).q == 101
        runs = {experiment.id: experiment.run for experiment in EXPERIMENTS}
        for name in "q-learning-converges", "sarsa-converges":
            assert not runs[name](0).succeeded
    """
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}  # keeps it out of the real cache
    subprocess.run([sys.executable, "-c", script], env=variables, check=True, timeout=300)
