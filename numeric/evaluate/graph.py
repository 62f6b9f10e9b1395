"""A graph of operations on tables with named axes. Equal nodes are one object.

A node is *open* while it holds a series, an expectation or a power at an unknown time.
`closed_form` turns an open node into one that `machine` can run.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any
from weakref import WeakValueDictionary

from .axes import Axis, Over, axis, matrix_axes

NOTHING: frozenset[Any] = frozenset()
# The first entry of these operations' `data` is the axes that they remove.
REDUCTIONS = frozenset(("sum", "dot", "max", "min", "argmax", "all", "any"))
# The first entry of these operations' `data` is the axes that they are certain to have.
_SOURCES = frozenset(("input", "axis", "table", "map", "tick", "star", "inverse", "pinv"))
# The `data` of these starts with the name that they bind, or None, and the times that they use.
_OPEN = frozenset(("series", "product", "expect", "derivative", "power", "time", "when"))
_PARTIAL = frozenset(("log", "sqrt", "pow", "inverse", "relative_entropy", "undefined"))
_NODES: WeakValueDictionary[tuple[Any, ...], Node] = WeakValueDictionary()


class Node:
    """An operation, its free `axes` in order, and what its value depends on.

    `pending` is None for a closed node, and else the time symbols and paths that are free in it.
    A `partial` node may be undefined for another reason than a series that diverges.
    """

    __slots__ = (
        "__weakref__",
        "args",
        "axes",
        "data",
        "inputs",
        "op",
        "partial",
        "pending",
        "probes",
    )
    op: str
    args: tuple[Node, ...]
    data: Any
    axes: tuple[Axis, ...]
    inputs: frozenset[Any]
    probes: frozenset[str]
    pending: frozenset[str] | None
    partial: bool

    @property
    def names(self) -> frozenset[str]:
        """The time symbols and paths that the value depends on."""
        return (self.pending or NOTHING).union(*(each.names for each in self.axes))

    @property
    def uses(self) -> frozenset[str]:
        """Every name that a binder around this node must avoid."""
        return self.names.union(self.axes, self.probes)

    def __repr__(self) -> str:
        return f"<{self.op} {self.data} over {', '.join(self.axes)}>"


def make(op: str, *args: Node, data: Any = None) -> Node:
    key = (op, args, data)
    node = _NODES.get(key)
    if node is None:
        node = _NODES[key] = _new(op, args, data)
    return node


def _new(op: str, args: tuple[Node, ...], data: Any) -> Node:
    node = Node()
    node.op, node.args, node.data = op, args, data
    axes: set[Axis] = set()
    inputs, probes, is_open = NOTHING, NOTHING, op in _OPEN
    for arg in args:
        axes.update(arg.axes)
        inputs, probes = inputs | arg.inputs, probes | arg.probes
        is_open = is_open or arg.pending is not None
    if op in REDUCTIONS:
        axes.difference_update(data[0])
    elif op in _SOURCES:
        axes.update(data[0])
    elif op == "at":
        axes = set(args[0].axes).difference(data).union(*(index.axes for index in args[1:]))
    node.pending = NOTHING.union(*(arg.names for arg in args)) if is_open else None
    if op in _OPEN:
        bound, times, hidden, shown = data[:4]
        axes = {each for each in axes if bound not in each.names}.difference(hidden).union(shown)
        node.pending = (node.pending or NOTHING).union(*(t.symbols for t in times)) - {bound}
        probes -= {bound}
    node.axes = tuple(sorted(axes))
    node.partial = (
        op in _PARTIAL
        or (op == "div" and not (args[1].op == "constant" and args[1].data))
        or (op == "position" and data < 0)
        or any(arg.partial for arg in args)
    )
    node.inputs = inputs | {data[1]} if op == "input" else inputs
    node.probes = probes | {data} if op == "nudge" else probes
    return node


def open_node(
    op: str,
    *args: Node,
    binds: str | None = None,
    times: Sequence[Any] = (),
    hides: Sequence[Axis] = (),
    shows: Sequence[Axis] = (),
) -> Node:
    return make(op, *args, data=(binds, tuple(times), tuple(hides), tuple(shows)))


def rebuilt(node: Node, args: Sequence[Node]) -> Node:
    """The same operation on other arguments."""
    if node.op == "at":
        return at(args[0], dict(zip(node.data, args[1:], strict=True)))
    return make(node.op, *args, data=node.data)


def constant(value: Fraction | int) -> Node:
    return make("constant", data=Fraction(value))


ZERO, ONE, UNDEFINED = constant(0), constant(1), make("undefined")
TRUE, FALSE, UNKNOWN = (make("truth", data=value) for value in (True, False, None))


def index(over: Axis) -> Node:
    """The index that runs along an axis."""
    return make("axis", data=((over,),))


def at(table: Node, indices: Mapping[Axis, Node]) -> Node:
    """A table with some axes fixed by indices, all at once."""
    moved = [a for a in table.axes if a in indices and indices[a] is not index(a)]
    if not moved:
        return table
    if table.op == "axis":
        return indices[moved[0]]
    if table.op == "at":
        inner = {a: at(each, indices) for a, each in zip(table.data, table.args[1:], strict=True)}
        return at(table.args[0], {**indices, **inner})
    if table.op == "indicator" and table.args[0].op == "same":
        return delta(*(at(side, indices) for side in table.args[0].args))
    return make("at", table, *(indices[a] for a in moved), data=tuple(moved))


def renamed(table: Node, axes: Mapping[Axis, Axis]) -> Node:
    return at(table, {old: index(axes[old]) for old in table.axes if old in axes})


def add(x: Node, y: Node) -> Node:
    return y if x is ZERO else x if y is ZERO else make("add", x, y)


def sub(x: Node, y: Node) -> Node:
    return x if y is ZERO else make("sub", x, y)


def mul(x: Node, y: Node) -> Node:
    return y if x is ONE else x if y is ONE else make("mul", x, y)


def div(x: Node, y: Node) -> Node:
    return x if y is ONE else make("div", x, y)


def total(parts: Iterable[Node]) -> Node:
    return reduce(add, parts, ZERO)


def product(parts: Iterable[Node]) -> Node:
    return reduce(mul, parts, ONE)


def dot(x: Node, y: Node, over: Sequence[Axis] = (), absorbing: int = 0) -> Node:
    """Σ x·y. A zero among the first `absorbing` factors makes its term 0, defined or not."""
    return make("dot", x, y, data=(tuple(over), absorbing))


def reduced(op: str, body: Node, over: Sequence[Axis]) -> Node:
    if not over:
        return body
    if op == "sum" and body.op == "mul":
        return dot(body.args[0], body.args[1], over)
    return make(op, body, data=(tuple(over),))


def size(over: Over) -> Node:
    return make("size", data=over)


def delta(first: Node, second: Node) -> Node:
    """1 where two indices are equal, and 0 elsewhere."""
    return make("indicator", make("same", first, second))


def conjunction(parts: Iterable[Node]) -> Node:
    return reduce(lambda x, y: y if x is TRUE else make("and", x, y), parts, TRUE)


def disjunction(parts: Iterable[Node]) -> Node:
    return reduce(lambda x, y: y if x is FALSE else make("or", x, y), parts, FALSE)


def whole_power(base: Node, exponent: int) -> Node:
    if exponent < 0:
        return div(ONE, whole_power(base, -exponent))
    return base if exponent == 1 else make("whole_power", base, data=exponent)


def matrix_power(matrix: Node, over: Over, exponent: int) -> Node:
    """A power of a matrix that lies along `matrix_axes`."""
    rows, columns = matrix_axes(over)
    if exponent <= 1:
        return matrix if exponent else delta(index(rows), index(columns))
    inner = axis(over, "via")
    left = renamed(matrix_power(matrix, over, exponent // 2), {columns: inner})
    right = matrix_power(matrix, over, exponent - exponent // 2)
    return dot(left, renamed(right, {rows: inner}), (inner,), 2)


def square(op: str, matrix: Node, rows: Sequence[Axis], columns: Sequence[Axis]) -> Node:
    """An operation from matrices to matrices. A pseudo-inverse comes out transposed."""
    return make(op, matrix, data=((*rows, *columns), len(rows)))


def walk(*roots: Node) -> Iterator[Node]:
    """Each node once, after its arguments."""
    seen: set[Node] = set()
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        node, ready = stack.pop()
        if ready:
            yield node
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack.extend((arg, False) for arg in node.args)
