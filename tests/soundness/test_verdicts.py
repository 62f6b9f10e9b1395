"""Nothing false is proved, and nothing true is refuted: a seeded slice of the long run."""

from collections import Counter

import pytest

from derive.library import ENTRIES
from derive.mutate import rewrites

from . import trials
from .statements import KINDS, TRUE

WRONG = (trials.FALSE_PROOF, trials.FALSE_REFUTATION)


@pytest.mark.parametrize("kind", KINDS)
def test_generated_statements(kind):
    outcomes = {seed: trials.of_statement(kind, seed) for seed in range(100)}
    assert [seed for seed, outcome in outcomes.items() if outcome in WRONG] == []
    assert Counter(outcomes.values())[trials.STANDS if kind == TRUE else trials.FALSE] > 25


@pytest.mark.parametrize("core", [True, False], ids=["core", "the rest"])
def test_mutants_of_the_library(core):
    outcomes = {number: trials.of_mutant(core, number) for number in range(12)}
    assert [number for number, outcome in outcomes.items() if outcome in WRONG] == []
    assert trials.FALSE in outcomes.values()


def test_a_prover_that_accepts_anything_is_caught(monkeypatch):
    monkeypatch.setattr(trials.Prover, "prove", lambda *_, **__: "a proof")
    assert trials.FALSE_PROOF in [trials.of_mutant(True, number) for number in range(5)]


@pytest.mark.parametrize(
    "id", ["bellman-q", "baseline-zero-mean", "td-error-advantage", "tv-kl", "lambda-weights"]
)
def test_a_harmless_rewrite_is_proved_too(id):
    variants = rewrites(ENTRIES[id].claim)
    assert variants
    for variant in variants:
        assert trials.prover(True).prove(variant.claim.changed(id=id)), variant.kind
