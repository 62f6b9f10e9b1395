"""The axioms and the normal form's identities, held to the evaluator."""

from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derive.claim import Claim
from derive.kernel import axioms
from derive.kernel.axioms import AXIOMS, CLASSICAL
from derive.kernel.logic import plain
from derive.kernel.normal import normal
from derive.kernel.polynomial import written
from derive.notation import (
    And,
    Eq,
    Exists,
    Family,
    ForAll,
    Grad,
    Implies,
    Indicator,
    Inverse,
    Lambda,
    MatrixPower,
    Max,
    Min,
    Ne,
    Or,
    Product,
    RelativeEntropy,
    Sum,
    exp,
    log,
    sqrt,
)
from derive.sorts import TIME
from derive.symbols import States, k, s, s1, s2, t
from derive.terms import lift
from numeric.evaluate import evaluate
from numeric.search import examine

x, y = axioms.x, axioms.y
f, M, u = Family("f", States), Family("M", States, States), Family("u", TIME)
m, n = Family("m", values=TIME), Family("n", values=TIME)
HALF = Fraction(1, 2)
numbers = st.fractions(-3, 3, max_denominator=4)
pairs = st.lists(numbers, min_size=2, max_size=2)

# These two are in test_limit_axioms.py, and induction is below.
SAMPLED = sorted(AXIOMS.keys() - {"archimedes", "pigeonhole", "induction"})


@pytest.mark.parametrize("name", SAMPLED)
def test_an_axiom_has_no_counterexample(name):
    statement = AXIOMS[name].where({axioms.fact: x < y})
    evidence = examine(Claim(And()).changed(statement=statement), seed=1, cases=200, budget=0)
    assert evidence.counterexample is None
    assert evidence.cases > 0, evidence.reason


@pytest.mark.parametrize("name", ["reciprocal", "sqrt", "log-exp", "exp-log", "log-product"])
def test_an_axiom_about_a_partial_operator_stays_inside_its_domain(name):
    for first, second in product((-2, 0, 3), repeat=2):
        assert evaluate(AXIOMS[name], {"x": first, "y": second}, exact=False) is True


@pytest.mark.parametrize("first", range(4))
def test_induction_has_a_false_premise_wherever_its_conclusion_fails(first):
    premises, conclusion = AXIOMS["induction"].where({axioms.holds: Lambda(t, t < first)}).args
    base, step = premises.args
    assert evaluate(conclusion, {"n": first}) is False
    assert evaluate(step.args[0](first - 1) if first else base, {}) is False


@given(numbers, numbers, st.fractions(0, 3, max_denominator=4))
def test_banachs_premise_holds_of_an_affine_map_only_from_its_slope_on(slope, offset, rate):
    affine = Lambda((axioms.u, axioms.i), slope * axioms.u(axioms.i) + offset)
    premises, exists = CLASSICAL["Banach's fixed-point theorem"].where({axioms.T: affine}).args
    contracts = And(*premises.args[:2], premises.args[2].args[0](axioms.u, axioms.v, y))
    holds = evaluate(contracts, {"u": [1], "v": [0], "y": 1, "c": rate})
    assert holds is (abs(slope) <= rate < 1)
    assert not holds or evaluate(exists.args[0](axioms.f), {"f": [offset / (1 - slope)]}) is True


IDENTITIES = [
    (x - y) ** 3 / (2 * x * y**2),
    1 / (x / (3 * y + 3)) + y**-2 + 1 / x**-3,
    abs(2 * y - 4 * x) + abs(lift(-3)) - x**HALF,
    exp(2 * x - y + 1) * log(lift(1) + 0 * x) + exp(x - 3 * y),
    (2 * x * y) ** (2 * n + 1) + (x + y) ** (n + m) + y ** (n - m),
    Sum(f(s) * M(s, s1) * Indicator(Eq(s1, s2)) * M(s2, s), s, s1, s2) + Sum(x, s),
    Sum(M(s, s1) * Indicator(Ne(s, s1)), s, s1) - Sum(M(s, s1) * M(s1, s), s, s1),
    Min(M(s, s1), s, s1) + Max(M(s, s1) - f(s), s1, s) + Max(x, y),
    Sum(f(s) * (MatrixPower(M, n + 2)(s, s1) + MatrixPower(M, 0)(s, s1)), s, s1),
    Sum(Inverse(Lambda((s, s1), M(s, s1) + 7 * Indicator(Eq(s, s1))))(s, s2) * f(s), s, s2),
    Sum(t * u(t), (t, m, n + 1)) + Sum(u(t + k), (t, 0, n - 1), (k, t, n)),
    Product(u(t), (t, m, m + n + 1)) + Product(u(t), (t, 1, n - 1)) + Product(x, (t, n + 1, n)),
    Indicator(n < m + 2) + 2 * Indicator(n + 2 <= m) + 4 * Indicator(Eq(n + m, 0)),
    Indicator(Eq(2 * n, m + 1)) + 2 * Indicator(Eq(n + 1, 0)) + 4 * Indicator(n + 1 > 0),
    Indicator(x < y) + 2 * Indicator(y <= 2 * x) + 4 * Indicator(Or(Eq(x, y), Ne(y, 1))),
    Indicator(x <= x) + 2 * Indicator(x + 1 <= x) + 4 * Indicator(Eq(x, x + 1)),
    Grad(x**3 * exp(x * y) + log(x) - sqrt(x) + y / (1 + x), x),
    Grad(RelativeEntropy(x, x * x + 1), x) + Sum(f(s) * Grad(Sum(f(s1) ** 2, s1), f(s)), s),
    Grad(Sum(f(s) * MatrixPower(Lambda((s, s1), x * M(s, s1) + 1), n)(s, s1), s, s1), x),
]


@pytest.mark.parametrize("term", IDENTITIES)
@settings(max_examples=5)
@given(pairs, pairs, pairs, st.integers(0, 3), st.integers(0, 3))
def test_a_normal_form_has_the_terms_value(term, first, second, third, early, late):
    values = {"x": "3/4", "y": "-5/4", "f": first, "M": [second, third], "m": early, "n": late}
    values["u"] = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29]
    found, wanted = (evaluate(side, values) for side in (written(normal(term)[0]), term))
    assert float(found) == pytest.approx(float(wanted))


STATEMENTS = [x < y, x <= y, x > y, x >= y, Eq(x, y), Ne(x, y), And(), Or()]
STATEMENTS += [join(x < y, x > 0) for join in (And, Or, Implies)] + [And(x < 1, y < 1, x < y)]
STATEMENTS += [every(s, f(s) > x) for every in (ForAll, Exists)] + [~(x < y)]


@pytest.mark.parametrize("statement", STATEMENTS)
def test_a_plain_form_and_its_negation_keep_their_truth(statement):
    for first, second in product(range(-1, 2), repeat=2):
        values = {"x": first, "y": second, "f": [0, 1]}
        truth = evaluate(statement, values)
        assert evaluate(plain(statement), values) is truth
        assert evaluate(plain(~statement), values) is (not truth)
