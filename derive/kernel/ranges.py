"""The ranges of sums over time, which are factors [i < j] and [i = j], in one standard form."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..sorts import TIME
from .atoms import Atom, Index, comparison, form, inside, natural, rename, term_of, time
from .polynomial import Poly, multiply

if TYPE_CHECKING:
    from .normal import Reader

BELOW, EQUAL = comparison("lt", TIME), comparison("eq", TIME)


def gap(early: Index, late: Index, least: int = 0) -> Index:
    """By how much one time is more than `least` after another."""
    return time(*form((late, 1), (early, -1), constant=-least))


def is_natural(index: Index) -> bool:
    return natural(*form((index, 1)))


def margins(atom: Atom) -> list[Index]:
    """The times that are at least 0 exactly if a comparison holds."""
    if atom[0] == BELOW:
        return [gap(atom[1][0], atom[1][1], least=1)]
    return [gap(*atom[1]), gap(*atom[1][::-1])] if atom[0] == EQUAL else []


def follows(atom: Atom, known: list[Index]) -> bool | None:
    """Whether a comparison holds where some times are at least 0, if they plainly settle it."""
    own = margins(atom)
    if any(is_natural(gap(x, time(*form((y, -1))), 1)) for x in known for y in own):
        return False
    return all(any(is_natural(gap(x, y)) for x in known) for y in own) or None


def simplified(reader: Reader, variables: list[Index], atoms: list[Atom]) -> Poly | None:
    """A sum of a product of atoms with a simpler range, if there is one."""

    def total(over: list[Index], factors: list[Atom], *more: Poly) -> Poly:
        return reader.total(over, multiply(*more, *(reader.poly(term_of(x)) for x in factors)))

    for n, atom in enumerate(atoms):
        if margins(atom):
            rest = atoms[:n] + atoms[n + 1 :]
            if (holds := follows(atom, [x for other in rest for x in margins(other)])) is not None:
                return total(variables, rest) if holds else {}
            for low, high in (atom[1], atom[1][::-1]) if atom[0] == EQUAL else ():
                if high[0] and not high[1] and high not in inside(low):  # Compare with its value.
                    moved = [rename(x, {high: low}) if margins(x) else x for x in rest]
                    if moved != rest:
                        return total(variables, [atom, *moved])
                for m in (m for m, w in form((low, 1))[1].items() if m in variables and w == 1):
                    others = gap(m, low)  # Σ_m [i + m = j] f(i + m) is [i ≤ j] f(j).
                    moved = [rename(x, {m: gap(others, high)}) for x in rest]
                    left = {others, high}.union(*map(inside, (*moved, others, high)))
                    if m not in left and all(map(is_natural, left)):
                        bound = reader.indicator(term_of(others) <= term_of(high))
                        return total([v for v in variables if v != m], moved, bound)
    for atom in (atom for atom in atoms if atom[0] == BELOW):
        low, j = atom[1]
        if j in variables and j not in inside(low):  # Σ_j [i < j] f(j) is Σ_j f(i + 1 + j).
            later = {j: time(*form((low, 1), (j, 1), constant=1))}
            return total(variables, [rename(x, later) for x in atoms])
    return None
