"""Apply the document's own definitions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ...sorts import TIME, Variable
from ...terms import Term, substitute
from ..errors import Unreadable
from ..syntax.clean import DOTS
from ..syntax.tree import Group, Node, Number, Relation, Symbol, items, swapped, symbols
from . import expressions, indices, times, unknowns
from .arrays import Array, dummies, family
from .attempts import Doubt, Force
from .letters import SORTS, among, has_letter, tags, word
from .notation import Rule, usual_rules
from .scope import Restated, Scope
from .uses import Use

_MOST_UNFOLDINGS = 6
_SWAPPED = ("policy", "parameter", "start")


@dataclass
class Match:
    """What stands in for each parameter of a definition. An index with None was left out."""

    rule: Rule
    swaps: dict[Node, Node] = field(default_factory=dict)
    values: list[tuple[Node, str, Node | None]] = field(default_factory=list)


def not_understood(symbol: Symbol | Use) -> Doubt:
    return Doubt(f"the definition of {symbol} is not understood", f"let {symbol} = …")


def definition(symbol: Symbol, scope: Scope) -> Rule | None:
    return next((match.rule for match in _matches(Use(symbol), scope)), None)


def constant(symbol: Symbol, scope: Scope) -> Array | None:
    """The whole of what a symbol is defined to be."""
    match = next(_matches(Use(symbol), scope), None)
    return None if match is None else _expand(match, scope, None)


def find(use: Use, scope: Scope) -> tuple[Match | None, bool]:
    """The definition that gives a use its meaning, and whether one confirms a standard one."""
    attempt, setting, confirmed = scope.attempt, scope.setting, False
    found = list(_matches(use, scope))
    for match in found:
        rule = match.rule
        if (pinned := setting.standard(rule)) is not None:
            confirmed = True
            _pin(pinned, scope)
            continue
        if not rule.firm:
            if attempt.choose(str(rule.left), ["is as usual", "is redefined"]) == "is as usual":
                continue
            attempt.weaken(Force.SPECIAL)
        others = {str(m.rule.body) for m in found} - {str(rule.body)}
        reused = others or among(use.symbol, "constants")
        if reused and rule.section != setting.section and not rule.stated:
            attempt.doubt(f"{rule.left} may have another meaning here", f"let {rule.left} = …")
        return match, False
    for rule in [] if found else _visible(use.symbol, scope):
        head = Use(rule.pattern.symbol, rule.pattern.group)
        same = len(head.arguments) == len(use.arguments) and not rule.recurrence
        if same and _alike(head, use, scope):
            if (pinned := setting.standard(rule)) is None:
                attempt.doubt(
                    f"{use} differs from the {rule.left} that is defined", f"let {use} = …"
                )
            else:
                _pin(pinned, scope)
    return None, confirmed


def _alike(first: Use, second: Use, scope: Scope) -> bool:
    """Whether an author could mean one thing by both, as by d^π and d^π_μ but not by V and V*."""

    def marks(use: Use) -> set[str]:
        found = {kind for tag in tags(use.symbol) for kind in indices.kinds(tag, scope)[:1]}
        found |= {"0" for tag in tags(use.symbol) if word(tag) == "0"}
        return found & {"star", "time", "0"} | {"path" for n in use.arguments if word(n) == r"\tau"}

    return marks(first) == marks(second)


def _pin(restated: Restated, scope: Scope) -> None:
    for subject, option in restated.choices.items():
        scope.attempt.choose(subject, [option])
    if restated.doubt is not None:
        scope.attempt.doubts[restated.doubt] = None


def usual(use: Use, scope: Scope) -> Match | None:
    matches = (_match(rule, use, scope) for rule in usual_rules().rules_for(use.symbol, 0))
    match = next((match for match in matches if match is not None), None)
    if match is not None:
        scope.attempt.note(f"{match.rule.left} is {match.rule.body}")
        if not scope.setting.notation.is_usual(use.symbol, scope.setting):
            reason = f"no definition of {use} was read in the document"
            scope.attempt.doubt(reason, f"let {match.rule.left} = …")
    return match


def _visible(symbol: Symbol, scope: Scope) -> list[Rule]:
    if scope.setting.notation.is_arbitrary(symbol, scope.setting):
        return []
    found = scope.setting.notation.rules_for(symbol, scope.setting.position)
    if scope.attempt.facts.get("paths are outcomes"):
        found = [
            r for r in found if not (r.pattern.group and word(r.pattern.group.inner) == r"\tau")
        ]
    return found


def has_recurrence(sides: Sequence[Node], scope: Scope) -> bool:
    """Whether a step has members of a sequence that the document defines by a recurrence."""
    members = (s for side in sides for s in symbols(side) if among(s, "values") and any(tags(s)))
    return any(is_member(symbol, scope) for symbol in members)


def is_member(symbol: Symbol, scope: Scope) -> bool:
    timed = any("time" in indices.kinds(tag, scope) for tag in tags(symbol))
    count = len(list(tags(symbol)))
    found = (r for r in _visible(symbol, scope) if len(list(tags(r.pattern.symbol))) == count)
    return timed and any(rule.recurrence for rule in found)


def matching(use: Use, scope: Scope) -> list[Rule]:
    return [match.rule for match in _matches(use, scope)]


def _matches(use: Use, scope: Scope) -> Iterator[Match]:
    for rule in _visible(use.symbol, scope):
        if scope.expanding.count(rule) >= (_MOST_UNFOLDINGS if rule.recurrence else 1):
            continue
        if rule.recurrence and scope.attempt.facts.get("no recurrence"):
            continue
        if rule.recursive and not rule.recurrence and use.symbol != rule.pattern.symbol:
            continue
        if (match := _match(rule, use, scope)) is not None:
            yield match


def _match(rule: Rule, use: Use, scope: Scope) -> Match | None:
    head, match = Use(rule.pattern.symbol, rule.pattern.group), Match(rule)
    blank = replace(scope, names={})
    wanted, given = list(head.arguments), list(use.arguments)
    scripts = list(tags(use.symbol))
    own = list(tags(head.symbol))
    if not given:  # The whole table is meant, with the parameters of π(a|s, θ) below it.
        own += [node for node in wanted if indices.kinds(node, blank) == ("parameter",)][
            : len(scripts) - len(own)
        ]
        for node in (node for node in wanted if node not in own):
            kind = next((k for k in indices.kinds(node, blank) if k in indices.INDEX_KINDS), None)
            if kind is None and indices.kinds(node, blank) != ("parameter",):
                return None
            match.values += [(node, kind, None)] if kind else []
        wanted = []
    if len(own) != len(scripts) or len(wanted) != len(given):
        return None
    pairs = [*((*pair, False) for pair in zip(own, scripts, strict=True))]
    pairs += [(*pair, True) for pair in zip(wanted, given, strict=True)]
    if not all(_pair(*pair, match, scope) for pair in pairs):
        return None
    if rule.recurrence:
        later = (node for written, _, node in match.values if word(written).endswith("+1"))
        if any(times.form(indices.time(n, scope)).get(times.ONE, 0) < 1 for n in later if n):
            return None
    return match


def _pair(wanted: Node, given: Node, argument: bool, match: Match, scope: Scope) -> bool:
    if isinstance(given, Group) and not isinstance(wanted, Group) and not argument:
        given = given.inner if "time" in indices.kinds(given, scope) else given
    if isinstance(wanted, Relation):
        if not isinstance(given, Relation) or given.signs != wanted.signs:
            return False
        sides = zip(wanted.sides, given.sides, strict=True)
        return all(_pair(x, y, argument, match, scope) for x, y in sides)
    own, kinds = indices.kinds(wanted, replace(scope, names={})), indices.kinds(given, scope)
    shared = next((kind for kind in kinds if kind in own), None)
    if shared == "component" and "time" in kinds and not unknowns.has_vectors(scope):
        shared = "time"
    if own and own[0] in indices.INDEX_KINDS and "dot" in kinds:
        match.values.append((wanted, own[0], None))
    elif shared in indices.INDEX_KINDS and not isinstance(wanted, Number):
        assert shared is not None
        match.values.append((wanted, shared, given))
    elif word(wanted) == word(given):
        pass
    elif shared in _SWAPPED and isinstance(wanted, Symbol):
        if not (wanted.subs or wanted.sups):
            match.swaps[wanted] = given
        elif isinstance(given, Symbol) and given.bare == wanted.bare and shared == "policy":
            ours, theirs = list(tags(wanted)), list(tags(given))
            pairs = zip(ours, theirs, strict=False)
            return len(ours) == len(theirs) and all(_pair(*p, False, match, scope) for p in pairs)
        else:
            return False
    elif argument and isinstance(wanted, Symbol) and not shared and set(own) <= {"start"}:
        match.values.append((wanted, "value", given))
    else:
        return False
    return True


def apply(match: Match, use: Use, scope: Scope, operand: Array | None = None) -> Array:
    """The value of a use. If the definition is not understood, the symbol is any function."""
    try:
        return _expand(match, scope, operand)
    except Unreadable as error:
        rule = match.rule
        if operand is not None or "passes the limit" in error.reason:
            raise
        if not rule.usual and (fallback := usual(use, scope)) is not None:
            return _expand(fallback, scope, None)
        hidden = [] if rule.body is None else list(symbols(rule.body))
        if (rule.body is None or scope.varying or scope.origin is not None or scope.entries) and (
            scope.names or scope.varying or scope.origin is not None or scope.entries
        ):
            doubt = not_understood(use)
            raise Unreadable(doubt.reason, doubt.unlock) from error
        own = {str(written) for written, _, _ in match.values}
        bound = [s for s in dict.fromkeys(hidden) if str(s) in scope.names and str(s) not in own]
        return unknowns.unknown(use, scope, bound, not_understood(use))


def _expand(match: Match, scope: Scope, operand: Array | None) -> Array:
    rule = match.rule
    if rule.body is None:
        raise Unreadable(not_understood(rule.pattern.symbol).reason)
    inner = replace(scope, expanding=(*scope.expanding, rule))
    trailing = rule.pattern.indices
    values = list(match.values)
    for node in items(trailing.inner) if trailing else ():
        kinds = [k for k in indices.kinds(node, replace(scope, names={})) if k in SORTS]
        if not kinds:
            raise Unreadable(f"{node} is not a state or an action")
        values.append((node, kinds[0], None))
    open_indices: list[Term] = []
    needed: list[Term] = []
    solved: set[str] = set()
    numbers: dict[Variable, Term] = {}
    for written, kind, given in values:
        if kind == "value":
            assert given is not None
            inner = inner.bind(str(written), expressions.value(given, scope))
            continue
        if given is None:
            (value,) = dummies([SORTS[kind]], *inner.values())
            open_indices.append(value)
        else:
            value = indices.index(given, scope, kind)
        if kind == "time":
            if has_letter(rule.body, DOTS) and not value.free:
                # The pattern of 1 + γ + … + γ^n shows only while n is a letter.
                (letter,) = dummies([TIME], *inner.values())
                numbers[letter.data], value = value, letter
                inner = inner.bind(f"#{len(inner.names)}", letter)
            inner = _solve(written, value, inner, solved)
        elif isinstance(written, Symbol):
            when = None if given is None else indices.moment(given, scope)
            if when is not None and written.subs and not isinstance(written.subs[0], Number):
                inner = _solve(written.subs[0], when, inner, solved)
            inner = indices.assign(written, value, inner)
            needed.append(value)
        else:
            raise Unreadable(f"{written} is not a state or an action")
    if rule.pattern.operand is not None:
        if operand is None:
            raise Unreadable(f"the operator {rule.pattern.symbol} is applied to nothing")
        inner = inner.bind(str(rule.pattern.operand), operand)
    head = (*tags(rule.pattern.symbol), *Use(rule.pattern.symbol, rule.pattern.group).arguments)
    policies = [n for n in head if isinstance(n, Symbol) and among(n, "policy", "kinds")]
    named: list[Node] = [n for n in policies if n.name == r"\pi"]
    named = named or [n for n in head if word(n) == r"\theta"]
    if len(named) == 1:
        inner = replace(inner, policy=swapped(named[0], match.swaps))
    if rule.ranges and not scope.setting.ranges:
        inner = replace(inner, setting=replace(scope.setting, ranges=rule.ranges))
    result = expressions.value(swapped(rule.body, match.swaps), inner)
    result = replace(result, term=substitute(result.term, numbers))
    if any(not value.free <= result.term.free for value in needed):
        raise Unreadable(f"the definition of {rule.left} does not use one of its arguments")
    at = dummies(result.sorts, result.term, *open_indices)
    return Array(family([*open_indices, *at], result.at(at)), result.columns, result.identity)


def _solve(written: Node, value: Term, scope: Scope, solved: set[str]) -> Scope:
    """Bind the one new letter of a time such as t + n, so that the time has this value."""
    new = [s for s in dict.fromkeys(symbols(written)) if str(s) not in solved]
    if not new and indices.time(written, scope) is times.tidy(value):
        return scope
    if len(new) != 1:
        raise Unreadable(f"the time {written} in a definition is not understood")
    (letter,) = dummies([TIME], value, *scope.values())
    pattern = indices.time(written, scope.bind(str(new[0]), letter))
    if times.form(pattern).get(letter) != 1:
        raise Unreadable(f"the time {written} in a definition is not understood")
    solved.add(str(new[0]))
    return scope.bind(str(new[0]), times.tidy(value - pattern + letter))


def is_operator(symbol: Symbol, scope: Scope) -> bool:
    return any(m.rule.pattern.operand for m in _matches(Use(symbol), scope))
