"""What the normal form identifies, what it keeps apart, and what it needs."""

from fractions import Fraction
from itertools import permutations

import pytest
from sympy import oo

from derive.kernel import KernelError
from derive.kernel.normal import normal
from derive.kernel.polynomial import MAX_PRODUCT, constant, multiply
from derive.kernel.rules import key
from derive.notation import Eq, Family, Index, Indicator, Is, Lambda, MatrixPower, Max, Sum
from derive.sorts import TIME
from derive.symbols import States, s, s1, t

x, M, u = Family("x"), Family("M", States, States), Family("u", TIME)


def test_an_index_equals_itself():
    assert normal(Indicator(Eq(s, s)))[0] == constant(1)


def test_a_series_of_matrix_powers_needs_a_stochastic_matrix():
    _, needs = normal(Sum(x**t * MatrixPower(M, t)(s, s1), (t, 0, oo)))
    assert set(map(key, needs)) == set(map(key, (x > -1, x < 1, *Is("distribution", M).args)))


def test_families_that_differ_only_at_negative_times_stay_apart():
    functional = Family("F", u.sort)
    assert normal(functional(Lambda(t, Indicator(t >= 0))) - functional(Lambda(t, 1)))[0]


def test_an_atom_does_not_depend_on_the_names_of_up_to_four_indices():
    indices = [Index(name, States) for name in "abcd"]
    tables = [Family(name, States, States) for name in "pqrw"]

    def total(order):
        body = sum(table(s, index) for table, index in zip(tables, order, strict=True))
        return normal(Sum(Max(body, s) * M(*order[:2]) * M(*order[1:3]), *order))[0]

    assert all(total(order) == total(indices) for order in permutations(indices))


def test_a_product_is_expanded_up_to_the_limit_and_no_further():
    def poly(size):
        return {(((n + 1, ()),),): Fraction(1) for n in range(size)}

    assert len(multiply(poly(MAX_PRODUCT), constant(2))) == MAX_PRODUCT
    with pytest.raises(KernelError, match="too large"):
        multiply(poly(MAX_PRODUCT + 1), constant(2))
