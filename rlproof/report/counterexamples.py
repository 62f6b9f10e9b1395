"""The blocks for a counterexample: its tables, a drawing of its MDP, and the two sides."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from derive.claim import Claim
from derive.printing import Box, Printer
from derive.printing.boxes import Symbol, row
from derive.printing.glyphs import SYMBOLS
from derive.printing.names import own_name
from derive.sorts import IndexSet
from derive.terms import Term, var
from rlproof import tables

from .blocks import Block, Display, Figure, Math, Paragraph, Phrase, Table, Tables
from .diagram import diagram, rewards, transitions
from .prose import listed, prose, sentence

if TYPE_CHECKING:
    from numeric.search import Counterexample

_MOST_ROWS = 16  # A longer table goes on in another, so that each fits a page.


def counterexample(found: Counterexample, claim: Claim | None) -> Iterator[Block]:
    shown = tables.tables(found)
    context = [claim.statement, *claim.hypotheses] if claim else []
    printer = Printer([*context, found.relation, *(table.title for table in shown)])
    sizes = [
        _equation(printer.box(Term("size", (), IndexSet(name))), str(size))
        for name, size in found.sizes.items()
    ]
    given = [table for table in shown if not table.derived]
    yield from _values("Counterexample", "Take", sizes, given, printer)
    for name in transitions(found):
        yield _figure(found, name, printer)
    yield from _values("", "Then", [], [table for table in shown if table.derived], printer)
    at = listed(_equation(_index(name, printer), str(n)) for name, n in found.indices.items())
    opening = ("At ", *at, ", ") if at else ("So ",)
    if claim is None or found.relation is not claim.statement:
        yield Paragraph("", ("The part that fails is",))
        yield Display(printer.box(found.relation))
    if found.lhs is not None and found.rhs is not None:
        sides = f"the left side is {_number(found.lhs)} and the right side is {_number(found.rhs)}."
        yield Paragraph("", (*opening, sides))
    else:
        yield Paragraph("", (*opening, "it is false."))


def _values(
    lead: str, verb: str, numbers: list[Phrase], shown: Sequence[tables.Table], printer: Printer
) -> Iterator[Block]:
    """Numbers in a sentence, which leads on to the tables."""
    numbers += [_equation(printer.box(t.title), t.cells[0][0]) for t in shown if not t.indices]
    grids = tuple(grid for table in shown if table.indices for grid in _grids(table, printer))
    if grids:
        yield Paragraph(lead, (f"{verb} ", *listed(numbers, ", "), " and" * bool(numbers)))
        yield Tables(grids)
    elif numbers:
        yield Paragraph(lead, (f"{verb} ", *listed(numbers), "."))
    for table in shown:
        if table.note:
            note = prose(sentence(f": {table.note}"))
            yield Paragraph("", (Math(printer.box(table.title)), *note), "remark")


def _grids(table: tables.Table, printer: Printer) -> Iterator[Table]:
    *down, across = (printer.box(var(index)) for index in table.indices)
    width = max(map(len, table.cells))
    header = (*((Math(name),) for name in down), *(_equation(across, str(n)) for n in range(width)))
    rows = [
        (*((str(n),) for n in at), *((_number(cell),) for cell in cells))
        for at, cells in zip(table.rows, table.cells, strict=True)
    ]
    title = (Math(printer.box(table.title)),)
    for start in range(0, len(rows), _MOST_ROWS):
        yield Table(title, header, tuple(rows[start : start + _MOST_ROWS]), len(down))


def _figure(found: Counterexample, name: str, printer: Printer) -> Figure:
    reward = rewards(found)
    drawing = diagram(found.values[name], found.values[reward] if reward else "0")
    rewarded = ", and its reward r unless that is 0" if reward else ""
    words = f". An arrow gives its action, its probability p unless that is 1{rewarded}."
    kernel = Math(printer.box(var(found.variables[name])))
    return Figure(drawing, ("The transitions ", kernel, *prose(words)))


def _index(name: str, printer: Printer) -> Box:
    variable = next((v for v in printer.names if name in (v.name, str(v))), None)
    return printer.names[variable] if variable else own_name(name)


def _number(text: str) -> str:
    return str(text).replace("-", "−").replace("inf", "∞")


def _equation(name: Box, value: str) -> Phrase:
    if value.isdecimal() and value.isascii():
        return (Math(row(name, SYMBOLS["="], Symbol(value, value))),)
    return Math(name), f" = {_number(value)}"
