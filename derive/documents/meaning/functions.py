"""Named functions: logarithms, indicators, norms, divergences and Bellman operators."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from ... import definitions as library
from ...notation import Indicator, Max, Min, exp, log, sqrt
from ...sorts import REAL
from ...symbols import Actions, Parameters, States, gamma
from ...terms import Term, lift
from ..errors import Unreadable
from ..syntax.tree import (
    Group,
    Node,
    Relation,
    Symbol,
    factors,
    is_named,
    items,
    split,
    symbols,
    walk,
)
from ..tables import table
from . import (
    arrays,
    conditions,
    expressions,
    indices,
    model,
    paths,
    policies,
    relations,
    rules,
)
from .arrays import Array, build, dummies, summed
from .letters import among, mentions, tags, word
from .scope import Scope

if TYPE_CHECKING:
    from .expressions import Factors, Read

_DIVERGENCES = {
    name: kind for kind, names in table("notation")["divergences"].items() for name in names.split()
}


def read(symbol: Symbol, rest: Factors, scope: Scope) -> Read | None:
    if symbol.name in (r"\log", r"\exp", r"\sqrt"):
        return _elementary(symbol, rest, scope)
    if symbol.name == "e" and symbol.sups and not symbol.subs:
        return expressions.value(symbol.sups[0], scope).map(exp), rest
    if symbol.name in (r"\lim", r"\infty", r"\dots"):
        what = {r"\lim": "a limit", r"\infty": "∞ as a number"}.get(symbol.name, "this use of …")
        raise Unreadable(f"{what} is not checked")
    if among(symbol, "operators") and rest and _is_operand(rest[0], scope):
        return _bellman(symbol, rest, scope)
    if (
        among(symbol, "indicators")
        and symbol.subs
        and isinstance(event := _unwrapped(symbol.subs[0]), Relation)
    ):
        return Array(Indicator(relations.statement(event, scope))), rest
    if symbol == Symbol(r"\mathbb{1}") and not (rest and isinstance(rest[0], Group)):
        return Array(lift(1)), rest
    group = rest[0] if rest else None
    if not isinstance(group, Group) or group.opener not in ("(", "[", r"\{"):
        return None
    found = _applied(symbol, group, rest[1:], scope)
    return None if found is None else (expressions.scripted(found, group, scope), rest[1:])


def _unwrapped(node: Node) -> Node:
    return node.inner if isinstance(node, Group) else node


def _applied(symbol: Symbol, group: Group, rest: Factors, scope: Scope) -> Array | None:
    written = items(group.inner)
    if among(symbol, "indicators") and isinstance(written[0], Relation):
        return Array(Indicator(relations.conjunction(written, scope)))
    if among(symbol, "probabilities") and isinstance(written[0], Relation):
        return conditions.probability(symbol, group, scope)
    names = [symbol.name, *(word(tag) for tag in tags(symbol))]
    if kind := next((_DIVERGENCES[name] for name in names if name in _DIVERGENCES), None):
        return _divergence(kind, symbol, group, rest, scope)
    if (
        among(symbol, "entropies")
        and len(split(group.inner)[0]) == 1
        and _is_distribution(group, scope)
    ):
        (p,), x = _distributions([group.inner], rest, False, scope)
        expressions.positive(p.term, scope)
        return p.map(lambda entry: -summed([x], entry * log(entry)))
    if (
        symbol == Symbol(r"\sigma")
        and len(written) == 1
        and not indices.is_index(written[0], scope)
    ):
        return expressions.value(group.inner, scope).map(lambda z: 1 / (1 + exp(-z)))
    if symbol.name == "clip" and len(written) == 3:
        x, low, high = (expressions.value(node, scope).number() for node in written)
        return Array(Min(Max(x, low), high))
    return None


def _elementary(symbol: Symbol, rest: Factors, scope: Scope) -> Read:
    if symbol.subs:
        raise Unreadable(f"{symbol} is not understood")
    if symbol.name == r"\log" and (score := paths.score(rest, scope)) is not None:
        return score, rest[2:]
    outside = None
    if (
        rest
        and isinstance(rest[0], Group)
        and rest[0].opener in "(["
        and rest[0].sups
        and (
            scope.attempt.choose("a power after a function's bracket is", ["outside", "inside"])
            == "outside"
        )
    ):
        outside, rest = rest[0], (replace(rest[0], sups=()), *rest[1:])
    argument, left = expressions.unit(rest, scope)
    if left and symbol.name == r"\log" and not isinstance(rest[0], Group):
        goes_on = among(left[0], "probabilities") or is_named(
            left[0], r"\pi", r"\prod", r"\exp", "/"
        )
        options = ["the whole product", "one factor"][
            :: 1 if is_named(left[0], r"\prod", "/") else -1
        ]
        if goes_on and scope.attempt.choose("log covers", options) == "the whole product":
            argument, left = expressions.product(rest, scope), ()
    if symbol.name == r"\log":
        expressions.positive(argument.term, scope)
    found = argument.map({r"\log": log, r"\exp": exp, r"\sqrt": sqrt}[symbol.name])
    for exponent in (*symbol.sups, *(outside.sups if outside else ())):
        found = expressions.raised(found, exponent, scope)
    return found, left


def norm(group: Group, scope: Scope) -> Array:
    """|x|, ‖x‖ with its subscript, or ⟨x, y⟩."""
    plain = replace(group, subs=())
    if group.opener == r"\langle":
        if len(pair := items(group.inner)) != 2 or group.subs:
            raise Unreadable(f"{group} is not understood")
        x, y = arrays.aligned(*(expressions.value(node, scope) for node in pair))
        at = dummies(x.sorts, x.term, y.term)
        if len(at) > 1 and Symbol("s") in scope.setting.symbols:
            scope.attempt.doubt("which indices an inner product runs over is not certain")
        return expressions.scripted(Array(summed(at, x.at(at) * y.at(at))), plain, scope)
    order = word(group.subs[0]) if group.subs else ""
    x = (
        _entries(group.inner, scope)
        if order in (r"\infty", "1")
        else expressions.value(group.inner, scope)
    )
    if not x.sorts and order:
        raise Unreadable(f"the indices that the norm {group} runs over are not clear")
    if not x.sorts or (group.opener == "|" and not order):
        if x.term.sort not in (REAL, lift(1).sort) and not x.sorts:
            raise Unreadable(f"the length {group} is not understood")
        return expressions.scripted(x.map(abs), plain, scope)
    if not order:
        order = scope.attempt.choose(
            "a norm with no subscript has the order",
            ["2", r"\infty", "1"][:: 1 if Parameters in x.sorts else -1],
        )
    at = dummies(x.sorts, x.term)
    size, rows, columns = abs(x.at(at)), at[: x.rows], at[x.rows :]
    if order == r"\infty":
        found = summed(rows, summed(columns, size), "max") if rows else summed(at, size, "max")
    elif order == "1":
        found = summed(columns, summed(rows, size), "max") if rows else summed(at, size)
    elif order == "TV" and not (rows and columns):
        found = summed(at, size) / 2 if _halved(scope) else summed(at, size)
    elif order == "2" and not (rows and columns):
        found = summed(at, x.at(at) ** 2)
        if [word(sup) for sup in group.sups] == ["2"]:
            return Array(found)
        found = sqrt(found)
    else:
        raise Unreadable(f"the norm with the subscript {order} is not understood")
    return expressions.scripted(Array(found), plain, scope)


def _entries(node: Node, scope: Scope) -> Array:
    """What a norm measures. In ‖V(s) − U(s)‖ the s only shows which index it runs over."""
    letters = [s for s in dict.fromkeys(symbols(node)) if not s.subs and s.name != "b"]
    letters = [s for s in letters if {"state", "action"} & set(indices.kinds(s, scope)[:1])]
    letters = [s for s in letters if mentions(node, frozenset([str(s)]))]
    if not letters or not scope.attempt.fact(f"{node} is an entry"):
        whole = expressions.value(node, scope)
        if whole.sorts or not letters:
            return whole
        scope.attempt.learn(f"{node} is an entry")
    variables = []
    for letter in letters:
        variable, scope = indices.bind(letter, scope)
        variables.append(variable)
    if len(variables) > 1:
        scope.attempt.doubt("which indices a norm runs over is not certain")
    return Array(arrays.family(variables, expressions.value(node, scope).term))


def _halved(scope: Scope) -> bool:
    options = ["is half the L1 distance", "is the whole L1 distance"]
    return scope.attempt.choose("total variation", options) == options[0]


def _is_distribution(group: Group, scope: Scope) -> bool:
    head = factors(items(group.inner)[0])[0]
    return "policy" in indices.kinds(head, scope) or is_named(head, "p", "q", "P", "Q")


def _divergence(kind: str, symbol: Symbol, group: Group, rest: Factors, scope: Scope) -> Array:
    written = items(group.inner)
    scripts = [word(tag) for tag in tags(symbol) if word(tag) not in _DIVERGENCES]
    largest = r"\max" in scripts
    if len(written) != 2 or set(scripts) - {r"\max", "2"} or symbol.accent:
        raise Unreadable(f"{symbol}{group} is not understood")
    (p, q), x = _distributions(written, rest, largest, scope)
    if kind == "KL":
        expressions.positive(q.term, scope)
    p, q = arrays.aligned(p, q)
    measure = library.KL if kind == "KL" else library.TV
    found = build(p.sorts, lambda *at: measure(p.at(at), q.at(at), x), p.term, q.term)
    if kind == "TV" and not _halved(scope):
        found = found.map(lambda entry: 2 * entry)
    if largest:
        at = dummies(found.sorts, found.term)
        found = Array(summed(at, found.at(at), "max"))
    return found.map(lambda entry: entry**2) if "2" in scripts else found


def _distributions(
    written: tuple[Node, ...] | list[Node], rest: Factors, by_state: bool, scope: Scope
) -> tuple[list[Array], Term]:
    """Each distribution's entry at one new variable. A whole policy gives one for each state."""
    groups = [part for node in written for part in walk(node) if isinstance(part, Group)]
    outcomes = [
        items(g.inner)[0] for g in groups if split(g.inner)[1] or len(groups) == len(written)
    ]
    named = [
        n
        for n in outcomes
        if isinstance(n, Symbol)
        and (indices.is_index(n, scope) or n == paths.TAU)
        and n.name != r"\cdot"
    ]
    if not named and any(is_named(node, r"\cdot") for node in outcomes):
        loose = (s for node in written for s in symbols(node) if str(s) not in scope.names)
        named = [
            s
            for s in loose
            if indices.kinds(s, scope)[:1] == ("action",) and s.name != "b" and not s.subs
        ]
    x: Term | None = None
    if named:
        if named[0] == paths.TAU and not scope.attempt.facts.get("paths are outcomes"):
            raise Unreadable("a divergence between laws of trajectories is not understood")
        policy = (
            any(is_named(factors(node)[0], r"\pi") for node in written) and named[0] != paths.TAU
        )
        x, scope = indices.bind(named[0], scope, "action" if policy else None)
    found = [_distribution(node, scope) for node in written]
    if x is None:
        if not found[0].sorts:
            raise Unreadable(f"{written[0]} is not a distribution")
        over = found[0].sorts[-1]
        x = scope.fresh("a" if over == Actions else "s'" if over == States else "i", over)
        x = Term("var", (), x.data.fresh(frozenset().union(*(p.term.free for p in found))))
    at_x = [
        build(p.sorts[:-1], lambda *at, p=p: p.at([*at, x]), p.term) if p.sorts else p
        for p in found
    ]
    indexed = bool(rest) and isinstance(rest[0], Group) and indices.is_index(rest[0].inner, scope)
    if any(p.sorts for p in at_x) and not by_state and not indexed:
        bound = [term for term in scope.values() if term.sort == States]
        if not bound:
            scope.attempt.doubt("the state at which two policies are compared is not written")
        s = (
            bound[-1]
            if bound
            else indices.index(Symbol("x" if "x" in scope.setting.letters else "s"), scope)
        )
        at_x = [Array(p.at([s])) if p.sorts else p for p in at_x]
    return at_x, x


def _distribution(node: Node, scope: Scope) -> Array:
    if (
        (
            isinstance(node, Symbol)
            and is_named(node, "p", "q", "P", "Q")
            and str(node) not in scope.names
        )
        and rules.definition(node, scope) is None
        and not any(tags(node))
    ):
        sorts = scope.attempt.fact(f"the outcomes of {node}") or (States,)
        assert isinstance(sorts, tuple)
        return Array(policies.smooth(node, sorts, scope, "distribution"))
    return expressions.value(node, scope)


def _is_operand(node: Node, scope: Scope) -> bool:
    first = factors(node.inner)[0] if isinstance(node, Group) and node.opener in "([" else node
    first = factors(first.rows[0])[0] if hasattr(first, "rows") else first
    return is_named(first, "V", "v", "Q", "q", "U", "u", "f") or (
        among(first, "operators") and not is_named(first, "T")
    )


def operand(rest: Factors, scope: Scope) -> Read:
    """The table that an operator acts on. In TV(s), the s belongs to the result."""
    if not rest:
        raise Unreadable("an operator has nothing to act on")
    count = 1
    while count < len(rest) and among(rest[count - 1], "operators"):
        count += 1
    found = expressions.product(rest[:count], scope)
    if found.sorts not in ((States,), (States, Actions)):
        raise Unreadable(f"the operand {rest[0]} is not a table of values")
    return found, rest[count:]


def _bellman(symbol: Symbol, rest: Factors, scope: Scope) -> Read:
    scripts = list(tags(symbol))
    known = [tag for tag in scripts if {"policy", "star"} & set(indices.kinds(tag, scope))]
    if scripts != known or len(known) > 1:
        raise Unreadable(f"the operator {symbol} is not understood", f"let ({symbol} V)(s) = …")
    values, left = operand(rest, scope)
    options = ["is the optimality operator", "is the policy's own operator"]
    optimal = (
        is_named(known[0], "*")
        if known
        else scope.attempt.choose(str(symbol), options) == options[0]
    )
    policy = None if optimal else policies.policy(known[0] if known else None, scope)
    moves = model.transitions(scope, symbol)
    s, a, y, b = dummies([States, Actions, States, Actions], values.term, *scope.values())

    def over_actions(state: Term, action: Term, entry: Term) -> Term:
        if policy is None:
            return summed([action], entry, "max")
        return summed([action], policy(state, action) * entry)

    after = values.at([y]) if len(values.sorts) == 1 else over_actions(y, b, values.at([y, b]))
    backup = model.mean_reward(s, a, scope) + gamma * summed([y], moves(s, a, y) * after)
    if len(values.sorts) == 1:
        return Array(arrays.family([s], over_actions(s, a, backup))), left
    return Array(arrays.family([s, a], backup)), left
