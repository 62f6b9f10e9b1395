"""Proof checks as tests: each claim of the library earns its verdict, from no stored proof."""

import pytest

import rlproof
from derive.library import ENTRIES
from rlproof.display import step_text
from rlproof.testing.claims import shared_checker


@pytest.mark.parametrize("id", ENTRIES)
def test_claim(id):
    (step,) = rlproof.check(id, checker=shared_checker(0))
    shown = step_text(step)
    assert step.verdict == ENTRIES[id].expected, shown
    assert all(theorem in shown for theorem in step.assumes)
    if step.verdict == "proved":
        assert step.cases >= 1000, shown
    else:
        assert step.as_dict()["counterexample"]["values"]
