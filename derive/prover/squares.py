"""The squares that an inequality suggests: those written in it, and their differences."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import combinations

from ..kernel import KernelError
from ..kernel.atoms import Atom, Index, sort_of
from ..kernel.polynomial import Block, closed, opened, summed
from ..sorts import REAL, TIME, ClaimError, Variable, is_index
from ..terms import Term, unfold, var
from . import steps
from .clauses import Clause, Reason, proved_clause

SQUARE = Reason("a square is not negative", cost=0.6)
_MAX_BASES = 6
_MAX_VARIABLES = 7


@cache
def suggested(goal: Term) -> list[Clause]:
    written = list(dict.fromkeys(_bases(goal, ())))[:_MAX_BASES]
    spreads = [entry - base for base in written for entry in _entries(base, _patterns(base))]
    found = []
    for base in (*written, *spreads, *(x - y for x, y in combinations(written, 2))):
        try:
            found.append(proved_clause(steps.square(base), SQUARE))
        except (KernelError, ClaimError):
            continue
    return found


def halves(
    variables: list[Index], atoms: list[Atom], taken: list[Index]
) -> Iterator[tuple[list[Index], list[Atom], list[Block]]]:
    """Ways to write a sum of atoms as a sum over some variables of atoms times squared sums."""
    yield variables, atoms, []
    if len({atom[0] for atom in atoms}) == len(atoms) or len(variables) > _MAX_VARIABLES:
        return
    finite = [v for v in variables if sort_of(v) != TIME]
    for size in range(len(finite), 1, -1):
        for inner in combinations(finite, size):
            blocks = Counter(closed(inner, atoms))
            twice = [b for b, count in blocks.items() if summed(b) for _ in range(count // 2)]
            if twice:
                outer = [v for v in variables if v not in inner]
                rest = tuple((blocks - Counter(twice * 2)).elements())
                more, others = opened(rest, [*taken, *variables])
                yield outer + more, others, twice


def _patterns(term: Term) -> tuple[Variable, ...]:
    return tuple(v for v in term.free if v.name.startswith("?"))


def _opened(f: Term, outer: tuple[Variable, ...]) -> tuple[Term, tuple[Variable, ...]]:
    """A family's entry. Its indices are named by their set, so that two sums share them."""
    for v in f.data:
        outer = (*outer, Variable(f"?{v.sort}", v.sort).fresh(set(outer)))
    return f(*map(var, outer[-len(f.data) :])), outer


def _bases(term: Term, outer: tuple[Variable, ...]) -> Iterator[Term]:
    if term.op == "lam":
        if all(is_index(v.sort) for v in term.data):
            yield from _bases(*_opened(term, outer))
    elif term.op == "defined":
        if term.data.inline and term.sort == REAL:
            yield from _bases(unfold(term), outer)
    elif (term.op == "pow" and term.args[1].data == 2) or (
        term.op == "mul" and term.args[0] is term.args[1]
    ):
        yield term.args[0]
    else:
        for arg in term.args:
            yield from _bases(arg, outer)


def _entries(mean: Term, outer: tuple[Variable, ...]) -> Iterator[Term]:
    """What a mean is the mean of. In a sum of products it may be either factor."""
    if mean.op in ("mean", "sum"):
        entry, outer = _opened(mean.args[-1], outer)
        for part in entry.args if mean.op == "sum" and entry.op == "mul" else (entry,):
            yield from _entries(part, outer) if part.op in ("mean", "sum") else (part,)
