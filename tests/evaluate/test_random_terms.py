"""Random terms have the value that a naive interpreter gives them, in floats and exactly."""

from fractions import Fraction
from itertools import count
from random import Random

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sympy import oo

from derive import notation as n
from derive.sorts import TIME
from derive.symbols import Actions, E, States, action, gamma, pi, r, state
from derive.terms import lift
from numeric.evaluate import Unsupported, evaluate

v, x = n.Family("v", States), n.Family("x", TIME)
M, c = n.Family("M", States, States), n.Family("c")
SIZES = {"S": 3, "A": 2}
# Paths part only at the first two states, and then go round between the last two for ever.
CASE = {
    "P": [[[0, 0.5, 0.5], [0, 0.25, 0.75]], [[0, 0, 1], [0, 0, 1]], [[0, 1, 0], [0, 1, 0]]],
    "pi": [[0.25, 0.75], [0, 1], [1, 0]],
    "start": [0.5, 0.25, 0.25],
    "r": [[[1, -2, 3], [0, 1, 2]], [[2, 1, -1], [1, 0, 0.5]], [[1, 2, 1], [-1, 3, 0]]],
    "v": [1, -2, 0.5],
    "M": [[0.5, 0.25, 0], [-0.25, 0.5, 0.25], [0.5, 0, 0.25]],
    "x": [2, -1, 0.5, 1],
    "state": [0, 2, 1, 1],
    "action": [1, 0, 1],
    "gamma": 0.125,
    "c": 0.75,
}


class Terms:
    """Builds a random number from the times, states and actions that are in scope."""

    def __init__(self, seed):
        self.random, self.names = Random(seed), count()

    def fresh(self, sort):
        return n.Index(f"i{next(self.names)}", sort)

    def time(self, times):
        chosen = self.random.sample(times, min(len(times), self.random.choice([0, 1, 1, 1, 2])))
        return sum(chosen, lift(self.random.randrange(3)))

    def state(self, times, states):
        return self.random.choice([state(self.time(times)), *states])

    def leaf(self, times, states):
        now, here, there = self.time(times), self.state(times, states), self.state(times, states)
        return self.random.choice(
            [
                *(c, x(now), v(here), M(here, there), now, c**now, n.exp(v(here) * c)),
                r(state(now), action(now), state(now + 1)),
                n.Indicator(n.Eq(here, there)),
                n.Indicator(now <= self.time(times)),
                n.Indicator(n.Ne(now, self.time(times))),
                n.MatrixPower(M * c, now)(here, there),
                n.Inverse(M * c)(here, there),
                abs(c**now * v(here)),
            ]
        )

    def number(self, depth, times=(), states=(), series=2, is_random=False):
        def inner(**changes):
            scope = {"times": times, "states": states, "series": series, "is_random": is_random}
            return self.number(depth - 1, **scope | changes)

        k, s, a = self.fresh(TIME), self.fresh(States), self.fresh(Actions)
        match self.random.randrange(12) if depth else None:
            case 0:
                return inner() - inner()
            case 1 | 2:
                return inner() * inner()
            case 3:
                return inner() ** 2 / (1 + c)
            case 4:
                return n.Sum(inner(states=(*states, s)), s)
            case 5:
                return n.Sum(inner(times=(*times, k)), (k, self.time(times), self.time(times)))
            case 6:
                factor = self.random.choice([c, x(k), v(state(k + 1)), pi(action(k) | state(k))])
                return n.Product(factor / 2, (k, self.time(times), self.time(times))) * inner()
            case 7 | 8 if series:
                first, body = self.time(times), inner(times=(*times, k), series=series - 1)
                return n.Sum(gamma**k * body, (k, first, oo))
            case 9 | 10 if not is_random:
                body = inner(is_random=True)
                known = [n.Eq(state(0), s), n.Eq(action(0), a)][: self.random.randrange(3)]
                mean = E[pi](body | known[0], *known[1:]) if known else E[pi](body)
                return n.Sum(v(s) * pi(a | s) * mean, s, a) if known else mean
            case 11:
                return n.Grad(inner(), c)
        return self.leaf(times, states)


@settings(max_examples=120)
@given(st.integers(0, 10**6))
def test_a_random_term(naive, seed):
    term = Terms(seed).number(3, series=1 + seed % 8 // 7)
    try:
        rounded = evaluate(term, CASE, SIZES, exact=False)
    except Unsupported:
        assume(False)
    assert rounded == pytest.approx(naive(SIZES)(term, CASE), rel=1e-4, abs=1e-4)
    exact = evaluate(term, CASE, SIZES)
    assert exact is None or float(exact) == pytest.approx(rounded, rel=1e-8, abs=1e-9)
    assert exact is None or isinstance(exact, Fraction) or exact.rad() < 1e-50
