"""How near a statement is to failing, in a form that a local search can push down.

The plain margin of x ≤ y is least where nothing happens, such as at two equal policies. So a
margin is measured against the smallest term on either side, and a tie counts as far away.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from numeric.evaluate.floats import Array
from numeric.evaluate.graph import Node, make, rebuilt
from numeric.evaluate.machine import Run

FAR = 2.0  # More than any margin.
_MOST_TERMS = 12


def guide(truth: Node) -> Node:
    """A number with the sign of a statement's truth."""
    match truth.op:
        case "and" | "all":
            return rebuilt(truth, [guide(arg) for arg in truth.args])
        case "at" | "sampled":
            return rebuilt(truth, [guide(truth.args[0]), *truth.args[1:]])
        case "or":
            return make("call", truth.args[0], guide(truth.args[1]), data=_either)
        case "le" | "lt":
            terms = [term for side in truth.args for term in _terms(side, 4)][:_MOST_TERMS]
            return make("call", truth, *truth.args, *terms, data=_margin)
    return truth


def _terms(side: Node, depth: int) -> Iterator[Node]:
    if depth and side.op in ("add", "sub", "neg"):
        for arg in side.args:
            yield from _terms(arg, depth - 1)
    else:
        yield side


def _either(run: Run, node: Node) -> Array:
    """First make the premise true, then the conclusion false."""
    escape, conclusion = run.operands(node)
    return np.where(escape < 0, conclusion, FAR + escape)


def _margin(run: Run, node: Node) -> Array:
    truth, x, y, *terms = run.operands(node)
    unit: Array = np.array(np.inf)
    for size in map(np.abs, terms):
        unit = np.where((size > 1e-9) & (size < unit), size, unit)
    ratio = (y - x) / unit
    margin = np.where(np.isfinite(ratio) & (truth > 1e-8), ratio / (1 + ratio), FAR)
    return np.where(truth > 0, margin, truth)
