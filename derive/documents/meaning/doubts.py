"""Signs, in the form of a step, that it is not meant for every case."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from ...sorts import TIME, Variable
from ...symbols import States
from ...terms import Term, lift
from ..syntax.tree import Node, Number, symbols
from . import model
from .attempts import Attempt
from .letters import bound_by, mentions


@dataclass(frozen=True)
class Local:
    """A hypothesis about the step's own indices, and not about all their values."""

    statement: Term


def about_indices(
    loose: list[set[object]], op: str, left: Node, right: Node, attempt: Attempt
) -> None:
    """A state or an action on one side only is often a sample, or tied to the others in prose."""
    moments = [{place[1] for place in side if isinstance(place, tuple)} for side in loose]
    random = [len(found) > 1 or any(not _is_free(t, attempt) for t in found) for found in moments]
    if all(random):
        return
    if any(random):
        attempt.doubt("one side is a sample and the other is not, so it may hold only on average")
        return
    for item in sorted(loose[0] ^ loose[1], key=str):
        if isinstance(item, Variable):
            name, later = item.latex, "'" in item.latex
        else:
            assert isinstance(item, tuple)
            name, later = f"{'s' if item[0] == States else 'a'}_{{{item[1]}}}", False
        own, other = (left, right) if item in loose[0] else (right, left)
        if (name == "s_{0}" and model.FIRST_STATE in attempt.choices) or _escapes(name, own, other):
            continue
        against_number = isinstance(left, Number) or isinstance(right, Number)
        if later or not mentions(own, frozenset([name])) or (op == "eq" and not against_number):
            attempt.doubt(f"{name} is on one side only, and may be a sample or a particular choice")


def _escapes(name: str, own: Node, other: Node) -> bool:
    """Whether an index is written free on one side, although the step sums over it elsewhere.

    One that follows its sum does not count: that sum may be meant to reach further.
    """
    for symbol in symbols(own):
        if name in map(str, bound_by(symbol)):
            return False
        if str(symbol) == name:
            binds = (name in map(str, bound_by(s)) for side in (own, other) for s in symbols(side))
            return any(binds)
    return False


def _is_free(time: Term, attempt: Attempt) -> bool:
    return time.free <= {index.data for index in attempt.free.values()}


def about_terms(statement: Term, given: Sequence[Term | Local], attempt: Attempt) -> None:
    left, right = statement.args
    assumed = frozenset().union(*(term.free for term in given if isinstance(term, Term)))
    bounded = frozenset().union(*(t.free for t in given if isinstance(t, Term) and len(t.free) > 1))
    for constant, symbol in attempt.constants.items():
        both = constant.data in left.free and constant.data in right.free
        if constant.data in statement.free - bounded and not (both and statement.op == "eq"):
            attempt.doubt(f"what {symbol} stands for is not known", f"let {symbol} = …")
    paid = [not side.free.isdisjoint(rewards_in(side)) for side in (left, right)]
    if (
        statement.op != "eq"
        and paid[0] != paid[1]
        and not rewards_in(statement) & assumed
        and not any(side is lift(0) for side in (left, right))
    ):
        attempt.doubt("the bound may rest on a range of rewards", r"assume 0 \le r(s,a) \le 1")
    times = [v for v in statement.free if v.sort == TIME and v.kind == "real"]
    if len(times) > 1:
        attempt.doubt(
            f"the order of the times {' and '.join(sorted(v.latex for v in times))} is not known"
        )
    if statement.op in ("lt", "gt", "ne"):
        attempt.doubt("a strict inequality or ≠ may be meant of typical cases only")
    if (left.op == "argmax" and right.op != "argmax") or (
        right.op == "argmax" and left.op != "argmax"
    ):
        attempt.doubt("argmax may be a set of several actions")


def rewards_in(term: Term) -> set[Variable]:
    return {v for v in term.free if v.latex == "r" and v.name in ("r", "R")}
