"""What a malformed claim raises, and what the translator reads or leaves unread."""

from fractions import Fraction

import pytest
import sympy

from derive.claim import Claim
from derive.definitions import Q, V
from derive.notation import Chain, Eq, Family, ForAll, Grad, Inverse, Max, Sum, define
from derive.sorts import TIME, ClaimError
from derive.symbols import E, States, a, action, gamma, pi, s, s1, state, t
from derive.terms import lift
from numeric.evaluate import evaluate

f = Family("f", States)
x, y = sympy.symbols("x y")
k, n = sympy.symbols("k n", integer=True, nonnegative=True)
u = sympy.IndexedBase("u")


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Claim(gamma + 1), "is not a statement"),
        (lambda: Claim(gamma < 1, given=[gamma]), "is not a statement"),
        (lambda: Claim("gamma < 1"), "not a mathematical expression"),
        (lambda: Claim(Eq(V[pi](s), Q[pi](s, a))), "unbound index a"),
        (lambda: Claim(Chain(f(s), f(s), "<=", f(s1))), "unbound index s'"),
        (lambda: Claim(gamma < 1, lines=[gamma < 1]), "must be a Chain"),
        (lambda: f(a), "mismatched index sets"),
        (lambda: Eq(s, a), "mismatched index sets"),
        (lambda: f(s, s1), "takes 1 indices"),
        (lambda: V(s), "takes 1 arguments"),
        (lambda: Sum(gamma, t), "cannot be taken over"),
        (lambda: Sum(f(s), (s, 0, 3)), "a finite set needs no limits"),
        (lambda: Sum(gamma, gamma + 1), "is not a variable"),
        (lambda: Max(f(s), s) @ f, "joins two vectors"),
        (lambda: Inverse(f), "is not a matrix"),
        (lambda: Grad(gamma, t), "cannot differentiate"),
        (lambda: Chain(gamma, "<", "<", 1), "cannot stand here"),
        (lambda: Chain(gamma, "<"), "at least two sides"),
        (lambda: Family("z", kind="prime"), "unknown kind"),
        (lambda: define("loose", "", [], [], f(s)), "leaves s unbound"),
        (lambda: E[pi](gamma | Eq(action(t), a)), "is conditioned on"),
        (lambda: E[pi](gamma | Eq(state(0), s), Eq(state(1), s)), "cannot condition"),
    ],
)
def test_a_malformed_claim_says_what_is_wrong(build, message):
    with pytest.raises(ClaimError, match=message):
        build()


def test_a_statement_has_no_truth_value_in_python():
    with pytest.raises(TypeError, match="no truth value"):
        Claim(0 < gamma < 1)


def test_a_free_index_in_a_hypothesis_means_every_one():
    assert Claim(f(s) >= 0, given=[f(s) > 0]).given == (ForAll(s, f(s) > 0),)


@pytest.mark.parametrize(
    "statement",
    [
        True,
        sympy.Eq(x, x),
        sympy.sin(x) <= 1,
        Eq(x, float("inf")),
        Eq(x, float("nan")),
        Eq(sympy.I * x, 0),
        Eq(sympy.Symbol("z", integer=True), 0),
        Eq(sympy.Symbol("z", negative=True), 0),
        Eq(sympy.Function("g")(x), 0),
        Eq(sympy.Sum(u[k], (k, -1, n)), 0),
        Eq(sympy.Sum(u[k], (k, 0, x)), 0),
        Eq(sympy.Product(u[k], (k, 0, sympy.oo)), 0),
        Eq(sympy.Piecewise((1, x > 0)), 1),
        Eq(sympy.Derivative(x**2, (x, n)), 0),
    ],
)
def test_what_has_no_counterpart_is_unread(statement):
    assert Claim(statement).unread


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        (0.1, Fraction(1, 10)),
        (x / y - x**2, Fraction(-10, 3)),
        (sympy.Max(x, y, 1) - sympy.Min(x, y), 1),
        (sympy.Piecewise((1, x > y), (2, x > 0), (3, True)), 2),
        (sympy.Sum(k * n, (k, 0, n), (n, 1, 2)), 7),
        (sympy.Product(k + x, (k, 1, 2)), 12),
        (sympy.Derivative(x**3 * y, x, 2, y), 12),
    ],
)
def test_sympy_is_read_as_it_is_meant(expression, value):
    assert evaluate(lift(expression), {"x": 2, "y": 3}) == value


def test_a_symbols_assumptions_become_hypotheses():
    size = lift(sympy.Symbol("size", integer=True, positive=True))
    rate = lift(sympy.Symbol("rate", positive=True))
    assert size.sort == TIME
    assert Claim(size * rate > 0).hypotheses == (rate > 0, size >= 1)
