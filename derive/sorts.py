"""The types of the language, its variables, and the errors that a malformed term raises."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any


class ClaimError(ValueError):
    """A term or a claim is malformed."""


class _Interning(type):
    """Makes equal values one object, so that comparing and hashing them costs nothing."""

    @cache  # noqa: B019 (classes live for ever anyway)
    def __call__(cls, *args: Any, **named: Any) -> Any:
        made = super().__call__(*args, **named)
        return _INTERNED.setdefault(made.__reduce__(), made)


_INTERNED: dict[Any, Any] = {}


class _Value(metaclass=_Interning):
    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(vars(self).values())


@dataclass(frozen=True, eq=False)
class IndexSet(_Value):
    """A finite, non-empty set of any size, such as the states."""

    name: str

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True, eq=False)
class Base(_Value):
    """One of the three built-in sorts below."""

    name: str

    def __str__(self) -> str:
        return self.name


REAL = Base("numbers")
TIME = Base("time steps")  # Variables range over 0, 1, 2, ...; a difference may be negative.
PROP = Base("statements")


@dataclass(frozen=True, eq=False)
class Function(_Value):
    """The sort of a family, such as a policy: a value for each tuple of arguments."""

    domain: tuple[Sort, ...]
    value: Sort

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.domain))}) → {self.value}"


Sort = IndexSet | Base | Function
Sets = Mapping[IndexSet, IndexSet]


def is_index(sort: Sort) -> bool:
    """Whether values of this sort can index a family."""
    return sort == TIME or isinstance(sort, IndexSet)


def value_sort(sort: Sort) -> Sort:
    return sort.value if isinstance(sort, Function) else sort


def domain_of(sort: Sort) -> tuple[Sort, ...]:
    return sort.domain if isinstance(sort, Function) else ()


def fits(sort: Sort, wanted: Sort) -> bool:
    """Whether a term of one sort may stand where another is wanted. Times are numbers too."""
    if isinstance(sort, Function) and isinstance(wanted, Function):
        return sort.domain == wanted.domain and fits(sort.value, wanted.value)
    return sort == wanted or (sort, wanted) == (TIME, REAL)


def sets_in(sort: Sort) -> Iterator[IndexSet]:
    """The finite sets that a sort mentions, from left to right."""
    if isinstance(sort, IndexSet):
        yield sort
    elif isinstance(sort, Function):
        for part in (*sort.domain, sort.value):
            yield from sets_in(part)


def resort(sort: Sort, sets: Sets) -> Sort:
    """Replace finite sets inside a sort."""
    if isinstance(sort, Function):
        return Function(tuple(resort(s, sets) for s in sort.domain), resort(sort.value, sets))
    return sets.get(sort, sort) if isinstance(sort, IndexSet) else sort


@dataclass(frozen=True, eq=False)
class Variable(_Value):
    """An index, a number or a family.

    `name` is its key in a counterexample and `latex` its printed form. `kind` says which
    standing hypotheses a claim gets by mentioning it; a proof or a search reads those
    hypotheses, never the kind. `tag` tells apart the copies that renaming makes.
    """

    name: str
    sort: Sort
    latex: str = ""
    kind: str = "real"
    tag: int = 0

    def __str__(self) -> str:
        return self.name + "'" * self.tag if 0 <= self.tag < 4 else f"{self.name}#{self.tag}"

    def fresh(self, taken: frozenset[Variable] | set[Variable]) -> Variable:
        """This variable, or the first copy of it that is not taken."""
        candidate = self
        while candidate in taken:
            candidate = Variable(self.name, self.sort, self.latex, self.kind, candidate.tag + 1)
        return candidate
