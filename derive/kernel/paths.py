"""An expectation over the paths of a Markov chain, as sums of products of its kernels.

By linearity it is enough to know the mean of a product of factors at a few times. Once those
times are in order, that is a sum over the states and actions there, weighted by the chance of
getting from each to the next. A product over a range of steps weights each step in that range.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import count, pairwise
from typing import TYPE_CHECKING, NamedTuple

from .. import symbols
from ..notation import Eq, Family, Indicator, Product, define
from ..sorts import TIME, Variable
from ..standing import conditions
from ..terms import Term, forall, lam, unfold, variable_of
from .atoms import HEADS, Atom, Index, KernelError, form, inside, rename, term_of, time
from .polynomial import Poly, add, multiply, opened, product_of, scale, written
from .ranges import gap, is_natural
from .series import limited, varies

if TYPE_CHECKING:
    from .normal import Reader

MAX_CASES = 600  # Orders of the times in one expectation.
_ZERO = time(0, {})


def _weighted_chance() -> Term:
    """The chance of getting from s to s' in t steps, with each step k weighted by w(k, ...)."""
    s, y, t, k, state = symbols.s, symbols.s1, symbols.t, symbols.k, symbols.state
    w = Family("w", TIME, symbols.States, symbols.Actions, symbols.States)
    weight = Product(w(k, state(k), symbols.action(k), state(k + 1)), (k, 0, t - 1))
    mean = symbols.E(weight * Indicator(Eq(state(t), y)) | Eq(state(0), s))
    arguments = [w, symbols.pi, symbols.P, t, s, y]
    return define("weighted", r"W^{#t}[#w](#s, #s')", [], arguments, mean)(*arguments)


_WEIGHTED = _weighted_chance().data


class _Span(NamedTuple):
    """The product of `weight(k, s, a, s')` over the steps `first + k` that come before `end`."""

    first: Index
    end: Index
    weight: Term


def expectation(reader: Reader, term: Term) -> Poly:
    chain = _Chain(reader, term)
    body = reader.poly(term.args[0](*chain.paths))
    in_use = reader.in_use()
    return add(*(scale(chain.monomial(*opened(m, in_use)), w) for m, w in body.items()))


def sampled(reader: Reader, term: Term) -> list[Term]:
    """What `estimates` needs: means of w·x and of w over one law, with w ≥ 0 and x bounded."""
    (now,) = reader.fresh(*term.args[0].data)
    total, weights = (means(now) for means in term.args[:2])
    if total.op == weights.op == "var":
        return []
    if total.op == weights.op == "expect" and total.args[1:] == weights.args[1:]:
        chain, fixed = _Chain(reader, total), all(now.data not in x.free for x in total.args[1:])
        both, weight = (mean.args[0](*chain.paths) for mean in (total, weights))
        if fixed and both.op == "mul" and both.args[0] is weight:
            atoms = [atom for m in reader.poly(both.args[1]) for block in m for atom in block]
            chain.visits(atoms)
            if not any(varies(atom, {reader.index(now)}) for atom in atoms):
                return [forall(map(variable_of, (now, *chain.paths)), weight >= 0)]
    raise KernelError("an estimate is not a weighted mean of bounded samples from one law")


def _as_product(atom: Term) -> Term | None:
    """With 1/0 = 0, the reciprocal of a product is the product of the reciprocals."""
    if atom.op == "div" and (product := atom.args[1]).op == "product":
        return Term("product", (1 / product.args[0], *product.args[1:]))
    return atom if atom.op == "product" else None


def _earliest_first(index: Index) -> tuple[int, int, Index]:
    number, weights = form((index, 1))
    return sum(weights.values()), number, index


class _Chain:
    def __init__(self, reader: Reader, term: Term) -> None:
        self.reader, self.cases = reader, count()
        f, self.policy, self.transition, origin, self.start, *self.first_action = term.args
        self.origin = reader.index(origin)
        self.paths = reader.fresh(*f.data)
        self.states, self.actions = (reader.index(path(0))[0] for path in self.paths)
        self.step = reader.fresh(Variable("step", TIME), *self.transition.data)
        for family in (self.policy, self.transition, self.start):
            reader.needs += conditions("distribution", family) if family.op == "lam" else []

    def hides(self, item: Index) -> bool:
        return not HEADS[item[0]].free.isdisjoint(map(variable_of, self.paths))

    def visits(self, atoms: Iterable[Atom]) -> list[Index]:
        """The entries s_t and a_t in a product, which must depend on the path in no other way."""
        items = {x for atom in atoms for x in (atom, *inside(atom)) if x[0] > 0}
        found = sorted(x for x in items if x[0] in (self.states, self.actions))
        nested = any(not inside(x).isdisjoint(found) for x in found)
        if nested or any(map(self.hides, items.difference(found))):
            raise KernelError("an expectation is not a sum of products of factors at single times")
        return found

    def span(self, product: Term) -> _Span:
        """A product whose factors each look at one step: s_t, a_t and s_{t+1}."""
        f, low, high = product.args
        k, *places = map(self.reader.index, self.step)
        factor = self.reader.poly(f(low + self.step[0]))
        visits = self.visits(atom for m in factor for block in m for atom in block)
        now = min((x[1][0] for x in visits), key=_earliest_first, default=k)
        entries = (
            (self.states, (now,)),
            (self.actions, (now,)),
            (self.states, (gap(_ZERO, now, -1),)),
        )
        values, first = dict(zip(entries, places, strict=True)), gap(k, now)
        if set(visits) - set(values) or any(x == k or x[0] < 0 for x in (first, *inside(first))):
            raise KernelError("a product in an expectation is not of factors at single steps")
        moved = {
            tuple(tuple(rename(x, values) for x in b) for b in m): w for m, w in factor.items()
        }
        end = self.reader.index(term_of(first) + high - low + 1)
        self.visits([(self.states, (end,))])
        return _Span(first, end, lam(map(variable_of, self.step), written(moved)))

    def monomial(self, variables: list[Index], atoms: list[Atom]) -> Poly:
        products = {x: f for x in atoms if (f := _as_product(term_of(x))) and self.hides(x)}
        times = {v for v in variables if term_of(v).sort == TIME}
        if any(varies(x, times - limited(times, atoms, set())) for x in products):
            raise KernelError("a series of products in an expectation may have no mean")
        spans = [self.span(products[x]) for x in atoms if x in products]
        atoms = [x for x in atoms if x not in products]
        for seen in (*(x[1][0] for x in self.visits(atoms)), *(span.first for span in spans)):
            if not is_natural(gap(self.origin, seen)):
                self.reader.needs.append(term_of(self.origin) <= term_of(seen))
        return self.mean(variables, atoms, spans, self.origin)

    def mean(
        self, variables: list[Index], atoms: list[Atom], spans: list[_Span], origin: Index
    ) -> Poly:
        """Split into cases until the times are in order. None is before the origin: see `needs`."""
        spans = [span for span in spans if not is_natural(gap(span.end, span.first))]
        visits = self.visits(atoms)
        ends = (x for span in spans for x in span[:2])
        times = sorted({origin, *ends, *(x[1][0] for x in visits)}, key=_earliest_first)
        acting = {x[1][0] for x in visits if x[0] == self.actions}
        acting |= {origin} if self.first_action else set()
        gaps = [gap(span.first, span.end) for span in spans]
        gaps += [gap(x, y, x in acting or y == origin) for x, y in pairwise(times)]
        unknown = next((x for x in gaps if not is_natural(x)), None)
        if unknown is None:
            return self.along(variables, atoms, spans, times, acting) if times[0] == origin else {}
        if next(self.cases) > MAX_CASES:
            raise KernelError("the times in an expectation have too many orders")
        parts = []
        for leaf, value, extra in self.split(unknown):
            change = {leaf: value}

            def moved(x: Index, change: dict[Index, Index] = change) -> Index:
                return change.get(x) or rename(x, change)

            ((guard,),) = min(self.reader.indicator(Eq(term_of(leaf), term_of(value))))
            within = [rename(atom, {x: moved(x) for x in visits}) for atom in atoms]
            ranges = [_Span(moved(first), moved(end), weight) for first, end, weight in spans]
            parts.append(self.mean(variables + extra, [*within, guard], ranges, moved(origin)))
        return add(*parts)

    def split(self, unknown: Index) -> list[tuple[Index, Index, list[Index]]]:
        """For times x and y in a gap, x = y, x = y + m + 1 or y = x + m + 1. y may be just 0."""
        weights = form((unknown, 1))[1]
        y, x = (
            min(sorted(weights), key=weights.__getitem__),
            max(sorted(weights), key=weights.__getitem__),
        )
        (m,) = map(self.reader.index, self.reader.fresh(Variable("m", TIME)))
        pairs = [(x, y), (y, x)] if weights[x] > 0 > weights[y] else [(x, _ZERO)]
        later = [(x, time(*form((y, 1), (m, 1), constant=1)), [m]) for x, y in pairs]
        return [(*pairs[0], []), *later]

    def along(
        self,
        variables: list[Index],
        atoms: list[Atom],
        spans: list[_Span],
        times: list[Index],
        acting: set[Index],
    ) -> Poly:
        """The mean when each time is at least the one before, and later if that one acts."""
        reader, weights, values, drawn = self.reader, [], {}, []

        def draw(position: int) -> Term:
            (index,) = reader.fresh(self.transition.data[position])
            drawn.append(reader.index(index))
            return index

        state = self.start
        if state.op == "lam":
            state = draw(0)
            weights.append(self.start(state))
        for n, now in enumerate(times):
            values[self.states, (now,)] = reader.index(state)
            if now in acting:
                given = self.first_action if n == 0 else []
                action = given[0] if given else draw(1)
                values[self.actions, (now,)] = reader.index(action)
                weights += [] if given else [self.policy(state, action)]
            if now == times[-1]:
                break
            active = [x for x in spans if times.index(x.first) <= n < times.index(x.end)]
            if now in acting:
                state, before = draw(0), state
                weights.append(self.transition(before, action, state))
                weights += [
                    w(term_of(gap(first, now)), before, action, state) for first, _, w in active
                ]
            since = gap(_ZERO, now, -(now in acting))
            state, before = draw(0), state
            weights.append(self.passage(active, since, gap(since, times[n + 1]), before, state))
        factors = [*weights, *(term_of(rename(atom, values)) for atom in atoms)]
        return reader.total(variables + drawn, multiply(*map(reader.poly, factors)))

    def passage(self, spans: list[_Span], since: Index, steps: Index, *ends: Term) -> Term:
        """The weighted chance of getting from one state to another in some steps."""
        k, s, a, y = self.step
        weight = product_of([w(term_of(gap(first, since)) + k, s, a, y) for first, _, w in spans])
        if k.data in weight.free:
            each = lam(map(variable_of, self.step), weight)
            arguments = (each, self.policy, self.transition, term_of(steps), *ends)
            folded = Term("defined", arguments, _WEIGHTED)
            return unfold(folded) if form((steps, 1))[0] or steps == _ZERO else folded
        step = Term("sum", (lam((a.data,), self.policy(s, a) * self.transition(s, a, y) * weight),))
        return Term("matrix_power", (lam((s.data, y.data), step), term_of(steps), *ends))
