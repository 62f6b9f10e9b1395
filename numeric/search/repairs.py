"""Change a case's tables so that it meets a hypothesis, in any arithmetic.

A repair only makes good cases common. The hypothesis is still evaluated afterwards.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from derive.sorts import REAL, IndexSet, Variable, value_sort
from derive.terms import Term, forall, lam
from numeric.evaluate.axes import CLOCK, Axis
from numeric.evaluate.compiler import Compiler
from numeric.evaluate.equations import residuals
from numeric.evaluate.families import Scope
from numeric.evaluate.floats import Array
from numeric.evaluate.graph import Node
from numeric.evaluate.machine import Run, footprint

from .constructions import ANY
from .domains import Domain, Fact
from .limits import UNKNOWNS
from .problem import Problem
from .sampling import taken

_STEPS = 8


class Support(NamedTuple):
    """A table may be positive, or not 0, only where a condition holds, as a greedy policy is."""

    variable: Variable
    domain: Domain
    allowed: Node
    axes: tuple[Axis, ...]
    is_one_sided: bool

    def __call__(self, run: Run) -> Run:
        table, arithmetic = run.tables[self.variable], run.arithmetic
        allowed = ~(run.along(self.allowed, self.axes) < 0)
        kept = np.where(allowed | ((table < 0) & self.is_one_sided), table, arithmetic.number(0))
        if self.domain.summed:
            empty = ~(kept != 0).any(self.domain.rows, keepdims=True)
            kept = self.domain.normalised(np.where(empty & allowed, arithmetic.number(1), kept))
        return run.changed({self.variable: kept})


class Equations(NamedTuple):
    """Newton's method on some tables, with slopes from differences.

    So it is exact for linear equations, and for piecewise linear ones once it finds the piece.
    """

    unknowns: Mapping[Variable, Domain]
    residuals: Sequence[Node]
    footprint: Callable[[Mapping[str, int]], int]

    def __call__(self, run: Run) -> Run:
        exact = run.arithmetic.exact
        point = np.concatenate([_flat(run.tables[v]) for v in self.unknowns])
        cases, error = np.arange(point.shape[-1]), self._errors(run)
        before: Any = np.inf
        for step in range(_STEPS if len(point) <= UNKNOWNS else 0):
            sizes = np.abs(error.astype(float)).max(0)
            unsolved = sizes > (0 if exact else 1e-12)
            unsolved &= sizes < (before / 2 if step > 2 else np.inf)
            before = sizes[unsolved]
            if not unsolved.any():
                break
            cases, error = cases[unsolved], error[:, unsolved]
            width = run.arithmetic.number(Fraction(1, 2**20 if step else 1))
            moved = point[:, cases] - self._step(run, cases, point[:, cases], error, width)
            usable = ~run.arithmetic.is_undefined(moved).any(0)
            point[:, cases] = np.where(usable, moved, point[:, cases])
            error = self._errors(self._at(run, cases, point[:, cases]))
        tables = self._tables(run, point)
        if not exact:
            tables = {
                v: self.unknowns[v].project(x * (np.abs(x) > 1e-13)) for v, x in tables.items()
            }
        return run.changed(tables)

    def entries(self, sizes: Mapping[str, int], stored: Mapping[Variable, int]) -> int:
        """About how many numbers one step takes, for one case."""
        count = sum(stored[v] for v in self.unknowns)
        return count * (self.footprint(sizes) + sum(stored.values())) * (count <= UNKNOWNS)

    def _step(self, run: Run, cases: Array, point: Array, error: Array, width: Any) -> Array:
        size, arithmetic = len(point), run.arithmetic
        around = point[:, None] + np.eye(size, dtype=int)[:, :, None].astype(point.dtype) * width
        errors = self._errors(self._at(run, np.tile(cases, size), around.reshape(size, -1)))
        slopes = (errors.reshape(len(error), size, -1) - error[:, None]) * (1 / width)
        return arithmetic.least_squares(slopes.transpose(2, 0, 1), error.T).T

    def _tables(self, run: Run, point: Array) -> dict[Variable, Array]:
        shapes = [run.tables[v].shape[:-1] for v in self.unknowns]
        parts = np.split(point, np.cumsum([math.prod(shape) for shape in shapes])[:-1])
        return {v: x.reshape(*s, -1) for v, x, s in zip(self.unknowns, parts, shapes, strict=True)}

    def _at(self, run: Run, cases: Array, point: Array) -> Run:
        tables = {**taken(run.tables, cases), **self._tables(run, point)}
        return Run(run.sizes, tables, run.arithmetic)

    def _errors(self, run: Run) -> Array:
        count = run.tables[next(iter(self.unknowns))].shape[-1]
        parts = [run[node] for node in self.residuals]
        parts += [run.tables[v].sum(d.rows) - 1 for v, d in self.unknowns.items() if d.summed]
        return np.concatenate([np.broadcast_to(x, (len(x), count)) for x in map(_flat, parts)])


Repair = Support | Equations


def _flat(table: Array) -> Array:
    return table.reshape(-1, table.shape[-1])


def repairs(
    problem: Problem, wanted: Iterable[Fact], compiler: Compiler, scope: Scope
) -> list[Repair]:
    """Repairs towards some facts. Each equation frees one more table to be solved for."""
    found: list[Repair] = []
    unknowns: dict[Variable, Domain] = {}
    errors: list[Node] = []
    for fact in wanted:
        if support := _support(problem, fact, compiler, scope):
            found.append(support)
            continue
        for error in residuals(compiler(fact.term, scope)):
            options = [
                v for v in problem.tables if v in error.inputs and value_sort(v.sort) == REAL
            ]
            if options:
                written = _written(fact.body)
                chosen = min(options, key=lambda v: _rank(problem, v, error, written, unknowns))
                unknowns[chosen] = problem.tables[chosen]
                errors.append(error)
    return [*found, Equations(unknowns, errors, footprint(errors))] if errors else found


def _rank(
    problem: Problem,
    variable: Variable,
    error: Node,
    written: set[Variable],
    unknowns: Mapping[Variable, Domain],
) -> tuple[Any, ...]:
    """The best table to solve for has an entry for each equation, and no bounds."""
    own, needed = problem.axes_of(variable), [str(each.over) for each in error.axes]
    fits = sorted(name for name in own if name != CLOCK) == sorted(needed)
    is_free = problem.tables[variable] == ANY
    solves_for_itself = fits and variable in written
    return (
        not (solves_for_itself and (is_free or bool(own))),
        variable in unknowns,
        not is_free,
        not fits,
        variable not in written,
        len(own) < len(needed),
    )


def _written(term: Term) -> set[Variable]:
    """The variables that a term shows, as opposed to those implicit in its definitions."""
    found, pending = set(), [term]
    while pending:
        node = pending.pop()
        if node.op == "var":
            found.add(node.data)
        pending.extend(node.args[: len(node.args) - (node.op == "defined" and node.data.implicit)])
    return found


def _support(problem: Problem, fact: Fact, compiler: Compiler, scope: Scope) -> Support | None:
    if fact.body.op != "implies":
        return None
    premise, condition = fact.body.args
    if premise.op not in ("gt", "lt", "ne"):
        return None
    zero, entry = premise.args if premise.args[0].op == "num" else premise.args[::-1]
    places = fact.places(entry)
    if zero.op != "num" or zero.data or not places or entry.data not in problem.tables:
        return None
    domain = problem.tables[entry.data]
    if entry.sort != REAL or (domain.low and domain.low.is_open) or entry.data in condition.free:
        return None
    if not all(isinstance(v.sort, IndexSet) for v in places):
        return None
    rest = [v for v in fact.bound if v not in places]
    axes, (allowed,) = compiler.opened(scope, lam(places, forall(rest, condition)))
    return Support(
        entry.data, domain, allowed, axes, premise.op != "ne" and not domain.is_nonnegative
    )
