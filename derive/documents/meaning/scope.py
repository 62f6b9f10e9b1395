"""What is known at one place in a formula: the document so far, and the variables bound there."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

from ...sorts import Sort, Variable
from ...symbols import action, state
from ...terms import Term, var
from ..syntax.tree import Node, Symbol, symbols, walk
from .arrays import Array
from .attempts import Attempt, Doubt
from .letters import has_path

if TYPE_CHECKING:
    from .notation import Notation, Rule

Range = tuple[Node, Node]  # The limits of a sum over a whole trajectory.


@dataclass(frozen=True)
class Restated:
    """A definition leaves its symbol the meaning that it had, given these choices."""

    choices: Mapping[str, str] = field(default_factory=dict)
    doubt: Doubt | None = None


def _never(rule: Rule) -> Restated | None:
    return None


@dataclass(frozen=True)
class Setting:
    """A step's place in its document."""

    notation: Notation
    position: int
    section: int
    chain: tuple[Node, ...]  # The sides of the step's chain that could be parsed.
    ranges: tuple[Range, ...] = ()  # Those of the chain, or else the last one before it.
    standard: Callable[[Rule], Restated | None] = _never

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(part for side in self.chain for part in walk(side))

    @cached_property
    def symbols(self) -> tuple[Symbol, ...]:
        return tuple(dict.fromkeys(symbol for side in self.chain for symbol in symbols(side)))

    @cached_property
    def letters(self) -> frozenset[str]:
        return frozenset(symbol.name for symbol in self.symbols)

    @cached_property
    def has_path(self) -> bool:
        return any(map(has_path, self.chain))


@dataclass(frozen=True)
class Scope:
    attempt: Attempt
    setting: Setting
    names: Mapping[str, Array] = field(default_factory=dict)
    entries: Mapping[tuple[Sort, Term], Term] = field(default_factory=dict)  # A bound s_t or a_t.
    lows: Mapping[Term, Term] = field(default_factory=dict)  # Where each bound time starts.
    paths: tuple[Term, Term] = (state, action)
    origin: Term | None = None  # When the paths of the enclosing expectation start.
    policy: Node | None = None  # The one meant where none is written.
    outcome: Node | None = None  # The p(s', r | s, a) that gives a summed r its value.
    drawn: bool = False  # Whether an expectation has drawn s', and with it a reward r.
    varying: frozenset[Variable] = frozenset()  # What is being differentiated by.
    expanding: tuple[Rule, ...] = ()
    depth: int = 0

    def bind(self, name: str, value: Array | Term) -> Scope:
        array = value if isinstance(value, Array) else Array(value)
        return replace(self, names={**self.names, name: array})

    def values(self) -> Iterator[Term]:
        yield from (array.term for array in self.names.values())
        yield from self.entries.values()

    def taken(self) -> frozenset[Variable]:
        return frozenset().union(*(term.free for term in self.values()))

    def fresh(self, latex: str, sort: Sort, kind: str = "real") -> Term:
        """A variable to bind, which captures nothing that a name stands for."""
        return var(self.attempt.variable(latex, sort, kind).fresh(self.taken()))

    def is_closed(self, term: Term) -> bool:
        """Whether a term has none of the variables that sums around it bind."""
        free = {index.data for index in self.attempt.free.values()}
        return term.free.isdisjoint(self.taken() - free)
