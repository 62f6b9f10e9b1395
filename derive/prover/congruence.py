"""Equal arguments give equal atoms."""

from __future__ import annotations

from functools import cache, partial
from itertools import islice, product

from ..kernel import Step
from ..kernel.atoms import HEADS
from ..sorts import PROP, REAL, TIME, Function, Variable, fits, is_index, value_sort
from ..terms import (
    Term,
    alpha,
    forall,
    fresh_copies,
    head_of,
    in_order,
    lam,
    substitute,
    subterms,
    var,
)
from . import steps
from .clauses import Clause, Reason, proved_clause
from .triggers import opened_head

_EQUAL = Reason("equal arguments", cost=0.5, patience=50)
_FUNCTIONS = ("log", "exp", "sqrt", "abs", "div", "max", "relative_entropy")
_MAX_ALIGNMENTS = 4


@cache
def alike(first: int, second: int, constrained: frozenset[Variable]) -> list[Clause]:
    """That two atoms of one kind are equal if their arguments are, in each way to pair indices.

    Two plain variables can be equal only if a hypothesis is about one, as `constrained` tells.
    """
    (one, names), (_, others) = sorted(map(opened_head, (first, second)), key=lambda x: -len(x[1]))
    family = HEADS[second if one is opened_head(first)[0] else first]
    options = product(*([v for v in names if v.sort == w.sort] for w in others))
    found = []
    for choice in islice((x for x in options if len(set(x)) == len(x)), _MAX_ALIGNMENTS):
        other = family(*map(var, choice)) if choice else family
        for partner in (other, abs(-other.args[0])) if other.op == "abs" else (other,):
            found += by_arguments(one, partner, names, constrained)
    return found


def by_arguments(
    one: Term, other: Term, names: tuple[Variable, ...], constrained: frozenset[Variable]
) -> list[Clause]:
    """That two nodes are equal if their arguments are, unless that is plainly out of reach."""
    if (one.op, one.data, len(one.args)) != (other.op, other.data, len(other.args)):
        return []
    pairs = zip(one.args, other.args, strict=True)
    differing = [(x, y) for x, y in pairs if alpha(x) is not alpha(y)]
    if not all(_may_equal(x, y, constrained) for x, y in differing):
        return []
    premises = tuple(_equation(x, y) for x, y in differing)
    proof = cache(partial(_congruence, one, other))
    return [Clause(Term("eq", (one, other)), premises, names, _EQUAL, proof)]


@cache
def unfolded(number: int) -> list[Clause]:
    """An atom such as log Z or max A, with one of the quantities inside it unfolded."""
    term, found = opened_head(number)[0], []
    for node in subterms(term) if term.op in _FUNCTIONS else ():
        bound = in_order(node.free - term.free)
        if node.op == "defined" and node.sort == REAL and all(v.sort != TIME for v in bound):
            sort = Function(tuple(v.sort for v in bound), REAL) if bound else REAL
            hole = var(Variable("hole", sort).fresh(term.free))
            frame = lam(hole.free, replaced(term, node, hole(*map(var, bound)) if bound else hole))
            proof = steps.step(
                "replace", steps.generalise(steps.step("unfold", node), bound), frame
            )
            reason = Reason(f"definition of {node.data.name}", cost=0.6)
            found.append(proved_clause(proof, reason))
    return found


def replaced(term: Term, old: Term, new: Term, inside: bool = True) -> Term:
    """The term with one of its parts replaced as it stands; under binders too, if `inside`."""
    if term is old or not term.args or (term.op == "lam" and not inside):
        return new if term is old else term
    return Term(term.op, tuple(replaced(x, old, new, inside) for x in term.args), term.data)


def _may_equal(x: Term, y: Term, constrained: frozenset[Variable]) -> bool:
    timed = x.op == "lam" and any(value_sort(v.sort) == TIME for v in x.data)
    if not fits(y.sort, x.sort) or is_index(x.sort) or timed or value_sort(x.sort) == PROP:
        return False
    return not (head_of(x) or head_of(y)) or not constrained.isdisjoint(x.free | y.free)


def _equation(x: Term, y: Term) -> Term:
    bound = fresh_copies(x.data, x.free | y.free) if x.op == "lam" else []
    sides = tuple(side(*map(var, bound)) if bound else side for side in (x, y))
    return forall(bound, Term("eq", sides))


def _congruence(one: Term, other: Term) -> Step:
    """Replace the arguments one at a time."""
    rows, args = [], list(one.args)
    for n, (x, y) in enumerate(zip(one.args, other.args, strict=True)):
        if alpha(x) is not alpha(y):
            hole = Variable("hole", x.sort).fresh(one.free | other.free)
            frame = lam((hole,), Term(one.op, (*args[:n], var(hole), *args[n + 1 :]), one.data))
            rows.append(steps.product(steps.step("replace", steps.assume(_equation(x, y)), frame)))
            args[n] = y
    return steps.combine(Term("eq", (one, other)), rows)


def solved_variable(fact: Clause) -> Variable | None:
    """The number or family that an equation gives outright, as in x = 0."""
    if fact.literal.op != "eq" or fact.premises or fact.families:
        return None
    left, right = fact.literal.args
    indices = tuple(map(head_of, left.args))
    whole = left.op == "var" and set(indices) == set(fact.schematic)
    plain = whole and len(set(indices)) == len(indices) and left.data not in right.free
    untimed = all(x.sort != TIME for x in (left, *left.args))
    return left.data if plain and untimed else None


@cache
def substituted(fact: Clause, number: int) -> Clause:
    """An atom with the value that an equation gives to one of its variables."""
    left, right = fact.literal.args
    term, names = opened_head(number)
    bound = [x.data for x in left.args]
    literal = Term("eq", (term, substitute(term, {left.data: lam(bound, right)})))

    def proof() -> Step:
        return steps.step("replace", steps.generalise(fact.proof(), bound), lam((left.data,), term))

    return Clause(literal, (), names, fact.reason, cache(proof))


@cache
def reindexed(fact: Clause, number: int) -> list[Clause]:
    """That an atom is the same at the two sides of an equation of indices, in each place."""
    term, names = opened_head(number)
    sides, found = fact.literal.args, []
    copies = fresh_copies(names, fact.literal.free.union(fact.schematic))
    for hole in (v for v in copies if v.sort == sides[0].sort and term.sort == REAL):
        frame = lam((hole,), HEADS[number](*map(var, copies)))
        proof = cache(lambda frame=frame: steps.step("replace", fact.proof(), frame))
        schematic = (*fact.schematic, *(v for v in copies if v != hole))
        literal = Term("eq", tuple(map(frame, sides)))
        found.append(Clause(literal, fact.premises, schematic, fact.reason, proof))
    return found
