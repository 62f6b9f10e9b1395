"""Each rule of inference accepts what it should, and refuses each way of breaking it."""

from fractions import Fraction

import pytest
from sympy import oo

from derive.claim import Claim
from derive.kernel import KernelError, Step, axioms, check, conclude
from derive.kernel.rules import _RULES, key
from derive.notation import (
    And,
    Eq,
    Exists,
    Family,
    ForAll,
    Grad,
    Implies,
    Index,
    Inf,
    Is,
    Lambda,
    MatrixPower,
    Ne,
    Or,
    Smooth,
    Sum,
    Sup,
    define,
    log,
    sqrt,
)
from derive.sorts import PROP, TIME, Variable
from derive.symbols import Actions, E, P, States, a, action, k, mu, pi, s, s1, state, t
from derive.terms import Term, lift, var, variable_of

x, y, z = Family("x"), Family("y"), Family("z")
f, g, u = Family("f", States), Family("g", States), Family("u", TIME)
v, m = Family("v", TIME), Family("m", TIME, values=TIME)
p, q = Family("p", values=PROP), Family("q", values=PROP)
double = define("double", "", [], [x], 2 * x)
large = define("large", "", [], [x], x > 9)
ZERO, ONE = lift(0), lift(1)


def by(rule, *arguments):
    return Step(rule, arguments)


def given(statement):
    return by("assume", statement)


def names(*terms):
    return tuple(map(variable_of, terms))


def put(step, term, value, sets=()):
    return by("instantiate", step, ((variable_of(term), lift(value)),), sets)


def row(*facts, factor=1, over=()):
    return names(*over), tuple(map(given, facts)), lift(factor)


def combine(goal, *rows, units=()):
    return by("combine", goal, rows, tuple(map(given, units)))


SQUARE = by("axiom", "square")
SOME = Exists(x, x > y)
ALL_TIMES = ForAll(t, u(t) >= 0)
ALL_STATES = ForAll(s, f(s) > 0)
AT_S = by("specialise", given(ALL_STATES), (s,))
SAME = ForAll(s, Eq(f(s), g(s)))
GEOMETRIC = Sum(x**t, (t, 0, oo))
MEAN = E[pi](f(state(1)))
LAWS = [h for law in (pi, P, mu) for h in Is("distribution", law).args]

# A step, what it concludes, and all that it assumes.
ACCEPTED = [
    (given(x > 0), x > 0, [x > 0]),
    (SQUARE, x * x >= 0, []),
    (put(given(x > 0), x, y + 1), y + 1 > 0, [y + 1 > 0]),
    (put(by("axiom", "natural"), axioms.n, t + 2), t + 2 >= 0, []),
    (put(given(SOME), y, x), Exists(z, z > x), [Exists(z, z > x)]),
    (by("generalise", SQUARE, names(x)), ForAll(y, y * y >= 0), []),
    (by("specialise", given(ALL_TIMES), (k + 1,)), u(k + 1) >= 0, [ALL_TIMES]),
    (by("discharge", given(p), p), Implies(p, p), []),
    (by("discharge", given(p), q), Implies(q, p), [p]),
    (by("apply", given(Implies(p, q)), given(p)), q, [Implies(p, q), p]),
    (by("apply", given(Or(p, q)), given(~p)), q, [Or(p, q), ~p]),
    (by("conjoin", given(p), given(q)), And(p, q), [p, q]),
    (by("conjunct", given(And(p, q)), 1), q, [And(p, q)]),
    (by("witness", Lambda(x, x > y), (z,), given(z > y)), SOME, [z > y]),
    (by("obtain", given(SOME), names(z), given(p)), p, [SOME, p]),
    (by("cases", p, given(p), by("absurd", given(q), given(~q), p)), p, [q, ~q]),
    (by("absurd", given(x < y), given(y <= x), q), q, [x < y, y <= x]),
    (by("unfold", double(y)), Eq(double(y), 2 * y), []),
    (by("unfold", large(y)), And(Implies(large(y), y > 9), Implies(y > 9, large(y))), []),
    (by("replace", given(Eq(x, y)), Lambda(z, log(z))), Eq(log(x), log(y)), [Eq(x, y)]),
    (by("replace", given(SAME), Lambda(f, f(s1) > 0)), Implies(f(s1) > 0, g(s1) > 0), [SAME]),
    (
        by("shift", Lambda(t, x**t), ZERO),
        Eq(GEOMETRIC, x**0 + Sum(x**t, (t, ZERO + 1, oo))),
        [x > -1, x < 1],
    ),
    (
        by("attained", Sup(-x, x, x >= y), (y,)),
        Implies(And(y >= y, ForAll(x, Implies(x >= y, -x <= -y))), Eq(Sup(-x, x, x >= y), -y)),
        [],
    ),
    (
        by("attained", Inf(x, x, x >= y), (z,)),
        Implies(And(z >= y, ForAll(x, Implies(x >= y, z <= x))), Eq(Inf(x, x, x >= y), z)),
        [],
    ),
    (by("mean", MEAN), Implies(ForAll((state, action), f(state(1)) >= 0), MEAN >= 0), LAWS),
    (by("smooth", Lambda(x, x * x + y)), Smooth(x * x + y, x), []),
    (by("smooth", Lambda(x, log(x))), Smooth(log(x), x), [ForAll(x, x > 0)]),
    (by("smooth", Lambda(x, sqrt(x))), Smooth(sqrt(x), x), [ForAll(x, x > 0)]),
    (by("smooth", Lambda(x, 1 / x)), Smooth(1 / x, x), [ForAll(x, Ne(x, 0))]),
    (by("smooth", Lambda(x, abs(x))), Smooth(abs(x), x), [Smooth(abs(x), x)]),
    (by("smooth", Lambda(x, double(x))), Smooth(double(x), x), [Smooth(2 * x, x)]),
    (by("smooth", Lambda(x, Grad(abs(x), x))), Smooth(Grad(abs(x), x), x), [Smooth(abs(x), x)]),
    (combine(x < z, row(x < y), row(y <= z)), x < z, [x < y, y <= z]),
    (combine(x * y > 0, row(x > 0, y > 0)), x * y > 0, [x > 0, y > 0]),
    (combine(x >= 0, row(2 * x >= 0, factor=Fraction(1, 2))), x >= 0, [2 * x >= 0]),
    (combine(Eq(x * z, y * z), row(Eq(x, y), factor=z)), Eq(x * z, y * z), [Eq(x, y)]),
    (combine(Eq(2 * x / (2 * x), 1), units=[Ne(2 * x, 0)]), Eq(2 * x / (2 * x), 1), [Ne(2 * x, 0)]),
    (combine(Sum(f(s), s) > 0, (names(s), (AT_S,), ONE)), Sum(f(s), s) > 0, [ALL_STATES]),
]

REFUSED = {
    "an unknown rule": by("trust me", p),
    "an unknown axiom": by("axiom", "choice"),
    "a number for a statement": given(x),
    "a sequent for a step": by("conjoin", conclude(SQUARE)),
    "too few arguments": by("apply", SQUARE),
    "a negative time": put(by("axiom", "natural"), axioms.n, t - 1),
    "a negative constant time": put(by("axiom", "natural"), axioms.n, -1),
    "a fraction for a time": put(by("axiom", "natural"), axioms.n, Fraction(1, 2)),
    "times that are negative at a negative time": put(given(m(k - 1) >= 0), m, Lambda(t, t)),
    "a state for a number": put(SQUARE, x, s),
    "the times for a finite set": by(
        "instantiate", by("axiom", "max-bound"), (), ((axioms.SET, TIME),)
    ),
    "generalising what is assumed": by("generalise", given(x > 0), names(x)),
    "specialising to a negative time": by("specialise", given(ALL_TIMES), (k - 1,)),
    "specialising to another set": by("specialise", given(ALL_STATES), (a,)),
    "specialising an existence": by("specialise", given(SOME), (z,)),
    "the converse": by("apply", given(Implies(p, q)), given(q)),
    "a part of an implication": by("conjunct", given(Implies(p, q)), 1),
    "a wrong witness": by("witness", Lambda(x, x > y), (y,), given(z > y)),
    "a negative witness": by("witness", Lambda(t, t < 0), (-ONE,), given(-ONE < 0)),
    "a name in the conclusion": by("obtain", given(SOME), names(z), given(z > y)),
    "a name in the existence": by("obtain", given(SOME), names(y), SQUARE),
    "a name in a hypothesis": by(
        "obtain", given(SOME), names(z), by("conjunct", given(And(p, z > 0)), 0)
    ),
    "a time to name a number": by("obtain", given(SOME), names(t), SQUARE),
    "one name for two": by("obtain", given(Exists((x, y), x < y)), names(z, z), given(p)),
    "cases that differ": by("cases", p, given(p), given(~p)),
    "no contradiction": by("absurd", given(x <= y), given(y <= x), q),
    "unfolding a variable": by("unfold", x),
    "replacing by a bound": by("replace", given(x <= y), Lambda(z, -z)),
    "replacing at negative times": by(
        "replace", given(ForAll(t, Eq(u(t), v(t)))), Lambda(u, u(-1))
    ),
    "replacing a time by a negative one": by("replace", given(Eq(k - 1, t)), Lambda(t, u(t))),
    "shifting what may diverge": by("shift", u, ZERO),
    "shifting equal terms": by("shift", Lambda(t, ONE), ZERO),
    "attaining a sum": by("attained", Sum(f(s), s), (s,)),
    "attaining at a negative time": by("attained", Inf(t, t), (-ONE,)),
    "the mean of a sum": by("mean", Sum(f(s), s)),
    "a series in a moving ratio": by("smooth", Lambda(x, GEOMETRIC)),
    "rows that do not add up": combine(x <= z, row(x <= y)),
    "a negative factor": combine(y <= x, row(x <= y, factor=-1)),
    "a factor of 0": combine(x < x, row(x < y, factor=0)),
    "a factor of unknown sign": combine(x * z <= y * z, row(x <= y, factor=z)),
    "an equation from a bound": combine(Eq(x, y), row(x <= y)),
    "a strict goal from a weak row": combine(x < y, row(x <= y)),
    "a strict goal from an equation": combine(x < y, row(Eq(x, y))),
    "a strict goal from a weak factor": combine(x * y > 0, row(x > 0, y >= 0)),
    "a goal of ≠": combine(Ne(x, x)),
    "a row of ≠": combine(x <= y, row(Ne(x, y))),
    "summing what holds at one state": combine(Sum(f(s), s) >= 0, row(f(s) >= 0, over=[s])),
    "summing over numbers": combine(Eq(x, x), row(Eq(y, y), over=[z])),
    "cancelling without a unit": combine(Eq(x / x, 1)),
    "a unit that may be 0": combine(Eq(x / x, 1), units=[x >= 0]),
    "equal states for nothing": combine(Eq(s, s1)),
    "a set of one element": combine(Eq(Sum(1, s), 1)),
    "sets of one size": combine(Eq(Sum(1, s), Sum(1, Index("b", Actions)))),
    "an exponent that only carries ½": combine(Eq(x ** Term("neg", (x,), Fraction(1, 2)), sqrt(x))),
}


@pytest.mark.parametrize(("step", "conclusion", "needs"), ACCEPTED)
def test_a_rule_concludes_this_from_that(step, conclusion, needs):
    shown = conclude(step)
    assert key(shown.conclusion) is key(conclusion)
    assert shown.hypotheses == set(map(key, needs))


def test_every_rule_is_tried():
    assert {step.rule for step, _, _ in ACCEPTED} == set(_RULES)


@pytest.mark.parametrize("name", REFUSED)
def test_a_rule_refuses(name):
    with pytest.raises(KernelError):
        conclude(REFUSED[name])


@pytest.mark.parametrize("tag", range(2))
def test_a_free_index_does_not_capture_the_one_that_opens_a_sum(tag):
    spare = var(Variable("%", States, tag=tag))
    step = by("shift", Lambda(t, Sum(g(s) ** t, s) + 0 * g(spare)), ZERO)
    assert conclude(step).hypotheses == {key(ForAll(s, g(s) > -1)), key(ForAll(s, g(s) < 1))}


def test_a_series_of_matrix_powers_is_smooth_only_if_the_exponent_grows_linearly():
    def smooth(exponent):
        matrix = Family("M", States, States, smooth_in=x)
        return by("smooth", Lambda(x, Sum(y**t * MatrixPower(matrix, exponent)(s, s1), (t, 0, oo))))

    assert key(y < 1) in conclude(smooth(2 * t + k)).hypotheses
    for exponent in (m(t), t - k):
        with pytest.raises(KernelError, match="term by term"):
            conclude(smooth(exponent))


def test_a_certificate_proves_the_claim_from_its_hypotheses_only():
    certificate = by("conjoin", given(x > 0))
    assert check(Claim(x > 0, given=[x > 0]), certificate) == frozenset()
    with pytest.raises(KernelError, match="assumes more"):
        check(Claim(x > 0, given=[x >= 0]), certificate)
    with pytest.raises(KernelError, match="proves this instead"):
        check(Claim(x > 1, given=[x > 0]), certificate)


def test_a_certificate_must_show_that_the_claim_is_defined():
    with pytest.raises(KernelError, match="proves this instead"):
        check(Claim(Eq(1 / x, 1 / x)), by("conjoin", combine(Eq(1 / x, 1 / x))))


@pytest.mark.parametrize("name", axioms.CLASSICAL)
def test_a_classical_theorem_is_reported_through_any_later_step(name):
    theorem = by("discharge", put(by("axiom", name), z, 1), p)
    square = by("conjunct", by("conjoin", by("cases", q, theorem, theorem), SQUARE), 1)
    assert check(Claim(x * x >= 0), by("conjoin", square)) == {name}
