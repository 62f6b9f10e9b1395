"""Numbers such as γ, of which only bounds are known, treated as coefficients.

The search solves for weights that are rational functions of these. It may divide by one only
where the bounds show that it is not 0, and they must show the sign of an inequality's weight.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import product
from math import comb
from random import Random
from typing import Any

from flint import fmpq, fmpq_mpoly_ctx, nmod

from ..kernel import Step, axioms
from ..kernel.atoms import inside, term_of
from ..kernel.normal import normal
from ..kernel.polynomial import Block, Monomial, Poly, product_of, summed, written
from ..sorts import TIME
from ..terms import Term, lift
from . import steps
from .clauses import Clause, is_pattern
from .ratios import Ratio

_PRIME = 2**61 - 1
_MAX_PARAMETERS = 12
_MAX_PRODUCTS = 400


@dataclass(frozen=True)
class Bound:
    """`proof()` shows that a parameter lies on one side of a value, as slope·(x − value) ≥ 0."""

    value: Fraction
    slope: Fraction
    strict: bool
    proof: Callable[[], Step]


def _is_scalar(block: Block) -> bool:
    if len(block) > 1 or summed(block):
        return False
    term = term_of(block[0])
    return term.op in ("var", "size") and not term.args and not any(map(is_pattern, term.free))


class Parameters:
    """The parameters of one context, with their values in three number systems."""

    def __init__(self, known: Iterable[Clause]) -> None:
        self.bounds: dict[Block, dict[bool, Bound]] = {}
        self.entangled: set[Block] = set()
        for clause in known:
            blocks = {block for monomial in clause.poly for block in monomial}
            if (
                blocks
                and not clause.premises
                and not clause.schematic
                and all(map(_is_scalar, blocks))
            ):
                self._read(clause, blocks)
        self.ring = fmpq_mpoly_ctx.get(("x", _MAX_PARAMETERS), "lex")
        self.order: list[Block] = []
        self.values: dict[Block, tuple[Any, float, Ratio] | None] = {}
        self.units: dict[Block, Step] = {}
        self._splits: dict[Monomial, tuple[Monomial, Monomial]] = {}
        self._signs: dict[str, tuple[int, bool, Step] | None] = {}

    @property
    def contradictory(self) -> bool:
        pairs = (sides for sides in self.bounds.values() if len(sides) == 2)
        return any(
            (x[True].value, x[True].strict or x[False].strict) > (x[False].value, False)
            for x in pairs
        )

    def _read(self, clause: Clause, blocks: set[Block]) -> None:
        (block, *others), poly = sorted(blocks), clause.poly
        if others or clause.literal.op == "eq" or set(poly) - {(), (block,)}:
            self.entangled |= blocks
        else:
            slope = poly[(block,)]
            self._note_least(block)
            self._note(
                block,
                Bound(-poly.get((), 0) / slope, slope, clause.literal.op == "lt", clause.proof),
            )

    def _note(self, block: Block, bound: Bound) -> None:
        sides, lower = self.bounds.setdefault(block, {}), bound.slope > 0
        sign = 1 if lower else -1
        old = sides.get(lower)
        if old is None or (sign * bound.value, bound.strict) > (sign * old.value, old.strict):
            sides[lower] = bound

    def split(self, monomial: Monomial) -> tuple[Monomial, Monomial]:
        """A monomial's other blocks, and its parameters."""
        if monomial not in self._splits:
            own = tuple(block for block in monomial if self.value(block))
            self._splits[monomial] = tuple(b for b in monomial if b not in own), own
        return self._splits[monomial]

    def value(self, block: Block) -> tuple[Any, float, Ratio] | None:
        """A parameter's value modulo a prime, as a float within its bounds, and as a symbol."""
        if block not in self.values:
            self.values[block] = None
            if len(block) == 1 and not summed(block):
                self.values[block] = (
                    self._variable(block) if _is_scalar(block) else self._reciprocal(block)
                )
        return self.values[block]

    def _note_least(self, block: Block) -> None:
        """A set has at least one element, and a time is at least 0."""
        term, one = term_of(block[0]), Fraction(1)
        if term.op == "size":
            proof = partial(steps.axiom, "nonempty", {}, {axioms.SET: term.data})
            self._note(block, Bound(one, one, False, proof))
        elif term.sort == TIME and term.data.name != "%":
            proof = partial(steps.axiom, "natural", {axioms.n.data: term})
            self._note(block, Bound(Fraction(0), one, False, proof))

    def _variable(self, block: Block) -> tuple[Any, float, Ratio] | None:
        self._note_least(block)
        sides = self.bounds.get(block)
        if not sides or block in self.entangled or len(self.order) == _MAX_PARAMETERS:
            return None
        low, high = (float(sides[x].value) if x in sides else None for x in (True, False))
        low, high = (low, low + 3) if high is None else (high - 3 if low is None else low, high)  # type: ignore[operator]
        if not low < high:  # type: ignore[operator]
            return None
        random = Random(f"{block[0][0]} {sorted(inside(block[0]))}")
        self.order.append(block)
        symbol = Ratio(self.ring.gen(len(self.order) - 1), self.ring.constant(1))
        sample = low + (high - low) * random.uniform(0.3, 0.7)  # type: ignore[operator]
        return nmod(random.randrange(_PRIME), _PRIME), sample, symbol

    def _reciprocal(self, block: Block) -> tuple[Any, float, Ratio] | None:
        term = term_of(block[0])
        if term.op != "div":
            return None
        poly = normal(term.args[1])[0]
        if not all(_is_scalar(b) and self.value(b) for monomial in poly for b in monomial):
            return None
        residue, sample, symbol = (self.evaluated(poly, system)[()] for system in range(3))
        sign = self.sign(symbol.top)
        if not sign or not sign[1]:
            return None
        self.units[block] = steps.nonzero(sign[2], term.args[1])
        return 1 / residue, 1 / sample, self.number(Fraction(1), 2) / symbol

    def number(self, value: Fraction, system: int) -> Any:
        if system == 0:
            return nmod(value.numerator, _PRIME) / value.denominator
        if system == 1:
            return float(value)
        return Ratio(self.ring.constant(fmpq(*value.as_integer_ratio())), self.ring.constant(1))

    def evaluated(self, poly: Poly, system: int) -> dict[Monomial, Any]:
        """The coefficients, as residues (system 0), floats (1) or rational functions (2)."""
        vector: dict[Monomial, Any] = {}
        for monomial, weight in poly.items():
            core, own = self.split(monomial)
            value = self.number(weight, system)
            for block in own:
                value = value * self.values[block][system]  # type: ignore[index]
            vector[core] = vector[core] + value if core in vector else value
        return {m: v for m, v in vector.items() if (abs(v) > 1e-11 if system == 1 else v)}

    def term(self, polynomial: Any) -> Term:
        monomials = (
            (
                tuple(
                    sorted(b for b, n in zip(self.order, powers, strict=False) for _ in range(n))
                ),
                w,
            )
            for powers, w in polynomial.terms()
        )
        return written({m: Fraction(int(w.p), int(w.q)) for m, w in monomials})

    def quotient(self, weight: Ratio) -> tuple[Term, list[Step]] | None:
        """A weight as a term, with proofs that its denominators are not 0."""
        number, factors = weight.factors()
        parts, units = [lift(Fraction(int(number.p), int(number.q)))], []
        for factor, power in factors:
            term = self.term(factor)
            if power < 0:
                sign = self.sign(factor)
                if not sign or not sign[1]:
                    return None
                units.append(steps.nonzero(sign[2], term))
            parts += [term if power > 0 else 1 / term] * abs(int(power))
        return product_of(parts), units

    def positive(self, weight: Ratio) -> tuple[Term, list[Step], list[Step]] | None:
        """A weight as a positive number times proved inequalities, and the units that it needs."""
        number, factors = weight.factors()
        premises, units = [], []
        for factor, power in factors:
            sign = self.sign(factor)
            if sign is None and power > 0 and power % 2 == 0:
                premises += [steps.square(self.term(factor))] * (int(power) // 2)
                continue
            if sign is None or (power < 0 and not sign[1]):
                return None
            proof, term = sign[2], self.term(sign[0] * factor)
            if power < 0:
                units.append(steps.nonzero(proof, term))
                proof = steps.positive_reciprocal(proof, term)
            number *= sign[0] ** abs(int(power))
            premises += [proof] * abs(int(power))
        return (
            (lift(Fraction(int(number.p), int(number.q))), premises, units) if number > 0 else None
        )

    def sign(self, polynomial: Any) -> tuple[int, bool, Step] | None:
        """±1, whether it is strict, and a proof that the polynomial times that is not negative."""
        name = str(polynomial)
        if name not in self._signs:
            self._signs[name] = self._sign(polynomial, 0) or self._sign(polynomial, 2)
        return self._signs[name]

    def _sign(self, polynomial: Any, extra: int) -> tuple[int, bool, Step] | None:
        """Expand in products of the bounds (Bernstein's basis), and look for a single sign."""
        degrees = [int(d) for d in polynomial.degrees()][: len(self.order)]
        used = [(n, self.bounds[self.order[n]], d + extra) for n, d in enumerate(degrees) if d > 0]
        weights: dict[tuple[tuple[Bound, ...], ...], Fraction] = {}
        for powers, weight in polynomial.terms():
            options = [_in_bounds(sides, int(powers[n]), degree) for n, sides, degree in used]
            for count, choice in enumerate(product(*options)):
                if count > _MAX_PRODUCTS:
                    return None
                value, name = Fraction(int(weight.p), int(weight.q)), tuple(b for b, _ in choice)
                for _, factor in choice:
                    value *= factor
                weights[name] = weights.get(name, 0) + value
        terms = [([b for part in name for b in part], w) for name, w in weights.items() if w]
        signs = {1 if weight > 0 else -1 for _, weight in terms}
        if len(signs) != 1:
            return None
        (sign,), strict = signs, any(all(b.strict for b in bounds) for bounds, _ in terms)
        rows = [steps.product(*(b.proof() for b in bounds), factor=abs(w)) for bounds, w in terms]
        goal = Term("lt" if strict else "le", (lift(0), self.term(sign * polynomial)))
        return sign, strict, steps.combine(goal, rows)


def _in_bounds(
    sides: dict[bool, Bound], power: int, degree: int
) -> list[tuple[tuple[Bound, ...], Fraction]]:
    """x^power as a combination of products of the bounds' differences."""
    if len(sides) == 1:
        (bound,) = sides.values()  # x = value + u/slope
        return [
            ((bound,) * k, comb(power, k) * bound.value ** (power - k) / bound.slope**k)
            for k in range(power + 1)
        ]
    low, high = sides[True], sides[False]
    width = high.value - low.value
    up, down = 1 / (low.slope * width), -1 / (high.slope * width)  # 1 = up·u + down·v
    return [
        (
            (low,) * (k + m) + (high,) * (degree - k - m),
            comb(power, k)
            * high.value**k
            * low.value ** (power - k)
            * comb(degree - power, m)
            * up ** (k + m)
            * down ** (degree - k - m),
        )
        for k in range(power + 1)
        for m in range(degree - power + 1)
    ]
