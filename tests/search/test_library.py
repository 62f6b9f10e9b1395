"""The search on the library: true claims pass, and pitfalls fail in cases that can be rechecked."""

import subprocess
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derive.library import ENTRIES
from derive.mutate import rewrites
from numeric.evaluate import evaluate
from numeric.search import examine

TRUE = [entry.id for entry in ENTRIES.values() if entry.expected == "proved"]
FALSE = [entry.id for entry in ENTRIES.values() if entry.expected == "refuted"]


@pytest.fixture(scope="module")
def counterexamples():
    entries = (ENTRIES[id] for id in FALSE)
    return {e.id: examine(e.claim, example=e.example).counterexample for e in entries}


@pytest.mark.parametrize("id", TRUE)
def test_a_true_claim_passes(id):
    evidence = examine(ENTRIES[id].claim, budget=0)
    assert evidence.counterexample is None
    assert evidence.cases >= 1000
    assert evidence.nondegenerate >= 200


@pytest.mark.parametrize("id", FALSE)
def test_a_pitfall_fails_at_the_values_that_are_reported(id, counterexamples):
    found, claim = counterexamples[id], ENTRIES[id].claim
    assert max(found.sizes.values(), default=1) <= 3
    if found.notes:
        return  # A function or a sequence is not a plain table.
    values = found.values | found.indices
    assert evaluate(found.relation, values, found.sizes) is False
    assert all(evaluate(h, found.values, found.sizes) is not False for h in claim.hypotheses)
    if found.exact:
        sides = [evaluate(side, values, found.sizes) for side in found.relation.args]
        assert sides == [Fraction(found.lhs), Fraction(found.rhs)]


def test_few_pitfalls_need_their_stored_example(counterexamples):
    assert sum(found.stored for found in counterexamples.values()) <= 4


def test_a_stored_example_is_confirmed_and_never_trusted():
    entry = ENTRIES["pitfall-policy-gradient-discount"]
    quick = {"cases": 1, "budget": 0}
    assert examine(entry.claim, example=entry.example, **quick).counterexample.stored
    for change in ({"R": [[0, 2], [0, 3], [0, 0]]}, {"start": [2, 0, 0]}, {"H": 1}, {"H": 0}):
        assert examine(entry.claim, example=entry.example | change, **quick).counterexample is None


def trpo_sides(values, divergence):
    gamma, P, R, start, old, new = (
        np.vectorize(lambda x: float(Fraction(x)))(values[name])
        for name in ("gamma", "P", "R", "start", "pi", "pi_new")
    )
    assert all((x >= 0).all() and np.allclose(x.sum(-1), 1) for x in (P, start, old, new))
    Z, Z_new = (
        np.linalg.inv(np.eye(2) - gamma * np.einsum("sa,say->sy", x, P)) for x in (old, new)
    )
    V = Z @ (old * R).sum(1)
    gain = (new * (R + gamma * P @ V)).sum(1) - V
    penalty = 2 * abs(gain).max() * gamma / (1 - gamma) ** 2 * divergence(old, new)
    return start @ Z_new @ (new * R).sum(1), start @ V + start @ Z @ gain - penalty


DIVERGENCES = {
    "tv": lambda p, q: (abs(p - q).sum(1).max() / 2) ** 2,
    "kl": lambda p, q: (p * np.log(np.where(p > 0, p, 1) / np.where(p > 0, q, 1))).sum(1).max(),
}


@pytest.mark.parametrize("name", DIVERGENCES)
@settings(max_examples=12)
@given(seed=st.integers(0, 2**32))
def test_the_printed_trpo_bound_fails_in_two_states_on_any_seed(name, seed):
    found = examine(ENTRIES[f"pitfall-trpo-bound-{name}"].claim, seed=seed).counterexample
    assert found.sizes == {"S": 2, "A": 2}
    assert not found.stored
    numbers = [Fraction(x) for table in found.values.values() for x in np.ravel(table)]
    assert max(max(x.denominator, abs(x.numerator)) for x in numbers) <= 10
    left, right = trpo_sides(found.values, DIVERGENCES[name])
    assert left < right
    shown = [float(Fraction(side.rstrip("…"))) for side in (found.lhs, found.rhs)]
    assert shown == pytest.approx([left, right], abs=1e-6)


@pytest.mark.parametrize("id", ["pitfall-trpo-bound-tv", "greedy-improvement", "pitfall-kl-half"])
def test_a_harmless_rewrite_changes_no_outcome(id):
    for variant in rewrites(ENTRIES[id].claim):
        assert bool(examine(variant.claim).counterexample) == (id in FALSE)


def test_a_seed_gives_the_same_counterexample_in_another_process(counterexamples):
    ids = ["pitfall-trpo-bound-kl", "pitfall-average-reward-q", "pitfall-stationary-limit"]
    script = (
        "from derive.library import ENTRIES; from numeric.search import examine\n"
        f"print([examine(ENTRIES[id].claim).counterexample.values for id in {ids}])"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert run.stdout.strip() == str([counterexamples[id].values for id in ids])
