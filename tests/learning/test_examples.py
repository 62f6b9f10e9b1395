"""The examples show what they say, in shorter runs than their own."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import matplotlib.pyplot as plt
import pytest

import algos


def example(name):
    return SimpleNamespace(**runpy.run_path(Path(__file__).parents[2] / "examples" / f"{name}.py"))


def test_td_beats_monte_carlo_on_the_short_walk():
    walk = example("random_walk_5")
    td = walk.errors(algos.td0, 0.05, runs=20)
    assert td[-1] < 0.05
    assert td[-1] < walk.errors(algos.mc_prediction, 0.02, runs=20, first_visit=False)[-1]


def test_a_few_steps_beat_one_step_and_whole_returns_on_the_long_walk():
    walk = example("random_walk_19")
    one, few, whole = (
        min(walk.error(algos.n_step_td, step_size, runs=10, n=n) for step_size in (0.05, 0.4, 0.8))
        for n in (1, 4, 512)
    )
    assert few < one < whole


def test_sarsa_earns_more_on_the_cliff_and_q_learning_takes_its_edge():
    cliff = example("cliff_walking")
    careful, bold = (
        cliff.mean_returns(f, 20)[-100:].mean() for f in (algos.sarsa, algos.q_learning)
    )
    assert careful > -35 > bold
    assert len(cliff.greedy_path(algos.sarsa)) > len(cliff.greedy_path(algos.q_learning)) == 14


def test_the_car_learns_to_climb():
    returns = example("mountain_car").learn(0.5, episodes=100).returns
    assert returns[0] < -500
    assert returns[-20:].mean() > -200


def test_tetris_clears_twenty_times_the_rows_of_random_play():
    tetris = example("tetris")
    assert tetris.mean_rows(tetris.learn(steps=10_000).act, 10) > 20 * tetris.random_rows(1000) > 0


@pytest.fixture
def plotted(tmp_path, monkeypatch):
    path = tmp_path / "plot.png"
    monkeypatch.setattr(sys, "argv", ["example", str(path)])
    yield
    plt.close("all")
    assert path.stat().st_size


def test_the_natural_gradient_escapes_a_bad_start(plotted):
    corridor = example("natural_gradient")
    vanilla, _, natural = (run.returns[-1] for run in corridor.runs.values())
    assert vanilla < 0.01 * corridor.best < 0.99 * corridor.best < natural


def test_only_the_slides_bound_rises_above_j(plotted):
    curves = example("trpo_bound").curves
    assert (curves["proved bound"] <= curves["J"] + 1e-12).all()
    assert (curves["slides' bound"] > curves["J"] + 1e-4).any()
