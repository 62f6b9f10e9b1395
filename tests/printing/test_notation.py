"""Terms print as the notes write them, and different terms never print alike."""

from xml.etree import ElementTree

import pytest
from sympy import oo

from derive.definitions import KL, J, Q, V, reward
from derive.library import ENTRIES, LEMMAS
from derive.notation import And, Eq, Family, ForAll, Grad, Index, Is, Max, Sum, define, log
from derive.printing import Printer, escape, hypotheses_text, latex, text, visible
from derive.printing.mathml import mathml
from derive.printing.statements import parts
from derive.symbols import (
    E,
    P,
    Pr,
    States,
    a,
    gamma,
    i,
    pi,
    pi_new,
    pi_theta,
    s,
    s1,
    state,
    t,
    theta,
)

CLAIMS = list({c.id: c for c in (*LEMMAS, *(e.claim for e in ENTRIES.values()))}.values())
x, y, f = Family("x"), Family("y"), Family("f", States)


@pytest.mark.parametrize(
    ("term", "unicode", "typeset"),
    [
        (V[pi](s), "V^π(s)", r"V^{\pi}(s)"),
        (P(s1 | s, a), "P(s'|s, a)", r"P(s'\mids,a)"),
        (reward(t), "r_{t+1}", "r_{t+1}"),
        (x - (y - 1), "x − (y − 1)", "x-(y-1)"),
        (1 / (1 - gamma) ** 2, "1/(1 − γ)²", r"\frac{1}{(1-\gamma)^{2}}"),
        (Sum(gamma**t, (t, 0, oo)), "Σ_{t=0}^∞ γ^t", r"\sum_{t=0}^{\infty}\gamma^{t}"),
        (Max(Q[pi](s, a), a), "max_a Q^π(s, a)", r"\max_{a}Q^{\pi}(s,a)"),
        (Grad(J[pi_theta], theta(i)), "∇_{θ_i} J(π_θ)", r"\nabla_{\theta_{i}}J(\pi_{\theta})"),
        (Pr[pi](Eq(state(t), s)), "Pr_π(s_t = s)", r"\mathrm{Pr}_{\pi}(s_{t}=s)"),
    ],
)
def test_the_usual_forms(term, unicode, typeset):
    assert text(term) == unicode
    assert latex(term).replace(" ", "") == typeset


def test_conditions_and_replaced_arguments_are_shown():
    assert text(E[pi](reward(t) | Eq(state(t), s))) == "E_π[r_{t+1} | s_t = s]"
    assert text(V[pi](s).where({gamma: gamma / 2})) == "V^π(s; γ := γ/2)"
    assert text(KL(pi(a | s), pi_new(a | s), a)) == "KL(π(·|s) ‖ π'(·|s))"


def test_an_operator_does_not_swallow_what_follows_it():
    assert text(Sum(f(s), s) * x) == "(Σ_s f(s)) x"
    assert text(log(x) * y) == "(log x) y"
    assert text(log(x * y)) == "log(x y)"


def test_two_variables_never_share_a_name():
    twin = Family("twin", latex="x")
    assert text(x - twin) == "x − twin"
    assert text(f(s) * Sum(f(s), s)) == "f(s) Σ_{s'} f(s')"
    assert text(f(s) - f(Index("other", States, "s"))) == "f(s) − f(other)"


def test_two_definitions_never_share_a_name():
    first, second = (define("D", "D(#s)", [], [s], n * f(s)) for n in (2, 3))
    left, right = text(Eq(first(s), second(s))).split(" = ")
    assert left != right


def test_a_name_cannot_pass_for_a_number_or_a_formula():
    assert text(Family("n", latex="2") * x) == "“2” x"
    assert text(Family("n", latex="y+1") * x) == "⟨y + 1⟩ x"
    assert text(Family("n", latex="α²")) == "α²"


def test_hypotheses_get_their_names_only_when_whole():
    claim = ENTRIES["bellman-v"].claim
    assert hypotheses_text(claim.hypotheses) == ["P and π are distributions", "0 ≤ γ < 1"]
    for hypothesis in claim.hypotheses:
        rest = claim.without(hypothesis).hypotheses
        assert hypotheses_text(rest) != hypotheses_text(claim.hypotheses)


def test_a_conjunction_splits_into_parts_but_a_named_run_does_not():
    whole = And(x > 0, *Is("distribution", f).args, ForAll(s, f(s) <= 1))
    assert [text(part) for part in parts(whole)] == [
        "x > 0",
        "f is a distribution",
        "f(s) ≤ 1  for all s",
    ]


def test_every_claim_fits_a_terminal_and_is_well_formed():
    for claim in CLAIMS:
        for term in (claim.statement, *claim.given):
            assert max(map(len, text(term, width=72).splitlines())) <= 72, claim.id
            assert latex(term).isascii()
            ElementTree.fromstring(mathml(Printer([term]).box(term)))


@pytest.mark.parametrize("name", [r"\input{x}", r"\text{\write18{x}}", "^^5cinput", "$}%", "<b>"])
def test_a_name_stays_text(name):
    term = Family("n", latex=name) + 1
    assert not any(x in latex(term) for x in (r"\input", r"\write", "^^"))
    tree = ElementTree.fromstring(mathml(Printer([term]).box(term)))
    assert all(node.tag.startswith("m") for node in tree.iter())


def test_escaping():
    assert escape("50% of a_b & {c}") == r"50\% of a\_b \& \{c\}"
    assert escape("naïve γ") == r"na\"{i}ve \ensuremath{\gamma}"
    assert visible("a\x1b[0m\u202e") == r"a\x1b[0m\u202e"
