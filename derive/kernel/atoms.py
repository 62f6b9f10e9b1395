"""Atoms and indices: the pieces of a normal form, as plain tuples that sort and hash fast.

An atom `(head, indices)` means the closed term `HEADS[head]` applied to the indices. An index
is such an application too (a free variable has no arguments), or a sum of times
`(0, constant, ((index, coefficient), ...))`, or a summed variable `(-sort, number)`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cache, reduce
from typing import Any
from zlib import crc32

from ..sorts import TIME, Sort, Variable, value_sort
from ..terms import Term, lam, lift, var

Index = tuple[Any, ...]
Atom = tuple[Any, ...]
Form = tuple[int, dict[Index, int]]  # A constant, and the coefficient of each time in a sum.

HEADS: dict[int, Term] = {}
DELTAS: set[int] = set()  # The heads of [i = j], whose two indices are kept sorted.


class KernelError(Exception):
    """A step breaks its rule's conditions, or a term is beyond the kernel."""


@cache
def _digest(term: Term) -> int:
    return crc32(repr((term.op, term.data, [_digest(arg) for arg in term.args])).encode())


@cache
def head(term: Term) -> int:
    """A number for a closed term: unique, and as a rule the same in every process."""
    number = _digest(term) + 1
    while HEADS.setdefault(number, term) is not term:
        number += 1
    return number


@cache
def spare(sort: Sort, number: int) -> Index:
    """The numbered variables that stand for summed ones while a sum is open."""
    return head(var(Variable("%", sort, tag=number))), ()


def sort_of(index: Index) -> Sort:
    return value_sort(HEADS[abs(index[0])].sort) if index[0] else TIME


@cache
def comparison(op: str, sort: Sort) -> int:
    """The head of [i = j] or of [i < j]."""
    pair = Variable("i", sort), Variable("j", sort)
    number = head(lam(pair, Term("indicator", (Term(op, tuple(map(var, pair))),))))
    if op == "eq":
        DELTAS.add(number)
    return number


def form(*scaled: tuple[Index, int], constant: int = 0) -> Form:
    """Add up multiples of times."""
    weights: dict[Index, int] = {}
    for index, factor in scaled:
        constant += factor * index[1] if index[0] == 0 else 0
        for leaf, weight in index[2] if index[0] == 0 else ((index, 1),):
            weights[leaf] = weights.get(leaf, 0) + factor * weight
    return constant, {leaf: weight for leaf, weight in weights.items() if weight}


def time(constant: int, weights: Mapping[Index, int]) -> Index:
    if not constant and list(weights.values()) == [1]:
        return next(iter(weights))
    return 0, constant, tuple(sorted(weights.items()))


def natural(constant: int, weights: Mapping[Index, int]) -> bool:
    return constant >= 0 and all(weight > 0 for weight in weights.values())


def rename(item: Index, values: Mapping[Index, Index]) -> Index:
    """Replace indices inside an atom or an index."""
    if item[0] > 0 and item[1]:
        args = [values[x] if x in values else rename(x, values) for x in item[1]]
        return item[0], tuple(sorted(args) if item[0] in DELTAS else args)
    if item[0] == 0:
        parts = [(values.get(x) or rename(x, values), weight) for x, weight in item[2]]
        return time(*form(*parts, constant=item[1]))
    return item


@cache
def inside(item: Index) -> frozenset[Index]:
    """Every index that occurs in an atom or an index, at any depth."""
    return frozenset(x for child in children(item) for x in (child, *inside(child)))


def children(item: Index) -> Iterator[Index]:
    return iter(item[1] if item[0] > 0 else () if item[0] else [x for x, _ in item[2]])


@cache
def term_of(item: Index) -> Term:
    """The term that an atom or an index stands for. It must hold no summed variable."""
    if item[0]:
        return HEADS[item[0]](*map(term_of, item[1])) if item[1] else HEADS[item[0]]
    parts = [term_of(x) if weight == 1 else weight * term_of(x) for x, weight in item[2]]
    return reduce(Term.__add__, parts + [lift(item[1])] * (item[1] != 0 or not parts))
