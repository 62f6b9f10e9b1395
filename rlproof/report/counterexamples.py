"""The blocks for a counterexample: its tables, a drawing of its MDP, and the two sides."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import TYPE_CHECKING

from derive.printing import Box, Printer
from derive.printing.boxes import Symbol, row
from derive.printing.glyphs import SYMBOLS
from derive.printing.names import own_name
from derive.sorts import IndexSet
from derive.terms import Term, var
from rlproof import tables

from .blocks import Block, Display, Figure, Math, Paragraph, Phrase, Table, Tables
from .diagram import arrows, diagram, rewards, transitions
from .formulas import Formulas
from .prose import listed, prose, sentence

if TYPE_CHECKING:
    from numeric.search import Counterexample

_MOST_ROWS, _MOST_LETTERS = 16, 80


def counterexample(found: Counterexample, formulas: Formulas) -> Iterator[Block]:
    shown = [replace(x, title=formulas.shorten(x.title)) for x in tables.tables(found)]
    printer = formulas.printer
    sizes = [
        _equation(printer.box(Term("size", (), IndexSet(name))), str(size))
        for name, size in found.sizes.items()
    ]
    given = [table for table in shown if not table.derived]
    yield from _values("Counterexample", "Take", sizes, given, printer)
    for name in transitions(found):
        yield from _figure(found, name, printer)
    yield from _values("", "Then", [], [table for table in shown if table.derived], printer)
    at = listed(_equation(_index(name, printer), str(n)) for name, n in found.indices.items())
    opening = ("At ", *at, ", ") if at else ("So ",)
    if found.relation is not formulas.claim.statement:
        yield Paragraph("", ("The part that fails is",), "opening")
        yield Display(formulas.box(found.relation))
    yield from formulas.where()
    if found.lhs is not None and found.rhs is not None:
        sides = f"the left side is {_number(found.lhs)} and the right side is {_number(found.rhs)}"
        yield Paragraph("", (*opening, sides if sides.endswith("…") else sides + "."))
    else:
        yield Paragraph("", (*opening, "it is false."))


def _values(
    lead: str, verb: str, numbers: list[Phrase], shown: Sequence[tables.Table], printer: Printer
) -> Iterator[Block]:
    """Numbers in a sentence, which leads on to the tables."""
    numbers += [_equation(printer.box(t.title), t.cells[0][0]) for t in shown if not t.indices]
    grids = tuple(grid for table in shown if table.indices for grid in _grids(table, printer))
    if grids:
        yield Paragraph(
            lead, (f"{verb} ", *listed(numbers, ", "), " and" * bool(numbers)), "opening"
        )
        yield Tables(grids)
    elif numbers:
        yield Paragraph(lead, (f"{verb} ", *listed(numbers), "."))
    for table in shown:
        if table.note:
            note = prose(sentence(f": {table.note}"))
            yield Paragraph("", (Math(printer.box(table.title)), *note), "remark")


def _grids(table: tables.Table, printer: Printer) -> Iterator[Table]:
    """The table, in as many pieces as it takes for each to fit a page."""
    *down, across = (printer.box(var(index)) for index in table.indices)
    title, keys = (Math(printer.box(table.title)),), [(Math(name),) for name in down]
    width = max(map(len, table.cells))
    abreast = max(1, _MOST_LETTERS // (3 + max([5, *(len(x) for xs in table.cells for x in xs)])))
    for left, top in product(range(0, width, abreast), range(0, len(table.rows), _MOST_ROWS)):
        columns = range(left, min(left + abreast, width))
        rows = (
            (*((str(n),) for n in at), *((_number(x),) for x in cells[left : left + abreast]))
            for at, cells in islice(
                zip(table.rows, table.cells, strict=True), top, top + _MOST_ROWS
            )
        )
        header = (*keys, *(_equation(across, str(n)) for n in columns))
        yield Table(title, header, tuple(rows), len(down))


def _figure(found: Counterexample, name: str, printer: Printer) -> Iterator[Figure]:
    reward = rewards(found)
    if drawing := diagram(arrows(found.values[name], found.values[reward] if reward else "0")):
        kernel = Math(printer.box(var(found.variables[name])))
        words = ". Where not shown, the probability p is 1" + " and the reward r is 0" * bool(
            reward
        )
        yield Figure(drawing, ("The transitions ", kernel, *prose(words + ".")))


def _index(name: str, printer: Printer) -> Box:
    variable = next((v for v in printer.names if name in (v.name, str(v))), None)
    return printer.names[variable] if variable else own_name(name)


def _number(text: str) -> str:
    return str(text).replace("-", "−").replace("inf", "∞")


def _equation(name: Box, value: str) -> Phrase:
    if value.isdecimal() and value.isascii():
        return (Math(row(name, SYMBOLS["="], Symbol(value, value))),)
    return Math(name), f" = {_number(value)}"
