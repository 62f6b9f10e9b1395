"""Sums, products, integrals and maxima: what they run over, and how far they reach."""

from __future__ import annotations

from dataclasses import replace
from functools import partial, reduce
from itertools import pairwise
from typing import TYPE_CHECKING

from ...notation import Indicator, Inf, Max, Min, Sup
from ...sorts import REAL, TIME, Function
from ...symbols import Actions, States
from ...terms import Term, lift
from ..errors import Unreadable
from ..syntax.tree import (
    Group,
    Node,
    Relation,
    Row,
    Symbol,
    Terms,
    factors,
    is_named,
    items,
    row,
    split,
    walk,
)
from . import expectations, expressions, indices, model, paths, relations, times
from .arrays import Array, aligned, build, combine, family, summed
from .letters import BINDERS, among, bound_by, mentions, set_kind, tags
from .scope import Scope
from .uses import Use

if TYPE_CHECKING:
    from .expressions import Factors, Read

_EXTREMES = {r"\max": "max", r"\sup": "max", r"\min": "min", r"\inf": "min"}
_REWARD = Symbol("r")


def extended(node: Terms, scope: Scope) -> Terms:
    """Bracket the later terms that an operator must cover, as in max_a r(s,a) + γ Σ P(s'|s,a) V."""
    for at, part in enumerate(node.rows[:-1]):
        written = factors(part)
        for place, symbol in reversed(list(enumerate(written[:-1]))):
            if not isinstance(symbol, Symbol) or not (names := _names(symbol)):
                continue
            closed = among(symbol, "expectations") and isinstance(written[place + 1], Group)
            if closed and (place or node.signs[at] == "-" or names & set(scope.names)):
                continue
            later = [n for n in range(at + 1, len(node.rows)) if mentions(node.rows[n], names)]
            if not later:
                continue
            if names & {*scope.names, *scope.attempt.free} or _is_visited(symbol, scope):
                reach = scope.attempt.choose(f"{symbol} covers", ["one term", "later terms too"])
                if reach == "one term":
                    continue
            if symbol.name not in _EXTREMES and "arg" not in symbol.name:
                scope.attempt.doubt(f"brackets seem to be missing after {symbol}")
            end = later[-1] + 1
            inside = Terms(
                ("+", *node.signs[at + 1 : end]),
                (row(written[place + 1 :]), *node.rows[at + 1 : end]),
            )
            joined = Row((*written[: place + 1], Group("{", inside)))
            signs = (*node.signs[: at + 1], *node.signs[end:])
            return extended(Terms(signs, (*node.rows[:at], joined, *node.rows[end:])), scope)
    return node


def _is_visited(symbol: Symbol, scope: Scope) -> bool:
    timed = any(isinstance(node, Symbol) and node.subs for node in bound_by(symbol))
    return timed and bool(scope.attempt.visited or scope.origin is not None or scope.entries)


def _names(symbol: Symbol) -> frozenset[str]:
    named = (node for node in bound_by(symbol) if not is_named(node, r"\pi", r"\dots", r"\tau"))
    if symbol.name in _EXTREMES or "arg" in symbol.name:
        named = (node for node in bound_by(symbol))
    return frozenset(map(str, named))


def read(symbol: Symbol, rest: Factors, scope: Scope) -> Read | None:
    if among(symbol, "expectations") or among(symbol, "variances"):
        return expectations.read(symbol, rest, scope)
    if symbol.name not in BINDERS:
        return None
    if symbol.name in _EXTREMES and not symbol.subs:
        return _of_numbers(symbol, rest, scope)
    if symbol.name == r"\int":
        symbol, rest = _as_sum(symbol, rest)
    if symbol.name == r"\sum":
        return _over(symbol, rest, scope), ()
    names = _names(symbol)
    used = [n for n in range(len(rest)) if mentions(rest[n], names)]
    end = used[-1] + 1 if used else len(rest)
    if any(
        is_named(part, *BINDERS, r"\nabla", r"\log") or among(part, "expectations")
        for part in rest[:end]
    ):
        end = len(rest)
    if end < len(rest) and isinstance(rest[end - 1], Symbol) and isinstance(rest[end], Group):
        end += 1
    if end < len(rest) and symbol.name != r"\prod":
        whole = ["the whole product", "only the factors that depend on it"]
        end = len(rest) if scope.attempt.choose(f"{symbol} takes", whole) == whole[0] else end
    return _over(symbol, rest[:end], scope), rest[end:]


def _of_numbers(symbol: Symbol, rest: Factors, scope: Scope) -> Read:
    group = rest[0] if rest else None
    if not isinstance(group, Group) or len(items(group.inner)) < 2:
        raise Unreadable(f"what {symbol} runs over is not written")
    pick = Max if _EXTREMES[symbol.name] == "max" else Min
    total, *others = (expressions.value(item, scope) for item in items(group.inner))
    for other in others:
        x, y = aligned(total, other)
        total = build(x.sorts, lambda *at, x=x, y=y: pick(x.at(at), y.at(at)), x.term, y.term)
    return expressions.scripted(total, group, scope), rest[1:]


def _as_sum(symbol: Symbol, rest: Factors) -> tuple[Symbol, Factors]:
    """On finite sets, an integral is a sum over the variable of its differential."""
    places = [
        n for n, (d, x) in enumerate(pairwise(rest)) if d == Symbol("d") and isinstance(x, Symbol)
    ]
    if symbol.sups:
        raise Unreadable("an integral between limits is outside finite MDPs")
    if not places:
        if any(is_named(part, r"\tau") for node in rest for part in walk(node)):
            return Symbol(r"\sum", subs=(Symbol(r"\tau"),)), rest
        return replace(symbol, name=r"\sum"), rest
    inner = sum(is_named(part, r"\int") for part in rest)
    own = places[-1:] if inner else places
    kept = [part for n, part in enumerate(rest) if n not in own and n - 1 not in own]
    return Symbol(r"\sum", subs=tuple(rest[n + 1] for n in own)), kept


def _over(symbol: Symbol, body: Factors, scope: Scope) -> Array:
    written = list(tags(replace(symbol, sups=())))
    if not written:
        raise Unreadable(f"what {symbol} runs over is not written")
    first = written[0]
    if symbol.name in (r"\sum", r"\prod") and (symbol.sups or _is_range(first, scope)):
        return _over_time(symbol, written, body, scope)
    named: list[tuple[Node, str | None]] = []
    for item in written:
        variable, kind = item, None
        if isinstance(item, Relation):
            variable, kind = item.sides[0], set_kind(item.sides[-1])
            whole = kind or is_named(item.sides[-1], r"\Pi", r"\mathcal{R}", r"\mathbb{R}")
            if item.signs != (r"\in",):
                raise Unreadable(f"the range {item} is not understood")
            if not whole and variable != _REWARD:
                scope.attempt.doubt(f"the set {item.sides[-1]} is not known")
                scope.attempt.note(f"{item.sides[-1]} is the whole set")
        listed = items(variable.inner) if isinstance(variable, Group) else (variable,)
        named += [(node, kind if len(listed) == 1 else None) for node in listed]
    if (
        is_named(named[0][0], r"\tau")
        and symbol.name == r"\sum"
        and len(named) == 1
        and not scope.attempt.facts.get("paths are outcomes")
    ):
        return paths.integral(body, scope)
    if named[0][1] is None and indices.kinds(named[0][0], scope) == ("policy",):
        return _over_policies(symbol, named[0][0], body, scope)
    inner_sums = [n for n, part in enumerate(body) if is_named(part, r"\sum")]
    if named == [(_REWARD, None)] and inner_sums and _REWARD in body[: inner_sums[0]]:
        # The reward depends on the next state, so in Σ_r r Σ_s' p(s', r) the sums change places.
        at = inner_sums[0]
        return expressions.product((body[at], symbol, *body[:at], *body[at + 1 :]), scope)
    variables: list[Term] = []
    for node, kind in named:
        if node == _REWARD and symbol.name == r"\sum":
            scope = replace(scope, outcome=_outcome(body))
        else:
            bound, scope = indices.bind(node, scope, kind)
            variables.append(bound)
    if any(bound.sort == TIME for bound in variables):
        if len(variables) > 1 or symbol.name not in (r"\sum", r"\prod"):
            raise Unreadable(f"the limits of {symbol} are not written")
        return _whole_trajectory(symbol, variables[0], body, scope)
    inner = expressions.product(body, scope)
    if unused := [bound for bound in variables if bound.data not in inner.term.free]:
        inner = _left_out(inner, unused, scope)
    if symbol.name == r"\sum":
        return inner.map(lambda entry: summed(variables, entry))
    if symbol.name in _EXTREMES:
        return inner.map(lambda entry: summed(variables, entry, _EXTREMES[symbol.name]))
    if symbol.name == r"\prod":
        raise Unreadable("a product over a finite set is not understood")
    best = inner.number() if symbol.name == r"\argmax" else -inner.number()
    return Array(summed(variables, best, "argmax"))


def _left_out(body: Array, unused: list[Term], scope: Scope) -> Array:
    """In Σ_a π log π, the tables take the sum's a, and the step's s if it has one."""
    by_sort = {variable.sort: variable for variable in unused}
    if not by_sort.keys() <= set(body.sorts) or len(set(body.sorts)) < len(body.sorts):
        if any(variable.latex in scope.attempt.unknown for variable in body.term.free):
            raise Unreadable(f"what depends on {unused[0].data.latex} is not written")
        if body.sorts:
            scope.attempt.doubt(f"nothing after the sum over {unused[0].data.latex} depends on it")
        return body
    scope.attempt.doubt("the arguments of some symbols are left out")
    if States not in by_sort and Symbol("s") in scope.setting.symbols:
        by_sort[States] = indices.index(Symbol("s"), scope, "state")

    def entry(*at: Term) -> Term:
        rest = iter(at)
        return body.at([by_sort[sort] if sort in by_sort else next(rest) for sort in body.sorts])

    return build([s for s in body.sorts if s not in by_sort], entry, body.term, *by_sort.values())


def _is_range(node: Node, scope: Scope) -> bool:
    return isinstance(node, Relation) and node.signs[0] in ("=", r"\ge", ">")


def _over_time(symbol: Symbol, written: list[Node], body: Factors, scope: Scope) -> Array:
    first, *filters = written
    if not isinstance(first, Relation) or not _is_range(first, scope) or len(first.sides) > 2:
        raise Unreadable(f"the limits of {symbol} are not understood")
    low = indices.time(first.sides[1], scope)
    low = low + 1 if first.signs == (">",) else low
    endless = not symbol.sups or is_named(symbol.sups[0], r"\infty")
    if not symbol.sups and (first.signs == ("=",) or model.finite_horizon(scope) is not None):
        scope.attempt.doubt(f"where {symbol} ends is not written")
    high = None if endless else indices.time(symbol.sups[0], scope)
    if scope.attempt.facts.get("first terms") and symbol.name == r"\sum" and not filters:
        start, end = times.constant(low), None if high is None else times.constant(high)
        if start is not None and end is not None and start <= end:
            inners = (scope.bind(str(first.sides[0]), lift(n)) for n in range(start, end + 1))
            return reduce(partial(combine, "add"), (expressions.product(body, s) for s in inners))
    variable, inner = indices.bind(first.sides[0], scope, "time")
    inner = replace(inner, lows={**inner.lows, variable: low})
    array = expressions.product(body, inner)
    for condition in filters:
        if not isinstance(condition, Relation) or symbol.name == r"\prod":
            raise Unreadable(f"the limits of {symbol} are not understood")
        chosen = Indicator(relations.statement(condition, inner))
        array = array.map(lambda entry, chosen=chosen: chosen * entry)  # type: ignore[misc]
        for index in sorted(chosen.free - {variable.data}, key=str):  # As the i of j ≠ i.
            left_out = Term("var", (), index)
            if high is not None and scope.is_closed(left_out + low + high):
                scope.attempt.conditions |= dict.fromkeys((low <= left_out, left_out <= high))
    return ranged(symbol.name, variable, array, low, high, scope)


def ranged(
    name: str, variable: Term, array: Array, low: Term, high: Term | None, scope: Scope
) -> Array:
    if high is None:
        if name == r"\prod":
            raise Unreadable("an infinite product is not understood")
        return array.map(lambda entry: Term("series", (family([variable], entry), low)))
    relations.require_ordered(low, high, scope)
    op = "product" if name == r"\prod" else "partial_sum"
    return array.map(lambda entry: Term(op, (family([variable], entry), low, high)))


def _whole_trajectory(symbol: Symbol, variable: Term, body: Factors, scope: Scope) -> Array:
    """A sum over t with no limits."""
    if not any(indices.moment(part, scope) is not None for node in body for part in walk(node)):
        scope.attempt.doubt(f"the limits of {symbol} are not written")
    discounted = any(
        is_named(part, r"\gamma") and part.children() for n in body for part in walk(n)
    )
    low, high = model.horizon(scope, assumed=not discounted)
    scope.attempt.doubt(f"the limits of {symbol} are not written")
    array = expressions.product(body, replace(scope, lows={**scope.lows, variable: low}))
    return ranged(symbol.name, variable, array, low, high, scope)


def _over_policies(symbol: Symbol, node: Node, body: Factors, scope: Scope) -> Array:
    if symbol.name not in _EXTREMES:
        raise Unreadable(f"{symbol} over policies is not understood")
    positive = scope.attempt.fact(f"{node} is positive")
    kind = "positive distribution" if positive else "distribution"
    policy = scope.fresh(str(node), Function((States, Actions), REAL), kind)
    inner = expressions.product(body, replace(scope.bind(str(node), policy), policy=node))
    best = Sup if _EXTREMES[symbol.name] == "max" else Inf
    return inner.map(lambda entry: best(entry, policy))


def _outcome(body: Factors) -> Group:
    for node in walk(row(tuple(body))):
        if isinstance(node, Group) and _REWARD in split(node.inner)[0] and split(node.inner)[1]:
            return node
    raise Unreadable("a sum over rewards needs their probability, as in p(s', r | s, a)")


def _step(scope: Scope) -> list[Term]:
    """The s, a and s' of the p(s', r | s, a) that a sum over r uses."""
    assert isinstance(scope.outcome, Group)
    written = [node for node in Use(_REWARD, scope.outcome).arguments if node != _REWARD]
    if len(written) not in (2, 3):
        raise Unreadable(f"p{scope.outcome} is not understood")
    scope.attempt.learn("rewards see the next state" if written[2:] else "rewards see the action")
    scope.attempt.note("the reward is a function of the state, the action and the next state")
    kinds = ("state", "action", "state")
    return [indices.index(node, scope, kind) for node, kind in zip(written, kinds, strict=False)]


def outcome_reward(scope: Scope) -> Term:
    step = _step(scope)
    return model.rewards(scope)(*step) if step[2:] else model.mean_reward(step[0], step[1], scope)


def outcome_chance(use: Use, scope: Scope) -> Array | None:
    if use.group is None or _REWARD not in split(use.group.inner)[0] or not use.conditional:
        return None
    if use.group != scope.outcome:
        raise Unreadable(f"{use} is understood only inside a sum over r")
    step = _step(scope)
    return Array(model.transitions(scope, use.symbol)(*step) if step[2:] else lift(1))
