"""What a document has said about its own symbols, and where."""

from __future__ import annotations

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from ..sources.tokens import tokens_of
from ..syntax.clean import clean
from ..syntax.grammar import parse
from ..syntax.tree import Group, Node, Number, Relation, Row, Symbol, Terms, factors, items, walk
from ..tables import table
from .letters import BINDERS, among, letter_kinds, meanings, tags, word

if TYPE_CHECKING:
    from .scope import Range, Setting

ARBITRARY, USUAL = "arbitrary", "usual"
_MOST_RULES = 6  # For one letter, the latest first.
_NOT_NAMES = (*BINDERS, r"\nabla", r"\log", r"\exp", r"\sqrt", r"\lim", r"\dots", r"\gamma")


@dataclass(frozen=True)
class Pattern:
    """A left side that names something: f, f(s, a), D(p‖q)[s] or (TV)(s)."""

    symbol: Symbol
    group: Group | None = None
    operand: Symbol | None = None
    indices: Group | None = None

    @classmethod
    def of(cls, node: Node) -> Pattern | None:
        first, *rest = factors(node)
        if isinstance(first, Group) and first.opener in "([" and isinstance(first.inner, Row):
            if first.subs or first.sups or not rest:
                return None
            first, *rest = (*first.inner.factors, *rest)
        if (
            not isinstance(first, Symbol)
            or first.name in _NOT_NAMES
            or among(first, "expectations")
            or among(first, "variances")
        ):
            return None
        if any(isinstance(sup, Terms) or word(sup) == "2" for sup in first.sups):
            return None
        operand = None
        if rest and (among(first, "operators") or first.name.startswith(r"\mathcal")):
            inner = rest[0].inner if isinstance(rest[0], Group) else rest[0]
            if isinstance(inner, Symbol) and (among(inner, "functions") or among(inner, "values")):
                operand, rest = inner, rest[1:]
        groups = [part for part in rest if isinstance(part, Group) and _is_list(part)]
        if len(groups) != len(rest) or len(groups) > (1 if operand else 2):
            return None
        padded: list[Group | None] = [*[None] * bool(operand), *groups, None, None]
        group, indices = padded[:2]
        return cls(first, group, operand, indices)


def _is_list(group: Group) -> bool:
    simple = all(isinstance(item, Symbol | Row) for item in items(group.inner))
    return simple and group.opener in "([" and not group.subs and not group.sups


@dataclass(frozen=True, eq=False)
class Rule:
    """A definition. One that is not `firm` may instead be a wrong claim."""

    pattern: Pattern
    left: Node
    body: Node | None  # None if it could not be parsed.
    position: int = -1
    section: int = -1
    ranges: tuple[Range, ...] = ()
    firm: bool = True
    usual: bool = False
    is_new: bool = True  # Whether the symbol had no meaning before.
    stated: bool = False  # In a comment.

    @cached_property
    def recursive(self) -> bool:
        own, shape = _name(self.pattern.symbol), _shape(self.pattern.group)
        for node in walk(self.body) if self.body is not None else ():
            parts = (*node.factors, None) if isinstance(node, Row) else ()
            for symbol, group in pairwise(parts):
                alike = shape is None or _shape(group) in (None, shape)
                if isinstance(symbol, Symbol) and _name(symbol) == own and alike:
                    return True
            lone = (node,) if node is self.body else ()
            for part in lone if isinstance(node, Row) else (*lone, *node.children()):
                if isinstance(part, Symbol) and _name(part) == own:
                    return True
        return False

    @cached_property
    def recurrence(self) -> bool:
        """Whether it gives the next member of a sequence, as V_{k+1} = TV_k does."""
        return self.recursive and any(word(t).endswith("+1") for t in tags(self.pattern.symbol))


def _shape(node: Node | None) -> tuple[tuple[str, ...], ...] | None:
    """The kinds of some arguments, which tell R(τ) from R(s, a) and V(μ) from V(s)."""
    if not isinstance(node, Group) or node.opener not in "([":
        return None
    heads = (factors(item)[0] for item in items(node.inner))
    kinds = (letter_kinds(h.name.lower())[-1:] if isinstance(h, Symbol) else () for h in heads)
    return tuple(kind if kind in (("path",), ("start",)) else () for kind in kinds)


def _name(symbol: Symbol) -> tuple[Symbol, tuple[str, ...]]:
    """What tells a symbol from others, whatever the time."""
    timeless = (
        word(tag)
        for tag in tags(symbol)
        if not isinstance(tag, Number | Terms | Relation)
        and not (isinstance(tag, Symbol) and "time" in letter_kinds(tag.name))
    )
    return symbol.bare, tuple(timeless)


@dataclass(frozen=True)
class Declaration:
    """`meaning` is a kind of index, a standard meaning, ARBITRARY, or USUAL (as usual)."""

    symbol: Symbol
    meaning: str
    position: int
    section: int | None = None  # Where prose, and not a comment, said so.


@dataclass
class Notation:
    rules: dict[Symbol, list[Rule]] = field(default_factory=lambda: defaultdict(list))
    declarations: dict[Symbol, list[Declaration]] = field(default_factory=lambda: defaultdict(list))

    def define(self, rule: Rule) -> None:
        self.rules[rule.pattern.symbol.bare].append(rule)

    def declare(self, declaration: Declaration) -> None:
        self.declarations[declaration.symbol.bare].append(declaration)

    def rules_for(self, symbol: Symbol, position: int) -> list[Rule]:
        """The latest definitions of a letter before some place, the latest first."""
        found = self.rules.get(symbol.bare, [])
        end = bisect_left(found, position, key=lambda rule: rule.position)
        return found[max(0, end - _MOST_RULES) : end][::-1]

    def _said(self, symbol: Symbol, setting: Setting) -> str | None:
        found = self.declarations.get(symbol.bare, [])
        end = bisect_left(found, setting.position, key=lambda said: said.position)
        for said in found[max(0, end - _MOST_RULES) : end][::-1]:
            alike = len(list(tags(said.symbol))) == len(list(tags(symbol)))
            if (alike or said.meaning in KIND_NAMES) and said.section in (None, setting.section):
                return said.meaning
        return None

    def kind(self, symbol: Symbol, setting: Setting) -> str | None:
        return said if (said := self._said(symbol, setting)) in KIND_NAMES else None

    def declared(self, symbol: Symbol, setting: Setting) -> str | None:
        return said if (said := self._said(symbol, setting)) in MEANING_NAMES else None

    def is_usual(self, symbol: Symbol, setting: Setting) -> bool:
        return self._said(symbol, setting) == USUAL

    def is_arbitrary(self, symbol: Symbol, setting: Setting) -> bool:
        return self._said(symbol, setting) == ARBITRARY


KIND_NAMES = ("state", "action", "time", "policy", "parameter")
MEANING_NAMES = tuple(dict.fromkeys(meaning.name for meaning in meanings()))


def formula(text: str) -> Node:
    return parse(clean(tokens_of(text)))


@cache
def usual_rules() -> Notation:
    found = Notation()
    for text in table("notation")["definitions"]["usual"]:
        left, right = map(formula, text.split(" = ", 1))
        pattern = Pattern.of(left)
        assert pattern is not None, text
        found.define(Rule(pattern, left, right, usual=True))
    return found
