"""Equal arguments give equal atoms."""

from __future__ import annotations

from functools import cache, partial
from itertools import islice, product

from ..kernel import Step
from ..kernel.atoms import HEADS
from ..sorts import TIME, Variable, is_index, value_sort
from ..terms import Term, alpha, forall, fresh_copies, head_of, lam, substitute, var
from . import steps
from .clauses import Clause, Reason
from .triggers import opened_head

_EQUAL = Reason("equal arguments", cost=0.5, patience=50)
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
            pairs = zip(one.args, partner.args, strict=False)
            differing = [(x, y) for x, y in pairs if alpha(x) is not alpha(y)]
            if len(one.args) == len(partner.args) and all(
                _may_equal(x, y, constrained) for x, y in differing
            ):
                premises = tuple(_equation(x, y) for x, y in differing)
                proof = cache(partial(_congruence, one, partner))
                found.append(Clause(Term("eq", (one, partner)), premises, names, _EQUAL, proof))
    return found


def _may_equal(x: Term, y: Term, constrained: frozenset[Variable]) -> bool:
    timed = x.op == "lam" and any(value_sort(v.sort) == TIME for v in x.data)
    if x.sort != y.sort or is_index(x.sort) or timed or str(value_sort(x.sort)) == "statements":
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
