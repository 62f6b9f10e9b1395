"""Two optima over policies or parameters, as the sides of one step."""

from __future__ import annotations

from dataclasses import replace

from ...notation import Eq, Size
from ...symbols import Actions
from ...terms import Term, lift
from ..syntax.tree import Node, Symbol, Terms, factors, row
from . import arrays, expressions, indices
from .arrays import Array
from .attempts import Force
from .letters import bound_by
from .scope import Scope

_SAME_OBJECTIVE, _ONE_ACTION = "have the same objective", "are compared with a single action"


_OPTIMA = {r"\max": 1, r"\sup": 1, r"\argmax": 1, r"\min": -1, r"\inf": -1, r"\argmin": -1}


def compared(left: Node, op: str, right: Node, scope: Scope) -> list[Array] | None:
    """Two optima over policies or parameters, which are compared through their objectives."""
    (ours, first), (theirs, second) = _optimum(left), _optimum(right)
    if ours is None or theirs is None or ours.subs != theirs.subs:
        return None
    variable = bound_by(ours)[0]
    kinds = indices.kinds(variable, scope)
    places = ["arg" in symbol.name for symbol in (ours, theirs)]
    if kinds not in (("policy",), ("parameter",)) or places[0] != places[1]:
        return None
    attempt, alike = scope.attempt, _OPTIMA[ours.name] == _OPTIMA[theirs.name]
    options = [_SAME_OBJECTIVE] * (alike or places[0]) + [_ONE_ACTION] * (
        not places[0] and kinds == ("policy",)
    )
    if not options:
        return None
    x, y = (expressions.value(body, scope) for body in (first, second))
    if attempt.choose("the two optima", options) == _ONE_ACTION:
        attempt.weaken(Force.SPECIAL)
        attempt.note("with a single action there is one policy, so each optimum is its objective")
        attempt.conditions[Eq(Size(Actions), 1)] = None
        return [x, y]
    attempt.weaken(Force.GENERAL)
    attempt.note("the objectives themselves are compared")
    if places[0]:  # The best point is the same under a positive factor, or a sign with min for max.
        scales = {"1": lift(1)} | {
            str(s): c for c, s in attempt.constants.items() if c.data.kind == "positive"
        }
        scales |= {f"1/{name}": 1 / c for name, c in scales.items() if name != "1"}
        scale = scales[attempt.choose("the right one is scaled by", list(scales))]
        y = y if scale is lift(1) else arrays.times(Array(scale), y)
        y = y if alike else y.map(Term.__neg__)
    return [x, y]


def _optimum(node: Node) -> tuple[Symbol | None, Node]:
    """The operator that a side starts with, and the objective, which is all that follows."""
    rows = node.rows if isinstance(node, Terms) and node.signs[0] == "+" else (node,)
    first, *rest = factors(rows[0])
    if (
        not isinstance(first, Symbol)
        or first.name not in _OPTIMA
        or len(bound_by(first)) != 1
        or not rest
    ):
        return None, node
    body = row(tuple(rest))
    return first, replace(node, rows=(body, *rows[1:])) if isinstance(node, Terms) else body
