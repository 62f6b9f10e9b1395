"""Expectations over a few named draws, such as a ~ π and s' ~ P."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ...sorts import Sort
from ...symbols import Actions, States
from ...terms import Term
from ..errors import Unreadable
from ..syntax.tree import (
    Group,
    Listing,
    Node,
    Relation,
    Row,
    Symbol,
    factors,
    is_named,
    symbols,
)
from . import expressions, indices, policies, rules
from .arrays import Array, family
from .attempts import Doubt
from .letters import among, mentions, tags
from .scope import Scope
from .uses import Use, fits

if TYPE_CHECKING:
    pass

Draw = tuple[list[Node], Node | None]  # Some variables, and their law if it is written.

Body = Callable[[Scope], Array]


_S, _A, NEXT, _NEXT_ACTION = Symbol("s"), Symbol("a"), Symbol("s", "", 1), Symbol("a", "", 1)


def is_drawn(symbol: Symbol, scope: Scope) -> bool:
    kinds = indices.kinds(symbol, scope)
    return "policy" not in kinds and bool({"state", "action", "path"} & set(kinds))


def is_first(node: Node, scope: Scope) -> bool:
    return (
        isinstance(node, Symbol)
        and [str(sub) for sub in node.subs] in (["0"], ["1"])
        and "state" in indices.kinds(node, scope)
    )


def mean_of(variables: Sequence[Term], weight: Term, entry: Term) -> Term:
    return Term("mean", (family(variables, weight), family(variables, entry)))


def implied_draws(body: Node, given: Sequence[Node], scope: Scope) -> list[Draw]:
    """For E_π[…] or E_p[…]: the letters of the body that nothing else accounts for."""
    fixed = {*scope.names, *(str(n.sides[-1] if isinstance(n, Relation) else n) for n in given)}
    defined = (rules.definition(s, scope) for s in symbols(body) if not among(s, "values"))
    hidden = [rule.body for rule in defined if rule and rule.body and not rule.pattern.group]
    body = Listing((body, *hidden), (",",) * len(hidden)) if hidden else body
    loose = [s for s in dict.fromkeys(symbols(body)) if is_drawn(s, scope) and s.name != "b"]
    loose = [s for s in loose if str(s) not in fixed and mentions(body, frozenset([str(s)]))]
    loose = [s for s in loose if str(s) not in scope.attempt.free]
    laws = [
        n
        for n in given
        if "policy" not in indices.kinds(n, scope)[:1]
        and str(n) not in fixed - {str(n)}
        and is_named(n, "p", "q", "P", "Q")
    ]
    if laws and len(loose) == 1 and not loose[0].primes:
        return [([loose[0]], laws[0])]
    if _S in loose and scope.attempt.choose("s in E[…] is", ["drawn", "fixed"]) == "fixed":
        loose.remove(_S)
    if NEXT in loose and _A not in loose and "a" not in {*fixed, *scope.attempt.free}:
        loose.append(_A)
    if any(s not in (_S, _A, NEXT, _NEXT_ACTION) for s in loose):
        return []
    return [([s], None) for s in (_S, _A, NEXT, _NEXT_ACTION) if s in loose]


def drawn(draws: Sequence[Draw], given: Sequence[Node], scope: Scope, body: Body) -> Array:
    if not draws:
        return body(scope)
    later = frozenset(str(node) for named, _ in draws[1:] for node in named)
    (named, law), rest = draws[0], draws[1:]
    if law is not None and mentions(law, later - set(map(str, named))) and not _is_cyclic(draws):
        return drawn([*rest, draws[0]], given, scope, body)
    if len(named) > 1 and law is not None and indices.kinds(factors(law)[0], scope) == ("policy",):
        return drawn(
            [*(([n], None) for n in named[:-1]), (named[-1:], law), *rest],
            [*given, factors(law)[0]],
            scope,
            body,
        )
    variables, inner = [], scope
    for node in named:
        variable, inner = indices.bind(node, inner, _kind(node, law, scope))
        variables.append(variable)
    weight = _weight(named, variables, law, given, scope, inner)
    return drawn(rest, given, inner, body).map(lambda entry: mean_of(variables, weight, entry))


def _is_cyclic(draws: Sequence[Draw]) -> bool:
    """Whether every draw needs another, so that no order is better than the written one."""
    everything = frozenset(str(node) for named, _ in draws for node in named)
    return all(
        law is not None and mentions(law, everything - set(map(str, named))) for named, law in draws
    )


def _kind(node: Node, law: Node | None, scope: Scope) -> str | None:
    kinds = indices.kinds(node, scope)
    if law is not None and "action" in kinds and is_named(factors(law)[0], r"\pi"):
        return "action"
    return None


def _weight(
    named: list[Node],
    variables: list[Term],
    law: Node | None,
    given: Sequence[Node],
    outer: Scope,
    inner: Scope,
) -> Term:
    """The probability of the drawn variables."""
    first, sorts = named[0], tuple(variable.sort for variable in variables)
    assert isinstance(first, Symbol)
    if law is None:
        law = _default_law(first, sorts[0], given, outer)
    own = mentions(law, frozenset(map(str, named))) and isinstance(law, Row)
    if own:
        return expressions.value(law, inner).number()
    if isinstance(law, Symbol):
        written: list[Node] = list(named)
        kinds = indices.kinds(law, outer)
        conditions: list[Node] = []
        if sorts == (Actions,) and "policy" in kinds:
            conditions = [_state_for(first, outer)]
        elif (
            sorts == (States,)
            and among(law, "transitions")
            and (first.primes or first.subs)
            and not _is_start(law, first)
        ):
            conditions = [indices.neighbour(first, letter, back=True) for letter in "sa"]
        marks = (
            [","] * (len(written) - 1) + ["|"] * bool(conditions) + [","] * (len(conditions) - 1)
        )
        listed = (*written, *conditions)
        group = Group("(", Listing(listed, tuple(marks)) if marks else first)
        use = Use(law, group)
        known = fits(use, inner) or rules.matching(use, inner) or policies.is_policy(use, inner)
        if not known and not among(law, "transitions"):
            return _any_distribution(law, variables, outer)
        weight = expressions.value(Row((law, group)), inner).number()
        unknown = weight.op == "var" and weight.data.kind == "real"
        return _any_distribution(law, variables, outer) if unknown else weight
    array = expressions.value(law, outer)
    if array.sorts != sorts:
        raise Unreadable(f"the distribution {law} is not understood")
    return array.at(variables)


def _is_start(law: Symbol, drawn: Symbol) -> bool:
    return "0" in [str(tag) for tag in (*tags(law), *tags(drawn))]


def _any_distribution(law: Symbol, variables: list[Term], scope: Scope) -> Term:
    """A distribution that only the author knows, such as a data set's."""
    changing = scope.varying and any(indices.kinds(tag, scope) for tag in tags(law))
    if changing or mentions(law, frozenset(scope.names)):
        raise Unreadable(f"what the distribution {law} depends on is not known")
    name = str(law)
    prompts = [variable.data.name for variable in variables] == ["x"] and not any(tags(law))
    if not prompts and not scope.setting.notation.is_arbitrary(law, scope.setting):
        scope.attempt.unknown[name] = Doubt(
            f"the distribution {law} is not known", f"{law} is arbitrary"
        )
    total: Term | None = None
    for n in range(1, len(variables) + 1):  # Each variable in turn, given those before it.
        sorts = tuple(variable.sort for variable in variables[:n])
        part = policies.smooth(law, sorts, scope, "distribution")(*variables[:n])
        total = part if total is None else total * part
    assert total is not None
    return total


def _state_for(drawn: Symbol, scope: Scope) -> Node:
    """The state at which an action is drawn."""
    letter = "x" if drawn.name in "yu" else "s"
    state = indices.neighbour(drawn, letter, back=False)
    return (
        state
        if state in scope.setting.symbols or drawn.subs or str(state) in scope.names
        else Symbol(letter)
    )


def _default_law(drawn: Symbol, sort: Sort, given: Sequence[Node], scope: Scope) -> Node:
    named = [node for node in given if {"policy", "parameter"} & set(indices.kinds(node, scope))]
    policy = named[0] if named else policies.implied(scope)
    if "parameter" in indices.kinds(policy, scope):
        policy = Symbol(r"\pi", subs=(policy,))
    if sort == Actions:
        return policy
    if is_first(drawn, scope):
        return Symbol(str(scope.attempt.fact("the start") or r"\mu"))
    if drawn.primes or (drawn.subs and "+" in str(drawn.subs[0])):
        return Symbol("P")
    scope.attempt.doubt(f"the distribution of {drawn} is not written")
    return Symbol("d", sups=(policy,)) if drawn.name == "s" else Symbol(r"\mathcal{D}")
