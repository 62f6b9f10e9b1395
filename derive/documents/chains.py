"""The chains of one display, parsed, with the remarks that stand beside them."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from .errors import Unreadable
from .facts import is_index_letter
from .meaning.letters import among, has_letter
from .meaning.scope import Range
from .sources.tokens import Token, written
from .syntax.clean import DOTS, clean
from .syntax.grammar import parse
from .syntax.layout import SIGNS, Statement, statements
from .syntax.tree import Node, Number, Relation, Symbol, symbols

_SHOWN = 40  # Tokens of a display that cannot be split, in its report.
_ASIDE = re.compile(r"\b(where|with|if|for|when|given)\b|\\forall|其中|式中", re.IGNORECASE)


@dataclass(frozen=True)
class Side:
    tree: Node | Unreadable
    text: str
    guessed: bool = False

    @property
    def node(self) -> Node | None:
        return None if isinstance(self.tree, Unreadable) else self.tree


@dataclass
class Chain:
    sides: list[Side]
    signs: list[Token]
    before: str = ""
    after: str = ""
    continued: bool = False  # Its first side stands in an earlier display.
    aside: bool = False  # It explains or restricts another chain of its display.
    earlier: list[Side] = field(default_factory=list)

    @property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(s.node for s in (*self.earlier, *self.sides) if s.node is not None)

    @property
    def relation(self) -> Relation | None:
        nodes = tuple(side.node for side in self.sides if side.node is not None)
        whole = self.signs and len(nodes) == len(self.sides)
        return Relation(nodes, tuple(sign.text for sign in self.signs)) if whole else None

    @property
    def is_plain(self) -> bool:
        """Whether it has only indices and constants, as 0 < γ < 1 does."""
        named = (s for node in self.nodes for s in symbols(node) if s.name not in (r"\gamma", DOTS))
        return bool(self.nodes) and all(
            is_index_letter(s.name) or among(s, "constants") for s in named
        )

    @property
    def is_range(self) -> bool:
        """Whether it only says which indices are meant, as t < T does."""
        names = [symbol.name for node in self.nodes for symbol in symbols(node)]
        return all(is_index_letter(name) or name == DOTS for name in names)


def chains_of(tokens: list[Token]) -> list[Chain]:
    try:
        found = [_chain(statement) for statement in statements(clean(tokens))]
    except Unreadable as error:
        signs = [token for token in tokens if token.text in SIGNS] or tokens
        sides = [Side(error, written(tokens[:_SHOWN])), Side(error, "…")]
        return [Chain(sides, [signs[0].saying("=")])]
    previous: Chain | None = None
    for chain in (chain for chain in found if chain.signs):
        chain.aside = (len(found) > 1 and chain.is_plain) or _explains(chain, previous)
        previous = chain
    return found


def _explains(chain: Chain, previous: Chain | None) -> bool:
    """Whether a chain follows a word such as "where", or stands in the row of one that does."""
    if previous is None:
        return False
    if chain.before:
        return bool(_ASIDE.search(chain.before)) and len(chain.signs) < 3
    return previous.aside and chain.signs[0].line == previous.signs[-1].line


def _chain(statement: Statement) -> Chain:
    sides: list[Side] = []
    signs = list(statement.signs)
    for number, tokens in enumerate(statement.sides):
        inner = 0 < number < len(statement.signs)
        if inner and all(token.text == DOTS for token in tokens) and tokens:
            # In x = … = y the dots stand for steps that are left out.
            at = len(sides) - 1
            del signs[at + (signs[at + 1].text == "=" and signs[at].text != "=")]
            continue
        try:
            tree: Node | Unreadable = parse(tokens)
        except Unreadable as error:
            tree = error
        sides.append(Side(tree, written(tokens), number in statement.guessed))
    return Chain(sides, signs, statement.before, statement.after, not statement.sides[0])


def ranges_in(nodes: tuple[Node, ...]) -> tuple[Range, ...]:
    """The limits of the sums that run over a whole trajectory."""
    found: dict[Range, None] = {}
    for symbol in (s for node in nodes for s in symbols(node)):
        if symbol.name in (r"\sum", r"\prod") and symbol.subs and symbol.sups:
            below, high = symbol.subs[0], symbol.sups[0]
            if isinstance(below, Relation) and below.sides[-1] in (Number("0"), Number("1")):
                named = list(symbols(high))
                ends = len(named) == 1 and (
                    among(named[0], "horizons") or has_letter(high, r"\infty")
                )
                if ends and isinstance(below.sides[0], Symbol) and below.sides[0].name != "n":
                    found[below.sides[-1], high] = None
    return tuple(found)
