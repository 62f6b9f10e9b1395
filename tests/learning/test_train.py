"""`rlproof train`, and what `rlproof explain` says of an algorithm."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from typer.testing import CliRunner

import algos
from derive.rules.learning import ALGORITHMS
from rlproof.catalogue import ITEMS
from rlproof.cli import app
from rlproof.train.catalogue import METHODS


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line: CliRunner().invoke(app, line.split())


@pytest.mark.parametrize("name", METHODS)
def test_every_algorithm_runs_and_saves(cli, name):
    run = cli(f"train {name} three-state --steps 100 --json --save out.npz")
    assert run.exit_code == 0, run.stderr
    figures = json.loads(run.stdout)
    assert (figures["algorithm"], figures["gamma"]) == (name, 0.9)
    assert figures["exact"] or figures["steps"] == 100
    assert np.load("out.npz", allow_pickle=False).files


def test_the_command_gives_what_the_function_gives(cli):
    run = cli("train Q-learning cliff --steps 20000 --seed 3 --set epsilon=0.2 --save q.npz")
    learned = algos.q_learning("cliff", steps=20_000, seed=3, epsilon=0.2)
    assert_array_equal(np.load("q.npz")["q"], learned.q)
    assert f"seed 3: 20,000 steps, {len(learned.returns):,} episodes" in run.stdout
    assert "step 10,000, recent return" in run.stderr


def test_the_greedy_policy_is_tried_out(cli):
    run = cli("train q_learning CliffWalking-v1 --steps 12000 --set step_size=1")
    assert "without exploring: -13\n" in run.stdout


@pytest.mark.parametrize(
    ("words", "label"),
    [
        ("sarsa cliff", "episodes"),
        ("sarsa cliff --steps 1", "episodes"),
        ("td0 random-walk", "estimated value"),
        ("trpo three-state", "updates"),
    ],
)
def test_the_learning_curve(cli, words, label):
    assert cli(f"train {words} --plot curve.svg").exit_code == 0
    assert label in Path("curve.svg").read_text(encoding="utf-8")


def test_a_saved_policy_loads(cli):
    cli("train natural_policy_gradient three-state --save policy.npz")
    best = algos.solve(algos.models.three_state()).policy
    assert_array_equal(algos.load_policy("policy.npz").probabilities().argmax(axis=1), best)


def test_a_model_from_a_file(cli):
    np.savez("model.npz", P=[[[1], [1]]], R=[[0, 1]], gamma=0.5)
    assert "Values, by state:\n  2.\n" in cli("train q_learning model.npz").stdout
    assert "own file" in cli("train q_learning model.npz --save model.npz").stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("q_lerning cliff", "q_learning"),
        ("gae cliff", "is not a trainer"),
        ("sarsa Taxi-v3", "Taxi-v4"),
        ("sarsa missing.npz", "no such file"),
        ("sarsa CartPole-v1", "continuous"),
        ("sarsa cliff --gamma 2", "gamma must be"),
        ("sarsa cliff --set alpha=1", "no setting 'alpha'"),
        ("sarsa cliff --set epsilon", "NAME=VALUE"),
        ("sarsa cliff --set epsilon=much", "epsilon must be"),
        ("sarsa cliff --set steps=5", "--steps 5"),
        ("sarsa cliff --plot curve.doc", "must end in"),
        ("sarsa cliff --save missing/q.npz", "folder is missing"),
        ("semi_gradient_sarsa cliff --set step_size=90", "diverged"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_bad_input_ends_with_its_cause(cli, words, message):
    run = cli(f"train {words}")
    assert (run.exit_code, run.stdout) == (2, "")
    assert message in run.stderr.splitlines()[-1]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_stops_the_compiled_loop_and_shows_what_was_learned(tmp_path):
    script = """if True:
        import signal
        from rlproof.cli import main
        from rlproof.train import training
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        training.QUIET_SECONDS = 0
        main()
    """
    words = f"train q_learning cliff --steps {10**12} --save".split()
    command, saved = [sys.executable, "-c", script, *words], tmp_path / "q.npz"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen([*command, saved], **pipes) as process:
        try:
            assert process.stderr.readline().startswith("step ")
            process.send_signal(signal.SIGINT)
            out, _ = process.communicate(timeout=60)
        finally:
            process.kill()
    assert process.returncode == 130
    assert "stopped early" in out
    assert "Greedy actions" in out
    assert np.load(saved)["q"][36].max() == pytest.approx(-13)


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda algorithm: algorithm.name)
def test_explain_gives_the_rules_the_claims_and_their_hypotheses(cli, algorithm):
    shown = cli(f"explain {algorithm.name}").stdout
    assert callable(getattr(algos, algorithm.name))
    assert all(f"{rule.name} = " in shown for rule in algorithm.rules)
    assert all(id in ITEMS and f"{id}: " in shown for id in algorithm.rests_on)
    assert shown.count("Hypotheses: ") == len(algorithm.rests_on) > 0
    assert algorithm.name != "q_learning" or "0 ≤ γ < 1" in shown


def test_learning_loads_neither_sympy_nor_cvxpy():
    script = """if True:
        import sys, algos
        algos.policy.objective(algos.models.one_step([[1]]), [[0]])
        algos.q_learning("cliff", steps=10)
        algos.semi_gradient_td("cliff", steps=10)
        assert not {"sympy", "cvxpy", "torch", "sklearn"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", script], check=True, timeout=300)
