"""Polynomials in atoms under sums, with rational coefficients.

A monomial is a sorted tuple of blocks. A block is one atom, or the sum over some variables of
a product of atoms that those variables connect. Summed variables are numbered by where they
occur, so a sum's form does not depend on their names. Any numbering would be sound.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from fractions import Fraction
from functools import cache, reduce
from itertools import count

from ..sorts import TIME, Variable
from ..terms import Term, lam, lift
from .atoms import DELTAS, Atom, Index, KernelError, head, inside, rename, sort_of, spare, term_of

Block = tuple[Atom, ...]
Monomial = tuple[Block, ...]
Poly = dict[Monomial, Fraction]  # Never changed once built.

MAX_PRODUCT = 20_000  # Pairs of monomials in one multiplication.
MAX_DEGREE = 400  # Blocks in one monomial.


def constant(value: Fraction | int) -> Poly:
    return {(): Fraction(value)} if value else {}


def single(atom: Atom) -> Poly:
    return {((atom,),): Fraction(1)}


def collect(terms: Iterable[tuple[Monomial, Fraction]]) -> Poly:
    total: Poly = {}
    for monomial, weight in terms:
        total[monomial] = total[monomial] + weight if monomial in total else weight
    return {monomial: weight for monomial, weight in total.items() if weight}


def add(*polys: Poly) -> Poly:
    return collect(term for poly in polys for term in poly.items())


def scale(poly: Poly, factor: Fraction | int) -> Poly:
    return {monomial: weight * factor for monomial, weight in poly.items() if factor}


def multiply(*polys: Poly) -> Poly:
    return reduce(_times, polys) if polys else constant(1)


def _times(left: Poly, right: Poly) -> Poly:
    degree = max(map(len, left), default=0) + max(map(len, right), default=0)
    if len(left) * len(right) > MAX_PRODUCT or degree > MAX_DEGREE:
        raise KernelError("a product is too large to expand")
    pairs = ((m, n, u * v) for m, u in left.items() for n, v in right.items())
    return collect((tuple(sorted(m + n)), weight) for m, n, weight in pairs)


@cache
def indices_in(block: Block) -> frozenset[Index]:
    return frozenset().union(*map(inside, block))


@cache
def summed(block: Block) -> tuple[Index, ...]:
    return tuple(sorted(index for index in indices_in(block) if index[0] < 0))


def opened(monomial: Monomial, taken: Collection[Index] = ()) -> tuple[list[Index], list[Atom]]:
    """Pull all sums to the front: their variables, now spare ones, and the atoms under them."""
    avoid = set(taken).union(*map(indices_in, monomial))
    numbers, variables, atoms = count(), list[Index](), list[Atom]()
    for block in monomial:
        names = {}
        for index in summed(block):
            candidates = (spare(sort_of(index), number) for number in numbers)
            names[index] = next(name for name in candidates if name not in avoid)
        variables += names.values()
        atoms += [rename(atom, names) for atom in block] if names else block
    return variables, atoms


def closed(variables: Collection[Index], atoms: Iterable[Atom]) -> Monomial:
    """The sum over the variables of the product of the atoms."""
    groups: list[tuple[frozenset[Index], list[Atom]]] = []
    blocks: list[Block] = []
    for atom in atoms:
        shared, members = inside(atom).intersection(variables), [atom]
        for group in [group for group in groups if group[0] & shared]:
            groups.remove(group)
            shared, members = shared | group[0], members + group[1]
        groups.append((shared, members))
    for unused in set(variables).difference(*(shared for shared, _ in groups)):
        if sort_of(unused) == TIME:
            raise KernelError("a series of equal terms diverges")
        blocks.append(((head(Term("size", (), sort_of(unused))), ()),))
    blocks += [_numbered(shared, tuple(sorted(members))) for shared, members in groups]
    return tuple(sorted(blocks))


@cache
def _numbered(variables: frozenset[Index], atoms: Block) -> Block:
    """Number the variables by refining colours until no two look alike."""
    if not variables:
        return atoms
    colour = {v: (-spare(sort_of(v), 0)[0], 0) for v in sorted(variables)}
    while len(set(colour.values())) < len(colour):
        seen = [(atom, rename(atom, colour)) for atom in atoms]
        look = {
            v: (own, sorted((look, _places(v, atom)) for atom, look in seen if v in inside(atom)))
            for v, own in colour.items()
        }
        ranks = sorted(look.values())
        refined = {v: (own[0], ranks.index(look[v])) for v, own in colour.items()}
        if len(set(refined.values())) == len(set(colour.values())):  # Symmetric: single one out.
            tied = [v for v in refined if ranks.count(look[v]) > 1]
            chosen = min(tied, key=refined.__getitem__)
            refined[chosen] = refined[chosen][0], refined[chosen][1] + 1
        colour = refined
    return tuple(sorted(rename(atom, colour) for atom in atoms))


def _places(variable: Index, atom: Atom) -> list[int]:
    places = (n for n, x in enumerate(atom[1]) if x == variable or variable in inside(x))
    return [] if atom[0] in DELTAS else list(places)


def sum_over(variables: Iterable[Variable], body: Term) -> Term:
    for v in reversed(list(variables)):
        over = lam((v,), body)
        body = Term("series", (over, lift(0))) if v.sort == TIME else Term("sum", (over,))
    return body


def product_of(factors: list[Term]) -> Term:
    return reduce(Term.__mul__, factors) if factors else lift(1)


def _written_blocks(monomial: Monomial) -> Iterator[Term]:
    for block in monomial:
        variables, atoms = opened((block,))
        yield sum_over([term_of(v).data for v in variables], product_of(list(map(term_of, atoms))))


def written(poly: Poly) -> Term:
    """A term with this normal form."""
    parts = [
        product_of([lift(weight)] * (weight != 1) + list(_written_blocks(monomial)))
        for monomial, weight in sorted(poly.items())
    ]
    return reduce(Term.__add__, parts) if parts else lift(0)
