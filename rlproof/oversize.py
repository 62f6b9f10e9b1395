"""Refuse a claim that is too large to check, before anything recurses into it or expands it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import prod

from derive import limits
from derive.claim import Claim
from derive.sorts import TIME, domain_of
from derive.terms import Term

_DIGITS = 10**limits.CLAIM_DIGITS
_HUGE = 1e9  # Past every limit. Sizes stop growing here, so that measuring stays cheap.


@dataclass(frozen=True)
class _Size:
    nodes: int
    depth: int
    reach: float  # How large the term's constants make it, with each variable counted as 1.
    degree: float  # The product of its nested constant exponents.


def too_large(claim: Claim) -> str | None:
    """The limit that a claim passes, in words, if it passes one."""
    roots = (claim.statement, *claim.given)
    sizes: dict[Term, _Size] = {}
    for node in _children_first(roots):
        size = sizes[node] = _size(node, [sizes[arg] for arg in node.args])
        if size.depth > limits.CLAIM_DEPTH:
            return f"it nests more than {limits.CLAIM_DEPTH} operations inside one another"
        if size.nodes > limits.CLAIM_NODES:
            break
        if node.op == "num" and max(map(abs, node.data.as_integer_ratio())) >= _DIGITS:
            return f"it has a number of more than {limits.CLAIM_DIGITS} digits"
        if max([size.degree, *(sizes[x].reach for x in _times(node))]) > limits.CLAIM_EXPONENT:
            return f"it has an exponent or a time above {limits.CLAIM_EXPONENT:,}"
    else:
        if sum(sizes[root].nodes for root in roots) <= limits.CLAIM_NODES:
            return None
    return f"it has more than {limits.CLAIM_NODES:,} symbols and operations"


def _children_first(roots: Sequence[Term]) -> Iterator[Term]:
    done, pending = set(), list(roots)
    while pending:
        if waiting := [arg for arg in pending[-1].args if arg not in done]:
            pending += waiting
        elif (node := pending.pop()) not in done:
            done.add(node)
            yield node


def _size(node: Term, parts: Sequence[_Size]) -> _Size:
    reaches = [part.reach for part in parts]
    reach, degree = 1.0, max((part.degree for part in parts), default=1.0)
    match node.op:
        case "num":
            reach = float(min(abs(node.data), _HUGE))
        case "add" | "sub" | "neg":
            reach = sum(reaches)
        case "mul":
            reach = prod(reaches)
        case "pow":
            reach = reaches[0] ** min(reaches[1], 30)
            degree = parts[0].degree * max(1, reaches[1])
    nodes = 1 + sum(part.nodes for part in parts)
    depth = 1 + max((part.depth for part in parts), default=0)
    return _Size(nodes, depth, min(reach, _HUGE), degree)


def _times(node: Term) -> Sequence[Term]:
    """The arguments that count steps."""
    match node.op:
        case "partial_sum" | "product" | "series" | "matrix_power":
            return node.args[1:3]
        case "expect":
            return node.args[3:4]
        case "var":
            sorts = domain_of(node.data.sort)
        case "defined":
            sorts = tuple(parameter.sort for parameter in node.data.parameters)
        case _:
            return ()
    return [arg for arg, sort in zip(node.args, sorts, strict=False) if sort == TIME]
