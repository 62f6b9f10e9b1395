"""Any node that is not arithmetic becomes an atom: a closed head applied to its free indices."""

from __future__ import annotations

from functools import cache
from itertools import islice, permutations
from typing import TYPE_CHECKING

from ..sorts import PROP, TIME, Variable, domain_of, is_index, value_sort
from ..terms import Term, alpha, fresh_copies, head_of, is_natural, lam, var, variable_of
from .atoms import Atom, head, term_of
from .polynomial import written

if TYPE_CHECKING:
    from .normal import Reader

_INDEXED = ("var", "defined", "matrix_power", "pinv", "pow", "derivative")
_MAX_ORDERS = 24


def atom(reader: Reader, term: Term) -> Atom:
    """The atom for a node, whatever the names of its indices and the order of its arithmetic."""
    if not term.args:
        return head(term), ()
    shape, indices, direct = _abstracted(_tidied(reader, term))
    number, order = _canonical(type(reader), shape, direct)  # type: ignore[arg-type]
    return number, tuple(reader.index(indices[place]) for place in order)


def _tidied(reader: Reader, term: Term) -> Term:
    """The node with each argument in normal form."""
    return Term(term.op, tuple(_argument(reader, arg) for arg in term.args), term.data)


def _argument(reader: Reader, arg: Term) -> Term:
    tidy, needs = _tidy(type(reader), arg)  # type: ignore[arg-type]
    reader.needs += needs
    return tidy


@cache
def _tidy(reading: type[Reader], arg: Term) -> tuple[Term, tuple[Term, ...]]:
    # A family of times may be applied to a negative one, so nothing is assumed of those.
    of_times = any(value_sort(sort) == TIME for sort in domain_of(arg.sort))
    if of_times or value_sort(arg.sort) == PROP or head_of(arg):
        return arg, ()
    reader = reading(arg)
    indices = reader.fresh(*arg.data) if arg.op == "lam" else []
    body = arg(*indices) if indices else arg
    tidy = term_of(reader.index(body)) if is_index(body.sort) else written(reader.poly(body))
    return lam(map(variable_of, indices), tidy), reader.closed_needs(arg)


@cache
def _abstracted(term: Term) -> tuple[Term, tuple[Term, ...], int]:
    """A closed family, the indices at which it is the term, and how many are direct arguments."""
    places = [n for n, x in enumerate(term.args) if term.op in _INDEXED and is_index(x.sort)]
    found = [term.args[n] for n in places]

    def parameter(place: int) -> Variable:
        (name,) = fresh_copies([Variable(f"#{place}", found[place].sort)], names)
        return name

    def walk(node: Term, bound: frozenset[Variable], whole: bool) -> Term:
        movable = node.sort != TIME or node.op == "var" or (whole and is_natural(node))
        if is_index(node.sort) and movable and node.free.isdisjoint(bound):
            if node not in found[len(places) :]:
                found.append(node)
            return var(parameter(found.index(node, len(places))))
        inner = bound.union(node.data) if node.op == "lam" else bound
        args = tuple(walk(arg, inner, node.op in _INDEXED) for arg in node.args)
        return Term(node.op, args, node.data)

    names = _variables(term)
    args = [
        var(parameter(places.index(n))) if n in places else walk(arg, frozenset(), False)
        for n, arg in enumerate(term.args)
    ]
    family = lam(map(parameter, range(len(found))), Term(term.op, tuple(args), term.data))
    return alpha(family), tuple(found), len(places)


@cache
def _variables(term: Term) -> frozenset[Variable]:
    """Every variable in a term, free or bound."""
    own = term.data if term.op == "lam" else term.free
    return frozenset(own).union(*map(_variables, term.args))


@cache
def _canonical(reader: type[Reader], shape: Term, direct: int) -> tuple[int, tuple[int, ...]]:
    """The head for a closed family, under the order of its indices that gives the least one.

    Its arguments are in normal form already: tidying them again only sorts and renames.
    """
    if shape.op != "lam":
        return head(alpha(_tidied(reader(shape), shape))), ()
    options = []
    for rest in islice(permutations(range(direct, len(shape.data))), _MAX_ORDERS):
        order = (*range(direct), *rest)
        names = fresh_copies((Variable("_", shape.data[n].sort) for n in order), shape.free)
        body = alpha(shape(*(var(names[order.index(n)]) for n in range(len(order)))))
        options.append((head(alpha(lam(names, _tidied(reader(body), body)))), order))
    return min(options)
