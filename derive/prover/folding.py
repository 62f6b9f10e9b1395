"""From a polynomial back to a term that people read, in the author's own words where it can."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from functools import cache, cached_property
from itertools import product

from ..claim import Claim
from ..definitions import P_pi
from ..kernel import KernelError
from ..kernel.atoms import HEADS, Atom, term_of
from ..kernel.normal import normal
from ..kernel.polynomial import Monomial, opened
from ..notation import log
from ..sorts import REAL, ClaimError, Variable, is_index
from ..symbols import P, pi
from ..terms import Term, alpha, head_of, lam, subterms, var
from .nesting import Product, factored, length, multiplied, nested, relettered, total
from .parameters import Parameters
from .ratios import Ratio
from .rows import Row
from .steps import gap

Vector = dict[Monomial, Ratio]  # A polynomial whose coefficients may hold parameters, such as γ.

_ARITHMETIC = ("add", "sub", "neg", "mul", "div")
_WRITTEN_AS = {"max": ("max", "min"), "pinv": ("pinv", "inverse"), "sqrt": ("sqrt", "pow")}


def added(first: Vector, second: Vector, sign: int = 1) -> Vector:
    found = dict(first)
    for monomial, value in second.items():
        signed = value if sign > 0 else -value
        found[monomial] = found[monomial] + signed if monomial in found else signed
    return {monomial: value for monomial, value in found.items() if value}


class Folder:
    """Writes the lines of one chain. It knows how the statement and the rows' facts are written."""

    def __init__(
        self, parameters: Parameters, statement: Term, rows: Iterable[Row], claim: Claim
    ) -> None:
        self.parameters, self.statement, self.rows = parameters, statement, list(rows)
        self.claim = claim
        self._heads: dict[int, Term] = {}

    def vector(self, term: Term) -> Vector:
        return self.parameters.evaluated(normal(term)[0], 2)

    def change(self, row: Row, weight: Ratio) -> Vector:
        return {m: weight * x for m, x in self.parameters.evaluated(row.poly, 2).items()}

    def tidied(self, side: Term) -> Term:
        """One side of the statement: as it is, unless the search has multiplied it out."""
        if _is_raw(side) and side not in subterms(self.claim.statement):
            return self.term(self.vector(side))
        return side

    def term(self, vector: Vector) -> Term:
        return relettered(self._covered(vector))

    def _covered(self, vector: Vector) -> Term:
        """Known pieces where they fit exactly and are shorter, and the rest factored."""
        parts, rest = [], dict(vector)
        for piece, own in self._pieces:
            if own.keys() <= rest.keys():
                ratio, *others = (rest[monomial] / value for monomial, value in own.items())
                if not any(other - ratio for other in others):
                    number, factors = self._coefficient(ratio)
                    parts.append(multiplied(number, [*factors, piece]))
                    rest = {m: value for m, value in rest.items() if m not in own}
        known = total([*parts, *self._factored(rest)])
        if len(parts) < 2 and not (parts and rest):
            return known
        anew = total(self._factored(vector))
        return anew if length(anew) < 0.8 * length(known) else known

    @cached_property
    def _pieces(self) -> list[tuple[Term, Vector]]:
        """Terms as written that a line may hold, those with most monomials first."""
        stated = [x for side in self.statement.args for x in _operands(side) if not _is_raw(x)]
        found = []
        for piece in dict.fromkeys([*stated, *(x for row in self.rows for x in self._sides(row))]):
            with suppress(KernelError):
                own = self.vector(piece)
                if own.keys() - {()} and piece.op != "neg":
                    found.append((piece, own))
        return sorted(found, key=lambda pair: (-len(pair[1]), length(pair[0])))

    def _sides(self, row: Row) -> Iterator[Term]:
        """Each side of a row's main fact, times the rest of the row."""
        if row.facts and not row.squares:
            main, *others = (one.at(one.fact.literal) for one in row.facts)
            summed = [term_of(v).data for v in row.summed]
            rest = [*map(self._atom, row.atoms), *map(gap, others)]
            for side in main.args:
                if side.sort == REAL and not _is_atom(side) and not _is_raw(side):
                    yield multiplied(Fraction(1), nested(summed, [*rest, side]))

    def _coefficient(self, ratio: Ratio) -> tuple[Fraction, list[Term]]:
        """A number, and factors such as γ and 1/(1 − γ)."""
        leading, powers = ratio.factors()
        number, factors = Fraction(int(leading.p), int(leading.q)), []
        for polynomial, power in powers:
            weights = normal(self.parameters.term(polynomial))[0]
            sign = -1 if weights[min(weights)] < 0 else 1
            term = total([self._monomial(sign * weights[m], m) for m in sorted(weights)])
            number *= sign ** abs(int(power))
            factors += [term if power > 0 else 1 / term] * abs(int(power))
        return number, factors

    def _monomial(self, number: Fraction, monomial: Monomial) -> Term:
        return multiplied(number, [term_of(atom) for (atom,) in monomial])

    def _factored(self, vector: Vector) -> list[Term]:
        return self._summands({m: self._coefficient(value) for m, value in vector.items()})

    def _summands(self, scaled: Mapping[Monomial, tuple[Fraction, list[Term]]]) -> list[Term]:
        """A sum that occurs more than once stays whole, as a factor."""
        counts, parts = Counter(block for monomial in scaled for block in monomial), []
        for monomial, (number, scalars) in scaled.items():
            whole = [x for b in monomial if counts[b] > 1 for x in nested(*self._opened((b,)))]
            summed, others = self._opened(tuple(b for b in monomial if counts[b] == 1))
            factors = [*scalars, *whole, *others]
            number *= (-1) ** sum(x.op == "neg" for x in factors)
            positive = tuple(x.args[0] if x.op == "neg" else x for x in factors)
            parts.append(Product(number, summed, positive))
        return factored(parts)

    def _opened(self, monomial: Monomial) -> tuple[tuple[Variable, ...], list[Term]]:
        summed, atoms = opened(monomial)
        return tuple(term_of(v).data for v in summed), _scores(list(map(self._atom, atoms)))

    def _atom(self, atom: Atom) -> Term:
        number, indices = atom
        if number not in self._heads:
            family = self._heads[number] = HEADS[number]
            with suppress(KernelError, ClaimError):
                self._heads[number] = self._as_written(number) or self._refolded(family)
        places = [self._atom(x) if x[0] > 0 else term_of(x) for x in indices]
        return self._heads[number](*places) if places else self._heads[number]

    @cached_property
    def _nodes(self) -> list[Term]:
        literals = [
            self.claim.statement,
            self.statement,
            *(one.fact.literal for row in self.rows for one in row.facts),
        ]
        return list(dict.fromkeys(node for term in literals for node in subterms(term)))

    def _as_written(self, number: int) -> Term | None:
        """An atom's head as the statement or a fact has it, such as max_a [r + γ Σ P V]."""
        body = HEADS[number].args[0] if HEADS[number].op == "lam" else HEADS[number]
        for node in self._nodes if body.op != "var" else ():
            if (
                node.op in _WRITTEN_AS.get(body.op, (body.op,))
                and node.data == body.data
                and not _is_raw(node)
            ):
                (monomial, weight), *others = normal(node)[0].items() or [((), 0)]
                atoms = [atom for block in monomial for atom in block]
                if not others and abs(weight) == 1 and [atom[0] for atom in atoms] == [number]:
                    names = [head_of(term_of(x)) if x[0] > 0 else None for x in atoms[0][1]]
                    bound = [name for name in dict.fromkeys(names) if name]
                    if len(bound) == len(names) and node.free - set(bound) == HEADS[number].free:
                        return lam(bound, node if weight > 0 else -node)
        return None

    def _refolded(self, family: Term) -> Term:
        """A head with its arguments, which are in normal form, factored again."""
        bound, body = (family.data, family.args[0]) if family.op == "lam" else ((), family)
        return lam(bound, Term(body.op, tuple(map(self._argument, body.args)), body.data))

    def _argument(self, term: Term) -> Term:
        bound, body = (term.data, term.args[0]) if term.op == "lam" else ((), term)
        if (
            body.sort != REAL
            or body.op in ("var", "num")
            or not all(is_index(v.sort) for v in bound)
        ):
            return term
        weights = normal(body)[0]
        for chain in self._chains(bound) if term.sort == _chain(pi, P).sort else ():
            if normal(chain)[0] == weights:
                return lam(bound, chain)
        short = total(self._summands({m: (weight, []) for m, weight in weights.items()}))
        return lam(bound, short) if normal(short)[0] == weights else term

    def _chains(self, bound: tuple[Variable, ...]) -> Iterator[Term]:
        """P_π, for each policy and each transition kernel that is mentioned."""
        families = list(
            {alpha(x): x for x in self._nodes if x.op == "lam" and not _is_raw(x)}.values()
        )
        policies, kernels = ([x for x in (y, *families) if x.sort == y.sort][:6] for y in (pi, P))
        return (_chain(*pair)(*map(var, bound)) for pair in product(policies, kernels))


@cache
def _chain(policy: Term, kernel: Term) -> Term:
    pair = [Variable("_chain", P.data[0].sort, tag=n) for n in range(2)]
    step = P_pi[pi](*map(var, pair)).where({pi: policy, P: kernel})
    return lam(pair, step)


@cache
def _is_raw(term: Term) -> bool:
    """Whether a term, or a part of it, is a normal form that was written out."""
    if term.op == "lam" and any(v.name in ("%", "_") for v in term.data):
        return term.args[0].op != "var"
    repeats = term.op == "mul" and (
        term.args[1] in term.args[0].args[1:] or term.args[0] is term.args[1]
    )
    reciprocal = term.op == "mul" and term.args[1].op == "div" and term.args[1].args[0].data == 1
    return repeats or reciprocal or any(map(_is_raw, term.args))


def _scores(factors: list[Term]) -> list[Term]:
    """With ∇f and 1/f as ∇ log f."""
    for n, factor in enumerate(factors):
        if factor.op == "derivative" and (below := 1 / factor.args[0](factor.args[1])) in factors:
            factors[n] = Term("derivative", (log(factor.args[0]), *factor.args[1:]))
            factors.remove(below)
            return _scores(factors)
    return factors


def _is_atom(term: Term) -> bool:
    return term.op in ("var", "num") or (term.op == "defined" and not term.data.inline)


def _operands(term: Term) -> Iterator[Term]:
    """A term, and those that arithmetic builds it from."""
    yield term
    for arg in term.args if term.op in _ARITHMETIC else ():
        yield from _operands(arg)
