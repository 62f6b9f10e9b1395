"""Compile quantifiers.

Over a finite set or a bounded range of times they are exact. Otherwise they try some values, so a
universal statement can fail for certain but only seem to hold, and an existence the other way.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from derive.sorts import REAL, TIME, Variable, value_sort
from derive.terms import Term, head_of

from .axes import CLOCK, Time, Unsupported, fresh_name
from .equations import solve
from .families import Scope, Value
from .graph import ONE, UNKNOWN, ZERO, Node, conjunction, constant, disjunction, make, reduced, size
from .limits import RECURSION_STEPS
from .trials import TIMES, Trial, all_values, as_value, own_axes, some_values

if TYPE_CHECKING:
    from .compiler import Compiler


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

    def premise(value: Value) -> Node:
        return compiler.node(body.args[0], scope.binding([variable], [value]))

    def tried(trial: Trial) -> Node:
        return reduced("all" if universal else "any", truth(trial.value), trial.axes)

    if (everything := all_values(variable, scope, taken)) is not None:
        return tried(everything)
    if variable.sort == TIME and (body.op == "implies" or not universal):
        guard = body.args[0] if universal else body
        parts = [part for part in _conjuncts(guard) if part.free.isdisjoint(rest)]
        lasts = [
            n for part in parts if (n := _last_time(compiler, variable, part, scope)) is not None
        ]
        if lasts:
            truths = (truth(Time(n)) for n in range(min(lasts) + 1))
            return (conjunction if universal else disjunction)(truths)
    trials = list(some_values(compiler, variable, scope, taken, body.free.difference(variables)))
    if value_sort(variable.sort) == REAL and (not universal or (body.op == "implies" and not rest)):
        with suppress(Unsupported):
            axes = own_axes(variable, scope)
            overs, probe = [str(a.over) for a in axes], fresh_name("probe.", taken)
            wanted, start = (premise, ONE) if universal else (truth, ZERO)
            found = solve(compiler, wanted, as_value(start, axes), overs, probe)
            if found is not None and found.is_complete and not universal:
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


def _conjuncts(statement: Term) -> Iterator[Term]:
    for part in statement.args if statement.op == "and" else ():
        yield from _conjuncts(part)
    yield statement


def _last_time(compiler: Compiler, time: Variable, guard: Term, scope: Scope) -> int | None:
    """The last time that a guard such as t < H allows, if it sets one."""
    if guard.op not in ("le", "lt", "ge", "gt"):
        return None
    small, large = guard.args if guard.op in ("le", "lt") else guard.args[::-1]
    if head_of(small) != time or large.sort != TIME or time in large.free:
        return None
    last = compiler.value(large, scope)
    if not isinstance(last, Time) or last.terms or last.constant > RECURSION_STEPS:
        return None
    return last.constant - (guard.op in ("lt", "gt"))
