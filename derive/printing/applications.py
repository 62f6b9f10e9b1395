"""Print a variable or a definition with its arguments: π(a|s), r_{t+1}, V^π(s; γ := 1)."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ..sorts import PROP, Variable, domain_of
from ..terms import Definition, Term, fresh_copies, head_of, var
from .boxes import (
    BREAK,
    Box,
    Fence,
    Row,
    Script,
    Slot,
    Stack,
    Styled,
    Symbol,
    Words,
    edge,
    items_of,
    joined,
    row,
    walk,
)
from .glyphs import ASSIGN, BAR, SYMBOLS, fenced
from .names import own_name, subscripts
from .plain import plain
from .precedence import Level, Printed, judged, lowered, raised
from .templates import parse

if TYPE_CHECKING:
    from .printer import Printer

RUNNING = "@"
_COMMA = SYMBOLS[","]


def entry(variable: Variable, name: Box, arguments: Sequence[Box]) -> Box:
    """A name with its first few arguments in their places."""
    places = list(zip(arguments, subscripts(variable), strict=False))
    below = [argument for argument, is_below in places if is_below]
    after = [argument for argument, is_below in places if not is_below]
    name = lowered(name, joined(below, _COMMA)) if below else name
    if len(after) > 1 and is_conditional(variable):
        return row(name, fenced(row(after[-1], BAR, joined(after[:-1], _COMMA))))
    return row(name, fenced(joined(after, _COMMA))) if after else name


def is_conditional(variable: Variable) -> bool:
    return variable.kind.endswith("distribution") and not subscripts(variable)[-1]


def variable(printer: Printer, term: Term) -> Printed:
    name = printer.names[term.data]
    if _is_reward_on_path(printer, term):
        return Printed(lowered(name, printer.argument(term.args[2].args[0])))
    return Printed(entry(term.data, name, [printer.argument(arg) for arg in term.args]))


def _is_reward_on_path(printer: Printer, term: Term) -> bool:
    """Whether this is r(s_t, a_t, s_{t+1}), which everybody writes r_{t+1}."""
    if len(term.args) != 3 or any(x.op != "var" or len(x.args) != 1 for x in term.args):
        return False
    letters = [plain(printer.names[x.data]) for x in (term, *term.args)]
    now, same, later = (x.args[0] for x in term.args)
    follows = later is now + 1 or (now.op == later.op == "num" and later.data == now.data + 1)
    return letters == list("rsas") and now is same and follows and not printer.sees(("r", True))


def variable_behind(term: Term) -> Variable | None:
    """The variable that a term is no more than, perhaps ignoring its last indices."""
    found = head_of(term)
    if found is None and term.op == "lam" and (body := term.args[0]).op == "var":
        leading = tuple(map(head_of, body.args)) == term.data[: len(body.args)]
        found = body.data if leading and body.args and body.data not in term.data else None
    return found


def prints_as(printer: Printer, term: Term, name: str) -> bool:
    found = variable_behind(term)
    return found is not None and plain(printer.names[found]) == name


def template(definition: Definition) -> Box:
    return parse(definition.latex, (*(p.name for p in definition.parameters), RUNNING))


def slots_of(box: Box) -> list[str]:
    return [part.name for part in walk(box) if isinstance(part, Slot)]


def outline(definition: Definition) -> str:
    """What a reader sees of a definition, whatever its arguments."""
    return plain(template(definition))


def head(definition: Definition) -> tuple[str, int]:
    """The name and the number of arguments of the variable that a definition looks like."""
    shape = template(definition)
    last = edge(shape, -1)
    if isinstance(last, Fence):
        return plain(row(*items_of(shape)[:-1])), len(slots_of(last))
    return plain(without(shape, slots_of(shape)) or shape), len(slots_of(shape))


def without(shape: Box, names: Sequence[str]) -> Box | None:
    """A template less the slots of these names, if they fill its last brackets or a subscript."""

    def only_names(box: Box) -> bool:
        parts = (
            x for x in items_of(box) if not _separates(x) and getattr(x, "role", "") != "space"
        )
        return all(isinstance(x, Slot) and x.name in names for x in parts)

    items = list(items_of(shape))
    if len(items) > 1 and isinstance(items[-1], Fence) and only_names(items[-1].body):
        items.pop()
    if items and isinstance(first := items[0], Script) and first.below and only_names(first.below):
        items[0] = replace(first, below=None)
    return row(*items) if set(names).isdisjoint(slots_of(row(*items))) else None


def defined(printer: Printer, term: Term, shape: Box | None = None) -> Printed:
    """A definition by its template, or by the part of it given as `shape`.

    An argument with no slot is shown unless it is the variable that the definition names.
    """
    definition: Definition = term.data
    shape, slots = shape or template(definition), slots_of(template(definition))
    shown: dict[str, Term] = {}
    extras: list[Box] = []
    for parameter, argument in zip(definition.parameters, term.args, strict=True):
        name = own_name(parameter.latex or parameter.name)
        if parameter.name in slots and parameter.name not in shown:
            shown[parameter.name] = argument
        elif not prints_as(printer, argument, plain(name)):
            extras.append(row(name, ASSIGN, printer.argument(argument)))
    alike = printer.definitions.get(outline(definition), [])
    if definition in alike[1:]:
        extras.append(Words(f"definition {alike.index(definition) + 1}"))
    form = judged(shape)
    form = replace(form, level=Level.CONNECTIVE) if term.sort == PROP else form
    whole = term.sort == PROP  # A statement's ends set off its sides; a factor's do not.
    filled = replace(form, box=_fill(shape, _values(printer, shown, RUNNING in slots), whole))
    return _annotated(filled, joined(extras, _COMMA, BREAK)) if extras else filled


def _values(printer: Printer, shown: Mapping[str, Term], running: bool) -> dict[str, Printed]:
    """What goes in each slot. With `#@`, families are applied to one variable, which it names."""
    first = next((x for x in shown.values() if x.op == "lam"), None) if running else None
    if first is None:
        return {RUNNING: Printed(Words("#@"))} | {n: printer.print(x) for n, x in shown.items()}
    bound = fresh_copies(first.data, frozenset().union(*(x.free for x in shown.values())))
    with printer.binding(bound) as names:
        return {RUNNING: Printed(names)} | {
            name: printer.print(
                x(*map(var, bound)) if domain_of(x.sort) == domain_of(first.sort) else x
            )
            for name, x in shown.items()
        }


def _annotated(printed: Printed, extras: Box) -> Printed:
    *front, last = items_of(printed.at(Level.ATOM))
    if isinstance(last, Fence) and last.left.text == "(":
        inside = row(last.body, SYMBOLS[";"], BREAK, extras)
        return Printed(row(*front, replace(last, body=inside)))
    return Printed(row(*front, last, fenced(extras)))


def _fill(box: Box, values: Mapping[str, Printed], delimited: bool = True) -> Box:
    """Fill the slots. A value is bracketed unless commas or brackets set it off already."""
    match box:
        case Slot(name):
            return values[name].at(Level.SUM if delimited else Level.POWER)
        case Row(items):
            solid = [n for n, item in enumerate(items) if getattr(item, "role", "") != "space"]
            stops = [delimited, *(_separates(items[n]) for n in solid), delimited]
            alone = {n: stops[k] and stops[k + 2] for k, n in enumerate(solid)}
            filled: list[Box] = []
            for n, item in enumerate(items):
                loose = isinstance(item, Words) or getattr(item, "role", "") in ("sign", "relation")
                in_words = any(isinstance(x, Words) for x in items[:n])  # As in "as t → ∞".
                filled += [BREAK] * (loose and n > 0 and not in_words)
                filled.append(_fill(item, values, alone.get(n, False)))
                filled += [BREAK] * (getattr(item, "role", "") == "comma")
            return Row(tuple(filled))
        case Script(Slot(name), None, above, 0) if above:
            return raised(values[name], _fill(above, values)).box
        case Script(base, below, above):
            inner = values[base.name].at(Level.ATOM) if isinstance(base, Slot) else None
            base = inner or _fill(base, values, False)
            below, above = (x and _fill(x, values) for x in (below, above))
            return replace(box, base=base, below=below, above=above)
        case Stack(above, below):
            return Stack(_fill(above, values), _fill(below, values))
        case Fence(_, body) | Styled(_, body):
            return replace(box, body=_fill(body, values))
    return box


def _separates(box: Box) -> bool:
    box = box.base if isinstance(box, Script) else box
    if isinstance(box, Words):
        return box.text != box.text.strip()
    return isinstance(box, Symbol) and (box.role in ("comma", "relation") or box.text in "|‖")
