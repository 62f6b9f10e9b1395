"""Run a graph on a batch of cases, in any arithmetic.

A node's value is an array with one dimension for each of its axes, then one for the batch, which
may have length 1. An index is an integer, or −1 if it is undefined. A statement is a float:
positive if it holds, negative if it fails, and NaN if that is not known. In floating point its
size says how clear the outcome is.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from string import ascii_letters
from typing import Any

import numpy as np

from .axes import CLOCK, Axis, Maps, Over
from .floats import FLOATS, Array, Floats
from .graph import Node, walk

TIE = 1e-300  # How clearly a comparison holds or fails when its two sides tie.
_MOST_AXES = 30  # NumPy cannot take many more, even if each has length 1.
_GROWING = frozenset(("mul", "dot", "div"))
Axes = tuple[Axis, ...]


def size_of(over: Over, sizes: Mapping[str, int]) -> int:
    if isinstance(over, Maps):
        return size_of(over.values, sizes) ** math.prod(sizes[name] for name in over.domain)
    return over if isinstance(over, int) else sizes[over]


def footprint(nodes: Sequence[Node]) -> Callable[[Mapping[str, int]], int]:
    """A function from the sets' sizes to the number of entries computed for one case."""
    shapes: dict[tuple[Over, ...], int] = {}
    for node in walk(*nodes):
        if node.op not in ("at", "input"):
            axes = sorted({*node.axes, *(each for arg in node.args for each in arg.axes)})
            shape = tuple(each.over for each in axes)
            shapes[shape] = shapes.get(shape, 0) + 1
    if any(len(shape) > _MOST_AXES for shape in shapes):
        return lambda sizes: 2**_MOST_AXES
    return lambda sizes: sum(
        count * math.prod(size_of(over, sizes) for over in shape) for shape, count in shapes.items()
    )


@cache
def _arrangement(have: Axes, want: Axes) -> tuple[tuple[int, ...], tuple[Any, ...]]:
    order = (*(have.index(each) for each in want if each in have), len(have))
    return order, tuple(slice(None) if each in have else None for each in want)


def arranged(array: Array, have: Axes, want: Axes) -> Array:
    """A view along the wanted axes, of length 1 along those that the array lacks."""
    if have == want:
        return array
    order, widen = _arrangement(have, want)
    return array.transpose(order)[widen]


@cache
def _subscripts(result: Axes, *operands: Axes) -> str:
    letters = dict(zip(sorted({a for axes in operands for a in axes}), ascii_letters, strict=False))
    *parts, last = ("".join(letters[a] for a in axes) + "..." for axes in (*operands, result))
    return ",".join(parts) + "->" + last


class Run:
    """The values of nodes for one batch. Each node is computed once."""

    def __init__(
        self, sizes: Mapping[str, int], tables: Mapping[Any, Array], arithmetic: Floats = FLOATS
    ) -> None:
        self.sizes, self.tables, self.arithmetic = sizes, tables, arithmetic
        self._values: dict[Node, Array] = {}

    def changed(self, tables: Mapping[Any, Array]) -> Run:
        """A run with some tables replaced, which keeps the values that they do not affect."""
        other = Run(self.sizes, {**self.tables, **tables}, self.arithmetic)
        other._values = {n: v for n, v in self._values.items() if n.inputs.isdisjoint(tables)}
        return other

    def __getitem__(self, root: Node) -> Array:
        values, stack = self._values, [root]
        if root in values:
            return values[root]
        with self.arithmetic.context():
            while stack:
                node = stack[-1]
                missing = node.op != "limit" and [arg for arg in node.args if arg not in values]
                if missing:
                    stack.extend(missing)
                elif stack.pop() not in values:
                    value = _OPERATIONS[node.op](self, node)
                    values[node] = (
                        self.arithmetic.shortened(value) if node.op in _GROWING else value
                    )
        return values[root]

    def known(self) -> Collection[Array]:
        """The values computed so far."""
        return self._values.values()

    def shape(self, axes: Sequence[Axis]) -> tuple[int, ...]:
        return tuple([size_of(each.over, self.sizes) for each in axes])

    def along(self, node: Node, axes: Axes) -> Array:
        """A node's value along these axes, in this order, repeated along any that it lacks."""
        value = arranged(self[node], node.axes, axes)
        if len(axes) == len(node.axes):
            return value
        return np.broadcast_to(value, (*self.shape(axes), value.shape[-1]))

    def operands(self, node: Node) -> list[Array]:
        return [arranged(self._values[arg], arg.axes, node.axes) for arg in node.args]

    def flattened(self, node: Node) -> Array:
        """The argument of a reduction, with all the axes to be removed as its first dimension."""
        value = self.along(node.args[0], (*node.data[0], *node.axes))
        return value.reshape(-1, *value.shape[len(node.data[0]) :])

    def missing(self, value: Array) -> Any:
        """What marks an undefined entry in an array of this kind."""
        return (
            -1
            if value.dtype.kind == "i"
            else np.nan
            if value.dtype.kind == "f"
            else self.arithmetic.undefined
        )

    def scalar(self, value: Any) -> Array:
        return np.array([value], dtype=object if self.arithmetic.exact else float)


def _at(run: Run, node: Node) -> Array:
    table, *indices = node.args
    value, by_axis = run[table], dict(zip(node.data, indices, strict=True))
    if all(each.op == "axis" for each in indices):
        axes = tuple([by_axis[a].axes[0] if a in by_axis else a for a in table.axes])
        if len(axes) == len(node.axes):
            return arranged(value, axes, node.axes)
        return np.einsum(_subscripts(node.axes, axes), value)
    keys = [
        arranged(run[by_axis[a]], by_axis[a].axes, node.axes)
        if a in by_axis
        else arranged(np.arange(length)[:, None], (a,), node.axes)
        for a, length in zip(table.axes, value.shape, strict=False)
    ]
    result = value[(*keys, np.arange(value.shape[-1]))]
    for key in keys:
        if key.min() < 0:
            result = np.where(key < 0, run.missing(value), result)
    return result


def _absorbed(arithmetic: Floats, x: Array, y: Array, absorbing: int = 2) -> Array:
    vanishes = arithmetic.is_zero(x)
    if absorbing == 2:
        vanishes = vanishes | arithmetic.is_zero(y)
    return np.where(vanishes, arithmetic.number(0), x * y)


def _dot(run: Run, node: Node) -> Array:
    (x, y), (over, absorbing), arithmetic = node.args, node.data, run.arithmetic
    if not over:
        left, right = run.operands(node)
        result = left * right
    else:
        axes = (*x.axes, *(each for each in over if each not in x.axes and each not in y.axes))
        result = np.einsum(_subscripts(node.axes, axes, y.axes), run.along(x, axes), run[y])
    if absorbing and arithmetic.is_undefined(result).any():
        axes = (*over, *node.axes)
        terms = _absorbed(arithmetic, run.along(x, axes), run.along(y, axes), absorbing)
        return terms.sum(tuple(range(len(over)))) if over else terms
    return result


def _closure(arithmetic: Floats, matrix: Array) -> Array:
    """M + M² + ..., by allowing paths through one more row at a time."""
    careful = arithmetic.is_undefined(matrix).any()
    for k in range(len(matrix)):
        loops = arithmetic.geometric(matrix[k, k])
        careful = careful or arithmetic.is_undefined(loops).any()
        if careful:
            into = _absorbed(arithmetic, matrix[:, k, None], loops)
            matrix = matrix + _absorbed(arithmetic, into, matrix[k])
        else:
            matrix = matrix + matrix[:, k, None] * (loops * matrix[k])
    return matrix


def _star(arithmetic: Floats, matrix: Array) -> Array:
    """I + M + M² + ..., undefined in each entry for which the series of |M| diverges."""
    result = _closure(arithmetic, matrix)
    if arithmetic.exact or (matrix < 0).any():
        diverges = arithmetic.is_undefined(_closure(arithmetic, np.abs(matrix)))
        result = np.where(diverges, arithmetic.undefined, result)
    return result + arithmetic.array(np.eye(len(matrix), dtype=int))[:, :, None]


def _of_matrix(run: Run, node: Node) -> Array:
    sides, half = node.data
    axes = (*sides, *(each for each in node.axes if each not in sides))
    value = run.along(node.args[0], axes)
    rows, columns = math.prod(value.shape[:half]), math.prod(value.shape[half : len(sides)])
    matrix = value.reshape(rows, columns, -1)
    if node.op == "star":
        result = _star(run.arithmetic, matrix)
    elif node.op == "inverse":
        result = run.arithmetic.inverse(matrix.transpose(2, 0, 1)).transpose(1, 2, 0)
    else:
        result = run.arithmetic.pinv(matrix.transpose(2, 0, 1)).transpose(2, 1, 0)
    return arranged(np.ascontiguousarray(result).reshape(value.shape), axes, node.axes)


def _argmax(run: Run, node: Node) -> Array:
    value = run.flattened(node)
    gaps = run.arithmetic.gap(value, run.arithmetic.max(value, 0)[None])
    return np.where(np.isnan(gaps).any(0), -1, (gaps == 0).argmax(0))


def _comparison(run: Run, node: Node) -> Array:
    gap = run.arithmetic.gap(*run.operands(node))
    if node.op in ("le", "lt"):
        return np.where(gap == 0, TIE if node.op == "le" else -TIE, gap)
    equal = np.where(gap == 0, 1.0, -np.abs(gap))
    return equal if node.op == "eq" else -equal


def _same(run: Run, node: Node) -> Array:
    x, y = run.operands(node)
    return np.where((x < 0) | (y < 0), np.nan, np.where(x == y, 1.0, -1.0))


def _both(x: Array, y: Array) -> Array:
    least = np.fmin(x, y)
    return np.where(least < 0, least, np.minimum(x, y))


def every(truths: Array) -> Array:
    """The conjunction along the first dimension: false beats unknown, which beats true."""
    least = np.fmin.reduce(truths, 0)
    return np.where(least < 0, least, truths.min(0))


def _indicator(run: Run, node: Node) -> Array:
    truth, arithmetic = run[node.args[0]], run.arithmetic
    values = np.where(truth > 0, arithmetic.number(1), arithmetic.number(0))
    return np.where(np.isnan(truth), arithmetic.undefined, values)


def _provided(run: Run, node: Node) -> Array:
    value, other = run.operands(node)
    return np.where(run.arithmetic.is_undefined(other), run.missing(value), value)


def _allowed(run: Run, node: Node) -> Array:
    """A value where a condition holds, and −∞ elsewhere. If `data`, nothing may be unknown."""
    value, truth = run.operands(node)
    arithmetic = run.arithmetic
    if node.data:
        value = np.where(np.isnan(truth), arithmetic.undefined, value)
    left_out = truth < 0 if node.data else ~(truth > 0) | arithmetic.is_undefined(value)
    return np.where(left_out, arithmetic.array(-math.inf), value)


def _larger(run: Run, node: Node) -> Array:
    return run.arithmetic.max(np.stack(np.broadcast_arrays(*run.operands(node))), 0)


def _position(run: Run, node: Node) -> Array:
    loop, length, time = run[node.args[0]], run.sizes[CLOCK], node.data
    return loop + (time - loop) % (length - loop) if time >= length else np.array([max(time, -1)])


def _tick(run: Run, node: Node) -> Array:
    here = np.arange(run.sizes[CLOCK])[:, None]
    following = np.where(here + 1 < len(here), here + 1, run[node.args[0]])
    return run.arithmetic.array((following[:, None] == here).astype(int))


def _map(run: Run, node: Node) -> Array:
    """The value of each map at each point of its domain."""
    axes = node.data[0]
    count, *domain = run.shape(axes)
    base = size_of(axes[0].over.values, run.sizes)
    digits = np.arange(count)[:, None] // base ** np.arange(math.prod(domain)) % base
    return arranged(digits.reshape(count, *domain, 1), axes, node.axes)


def _table(run: Run, node: Node) -> Array:
    """Fixed numbers, given as they are or by a function of the table's shape."""
    axes, numbers = node.data
    values = numbers(run.shape(axes)) if callable(numbers) else numbers
    return arranged(run.arithmetic.array(values)[..., None], axes, node.axes)


def _approximate(run: Run, node: Node) -> Array:
    """A value that is good enough to test with, but not to refute with."""
    value = run[node.args[0]]
    return np.full_like(value, run.missing(value)) if run.arithmetic.rigorous else value


def _sampled(run: Run, node: Node) -> Array:
    """A universal statement that was tried only on some values: only a failure is certain."""
    truth = run[node.args[0]]
    return np.where(truth < 0, truth, np.nan) if run.arithmetic.rigorous else truth


def _entrywise(name: str) -> Callable[[Run, Node], Array]:
    def apply(run: Run, node: Node) -> Array:
        extra = () if node.data is None else (node.data,)
        return getattr(run.arithmetic, name)(*run.operands(node), *extra)

    return apply


_ENTRYWISE: Collection[str] = (
    "div",
    "exp",
    "log",
    "sqrt",
    "pow",
    "whole_power",
    "relative_entropy",
)
_OPERATIONS: dict[str, Callable[[Run, Node], Array]] = {
    "constant": lambda run, node: run.scalar(run.arithmetic.number(node.data)),
    "size": lambda run, node: run.scalar(run.arithmetic.number(size_of(node.data, run.sizes))),
    "undefined": lambda run, node: run.scalar(run.arithmetic.undefined),
    "truth": lambda run, node: np.array([{True: 1.0, False: -1.0, None: np.nan}[node.data]]),
    "input": lambda run, node: arranged(run.tables[node.data[1]], node.data[0], node.axes),
    "axis": lambda run, node: np.arange(run.shape(node.axes)[0])[:, None],
    "add": lambda run, node: np.add(*run.operands(node)),
    "sub": lambda run, node: np.subtract(*run.operands(node)),
    "mul": lambda run, node: np.multiply(*run.operands(node)),
    "neg": lambda run, node: -run[node.args[0]],
    "not": lambda run, node: -run[node.args[0]],
    "abs": lambda run, node: np.abs(run[node.args[0]]),
    "and": lambda run, node: _both(*run.operands(node)),
    "or": lambda run, node: -_both(*(-truth for truth in run.operands(node))),
    "all": lambda run, node: every(run.flattened(node)),
    "any": lambda run, node: -every(-run.flattened(node)),
    "sum": lambda run, node: run.flattened(node).sum(0),
    "max": lambda run, node: run.arithmetic.max(run.flattened(node), 0),
    "min": lambda run, node: -run.arithmetic.max(-run.flattened(node), 0),
    **dict.fromkeys(("call", "limit"), lambda run, node: node.data(run, node)),
    **{name: _entrywise(name) for name in _ENTRYWISE},
    **dict.fromkeys(("eq", "ne", "le", "lt"), _comparison),
    **dict.fromkeys(("star", "inverse", "pinv"), _of_matrix),
    **{
        function.__name__[1:]: function
        for function in (
            *(_at, _dot, _argmax, _same, _indicator, _provided, _position),
            *(_tick, _map, _table, _approximate, _sampled, _allowed, _larger),
        )
    },
}
