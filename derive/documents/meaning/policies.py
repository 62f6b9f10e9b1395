"""Policies and their parameters."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache

from ... import symbols as usual
from ...definitions import Q_star
from ...notation import ArgMax, Eq, Indicator, Lambda, define, is_running_index
from ...printing import latex
from ...sorts import REAL, Function, Sort
from ...standing import SMOOTH
from ...symbols import Actions, Parameters, States
from ...terms import Term, var
from ..errors import Unreadable
from ..syntax.tree import Group, Node, Row, Symbol, is_named, items, split, swapped, symbols
from . import expressions, indices, model, rules
from .arrays import Array, build, dummies
from .attempts import Force
from .letters import BINDERS, PI, THETA, among, has_letter, mentions, tags, word
from .notation import Rule, formula
from .scope import Scope
from .uses import Use

_GENERIC, AS_DEFINED = "is any policy", "is as the document defines it"


def is_policy(use: Use, scope: Scope) -> bool:
    """Whether a use is π with or without arguments, or another letter as in b(a|s)."""
    written = [indices.kinds(node, scope) for node in use.arguments]
    written = [kinds for kinds in written if kinds != ("parameter",)]
    chance = len(written) == 2 and "state" in written[0] and {"action", "dot"} & set(written[1])
    if indices.kinds(use.symbol, scope) == ("policy",):
        if among(use.symbol, "constants") and not scope.setting.notation.kind(
            use.symbol, scope.setting
        ):
            return bool(chance)
        return bool(chance) or not written or (len(written) == 1 and "state" in written[0])
    other = among(use.symbol, "policy", "kinds") or is_named(use.symbol, "p", "q")
    return other and use.conditional and bool(chance) and "action" in written[1]


def with_parameters(use: Use, scope: Scope) -> tuple[Symbol, list[Node]]:
    """π(a|s, θ) as π_θ, and its other arguments. p_θ(a|s) is π_θ too."""
    named = [node for node in use.arguments if indices.kinds(node, scope) == ("parameter",)]
    symbol = replace(use.symbol, subs=(*use.symbol.subs, *named))
    symbol = replace(symbol, name=PI.name) if symbol.name == "p" else symbol
    return symbol, [node for node in use.arguments if node not in named]


def applied(use: Use, scope: Scope) -> Array:
    symbol, arguments = with_parameters(use, scope)
    table = policy(symbol, scope)
    if not arguments:
        return Array(table)
    s = indices.index(arguments[0], scope, "state")
    if len(arguments) == 1 or "dot" in indices.kinds(arguments[1], scope):
        return build([Actions], lambda a: table(s, a), table, s)
    return Array(table(s, indices.index(arguments[1], scope, "action")))


def policy(node: Node | None, scope: Scope) -> Term:
    """The table of a policy, given as a symbol or by its parameter. None is the one implied."""
    node = implied(scope) if node is None else node
    if indices.kinds(node, scope) == ("parameter",):
        node = replace(PI, subs=(node,))
    if not isinstance(node, Symbol):
        raise Unreadable(f"the policy {node} is not understood")
    table = _table(node, scope)
    if table.sort == Function((States,), Actions):
        return build([States, Actions], lambda s, a: Indicator(Eq(a, table(s))), table).term
    if table.sort != Function((States, Actions), REAL):
        raise Unreadable(f"{node} is not a policy")
    return table


def decision(symbol: Symbol, state: Term, scope: Scope) -> Term:
    """π(s), the action of a deterministic policy."""
    scope.attempt.learn(f"{symbol} is deterministic")
    table = _table(symbol, scope)
    if table.sort != Function((States,), Actions):
        raise Unreadable(f"{symbol} is used both as a probability and as an action")
    return table(state)


def is_optimal(node: Node, scope: Scope) -> bool:
    """Whether a script is a star, or the π* of an MDP with no regulariser."""
    if not isinstance(node, Symbol) or node.name == "*":
        return is_named(node, "*")
    soft = not {r"\log", r"\exp", "KL"}.isdisjoint(scope.setting.letters)
    return not soft and [str(tag) for tag in tags(node)] == ["*"]


def _table(symbol: Symbol, scope: Scope) -> Term:
    attempt, name = scope.attempt, str(symbol)
    if (bound := scope.names.get(name)) is not None:
        return bound.term
    if is_optimal(symbol, scope):
        attempt.note(f"{name} takes the first best action")
        (a,) = dummies([Actions])
        return build([States], lambda s: ArgMax(model.quantity(Q_star, scope, s, a), a)).term
    if (rule := rules.definition(symbol, scope)) is not None and not _is_example(rule, scope):
        if attempt.choose(name, [_GENERIC, AS_DEFINED]) != _GENERIC:
            defined = rules.constant(symbol, scope)
            if defined is None:
                raise Unreadable(f"the definition of {name} is not understood")
            return _folded(symbol, defined.term)
        attempt.unknown[name] = rules.not_understood(symbol)
    if symbol == PI and (full := _short_for(scope)) is not None:
        return _table(full, scope)
    scripts = list(tags(symbol))
    if any(mentions(tag, frozenset(scope.names)) for tag in scripts):
        # The k of a definition has a value by now, which names the member that is meant.
        if (
            len(scripts) == 1
            and "time" in indices.kinds(scripts[0], scope)
            and scope.is_closed(when := indices.time(scripts[0], scope))
        ):
            member = swapped(symbol, {scripts[0]: formula(latex(when))})
            assert isinstance(member, Symbol)
            return _table(member, replace(scope, names={}))
        raise Unreadable(f"the policy {name} changes inside a sum")
    marks = {word(t) for s in scope.setting.symbols if s.name == symbol.name for t in tags(s)}
    counted = any("time" in indices.kinds(tag, scope) for tag in scripts) and marks != {"1", "2"}
    if counted or any(is_named(tag, "*") for tag in scripts):
        attempt.doubt(f"which policy {name} is, is not known", f"let {name}(a|s) = …")
    if attempt.fact(f"{name} is deterministic"):
        if attempt.fact("differentiated"):
            raise Unreadable("a deterministic policy has no gradient on finitely many actions")
        return var(attempt.variable(name, Function((States,), Actions), "natural"))
    return smooth(symbol, (States, Actions), scope, "distribution")


def _is_example(rule: Rule, scope: Scope) -> bool:
    """Whether a form of π_θ was given elsewhere, and the step shows no sign of relying on it."""
    if (
        rule.stated
        or rule.section == scope.setting.section
        or not has_letter(rule.left, THETA.name)
    ):
        return False
    used = {s.name for s in symbols(rule.body or rule.left) if not indices.kinds(s.bare, scope)}
    used |= {s.name for s in symbols(rule.body or rule.left) if among(s, "features")}
    own = any(s.name == THETA.name and s.subs for s in scope.setting.symbols)
    return not own and (used - {*BINDERS, r"\log", r"\cdot"}).isdisjoint(scope.setting.letters)


@lru_cache(maxsize=256)
def _folded(symbol: Symbol, table: Term) -> Term:
    """A defined policy under the author's name for it."""
    if table.sort != usual.pi.sort or any(map(is_running_index, table.free)):
        return table
    name, s, a = str(symbol), usual.s, usual.a
    policy = define(name, rf"{name}(#a \mid #s)", [], [s, a], table(s, a), inline=True)
    return Lambda((s, a), policy(s, a))


def smooth(symbol: Symbol, domain: tuple[Sort, ...], scope: Scope, kind: str = "real") -> Term:
    """A family. If the step differentiates, it is smooth in the parameter among its scripts."""
    named = [tag for tag in tags(symbol) if indices.kinds(tag, scope) == ("parameter",)]
    if not named or not scope.attempt.fact("differentiated"):
        if kind == "distribution":
            return model.distribution(str(symbol), Function(domain, REAL), scope)
        return var(scope.attempt.variable(str(symbol), Function(domain, REAL) if domain else REAL))
    points = [parameter(node, scope) for node in named]
    rest = replace(symbol.bare, sups=tuple(tag for tag in tags(symbol) if tag not in named))
    if len(points) > 1:
        raise Unreadable(f"{symbol} has more than one parameter")
    kind = SMOOTH + ("positive " + kind if kind == "distribution" else kind)
    whole = var(scope.attempt.variable(str(rest), Function((points[0].sort, *domain), REAL), kind))
    return build(domain, lambda *at: whole(points[0], *at), points[0]).term


def parameter(node: Node, scope: Scope) -> Term:
    """A vector of parameters, such as θ, θ_old or θ + Δ."""
    if not isinstance(node, Symbol):
        return expressions.value(node, scope).term
    if any(mentions(tag, frozenset(scope.names)) for tag in tags(node)):
        raise Unreadable(f"the parameter {node} changes inside a sum")
    if node != Symbol(node.name):
        scope.attempt.doubt(f"how {node} is related to {node.name} is not known")
    domain = scope.attempt.fact(f"the indices of {node.name}") or (Parameters,)
    assert isinstance(domain, tuple)
    return var(scope.attempt.variable(str(node), Function(domain, REAL)))


def written(scope: Scope) -> list[Symbol]:
    """The policies of the chain, each once."""
    found: dict[Symbol, None] = {}
    for node in scope.setting.nodes:
        if isinstance(node, Row):
            for head, group in zip(node.factors, node.factors[1:], strict=False):
                if (
                    isinstance(head, Symbol)
                    and isinstance(group, Group)
                    and is_policy(Use(head, group), scope)
                ):
                    found[with_parameters(Use(head, group), scope)[0]] = None
    found |= dict.fromkeys(s for s in scope.setting.symbols if s.name == PI.name)
    return list(found)


def _short_for(scope: Scope) -> Symbol | None:
    """The π_θ that a bare π stands for, if it does."""
    attempt, full = scope.attempt, replace(PI, subs=(THETA,))
    if full not in scope.setting.symbols:
        others = [p for p in written(scope) if p.name == PI.name and p.subs]
        inside = [p for p in others if p not in scope.setting.symbols]
        return inside[0] if inside else full if attempt.fact("differentiated") else None
    if attempt.fact("π is differentiated"):
        return full
    if any(_stands_alone(node) for node in scope.setting.nodes):
        return None
    if attempt.choose(r"\pi", [f"is short for {full}", f"is not {full}"]) == f"is not {full}":
        attempt.weaken(Force.SPECIAL)
        return None
    return full


def _stands_alone(node: Node) -> bool:
    """Whether a bare π has arguments here, or is one."""
    if isinstance(node, Group):
        return PI in items(node.inner) and not split(node.inner)[1]
    return isinstance(node, Row) and PI in node.factors[:-1]


def implied(scope: Scope) -> Node:
    """The policy that is meant where none is written."""
    if scope.policy is not None:
        return scope.policy
    found = written(scope)
    if PI in found and replace(PI, subs=(THETA,)) in found:
        found.remove(PI)
    options = {f"is {symbol}": symbol for symbol in found or [PI]}
    return options[scope.attempt.choose("the policy that is not named", list(options))]
