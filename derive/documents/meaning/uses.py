"""One use of a symbol, with its scripts and arguments, and the standard meanings that fit it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import permutations

from ..syntax.tree import Group, Node, Number, Row, Symbol, split
from . import indices
from .letters import Meaning, among, meanings, tags, word
from .scope import Scope

_MOST_ITEMS = 4


@dataclass(frozen=True)
class Use:
    symbol: Symbol
    group: Group | None = None

    @property
    def conditional(self) -> bool:
        return self.group is not None and bool(split(self.group.inner)[1])

    @property
    def arguments(self) -> tuple[Node, ...]:
        """In stored order: the conditions, then the outcomes."""
        outcomes, conditions = split(self.group.inner) if self.group else ((), ())
        return (*conditions, *outcomes)

    def __str__(self) -> str:
        return str(Row((self.symbol, self.group)) if self.group else self.symbol)


@dataclass(frozen=True)
class Fit:
    """How a use fills a meaning. An argument that is None was left out, or is a dot."""

    meaning: Meaning
    use: Use
    tags: dict[str, Node]
    arguments: tuple[tuple[str, Node | None], ...]

    @property
    def says(self) -> str:
        over = " and ".join(f"{kind}s" for kind, _ in self.arguments)
        return self.meaning.says or f"is the {self.meaning.name}" + f" on {over}" * bool(over)


def fits(use: Use, scope: Scope) -> list[Fit]:
    """The standard meanings of a use, or those that a comment gave its letter."""
    declared = scope.setting.notation.declared(use.symbol, scope.setting)
    found: dict[tuple[str, int], Fit] = {}
    for meaning in meanings():
        if meaning.name == declared if declared else use.symbol.name in meaning.letters.split():
            meaning = replace(meaning, doubt="") if declared else meaning
            if (fit := _fit(meaning, use, scope)) is not None:
                found.setdefault((meaning.name, len(fit.arguments)), fit)
    whole = [fit for fit in found.values() if all(node for _, node in fit.arguments)]
    return whole or list(found.values())


def _fit(meaning: Meaning, use: Use, scope: Scope) -> Fit | None:
    scripts, written = list(tags(use.symbol)), list(use.arguments)
    slots = meaning.arguments.split()
    if any(isinstance(script, Number) for script in use.symbol.sups):
        counted = (s for s in scope.setting.symbols if among(s, "rewards") and not s.subs)
        if meaning.name != "sampled reward" or all(word(s) != "r^t" for s in counted):
            return None
    scripts = [node for node in scripts if not _is_ignored(node, scope)]
    if "parameter" not in meaning.arguments:
        scripts += [node for node in written if indices.kinds(node, scope) == ("parameter",)]
        written = [node for node in written if node not in scripts]
    if written and len(written) < len(slots):  # As in P_a(s, s').
        below = [n for n in scripts if {"state", "action"} & set(indices.kinds(n, scope)[:1])]
        if len(below) + len(written) == len(slots) and "?" not in meaning.tags:
            written, scripts = [*below, *written], [n for n in scripts if n not in below]
    if not written and slots:  # As in R_s^a, the arguments may stand in the scripts.
        placed = {"state", "action", *meaning.arguments.split("|")}
        written = [n for n in scripts if placed & set(indices.kinds(n, scope)[:1]) - {"start"}]
        written = written if len(written) == len(slots) else []
        scripts = [node for node in scripts if node not in written]
    if meaning.applied not in (None, bool(written)):
        return None
    given = split(use.group.inner)[1] if use.group else ()
    conditional = any(node in written for node in given)
    if conditional and not meaning.columns and meaning.name != "reward":
        return None
    if written and len(written) == len(slots) - 1 and meaning.name == "transition":
        written.append(Symbol(r"\cdot"))
    named = next(_assignments(meaning.tags.split(), scripts, scope), None)
    filled = next(_assignments(slots, written, scope), None)
    if not written:
        filled = [(slot.partition("|")[0], None) for slot in slots]
    if named is None or filled is None:
        return None
    return Fit(meaning, use, {k: node for k, node in named if node}, tuple(filled))


def _is_ignored(script: Node, scope: Scope) -> bool:
    """Whether a script only names the MDP, or the one discount of the chain."""
    if not isinstance(script, Symbol) or script.subs or script.sups:
        return False
    alike = (symbol for symbol in scope.setting.symbols if symbol.name == script.name)
    plain = script.name != r"\gamma" or all(not (s.accent or s.primes or s.subs) for s in alike)
    return among(script, "models") and plain


def _assignments(
    slots: Sequence[str], nodes: Sequence[Node], scope: Scope
) -> Iterator[list[tuple[str, Node | None]]]:
    """The ways to give each node a slot of its kind, keeping the written order if possible."""
    if len(nodes) < len(slots):
        slots = [slot for slot in slots if not slot.endswith("?")]
    if len(nodes) != len(slots) or len(nodes) > _MOST_ITEMS:
        return
    written = [(node, (*indices.kinds(node, scope), "=" + word(node))) for node in nodes]
    for order in permutations(written):
        found: list[tuple[str, Node | None]] = []
        for slot, (node, kinds) in zip(slots, order, strict=True):
            wanted = slot.rstrip("?").split("|")
            kind = next((kind for kind in wanted if kind in kinds), None)
            if kind is None and ("dot" not in kinds or wanted[0] not in indices.INDEX_KINDS):
                break
            found.append((kind, node) if kind else (wanted[0], None))
        else:
            yield found
