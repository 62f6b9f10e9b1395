"""Rows: products of facts and atoms under a sum. A certificate is a weighted sum of them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property

from ..kernel import KernelError, Step
from ..kernel.atoms import Atom, Index, term_of
from ..kernel.normal import Reader, normal
from ..kernel.polynomial import Block, Poly, multiply, product_of, written
from ..kernel.rules import Row as KernelRow
from ..kernel.rules import difference
from ..terms import Term, forall, lift, substitute, var
from . import steps
from .clauses import Clause, Reason
from .context import Context
from .ratios import Ratio

_READER = Reader(lift(0))


@dataclass(frozen=True)
class Instance:
    """A fact at some indices, given in the order of its schematic variables."""

    fact: Clause
    indices: tuple[Index, ...]

    def at(self, term: Term) -> Term:
        return substitute(term, self.values())

    def values(self) -> dict:
        return dict(zip(self.fact.schematic, map(term_of, self.indices), strict=True))


@cache
def _poly(instance: Instance) -> Poly:
    return normal(difference(instance.at(instance.fact.literal)))[0]


@dataclass(frozen=True)
class Row:
    """Σ over `summed` of the facts' differences, times the squares and the other atoms."""

    summed: tuple[Index, ...]
    facts: tuple[Instance, ...]
    atoms: tuple[Atom, ...] = ()
    squares: tuple[Block, ...] = ()

    @cached_property
    def poly(self) -> Poly:
        rest = tuple(sorted([*((atom,) for atom in self.atoms), *self.squares, *self.squares]))
        body = multiply({rest: Fraction(1)}, *map(_poly, self.facts))
        return _READER.total(self.summed, body) if self.summed else body

    @property
    def vanishes(self) -> bool:
        return any(one.fact.literal.op == "eq" for one in self.facts)

    @property
    def strict(self) -> bool:
        finite = all(term_of(v).sort != lift(0).sort for v in self.summed)
        return finite and not self.squares and all(x.fact.literal.op == "lt" for x in self.facts)

    @property
    def reasons(self) -> list[Reason]:
        return [one.fact.reason for one in self.facts]


def holds(context: Context, fact: Clause, effort: int) -> bool:
    """Whether a fact's premises hold at all of its indices."""
    return all(context.solve(_closed(fact, need), effort) for need in fact.premises)


def _closed(fact: Clause, premise: Term) -> Term:
    return forall([v for v in fact.schematic if v in premise.free], premise)


def settled(context: Context, fact: Clause, effort: int) -> Step:
    """A proof of a fact at all of its indices, from the context alone."""
    proof = context.usable.get(fact)
    if proof is None:
        proof = fact.proof()
        for premise in (p for p in fact.premises if _closed(fact, p) is not p):
            general = context.solve(_closed(fact, premise), effort)
            if general is None:
                raise KernelError(f"could not show that {premise}")
            proof = steps.cut(
                proof, steps.specialise(general, map(var, _closed(fact, premise).args[0].data))
            )
        proof = context.usable[fact] = context.settle(proof, effort)
    return proof


def _proved(context: Context, one: Instance, effort: int) -> Step:
    if one.fact in context.usable or holds(context, one.fact, effort):
        return steps.instantiate(settled(context, one.fact, effort), one.values())
    return context.settle(steps.instantiate(one.fact.proof(), one.values()), effort)


def certified(
    context: Context, row: Row, weight: Ratio, effort: int
) -> tuple[KernelRow, list[Step]]:
    """A weighted row as the kernel takes it, and the units that its weight needs."""
    parameters, summed = context.parameters, tuple(term_of(v).data for v in row.summed)
    scaled = parameters.quotient(weight) if row.vanishes else parameters.positive(weight)
    if scaled is None:
        raise KernelError("a weight has no known sign")
    premises = [_proved(context, one, effort) for one in row.facts]
    premises += [steps.square(written({(block,): Fraction(1)})) for block in row.squares]
    premises += scaled[1] if len(scaled) == 3 else []
    return (summed, tuple(premises), product_of([scaled[0], *map(term_of, row.atoms)])), scaled[-1]


def parameter_units(context: Context, polys: Iterable[Poly]) -> list[Step]:
    """Proofs that the parameters' denominators in these polynomials are not 0."""
    parameters = context.parameters
    blocks = dict.fromkeys(b for poly in polys for m in poly for b in parameters.split(m)[1])
    return [parameters.units[block] for block in blocks if block in parameters.units]
