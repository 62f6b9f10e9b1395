"""The kernel's reading of expectations over paths and of ranges, held to independent sums."""

from fractions import Fraction
from itertools import product
from math import prod
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import oo

from derive.claim import Claim
from derive.definitions import Estimates, G, reward
from derive.kernel import KernelError, Step, axioms, conclude, goal_of
from derive.kernel.normal import normal
from derive.kernel.polynomial import written
from derive.notation import Eq, Family, Grad, Index, Indicator, MatrixPower, Product, Sum, log
from derive.sorts import TIME
from derive.symbols import E, P, States, a, action, b, gamma, k, pi, s, s1, state, t
from derive.terms import Term
from numeric.evaluate import evaluate

HORIZON = 6  # No body below looks further.
h, m, n = Index("h", TIME), Family("m", values=TIME), Family("n", values=TIME)
f, w = Family("f", States), Family("w", TIME, States)
y = Family("y", TIME, TIME)


def numbers(random, *shape):
    if not shape:
        return Fraction(random.randint(1, 9), 4)
    return [numbers(random, *shape[1:]) for _ in range(shape[0])]


def distributions(random, *shape):
    if len(shape) > 1:
        return [distributions(random, *shape[1:]) for _ in range(shape[0])]
    weights = numbers(random, *shape)
    return [weight / sum(weights) for weight in weights]


def case(seed):
    random = Random(seed)
    return {
        **{name: distributions(random, 2, 2) for name in ("pi", "b")},
        "P": distributions(random, 2, 2, 2),
        "start": distributions(random, 2),
        "r": numbers(random, 2, 2, 2),
        "f": numbers(random, 2),
        "w": numbers(random, HORIZON, 2),
        "y": numbers(random, 12, 12),
    }


def over_paths(values, body, length):
    """The mean of body(states, actions), by listing every path of this many steps."""
    total = 0
    for states, actions in product(
        product((0, 1), repeat=length + 1), product((0, 1), repeat=length)
    ):
        steps = zip(states, actions, states[1:], strict=False)
        chance = prod(values["pi"][x][u] * values["P"][x][u][z] for x, u, z in steps)
        total += values["start"][states[0]] * chance * body(states, actions)
    return total


def read(term, values):
    """The value of a term's normal form."""
    form = written(normal(term)[0])
    return evaluate(form, {v.name: values[v.name] for v in form.free})


def ratio(time):
    return b(action(time) | state(time)) / pi(action(time) | state(time))


def paid(v, x, u, time):
    return v["r"][x[time]][u[time]][x[time + 1]]


def weight(v, x, u, times):
    return prod(v["b"][x[j]][u[j]] / v["pi"][x[j]][u[j]] for j in times)


MEANS = {
    "two rewards": (
        reward(m) * reward(n),
        lambda v, x, u, m, n: paid(v, x, u, m) * paid(v, x, u, n),
    ),
    "three times": (
        reward(m) * f(state(n + 1)) * f(state(2)),
        lambda v, x, u, m, n: paid(v, x, u, m) * v["f"][x[n + 1]] * v["f"][x[2]],
    ),
    "a square of a sum": (
        Sum(reward(k), (k, m, n)) ** 2,
        lambda v, x, u, m, n: sum(paid(v, x, u, j) for j in range(m, n + 1)) ** 2,
    ),
    "a product that may be empty": (
        Product(ratio(k), (k, m, n - 1)) * reward(1),
        lambda v, x, u, m, n: weight(v, x, u, range(m, n)) * paid(v, x, u, 1),
    ),
    "a product for each term": (
        Sum(Product(ratio(h), (h, 0, k)) * reward(k), (k, m, n)),
        lambda v, x, u, m, n: sum(
            weight(v, x, u, range(j + 1)) * paid(v, x, u, j) for j in range(m, n + 1)
        ),
    ),
    "products that overlap": (
        Product(reward(k), (k, 0, m - 1)) / Product(f(state(k + 1)), (k, 0, n - 1)),
        lambda v, x, u, m, n: (
            prod(paid(v, x, u, j) for j in range(m))
            / Fraction(prod(v["f"][x[j + 1]] for j in range(n)))
        ),
    ),
    "factors that change with time": (
        Product(w(k, state(k)), (k, 0, n)) * reward(m),
        lambda v, x, u, m, n: prod(v["w"][j][x[j]] for j in range(n + 1)) * paid(v, x, u, m),
    ),
}


@pytest.mark.parametrize("name", MEANS)
def test_a_mean_is_the_sum_over_all_paths(name):
    term, body = MEANS[name]
    for times in ((0, 0), (0, 2), (2, 0), (1, 2), (2, 2), (2, 1)):
        values = {**case(name), **dict(zip("mn", times, strict=True))}
        wanted = over_paths(values, lambda x, u: body(values, x, u, *times), 3)  # noqa: B023
        mean = E(term)
        if w.free <= term.free:  # The evaluator takes such a product only at a known length.
            mean = written(normal(mean)[0]).where(dict(zip((m, n), times, strict=True)))
        assert read(mean, values) == wanted


bounds = st.tuples(st.integers(0, 1), st.integers(0, 1), st.integers(0, 2))


@settings(max_examples=25, deadline=None)
@given(
    st.lists(bounds, min_size=2, max_size=2), st.booleans(), st.integers(0, 3), st.integers(0, 3)
)
def test_nested_ranges_keep_their_sum(ends, tied, first, second):
    (low_k, low_m, low_c), (high_k, high_m, high_c) = ends
    inner = y(k, h) * (Indicator(Eq(k + h, m + 1)) if tied else Indicator(k < h + m))
    low, high = low_k * k + low_m * m + low_c, high_k * k + high_m * n + high_c
    values = {**case(0), "m": first, "n": second}
    wanted = sum(
        values["y"][i][j] * (i + j == first + 1 if tied else i < j + first)
        for i in range(second + 1)
        for j in range(low_k * i + low_m * first + low_c, high_k * i + high_m * second + high_c + 1)
    )
    assert read(Sum(inner, (k, 0, n), (h, low, high)), values) == wanted


def test_the_derivative_of_a_power_is_that_of_the_repeated_product():
    x, first, second = Family("x"), Family("A", States, States), Family("B", States, States)
    matrix, random = first + x * x * second, Random(0)
    values = {"A": numbers(random, 2, 2), "B": numbers(random, 2, 2), "x": "2/3", "n": 3}
    values |= {"s": 0, "s'": 1}
    wanted = evaluate(Grad((matrix @ matrix @ matrix)(s, s1), x), values)
    assert read(Grad(MatrixPower(matrix, n)(s, s1), x), values) == wanted != 0


def test_the_logarithm_of_a_product_needs_positive_factors():
    (need,) = normal(log(Product(y(k, 0), (k, 0, n))))[1]
    assert evaluate(need, {"y": [[2], [3], [-1]], "n": 1}) is not False
    assert evaluate(need, {"y": [[-2], [-3]], "n": 1}) is False


def test_a_time_before_the_given_one_is_a_condition():
    assert (n <= m) in normal(E(f(state(m)) | Eq(state(n), s)))[1]


@pytest.mark.parametrize(
    "body",
    [
        abs(G(0)),
        Product(f(state(2 * k)), (k, 0, n)),
        Product(f(state(k)) * f(state(k + 2)), (k, 0, n)),
        Product(f(state(k)) + f(state(0)), (k, 0, n)),
        Product(Sum(f(state(k + h)), (h, 0, m)), (k, 0, n)),
        Sum(gamma**t * Product(f(state(k)), (k, 0, t)), (t, 0, oo)),
    ],
)
def test_other_ways_to_depend_on_the_path_are_refused(body):
    with pytest.raises(KernelError):
        normal(E(body))


def test_a_mean_is_not_negative_only_under_a_distribution():
    shown = conclude(Step("mean", (E(reward(0) ** 2),)))
    values = case(0)
    assert evaluate(shown.conclusion.args[1], values)
    assert all(evaluate(need, values) for need in shown.hypotheses)
    values["pi"] = [[2, -1], [2, -1]]
    assert not all(evaluate(need, values) for need in shown.hypotheses)
    with pytest.raises(KernelError):
        conclude(Step("mean", (Sum(pi(a | s) * P(s | s, a), a),)))


def test_an_estimate_asks_for_a_weight_that_is_not_negative():
    goal = goal_of(Claim(Estimates(reward(t), f(state(t)), t, 1)))
    signs = [x for x in goal.args if x.op == "forall" and x.free == f.free]
    assert [x.args[0].args[0].op for x in signs] == ["le"]


@pytest.mark.parametrize(
    "statement",
    [
        Estimates(t * reward(t), gamma**t, t, 1),
        Estimates(w(t, state(t)), gamma**t, t, 1),
        Term("estimates", (Estimates(1, 1, t, 1).args[0], Estimates(1, 2, t, 1).args[1], gamma)),
        Term(
            "estimates",
            (Estimates(1, 1, t, 1, E[b]).args[0], Estimates(1, 1, t, 1).args[1], gamma),
        ),
    ],
)
def test_an_estimate_needs_bounded_samples_and_one_weight_and_law(statement):
    with pytest.raises(KernelError, match="bounded samples"):
        goal_of(Claim(statement))


def test_the_law_of_large_numbers_gives_the_ratio_of_the_totals():
    premises, conclusion = axioms.CLASSICAL["the law of large numbers"].args
    values = {"samples": [3, 6, 0], "weights": [1, 2, 0], "c": 3, "y": 3, "n": 0}
    assert evaluate(premises, values) is not False
    assert evaluate(conclusion, values)
    for change in ({"samples": [3, 7, 0]}, {"samples": [0], "weights": [0]}, {"weights": [1, 2]}):
        assert evaluate(premises, values | change) is False
        assert not evaluate(conclusion, values | change)
