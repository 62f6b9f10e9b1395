"""Expectations and probabilities: over a few named draws, or over whole trajectories."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ...notation import Eq, Indicator
from ...sorts import Sort
from ...symbols import Actions, States
from ...terms import Term
from ..errors import Misfit, Unreadable
from ..syntax.clean import DOTS
from ..syntax.tree import (
    Group,
    Listing,
    Node,
    Number,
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
from . import arrays, expressions, indices, model, paths, policies, rules, times
from .arrays import Array, family
from .attempts import Doubt
from .letters import SORTS, among, bound_by, mentions, tags
from .paths import TAU, Law
from .scope import Scope
from .uses import Use, fits

if TYPE_CHECKING:
    from .expressions import Factors, Read

Body = Callable[[Scope], Array]
_S, _A, _NEXT, _NEXT_ACTION = Symbol("s"), Symbol("a"), Symbol("s", "", 1), Symbol("a", "", 1)


@dataclass
class _Scripts:
    """What the scripts of an expectation say."""

    draws: list[tuple[list[Node], Node | None]] = field(default_factory=list)
    given: list[Node] = field(default_factory=list)

    @classmethod
    def of(cls, symbol: Symbol, scope: Scope) -> _Scripts:
        found, pending = cls(), []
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
                elif isinstance(item, Symbol) and (_is_drawn(item, scope) or item.name == DOTS):
                    pending.append(item)
                elif (
                    isinstance(item, Row)
                    and not among(item.factors[0], "policy", "kinds")
                    or paths.is_density(item)
                ):
                    found.draws.append(([TAU if paths.is_density(item) else _outcome(item)], item))
                elif isinstance(item, Row):
                    found.draws.append(([_outcome(item)], item))
                else:
                    found.given.append(item)
        found.draws += [([node], None) for node in pending]
        return found


def _is_drawn(symbol: Symbol, scope: Scope) -> bool:
    kinds = indices.kinds(symbol, scope)
    return "policy" not in kinds and bool({"state", "action", "path"} & set(kinds))


def _outcome(density: Row) -> Node:
    """The a of π(a|s)."""
    group = density.factors[-1]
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
    if first.opener == "(" and first.sups and not split(first.inner)[1]:
        if scope.attempt.choose("a power after E(…) is", ["inside", "outside"]) == "inside":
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
        timed = [d for d in timed if d in along or d[1] is None or not _is_first(d[0][0], scope)]
        plain = [draw for draw in scripts.draws if draw not in timed]
        return _drawn(
            plain, given, scope, lambda inner: _over_paths(timed, given, node, inner, body)
        )
    if not scripts.draws and any(_is_timed(s, scope) or s == TAU for s in symbols(node)):
        return _over_paths([], given, node, scope, body)
    draws = scripts.draws or _implied_draws(node, given, scope)
    if not draws:
        raise Unreadable(f"what {symbol} averages over is not known")
    for condition in given:
        if isinstance(condition, Relation):
            left, right = condition.sides[0], condition.sides[-1]
            if not isinstance(left, Symbol) or condition.signs != ("=",):
                raise Unreadable(f"the condition {condition} is not understood")
            kind = next((k for k in indices.kinds(left, scope) if k in SORTS), None)
            scope = indices.assign(left, indices.index(right, scope, kind), scope)
    return _drawn(draws, given, scope, lambda inner: body(_with_reward(inner)))


def _with_reward(scope: Scope) -> Scope:
    """Once s' is drawn, a bare r is the reward of that step."""
    return replace(scope, drawn=str(_NEXT) in scope.names)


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


def _is_first(node: Node, scope: Scope) -> bool:
    return (
        isinstance(node, Symbol)
        and [str(sub) for sub in node.subs] in (["0"], ["1"])
        and "state" in indices.kinds(node, scope)
    )


def _is_along_path(draw: tuple[list[Node], Node | None], body: Node, scope: Scope) -> bool:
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
    from_policy |= law is not None and _is_marginal(law, scope)
    return from_policy and "state" in indices.kinds(named[0], scope)


def _is_marginal(law: Node, scope: Scope) -> bool:
    """Whether a law is p_θ(s_t) or p_θ(s_t, a_t): where a policy's paths are at one time."""
    match law:
        case Row((Symbol("p" | "P") as head, Group("(", inner))) if not split(inner)[1]:
            named = {kind for tag in tags(head) for kind in indices.kinds(tag, scope)}
            timed = all(indices.moment(item, scope) is not None for item in items(inner))
            return timed and named in ({"policy"}, {"parameter"})
    return False


def _over_outcomes(scripts: _Scripts, given: Sequence[Node], scope: Scope, body: Body) -> Array:
    laws = [law for _, law in scripts.draws if law is not None] + list(given)
    if len(laws) > 1 or any(named != [TAU] for named, _ in scripts.draws):
        raise Misfit("a trajectory is used both as a whole and step by step")
    outcome, inner = indices.bind(TAU, scope, "path")
    chance = paths.weight(laws[0] if laws else Symbol("p"), outcome, inner)
    return body(inner).map(lambda entry: _mean([outcome], chance, entry))


def _mean(variables: Sequence[Term], weight: Term, entry: Term) -> Term:
    return Term("mean", (family(variables, weight), family(variables, entry)))


def _implied_draws(
    body: Node, given: Sequence[Node], scope: Scope
) -> list[tuple[list[Node], Node | None]]:
    """For E_π[…] or E_p[…]: the letters of the body that nothing else accounts for."""
    fixed = {*scope.names, *(str(n.sides[-1] if isinstance(n, Relation) else n) for n in given)}
    defined = (rules.definition(s, scope) for s in symbols(body) if not among(s, "values"))
    hidden = [rule.body for rule in defined if rule and rule.body and not rule.pattern.group]
    body = Listing((body, *hidden), (",",) * len(hidden)) if hidden else body
    loose = [s for s in dict.fromkeys(symbols(body)) if _is_drawn(s, scope) and s.name != "b"]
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
    if _NEXT in loose and _A not in loose and "a" not in {*fixed, *scope.attempt.free}:
        loose.append(_A)
    if any(s not in (_S, _A, _NEXT, _NEXT_ACTION) for s in loose):
        return []
    return [([s], None) for s in (_S, _A, _NEXT, _NEXT_ACTION) if s in loose]


def _drawn(
    draws: Sequence[tuple[list[Node], Node | None]], given: Sequence[Node], scope: Scope, body: Body
) -> Array:
    if not draws:
        return body(scope)
    later = frozenset(str(node) for named, _ in draws[1:] for node in named)
    (named, law), rest = draws[0], draws[1:]
    if law is not None and mentions(law, later - set(map(str, named))) and not _is_cyclic(draws):
        return _drawn([*rest, draws[0]], given, scope, body)
    if len(named) > 1 and law is not None and indices.kinds(factors(law)[0], scope) == ("policy",):
        return _drawn(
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
    return _drawn(rest, given, inner, body).map(lambda entry: _mean(variables, weight, entry))


def _is_cyclic(draws: Sequence[tuple[list[Node], Node | None]]) -> bool:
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
    if _is_first(drawn, scope):
        return Symbol(str(scope.attempt.fact("the start") or r"\mu"))
    if drawn.primes or drawn.subs and "+" in str(drawn.subs[0]):
        return Symbol("P")
    scope.attempt.doubt(f"the distribution of {drawn} is not written")
    return Symbol("d", sups=(policy,)) if drawn.name == "s" else Symbol(r"\mathcal{D}")


def _over_paths(
    draws: Sequence[tuple[list[Node], Node | None]],
    given: Sequence[Node],
    node: Node,
    scope: Scope,
    body: Body,
    fresh: bool = False,
) -> Array:
    """With `fresh`, the paths are given only what is written."""
    policy: Node | None = None
    first: Term | None = None
    seen: list[tuple[Sort, Term | None, Term]] = []
    given = list(given)
    for named, law in draws:
        if law is None or (
            among(factors(law)[0], "transitions")
            and "state" in indices.kinds(named[0], scope)
            and len(named) == 1
            and not _is_marginal(law, scope)
        ):
            continue
        policy = paths.policy_in(law, scope) or policy
        if paths.is_density(law) or (is_named(named[0], r"\tau") and isinstance(law, Row)):
            inside = split(factors(law)[-1].inner)[1]  # type: ignore[union-attr]
            given += [
                n for n in inside if "state" in indices.kinds(n, scope) or isinstance(n, Relation)
            ]
        if isinstance(head := factors(law)[0], Symbol):
            given += [
                t for t in tags(head) if t.__class__ is Symbol and is_named(t, r"\mu", r"\rho", "s")
            ]
    for condition in given:
        left = condition.sides[0] if isinstance(condition, Relation) else condition
        right = condition.sides[-1] if isinstance(condition, Relation) else condition
        kinds = indices.kinds(left, scope)
        if isinstance(condition, Relation) and condition.signs == (r"\sim",):
            if _is_first(left, scope):
                first = model.named_start(factors(right)[0], scope)
            elif "action" in kinds or left == TAU:
                policy = paths.policy_in(right, scope)
            elif not among(factors(right)[0], "transitions"):
                raise Unreadable(f"the condition {condition} is not understood")
        elif "start" in kinds and (
            "policy" not in kinds or any(is_named(n, r"\pi") for n in (*given, policy))
        ):
            first = model.named_start(condition, scope) if not is_named(condition, "p") else first
        elif {"policy", "parameter"} & set(kinds) and condition is left:
            policy = condition
        elif (
            kinds
            and kinds[0] in ("state", "action")
            and getattr(condition, "signs", ("=",)) == ("=",)
        ):
            sort = SORTS[kinds[0]]
            seen.append((sort, indices.moment(left, scope), indices.index(right, scope, kinds[0])))
        elif condition != Symbol("P") and condition != Symbol("t"):
            raise Unreadable(f"the condition {condition} is not understood")
    known, past = _latest(seen)
    known = known or ({} if first is not None or fresh else _implicitly_given(scope))
    table = policies.policy(policy, scope)
    if not known:
        if scope.origin is not None and not fresh:
            raise Unreadable("what an inner expectation is given is not written")
        start = model.start(scope) if first is None else first
        return Law(table, model.origin(scope), (start,)).mean(scope, body)
    moments = {when for when, _ in known.values() if when is not None}
    if States not in known or len(moments) > 1:
        raise Unreadable("an expectation must be given a state, or a state and its action")
    when = moments.pop() if moments else _time_of(node, scope)
    at = tuple(known[sort][1] for sort in (States, Actions) if sort in known)
    return Law(table, when, at).mean(scope, lambda inner: body(replace(inner, entries=past)))


def _latest(
    seen: Sequence[tuple[Sort, Term | None, Term]],
) -> tuple[dict[Sort, tuple[Term | None, Term]], dict[tuple[Sort, Term], Term]]:
    """The conditions at the latest time, on which alone the future depends, and those before."""
    timed = [when for _, when, _ in seen if when is not None]
    gaps = {when: times.constant(times.tidy(when - timed[0])) for when in timed}
    if None in gaps.values():
        raise Unreadable("an expectation is given states at times whose order is not known")
    last = max(gaps, key=lambda when: gaps[when] or 0, default=None)
    now = [(sort, (when, value)) for sort, when, value in seen if when is None or when is last]
    if len(dict(now)) < len(now):
        raise Unreadable("an expectation is given more than one state or action")
    return dict(now), {(sort, t): x for sort, t, x in seen if t is not None and t is not last}


def _time_of(body: Node, scope: Scope) -> Term:
    """When a state is given with no time: at the body's t, or else at the start."""
    t = Symbol("t")
    return indices.time(t, scope) if mentions(body, frozenset("t")) else model.origin(scope)


def _implicitly_given(scope: Scope) -> dict[Sort, tuple[Term | None, Term]]:
    """The s_t and a_t that the surroundings fix, as in V(s_0) = E[Σ γ^t r_t]."""
    places = list(scope.entries)
    if not places and scope.origin is None:
        places = [p for p in scope.attempt.visited if scope.is_closed(p[1])][:2][::-1]
        options = ["is given the state beside it", "starts afresh"]
        if places and scope.attempt.choose("an expectation", options) != options[0]:
            return {}
    if not places:
        return {}
    when = places[-1][1]
    sorts = [States, *[Actions] * ((Actions, when) in places)]
    return {sort: (when, indices.entry(sort, when, scope)) for sort in sorts}


def probability(symbol: Symbol, group: Group, scope: Scope) -> Array:
    """Pr(s_t = s | π), or Sutton and Barto's Pr(s → x, k, π)."""
    events, given = split(group.inner)
    first = events[0]
    if isinstance(first, Relation) and first.signs == (r"\to",):
        steps = [node for node in events[1:] if "time" in indices.kinds(node, scope)]
        if len(steps) != 1:
            raise Unreadable(f"{symbol}{group} is not understood")
        when = steps[0].sides[-1] if isinstance(steps[0], Relation) else steps[0]
        start = Relation((Symbol("s", subs=(Number("0"),)), first.sides[0]), ("=",))
        given = (start, *(node for node in events[1:] if node not in steps), *given)
        events = (Relation((Symbol("s", subs=(when,)), first.sides[1]), ("=",)),)
    given = (*given, *(node for node in events if not isinstance(node, Relation)))
    wanted: list[tuple[Sort, Term, Term]] = []
    for event in (node for node in events if isinstance(node, Relation)):
        kinds, when = indices.kinds(event.sides[0], scope), indices.moment(event.sides[0], scope)
        if (
            event.signs != ("=",)
            or when is None
            or not kinds
            or kinds[0] not in ("state", "action")
        ):
            raise Unreadable(f"the probability of {event} is not understood")
        wanted.append((SORTS[kinds[0]], when, indices.index(event.sides[1], scope, kinds[0])))
        scope = scope.bind(f"#{len(scope.names)}", wanted[-1][2])
    if symbol.accent:
        raise Unreadable(f"the probability {symbol} in another MDP is not understood")

    def chance(inner: Scope) -> Array:
        parts = (Array(Indicator(Eq(indices.entry(sort, t, inner), x))) for sort, t, x in wanted)
        total = next(parts)
        for part in parts:
            total = arrays.times(total, part)
        return total

    return _over_paths([], (*given, *tags(symbol)), group.inner, scope, chance, fresh=True)
