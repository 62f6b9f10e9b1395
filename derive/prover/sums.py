"""Ways to rearrange a sum over time, as rows: shifting it by one step, and splitting it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache

from ..kernel import KernelError, axioms
from ..kernel.atoms import Atom, Index, inside, sort_of, term_of
from ..kernel.polynomial import Block, Monomial, opened, product_of, sum_over
from ..kernel.ranges import BELOW
from ..notation import Eq, Indicator
from ..sorts import TIME, Variable
from ..terms import Term, lam, lift, var
from . import steps
from .clauses import Clause, Reason, proved_clause
from .rows import Instance, Row

_SHIFT = Reason("splitting off the first term")
_SPLIT = Reason("splitting the sum")


def shifts(monomial: Monomial, taken: Sequence[Index]) -> Iterator[Row]:
    """Each sum is its first term plus the rest. With one more term at its end, it telescopes."""
    for n, block in enumerate(monomial):
        variables, atoms = opened(monomial[:n] + monomial[n + 1 :], taken)
        for fact in _shifted(block):
            yield Row(tuple(variables), (Instance(fact, ()),), tuple(atoms))


@cache
def _shifted(block: Block) -> list[Clause]:
    variables, atoms = opened((block,))
    found = []
    for step in (v for v in variables if sort_of(v) == TIME):
        others = [term_of(v).data for v in variables if v != step]
        longer = [_one_longer(atom, step) for atom in atoms]
        for body in dict.fromkeys(map(product_of, (longer, list(map(term_of, atoms))))):
            try:
                f = lam((term_of(step).data,), sum_over(others, body))
                found.append(proved_clause(steps.step("shift", f, lift(0)), _SHIFT))
            except KernelError:
                continue
    return found


def _one_longer(atom: Atom, step: Index) -> Term:
    if atom[0] == BELOW and step in (atom[1][0], *inside(atom[1][0])):
        return Indicator(term_of(atom[1][0]) <= term_of(atom[1][1]))
    return term_of(atom)


def splits(monomial: Monomial, taken: Sequence[Index], at: Sequence[Index]) -> Iterator[Row]:
    """Each sum is its terms up to some time, plus those after it."""
    variables, atoms = opened(monomial, taken)
    times = [v for v in variables if sort_of(v) == TIME]
    for n, step in enumerate(times):
        for other in (*at, *times[:n]):
            yield Row(tuple(variables), (Instance(_order(), (step, other)),), tuple(atoms))


@cache
def _order() -> Clause:
    """[i ≤ j] + [j < i] = 1."""
    i, j = (var(Variable(name, TIME)) for name in ("?i", "?j"))
    goal, proofs = Eq(Indicator(i <= j) + Indicator(j < i), 1), []
    for true, false in ((i <= j, j < i), (j < i, i <= j)):
        known = steps.step("assume", true)
        rules = ("indicator-true", true), ("indicator-false", false)
        values = (steps.axiom(name, {axioms.fact.data: x}) for name, x in rules)
        rows = [steps.product(steps.step("apply", rule, known)) for rule in values]
        proofs.append(steps.combine(goal, rows))
    return proved_clause(steps.step("cases", i <= j, *proofs), _SPLIT)
