"""Expectations and probabilities over trajectories, and what they are given."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ...notation import Eq, Indicator
from ...sorts import Sort
from ...symbols import Actions, States
from ...terms import Term
from ..errors import Unreadable
from ..syntax.tree import (
    Group,
    Node,
    Number,
    Relation,
    Row,
    Symbol,
    factors,
    is_named,
    items,
    split,
)
from . import arrays, indices, model, paths, policies, times
from .arrays import Array
from .draws import Body, Draw, is_first
from .letters import SORTS, among, mentions, tags
from .paths import TAU, Law
from .scope import Scope


def over_paths(
    draws: Sequence[Draw],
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
            and not is_marginal(law, scope)
        ):
            continue
        policy = paths.policy_in(law, scope) or policy
        if paths.is_density(law) or (is_named(named[0], r"\tau") and isinstance(law, Row)):
            last = factors(law)[-1]
            inside = split(last.inner)[1] if isinstance(last, Group) else ()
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
            if is_first(left, scope):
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
        last = steps[0].sides[-1] if isinstance(steps[0], Relation) else steps[0]
        start = Relation((Symbol("s", subs=(Number("0"),)), first.sides[0]), ("=",))
        given = (start, *(node for node in events[1:] if node not in steps), *given)
        events = (Relation((Symbol("s", subs=(last,)), first.sides[1]), ("=",)),)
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
        if (SORTS[kinds[0]], when) in scope.entries:
            scope.attempt.doubt(f"{event.sides[0]} is both summed over and the random variable")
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

    return over_paths([], (*given, *tags(symbol)), group.inner, scope, chance, fresh=True)


def is_marginal(law: Node, scope: Scope) -> bool:
    """Whether a law is p_θ(s_t) or p_θ(s_t, a_t): where a policy's paths are at one time."""
    match law:
        case Row((Symbol("p" | "P") as head, Group("(", inner))) if not split(inner)[1]:
            named = {kind for tag in tags(head) for kind in indices.kinds(tag, scope)}
            timed = all(indices.moment(item, scope) is not None for item in items(inner))
            return timed and named in ({"policy"}, {"parameter"})
    return False
