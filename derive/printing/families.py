"""Print a family that is passed as a whole: π_θ, π(·|s), I − γ P_π, or s ↦ its entry."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..sorts import Variable
from ..terms import Term, head_of, unfold
from . import applications
from .boxes import BREAK, row
from .glyphs import DOT, MINUS, SYMBOLS, fenced
from .names import key, subscripts
from .plain import plain
from .precedence import Level, Printed, added, divided, multiplied, negative, raised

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
    if body.op == "num" and body.data == 0:
        return printer.print(body)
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
    if body.op in ("mul", "div") and args[1].free.isdisjoint(bound):
        x, y = whole(printer, args[0], bound), printer.print(args[1])
        return x and (multiplied(x, y) if body.op == "mul" else divided(x, y))
    if body.op == "derivative" and _ends_with(args, bound) and len(args) == len(bound) + 2:
        return printer.derivative(args[0], args[1], ())
    return _product(printer, args[0], bound) if body.op == "sum" else None


def _product(printer: Printer, summand: Term, bound: Bound) -> Printed | None:
    """A matrix times a vector or another matrix."""
    inner, entry = summand.data, summand.args[0]
    if entry.op != "mul" or len(inner) > 1 or len(bound) > 2 or inner[0] in bound:
        return None
    left, right = entry.args
    if bound[0] in right.free or not left.free.isdisjoint(bound[1:]):
        return None
    with printer.binding(inner):
        x, y = whole(printer, left, (bound[0], *inner)), whole(printer, right, (*inner, *bound[1:]))
    return x and y and multiplied(x, y)


def _ends_with(args: tuple[Term, ...], bound: Bound) -> bool:
    """Whether the bound variables are the last arguments, in order, and occur nowhere else."""
    last = tuple(map(head_of, args[-len(bound) :])) == bound
    return last and all(arg.free.isdisjoint(bound) for arg in args[: -len(bound)])


def _whole_definition(printer: Printer, body: Term, bound: Bound) -> Printed | None:
    definition = body.data
    if not definition.latex:
        return whole(printer, unfold(body), bound)
    written = len(definition.parameters) - definition.implicit
    names = [p.name for p in definition.parameters[:written]][-len(bound) :]
    shape = applications.without(applications.template(definition), names)
    if shape is None or not _ends_with(body.args[written:] + body.args[:written], bound):
        return None
    printed = applications.defined(printer, body, shape)
    return None if printer.sees((plain(printed.box), False)) else printed


def dotted(printer: Printer, body: Term, bound: Bound) -> Printed | None:
    """One named entry with a dot for its one bound index."""
    named = body.op == "var" or (body.op == "defined" and body.data.latex)
    uses = [arg for arg in body.args if not arg.free.isdisjoint(bound)]
    if named and len(bound) == 1 and body.data != bound[0] and list(map(head_of, uses)) == [*bound]:
        printer.names[bound[0]] = DOT
        return printer.print(body)
    return None
