"""Gradients and partial derivatives."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ...sorts import REAL, Variable, domain_of
from ...terms import Term, in_order, lam, substitute, var, variable_of
from ..errors import Unreadable
from ..syntax.tree import Group, Node, Quotient, Relation, Row, Symbol, factors, is_named, row, walk
from . import arrays, expressions, indices, policies, unknowns
from .arrays import Array, dummies, family
from .letters import PI, THETA, among, has_letter, tags, word
from .scope import Scope
from .uses import Use

if TYPE_CHECKING:
    from .expressions import Factors, Read

NABLA = r"\nabla"
_PARTS = ("state", "action", "component")


def as_nabla(quotient: Quotient) -> tuple[Node, ...] | None:
    """∂f/∂x as ∇_x {f}, and ∂²f/∂x∂y as ∇_x ∇_y {f}."""
    (mark, *body), below = factors(quotient.above), factors(quotient.below)
    if not is_named(mark, r"\partial", "d") or len(below) < 2 or below[0] != Symbol(mark.name):  # type: ignore[union-attr]
        return None
    targets = below[1::2]
    if len(below) % 2 or not all(isinstance(target, Symbol) for target in targets):
        raise Unreadable(f"the derivative by {row(below[1:])} is not understood")
    nablas = []
    for target in targets:
        assert isinstance(target, Symbol)
        twice = [word(sup) for sup in target.sups] == ["2"]
        plain = (
            replace(target, sups=())
            if target.sups and (twice or unknowns.is_transposition(target.sups[0]))
            else target
        )
        nablas += [Symbol(NABLA, subs=(plain,))] * (1 + twice)
    return (*nablas, *([Group("{", row(tuple(body)))] if body else []))


def parameter_entry(use: Use, scope: Scope) -> Array | None:
    """θ or w as a vector, or one of its entries θ_i or θ_{s,a}."""
    symbol = use.symbol
    if "parameter" not in indices.kinds(symbol, scope):
        return None
    if symbol.name != THETA.name and (
        use.arguments or not (unknowns.has_vectors(scope) or scope.attempt.fact("differentiated"))
    ):
        return None
    whole, at = _split(symbol, use.arguments, scope)
    if at:
        scope.attempt.learn(f"the indices of {symbol.name}", tuple(index.sort for index in at))
    vector = policies.parameter(whole, scope)
    if at and domain_of(vector.sort) != tuple(index.sort for index in at):
        raise Unreadable(f"{symbol.name} is indexed in two different ways")
    scope.attempt.learn("vectors") if not at else None
    return Array(vector(*at) if at else vector)


def _split(symbol: Symbol, arguments: tuple[Node, ...], scope: Scope) -> tuple[Symbol, list[Term]]:
    parts = [tag for tag in tags(symbol) if set(indices.kinds(tag, scope)[:1]) & set(_PARTS)]
    whole = (
        replace(symbol.bare, subs=tuple(t for t in tags(symbol) if t not in parts))
        if parts
        else symbol
    )
    return whole, [indices.index(node, scope) for node in (*parts, *arguments)]


def read(symbol: Symbol, rest: Factors, scope: Scope) -> Read | None:
    if symbol.name != NABLA:
        return None
    if symbol.accent or [word(sup) for sup in symbol.sups] not in ([], ["2"]):
        raise Unreadable(f"{symbol} is not understood")
    scope.attempt.learn("differentiated")
    target = symbol.subs[0] if symbol.subs else _implied(scope)
    if isinstance(target, Row) and len(target.factors) == 2:
        head, group = target.factors
        if isinstance(head, Symbol) and isinstance(group, Group):
            target = replace(head, subs=(*head.subs, group.inner))
    if not isinstance(target, Symbol):
        raise Unreadable(f"the derivative by {target} is not understood")
    point = parameter_entry(Use(target), scope)
    if point is None:
        if not unknowns.is_constant(target) and not is_named(target, r"\gamma"):
            raise Unreadable(f"the derivative by {target} is not understood")
        point = expressions.value(target, scope)
    entry = point.term.args[0] if point.sorts else point.term
    if entry.op != "var":
        raise Unreadable(f"the derivative by {target} is not understood")
    by: Variable = entry.data
    inner = replace(scope, varying=scope.varying | {by})
    turned = _turned(rest)
    if turned is not None:
        transposed: Any = rest[turned]
        rest = (*rest[:turned], replace(transposed, sups=()), *rest[turned + 1 :])
    body, left = expressions.unit(rest, inner)
    while left and not body.term.free & {by} and not any(v.sort == by.sort for v in body.term.free):
        more, left = expressions.unit(left, inner)
        body = arrays.times(body, more)
    operand = row(tuple(rest[: len(rest) - len(left)]))
    if not has_letter(operand, target.name) and PI in walk(operand) and target.name == THETA.name:
        scope.attempt.learn("π is differentiated")
    by = _actual(by, body, operand, scope)
    for _ in range(1 + len(symbol.sups)):
        body = _derivative(body, by, () if point.sorts else entry.args)
    return body if turned is None else arrays.transposed(body), left


def _turned(rest: Factors) -> int | None:
    """Where the ᵀ stands in ∇ log π(a|s)ᵀ, which belongs to the gradient."""
    at = 1 + is_named(rest[0], r"\log") if rest else 0
    head, group = (*rest[at - 1 : at + 1], None, None)[:2]
    if (
        isinstance(head, Symbol)
        and not among(head, "features")
        and isinstance(group, Group)
        and len(group.sups) == 1
        and unknowns.is_transposition(group.sups[0])
    ):
        return at
    return None


def _implied(scope: Scope) -> Node:
    named = [
        s.bare
        for s in scope.setting.symbols
        if among(s, "parameter", "kinds") and s.name in (r"\theta", "w")
    ]
    options = {f"is by {symbol}": symbol for symbol in named or [THETA]}
    return options[scope.attempt.choose(NABLA, list(options))]


def _actual(by: Variable, body: Array, operand: Node, scope: Scope) -> Variable:
    """In ∇_θ J(θ_k) the gradient is taken at θ_k."""
    if by in body.term.free:
        return by
    others = [
        v
        for v in in_order(body.term.free)
        if v.sort == by.sort != REAL and v.latex.startswith(by.latex)
    ]
    if len(others) == 1:
        return others[0]
    policy = any(
        isinstance(part, Symbol) and indices.kinds(part, scope) == ("policy",)
        for part in walk(operand)
    )
    if policy or others or any(v.latex in scope.attempt.unknown for v in body.term.free):
        raise Unreadable(f"how {operand} depends on {by.latex} is not known")
    return by


def _derivative(body: Array, by: Variable, at: tuple[Term, ...]) -> Array:
    if body.columns and body.rows:
        raise Unreadable("the gradient of a matrix is not understood")
    own = dummies(body.sorts, body.term, *at)
    new = [] if at else dummies(domain_of(by.sort), body.term, *own)
    entry = Term("derivative", (lam((by,), body.at(own)), var(by), *at, *new))
    return Array(family([*own, *new], entry), len(new) if own else 0)


def evaluated(array: Array, bar: Symbol, scope: Scope) -> Array:
    """f |_{θ = θ_old}."""
    place = bar.subs[0] if bar.subs else None
    if not isinstance(place, Relation) or place.signs != ("=",):
        raise Unreadable(f"the bar with {place} below it is not understood")
    if indices.kinds(place.sides[0], scope) != ("parameter",) or not scope.attempt.fact(
        "differentiated"
    ):
        raise Unreadable(f"evaluating at {place} is not understood")
    name, point = (policies.parameter(side, scope) for side in place.sides)
    scope.attempt.doubt(f"how far the bar at {place} reaches is not certain")
    return replace(array, term=substitute(array.term, {variable_of(name): point}))
