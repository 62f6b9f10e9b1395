"""Conditional lemmas, applied from the goal: what is left to prove is their conditions.

One about any family, such as "V ≤ v if Tv ≤ v", applies once the goal is solved for that family.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cache

from ..kernel import KernelError
from ..kernel.atoms import Atom, term_of
from ..kernel.normal import normal
from ..kernel.polynomial import Poly, add, scale, summed, written
from ..kernel.rules import difference
from ..sorts import ClaimError, Variable
from ..terms import Term, head_of, lam, substitute
from .clauses import Clause, heads_in
from .context import Context
from .relevance import conditions, distance, vocabulary
from .triggers import Match, completed, joined, kind_of, made, opened_head, triggers


@dataclass(frozen=True)
class Application:
    """An instance of a lemma that is the goal when multiplied by `factor`."""

    fact: Clause
    factor: Fraction
    conditions: list[Term]  # Its premises that are more than standing hypotheses.


def applications(context: Context, goal: Term) -> Iterator[Application]:
    """Lemmas that fit as they stand come first. Of the others, one for each atom is enough."""
    poly = normal(difference(goal))[0]
    known = vocabulary([goal, *(clause.literal for clause in context.known)])
    atoms = _lone_atoms(poly)
    candidates = [
        (clause, atom)
        for atom in atoms
        for clause in context.session.lemmas(atom[0])
        if clause.literal.op == goal.op
        if not clause.reason.routine and clause.reason not in context.session.unproved
        if conditions(clause) and distance(clause, known) == 0
    ]
    seen: set[object] = set()
    for clause, atom in sorted(candidates, key=lambda pair: _unknown(pair[0]) is not None):
        for fact in _instances(clause, atom, poly, context.variables | goal.free):
            factor = poly[((atom,),)] / fact.poly.get(((atom,),), 1)
            signed = factor > 0 or fact.literal.op == "eq"
            name = atom if _unknown(clause) is not None else fact
            if signed and name not in seen and scale(fact.poly, factor) == poly:
                seen.add(name)
                pairs = zip(clause.premises, fact.premises, strict=True)
                yield Application(fact, factor, [x for y, x in pairs if y in conditions(clause)])


def _lone_atoms(poly: Poly) -> list[Atom]:
    """The monomials that are one atom under no sum, those with the least weight first."""
    blocks = (m[0] for m in sorted(poly, key=poly.__getitem__) if len(m) == 1)
    return [block[0] for block in blocks if len(block) == 1 and not summed(block)]


@cache
def _unknown(clause: Clause) -> Term | None:
    """The side of a relation that is one entry of a family which no other atom fixes."""
    for side, other in (clause.literal.args, clause.literal.args[::-1]):
        if side.op == "var" and side.data in clause.families and side.data not in other.free:
            return side if len(clause.poly) == 2 else None
    return None


def _instances(
    clause: Clause, atom: Atom, poly: Poly, variables: frozenset[Variable]
) -> Iterator[Clause]:
    alone = _lone_atoms(clause.poly)
    for own in (x for x in alone if x[0] in triggers(clause) and kind_of(x[0]) == kind_of(atom[0])):
        try:
            if (match := Match(clause.families).heads(own[0], atom[0])) is not None:
                _place(match, clause, own, atom, poly)
                rest = [n for n in triggers(clause) if n != own[0]]
                for whole in joined(match, rest, heads_in(poly)):
                    yield from made(clause, completed(whole, heads_in(poly), variables))
        except (KernelError, ClaimError):
            continue


def _place(match: Match, clause: Clause, own: Atom, atom: Atom, poly: Poly) -> None:
    """Move a match to the goal's own indices, and give the unknown family the rest of the goal."""
    actual = list(map(term_of, atom[1]))
    here = dict(zip(opened_head(atom[0])[1], actual, strict=True))
    match.values = {v: substitute(value, here) for v, value in match.values.items()}
    elsewhere = frozenset().union(*(value.free for value in match.values.values()))
    pairs = zip(map(head_of, map(term_of, own[1])), actual, strict=False)
    match.values.update({v: index for v, index in pairs if v in clause.schematic and v})
    if (entry := _unknown(clause)) is not None:
        bound = [v for x in entry.args if (v := head_of(match.values.get(x.data, x)))]
        if len(set(bound) - elsewhere) == len(entry.args):
            weight = poly[((atom,),)]
            rest = scale(add(poly, {((atom,),): -weight}), -1 / weight)
            match.values[entry.data] = lam(bound, written(rest))
