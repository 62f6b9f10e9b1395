"""The values that a variable may take, as read from the simplest hypotheses."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from derive.sorts import REAL, TIME, IndexSet, Variable, domain_of, value_sort
from derive.standing import conditions
from derive.terms import Term, alpha, forall, head_of, var
from numeric.evaluate.floats import Array, Floats

MIRRORED = {"le": "ge", "lt": "gt", "ge": "le", "gt": "lt", "eq": "eq"}
_MATRIX_FACTS = ("symmetric", "semidefinite", "definite")


class Fact(NamedTuple):
    """A statement that holds for all values of the `bound` variables."""

    bound: tuple[Variable, ...]
    body: Term

    @property
    def term(self) -> Term:
        return forall(self.bound, self.body)

    def places(self, entry: Term) -> tuple[Variable, ...] | None:
        """The arguments of a free variable's entry, if they are distinct bound variables."""
        if entry.op != "var" or entry.data in self.bound:
            return None
        heads = tuple(v for arg in entry.args if (v := head_of(arg)) in self.bound and v)
        return heads if len(set(heads)) == len(entry.args) else None

    def readings(self) -> Iterator[tuple[str, Term, Term]]:
        """A comparison from left to right, then from right to left."""
        if self.body.op in MIRRORED:
            left, right = self.body.args
            yield self.body.op, left, right
            yield MIRRORED[self.body.op], right, left


def facts(statement: Term, bound: tuple[Variable, ...] = ()) -> Iterator[Fact]:
    """The parts of a statement that must all hold."""
    if statement.op == "and":
        for part in statement.args:
            yield from facts(part, bound)
    elif statement.op == "forall":
        family = statement.args[0]
        outer = tuple(v for v in bound if v not in family.data)
        yield from facts(family.args[0], (*outer, *family.data))
    else:
        yield Fact(tuple(v for v in bound if v in statement.free), statement)


class End(NamedTuple):
    value: Fraction
    is_open: bool


@dataclass(frozen=True)
class Domain:
    """Bounds on each entry. The entries along the last `summed` indices add up to 1."""

    low: End | None = None
    high: End | None = None
    summed: int = 0
    symmetric: bool = False
    semidefinite: bool = False
    definite: bool = False

    @property
    def rows(self) -> tuple[int, ...]:
        """The dimensions of a batch of tables along which the entries add up to 1."""
        return tuple(range(-1 - self.summed, -1))

    @property
    def is_nonnegative(self) -> bool:
        return self.low is not None and self.low.value >= 0

    @property
    def is_form(self) -> bool:
        return self.semidefinite or self.definite

    @property
    def is_easy(self) -> bool:
        """Whether `project` always ends inside the domain."""
        low, high = self.low, self.high
        if self.summed:
            return not (high or self.symmetric or self.is_form or (low and low.value))
        return not self.is_form and not (low and high and low.value >= high.value)

    def bounded(self, relation: str, value: Fraction) -> Domain:
        end = End(value, relation in ("lt", "gt"))
        if relation in ("ge", "gt"):
            return replace(self, low=max(end, self.low or end))
        high = min(end, self.high or end, key=lambda e: (e.value, not e.is_open))
        return replace(self, high=high)

    def project(self, table: Array) -> Array:
        """Floats moved into the domain, where that is easy."""
        low, high = self.low, self.high
        width = float(high.value - low.value) if low and high else 1.0
        if low:
            least = float(low.value)
            edge = least + 1e-6 * width if low.is_open else least
            table = np.where(table < edge, least + 0.01 * width * low.is_open, table)
        if high:
            most = float(high.value)
            edge = most - 5e-4 * width if high.is_open else most
            table = np.where(table > edge, most - 0.01 * width * high.is_open, table)
        if self.symmetric:
            table = (table + table.swapaxes(-2, -3)) / 2
        return self.normalised(table)

    def normalised(self, table: Array) -> Array:
        """A table, in any arithmetic, whose rows add up to 1 if they should."""
        if not self.summed:
            return table
        total = table.sum(self.rows, keepdims=True)
        if not self.is_nonnegative:
            table = table.copy()
            last: Any = (..., *[slice(-1, None)] * self.summed, slice(None))
            table[last] += 1 - total
            return table
        if not (total != 0).all():
            table = table + (total == 0).astype(int)
            total = table.sum(self.rows, keepdims=True)
        return table / total

    def contains(self, table: Array, arithmetic: Floats) -> Array:
        """For each case, whether its table certainly lies in the domain."""
        checks = [~arithmetic.is_undefined(table)]
        for end, side in ((self.low, 1), (self.high, -1)):
            if end:
                room = (table - arithmetic.number(end.value)) * side
                checks.append(room > 0 if end.is_open else room >= 0)
        if self.summed:
            checks.append(arithmetic.gap(table.sum(self.rows), arithmetic.array(1)) == 0)
        if self.symmetric:
            checks.append(table == table.swapaxes(-2, -3))
        if self.is_form:
            checks.extend(self._pivots(table + table.swapaxes(-2, -3), arithmetic))
        return np.logical_and.reduce([x.reshape(-1, x.shape[-1]).all(0) for x in checks])

    def _pivots(self, matrix: Array, arithmetic: Floats) -> Iterator[Array]:
        """Each pivot of an elimination is positive, or 0 along with its whole row."""
        zero = arithmetic.array(0)
        for k in range(matrix.shape[-2]):
            row, pivot = matrix[..., k, :, :], matrix[..., k, k, :]
            positive = arithmetic.gap(zero, pivot) > 0
            yield positive if self.definite else positive | (arithmetic.gap(zero, row) == 0).all(-2)
            scaled = row / np.where(positive, pivot, arithmetic.number(1))[..., None, :]
            matrix = matrix - scaled[..., :, None, :] * row[..., None, :, :]


def _constant(term: Term) -> Fraction | None:
    if term.op == "num":
        return term.data
    values = [_constant(arg) for arg in term.args] if term.op in ("neg", "div") else [None]
    match values:
        case [Fraction() as x]:
            return -x
        case [Fraction() as x, Fraction() as y] if y:
            return x / y
    return None


@cache
def _matrix_facts(variable: Variable) -> dict[Term, str]:
    domain = domain_of(variable.sort)
    finite = all(isinstance(sort, IndexSet) for sort in domain)
    if (
        len(domain) < 2
        or domain[-1] != domain[-2]
        or not finite
        or value_sort(variable.sort) != REAL
    ):
        return {}
    wanted = conditions("positive definite", var(variable))
    return dict(zip(map(alpha, wanted), _MATRIX_FACTS, strict=True))


def restriction(fact: Fact, domains: dict[Variable, Domain]) -> tuple[Variable, Domain] | None:
    """The variable and its narrower domain, if that is all that a fact says."""
    free = fact.body.free.difference(fact.bound)
    if len(free) != 1 or not free <= domains.keys():
        return None
    (variable,) = free
    domain = domains[variable]
    for relation, left, right in fact.readings():
        if (value := _constant(right)) is None or value_sort(variable.sort) not in (REAL, TIME):
            continue
        if relation == "eq":
            if value == 1 and not domain.summed and (count := _summed(fact, left)):
                return variable, replace(domain, summed=count)
        elif fact.places(left) is not None:
            return variable, domain.bounded(relation, value)
        elif (
            left.op == "abs" and relation in ("le", "lt") and fact.places(left.args[0]) is not None
        ):
            return variable, domain.bounded(relation, value).bounded(MIRRORED[relation], -value)
    if (known := _matrix_facts(variable)) and (name := known.get(alpha(fact.term))):
        return variable, replace(domain, **{name: True})  # type: ignore[arg-type]
    return None


def _summed(fact: Fact, total: Term) -> int:
    """How many of an entry's last indices a term sums over, if it does nothing else."""
    over: tuple[Variable, ...] = ()
    while total.op == "sum":
        over, total = (*over, *total.args[0].data), total.args[0].args[0]
    places = Fact((*fact.bound, *over), total).places(total)
    fits = places and total.sort == REAL and set(places[-len(over) :]) == set(over)
    return len(over) if fits and len(set(over)) == len(over) else 0
