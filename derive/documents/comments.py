"""The comments that steer a check, such as `% rlproof: assume 0 \\le r(s,a) \\le 1`."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .errors import Unreadable
from .facts import relations_in
from .meaning.notation import ARBITRARY, KIND_NAMES, MEANING_NAMES, USUAL, Pattern
from .sources.macros import Macros
from .sources.tokens import tokens_of
from .syntax.clean import DEFINES, clean
from .syntax.grammar import parse
from .syntax.tree import Node, Relation, Symbol, factors

SWITCHES = ("skip", "off", "on", "forget")
_DECLARATION = re.compile(r"(?P<symbol>.+?)\s+is\s+(?:an?\s+|the\s+)?(?P<meaning>[a-z ]+?)\.?")
_FORMS = f"{', '.join(SWITCHES)}, let X = …, assume … or X is …"


@dataclass(frozen=True)
class Let:
    left: Node
    body: Node


@dataclass(frozen=True)
class Assume:
    relations: tuple[Relation, ...]


@dataclass(frozen=True)
class Is:
    symbol: Symbol
    meaning: str


def understood(text: str, macros: Macros) -> str | Let | Assume | Is:
    """What a comment asks for: one of `SWITCHES`, or a statement about the document's symbols."""

    def read(latex: str) -> Node:
        return parse(clean(macros.expanded(tokens_of(latex.strip().rstrip(".")))))

    verb, _, rest = " ".join(text.split()).partition(" ")
    verb = verb.lower().rstrip(":,.")
    if verb in SWITCHES:
        return verb
    if verb == "let":
        node = read(rest)
        if not isinstance(node, Relation) or node.signs not in (("=",), (DEFINES,)):
            raise Unreadable("let takes one equation")
        if Pattern.of(node.sides[0]) is None:
            raise Unreadable(f"{node.sides[0]} is not a symbol with its arguments")
        return Let(*node.sides)
    if verb == "assume":
        if not (found := tuple(relations_in(read(rest)))):
            raise Unreadable("assume takes an equation or an inequality")
        return Assume(found)
    if (match := _DECLARATION.fullmatch(" ".join(text.split()))) is None:
        raise Unreadable(f"it must be one of {_FORMS}")
    known, symbol = (
        (ARBITRARY, USUAL, *KIND_NAMES, *MEANING_NAMES),
        factors(read(match["symbol"]))[0],
    )
    if match["meaning"] not in known or not isinstance(symbol, Symbol):
        raise Unreadable(f"a symbol can be one of these: {', '.join(known)}")
    return Is(symbol, match["meaning"])
