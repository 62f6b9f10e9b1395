"""The MDP that a step speaks of: its rewards, transitions, start and horizon."""

from __future__ import annotations

from dataclasses import replace

from ... import symbols as usual
from ...definitions import r_mean
from ...notation import Eq, Indicator, Quantity
from ...sorts import REAL, TIME, Function
from ...symbols import Actions, States, gamma
from ...terms import Term, lift, var, variable_of
from ..errors import Misfit
from ..syntax.tree import Node, Number, Symbol, is_named
from . import indices, times
from .arrays import build, family
from .attempts import Force
from .letters import among, has_letter, tags, word
from .scope import Scope

_OWN_STEP, _NEXT_STEP = "is the reward for the action at time t", "follows the action at time t-1"
FIRST_STATE = "the first state"
DRAWN, _FIXED = "is drawn from a distribution", "is a fixed state"


def rewards(scope: Scope) -> Term:
    """r(s, a, s'), which depends on no more than the step lets it."""
    attempt, sorts = scope.attempt, (States, Actions, States)
    if attempt.fact("rewards see the next state"):
        return usual.r
    if not attempt.fact("rewards see the action") and attempt.fact("rewards see the state"):
        reward = var(attempt.variable("r", Function((States,), REAL)))
        leaving = "is paid on leaving s"
        at = 0 if attempt.choose("r(s)", [leaving, "is paid on reaching s"]) == leaving else 2
        return build(sorts, lambda *step: reward(step[at])).term
    return build(sorts, lambda s, a, _: usual.R(s, a)).term


def mean_reward(s: Term, a: Term, scope: Scope) -> Term:
    """r(s, a)."""
    reward = rewards(scope)
    if reward.data[2] in reward.args[0].free:
        return quantity(r_mean, scope, s, a)
    return reward(s, a, s)


def step_reward(when: Term, scope: Scope) -> Term:
    """The reward for the action at some time."""
    reward = rewards(scope)
    s, a, y = reward.data
    places = ((s, States, when), (a, Actions, when), (y, States, when + 1))
    used = reward.args[0].free
    return reward(*(indices.entry(x, at, scope) if v in used else var(v) for v, x, at in places))


def sampled_reward(when: Term, scope: Scope) -> Term:
    """r_t, in whichever way the author counts."""
    late = any(
        among(other, "rewards") and word(tag).endswith("+1")
        for other in scope.setting.symbols
        for tag in tags(other)
    )
    early = any(
        among(s, "rewards") and s.subs and word(s.subs[0]) in "tk0" for s in scope.setting.symbols
    )
    options = [_NEXT_STEP, _OWN_STEP] if late and not early else [_OWN_STEP, _NEXT_STEP]
    if scope.expanding and scope.expanding[-1].usual:
        return step_reward(when - 1, scope)
    shifted = scope.attempt.choose("r_t", options) == _NEXT_STEP
    return step_reward(when - 1 if shifted else when, scope)


def stationary(scope: Scope) -> None:
    """Read a policy that may change with time as one that does not, which is a special case."""
    scope.attempt.weaken(Force.SPECIAL)
    scope.attempt.note("the policy is the same at every time")


def decoration(symbol: Symbol) -> Symbol:
    """The accent and the primes of a symbol, or of the MDP in its script, on the letter P."""
    named = (tag for tag in tags(symbol) if isinstance(tag, Symbol) and among(tag, "models"))
    marked = next((tag for tag in named if tag.accent or tag.primes), symbol)
    return Symbol("P", marked.accent, marked.primes)


def worlds(scope: Scope) -> set[Symbol]:
    """The decorations with which the chain writes its transitions, such as P and P̂."""
    written = scope.setting.symbols
    found = {decoration(s) for s in written if is_named(s, "P", "p", r"\mathcal{P}")}
    states = {s.accent for s in written if s.name == "s"}
    return found or {Symbol("P", states.pop() if len(states) == 1 else "")}


def transitions(scope: Scope, symbol: Symbol | None = None) -> Term:
    """The transitions of the MDP that a symbol belongs to."""
    world, known = decoration(symbol) if symbol else Symbol("P"), worlds(scope)
    if world == Symbol("P") or (known == {world} and not _has_plain(scope)):
        return usual.P
    if world not in known:
        scope.attempt.doubt("how the two MDPs differ is not known")
    scope.attempt.note(f"{world} belongs to a second MDP, with the same rewards")
    return var(scope.attempt.variable(str(world), usual.P.sort, "distribution"))


def _has_plain(scope: Scope) -> bool:
    return any(among(s, "values") and decoration(s) == Symbol("P") for s in scope.setting.symbols)


def distribution(name: str, sort: Function, scope: Scope) -> Term:
    kind = "positive distribution" if scope.attempt.fact(f"{name} is positive") else "distribution"
    return var(scope.attempt.variable(name, sort, kind))


def point(state: Term) -> Term:
    return build([state.sort], lambda s: Indicator(Eq(s, state)), state).term


def named_start(node: Node, scope: Scope) -> Term:
    """A start distribution that the author names, or all the weight on a state."""
    if "start" not in indices.kinds(node, scope) and "state" in indices.kinds(node, scope):
        return point(indices.index(node, scope, "state"))
    scope.attempt.learn("the start", str(node))
    scope.attempt.choose(FIRST_STATE, [DRAWN])
    return distribution(str(node), Function((States,), REAL), scope)


def start(scope: Scope) -> Term:
    """The start distribution, where none is written."""
    attempt = scope.attempt
    name = attempt.fact("the start")
    if name is None:
        first = (s for s in scope.setting.symbols if among(s, "state", "kinds") and s.subs)
        if (
            any(word(s.subs[0]) == "0" for s in first)
            and scope.origin is None
            and attempt.choose(FIRST_STATE, [DRAWN, _FIXED]) == _FIXED
        ):
            return point(indices.entry(States, lift(0), scope))
    return distribution(str(name or r"\mu"), Function((States,), REAL), scope)


def quantity(
    defined: Quantity,
    scope: Scope,
    *written: Term,
    of: Symbol | None = None,
    first: Term | None = None,
) -> Term:
    """One of the library's quantities, in the MDP of the symbol `of` and from the start `first`."""
    if scope.attempt.facts.get("paths are outcomes"):
        raise Misfit("a trajectory is used both as a whole and step by step")
    parts = {
        variable_of(usual.r): lambda: rewards(scope),
        variable_of(usual.P): lambda: transitions(scope, of),
        variable_of(usual.mu): lambda: start(scope) if first is None else first,
    }
    rest = defined.definition.parameters[len(written) :]
    implicit = (parts[p]() if p in parts else var(p) for p in rest)
    return Term("defined", (*written, *implicit), defined.definition)


def origin(scope: Scope) -> Term:
    """The time at which a trajectory starts."""
    lows = {str(low) for low, _ in scope.setting.ranges}
    zero = any(word(s.subs[0]) == "0" and s.name in "sa" for s in scope.setting.symbols if s.subs)
    if lows != {"1"} or zero:
        return lift(0)
    return lift(int(scope.attempt.choose("time starts at", ["1", "0"])))


def horizon(scope: Scope, assumed: bool = False) -> tuple[Term, Term | None]:
    """The first and the last time of a trajectory; None if it has no end."""
    known = {f"from {low} to {high}": (low, high) for low, high in scope.setting.ranges}
    if not known:
        return lift(0), indices.free_time(Symbol("T"), scope) if assumed else None
    low, high = known[scope.attempt.choose("a trajectory runs", list(known))]
    outer = replace(scope, names={})
    last = None if is_named(high, r"\infty") else indices.time(high, outer)
    return lift(int(low.text) if isinstance(low, Number) else 0), last


def finite_horizon(scope: Scope) -> Term | None:
    """The last time, in a reading where the chain's sums to T are whole trajectories."""
    highs = [high for _, high in scope.setting.ranges if not is_named(high, r"\infty")]
    if not any(high in scope.setting.nodes for high in highs):
        return None
    scope.attempt.doubt("the horizon of returns and values is not stated", "let J(\\pi) = …")
    if (
        scope.attempt.choose("returns", ["stop at the horizon", "go on for ever"])
        == "go on for ever"
    ):
        return None
    return horizon(scope)[1]


def discounted(first: Term, last: Term | None, scope: Scope) -> Term:
    """The return from one time to another. With an end, a chain without γ is undiscounted."""
    k = scope.fresh("k", TIME)
    k = var(k.data.fresh(first.free | scope.taken() | (last.free if last is not None else set())))
    if last is None:
        inner = replace(scope.bind("#k", k), lows={**scope.lows, k: lift(0)})
        body = gamma**k * step_reward(first + k, inner)
        return Term("series", (family([k], body), lift(0)))
    body = step_reward(k, replace(scope.bind("#k", k), lows={**scope.lows, k: first}))
    if any(has_letter(side, r"\gamma") for side in scope.setting.chain):
        body = gamma ** times.tidy(k - first) * body
    return Term("partial_sum", (family([k], body), first, last))
