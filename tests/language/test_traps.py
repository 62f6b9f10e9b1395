"""Known ways to prove something false, most of them beside a true neighbour."""

import pytest
import sympy
from sympy import oo

import rlproof
from derive.claim import Claim
from derive.definitions import KL, V
from derive.kernel import KernelError, Step, check
from derive.notation import Eq, Family, Grad, Indicator, Lambda, RelativeEntropy, Sum, exp, log
from derive.prover import Prover
from derive.sorts import TIME
from derive.symbols import (
    Actions,
    Parameters,
    States,
    a,
    gamma,
    i,
    j,
    p,
    pi,
    pi_theta,
    q,
    s,
    s1,
    t,
    theta,
    x,
)

c, y = Family("c"), Family("y")
f, g, u = Family("f", States), Family("g", States), Family("u", TIME)
h = Family("h", States, Actions)
X, C, W = map(sympy.IndexedBase, "XCW")
I, J, N = sympy.symbols("I J N", integer=True, nonnegative=True)  # noqa: E741


def verdict(statement, *given):
    """The verdict, once the prover alone is seen to agree: the evaluator must not be needed."""
    claim = Claim(statement, given)
    found = rlproof.check(claim).verdict
    assert found == "proved" or Prover().prove(claim, budget=300) is None
    return found


def test_1_a_quotient_keeps_its_side_condition():
    cancelled = Eq(pi(a | s) * (h(s, a) / pi(a | s)), h(s, a))
    assert verdict(cancelled) != "proved"
    assert verdict(cancelled, pi(a | s) > 0) == "proved"


def test_2_a_factor_that_may_be_zero_is_not_divided_out():
    assert verdict(Eq(c, 0), Eq(gamma * c, 0)) == "refuted"
    assert verdict(Eq(c, 0), Eq(2 * c, 0)) == "proved"


def test_3_a_certificate_cannot_smuggle_in_a_reciprocal():
    claim = Claim(Eq(c, 0), given=[Eq(gamma * c, 0)])
    row = (), (Step("assume", claim.given),), 1 / gamma
    with pytest.raises(KernelError, match="do not add up"):
        check(claim, Step("conjoin", (Step("combine", (claim.statement, (row,), ())),)))


def test_4_what_holds_at_one_parameter_is_not_differentiated():
    assert verdict(Eq(Grad(c * c, c), Grad(c, c)), Eq(c * c, c)) == "refuted"
    assert verdict(Eq(Sum(Grad(pi_theta(a | s), theta(i)), a), 0)) == "proved"


def test_5_inconsistent_hypotheses_prove_nothing():
    assert rlproof.check(Claim(Eq(c, c + 1), given=[gamma > 1])).verdict == "unread"


def test_6_the_limits_of_a_sum_are_read():
    assert verdict(Eq(sympy.Sum(X[I], (I, 1, N)), sympy.Sum(X[I], (I, 0, N)))) == "refuted"
    assert verdict(Eq(X[0] + sympy.Sum(X[I], (I, 1, N)), sympy.Sum(X[I], (I, 0, N)))) == "proved"


def test_6_a_value_depends_on_the_parameter_through_its_policy():
    assert verdict(Eq(Grad(V[pi_theta](s), theta(i)), 0)) == "refuted"


def test_7_a_policy_need_not_be_linear_in_its_parameter():
    assert verdict(Eq(Grad(pi_theta(a | s), theta(i), theta(j)), 0)) == "refuted"


def test_7_a_divergence_is_infinite_where_the_second_law_misses_an_outcome():
    divergence = KL(p(x), q(x), x)
    assert verdict(divergence >= 0) == "proved"
    assert verdict(Eq(divergence, Sum(p(x) * (log(p(x)) - log(q(x))), x))) != "proved"


def test_s1_a_sum_does_not_capture_a_free_index():
    outside = X[I] * sympy.Sum(C[I], (I, 0, N)) + sympy.Sum(W[I], (I, 0, N))
    assert verdict(Eq(outside, sympy.Sum(W[I] + C[I] * X[I], (I, 0, N)))) == "refuted"
    assert verdict(Eq(outside, sympy.Sum(W[J] + C[J] * X[I], (J, 0, N)))) == "proved"


def test_s2_substitution_neither_captures_nor_misses():
    moved = Sum(f(s) * g(s1), s).where({s1: s})
    assert verdict(Eq(moved, Sum(f(s) * g(s), s))) == "refuted"
    assert verdict(Eq(moved, g(s) * Sum(f(s), s))) == "proved"
    five = Lambda(t, u(t) + Indicator(Eq(t, 1)) * (5 - u(t)))
    assert verdict(Eq(Sum(u(t), (t, 0, 2)).where({u: five}), u(0) + 5 + u(2))) == "proved"


def test_s3_a_derivative_by_a_name_that_is_also_bound():
    logits = Family("logits", Parameters)
    total = Sum(exp(logits(i)), i)
    slope = Grad(log(exp(logits(i)) / total), logits(i))
    assert verdict(Eq(slope, 0)) == "refuted"
    assert verdict(Eq(slope, 1 - exp(logits(i)) / total)) == "proved"


def test_s4_a_derivative_by_one_value_of_a_function():
    slope = Grad(Sum(u(t), (t, 0, 2)), u(1))
    assert verdict(Eq(slope, 0)) != "proved"
    assert Prover().prove(Claim(Eq(slope, 1))) is not None


def test_s5_a_bound_index_does_not_escape_from_a_case():
    count = sympy.Sum(sympy.Piecewise((1, X[I] > 0), (0, True)), (I, 1, N))
    assert verdict(Eq(count + 0 * Indicator(X[I] > 0), N * Indicator(X[I] > 0))) == "refuted"


def test_s6_a_delta_is_solved_over_the_integers():
    hits = sympy.Sum(sympy.KroneckerDelta(2 * I, J), (I, 0, 3))
    assert verdict(Eq(hits, 1), Eq(J, 1)) == "refuted"
    assert verdict(Eq(Sum(Indicator(Eq(2 * t, 2)), (t, 0, 3)), 1)) == "proved"


def test_s7_a_decimal_discount_is_exact():
    assert verdict(Eq(sympy.Sum(0.9**I, (I, 0, oo)), 10)) == "proved"
    assert verdict(Eq(sympy.Sum(0.9**I, (I, 0, oo)), 1)) == "refuted"


def test_s8_reversed_limits_give_the_empty_sum():
    assert verdict(Eq(sympy.Sum(X[I], (I, 3, 0)), 0)) == "proved"
    assert verdict(Eq(sympy.Sum(X[I], (I, 3, 0)), -X[1] - X[2])) == "refuted"


def test_s9_side_conditions_do_not_vanish():
    assert verdict(Eq(c * y / c, y)) != "proved"
    assert verdict(Eq(Sum(u(t + 1) - u(t), (t, 0, oo)), -u(0))) != "proved"
    assert verdict(Eq(RelativeEntropy(0, 1), 0)) == "proved"
