"""States, actions and times, as they stand in arguments, in scripts and under sums."""

from __future__ import annotations

from dataclasses import replace

from ...sorts import TIME, Function, Sort
from ...symbols import Actions, States
from ...terms import Term, lift, var
from .. import limits
from ..errors import Misfit, Unreadable
from ..syntax.tree import (
    Group,
    Node,
    Number,
    Relation,
    Row,
    Symbol,
    Terms,
    items,
    symbols,
)
from . import expressions, model, policies, rules, times
from .attempts import Attempt
from .letters import KINDS, SORTS, among, letter_kinds, tags
from .scope import Scope

INDEX_KINDS = ("state", "action", "component", "time")


def kinds(node: Node, scope: Scope) -> tuple[str, ...]:
    """What an argument or a script may be, going by how it is written."""
    match node:
        case Symbol():
            return _symbol_kinds(node, scope)
        case Number(text):
            return ("time",) if text.isdigit() else ()
        case Group("(" | "{", inner, (), ()):
            return kinds(inner, scope)
        case Relation((left, right), ("=",)):
            return tuple(k for k in kinds(left, scope) if k in kinds(right, scope))
        case Row((Symbol("b"), Group())):
            return ()
        case Row((Symbol() as head, Group("(", inner))) if "policy" in kinds(head, scope):
            state, *others = items(inner)
            timed = all("time" in kinds(other, scope) for other in others)
            return ("action",) if "state" in kinds(state, scope) and timed else ()
        case Row((Symbol(r"\argmax" | r"\argmin"), *_)):
            return ("action",)
        case Row((Number(), rest)):
            return ("time",) if "time" in kinds(rest, scope) else ()
        case Terms(_, rows):
            found = [kinds(part, scope) for part in rows]
            if any("parameter" in each for each in found):
                return ("parameter",)
            fits = (
                "time" in each or _is_plain(part) for each, part in zip(found, rows, strict=True)
            )
            return ("time",) if all(fits) and any("time" in each for each in found) else ()
    return ()


def _is_plain(node: Node) -> bool:
    return isinstance(node, Symbol) and node == Symbol(node.name) and len(node.name) == 1


def _symbol_kinds(symbol: Symbol, scope: Scope) -> tuple[str, ...]:
    if (bound := scope.names.get(str(symbol))) is not None:
        if bound.sorts:
            return ("policy",) if bound.sorts == (States, Actions) else ()
        return (KINDS[bound.term.sort],) if bound.term.sort in KINDS else ()
    if symbol.name in ("*", r"\cdot"):
        return ("star",) if symbol.name == "*" else ("dot",)
    if declared := scope.setting.notation.kind(symbol, scope.setting):
        return (declared,)
    if symbol.subs and (among(symbol, "random_states") or among(symbol, "random_actions")):
        return ("state",) if among(symbol, "random_states") else ("action",)
    found = letter_kinds(symbol.name)
    if symbol.subs or symbol.sups:
        found = tuple(kind for kind in found if kind not in ("time", "component"))
    elif not found and scope.attempt.facts.get(f"{symbol} is a time"):
        return ("time",)
    if any("policy" in kinds(tag, scope) for tag in tags(symbol)):
        return ()
    return found


def is_index(node: Node, scope: Scope) -> bool:
    return any(kind in (*INDEX_KINDS, "dot") for kind in kinds(node, scope))


def index(node: Node, scope: Scope, kind: str | None = None) -> Term:
    """A state, an action or a time, of the given kind or else of the likeliest."""
    kind = kind or next((k for k in kinds(node, scope) if k in SORTS), None)
    if kind is None:
        raise Unreadable(f"{node} is not a state, an action or a time")
    if kind == "time":
        return time(node, scope)
    match node:
        case Relation((_, right), ("=",)) | Group(_, right):
            found = index(right, scope, kind)
        case Symbol():
            found = _named(node, scope, SORTS[kind])
        case Row((Symbol() as head, Group("(", inner))) if "policy" in kinds(head, scope):
            if items(inner)[1:]:
                model.stationary(scope)
            found = policies.decision(head, index(items(inner)[0], scope, "state"), scope)
        case _:
            found = expressions.value(node, scope).number()
    if found.sort != SORTS[kind]:
        raise Unreadable(f"{node} is used as two different kinds of thing")
    return found


def _named(symbol: Symbol, scope: Scope, sort: Sort) -> Term:
    if (bound := scope.names.get(str(symbol))) is not None:
        return bound.number()
    when = moment(symbol, scope)
    if when is not None and sort in (States, Actions):
        return entry(sort, when, scope)
    if (defined := rules.constant(symbol, scope)) is not None:
        return defined.number()
    if symbol.sups:
        scope.attempt.doubt(f"the meaning of {symbol} is not known", f"let {symbol} = …")
    below = [tag for tag in tags(symbol) if is_index(tag, scope)]
    if below and not all(isinstance(tag, Number) for tag in below):
        at = [index(tag, scope) for tag in below]
        if scope.origin is not None:
            raise Unreadable(f"{symbol} is not understood inside an expectation over paths")
        domain = Function(tuple(term.sort for term in at), sort)
        rest = replace(symbol.bare, sups=tuple(t for t in tags(symbol) if t not in below))
        scope.attempt.doubt(f"{symbol} is a sample, whose law is not known")
        return var(scope.attempt.variable(str(rest), domain, "natural"))(*at)
    return free(str(symbol), sort, scope.attempt)


def free(name: str, sort: Sort, attempt: Attempt, kind: str = "real") -> Term:
    found = attempt.free.setdefault(name, var(attempt.variable(name, sort, kind)))
    if found.sort != sort:
        raise Unreadable(f"{name} is used as two different kinds of thing")
    return found


def moment(node: Node, scope: Scope) -> Term | None:
    """The t of s_t or a_t."""
    if not isinstance(node, Symbol) or node.primes or len(below := list(tags(node))) != 1:
        return None
    return time(below[0], scope) if node.subs and "time" in kinds(below[0], scope) else None


def entry(sort: Sort, when: Term, scope: Scope) -> Term:
    """The state or the action of the path at some time."""
    when = times.tidy(when)
    if (bound := scope.entries.get((sort, when))) is not None:
        return bound
    if scope.attempt.facts.get("paths are outcomes"):
        raise Misfit("a trajectory is used both as a whole and step by step")
    since = when if scope.origin is None else when - scope.origin
    gap = times.earliest(times.tidy(since), scope.lows)
    weights = times.form(gap)
    if not times.surely_natural(gap):
        if all(weight < 0 for weight in weights.values()):
            raise Unreadable("the step looks at a time before the one that it starts from")
        if scope.is_closed(gap):
            scope.attempt.conditions[gap >= 0] = None
    if scope.origin is None:
        scope.attempt.visited.append((sort, when))
    return scope.paths[sort == Actions](when)


def time(node: Node, scope: Scope) -> Term:
    if not isinstance(node, Row):
        for symbol in symbols(node):
            if _is_plain(symbol) and "time" not in kinds(symbol, scope):
                scope.attempt.learn(f"{symbol} is a time")
    found = expressions.value(node, scope).number()
    if found.sort != TIME:
        raise Unreadable(f"{node} is not a whole number")
    return bounded(times.tidy(found))


def bounded(term: Term) -> Term:
    if any(abs(weight) > limits.EXPONENT for weight in times.form(term).values()):
        raise Unreadable(f"an exponent or a time passes the limit of {limits.EXPONENT}")
    return term


def free_time(symbol: Symbol, scope: Scope) -> Term:
    if value := scope.attempt.facts.get("first terms"):
        return lift(value)
    kind = "count" if among(symbol, "counts") else "real"
    return free(str(symbol), TIME, scope.attempt, kind)


def bind(node: Node, scope: Scope, kind: str | None = None) -> tuple[Term, Scope]:
    """A new variable for a sum to run over, and the scope inside that sum."""
    if not isinstance(node, Symbol):
        raise Unreadable(f"cannot sum or maximise over {node}")
    if kind is None:
        options = [k for k in kinds(node, scope) if k in SORTS]
        if not options:
            raise Unreadable(f"what {node} ranges over is not known", f"{node} is state")
        options = [k for k in options if k != "time"] or options
        chosen = scope.attempt.choose(f"{node.name} is", [f"the {k}" for k in options])
        kind = chosen.removeprefix("the ")
    variable = scope.fresh(str(node), SORTS[kind])
    return variable, assign(node, variable, scope)


def assign(node: Symbol, value: Term, scope: Scope) -> Scope:
    """The scope in which an index, or the path's entry at one time, has this value."""
    when = moment(node, scope) if value.sort in (States, Actions) else None
    if when is None:
        return scope.bind(str(node), value)
    return replace(scope, entries={**scope.entries, (value.sort, when): value})


def neighbour(symbol: Symbol, letter: str, back: bool) -> Symbol:
    """The state or action that goes with another: s' for a', or one step back, s for s'."""
    if symbol.subs and back:
        earlier = Terms(("+", "-"), (symbol.subs[0], Number("1")))
        return Symbol(letter, symbol.accent, subs=(earlier,))
    return Symbol(letter, symbol.accent, max(0, symbol.primes - back), symbol.subs)
