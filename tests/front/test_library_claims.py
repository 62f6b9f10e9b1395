"""Proof checks as tests: each claim of the library earns its verdict, from no stored proof."""

import pytest

import rlproof
from derive.library import CORE, ENTRIES
from rlproof.display import step_text
from rlproof.testing.claims import shared_checker


@pytest.mark.parametrize("id", ENTRIES)
def test_claim(id, caplog):
    (step,) = rlproof.check(id, checker=shared_checker(0))
    shown = step_text(step)
    assert "a fault in rlproof" not in caplog.text
    assert step.verdict == ENTRIES[id].expected, shown
    assert all(theorem in shown for theorem in step.assumes)
    if step.verdict == "proved":
        assert step.cases >= 1000, shown
    else:
        assert step.as_dict()["counterexample"]["values"]


def proofs(ids):
    claims = (ENTRIES[id].claim for id in ids if ENTRIES[id].expected == "proved")
    return {claim.id: shared_checker(0).prove(claim) for claim in claims}


def test_two_thirds_of_the_claims_are_proved_with_no_hint():
    found = proofs(ENTRIES)
    assert 3 * sum(not proof.claim.by for proof in found.values()) >= 2 * len(found)


def test_few_claims_assume_a_classical_theorem():
    assert sum(bool(proof.assumes) for proof in proofs(ENTRIES).values()) <= 20
    assuming = {id: proof.assumes for id, proof in proofs(CORE).items() if proof.assumes}
    banach = ("Banach's fixed-point theorem",)
    assert assuming == {"bellman-optimality-v": banach, "bellman-optimality-q": banach}
