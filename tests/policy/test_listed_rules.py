"""Each algorithm runs the generated formulas that it lists."""

import sys

import numpy as np
import pytest

import algos
from algos import formulas
from derive.rules.policy import ALGORITHMS

LOGITS = np.zeros((4, 3))
STEPS = np.zeros((5, 3))
CALLS = {
    "policy_gradient": lambda f, mdp: f(mdp, LOGITS),
    "finite_difference_gradient": lambda f, mdp: f(mdp, LOGITS),
    "policy_gradient_ascent": lambda f, mdp: f(mdp, steps=1, radius=0.1),
    "trpo_penalty": lambda f, mdp: f(mdp, steps=1),
    "npg_step": lambda f, mdp: f([1], [[1]], 1),
    "sample_visitation": lambda f, mdp: f(mdp, [0] * 4, 1),
    "gae": lambda f, mdp: f(*STEPS),
    "lambda_returns": lambda f, mdp: f(*STEPS[1:]),
}


def train(method, mdp):
    critic = "baseline" if method is algos.reinforce else "critic"
    for form in "tabular", "linear":
        method("FrozenLake-v1", steps=100, **{critic: form})
    method(mdp, steps=1, horizon=1)


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda algorithm: algorithm.name)
def test_the_listed_formulas_are_called(random_mdp, algorithm):
    function, mdp, called = getattr(algos, algorithm.name), random_mdp(0), set()
    run = CALLS.get(algorithm.name, train)
    run(function, mdp)  # so that no import or compilation is traced

    def note(frame, event, argument):
        if frame.f_code.co_filename == formulas.__file__:
            called.add(frame.f_code.co_name)

    sys.setprofile(note)
    try:
        run(function, mdp)
    finally:
        sys.setprofile(None)
    assert {rule.name for rule in algorithm.rules} <= called
    assert algorithm.rests_on
