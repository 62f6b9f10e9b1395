"""Give each variable a printed name that no other variable in sight has."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import count

from ..sorts import TIME, IndexSet, Variable, domain_of, is_index, value_sort
from ..standing import SMOOTH
from .boxes import Box, Row, Script, Symbol, Words, edge, primed, row
from .glyphs import SYMBOLS, fenced
from .plain import plain
from .precedence import Level, judged
from .templates import parse

Key = tuple[str, bool]
PARAMETERS = IndexSet("K")
_LETTERS = {"S": "s", "A": "a", "K": "ijlm", "X": "xyz", str(TIME): "tkmuv"}
_MOST_PRIMES = 3


def subscripts(variable: Variable) -> list[bool]:
    """Which arguments stand below the name: times, the θ of π_θ, and the index of θ itself."""
    domain = domain_of(variable.sort)
    smooth = variable.kind.startswith(SMOOTH)
    places = [sort == TIME or (smooth and n == 0) for n, sort in enumerate(domain)]
    rest = {sort for sort, below in zip(domain, places, strict=True) if not below}
    return [True] * len(domain) if rest == {PARAMETERS} and not smooth else places


def key(variable: Variable, name: Box) -> Key:
    """What a reader tells variables apart by: s differs from s_t, and π from π_θ."""
    always_below = variable.kind.startswith(SMOOTH) or TIME in domain_of(variable.sort)
    return plain(name), always_below


@lru_cache(maxsize=4096)
def own_name(source: str) -> Box:
    """A name as one unit. One that would read as a number or a formula is quoted."""
    box = parse(source)
    first = edge(box, 0)
    first = first.base if isinstance(first, Script) else first
    if isinstance(first, Symbol) and (first.text[0].isdigit() or first.role != "letter"):
        return Words(f"“{source}”")
    if judged(box).level == Level.ATOM and plain(box).strip():
        return box
    if isinstance(box, Row) and source.isidentifier():
        return Words(source)
    return fenced(box, "⟨⟩")


def choose(variable: Variable, taken: Iterable[Key], bound: bool = False) -> Box:
    avoid = set(taken)
    return next(name for name in _candidates(variable, bound) if key(variable, name) not in avoid)


def _candidates(variable: Variable, bound: bool) -> Iterator[Box]:
    sort = value_sort(variable.sort)
    letters = _LETTERS.get(str(sort), "ijlm") if is_index(sort) else "fgh"
    # Indices that the language made up itself have no LaTeX, and take their set's letter.
    nameless = not variable.latex and (bound or variable.name.startswith("_"))
    name = own_name(letters[0] if nameless else variable.latex or variable.name)
    yield name
    if is_index(variable.sort) and plain(name) in letters:
        yield from (SYMBOLS[letter] for letter in letters)
    if not bound:
        yield own_name(variable.name)
    used = name.primes if isinstance(name, Script) else 0
    yield from (primed(name, n) for n in range(1, _MOST_PRIMES + 1 - used))
    for n in count(1):
        yield Script(name, above=fenced(row(Symbol(str(n), str(n)))))
