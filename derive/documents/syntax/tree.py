"""The shape of a formula as written. Each node prints as plain LaTeX."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

CLOSING = {"(": ")", "[": "]", r"\{": r"\}", r"\langle": r"\rangle", "|": "|", r"\|": r"\|"}


def _scripts(subs: tuple[Node, ...], sups: tuple[Node, ...]) -> str:
    parts = (("_", subs), ("^", sups))
    return "".join(f"{mark}{{{','.join(map(str, nodes))}}}" for mark, nodes in parts if nodes)


class _Branch:
    def children(self) -> Iterator[Node]:
        for value in vars(self).values():
            for child in value if isinstance(value, tuple) else (value,):
                if isinstance(child, Node):
                    yield child


@dataclass(frozen=True)
class Symbol(_Branch):
    """A letter, a command or a word, with all that is attached to it."""

    name: str
    accent: str = ""
    primes: int = 0
    subs: tuple[Node, ...] = ()
    sups: tuple[Node, ...] = ()

    @property
    def bare(self) -> Symbol:
        return replace(self, subs=(), sups=())

    @property
    def is_word(self) -> bool:
        return len(self.name) > 1 and self.name[0] != "\\"

    def __str__(self) -> str:
        name = rf"\mathrm{{{self.name}}}" if self.is_word else self.name
        head = f"{self.accent}{{{name}}}" if self.accent else name
        return head + "'" * self.primes + _scripts(self.subs, self.sups)


@dataclass(frozen=True)
class Number(_Branch):
    text: str

    @property
    def value(self) -> Fraction:
        return Fraction(self.text)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class Listing(_Branch):
    """Items with a comma, a semicolon, a bar or a double bar between each two."""

    items: tuple[Node, ...]
    marks: tuple[str, ...]

    def __str__(self) -> str:
        marks = [f"{mark} " if mark in ",;" else f" {mark} " for mark in self.marks]
        return "".join(f"{item}{mark}" for item, mark in zip(self.items, [*marks, ""], strict=True))


@dataclass(frozen=True)
class Group(_Branch):
    """Something between brackets, with the scripts on the closing one."""

    opener: str
    inner: Node
    subs: tuple[Node, ...] = ()
    sups: tuple[Node, ...] = ()

    def __str__(self) -> str:
        closer = CLOSING.get(self.opener, "}")
        gap = " " if self.opener == r"\langle" else ""
        return f"{self.opener}{gap}{self.inner}{closer}{_scripts(self.subs, self.sups)}"


@dataclass(frozen=True)
class Quotient(_Branch):
    above: Node
    below: Node

    def __str__(self) -> str:
        return rf"\frac{{{self.above}}}{{{self.below}}}"


@dataclass(frozen=True)
class Row(_Branch):
    """Things written side by side: factors, operators and argument lists."""

    factors: tuple[Node, ...]

    def __str__(self) -> str:
        parts = [str(factor) for factor in self.factors]
        return "".join(p if p[0] in "([" else " " + p for p in parts).strip()


@dataclass(frozen=True)
class Terms(_Branch):
    """Rows, each with its sign."""

    signs: tuple[str, ...]
    rows: tuple[Node, ...]

    def __str__(self) -> str:
        text = "".join(f"{sign}{row}" for sign, row in zip(self.signs, self.rows, strict=True))
        return text.removeprefix("+")


@dataclass(frozen=True)
class Relation(_Branch):
    sides: tuple[Node, ...]
    signs: tuple[str, ...]

    def __str__(self) -> str:
        rest = zip(self.signs, self.sides[1:], strict=True)
        return str(self.sides[0]) + "".join(f" {sign} {side}" for sign, side in rest)


Node = Symbol | Number | Listing | Group | Quotient | Row | Terms | Relation


def factors(node: Node) -> tuple[Node, ...]:
    return node.factors if isinstance(node, Row) else (node,)


def row(nodes: tuple[Node, ...]) -> Node:
    return nodes[0] if len(nodes) == 1 else Row(nodes)


def items(node: Node) -> tuple[Node, ...]:
    return node.items if isinstance(node, Listing) else (node,)


def split(node: Node, mark: str = "|") -> tuple[tuple[Node, ...], tuple[Node, ...]]:
    """The items before the first such mark, and those after it."""
    if isinstance(node, Listing) and mark in node.marks:
        at = node.marks.index(mark) + 1
        return node.items[:at], node.items[at:]
    return items(node), ()


def is_named(node: Node | None, *names: str) -> bool:
    return isinstance(node, Symbol) and node.name in names


def walk(node: Node) -> Iterator[Node]:
    """The node and all inside it, from left to right."""
    yield node
    for child in node.children():
        yield from walk(child)


def swapped(node: Node, changes: Mapping[Node, Node]) -> Node:
    """The node with some of its parts replaced, all at once."""

    def swap(value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(swap, value))
        return swapped(value, changes) if isinstance(value, Node) else value

    if node in changes:
        return changes[node]
    return replace(node, **{name: swap(value) for name, value in vars(node).items()})


def symbols(node: Node) -> Iterator[Symbol]:
    return (part for part in walk(node) if isinstance(part, Symbol))
