"""Derivatives of a graph, which are graphs too, so that they nest and can be run exactly.

A `nudge` node is its first argument, moved an infinitesimal step along its second. Its `data`,
the probe, names the step. At a kink the derivative is undefined.
"""

from __future__ import annotations

from collections.abc import Iterator

from .axes import Unsupported, axis
from .graph import (
    ONE,
    ZERO,
    Node,
    add,
    constant,
    div,
    dot,
    make,
    mul,
    rebuilt,
    reduced,
    renamed,
    square,
    sub,
    total,
    whole_power,
)

NONLINEAR = 99


def nudge(value: Node, direction: Node, probe: str) -> Node:
    return make("nudge", value, direction, data=probe)


def _moved(root: Node, probe: str) -> Iterator[Node]:
    """The nodes that depend on a probe, each after its arguments."""
    seen, stack = set(), [(root, False)]
    while stack:
        node, ready = stack.pop()
        if ready:
            yield node
        elif probe in node.probes and node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack.extend((arg, False) for arg in node.args)


def value_and_slope(root: Node, probe: str) -> tuple[Node, Node]:
    """The node without the probe's step, and its rate of change along that step."""
    values: dict[Node, Node] = {}
    slopes: dict[Node, Node] = {}
    for node in _moved(root, probe):
        args = [values.get(arg, arg) for arg in node.args]
        if node.op == "nudge" and node.data == probe:
            values[node], slopes[node] = args
        else:
            values[node] = rebuilt(node, args)
            slopes[node] = _slope(
                node, values[node], args, [slopes.get(a, ZERO) for a in node.args]
            )
    return values.get(root, root), slopes.get(root, ZERO)


def differentiate(root: Node, probe: str) -> Node:
    value, slope = value_and_slope(root, probe)
    return make("provided", slope, value)


def degree(root: Node, probe: str, piecewise: bool = False) -> int:
    """A bound on the degree of a node as a polynomial in what a probe moves."""
    linear = {"add", "sub", "neg", "sum", "at", "provided", "nudge"}
    linear |= {"abs", "max", "min"} if piecewise else set()
    found: dict[Node, int] = {}
    for node in _moved(root, probe):
        degrees = [found.get(arg, 0) for arg in node.args]
        if node.op == "nudge" and node.data == probe:
            found[node] = 1
        elif node.op == "provided" or (node.op == "div" and not degrees[1]):
            found[node] = degrees[0]
        elif node.op in linear:
            found[node] = max(degrees)
        elif node.op in ("mul", "dot"):
            found[node] = sum(degrees)
        else:
            found[node] = node.data * degrees[0] if node.op == "whole_power" else NONLINEAR
    return found.get(root, 0)


def _times(slope: Node, factor: Node) -> Node:
    return ZERO if slope is ZERO else mul(slope, factor)


def _slope(node: Node, value: Node, args: list[Node], slopes: list[Node]) -> Node:
    x, y, dx, dy = args[0], args[-1], slopes[0], slopes[-1]
    match node.op:
        case "add":
            return add(dx, dy)
        case "sub":
            return sub(dx, dy)
        case "neg" | "sum" | "at" | "provided" | "approximate":
            return rebuilt(node, [dx, *args[1:]])
        case "nudge":
            return dx
        case "mul":
            return add(_times(dx, y), _times(dy, x))
        case "dot":
            pairs = [pair for pair in ((dx, y), (x, dy)) if ZERO not in pair]
            return total(rebuilt(node, pair) for pair in pairs)
        case "div":
            return div(sub(dx, _times(dy, value)), y)
        case "whole_power":
            lower = whole_power(x, node.data - 1) if node.data else ZERO
            return _times(dx, mul(constant(node.data), lower))
        case "pow":
            return mul(value, add(_times(dx, div(y, x)), _times(dy, make("log", x))))
        case "exp":
            return mul(dx, value)
        case "log":
            return div(dx, x)
        case "sqrt":
            return div(dx, add(value, value))
        case "abs":
            return dot(dx, div(x, value), absorbing=1)
        case "relative_entropy":
            through_x = dot(dx, add(make("log", div(x, y)), ONE), absorbing=1)
            return sub(through_x, dot(x, div(dy, y), absorbing=1))
        case "max" | "min":
            return _slope_of_extreme(node, value, x, dx)
        case "star" | "inverse":
            return _slope_of_inverse(node, value, dx)
        case "pinv":
            axes, half = node.data
            if [a.over for a in axes[:half]] == [a.over for a in axes[half:]]:
                rows, columns = axes[:half], axes[half:]
                inverse = _slope_of_inverse(node, square("inverse", x, rows, columns), dx)
                return renamed(inverse, dict(zip(axes, (*columns, *rows), strict=True)))
        case "eq" | "ne" | "le" | "lt":
            return div(ZERO, sub(x, y))  # A comparison is constant, except where it changes.
        case "indicator" | "not" | "and" | "or":
            return total(slopes)
        case "all" | "any":
            return reduced("sum", dx, node.data[0])
    raise Unsupported(f"the derivative of {node.op} cannot be evaluated")


def _slope_of_extreme(node: Node, value: Node, x: Node, dx: Node) -> Node:
    """The slope that all the entries which attain the extreme share, if they do share one."""
    over = node.data[0]
    attains = make("indicator", make("eq", x, value))
    mean = div(dot(attains, dx, over, 1), reduced("sum", attains, over))
    shared = reduced("all", make("or", make("ne", x, value), make("eq", dx, mean)), over)
    return div(mean, make("indicator", shared))


def _slope_of_inverse(node: Node, inverse: Node, dx: Node) -> Node:
    axes, half = node.data
    rows, columns = axes[:half], axes[half:]
    inner = [axis(each.over, f"via{n}") for n, each in enumerate(rows)]

    def times(left: Node, right: Node) -> Node:
        left = renamed(left, dict(zip(columns, inner, strict=True)))
        return dot(left, renamed(right, dict(zip(rows, inner, strict=True))), inner, 2)

    slope = times(times(inverse, dx), inverse)
    return slope if node.op == "star" else make("neg", slope)
