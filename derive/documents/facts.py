"""Relations that the text states beside its steps, which a step may rest on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from .errors import Unreadable
from .meaning.letters import BINDERS, among, bound_by, letter_kinds, tags, word
from .meaning.notation import Pattern, formula
from .meaning.relations import OPS
from .prose import Sentence
from .sources.tokens import Token
from .syntax.clean import clean
from .syntax.grammar import parse
from .syntax.tree import Group, Listing, Node, Number, Relation, Symbol, factors, items, symbols

_INDICES = frozenset(("state", "action", "time", "component"))
_COMMON = frozenset((*BINDERS, r"\cdot", r"\log", r"\exp", r"\infty", "*", "/", r"\mathbb{E}", "E"))


@dataclass(frozen=True)
class Fact:
    """One that is not `assumed` may be a claim or a special case, so no proof rests on it."""

    relation: Relation
    assumed: bool
    conditional: bool = False  # After "if" or "when", so that it is no standing assumption.
    stated: bool = False  # In a comment.

    @cached_property
    def letters(self) -> frozenset[str]:
        return frozenset(symbol.name for symbol in symbols(self.relation)) - _COMMON

    @cached_property
    def on_rewards(self) -> bool:
        """Whether it bounds the rewards by constants."""
        heads = [_head(side) for side in self.relation.sides if not _is_constant(side)]
        bound = "=" not in self.relation.signs
        return bound and len(heads) == 1 and among(heads[0], "rewards")

    @property
    def is_premise(self) -> bool:
        """Whether a proof may take it to hold, for every value of its indices."""
        return self.stated or (self.assumed and not self.is_inductive)

    @property
    def is_case(self) -> bool:
        """Whether it picks a value for a letter, as λ = 0 does, or only orders some indices."""
        left, right = self.relation.sides[0], self.relation.sides[-1]
        numbered = isinstance(left, Symbol) and _is_constant(right) and "=" in self.relation.signs
        numbered &= isinstance(left, Symbol) and not (among(left, "values") and left.subs)
        return numbered or all(map(is_index_letter, self.letters))

    @cached_property
    def is_inductive(self) -> bool:
        """Whether it speaks of one member of a sequence, as the hypothesis of an induction does."""
        scripts = (s for symbol in symbols(self.relation) for t in tags(symbol) for s in symbols(t))
        bound = {node for symbol in symbols(self.relation) for node in bound_by(symbol)}
        timed = any(letter_kinds(s.name)[-1:] == ("time",) and s not in bound for s in scripts)
        return timed and not self.on_rewards

    def concerns(self, letters: frozenset[str]) -> bool:
        """Whether it could bear on a step that is written with these letters."""
        own = frozenset(name for name in self.letters if not is_index_letter(name))
        if self.on_rewards or (self.stated and own):
            return True
        if not own:
            return self.letters <= letters
        if own == {r"\gamma"}:
            return "=" in self.relation.signs or own <= letters
        first = self.relation.sides[0]
        lone = {first.name} if isinstance(first, Symbol) and among(first, "constants") else set()
        return lone <= letters and not (own - {r"\gamma"}).isdisjoint(letters)


def is_index_letter(name: str) -> bool:
    return bool(_INDICES.intersection(letter_kinds(name)[:1])) and name != "b"


def _head(side: Node) -> Node:
    if isinstance(side, Group):
        return _head(side.inner)
    first, *rest = factors(side)
    if isinstance(first, Symbol) and first.name in (r"\max", r"\sup") and rest:
        return _head(rest[0])
    return first if Pattern.of(side) else side


def _is_constant(node: Node) -> bool:
    named = list(symbols(node))
    largest = any(r"\max" in word(symbol) for symbol in named if symbol.subs or symbol.sups)
    return not named or (largest and len(named) == 2) or all(s.name in "MCBc" for s in named)


def parsed(tokens: Sequence[Token]) -> Node | None:
    try:
        return parse(clean(tokens))
    except Unreadable:
        return None


def relations_in(node: Node | None) -> Iterator[Relation]:
    """The comparisons in a formula, with x ∈ [0, 1] and r: S × A → [0, 1] as inequalities."""
    for item in items(node) if node is not None else ():
        if not isinstance(item, Relation):
            continue
        left, right = item.sides[0], item.sides[-1]
        if all(sign in OPS for sign in item.signs):
            yield item
        elif item.signs[-1] in (r"\in", r"\to") and (ends := _interval(right)):
            entry = formula("r(s,a)") if among(left, "rewards") else left
            if item.signs[-1] == r"\in" or entry != left:
                low = "<" if isinstance(right, Group) and right.opener == "(" else r"\le"
                yield Relation((ends[0], entry, ends[1]), (low, r"\le"))


def _interval(node: Node) -> tuple[Node, ...]:
    if (
        isinstance(node, Group)
        and node.opener in "(["
        and isinstance(node.inner, Listing)
        and len(ends := node.inner.items) == 2
        and r"\infty" not in word(node)
        and not node.sups
    ):
        return ends
    return ()


def in_words(sentence: Sentence) -> Iterable[Relation]:
    """The hypotheses that a sentence states in words, such as that a policy is greedy."""
    found: dict[Relation, None] = {}
    for entry, slots in sentence.hypotheses():
        nodes = [parsed(tokens) for tokens in slots]
        heads = [factors(node)[0] for node in nodes if node is not None]
        text = entry["says"]
        if len(heads) != len(slots) or not _fits(entry, heads):
            continue
        for number, head in enumerate(heads, 1):
            text = text.replace(f"#{number}", str(head))
        try:
            found |= dict.fromkeys(relations_in(formula(text)))
        except Unreadable:
            continue
    return found


def _fits(entry: dict[str, str], heads: list[Node]) -> bool:
    if not heads or isinstance(heads[0], Group):
        return not heads or r"\in #1" in entry["says"]
    second = heads[1].name if heads[1:] and isinstance(heads[1], Symbol) else None
    wanted = entry["second"].split() if "second" in entry else [None]
    return among(heads[0], "policy", "kinds") and second in wanted and "*" not in word(heads[0])


def cited(facts: Iterable[Fact]) -> list[Fact]:
    return [replace(fact, assumed=False) for fact in facts]


def is_number(node: Node) -> bool:
    return isinstance(node, Number) or not any(symbols(node))
