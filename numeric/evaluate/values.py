"""Evaluate a term at given values of its variables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from flint import fmpq

from derive.notation import is_running_index
from derive.sorts import PROP, TIME, IndexSet, Variable, domain_of, value_sort
from derive.terms import Term, in_order, lam, sets_of, subterms

from .axes import CLOCK, Axis, Time, Unsupported
from .compiler import TOP, Compiler
from .exact import EXACT
from .families import Value
from .floats import FLOATS, Array, Floats
from .graph import Node
from .limits import CASE_ENTRIES
from .machine import Run, footprint
from .scalars import UNDEFINED, Special

CHUNK = 2_000_000  # Entries computed at once, so that they stay in the processor's cache.


def evaluate(
    term: Term,
    values: Mapping[str, Any],
    sizes: Mapping[str, int] | None = None,
    exact: bool = True,
) -> Any:
    """A term's value in one case, as nested lists along the indices that have no value.

    `values` gives each variable by name: a number such as 1 or "1/3", nested lists, or a term.
    A sequence is a list whose last entry repeats. `sizes` gives any set that no value shows.
    Exact results are fractions, or `flint.arb` intervals after a logarithm or a root. What is
    undefined or unknown is None.
    """
    arithmetic = EXACT if exact else FLOATS
    batch = {name: _first(x) for name, x in values.items()}
    result = _evaluate(term, batch, sizes or {}, arithmetic)[0]
    sort = value_sort(term.sort)
    return np.asarray(np.frompyfunc(lambda x: _plain(x, sort), 1, 1)(result)).tolist()


def _first(value: Any) -> Any:
    return value if isinstance(value, Term) else np.array(value, dtype=object)[None]


def _plain(x: Any, sort: Any) -> Any:
    if x is UNDEFINED or (isinstance(x, float) and np.isnan(x)):
        return None
    if sort == PROP:
        return bool(x > 0)
    if isinstance(sort, IndexSet):
        return None if x < 0 else int(x)
    return (
        Fraction(int(x.p), int(x.q))
        if isinstance(x, fmpq)
        else float(x)
        if isinstance(x, Special)
        else x
    )


def evaluate_batch(
    term: Term, values: Mapping[str, Any], sizes: Mapping[str, int] | None = None
) -> Array:
    """A term's value in many cases at once, in floats. Every array's first axis is the batch.

    A time is one integer for the whole batch. What is undefined is NaN. A statement is 1 where it
    holds and 0 where it fails; sides that agree to nine digits count as equal.
    """
    result = _evaluate(term, values, sizes or {}, FLOATS)
    return (np.sign(result) + 1) / 2 if value_sort(term.sort) == PROP else result


def as_table(variable: Variable, value: Any, arithmetic: Floats) -> Array:
    """Values in the form that a run takes them: integers, signs of truth, or numbers."""
    sort = value_sort(variable.sort)
    if sort == PROP:
        return np.where(np.asarray(value).astype(bool), 1.0, -1.0)
    if isinstance(sort, IndexSet):
        return np.asarray(value).astype(int)
    value = np.asarray(value)
    return arithmetic.array(EXACT.array(value) if value.dtype.kind in "OU" else value)


def sizes_shown(
    tables: Iterable[tuple[Variable, Array]], known: Mapping[str, int]
) -> dict[str, int]:
    """The size of each set that some tables range over. Their last axis is the batch."""
    sizes = dict(known)
    for variable, table in tables:
        domain = domain_of(variable.sort)
        if table.ndim != len(domain) + 1 or not table.size:
            raise ValueError(f"{variable} needs a table of numbers with {len(domain)} indices")
        for sort, length in zip(domain, table.shape, strict=False):
            name = TOP.over(sort)
            if sort == TIME:
                sizes[name] = max(sizes.get(name, 1), length)
            elif sizes.setdefault(name, length) != length:
                raise ValueError(f"{variable} has {length} entries along {name}, not {sizes[name]}")
    return sizes


def padded(variable: Variable, table: Array, length: int) -> Array:
    """A table with each sequence's last entry repeated up to a length."""
    for n, sort in enumerate(domain_of(variable.sort)):
        if sort == TIME:
            table = table.take(np.minimum(np.arange(length), table.shape[n] - 1), n)
    return table


@lru_cache(maxsize=64)
def _compiled(
    term: Term, meanings: tuple[tuple[Variable, Value | Term], ...]
) -> tuple[Node, tuple[Axis, ...], Any]:
    compiler = Compiler(dict(meanings))
    axes, (node,) = compiler.opened(TOP, term) if term.op == "lam" else ((), [compiler(term)])
    return node, axes, footprint([node])


def _evaluate(
    term: Term, values: Mapping[str, Any], sizes: Mapping[str, int], arithmetic: Floats
) -> Array:
    terms = [term, *(x for x in values.values() if isinstance(x, Term))]
    seen = dict.fromkeys(node.data for node in subterms(term) if node.op == "var")
    loose = [v for v in seen if v in term.free and v.name not in values and v.sort != TIME]
    indices = [v for v in loose if is_running_index(v)]
    if indices:
        term = lam((*indices, *term.data), term.args[0]) if term.op == "lam" else lam(indices, term)
    meanings: dict[Variable, Value | Term] = {}
    tables: dict[Any, Array] = {}
    for variable in in_order(term.free.union(*(x.free for x in terms[1:]))):
        if (value := values.get(variable.name)) is None:
            raise ValueError(f"{variable.name} has no value")
        if isinstance(value, Term):
            meanings[variable] = value
        elif variable.sort == TIME:
            meanings[variable] = Time(int(np.asarray(value).item()))
        else:
            tables[variable] = np.moveaxis(as_table(variable, value, arithmetic), 0, -1)
    sizes = {CLOCK: 1, **sizes_shown(tables.items(), sizes)}
    if unknown := sorted(s.name for s in sets_of(term) if s.name not in sizes):
        raise ValueError(f"no value shows the size of {', '.join(unknown)}: give it in sizes")
    for variable, table in tables.items():
        sort = value_sort(variable.sort)
        if isinstance(sort, IndexSet) and not 0 <= table.min() <= table.max() < sizes[sort.name]:
            raise ValueError(f"{variable} must lie between 0 and {sizes[sort.name] - 1}")
    tables = {v: padded(v, table, sizes[CLOCK]) for v, table in tables.items()}
    tables[CLOCK] = np.array([sizes[CLOCK] - 1])
    return _in_chunks(*_compiled(term, tuple(meanings.items())), sizes, tables, arithmetic)


def _in_chunks(
    node: Node,
    axes: tuple[Axis, ...],
    cost: Any,
    sizes: Mapping[str, int],
    tables: Mapping[Any, Array],
    arithmetic: Floats,
) -> Array:
    if cost(sizes) > CASE_ENTRIES:
        raise Unsupported(f"one case takes more than {CASE_ENTRIES:,} numbers")
    lengths = {table.shape[-1] for table in tables.values()}
    if len(lengths - {1}) > 1:
        raise ValueError(f"the batches differ in length: {sorted(lengths)}")
    count, step, parts = max(lengths), max(1, CHUNK // (1 + cost(sizes))), []
    for first in range(0, count, step):
        chunk = {
            key: np.ascontiguousarray(table[..., first : first + step])
            if table.shape[-1] > 1
            else table
            for key, table in tables.items()
        }
        value = Run(sizes, chunk, arithmetic).along(node, axes)
        parts.append(np.broadcast_to(value, (*value.shape[:-1], min(step, count - first))))
    return np.moveaxis(np.concatenate(parts, -1), -1, 0)
