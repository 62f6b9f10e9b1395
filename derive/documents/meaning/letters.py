"""The tables of standard notation, and questions about a formula that need no more than them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from ...sorts import TIME, Sort
from ...symbols import Actions, Outcomes, Parameters, States
from ..syntax.tree import Group, Node, Relation, Row, Symbol, factors, items, symbols, walk
from ..tables import table

SORTS: dict[str, Sort] = {
    "state": States,
    "action": Actions,
    "component": Parameters,
    "time": TIME,
    "path": Outcomes,
}
KINDS = {sort: kind for kind, sort in SORTS.items()}
BINDERS = (r"\sum", r"\prod", r"\int", r"\max", r"\min", r"\sup", r"\inf", r"\argmax", r"\argmin")
PI, THETA = Symbol(r"\pi"), Symbol(r"\theta")


@dataclass(frozen=True)
class Meaning:
    """One entry of `data/notation.toml`."""

    name: str
    letters: str
    says: str = ""
    tags: str = ""
    arguments: str = ""
    columns: int = 0
    applied: bool | None = None  # Whether arguments must be written, or must not be.
    doubt: str = ""


@cache
def meanings() -> tuple[Meaning, ...]:
    return tuple(Meaning(**entry) for entry in table("notation")["meanings"])


@cache
def _letters(section: str, name: str) -> frozenset[str]:
    return frozenset(table("notation")[section][name].split())


def among(node: Node | None, name: str, section: str = "letters") -> bool:
    """Whether a node is a symbol whose letter is on one of the lists."""
    return isinstance(node, Symbol) and node.name in _letters(section, name)


@cache
def letter_kinds(name: str) -> tuple[str, ...]:
    """What a letter may stand for, likeliest first."""
    lists = {kind: letters.split() for kind, letters in table("notation")["kinds"].items()}
    found = [kind for kind, letters in lists.items() if name in letters]
    return tuple(sorted(found, key=lambda kind: kind == "state" and name == "y"))


def set_kind(node: Node) -> str | None:
    """Whether a node is the set of states or of actions, as in 𝒜 and 𝒜(s)."""
    first = factors(node)[0]
    return next((kind for kind in ("state", "action") if among(first, kind, "sets")), None)


def word(node: Node) -> str:
    """A script as plain text, so that K L, \\mathrm{KL} and KL are alike."""
    return re.sub(r"\\mathrm|[{} ]", "", str(node))


def tags(symbol: Symbol | Group) -> Iterator[Node]:
    """The items of all scripts. Indices set side by side, as in ss', are separate items."""
    for item in (item for script in (*symbol.subs, *symbol.sups) for item in items(script)):
        parts = factors(item)
        apart = all(isinstance(p, Symbol) and set(letter_kinds(p.name)) & set(SORTS) for p in parts)
        yield from parts if apart and word(item).islower() else (item,)


def bound_by(symbol: Symbol) -> list[Node]:
    """The variables that the scripts of a sum, a maximum or an expectation name."""
    if symbol.name not in BINDERS and not among(symbol, "expectations"):
        return []
    scripts = tags(replace(symbol, sups=()) if symbol.name in BINDERS else symbol)
    apart = [item for item in scripts if not isinstance(item, Relation) or r"\ne" not in item.signs]
    named = (item.sides[0] if isinstance(item, Relation) else item for item in apart)
    return [x for node in named for x in items(node.inner if isinstance(node, Group) else node)]


def mentions(node: Node, names: frozenset[str]) -> bool:
    """Whether a node uses one of these symbols, other than one that it binds for itself."""
    if isinstance(node, Row):
        for factor in node.factors:
            if isinstance(factor, Symbol):
                names -= {str(variable) for variable in bound_by(factor)}
            if mentions(factor, names):
                return True
        return False
    if isinstance(node, Symbol) and str(node) in names:
        return True
    return any(mentions(child, names) for child in node.children())


def has_letter(node: Node, *names: str) -> bool:
    return any(symbol.name in names for symbol in symbols(node))


def has_path(node: Node) -> bool:
    """Whether τ stands for a trajectory here, and not for a temperature or a time."""
    if any(s.name in "sxa" and s.subs == (Symbol(r"\tau"),) for s in symbols(node)):
        return False
    for part in walk(node):
        inside: tuple[Node, ...] = ()
        if isinstance(part, Group) and part.opener == "(":
            inside = items(part.inner)
        elif among(part, "expectations") and isinstance(part, Symbol):
            inside = tuple(bound_by(part))
        if any(among(item, "path", "kinds") for item in inside):
            return True
    return False
