"""The kernel's facts about limits, held to the evaluator."""

from fractions import Fraction
from itertools import product
from math import ceil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from derive.kernel import Step, axioms, conclude
from derive.notation import Family, Identity, Lambda, PseudoInverse, Sum
from derive.symbols import States, s, s1
from derive.terms import subterms
from numeric.evaluate import evaluate

quick = settings(max_examples=15)
x = Family("x")
numbers = st.fractions(-2, 2, max_denominator=8)
pairs = st.lists(numbers, min_size=2, max_size=2)


@quick
@given(st.fractions(-1000, 1000))
def test_some_count_is_at_least_any_number(number):
    (reached,) = axioms.AXIOMS["archimedes"].args
    least = max(ceil(number), 0)
    assert evaluate(reached(least), {"x": number}) is True
    assert least == 0 or evaluate(reached(least - 1), {"x": number}) is False


@quick
@given(st.lists(st.lists(st.integers(0, 1), min_size=2, max_size=2), min_size=5, max_size=5))
def test_five_of_four_maps_hold_a_repeat(maps):
    i, one = axioms.i, Family("map", axioms.SET, values=axioms.pick(0, axioms.i).sort)
    code = Family("code", axioms.SET, one(i).sort)
    statement = axioms.AXIOMS["pigeonhole"].where(
        {axioms.score: Lambda(one, Sum(code(i, one(i)), i))}
    )
    values = {"pick": maps, "code": [[0, 1], [0, 2]]}
    times = [(m, n) for m, n in product(range(4), repeat=2) if m + n + 1 < len(maps)]
    repeats = [(m, n) for m, n in times if evaluate(statement.args[0](m, n), values)]
    assert repeats
    assert repeats == [(m, n) for m, n in times if maps[m] == maps[m + n + 1]]


@quick
@given(pairs, pairs, pairs)
def test_taylors_remainders_are_small_near_the_point(point, way, weights):
    u, i = axioms.u, axioms.i
    along = Sum(Family("w", axioms.SET)(i) * u(i), i)
    curved = Lambda(u, along**3 + 1 / (1 + Sum(u(i) ** 2, i)))
    (found,) = axioms.CLASSICAL["Taylor's theorem"].where({axioms.F: curved}).args[1].args
    close = found(1000, Fraction(1, 10**8)).args[1].args[0](axioms.v)
    values = {"u": point, "v": [part / 10**6 for part in way], "w": weights, "y": "1/100"}
    assert evaluate(close.args[0], values) is True
    assert evaluate(close, values) is True


@pytest.mark.parametrize(("scale", "invertible"), [(x, False), (1 + x * x, True)])
def test_a_pseudo_inverse_is_smooth_only_if_the_matrix_stays_invertible(scale, invertible):
    entry = PseudoInverse(scale * Identity(States))(s, s1)
    needs = conclude(Step("smooth", (Lambda(x, entry),))).hypotheses
    (entries,) = (need for need in needs if any(node.op == "smooth" for node in subterms(need)))
    (everywhere,) = needs - {entries}
    assert evaluate(everywhere.args[0](0), {}, {"S": 2}) is invertible
    assert evaluate(everywhere.args[0](1), {}, {"S": 2}) is True
