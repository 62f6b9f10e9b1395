"""Sequences that are defined by recursion."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from derive.sorts import REAL, IndexSet, Variable
from derive.terms import Term

from .axes import Axis, Time, Unsupported, axis, fresh_axis, fresh_name, matrix_axes
from .closed_form import position
from .cones import never_negative
from .derivatives import degree, value_and_slope
from .families import Closure, Family, Scope, Table, nudged, uses
from .graph import UNDEFINED, ZERO, Node, add, delta, dot, index, open_node, renamed
from .limits import RECURSION_STEPS

if TYPE_CHECKING:
    from .compiler import Compiler

_NO_CLOSED_FORM = "a sequence that is defined by recursion has no closed form"


@dataclass(frozen=True)
class _Current(Family):
    """A sequence's entry at one time, as an unknown."""

    now: Time
    entry: Any

    def __call__(self, compiler: Compiler, args: Sequence[Any]) -> Node:
        if args[0] != self.now:
            raise Unsupported(_NO_CLOSED_FORM)
        return self.entry(compiler, args[1:]) if args[1:] else self.entry


@dataclass(frozen=True)
class Recurrence(Family):
    """A sequence whose entry at t + `order` is `rule`(t, ...). `first` gives the earlier ones."""

    variable: Variable
    rule: Term
    order: int
    first: Term

    def __call__(self, compiler: Compiler, args: Sequence[Any]) -> Node:
        time, *indices = args
        if self in compiler.unrolling and (
            time.terms or time.constant >= len(compiler.unrolled.get(self, ()))
        ):
            raise Unsupported("some sequences are defined in terms of each other's next entry")
        if time.constant < 0 and not time.terms:
            return position(-1) if isinstance(self.rule.args[0].sort, IndexSet) else UNDEFINED
        if time.constant > RECURSION_STEPS:
            raise Unsupported(f"a recursion is followed for more than {RECURSION_STEPS} steps")
        overs = [Scope({}).over(variable.sort) for variable in self.rule.data[1:]]
        axes = tuple(axis(over, n) for n, over in enumerate(overs))
        steps, outer = compiler.unrolled.setdefault(self, []), compiler.unrolling
        compiler.unrolling = outer | {self}
        try:
            if time.terms:
                return self._closed(compiler, time, indices, axes)
            for now in range(len(steps), time.constant + 1):
                term, then = (
                    (self.first, now) if now < self.order else (self.rule, now - self.order)
                )
                entry = Closure(term)(compiler, [Time(then), *map(index, axes)])
                steps.append(Table(compiler.as_node(entry), axes))
        finally:
            compiler.unrolling = outer
        return steps[time.constant](compiler, indices)

    def _closed(
        self, compiler: Compiler, time: Time, indices: list[Node], axes: tuple[Axis, ...]
    ) -> Node:
        """Mᵗx₀ + Σ Mᵏb over k < t, for a number or a vector with x(t + 1) = M x(t) + b."""
        is_simple = self.order == 1 and len(axes) <= 1 and self.rule.args[0].sort == REAL
        if not is_simple or not never_negative(time):
            raise Unsupported(_NO_CLOSED_FORM)
        now, probe, overs = Time.of("t.now"), "probe.step", [str(a.over) for a in axes]
        unknown, moved = nudged(Table(ZERO, axes) if axes else ZERO, probe, overs)
        rule = Closure(self.rule, frozenset([(self.variable, _Current(now, unknown))]))
        step = compiler.as_node(rule(compiler, [now, *map(index, axes)]))
        if step.pending is not None or step.names or degree(step, probe) > 1:
            raise Unsupported(_NO_CLOSED_FORM)
        constant, matrix = value_and_slope(step, probe)
        start = compiler.as_node(Closure(self.first)(compiler, [Time(0), *map(index, axes)]))
        taken = uses([time, *indices])
        symbol = fresh_name("t.", taken)

        def applied(exponent: Time, vector: Node) -> Node:
            if not axes:
                return dot(open_node("power", matrix, times=[exponent]), vector)
            sides, row = matrix_axes(overs[0]), fresh_axis(overs[0], taken)
            column = fresh_axis(overs[0], taken | {row})
            square = renamed(matrix, dict(zip((*axes, *moved), sides, strict=True)))
            power = open_node("power", square, times=[exponent], hides=sides, shows=(row, column))
            entries = dot(power, renamed(vector, {axes[0]: column}), [column])
            return dot(delta(index(row), indices[0]), entries, [row], 1)

        earlier = time.minus(1).minus(Time.of(symbol))
        forced = open_node(
            "series", applied(Time.of(symbol), constant), binds=symbol, times=[earlier]
        )
        return add(applied(time, start), forced)
