"""Describe a confirmed case: its values, the part of the statement that fails, and the sides."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
from flint import arb, ctx

from derive.notation import is_running_index
from derive.signature import RELATIONS
from derive.sorts import PROP, REAL, TIME, IndexSet, Sort, Variable, domain_of, value_sort
from derive.standing import named_indices
from derive.terms import (
    Term,
    alpha,
    forall,
    fresh_copies,
    head_of,
    in_order,
    lam,
    subterms,
    unfold,
    var,
)
from numeric.evaluate import Unsupported
from numeric.evaluate.axes import CLOCK, Axis, Time
from numeric.evaluate.families import Scope
from numeric.evaluate.floats import Array
from numeric.evaluate.graph import index
from numeric.evaluate.machine import Run
from numeric.evaluate.scalars import PRECISION, written
from numeric.evaluate.trials import TIMES

from .constructions import is_table
from .evidence import Counterexample, Quantity
from .settings import Setting

_QUANTITIES, _ENTRIES, _FIRST_TIMES = 10, 36, 4


class _Reader:
    """Reads terms in one case, with some bound indices fixed at a `position`."""

    def __init__(self, setting: Setting, run: Run) -> None:
        self.problem, self.run = setting.problem, run
        self.compiler, self.scope = setting.program.compiler, setting.program.scope
        self.position: dict[Axis, int] = {}
        self.indices: dict[Variable, int] = {}

    def _opened(self, over: Sequence[Variable]) -> tuple[tuple[Axis, ...], Scope]:
        axes = self.compiler.fresh_axes(self.scope, over, self.position)
        return axes, self.scope.binding(over, map(index, axes))

    def table(self, term: Term, over: Sequence[Variable] = ()) -> Array:
        """A term's values along some finite indices."""
        axes, scope = self._opened(over)
        value = self.run.along(self.compiler(term, scope), (*self.position, *axes))
        place: Any = (*self.position.values(), ..., 0)
        return value[place]

    def failing(self, statement: Term) -> Term:
        """The smallest part of a false statement that is false. It fixes indices on the way."""
        if statement.op == "and":
            return self.failing(next(part for part in statement.args if self.table(part) < 0))
        if statement.op == "implies":
            return self.failing(statement.args[1])
        if statement.op == "forall":
            (variable, *rest), body = statement.args[0].data, statement.args[0].args[0]
            if self._fixed(variable, inner := forall(rest, body)):
                return self.failing(inner)
        return statement

    def _fixed(self, variable: Variable, statement: Term) -> bool:
        if isinstance(variable.sort, IndexSet):
            found = int(np.flatnonzero(self.table(statement, [variable]) < 0)[0])
            (own,), self.scope = self._opened([variable])
            self.position[own] = self.indices[variable] = found
            return True
        outer = self.scope
        for time in range(TIMES if variable.sort == TIME else 0):
            self.scope = outer.binding([variable], [Time(time)])
            if self.table(statement) < 0:
                self.indices[variable] = time
                return True
        self.scope = outer
        return False

    def family(self, variable: Variable, length: int) -> Array:
        """All the entries of a variable, for the first few times."""
        family, outer = var(variable), self.scope
        try:
            self.scope = Scope({v: x for v, x in outer.values.items() if v not in self.indices})
            entry, over = (family.args[0], family.data) if family.op == "lam" else (family, ())
            return self._entries(entry, over, length)
        finally:
            self.scope = outer

    def _entries(self, entry: Term, over: Sequence[Variable], length: int) -> Array:
        time = next((v for v in over if v.sort == TIME), None)
        if time is None:
            return self.table(entry, over)
        rest, slices = [v for v in over if v != time], []
        for now in range(length):
            self.scope = self.scope.binding([time], [Time(now)])
            slices.append(self._entries(entry, rest, length))
        return np.stack(slices, over.index(time))

    def quantities(self, relation: Term) -> Iterator[Quantity]:
        """The named quantities in a relation, after those that they are defined by."""
        known, seen = {*self.problem.variables, *self.indices}, set[Term]()
        named = [node for node in subterms(relation) if self._is_named(node)]
        inner: list[Term] = []
        for _ in range(2):
            bodies = (unfold(term) for term in inner or named if term.op == "defined")
            inner += [node for body in bodies for node in subterms(body) if self._is_named(node)]
        spare = max(0, _QUANTITIES - len(named))
        inner = [node for node in inner if node not in named]
        for terms, most in ((inner, spare), (named, _QUANTITIES)):
            yield from islice(filter(None, (self._quantity(t, known, seen) for t in terms)), most)

    def _is_named(self, term: Term) -> bool:
        if term.op == "var":
            return term.data in self.problem.built and bool(self.problem.built[term.data].note)
        return (
            term.op == "defined"
            and term.sort == REAL
            and term.data.name not in ("larger", "smaller")
        )

    def _quantity(self, term: Term, known: set[Variable], seen: set[Term]) -> Quantity | None:
        loose = term.free - set(self.problem.variables)
        order = dict.fromkeys(n.data for n in subterms(term) if n.op == "var" and n.data in loose)
        over = tuple(v for v in order if isinstance(v.sort, IndexSet))
        if not term.free <= known.union(over) or (key := alpha(lam(over, term))) in seen:
            return None
        seen.add(key)
        if term.op == "var" and over:
            family = lam(over, term)
            over = tuple(fresh_copies(named_indices(family), family.free))
            term = family(*map(var, over))
        if np.prod([self.run.sizes[str(v.sort)] for v in over]) <= _ENTRIES:
            with suppress(Unsupported):
                values = self.table(term, over)
                if not self.run.arithmetic.is_undefined(values).any():
                    return Quantity(term, over, _plain(values, term.sort))
        return None


def _plain(values: Array, sort: Sort) -> Any:
    if sort == PROP:
        return (values > 0).tolist()
    with ctx.workprec(PRECISION):
        entry = written if sort == REAL else int
        return np.asarray(np.frompyfunc(entry, 1, 1)(values)).tolist()


def describe(setting: Setting, run: Run, stored: bool = False) -> Counterexample:
    problem, reader = setting.problem, _Reader(setting, run)
    relation = reader.failing(forall(problem.indices, problem.statement))
    sides = [reader.table(side) for side in relation.args] if relation.op in RELATIONS else []
    lhs, rhs = [str(_plain(side, REAL)) for side in sides] or (None, None)
    names = _names([*problem.variables, *reader.indices])
    indices = {names[v]: n for v, n in reader.indices.items()}
    values, notes, variables = {}, {}, {}
    for variable in problem.variables:
        value, note = _value(reader, setting, variable)
        if is_running_index(variable):
            indices[names[variable]] = value
        else:
            values[names[variable]], variables[names[variable]] = value, variable
            notes.update({names[variable]: note} if note else {})
    return Counterexample(
        sizes={name: setting.sizes[name] for name in sorted(problem.sets, key=lambda n: n != "S")},
        values=values,
        variables=variables,
        indices=indices,
        relation=relation,
        lhs=lhs,
        rhs=rhs,
        exact=not any(isinstance(x, arb) for value in sides or run.known() for x in value.flat),
        quantities=tuple(reader.quantities(relation)),
        notes=notes,
        stored=stored,
    )


def _names(variables: Sequence[Variable]) -> dict[Variable, str]:
    names: dict[Variable, str] = {}
    for variable in dict.fromkeys(variables):
        name = variable.name
        while name in names.values():
            name += "'"
        names[variable] = name
    return names


def _value(reader: _Reader, setting: Setting, variable: Variable) -> tuple[Any, str]:
    """A variable's value, and how to read it."""
    run, built = reader.run, setting.problem.built.get(variable)
    sort, is_sequence = value_sort(variable.sort), TIME in domain_of(variable.sort)
    length, loop = setting.sizes[CLOCK], int(run.tables[CLOCK][0])
    repeats = (
        "the last entry repeats"
        if loop == length - 1
        else f"the entries from time {loop} on repeat"
    )
    if built and built.note:
        parts = {
            v.name.rpartition(".")[2]: _plain(run.tables[v][..., 0], REAL) for v in built.parts
        }
        return parts, built.note + f"; {repeats} for ever" * is_sequence
    if built and not is_table(variable):
        return "as defined", "the hypotheses define it"
    if built:
        note = "these are its first entries, and the hypotheses give the rest" * is_sequence
        return _plain(reader.family(variable, max(length, _FIRST_TIMES)), sort), note
    if variable.sort == TIME:
        return setting.times[list(setting.problem.times).index(variable)], ""
    return _plain(run.tables[variable][..., 0], sort), f"{repeats} for ever" * is_sequence


def undefined_part(setting: Setting, run: Run) -> Term | None:
    """The smallest number in the statement that has no value in a case."""
    reader, found = _Reader(setting, run), None
    known = set(setting.problem.variables)
    for term in islice(subterms(setting.problem.statement), 300):
        over = in_order(term.free - known)
        inside = found is None or term in set(subterms(found))
        finite = len(over) < 6 and all(isinstance(v.sort, IndexSet) for v in over)
        if inside and finite and term.sort == REAL and not head_of(term):
            with suppress(Unsupported):
                found = term if np.isnan(reader.table(term, over)).any() else found
    return found
