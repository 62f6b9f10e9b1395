import pytest

import algos
from algos import formulas
from rlproof.experiments import EXPERIMENTS

RUN = {experiment.id: experiment.run for experiment in EXPERIMENTS}


@pytest.mark.parametrize(
    "name", ["policy-gradient-converges", "baseline-usually-helps", "trpo-penalty-small-step"]
)
def test_the_experiment_succeeds(name):
    outcome = RUN[name](0)
    assert outcome.succeeded, outcome.summary


@pytest.mark.parametrize(
    ("name", "owner", "part", "broken"),
    [
        (
            "policy-gradient-converges",
            algos,
            "reinforce",
            lambda *given, method=algos.reinforce, **options: method(
                *given, discount_states=False, **options
            ),
        ),
        ("policy-gradient-converges", formulas, "gradient_term", lambda w, s, v: -w * s * v),
        ("baseline-usually-helps", formulas, "advantage", lambda q, v: q + v),
        (
            "trpo-penalty-small-step",
            formulas,
            "trpo_penalty",
            lambda e, g, kl: 4 * e * g / (1 - g) * kl,
        ),
    ],
    ids=["no discount", "descent", "baseline added", "penalty unsquared"],
)
def test_the_experiment_fails_with_a_broken_update(monkeypatch, name, owner, part, broken):
    monkeypatch.setattr(owner, part, broken)
    assert not RUN[name](0).succeeded
