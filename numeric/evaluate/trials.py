"""The values that a bound variable is given: all of them if there are few, and else some."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from derive.sorts import PROP, REAL, TIME, IndexSet, Variable, domain_of, value_sort

from .axes import Axis, Maps, Time, Unsupported, axis, fresh_axis
from .families import Scope, Table, Value
from .graph import ZERO, Node, at, index, make

if TYPE_CHECKING:
    from .compiler import Compiler

TIMES = 7  # A bound time tries 0, 1, ..., 6.
POOL = 12


class Trial(NamedTuple):
    """Values for one variable, which lie along `axes`, and may be allowed by construction."""

    value: Value
    axes: tuple[Axis, ...] = ()
    is_allowed: bool = False


@cache
def pool(seed: int, shape: tuple[int, ...]) -> Any:
    """Fixed tables of small fractions: some signed, some positive, some distributions."""
    random, count, width = Random(seed), math.prod(shape[1:]), shape[-1] if shape[1:] else 1
    tables = []
    for n in range(shape[0]):
        choices = [(0,), (1,), (-2, -1, 0, 1, 3), (1, 2, 3, 7), (0, 1), (-30, -1, 1, 20)][
            n % 6 if n < 6 else 2 + n % 4
        ]
        entries = [Fraction(random.choice(choices), 1 if n < 6 else 4) for _ in range(count)]
        rows = np.array(entries, dtype=object).reshape(-1, width)
        if width > 1 and min(choices) >= 0 < n:
            rows[:, 0] += rows.sum(1) == 0
            rows /= rows.sum(1, keepdims=True)
        tables.append(rows)
    return np.array(tables, dtype=object).reshape(shape)


@cache
def _pool_of(seed: int) -> Callable[[tuple[int, ...]], Any]:
    return partial(pool, seed)


def own_axes(variable: Variable, scope: Scope) -> tuple[Axis, ...]:
    return tuple(axis(scope.over(s), f"in{n}") for n, s in enumerate(domain_of(variable.sort)))


def as_value(node: Node, axes: tuple[Axis, ...]) -> Value:
    return Table(node, axes) if axes else node


def maps(domain: tuple[Axis, ...], values: str | int, taken: frozenset[str]) -> tuple[Node, Axis]:
    which = fresh_axis(Maps(tuple(str(each.over) for each in domain), values), taken)
    return make("map", data=((which, *domain),)), which


def all_values(variable: Variable, scope: Scope, taken: frozenset[str]) -> Trial | None:
    """Every value of a variable, if it has finitely many."""
    sort, domain = value_sort(variable.sort), domain_of(variable.sort)
    if isinstance(variable.sort, IndexSet):
        own = fresh_axis(scope.over(sort), taken)
        return Trial(index(own), (own,))
    if sort in (REAL, TIME) or not all(isinstance(each, IndexSet) for each in domain):
        return None
    axes = own_axes(variable, scope)
    table, which = maps(axes, 2 if sort == PROP else scope.over(sort), taken)
    if sort == PROP:
        table = at(
            make("lt", ZERO, make("table", data=((axis(2, 0),), (0, 1)))), {axis(2, 0): table}
        )
    return Trial(as_value(table, axes), (which,))


def some_values(
    compiler: Compiler,
    variable: Variable,
    scope: Scope,
    taken: frozenset[str],
    near: Collection[Variable],
) -> Iterator[Trial]:
    """Two free variables of the same sort, if possible `near` ones, hints, then fixed values."""
    alike = [v for v in compiler.free if v.sort == variable.sort != TIME and v not in scope.values]
    yield from (
        Trial(compiler.lookup(v, scope)) for v in sorted(alike, key=lambda v: v not in near)[:2]
    )
    for bound, witness in compiler.witnesses:
        if bound.name == variable.name and witness.sort == variable.sort:
            with suppress(Unsupported):
                yield Trial(compiler.argument(witness, variable.sort, scope))
    if variable.sort == TIME:
        yield from (Trial(Time(n)) for n in range(TIMES))
    elif value_sort(variable.sort) == REAL:
        which, axes = fresh_axis(POOL, taken), own_axes(variable, scope)
        numbers = _pool_of(sum(name.startswith(f"{POOL}:") for name in taken))
        yield Trial(as_value(make("table", data=((which, *axes), numbers)), axes), (which,))
    else:
        raise Unsupported(f"{variable} ranges over too many values to try")
