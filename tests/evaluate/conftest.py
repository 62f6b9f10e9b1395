"""A naive interpreter: it follows every path and cuts every series short."""

import itertools
import math

import numpy as np
import pytest

from derive.terms import unfold

TERMS, STEPS = 16, 56


class Naive:
    """Values are floats, Python functions, or nested lists whose last entry repeats."""

    def __init__(self, sizes):
        self.sizes = sizes

    def __call__(self, term, values):
        known = {v: values[v.name] for v in term.free}
        return self.value(term, {v: _function(x) for v, x in known.items()})

    def indices(self, family):
        return list(itertools.product(*(range(self.sizes[str(v.sort)]) for v in family.data)))

    def value(self, term, scope):
        op = term.op
        if op == "lam":
            body = term.args[0]
            return lambda *at: self.value(body, scope | dict(zip(term.data, at, strict=True)))
        if op == "defined":
            return self.value(unfold(term), scope)
        if op == "num":
            return int(term.data) if term.data.denominator == 1 else float(term.data)
        if op == "size":
            return self.sizes[str(term.data)]
        args = [self.value(arg, scope) for arg in term.args]
        if op == "var":
            return scope[term.data](*args) if args else scope[term.data]
        if op in _PLAIN:
            return _PLAIN[op](*args)
        if op == "expect":
            return self.expect(*args)
        if op == "derivative":
            return _slope(*args)
        places = self.indices(term.args[0])
        if op == "mean":
            return sum(args[0](*at) * args[1](*at) for at in places if args[0](*at))
        entries = [args[0](*at) for at in places]
        if op in _MATRICES:
            matrix = np.reshape(entries, (math.isqrt(len(entries)), -1))
            return _MATRICES[op](matrix, *args[1:-2])[args[-2], args[-1]]
        return _REDUCTIONS[op](entries)

    def expect(self, body, policy, transition, origin, start, first=None):
        states, actions = range(self.sizes["S"]), range(self.sizes["A"])
        paths = [(start(s) if callable(start) else s == start, [s], []) for s in states]
        for step in range(STEPS):
            choose = policy if step or first is None else lambda s, a: a == first
            paths = [
                (p * chance, [*seen, y], [*done, a])
                for p, seen, done in paths
                for a, y in itertools.product(actions, states)
                if p and (chance := choose(seen[-1], a) * transition(seen[-1], a, y))
            ]
            if len(paths) > 300:
                break
        return sum(p * body(_from(origin, seen), _from(origin, done)) for p, seen, done in paths)


def _from(origin, entries):
    return lambda time: entries[time - origin]


def _function(table):
    def entry(*at):
        value = table
        for n in at:
            value = value[min(n, len(value) - 1)]
        return value

    return entry if isinstance(table, list) else table


def _slope(function, point, *entry, width=1e-4):
    def moved(step):
        return (lambda *at: point(*at) + step * (at == entry)) if entry else point + step

    return (function(moved(width)) - function(moved(-width))) / (2 * width)


_PLAIN = {
    "add": lambda x, y: x + y,
    "sub": lambda x, y: x - y,
    "mul": lambda x, y: x * y,
    "div": lambda x, y: x / y,
    "pow": lambda x, y: x**y,
    "neg": lambda x: -x,
    "abs": abs,
    "exp": math.exp,
    "log": math.log,
    "sqrt": math.sqrt,
    "relative_entropy": lambda x, y: x * math.log(x / y) if x else 0,
    "indicator": int,
    "eq": lambda x, y: x == y,
    "ne": lambda x, y: x != y,
    "le": lambda x, y: x <= y,
    "lt": lambda x, y: x < y,
    "ge": lambda x, y: x >= y,
    "gt": lambda x, y: x > y,
    "and": lambda *parts: all(parts),
    "or": lambda *parts: any(parts),
    "not": lambda x: not x,
    "implies": lambda x, y: y or not x,
    "partial_sum": lambda f, first, last: sum(map(f, range(first, last + 1))),
    "product": lambda f, first, last: math.prod(map(f, range(first, last + 1))),
    "series": lambda f, first: sum(map(f, range(first, first + TERMS))),
}
_MATRICES = {
    "inverse": np.linalg.inv,
    "pinv": np.linalg.pinv,
    "matrix_power": np.linalg.matrix_power,
}
_REDUCTIONS = {
    **{"sum": sum, "max": max, "min": min, "forall": all, "exists": any},
    "argmax": lambda entries: entries.index(max(entries)),
}


@pytest.fixture(scope="session")
def naive():
    return Naive
