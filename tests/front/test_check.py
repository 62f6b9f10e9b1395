"""`rlproof.check` and `rlproof check`: verdicts, their output and the exit status."""

import json
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import rlproof
from derive import Chain, Claim, Eq, Q, Square, Sum, V, a, gamma, pi, s
from derive.prover import Prover
from rlproof import Result, Step, Verdict, checker, solver_check
from rlproof.checker import Checker
from rlproof.testing import assert_holds, assert_proved
from rlproof.testing.claims import shared_checker

EXAMPLE = Path(__file__).parents[2] / "examples" / "my_claims.py"
TRUE = Claim(Eq(V[pi](s), Sum(pi(a | s) * Q[pi](s, a), a)))
FALSE = Claim(gamma <= gamma * gamma)


def test_a_claim_gets_a_verdict_in_python():
    assert rlproof.check(TRUE).verdict == "proved"
    result = rlproof.check(FALSE)
    assert (result.verdict, bool(result)) == ("refuted", False)
    found = result.counterexample
    value = Fraction(found.values["gamma"])
    assert (Fraction(found.lhs), Fraction(found.rhs)) == (value, value * value)
    assert 0 < value < 1
    assert "the left side is larger" in result.reason
    assert f"γ = {value}" in repr(result)


def test_each_link_of_a_chain_is_a_step():
    result = rlproof.check(Chain(gamma * gamma, "<=", gamma, "<", 1, 2 * gamma))
    assert [step.verdict for step in result] == ["proved", "proved", "refuted"]
    assert result["link 3"].counterexample is result.counterexample


def test_contradictory_hypotheses_prove_nothing():
    result = rlproof.check(Claim(Eq(gamma, 7), given=[gamma >= 2]))
    assert result.verdict == "unread"
    assert "hypotheses" in result.reason


@pytest.mark.parametrize("statement", [V[pi](s) == V[pi](s), sympy.Eq(sympy.pi, sympy.pi)])
def test_a_statement_that_collapsed_is_unread(statement):
    result = rlproof.check(Claim(statement))
    assert result.verdict == "unread"
    assert "Eq(left, right)" in result.reason


@pytest.mark.parametrize(
    ("kinds", "options", "status"),
    [
        (["easy"], [], 0),
        (["easy", "wrong", "foreign"], [], 1),
        (["easy", "foreign"], [], 3),
        (["easy", "foreign"], ["--allow-unread"], 0),
        (["foreign"], ["--allow-unread"], 3),
        (["foreign"], ["--allow-unread", "--allow-empty"], 0),
        ([], [], 3),
        (["unprovable"], [], 0),
        (["unprovable"], ["--require-proof"], 1),
    ],
)
def test_exit_status(cli, claims, kinds, options, status):
    assert cli("check", claims(*kinds), *options).status == status


@given(st.lists(st.sampled_from(Verdict)), st.booleans(), st.booleans())
def test_a_run_passes_only_if_something_holds_and_nothing_is_wrong(verdicts, unread, proof):
    result = Result(tuple(Step(verdict=verdict, statement="") for verdict in verdicts))
    tolerated = {"proved", "definition", "skipped"}
    tolerated |= ({"unread"} if unread else set()) | (set() if proof else {"tested"})
    passes = set(verdicts) <= tolerated and bool({"proved", "tested"} & set(verdicts))
    assert (result.status(allow_unread=unread, require_proof=proof) == 0) == passes


def test_the_shipped_example(cli):
    run = cli("check", str(EXAMPLE))
    assert run.status == 1
    assert run.out.startswith(f"{EXAMPLE}:19: refuted: any_policy_has_zero_advantage\n")
    assert f"{EXAMPLE}:14: proved: one_step_gain link 2\n" in run.out
    assert "3 steps: 2 proved, 1 refuted. Seed 0." in run.out
    assert "\x1b" not in run.out
    assert run.err == ""


def test_json_is_one_object_and_nothing_else(cli, claims):
    run = cli("check", claims("print('noise')", "easy", "wrong"), "--json", "--seed", "5")
    output = json.loads(run.out)
    assert (output["seed"], run.err) == (5, "noise\n")
    proved, refuted = output["steps"]
    fixed = {"claim": None, "file": "claims.py", "line": 3, "cell": None, "verdict": "proved"}
    assert proved.items() >= (fixed | {"assumes": [], "counterexample": None}).items()
    assert r"\gamma" in proved["statement"]
    assert proved["seconds"] > 0
    assert refuted["counterexample"].keys() >= {"sizes", "values", "lhs", "rhs"}


def test_the_printed_trpo_bound_fails_when_recomputed_from_the_json():
    result = rlproof.check("pitfall-trpo-bound-tv", checker=shared_checker(0))
    assert result.ok  # A pitfall is meant to be refuted.
    found = json.loads(json.dumps(result.as_dict()))["steps"][0]["counterexample"]
    x = SimpleNamespace(**{name: sympy.sympify(value) for name, value in found["values"].items()})
    S, A = range(found["sizes"]["S"]), range(found["sizes"]["A"])

    def resolvent(policy):
        step = [[sum(policy[s][a] * x.P[s][a][y] for a in A) for y in S] for s in S]
        return (sympy.eye(len(S)) - x.gamma * sympy.Matrix(step)).inv()

    def mean(policy, table):
        return sympy.Matrix([sum(policy[s][a] * table[s][a] for a in A) for s in S])

    start, old = sympy.Matrix(x.start), resolvent(x.pi) * mean(x.pi, x.R)
    gains = [[x.R[s][a] + x.gamma * old.dot(x.P[s][a]) - old[s] for a in A] for s in S]
    advantage = mean(x.pi_new, gains)
    alpha = max(sum(abs(x.pi[s][a] - x.pi_new[s][a]) for a in A) / 2 for s in S)
    penalty = 2 * max(map(abs, advantage)) * x.gamma / (1 - x.gamma) ** 2 * alpha**2
    left = start.dot(resolvent(x.pi_new) * mean(x.pi_new, x.R))
    right = start.dot(old + resolvent(x.pi) * advantage) - penalty
    assert (len(S), str(left), str(right)) == (2, found["lhs"], found["rhs"])
    assert left < right


def test_a_claim_that_corrects_the_notes_says_so(cli):
    result = rlproof.check("trpo-bound-tv", checker=shared_checker(0))
    assert "corrects the notes" in result.as_dict()["steps"][0]["reason"]
    assert "corrects the notes" in repr(result)
    assert "[corrects the notes]" in cli("list", "trpo-bound-tv").out


def test_a_library_entry_that_misses_its_verdict_fails_the_run(cli, monkeypatch):
    monkeypatch.setattr(Prover, "prove", lambda *_, **__: None)
    run = cli("check", "lambda-weights")
    assert run.status == 1
    assert "lambda-weights: tested, but should be proved" in run.out


def test_a_proof_of_something_false_is_an_internal_error(cli, claims, monkeypatch):
    proof = Checker().prove(TRUE)
    monkeypatch.setattr(Prover, "prove", lambda *_, **__: proof)
    run = cli("check", claims("wrong"), "--json")
    assert run.refused("internal error: claims.py:2: the kernel accepted", status=4)


def test_a_crash_in_the_prover_costs_one_proof(monkeypatch, caplog):
    monkeypatch.setattr(Prover, "prove", lambda *_, **__: 1 / 0)
    assert [step.verdict for step in rlproof.check(gamma <= 1, FALSE)] == ["tested", "refuted"]
    assert "a fault in rlproof" in caplog.text


def test_a_crash_in_the_evaluator_is_never_a_pass(monkeypatch):
    monkeypatch.setattr(checker, "examine", lambda *_, **__: 1 / 0)
    assert rlproof.check(gamma <= 1).verdict == "unread"


def test_our_own_value_error_is_not_blamed_on_the_input(cli, claims, monkeypatch):
    monkeypatch.setattr(checker, "latex", lambda _: int("x"))
    assert cli("check", claims("easy")).refused("claims.py:2: ValueError", status=4)


@pytest.mark.parametrize(
    ("id", "rule"), [("npg-step", "npg_scale"), ("npg-dual", "npg_multiplier")]
)
def test_cvxpy_judges_the_closed_forms(id, rule, monkeypatch):
    reason = rlproof.check(id, checker=shared_checker(0)).reason
    assert "cvxpy finds the same" in reason and "multiplier and dual value" in reason
    rules = solver_check.compiled_rules()
    right = getattr(rules, rule)
    monkeypatch.setattr(rules, rule, lambda delta, curvature: right(2 * delta, curvature))
    with pytest.raises(rlproof.InternalError, match="where cvxpy finds"):
        rlproof.check(id, checker=shared_checker(0))


def test_a_checker_searches_again_only_for_what_changed():
    one = Checker()

    def remembered(*claims):
        return [step.remembered for step in rlproof.check(claims, checker=one)]

    assert remembered(gamma <= 1, FALSE) == [False, False]
    assert remembered(gamma <= 2, gamma <= gamma * gamma, gamma <= 1) == [False, True, True]
    assert remembered(*(Claim(gamma <= 1, by=[Square(gamma)]) for _ in "12")) == [False, True]


def test_assertions_for_ordinary_tests(claims):
    assert assert_proved(TRUE).verdict == "proved"
    assert assert_holds(claims("unprovable")).verdict == "tested"
    with pytest.raises(AssertionError, match="No proof was found"):
        assert_proved("claims.py")
    with pytest.raises(AssertionError, match="Counterexample"):
        assert_holds([TRUE, FALSE])
    with pytest.raises(AssertionError, match="Outside the language"):
        assert_holds(claims("easy", "foreign"))
    with pytest.raises(AssertionError, match="Nothing could be checked"):
        assert_holds(claims())
