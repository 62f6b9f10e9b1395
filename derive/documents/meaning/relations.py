"""Comparisons: of two sides, in an indicator, or as a hypothesis."""

from __future__ import annotations

from collections.abc import Sequence

from ...notation import And
from ...sorts import IndexSet, Variable
from ...standing import named_indices
from ...terms import Term, fresh_copies, var
from ..errors import Unreadable
from ..syntax.tree import Node, Relation
from . import arrays, expressions, indices, times
from .arrays import Array
from .scope import Scope

OPS = {"=": "eq", r"\equiv": "eq", r"\ne": "ne", r"\le": "le", "<": "lt", r"\ge": "ge", ">": "gt"}


def side(node: Node, other: Node, scope: Scope) -> Array:
    """One side of a comparison, which may be a state or an action if the other side is one too."""
    kinds = [kind for kind in indices.kinds(node, scope) if kind in indices.kinds(other, scope)]
    if kinds and kinds[0] in ("state", "action", "component"):
        return Array(indices.index(node, scope, kinds[0]))
    return expressions.value(node, scope)


def compared(op: str, left: Array, right: Array) -> Term:
    """The comparison, entry by entry. The indices of a vector are left free."""
    if isinstance(left.term.sort, IndexSet) != isinstance(right.term.sort, IndexSet):
        raise Unreadable("one side is an action and the other a number: is argmax meant to be max?")
    left, right = arrays.aligned(left, right)
    named: list[Variable] = named_indices(left.term)
    at = [var(v) for v in fresh_copies(named, left.term.free | right.term.free)]
    return Term(op, (left.at(at), right.at(at)))


def statement(node: Relation, scope: Scope) -> Term:
    links = []
    for left, sign, right in zip(node.sides, node.signs, node.sides[1:], strict=False):
        if sign not in OPS:
            raise Unreadable(f"{node} is not understood")
        links.append(compared(OPS[sign], side(left, right, scope), side(right, left, scope)))
    return And(*links)


def conjunction(nodes: Sequence[Node], scope: Scope) -> Term:
    if not all(isinstance(node, Relation) for node in nodes):
        raise Unreadable(f"{nodes[0]} is not understood")
    return And(*(statement(node, scope) for node in nodes if isinstance(node, Relation)))


def require_ordered(low: Term, high: Term, scope: Scope) -> None:
    """An author who sums from t to T takes t ≤ T for granted."""
    gap = times.tidy(high - low)
    if scope.is_closed(gap) and times.constant(gap) is None and not times.surely_natural(gap):
        scope.attempt.conditions[low <= high] = None
