"""Solve the equations in a statement for one number or table, by Newton's method.

The steps are part of the graph. So in exact arithmetic they solve linear equations exactly, and
piecewise linear ones too once they have found the right piece.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from .axes import Axis, axis
from .derivatives import degree, value_and_slope
from .families import Family, Table, Value, nudged
from .graph import ONE, ZERO, Node, dot, index, make, mul, rebuilt, renamed, square, sub, total

if TYPE_CHECKING:
    from .compiler import Compiler

LINEAR_STEPS = 2  # The second removes the first's rounding.
STEPS = 6


class Solution(NamedTuple):
    """`is_complete`: the statement is nothing but linear equations, so no other value can do."""

    value: Value
    is_complete: bool


def residuals(truth: Node, weight: Node = ONE) -> Iterator[Node]:
    """Tables that are 0 wherever the equations in a statement apply and hold."""
    if truth.op in ("and", "all", "sampled"):
        for part in truth.args:
            yield from residuals(part, weight)
    elif truth.op == "or":
        yield from residuals(
            truth.args[1], mul(weight, make("indicator", make("not", truth.args[0])))
        )
    elif truth.op == "eq":
        yield sub(*truth.args) if weight is ONE else dot(weight, sub(*truth.args), absorbing=1)
    elif truth.op == "at":
        yield from (
            mul(weight, rebuilt(truth, [x, *truth.args[1:]])) for x in residuals(truth.args[0])
        )


def _residuals(
    truth: Node, probe: str, over: tuple[Axis, ...] = (), weight: Node = ONE
) -> Iterator[tuple[Node, tuple[Axis, ...]] | None]:
    """Each equation's two sides subtracted, with its own indices; None for any other part."""
    if probe not in truth.probes:
        return
    if truth.op == "and":
        for part in truth.args:
            yield from _residuals(part, probe, over, weight)
    elif truth.op == "all":
        yield from _residuals(truth.args[0], probe, (*over, *truth.data[0]), weight)
    elif truth.op == "at" and all(each.op == "axis" for each in truth.args[1:]):
        names = {old: new.axes[0] for old, new in zip(truth.data, truth.args[1:], strict=True)}
        for found in _residuals(truth.args[0], probe):
            if found is None or not set(found[1]).isdisjoint((*over, *names.values())):
                yield None
            else:
                yield dot(weight, renamed(found[0], names), absorbing=1), (*over, *found[1])
    elif truth.op == "or" and probe not in truth.args[0].probes:
        applies = dot(weight, make("indicator", make("not", truth.args[0])))
        yield from _residuals(truth.args[1], probe, over, applies)
    elif truth.op == "eq":
        residual = sub(*truth.args)
        yield residual if weight is ONE else dot(weight, residual, absorbing=1), over
    else:
        yield None


def solve(
    compiler: Compiler,
    statement: Callable[[Value], Node],
    start: Value,
    overs: Sequence[str],
    probe: str,
) -> Solution | None:
    """A value near `start` that meets the statement's equations, if they allow one."""
    point, steps, is_linear, is_complete = start, 0, True, True
    while steps < (LINEAR_STEPS if is_linear else STEPS):
        moved, axes = nudged(point, probe, overs)
        parts = list(_residuals(statement(moved), probe))
        equations = [part for part in parts if part is not None]
        is_linear = all(degree(residual, probe) <= 1 for residual, _ in equations)
        is_complete = is_linear and None not in parts
        if not equations:
            return None
        here = point(compiler, [index(a) for a in axes]) if isinstance(point, Family) else point
        after = sub(compiler.as_node(here), _step(equations, probe, axes))
        own = tuple(axis(over, f"in{n}") for n, over in enumerate(overs))
        point = Table(renamed(after, dict(zip(axes, own, strict=True))), own) if axes else after
        steps += 1
    return Solution(point, is_complete)


def _step(
    equations: list[tuple[Node, tuple[Axis, ...]]], probe: str, axes: tuple[Axis, ...]
) -> Node:
    """(JᵀJ)⁺Jᵀr: the shortest step that leaves the least squared residual."""
    twins = {each: axis(each.over, f"twin{n}") for n, each in enumerate(axes)}
    curvature, gradient = ZERO, ZERO
    for residual, over in equations:
        value, slope = value_and_slope(residual, probe)
        twin = renamed(slope, twins)
        curvature = total([curvature, dot(slope, twin, over)])
        gradient = total([gradient, dot(twin, value, over)])
    columns = tuple(twins.values())
    return dot(square("pinv", curvature, axes, columns), gradient, columns)
