"""Parse one side of a step. What an operator covers is decided later, with the meanings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

from lark import Lark, Transformer, UnexpectedInput, v_args
from lark import Token as Lexeme
from lark.lexer import Lexer

from .. import limits
from ..errors import Unreadable
from ..sources.tokens import BROKEN, Token
from .clean import ACCENTS, WORD
from .layout import CLOSERS, OPENERS, SIGNS
from .tree import Group, Listing, Node, Number, Quotient, Relation, Row, Symbol, Terms, factors

_GRAMMAR = r"""
?listing: relation (MARK relation)*
?relation: terms (RELATION terms)*
terms: SIGN* row (SIGN+ row)*
row: scripted+
?scripted: atom | scripted SCRIPT braced -> script | scripted PRIME -> prime
?atom: NAME -> symbol | NUMBER -> number | OPEN listing _CLOSE -> group
     | _FRAC braced braced -> quotient | _SQRT braced -> root | ACCENT braced -> accent
?braced: _BEGIN listing _END
%declare MARK RELATION SIGN SCRIPT PRIME NAME NUMBER OPEN _CLOSE _FRAC _SQRT ACCENT _BEGIN _END
"""
AT = r"\at"  # The bar in f|_{x = y}.
_KINDS = {
    **dict.fromkeys((*SIGNS, r"\sim", r"\in", r"\to", ":"), "RELATION"),
    **dict.fromkeys(OPENERS, "OPEN"),
    **dict.fromkeys(CLOSERS, "_CLOSE"),
    **dict.fromkeys(ACCENTS, "ACCENT"),
    **{",": "MARK", ";": "MARK", "+": "SIGN", "-": "SIGN", "^": "SCRIPT", "_": "SCRIPT"},
    **{"'": "PRIME", r"\frac": "_FRAC", r"\sqrt": "_SQRT", "{": "_BEGIN", "}": "_END"},
}
_PLACEHOLDERS = [["(", r"\cdot"], ["(", "."]]  # As in π(·|s), where the dot is no product.
_OPERATORS = (r"\sum", r"\max", r"\min", r"\sup", r"\inf", r"\log", r"\exp", r"\cdot", "/")
_SIDED = {r"\lvert": "|", r"\rvert": "|", r"\lVert": r"\|", r"\rVert": r"\|"}


def parse(tokens: Sequence[Token]) -> Node:
    """The tree of some cleaned tokens, or `Unreadable`."""
    texts = tuple(token.text for token in tokens)
    if fault := next((text[1:] for text in texts if text[0] == BROKEN), None):
        macro = fault.startswith("the macro") and fault.endswith("not defined")
        raise Unreadable(fault + (": name its file with --macros" if macro else ""))
    if not texts:
        raise Unreadable("one side of the step is missing")
    if len(texts) > limits.SIDE_TOKENS:
        raise Unreadable(f"one side passes the limit of {limits.SIDE_TOKENS} tokens")
    return _parse(texts)


@lru_cache(maxsize=4096)
def _parse(texts: tuple[str, ...]) -> Node:
    try:
        return _tree(_double_bars(texts))
    except Unreadable as error:
        with suppress(Unreadable):  # As in ||x| − y|, two bars may be two brackets.
            return _tree(list(texts))
        raise error from None


def _tree(texts: list[str]) -> Node:
    try:
        tree: Any = _parser().parse(list(_lexemes(texts)))
    except UnexpectedInput as error:
        found = str(getattr(error, "token", ""))
        where = f"at {found}" if found else "at its end"
        raise Unreadable(f"the formula cannot be parsed {where}") from None
    return tree


def _lexemes(texts: list[str]) -> Iterator[Lexeme]:
    """Give each token its kind. A bar opens, closes or separates, by what surrounds it."""
    opened: list[str] = []
    kind, heads = "", [""]  # For each open bracket, the last name or bracket within it.
    for at, text in enumerate(texts):
        bar = _SIDED.get(text, text)
        if text == r"\mid":
            kind, text = "MARK", "|"
        elif bar in ("|", r"\|"):
            after_operand = kind in ("NAME", "NUMBER", "_CLOSE", "_END", "PRIME")
            after_operand &= heads[-1] not in _OPERATORS
            after_operand |= texts[max(at - 2, 0) : at] in _PLACEHOLDERS
            inside = bool(opened) and opened[-1] == bar
            if inside and (text[:2] == r"\r" or (text == bar and after_operand)):
                kind = "_CLOSE"
            elif bar == "|" and texts[at + 1 : at + 2] == ["_"]:
                kind, bar = "NAME", AT
            elif text[:2] != r"\r" and (not after_operand or _bars_left(texts, at, bar) % 2):
                kind = "OPEN"
            else:
                kind = "MARK"
            text = bar
        elif text[0] == WORD:
            kind, text = "NAME", text[1:].strip()
        else:
            kind = _KINDS.get(text) or ("NUMBER" if text[0] in "0123456789" else "NAME")
        if kind in ("OPEN", "_BEGIN"):
            opened.append(text)
            heads[-1] = heads[-1] if kind == "_BEGIN" else ""
            heads.append("")
            if len(opened) > limits.NESTING:
                raise Unreadable(f"the formula is nested past the limit of {limits.NESTING}")
        elif kind in ("_CLOSE", "_END"):
            if not opened:
                raise Unreadable(f"the bracket {text} closes nothing")
            opened.pop()
            heads.pop()
        elif kind not in ("SCRIPT", "PRIME"):
            heads[-1] = text
        yield Lexeme(kind, r"\cdot" if text == "." else text)
    if opened:
        raise Unreadable(f"the bracket {opened[-1]} is never closed")


def _double_bars(texts: Sequence[str]) -> list[str]:
    """Join || into one sign, except in a product of sizes such as |S||A|."""
    joined: list[str] = []
    for at, text in enumerate(texts):
        sizes = len(joined) > 2 and joined[-3] == "|" and texts[at + 2 : at + 3] == ("|",)
        if text in ("|", r"\mid") and joined and joined[-1] == text and not sizes:
            joined[-1] = r"\|"
        else:
            joined.append(text)
    return joined


def _bars_left(texts: Sequence[str], at: int, bar: str) -> int:
    """How many such bars follow inside the same brackets."""
    depth = count = 0
    for text in texts[at + 1 :]:
        depth += (text in OPENERS) - (text in CLOSERS)
        if depth < 0:
            break
        count += depth == 0 and _SIDED.get(text, text) == bar
    return count


class _Given(Lexer):
    def __init__(self, configuration: Any) -> None:
        pass

    def lex(self, lexemes: Any) -> Iterator[Lexeme]:  # type: ignore[override]
        return iter(lexemes)


@v_args(inline=True)
class _Build(Transformer[Lexeme, Node]):
    def listing(self, *parts: Any) -> Node:
        return Listing(parts[::2], tuple(map(str, parts[1::2])))

    def relation(self, *parts: Any) -> Node:
        return Relation(parts[::2], tuple(map(str, parts[1::2])))

    def terms(self, *parts: Any) -> Node:
        signs, rows, negative = [], [], False
        for part in parts:
            if isinstance(part, Lexeme):
                negative ^= part == "-"
            else:
                signs.append("-" if negative else "+")
                rows.append(part)
                negative = False
        return rows[0] if signs == ["+"] else Terms(tuple(signs), tuple(rows))

    def row(self, *parts: Node) -> Node:
        return parts[0] if len(parts) == 1 else Row(parts)

    def symbol(self, name: Lexeme) -> Node:
        return Symbol(str(name))

    def number(self, digits: Lexeme) -> Node:
        return Number(str(digits))

    def group(self, opener: Lexeme, inner: Node) -> Node:
        return Group(str(opener), inner)

    def quotient(self, above: Node, below: Node) -> Node:
        return Quotient(above, below)

    def root(self, inner: Node) -> Node:
        return Group("{", Row((Symbol(r"\sqrt"), Group("(", inner))))

    def accent(self, accent: Lexeme, inner: Node) -> Node:
        first, *rest = factors(inner)
        if not isinstance(first, Symbol) or first.accent or rest:
            raise Unreadable(f"{accent} over {inner} is not understood")
        return replace(first, accent=str(accent))

    def prime(self, base: Node, mark: Lexeme) -> Node:
        if not isinstance(base, Symbol):
            raise Unreadable(f"the prime on {base} is not understood")
        return replace(base, primes=base.primes + 1)

    def script(self, base: Node, mark: Lexeme, script: Node) -> Node:
        holder = base if isinstance(base, Symbol | Group) else Group("{", base)
        if mark == "_":
            return replace(holder, subs=(*holder.subs, script))
        return replace(holder, sups=(*holder.sups, script))


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="listing", parser="lalr", lexer=_Given, transformer=_Build())
