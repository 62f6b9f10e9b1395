"""Compile what depends on time: powers, sums and products over time, and means over paths."""

from __future__ import annotations

from typing import TYPE_CHECKING

from derive.sorts import TIME, value_sort
from derive.terms import Term

from .axes import Time, Unsupported, fresh_axis, fresh_name, matrix_axes
from .closed_form import closed_form
from .families import Path, Scope, varies_in_time
from .graph import (
    ONE,
    UNDEFINED,
    Node,
    add,
    at,
    delta,
    div,
    dot,
    index,
    make,
    matrix_power,
    mul,
    open_node,
    product,
    sub,
    total,
    whole_power,
)
from .limits import RANGE_TERMS
from .monomials import step_axes

if TYPE_CHECKING:
    from .compiler import Compiler

TERMS = 44  # Of a series with no closed form. A sum that has not settled by then is unknown.


def _closed_if_complete(compiler: Compiler, node: Node) -> Node:
    return node if node.pending or not compiler.closes else closed_form(node)


def power(compiler: Compiler, term: Term, scope: Scope) -> Node:
    base, exponent = term.args
    time = compiler.value(exponent, scope)
    if not isinstance(time, Time) or exponent.sort != TIME:
        return make(
            "pow", compiler(base, scope), compiler(exponent, scope), data=exponent.sort == TIME
        )
    if time.terms:
        return open_node("power", compiler(base, scope), times=[time])
    return whole_power(compiler.node(base, scope), time.constant)


def power_of_matrix(compiler: Compiler, term: Term, scope: Scope) -> Node:
    over, time = scope.over(term.args[2].sort), compiler.time(term.args[1], scope)
    sides = matrix_axes(over)
    matrix = compiler.table(term.args[0], scope, sides)
    ends = [compiler.node(end, scope) for end in term.args[2:]]
    if not time.terms:
        table = matrix_power(matrix, over, time.constant) if time.constant >= 0 else UNDEFINED
        return at(table, dict(zip(sides, ends, strict=True)))
    taken = scope.taken(term)
    row = fresh_axis(over, taken)
    column = fresh_axis(over, taken | {row})
    entry = open_node("power", matrix, times=[time], hides=sides, shows=(row, column))
    for own, end in zip((row, column), ends, strict=True):
        entry = dot(delta(index(own), end), entry, [own], 1)
    return entry


def indicator(compiler: Compiler, term: Term, scope: Scope) -> Node:
    return _indicator(compiler, term.args[0], scope)


def _indicator(compiler: Compiler, event: Term, scope: Scope) -> Node:
    """Under a series, a comparison of times becomes a constraint on the sum."""
    if varies_in_time(scope.taken(event)):
        if event.op == "and":
            return product(_indicator(compiler, part, scope) for part in event.args)
        if event.op == "not":
            return sub(ONE, _indicator(compiler, event.args[0], scope))
        if event.op in ("eq", "ne", "le", "lt", "ge", "gt"):
            x, y = (compiler.value(side, scope) for side in event.args)
            if isinstance(x, Time) and isinstance(y, Time) and (x.terms or y.terms):
                return _when(event.op, y.minus(x), x.minus(y))
    return make("indicator", compiler.node(event, scope))


def _when(relation: str, up: Time, down: Time) -> Node:
    if relation == "ne":
        return add(_when("lt", up, down), _when("gt", up, down))
    natural = {"le": [up], "lt": [up.minus(1)], "ge": [down], "gt": [down.minus(1)]}
    return open_node("when", times=natural.get(relation, [up, down]))


def _entry(compiler: Compiler, family: Term, scope: Scope, time: Time) -> Node:
    return compiler.node(family.args[0], scope.binding(family.data, [time]))


def over_range(compiler: Compiler, term: Term, scope: Scope) -> Node:
    family, first, last = term.args[0], *(compiler.time(end, scope) for end in term.args[1:])
    length = last.minus(first).plus(1)
    if not length.terms:
        if length.constant > RANGE_TERMS:
            raise Unsupported(f"a sum or product has more than {RANGE_TERMS:,} terms")
        entries = [_entry(compiler, family, scope, first.plus(n)) for n in range(length.constant)]
        return _balanced(term.op, entries)
    symbol = fresh_name("t.", scope.taken(term))
    now = Time.of(symbol)
    if term.op == "product":
        body = _entry(compiler, family, scope, now)
        return open_node("product", body, binds=symbol, times=[first, last.plus(1)])
    body = _entry(compiler, family, scope, first.plus(now))
    return open_node("series", body, binds=symbol, times=[length.minus(1).minus(now)])


def _balanced(op: str, entries: list[Node]) -> Node:
    """A sum or a product that is not nested deeply, however long it is."""
    if len(entries) <= 8:
        return product(entries) if op == "product" else total(entries)
    parts = (
        _balanced(op, half) for half in (entries[: len(entries) // 2], entries[len(entries) // 2 :])
    )
    return mul(*parts) if op == "product" else add(*parts)


def series(compiler: Compiler, term: Term, scope: Scope) -> Node:
    return sum_from(compiler, term.args[0], compiler.time(term.args[1], scope), scope)


def sum_from(compiler: Compiler, family: Term, first: Time, scope: Scope) -> Node:
    taken = scope.taken(family) | first.symbols
    symbol = fresh_name("t.", taken)
    try:
        body = _entry(compiler, family, scope, first.plus(Time.of(symbol)))
        return _closed_if_complete(compiler, open_node("series", body, binds=symbol))
    except Unsupported:
        if varies_in_time(taken):
            raise
    entries = [closed_form(_entry(compiler, family, scope, first.plus(n))) for n in range(TERMS)]
    partial = _balanced("sum", entries)
    settled = make("eq", partial, add(partial, total(make("abs", x) for x in entries[-6:])))
    return make("approximate", div(partial, make("indicator", settled)))


def expectation(compiler: Compiler, term: Term, scope: Scope) -> Node:
    function, policy, transition, origin, start, *action = term.args
    states, actions = (scope.over(value_sort(path.sort)) for path in function.data)
    name, first = fresh_name("path.", scope.taken(term)), compiler.time(origin, scope)
    paths = Path(states, name, first, False), Path(actions, name, first, True)
    step = step_axes(states, actions)
    law = [compiler.table(policy, scope, step[:2]), compiler.table(transition, scope, step)]
    if start.op == "lam":
        law.append(compiler.table(start, scope, step[:1]))
    else:
        law.append(delta(index(step[0]), compiler.node(start, scope)))
    law.extend(delta(index(step[1]), compiler.node(given, scope)) for given in action)
    body = compiler.node(function.args[0], scope.binding(function.data, paths))
    return _closed_if_complete(compiler, open_node("expect", body, *law, binds=name, hides=step))
