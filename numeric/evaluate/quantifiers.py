"""Compile quantifiers, suprema and infima.

Over a finite set they are exact. Over times and numbers they try some values, so a universal
statement can fail for certain but only seem to hold, and an existence the other way round.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from random import Random
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from derive.definitions import J, Q, V
from derive.notation import Is
from derive.sorts import PROP, REAL, TIME, IndexSet, Variable, domain_of, value_sort
from derive.terms import Term, alpha, head_of, var

from .axes import CLOCK, Axis, Maps, Time, Unsupported, axis, fresh_axis, fresh_name
from .derivatives import degree, differentiate
from .equations import solve
from .families import Scope, Table, Value, nudged
from .graph import (
    ONE,
    UNKNOWN,
    ZERO,
    Node,
    at,
    conjunction,
    constant,
    delta,
    disjunction,
    index,
    make,
    reduced,
    size,
)

if TYPE_CHECKING:
    from .compiler import Compiler

TIMES = 7  # A bound time tries 0, 1, ..., 6.
POOL = 12
# An expected discounted return is largest, and least, at some deterministic policy.
_RETURNS = frozenset(quantity.definition for quantity in (V, Q, J))


class Trial(NamedTuple):
    """Values for one variable, which lie along `axes`."""

    value: Value
    axes: tuple[Axis, ...] = ()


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
        tables.append(rows.reshape(shape[1:]))
    return np.array(tables, dtype=object)


@cache
def _pool_of(seed: int) -> Callable[[tuple[int, ...]], Any]:
    return partial(pool, seed)


def _own_axes(variable: Variable, scope: Scope) -> tuple[Axis, ...]:
    return tuple(axis(scope.over(s), f"in{n}") for n, s in enumerate(domain_of(variable.sort)))


def _as_value(node: Node, axes: tuple[Axis, ...]) -> Value:
    return Table(node, axes) if axes else node


def _maps(domain: tuple[Axis, ...], values: str | int, taken: frozenset[str]) -> tuple[Node, Axis]:
    which = fresh_axis(Maps(tuple(str(each.over) for each in domain), values), taken)
    return make("map", data=((which, *domain),)), which


def _all_values(variable: Variable, scope: Scope, taken: frozenset[str]) -> Trial | None:
    """Every value of a variable, if it has finitely many."""
    sort, domain = value_sort(variable.sort), domain_of(variable.sort)
    if isinstance(variable.sort, IndexSet):
        own = fresh_axis(scope.over(sort), taken)
        return Trial(index(own), (own,))
    if sort in (REAL, TIME) or not all(isinstance(each, IndexSet) for each in domain):
        return None
    axes = _own_axes(variable, scope)
    table, which = _maps(axes, 2 if sort == PROP else scope.over(sort), taken)
    if sort == PROP:
        table = at(
            make("lt", ZERO, make("table", data=((axis(2, 0),), (0, 1)))), {axis(2, 0): table}
        )
    return Trial(_as_value(table, axes), (which,))


def _vertices(variable: Variable, scope: Scope, taken: frozenset[str]) -> Trial:
    """Every table whose rows are point masses."""
    axes = _own_axes(variable, scope)
    table, which = _maps(axes[:-1], axes[-1].over, taken)  # type: ignore[arg-type]
    return Trial(Table(delta(index(axes[-1]), table), axes), (which,))


def _some_values(
    compiler: Compiler, variable: Variable, scope: Scope, taken: frozenset[str]
) -> Iterator[Trial]:
    for bound, witness in compiler.witnesses:
        if bound.name == variable.name and witness.sort == variable.sort:
            with suppress(Unsupported):
                yield Trial(compiler.argument(witness, variable.sort, scope))
    if variable.sort == TIME:
        yield from (Trial(Time(n)) for n in range(TIMES))
    elif value_sort(variable.sort) == REAL:
        which, axes = fresh_axis(POOL, taken), _own_axes(variable, scope)
        numbers = _pool_of(sum(name.startswith(f"{POOL}:") for name in taken))
        yield Trial(_as_value(make("table", data=((which, *axes), numbers)), axes), (which,))
    else:
        raise Unsupported(f"{variable} ranges over too many values to try")


def quantifier(compiler: Compiler, term: Term, scope: Scope) -> Node:
    family = term.args[0]
    return _quantified(compiler, term.op == "forall", family.data, family.args[0], scope)


def _quantified(
    compiler: Compiler, universal: bool, variables: Sequence[Variable], body: Term, scope: Scope
) -> Node:
    if not variables:
        return compiler.node(body, scope)
    variable, rest = variables[0], variables[1:]
    if variable not in body.free:
        return _quantified(compiler, universal, rest, body, scope)
    taken = Scope({v: x for v, x in scope.values.items() if v not in variables}).taken(body)

    def truth(value: Value) -> Node:
        return _quantified(compiler, universal, rest, body, scope.binding([variable], [value]))

    def tried(trial: Trial) -> Node:
        return reduced("all" if universal else "any", truth(trial.value), trial.axes)

    if (everything := _all_values(variable, scope, taken)) is not None:
        return tried(everything)
    trials = list(_some_values(compiler, variable, scope, taken))
    if not universal and value_sort(variable.sort) == REAL:
        with suppress(Unsupported):
            axes = _own_axes(variable, scope)
            overs, probe = [str(a.over) for a in axes], fresh_name("probe.", taken)
            found = solve(compiler, truth, _as_value(ZERO, axes), overs, probe)
            if found is not None and found.is_complete:
                return truth(found.value)
            trials.extend([Trial(found.value)] if found else [])
    result = (conjunction if universal else disjunction)(map(tried, trials))
    if variable.sort == TIME and _is_periodic(truth, taken):
        fits = make("le", size(CLOCK), constant(TIMES))
        rest_agrees = disjunction([fits, UNKNOWN])
        return (
            make("and", result, rest_agrees)
            if universal
            else make("or", result, make("not", rest_agrees))
        )
    if universal:
        return make("sampled", result)
    return disjunction([result, UNKNOWN])


def _is_periodic(truth: Callable[[Value], Node], taken: frozenset[str]) -> bool:
    """Whether a statement about a time depends only on where the free sequences are by then."""
    symbol = fresh_name("t.", taken)
    try:
        node = truth(Time.of(symbol))
    except Unsupported:
        return False
    entries = [each for each in node.axes if symbol in each.names]
    return bool(entries) and all(
        each.chain == CLOCK and (symbol, 1) in each.time.terms and each.time.constant >= 0
        for each in entries
    )


def extremum(compiler: Compiler, term: Term, scope: Scope) -> Node:
    condition, objective = term.args
    op, taken = "max" if term.op == "sup" else "min", scope.taken(term)
    variable = objective.data[0]
    if len(objective.data) == 1 and _is_attained_at_a_vertex(compiler, term, scope):
        trial = _vertices(variable, scope, taken)
        body = compiler(objective.args[0], scope.binding([variable], [trial.value]))
        return reduced(op, body, trial.axes)
    choices: list[list[Trial]] = [[]]
    exact = True
    for each in objective.data:
        everything = _all_values(each, scope, taken)
        exact = exact and everything is not None
        trials = (
            [everything] if everything else list(_promising(compiler, each, term, scope, taken))
        )
        taken = taken.union(*(trial.axes for trial in trials))
        choices = [[*chosen, trial] for chosen in choices for trial in trials]
    sign = ONE if op == "max" else constant(-1)
    best = []
    for chosen in choices:
        values, axes = [t.value for t in chosen], [a for t in chosen for a in t.axes]
        allowed, value = (compiler(f.args[0], scope.binding(f.data, values)) for f in term.args)
        best.append(
            reduced("max", make("allowed", make("mul", sign, value), allowed, data=exact), axes)
        )
    result = best[0]
    for other in best[1:]:
        result = make("larger", result, other)
    result = make("mul", sign, result)
    return result if exact else make("approximate", result)


def _is_over_distributions(condition: Term) -> bool:
    variable = condition.data[0]
    domain = domain_of(variable.sort)
    if (
        not domain
        or value_sort(variable.sort) != REAL
        or not all(isinstance(s, IndexSet) for s in domain)
    ):
        return False
    return alpha(condition.args[0]) is alpha(Is("distribution", var(variable)))


def _is_attained_at_a_vertex(compiler: Compiler, term: Term, scope: Scope) -> bool:
    condition, objective = term.args
    variable, body = objective.data[0], objective.args[0]
    if not _is_over_distributions(condition):
        return False
    if body.op == "defined" and body.data in _RETURNS and head_of(body.args[0]) == variable:
        return all(variable not in arg.free for arg in body.args[1:])
    axes, probe = _own_axes(variable, scope), fresh_name("probe.", scope.taken(term))
    moved, _ = nudged(Table(ZERO, axes), probe, [str(each.over) for each in axes])
    return degree(compiler(body, scope.binding([variable], [moved])), probe) <= 1


def _promising(
    compiler: Compiler, variable: Variable, term: Term, scope: Scope, taken: frozenset[str]
) -> Iterator[Trial]:
    """Values at which a supremum may be attained."""
    condition, objective = term.args
    yield from _some_values(compiler, variable, scope, taken)
    if len(objective.data) > 1 or value_sort(variable.sort) != REAL:
        return
    if _is_over_distributions(condition):
        yield _vertices(variable, scope, taken)
        return
    own, outer = _own_axes(variable, scope), fresh_name("probe.", taken)
    overs, inner = [str(each.over) for each in own], fresh_name("probe.", taken | {outer})

    def is_stationary(point: Value) -> Node:
        moved, axes = nudged(point, inner, overs)
        slope = differentiate(
            compiler(objective.args[0], scope.binding([variable], [moved])), inner
        )
        return reduced("all", make("eq", slope, ZERO), axes)

    with suppress(Unsupported):
        if found := solve(compiler, is_stationary, _as_value(ONE, own), overs, outer):
            yield Trial(found.value)
