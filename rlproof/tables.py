"""A counterexample as small tables of fractions that a reader can check on paper."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from derive.sorts import Variable
from derive.standing import named_indices
from derive.terms import Term, var

if TYPE_CHECKING:
    from numeric.search import Counterexample


@dataclass(frozen=True)
class Table:
    """The values of `title`, a term in the `indices`.

    The last index runs along each row of `cells`, and `rows` has the others' values for each
    row. A number has no index and one cell. A `derived` table follows from the others.
    """

    title: Term
    indices: tuple[Variable, ...]
    rows: tuple[tuple[int, ...], ...]
    cells: tuple[tuple[str, ...], ...]
    note: str = ""
    derived: bool = False


def tables(found: Counterexample) -> tuple[Table, ...]:
    """The variables' values, then the quantities that lead from them to the two sides."""
    given = (_given(found, name) for name in found.values if name in found.variables)
    derived = (_table(q.term, q.indices, q.value, derived=True) for q in found.quantities)
    return (*given, *derived)


def _given(found: Counterexample, name: str) -> Table:
    family, value, note = var(found.variables[name]), found.values[name], found.notes.get(name, "")
    indices = named_indices(family)
    title = family(*map(var, indices)) if indices else family
    if _depth(value) != len(indices):
        return Table(title, (), ((),), ((_written(value),),), note)
    return _table(title, indices, value, note)


def _table(
    title: Term, indices: Sequence[Variable], value: Any, note: str = "", derived: bool = False
) -> Table:
    rows, cells = zip(*_rows(value, ()), strict=True)
    return Table(title, tuple(indices), rows, cells, note, derived)


def _rows(value: Any, at: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], tuple[str, ...]]]:
    if _depth(value) > 1:
        for number, part in enumerate(value):
            yield from _rows(part, (*at, number))
    else:
        yield at, tuple(map(_written, value if isinstance(value, list) else [value]))


def _depth(value: Any) -> int:
    return 1 + max(map(_depth, value), default=0) if isinstance(value, list) else 0


def _written(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_written(part)}" for key, part in value.items())
    return f"[{', '.join(map(_written, value))}]" if isinstance(value, list) else str(value)


def difference(found: Counterexample) -> str:
    """How the two sides compare, in words."""
    if found.lhs is None or found.rhs is None:
        return "it is false in the counterexample"
    left, right = _size(found.lhs), _size(found.rhs)
    if left is None or right is None or left == right:
        return f"the left side is {found.lhs}, and the right side is {found.rhs}"
    word = "larger" if left > right else "smaller"
    return f"the left side is {word}: {found.lhs} against {found.rhs}"


def _size(number: str) -> Fraction | float | None:
    try:
        return float(number) if "inf" in str(number) else Fraction(str(number).replace("…", ""))
    except ValueError:
        return None


def plain(found: Counterexample) -> dict[str, Any]:
    """The counterexample in the JSON output."""
    return {
        "sizes": found.sizes,
        "values": found.values,
        "lhs": found.lhs,
        "rhs": found.rhs,
        "indices": found.indices,
        "exact": found.exact,
        "stored": found.stored,
        "notes": found.notes,
    }
