"""When a sum over time converges absolutely, so that it may be rearranged like a finite one.

Each monomial must be a geometric decay times factors that grow at most like a polynomial.
"""

from __future__ import annotations

from ..sorts import REAL, TIME, Variable
from ..standing import conditions
from ..terms import Term, forall, in_order, lam, var
from .atoms import (
    DELTAS,
    HEADS,
    Atom,
    Index,
    KernelError,
    comparison,
    form,
    inside,
    sort_of,
    term_of,
)
from .polynomial import Poly, indices_in, opened, product_of


def limited(times: set[Index], atoms: list[Atom], known: set[Index]) -> set[Index]:
    """The times that some [i < j] or [i = j] keeps below the known ones and the free ones."""
    pairs = [atom[1] for atom in atoms if atom[0] == comparison("lt", TIME)]
    pairs += [atom[1][::way] for atom in atoms if atom[0] in DELTAS for way in (1, -1)]
    while True:
        found = set(known)
        for low, high in pairs:
            leaves = form((high, 1))[1]
            if all((x in known or x not in times) and times.isdisjoint(inside(x)) for x in leaves):
                found |= times.intersection(form((low, 1))[1])
        if found == known:
            return known
        known = found


def varies(atom: Atom, times: set[Index]) -> bool:
    """Whether an atom can take infinitely many values as these times run."""
    return any(sort_of(x) == TIME and not times.isdisjoint({x, *inside(x)}) for x in atom[1])


def is_fixed_power(atom: Atom, times: set[Index]) -> bool:
    """Whether an atom is an entry of one matrix's powers, whose exponent grows linearly in time."""
    term = term_of(atom)
    if term.op != "matrix_power" or any(term_of(t).data in term.args[0].free for t in times):
        return False
    return all(w > 0 and times.isdisjoint(inside(x)) for x, w in form((atom[1][0], 1))[1].items())


def convergence(step: Index, body: Poly, in_use: list[Index]) -> list[Term]:
    """Conditions under which the sum of the body over this time converges absolutely."""
    needs: list[Term] = []
    for monomial in body:
        inner, atoms = opened(tuple(b for b in monomial if step in indices_in(b)), in_use)
        times = {step, *(v for v in inner if sort_of(v) == TIME)}
        endless = times - limited(times, atoms, set())
        running = {term_of(v).data for v in times}
        ratios: dict[Index, list[Term]] = {}
        for atom in (atom for atom in atoms if varies(atom, endless)):
            term = term_of(atom)
            exponent = next(
                (t for t in endless if term.op == "pow" and term.args[1] is term_of(t)), None
            )
            if exponent and running.isdisjoint(term.args[0].free):
                ratios.setdefault(exponent, []).append(term.args[0])
            elif is_fixed_power(atom, times):
                needs += conditions("distribution", term.args[0])
            elif term.op != "indicator" and not (term.sort == TIME and atom[1][0] in times):
                bound = Variable("c", REAL).fresh(term.free)
                below = forall(in_order(running & term.free), abs(term) <= var(bound))
                needs.append(Term("exists", (lam((bound,), below),)))
        if limited(times, atoms, set(ratios)) != times:
            raise KernelError(
                f"no geometric decay in {HEADS[step[0]]} shows that a series converges"
            )
        for ratio in map(product_of, ratios.values()):
            needs += [ratio > -1, ratio < 1]
    return needs
