"""A derivation is short and folded, and the kernel has checked each of its lines."""

import pickle
import re
from dataclasses import replace

import pytest

from derive.claim import Cases, Claim
from derive.definitions import A, J, Q, V, rho
from derive.kernel import KernelError, conclude
from derive.kernel.rules import key
from derive.library import CORE, ENTRIES, LEMMAS
from derive.notation import Chain, Eq, Family, Indicator, Sum
from derive.printing import text
from derive.prover import Prover, links
from derive.prover.derivation import check_passage
from derive.sorts import ClaimError
from derive.symbols import a, gamma, mu, pi, s
from derive.terms import Term
from numeric.search import screen
from rlproof.checker import Checker

PROVED = [id for id in CORE if ENTRIES[id].expected == "proved"]
WITH_LINES = [claim.id for claim in LEMMAS if claim.lines]
SAMPLE = dict.fromkeys(
    [*PROVED, *WITH_LINES, "flow-equation", "objective-visitation", "n-step-return"]
)
UNFOLDED = Claim(Eq(J[pi], Sum(mu(s) * pi(a | s) * (Q[pi](s, a) - A[pi](s, a)), s, a)))
x = Family("x")


@pytest.fixture(scope="module")
def prover():
    return Prover(LEMMAS)


@pytest.fixture
def proof(prover):
    return lambda id: prover.prove(next(claim for claim in LEMMAS if claim.id == id))


def lines(proof):
    return [x for one in proof.derivation() for x in (one.first, *(y.term for y in one.links))]


@pytest.mark.parametrize("id", SAMPLE)
def test_the_kernel_concludes_each_line_from_the_hypotheses(proof, id):
    found = proof(id)
    for passage in found.derivation():
        allowed = set(map(key, (*found.claim.hypotheses, *passage.given)))
        for statement, certificate in passage.statements():
            assert key(conclude(certificate).conclusion) is key(statement)
            assert conclude(certificate).hypotheses <= allowed
        assert all(step.reason for step in passage.links or [passage])
    assert not any(re.search(r"[?%#]|↦[^\]]*\)\^", text(line)) for line in lines(found))


@pytest.mark.parametrize("id", ["policy-gradient", "objective-visitation", "trpo-bound-kl"])
def test_the_evaluator_agrees_with_each_line(proof, id):
    found = proof(id)
    for passage in found.derivation():
        for statement, _ in passage.statements():
            assert screen(found.claim.changed(statement=statement, id=None), seed=0)


@pytest.mark.parametrize("id", ["performance-difference", "objective-visitation", "tv-kl"])
def test_a_corrupted_line_is_rejected(proof, id):
    found = proof(id)
    (passage,) = found.derivation()
    check_passage(found.claim, passage)
    for n, link in enumerate(passage.links):
        for wrong in (replace(link, term=gamma * link.term), replace(link, relation="gt")):
            changed = (*passage.links[:n], wrong, *passage.links[n + 1 :])
            with pytest.raises(KernelError):
                check_passage(found.claim, replace(passage, links=changed))


def test_the_kernel_refuses_a_line_that_is_folded_wrongly(prover, monkeypatch):
    assert len(lines(prover.prove(UNFOLDED))) > 2
    honest = links.Folder.term
    monkeypatch.setattr(links.Folder, "term", lambda *args: honest(*args) + 1)
    assert lines(prover.prove(UNFOLDED)) == list(UNFOLDED.statement.args)


def test_a_case_is_stated_and_cannot_be_hidden():
    found = Prover().prove(Claim(x * Indicator(x >= 0) >= 0, by=[Cases(x >= 0)]))
    *cases, both = found.derivation()
    assert {one.given for one in cases} == {(key(x >= 0),), (key(x < 0),)}
    assert (both.given, both.reason) == ((), "it holds in both cases")
    with pytest.raises(KernelError):
        check_passage(found.claim, replace(cases[0], given=()))


def test_lines_are_recovered_one_substitution_at_a_time(prover):
    found = prover.prove(UNFOLDED)
    (passage,) = found.derivation()
    assert text(passage.links[0].term) == "Σ_s μ(s) V^π(s)"
    assert passage.links[0].reason == "definition of J"
    assert len(passage.links) >= 2


def test_sums_are_nested_and_factored(proof):
    shown = list(map(text, lines(proof("flow-equation"))))
    assert "Σ_{t=0}^∞ γ^t Pr_π(s_t = s')" in shown
    assert any("P_π^t" in line for line in shown)


def test_the_performance_difference_takes_three_to_ten_lines(proof):
    (passage,) = proof("performance-difference").derivation()
    assert 3 <= len(passage.links) <= 10


@pytest.mark.parametrize("id", WITH_LINES)
def test_the_author_s_lines_are_shown(proof, id):
    found = proof(id)
    shown = {statement for one in found.derivation() for statement, _ in one.statements()}
    assert {link for chain in found.claim.lines for link in chain.args} <= shown


@pytest.mark.parametrize(
    "middle", [(Sum(rho[pi](s), s),), ("<=", Sum(mu(s) * V[pi](s), s), ">=")], ids=str
)
def test_wrong_lines_change_no_verdict_and_are_not_shown(middle):
    left, right = J[pi], Sum(V[pi](s) * mu(s), s)
    step = Checker(derivations=True).judge(
        Claim(Eq(left, right), lines=Chain(left, *middle, right))
    )
    (passage,) = step.derivation
    assert step.verdict == "proved"
    assert [statement for statement, _ in passage.statements()] == [Term("eq", (left, right))]


def test_lines_are_no_hint():
    claim = Claim(gamma <= gamma * gamma, lines=Chain(gamma, "<=", gamma * gamma))
    assert Prover().prove(claim) is None
    with pytest.raises(ClaimError, match="must be a Chain"):
        Claim(gamma <= 1, lines=[gamma])


def test_a_fault_costs_the_lines_and_not_the_verdict(monkeypatch):
    monkeypatch.delenv("RLPROOF_TRACEBACK", raising=False)
    monkeypatch.setattr(links.Recovery, "chain", lambda *_: 1 / 0)
    step = Checker(derivations=True).judge(Claim(gamma * gamma <= gamma))
    assert (step.verdict, step.derivation) == ("proved", ())


def test_it_is_made_once_and_travels_without_its_certificates(proof):
    found = proof("bellman-v")
    assert found.derivation() is found.derivation()
    sent = pickle.loads(pickle.dumps(found.derivation()))
    assert sent == found.derivation()
    assert sent[0].links[0].certificate is None
