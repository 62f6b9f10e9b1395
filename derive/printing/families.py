"""Print a family that is passed as a whole: π_θ, π(·|s), I − γ P_π, or s ↦ its entry."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..sorts import Variable
from ..terms import Term, head_of, unfold
from . import applications
from .boxes import BREAK, Fence, Slot, items_of, row, walk
from .glyphs import DOT, MINUS, SYMBOLS, fenced
from .names import key, subscripts
from .precedence import Level, Printed, added, multiplied, negative, raised

if TYPE_CHECKING:
    from .printer import Printer

Bound = tuple[Variable, ...]


def family(printer: Printer, term: Term) -> Printed:
    bound, body = term.data, term.args[0]
    with printer.binding(bound) as indices:
        short = whole(printer, body, bound) or dotted(printer, body, bound)
        if short:
            return short
        indices = indices if len(bound) == 1 else fenced(indices)
        return Printed(row(indices, SYMBOLS["↦"], BREAK, printer.print(body).box), Level.RELATION)


def matrix(printer: Printer, term: Term) -> Printed:
    """The power or the inverse of which this term is an entry."""
    exponents = {"inverse": row(MINUS, SYMBOLS["1"]), "pinv": SYMBOLS["+"]}
    return raised(
        printer.print(term.args[0]), exponents.get(term.op) or printer.argument(term.args[1])
    )


def whole(printer: Printer, body: Term, bound: Bound) -> Printed | None:
    """The family with no index written, if it is made of named families in a linear way."""
    args = body.args
    if body.op == "var" and _ends_with(args, bound) and body.data not in bound:
        name, given = printer.names[body.data], len(args) - len(bound)
        needed = given if not key(body.data, name)[1] else max(given, 1)
        if given == needed and all(subscripts(body.data)[:given]):
            shown = [printer.argument(arg) for arg in args[:given]]
            return Printed(applications.entry(body.data, name, shown))
    if body.op == "defined":
        return _whole_definition(printer, body, bound)
    if body.op in ("matrix_power", "inverse", "pinv") and len(bound) == 2:
        return matrix(printer, body) if _ends_with(args, bound) else None
    if body.op == "indicator" and args[0].op == "eq" and len(bound) == 2:
        identity = set(map(head_of, args[0].args)) == set(bound) and not printer.sees(("I", False))
        return Printed(SYMBOLS["I"]) if identity else None
    if body.op in ("add", "sub"):
        x, y = (whole(printer, arg, bound) for arg in args)
        return x and y and added(x, "+" if body.op == "add" else "-", y)
    if body.op == "neg":
        x = whole(printer, args[0], bound)
        return x and negative(x)
    if body.op == "mul" and args[0].free.isdisjoint(bound):
        y = whole(printer, args[1], bound)
        return y and multiplied(printer.print(args[0]), y)
    return None


def _ends_with(args: tuple[Term, ...], bound: Bound) -> bool:
    """Whether the bound variables are the last arguments, in order, and occur nowhere else."""
    last = tuple(map(head_of, args[-len(bound) :])) == bound
    return last and all(arg.free.isdisjoint(bound) for arg in args[: -len(bound)])


def _whole_definition(printer: Printer, body: Term, bound: Bound) -> Printed | None:
    definition = body.data
    if not definition.latex:
        return whole(printer, unfold(body), bound)
    *name, last = items_of(applications.template(definition)) or (DOT,)
    written = len(definition.parameters) - definition.implicit
    names = [p.name for p in definition.parameters[:written]][-len(bound) :]
    slots = [box.name for box in walk(last) if isinstance(box, Slot)]
    rest = body.args[written:] + body.args[:written]
    if (
        name
        and isinstance(last, Fence)
        and sorted(slots) == sorted(names)
        and _ends_with(rest, bound)
    ):
        return applications.defined(printer, body, without=len(bound))
    return None


def dotted(printer: Printer, body: Term, bound: Bound) -> Printed | None:
    """One named entry with a dot for its one bound index."""
    named = body.op == "var" or (body.op == "defined" and body.data.latex)
    uses = [arg for arg in body.args if not arg.free.isdisjoint(bound)]
    if named and len(bound) == 1 and body.data != bound[0] and list(map(head_of, uses)) == [*bound]:
        printer.names[bound[0]] = DOT
        return printer.print(body)
    return None
