"""Past a limit the refusal is quick and small; just below it, a claim is still checked."""

import re
import sys

import pytest

import rlproof
from derive import Claim, Eq, gamma, limits

PAST = {
    "x = gamma\nfor _ in range(100): x = x + x\nClaim(x >= 0)": "20,000 symbols",
    "Claim(sum([gamma] * 5000) >= 0)": "nests more than",
    "Claim(gamma <= 10**100_000)": "digits",
    "Claim(gamma ** 10**9 <= 1)": "exponent",
    "Claim(((gamma + 1) ** 100) ** 100 >= 1)": "exponent",
    "nine = (gamma * 0 + 9)\nClaim(nine ** nine ** nine ** nine >= 1)": "exponent",
    "Claim(Sum(gamma**t, (t, 0, 10**12)) >= 0)": "a time",
    "Claim(Eq(G(t + 10**7), 0 * G(t)))": "a time",
}


@pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's resource limits")
def test_oversized_claims_are_refused_under_a_cap_on_memory_and_time(python, claims):
    capped = """if True:
        import resource
        resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        from rlproof.cli import main
        main()
    """
    run = python("-c", capped, "check", claims(*PAST, "easy"), "--json", OMP_NUM_THREADS="1")
    *refused, last = run.steps
    for step, words in zip(refused, PAST.values(), strict=True):
        assert step["verdict"] == "unread"
        assert re.match(f"too large: .*{words}", step["reason"])
    assert (run.status, last["verdict"]) == (3, "proved")


def test_a_claim_just_within_the_depth_is_checked():
    terms = limits.CLAIM_DEPTH - 5
    result = rlproof.check(Claim(Eq(sum([gamma] * terms), terms * gamma)))
    assert result.verdict == "proved"
    assert "γ + γ" in repr(result)
