"""What the kernel demands of a claim beside its statement, and how it treats infinities."""

import pytest
from sympy import oo

from derive.claim import Claim, Witness
from derive.definitions import V
from derive.kernel import KernelError, Step, check, goal_of
from derive.kernel.extended import is_bounded
from derive.kernel.logic import FALSE
from derive.kernel.rules import key
from derive.notation import (
    And,
    Chain,
    Eq,
    Exists,
    Family,
    ForAll,
    Grad,
    Identity,
    Implies,
    Indicator,
    Inf,
    Inverse,
    MatrixPower,
    Mean,
    Ne,
    Or,
    Product,
    PseudoInverse,
    RelativeEntropy,
    Smooth,
    Sum,
    Sup,
    define,
    exp,
    log,
    sqrt,
)
from derive.prover import Prover
from derive.sorts import TIME
from derive.symbols import E, States, a, action, k, pi, s, s1, state, t
from derive.terms import lift

x, y, c = Family("x"), Family("y"), Family("c")
f, g, u = Family("f", States), Family("g", States), Family("u", TIME)
M, n = Family("M", States, States), Family("n", values=TIME)
mass = Family("mass", kind="nonnegative")
kl = RelativeEntropy(1, mass)  # +∞ where the mass is 0.
FINITE = Implies(lift(1) > 0, mass > 0)
top = Sup(x, x)
ratio = define("ratio", "", [], [x], 1 / x)
divergence = define("divergence", "", [], [x], RelativeEntropy(1, x))


def demands(statement):
    return set(map(key, goal_of(Claim(And()).changed(statement=statement)).args[1:]))


@pytest.mark.parametrize(
    ("term", "needs"),
    [
        (x / y, [Ne(y, 0)]),
        (ratio(y), [Ne(y, 0)]),
        (log(x), [x > 0]),
        (sqrt(x), [x >= 0]),
        (x**t, []),
        (x**y, [x > 0]),
        (x ** (t - 1), [Implies(t - 1 < 0, Ne(x, 0))]),
        (RelativeEntropy(x, y), [x >= 0, y >= 0, Implies(x > 0, y > 0)]),
        (u(t - 1), [t - 1 >= 0]),
        (MatrixPower(M, t - 1)(s, s1), [t - 1 >= 0]),
        (Inverse(M)(s, s1), [Eq(PseudoInverse(M) @ M, Identity(States))]),
        (Grad(abs(x), x), [Smooth(abs(x), x)]),
        (Sum(log(f(s)), s), [ForAll(s, f(s) > 0)]),
        (Mean(log(f(s)), (s, g(s))), [ForAll(s, Implies(Ne(g(s), 0), f(s) > 0))]),
        (Mean(1, (s, log(g(s)))), [ForAll(s, g(s) > 0)]),
        (Sum(x**t, (t, 0, oo)), [x > -1, x < 1]),
        (Sum(x, (t, n - 1, n)), [n - 1 >= 0]),
        (Product(log(u(t)), (t, k, n)), [ForAll(t, Implies(k + t <= n, u(k + t) > 0))]),
        (
            Sum(x**t * u(t), (t, 0, oo)),
            [x > -1, x < 1, Exists(c, ForAll(t, abs(u(t)) <= c))],
        ),
        (Sup(x, x, x < y), [Exists(x, x < y), Exists(c, ForAll(x, Implies(x < y, x <= c)))]),
        (Inf(x, x, x < y), [Exists(x, x < y), Exists(c, ForAll(x, Implies(x < y, c <= x)))]),
        (lift(oo), [FALSE]),
    ],
)
def test_a_term_is_defined_if(term, needs):
    assert demands(Eq(-term, 0)) == set(map(key, needs))


@pytest.mark.parametrize(
    ("statement", "need"),
    [
        (Implies(y > 0, log(x) > 0), Implies(y > 0, x > 0)),
        (And(y > 0, log(x) > 0), Implies(y > 0, x > 0)),
        (Or(y > 0, log(x) > 0), Implies(y <= 0, x > 0)),
        (Implies(log(x) > 0, y > 0), x > 0),
        (Chain(y, 0, log(x)), x > 0),
        (Eq(Sup(x, x, x <= 1), log(y)), y > 0),
        (Eq(y, Sup(log(x), x, x <= 1)), ForAll(x, Implies(x <= 1, x > 0))),
    ],
)
def test_only_what_comes_before_guards_a_term(statement, need):
    assert demands(statement) == {key(need)}


@pytest.mark.parametrize("acted", [0, 1])
def test_a_body_is_defined_on_the_paths_that_the_policy_allows(acted):
    known = [Eq(action(k), a)] * acted
    mean = E[pi](log(f(state(k))) | Eq(state(k), s), *known)
    chosen = ForAll(t, pi(state(k + t + acted), action(k + t + acted)) > 0)
    assert key(ForAll((state, action), Implies(chosen, f(state(k)) > 0))) in demands(mean > 0)


@pytest.mark.parametrize(
    "statement",
    [
        kl >= 0,
        kl <= 2 * kl,
        x - y * kl / 2 <= sqrt(kl),
        divergence(mass) >= 0,
        ForAll(x, Implies(kl <= x, kl <= 2 * kl)),
        Exists(s, f(s) <= kl),
        ~(kl <= x),
        ~(kl <= RelativeEntropy(y, y)),
    ],
)
def test_a_bound_may_be_infinite(statement):
    assert key(FINITE) not in demands(statement)
    assert key(mass >= 0) in demands(statement)


@pytest.mark.parametrize(
    "statement",
    [
        Eq(kl, x),
        kl > 0,
        kl - kl <= 0,
        divergence(mass) - kl <= 0,
        1 / kl >= 0,
        exp(-kl) >= 0,
        Exists(c, kl <= c),
        ~ForAll(c, c <= kl),
        ~(kl + 1 <= kl),
        Implies(2 * kl <= kl, x <= 0),
        Indicator(kl + 1 <= kl) <= 0,
    ],
)
def test_elsewhere_a_relative_entropy_must_be_finite(statement):
    assert key(FINITE) in demands(statement)


@pytest.mark.parametrize(
    ("term", "bounded"),
    [
        (Sup(V[pi](s), pi), True),
        (Inf(Sum(pi(s, a) * abs(x), a) - 1, pi), True),
        (Sup(1 / pi(s, a), pi), False),
        (Sup(x + log(pi(s, a)), pi), False),
        (Sup(E[pi](1 / pi(state(0), action(0))), pi), False),
        (Sup(pi(s, a), pi, pi(s, a) > 2), False),
        (Sup(x * pi(s, a), (pi, x)), False),
        (Sup(f(s), f), False),
        (Sup(u(0), u), False),
        (top, False),
    ],
)
def test_only_a_tame_supremum_over_distributions_exists_unasked(term, bounded):
    assert is_bounded(*term.args) is bounded


@pytest.mark.parametrize(
    "claim",
    [
        Claim(Exists(c, kl <= c), by=[Witness({c: kl})]),
        Claim(~(kl + 1 <= kl)),
        Claim(Implies(2 * kl <= kl, kl <= 0)),
        Claim(mass > 0, given=[kl + 1 <= kl]),
        Claim(top + 1 > top),
        Claim(Eq(top, top)),
        Claim(Exists(c, top <= c), by=[Witness({c: top})]),
        Claim(False, given=[False]),
    ],
)
def test_what_holds_only_of_a_stand_in_value_is_not_proved(claim):
    assert Prover().prove(claim, budget=200) is None


def test_a_hypothesis_may_bound_a_relative_entropy_but_not_by_another():
    def certificate(bound):
        return Step("conjunct", (Step("assume", (And(x > 0, kl <= bound),)), 0))

    for bound in (y, kl - 1):
        claim = Claim(x > 0, given=[And(x > 0, kl <= bound)])
        proof = Step("conjoin", (certificate(bound),))
        if bound is y:
            assert check(claim, proof) == frozenset()
        else:
            with pytest.raises(KernelError, match="infinities"):
                check(claim, proof)
