"""Expectations and variances: over a few named draws, or over whole trajectories."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ..errors import Misfit, Unreadable
from ..syntax.clean import DOTS
from ..syntax.tree import (
    Group,
    Listing,
    Node,
    Relation,
    Row,
    Symbol,
    factors,
    is_named,
    items,
    row,
    split,
    symbols,
)
from . import expressions, indices, paths
from .arrays import Array
from .conditions import is_marginal, over_paths
from .draws import NEXT, Body, Draw, drawn, implied_draws, is_drawn, is_first, mean_of
from .letters import SORTS, among, bound_by, mentions, tags
from .paths import TAU
from .scope import Scope

if TYPE_CHECKING:
    from .expressions import Factors, Read


@dataclass
class _Scripts:
    """What the scripts of an expectation say."""

    draws: list[Draw] = field(default_factory=list)
    given: list[Node] = field(default_factory=list)

    @classmethod
    def of(cls, symbol: Symbol, scope: Scope) -> _Scripts:
        found, pending = cls(), list[Node]()
        for script in (*symbol.subs, *symbol.sups):
            script = (
                script.inner
                if isinstance(script, Group)
                and script.opener == "("
                and isinstance(script.inner, Relation)
                else script
            )
            written, conditions = split(script)
            found.given += conditions
            for item in written:
                if isinstance(item, Relation) and item.signs == (r"\sim",):
                    left = item.sides[0]
                    pending += items(left.inner) if isinstance(left, Group) else [left]
                    found.draws.append((pending, item.sides[1]))
                    pending = []
                elif isinstance(item, Symbol) and (is_drawn(item, scope) or item.name == DOTS):
                    pending.append(item)
                elif (
                    isinstance(item, Row) and not among(item.factors[0], "policy", "kinds")
                ) or paths.is_density(item):
                    found.draws.append(([TAU if paths.is_density(item) else _outcome(item)], item))
                elif isinstance(item, Row):
                    found.draws.append(([_outcome(item)], item))
                else:
                    found.given.append(item)
        found.draws += [([node], None) for node in pending]
        return found


def _outcome(density: Node) -> Node:
    """The a of π(a|s)."""
    group = density.factors[-1] if isinstance(density, Row) else density
    if not isinstance(group, Group) or not isinstance(first := items(group.inner)[0], Symbol):
        raise Unreadable(f"the distribution {density} is not understood")
    return first


def read(symbol: Symbol, rest: Factors, scope: Scope) -> Read:
    first = rest[0] if rest else None
    names = frozenset(map(str, bound_by(symbol)))
    bracketed = isinstance(first, Group) and first.opener in ("(", "[", r"\{")
    if bracketed and isinstance(first, Group) and first.opener == "(" and rest[1:]:
        bracketed = bool(split(first.inner)[1]) or not mentions(row(tuple(rest[1:])), names)
    if not rest:
        raise Unreadable(f"{symbol} has nothing to act on")
    if not bracketed or not isinstance(first, Group):
        return _moment(symbol, row(tuple(rest)), (), scope), ()
    if (
        first.opener == "("
        and first.sups
        and not split(first.inner)[1]
        and scope.attempt.choose("a power after E(…) is", ["inside", "outside"]) == "inside"
    ):
        return _moment(symbol, first, (), scope), rest[1:]
    written, given = split(first.inner)
    if isinstance(first.inner, Listing) and not given and first.inner.marks[0] == ";":
        written, given = split(first.inner, ";")
    if len(written) != 1:
        raise Unreadable(f"the expectation of {first} is not understood")
    return expressions.scripted(_moment(symbol, written[0], given, scope), first, scope), rest[1:]


def _moment(symbol: Symbol, body: Node, given: Sequence[Node], scope: Scope) -> Array:
    """A mean, or a variance."""

    def first(inner: Scope) -> Array:
        return expressions.value(body, inner)

    mean = expectation(symbol, body, given, scope, first)
    if not among(symbol, "variances"):
        return mean
    square = expectation(
        symbol, body, given, scope, lambda inner: Array(first(inner).number() ** 2)
    )
    return Array(square.term - mean.number() ** 2)


def expectation(
    symbol: Symbol, node: Node, given: Sequence[Node], scope: Scope, body: Body
) -> Array:
    if symbol.accent:
        raise Unreadable(f"{symbol} is an average over samples, which is not checked")
    scripts = _Scripts.of(symbol, scope)
    given = [*scripts.given, *given]
    outcomes = bool(scope.attempt.facts.get("paths are outcomes"))
    if outcomes and (not scripts.draws or any(TAU in named for named, _ in scripts.draws)):
        return _over_outcomes(scripts, given, scope, body)
    along = [draw for draw in scripts.draws if _is_along_path(draw, node, scope)]
    if along:
        whole = any(len(named) > 2 or is_named(named[0], r"\tau", DOTS) for named, _ in along)
        timed = [d for d in scripts.draws if d in along or (whole and _is_timed(d[0][0], scope))]
        timed = [d for d in timed if d in along or d[1] is None or not is_first(d[0][0], scope)]
        plain = [draw for draw in scripts.draws if draw not in timed]
        return drawn(plain, given, scope, lambda inner: over_paths(timed, given, node, inner, body))
    if not scripts.draws and any(_is_timed(s, scope) or s == TAU for s in symbols(node)):
        return over_paths([], given, node, scope, body)
    draws = scripts.draws or implied_draws(node, given, scope)
    if not draws:
        raise Unreadable(f"what {symbol} averages over is not known")
    for condition in given:
        if isinstance(condition, Relation):
            left, right = condition.sides[0], condition.sides[-1]
            if not isinstance(left, Symbol) or condition.signs != ("=",):
                raise Unreadable(f"the condition {condition} is not understood")
            kind = next((k for k in indices.kinds(left, scope) if k in SORTS), None)
            scope = indices.assign(left, indices.index(right, scope, kind), scope)
    return drawn(draws, given, scope, lambda inner: body(_with_reward(inner)))


def _with_reward(scope: Scope) -> Scope:
    """Once s' is drawn, a bare r is the reward of that step."""
    return replace(scope, drawn=str(NEXT) in scope.names)


def _is_timed(node: Node, scope: Scope) -> bool:
    if not isinstance(node, Symbol) or is_named(node, r"\gamma", r"\lambda", r"\sum", r"\prod"):
        return False
    if (
        is_named(node, r"\theta", r"\pi", r"\rho", r"\mu", "V", "v", "Q", "q")
        and node.name != r"\rho"
    ):
        return False
    return any(
        "time" in indices.kinds(t, scope) or isinstance(t, Relation)
        for t in tags(replace(node, sups=()))
    ) or (among(node, "rewards") and any("time" in indices.kinds(t, scope) for t in node.sups))


def _is_along_path(draw: Draw, body: Node, scope: Scope) -> bool:
    """Whether a draw describes a trajectory, and is not one more variable to average over."""
    named, law = draw
    if any(is_named(node, r"\tau", DOTS) for node in named):
        if any(
            isinstance(node, Symbol) and node.name == TAU.name and node != TAU for node in named
        ):
            raise Unreadable("an expectation over a part of a trajectory is not understood")
        return True
    if not all(_is_timed(node, scope) for node in named):
        return False
    letters = {str(s) for node in named for tag in tags(node) for s in symbols(tag)}  # type: ignore[arg-type]
    inside = {str(node) for s in symbols(body) for node in bound_by(s)}
    if any(isinstance(tag, Relation) for node in named for tag in tags(node)):  # type: ignore[arg-type]
        return True
    if letters & inside - set(scope.names) or (letters - set(scope.names) and TAU in symbols(body)):
        return True
    from_policy = law is not None and indices.kinds(factors(law)[0], scope) == ("policy",)
    from_policy |= law is not None and is_marginal(law, scope)
    return from_policy and "state" in indices.kinds(named[0], scope)


def _over_outcomes(scripts: _Scripts, given: Sequence[Node], scope: Scope, body: Body) -> Array:
    laws = [law for _, law in scripts.draws if law is not None] + list(given)
    if len(laws) > 1 or any(named != [TAU] for named, _ in scripts.draws):
        raise Misfit("a trajectory is used both as a whole and step by step")
    outcome, inner = indices.bind(TAU, scope, "path")
    chance = paths.weight(laws[0] if laws else Symbol("p"), outcome, inner)
    return body(inner).map(lambda entry: mean_of([outcome], chance, entry))
