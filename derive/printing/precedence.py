"""How tightly a printed term holds together, and so where it needs brackets."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import IntEnum
from fractions import Fraction

from .boxes import BREAK, Box, Fence, Guard, Row, Script, Stack, Symbol, edge, items_of, row
from .glyphs import MINUS, SYMBOLS, THIN, fenced


class Level(IntEnum):
    QUANTIFIER = 0
    IMPLICATION = 1
    CONNECTIVE = 2
    RELATION = 3
    SUM = 4
    NEGATIVE = 5
    PRODUCT = 6
    PREFIX = 7  # Σ x, log x, ∇ x
    FRACTION = 8
    POWER = 9
    ATOM = 10


@dataclass(frozen=True, slots=True)
class Printed:
    """`open` marks a term such as Σ x, which would swallow a factor written after it."""

    box: Box
    level: Level = Level.ATOM
    open: bool = False

    def at(self, level: Level) -> Box:
        """The box, bracketed unless it holds together at least this tightly."""
        return self.box if self.level >= level else fenced(self.box)

    def spliced(self, level: Level) -> tuple[Box, ...]:
        """The same, as items that continue a row of this level."""
        return items_of(self.box) if self.level == level else (self.at(level),)


def number(value: Fraction) -> Printed:
    if value < 0:
        return negative(number(-value))
    top, bottom = value.as_integer_ratio()
    if bottom == 1:
        return Printed(_digits(str(top)))
    places = next((n for n in range(1, 18) if 10**n % bottom == 0), 0)
    if places and bottom >= 10:
        digits = str(top * 10**places // bottom).zfill(places + 1)
        return Printed(_digits(f"{digits[:-places]}.{digits[-places:]}"))
    return Printed(Stack(_digits(str(top)), _digits(str(bottom))), Level.FRACTION)


def _digits(digits: str) -> Symbol:
    return Symbol(digits, digits)


def negative(x: Printed) -> Printed:
    is_open = x.open and x.level >= Level.PRODUCT
    return Printed(Row((MINUS, x.at(Level.PRODUCT))), Level.NEGATIVE, is_open)


def added(x: Printed, sign: str, y: Printed) -> Printed:
    right = y.at(Level.PRODUCT)
    if sign == "+" and y.level == Level.NEGATIVE:
        sign, right = "-", row(*items_of(y.box)[1:])
    return Printed(Row((*x.spliced(Level.SUM), BREAK, SYMBOLS[sign], right)), Level.SUM)


def multiplied(x: Printed, y: Printed) -> Printed:
    if x.open or x.level < Level.NEGATIVE:
        x = Printed(fenced(x.box))
    if y.level < Level.PRODUCT:
        y = Printed(fenced(y.box))
    *left, last = items_of(x.box) if x.level <= Level.PRODUCT else (x.box,)
    after_fraction = isinstance(edge(last, -1), Stack)
    first = edge(y.box, 0)
    while isinstance(first, Script | Guard):
        first = edge(first.base if isinstance(first, Script) else first.body, 0)
    # Side by side, 2 and 3 would read as 23, and 2 and ½ as a mixed number.
    dotted = _is_number(first) or (isinstance(first, Stack) and _is_number(edge(last, -1)))
    between = (BREAK, SYMBOLS["·"]) if dotted else (THIN, BREAK)
    numeric = isinstance(y.box, Stack) and _is_number(edge(y.box.above, 0))  # x 1/2 reads badly.
    right = (Guard(y.box),) if numeric else y.spliced(Level.PRODUCT)
    items = (*left, Guard(last) if after_fraction else last, *between, *right)
    return Printed(Row(items), min(x.level, Level.PRODUCT), y.open)


def divided(x: Printed, y: Printed) -> Printed:
    return Printed(Stack(x.at(Level.SUM), y.at(Level.SUM)), Level.FRACTION)


def _is_number(box: Box) -> bool:
    return isinstance(box, Symbol) and box.text[:1].isdecimal() and box.text.isascii()


def prefixed(operator: Box, body: Printed, level: Level) -> Printed:
    """An operator that reaches to the right over a body of the given level."""
    inner = body.at(level)
    if body.level == Level.FRACTION and level > Level.PRODUCT:
        inner = Guard(body.box)
    gap = Symbol("", " ", "space")
    return Printed(Row((operator, gap, inner)), Level.PREFIX, open=True)


def raised(base: Printed, exponent: Box) -> Printed:
    box = base.at(Level.ATOM)
    last = edge(box, -1)
    if isinstance(last, Script) and last.above:
        box = fenced(box)
    *front, last = items_of(box)
    script = last if isinstance(last, Script) else Script(last)
    return Printed(row(*front, replace(script, above=exponent)), Level.POWER)


def lowered(base: Box, index: Box) -> Box:
    """A name with a subscript, which joins any subscript that it has already."""
    script = base if isinstance(base, Script) else Script(base)
    below = row(script.below, SYMBOLS[","], index) if script.below else index
    return replace(script, below=below)


def judged(box: Box) -> Printed:
    """The precedence of a user's template, read off the symbols outside its brackets."""
    items = [item.base if isinstance(item, Script) else item for item in _flat(box)]
    roles = {item.role for item in items if isinstance(item, Symbol)}
    bars = [item for item in items if getattr(item, "text", "") in ("|", "‖")]
    if len(bars) == 2 and bars[0] is items[0] and bars[1] is items[-1]:
        return Printed(box)
    if roles & {"relation", "comma"}:
        return Printed(box, Level.RELATION)
    if "sign" in roles or SYMBOLS["/"] in items or items[:1] == [MINUS]:
        return Printed(box, Level.SUM)
    if len(items) == 1:
        return Printed(box, Level.FRACTION if isinstance(box, Stack) else Level.ATOM)
    if all(isinstance(item, Fence) for item in items[1:]) and "large" not in roles:
        return Printed(box)
    reaches = roles & {"large", "function"} or SYMBOLS["∇"] in items
    return Printed(box, Level.PRODUCT, bool(reaches))


def _flat(box: Box) -> list[Box]:
    return [part for item in box.items for part in _flat(item)] if isinstance(box, Row) else [box]
