"""What each meaning named in `data/notation.toml` is, as a term."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from ... import definitions as library
from ... import symbols as usual
from ...notation import Eq, Indicator
from ...sorts import REAL, Function
from ...symbols import States, gamma
from ...terms import Term, lift, var
from ..errors import Unreadable
from ..syntax.tree import Node, Symbol, is_named
from . import indices, model, paths, policies, unknowns
from .arrays import Array, dummies, family, summed
from .letters import SORTS, among, tags, word
from .scope import Scope
from .uses import Fit

_ANY, _OF_POLICY, _OPTIMAL = "are any tables", "belong to the policy", "are optimal"
_WHOLE = ("start", "policy", "parameter", "path")  # Arguments that are not indices.


def meant(fit: Fit, scope: Scope) -> Array:
    """The value of a use. Arguments that are left out become the indices of a vector."""
    settled = fit.meaning.name == "value to go" and _has_horizon(scope)
    settled |= fit.meaning.name == "largest reward" and fit.use.symbol not in scope.setting.symbols
    if fit.meaning.doubt and not settled:
        scope.attempt.doubt(fit.meaning.doubt, f"let {fit.use} = …")
    wanted = [(kind, node) for kind, node in fit.arguments if kind not in _WHOLE]
    given = [indices.index(node, scope, kind) for kind, node in wanted if node]
    missing = dummies((SORTS[k] for k, node in wanted if node is None), *given, *scope.values())
    for n, index in enumerate(missing):
        scope = scope.bind(f"#{len(scope.names)}.{n}", index)
    known, unknown = iter(given), iter(missing)
    at = [next(unknown if node is None else known) for _, node in wanted]
    named = {**fit.tags, **{kind: node for kind, node in fit.arguments if kind in _WHOLE and node}}
    entry = _BUILDERS[fit.meaning.name](replace(fit, tags=named), scope, *at)
    return Array(family(missing, entry), 0 if given else fit.meaning.columns)


def is_ours(symbol: Symbol, fit: Fit, scope: Scope) -> bool:
    """Whether a hat or a prime leaves a letter its meaning: it must mark a whole MDP."""
    marked = model.decoration(symbol)
    if not (symbol.accent or symbol.primes) or scope.setting.notation.declared(
        symbol, scope.setting
    ):
        return True
    if "transition" in fit.meaning.name or fit.meaning.name in ("start", "distribution"):
        return True
    return marked in model.worlds(scope) and (bool(fit.tags) or "reward" in fit.meaning.name)


def _policy(fit: Fit, scope: Scope) -> Term:
    return policies.policy(fit.tags.get("policy") or fit.tags.get("parameter"), scope)


def _start(fit: Fit, scope: Scope) -> Term | None:
    node = fit.tags.get("start") or fit.tags.get("state")
    return None if node is None else model.named_start(node, scope)


def _value(fit: Fit, scope: Scope, *at: Term) -> Term:
    """V, Q or A."""
    symbol, tag = fit.use.symbol, fit.tags.get("policy") or fit.tags.get("star")
    if not at:
        first, (s,) = _start(fit, scope), dummies([States], *scope.values())
        assert first is not None
        return summed([s], first(s) * _value(fit, scope.bind("#s", s), s))
    optimal = tag is not None and policies.is_optimal(tag, scope)
    if tag is None:
        options = [_ANY, _OF_POLICY, _OPTIMAL]
        if scope.setting.notation.is_arbitrary(symbol, scope.setting):
            return unknowns.table(symbol, scope, at)
        if scope.attempt.facts.get("bound") or unknowns.has_vectors(scope):
            # A bound on the gap between V and V* says nothing if they are one thing.
            marks = [t for s in scope.setting.symbols if among(s, "values") for t in tags(s)]
            kinds = {kind for mark in marks for kind in indices.kinds(mark, scope)}
            taken = {_OPTIMAL: "star" in kinds, _OF_POLICY: bool({"policy", "star"} & kinds)}
            options = [option for option in options if not taken.get(option)]
        chosen = scope.attempt.choose("values with no policy on them", options)
        if chosen == _ANY:
            return unknowns.table(symbol, scope, at)
        optimal = chosen == _OPTIMAL
    if fit.meaning.name == "advantage" and optimal:
        best = model.quantity(library.V_star, scope, at[0], of=symbol)
        return model.quantity(library.Q_star, scope, *at, of=symbol) - best
    if optimal:
        return model.quantity(library.Q_star if at[1:] else library.V_star, scope, *at, of=symbol)
    nodes = [node for _, node in fit.arguments if node]
    when = indices.moment(nodes[0], scope) if nodes else None
    if (last := model.finite_horizon(scope)) is not None:
        when = model.origin(scope) if when is None else when
        total = _to_go(fit, scope, at, when, last)
        advantage = fit.meaning.name == "advantage"
        return total - _to_go(fit, scope, at[:1], when, last) if advantage else total
    defined = {"value": library.V, "action value": library.Q, "advantage": library.A}
    return model.quantity(defined[fit.meaning.name], scope, _policy(fit, scope), *at, of=symbol)


def _to_go(fit: Fit, scope: Scope, at: tuple[Term, ...], when: Term, last: Term) -> Term:
    law = paths.Law(_policy(fit, scope), when, at)
    return law.mean(scope, lambda inner: Array(model.discounted(when, last, inner))).term


def _has_horizon(scope: Scope) -> bool:
    return any(among(symbol, "horizons") for symbol in scope.setting.symbols)


def _value_to_go(fit: Fit, scope: Scope, *at: Term) -> Term:
    letter = next((s for s in scope.setting.symbols if among(s, "horizons")), Symbol("H"))
    last, when = indices.free_time(letter.bare, scope), indices.time(fit.tags["time"], scope)
    scope.attempt.note("the policy and the MDP are the same at every time")
    if scope.attempt.choose("the last reward is at", [f"{letter}", f"{letter}-1"]).endswith("-1"):
        last = last - 1
    if scope.is_closed(when):
        scope.attempt.conditions[when <= last] = None
    total = _to_go(fit, scope, at, when, last)
    return total - _to_go(fit, scope, at[:1], when, last) if fit.use.symbol.name == "A" else total


def _objective(fit: Fit, scope: Scope) -> Term:
    if scope.attempt.facts.get("paths are outcomes"):
        return paths.objective(fit.tags.get("policy") or fit.tags.get("parameter"), scope)
    policy, first = _policy(fit, scope), _start(fit, scope)
    if (last := model.finite_horizon(scope)) is None:
        return model.quantity(library.J, scope, policy, first=first, of=fit.use.symbol)
    when = model.origin(scope)
    law = paths.Law(policy, when, (model.start(scope) if first is None else first,))
    return law.mean(scope, lambda inner: Array(model.discounted(when, last, inner))).term


def _surrogate(fit: Fit, scope: Scope) -> Term:
    old, new = fit.use.symbol.subs or fit.use.symbol.sups, fit.use.arguments
    return model.quantity(library.L, scope, *(policies.policy(p[0], scope) for p in (old, new)))


def _visits(fit: Fit, scope: Scope, s: Term, a: Term | None = None) -> Term:
    policy = _policy(fit, scope)
    defined = library.d if fit.meaning.name == "occupancy" else library.rho
    visits = model.quantity(defined, scope, policy, s, first=_start(fit, scope), of=fit.use.symbol)
    return visits if a is None else visits * policy(s, a)


def _marginal(fit: Fit, scope: Scope, s: Term) -> Term:
    first, when = _start(fit, scope), indices.time(fit.tags["time"], scope)
    law = paths.Law(_policy(fit, scope), lift(0), (model.start(scope) if first is None else first,))
    scope = scope.bind("#s", s)
    return law.mean(scope, lambda at: Array(Indicator(Eq(indices.entry(States, when, at), s)))).term


def _transition(fit: Fit, scope: Scope, *at: Term) -> Term:
    return model.transitions(scope, fit.use.symbol)(*at)


def _state_transition(fit: Fit, scope: Scope, s: Term, y: Term) -> Term:
    return model.quantity(library.P_pi, scope, _policy(fit, scope), s, y, of=fit.use.symbol)


def _pair_transition(fit: Fit, scope: Scope, s: Term, a: Term, y: Term, b: Term) -> Term:
    return _transition(fit, scope, s, a, y) * _policy(fit, scope)(y, b)


def _reward(fit: Fit, scope: Scope, *at: Term) -> Term:
    symbol, attempt = fit.use.symbol, scope.attempt
    if model.transitions(scope, symbol) is not usual.P:
        raise Unreadable(f"the rewards {symbol} of a second MDP are not understood")
    attempt.learn("rewards see the next state" if len(at) == 3 else "rewards see the action")
    return usual.r(*at) if len(at) == 3 else model.mean_reward(at[0], at[1], scope)


def _state_reward(fit: Fit, scope: Scope, s: Term) -> Term:
    attempt = scope.attempt
    mixed = attempt.fact("rewards see the action") or attempt.fact("rewards see the next state")
    if fit.tags or mixed or not fit.use.arguments:
        return model.quantity(library.r_pi, scope, _policy(fit, scope), s)
    attempt.learn("rewards see the state")
    return var(attempt.variable("r", Function((States,), REAL)))(s)


def _return(fit: Fit, scope: Scope) -> Term:
    return model.discounted(
        indices.time(fit.tags["time"], scope), model.finite_horizon(scope), scope
    )


def _path_return(fit: Fit, scope: Scope) -> Term:
    tau = fit.tags["path"]
    if scope.attempt.facts.get("paths are outcomes"):
        return unknowns.table(fit.use.symbol, scope, [indices.index(tau, scope, "path")])
    if tau != Symbol(r"\tau"):
        raise Unreadable(f"{tau} is a sample, whose law is not known")
    scope.attempt.doubt(f"{fit.use} is not defined in the document", f"let {fit.use} = …")
    return model.discounted(*model.horizon(scope, assumed=True), scope)


def _distribution(fit: Fit, scope: Scope, x: Term) -> Term:
    node, point = fit.arguments[0][1], fit.tags.get("parameter")
    symbol = replace(fit.use.symbol.bare, subs=(point,) if point else ())
    if is_named(node, "s") and isinstance(node, Symbol) and node.subs:
        if word(node.subs[0]) not in "01" or fit.tags:
            raise Unreadable(f"the distribution {fit.use} is not understood")
        return model.start(scope)(x)
    scope.attempt.learn(f"the outcomes of {symbol}", (x.sort,))
    if is_named(node, "s", "a"):
        scope.attempt.doubt(f"which distribution {symbol} is, is not known", f"let {fit.use} = …")
    return policies.smooth(symbol, (x.sort,), scope, "distribution")(x)


def _named_start(fit: Fit, scope: Scope, s: Term) -> Term:
    symbol: Node = fit.use.symbol
    return model.named_start(symbol, scope)(s)


def _baseline(fit: Fit, scope: Scope, *at: Term) -> Term:
    return unknowns.table(fit.use.symbol, scope, at)


_BUILDERS: dict[str, Callable[..., Term]] = {
    "discount": lambda fit, scope: gamma,
    **dict.fromkeys(("value", "action value", "advantage"), _value),
    "value to go": _value_to_go,
    "objective": _objective,
    "surrogate": _surrogate,
    **dict.fromkeys(("occupancy", "visits"), _visits),
    "marginal": _marginal,
    "start": _named_start,
    "transition": _transition,
    "state transition": _state_transition,
    "transposed transition": lambda fit, scope, s, y: _state_transition(fit, scope, y, s),
    "pair transition": _pair_transition,
    "reward": _reward,
    "state reward": _state_reward,
    "sampled reward": lambda fit, scope: model.sampled_reward(
        indices.time(fit.tags["time"], scope), scope
    ),
    "largest reward": lambda fit, scope: library.r_max.where({usual.r: model.rewards(scope)}),
    "return": _return,
    "path return": _path_return,
    "baseline": _baseline,
    "distribution": _distribution,
}
