"""An expectation over the paths of a Markov chain, as sums of products of its kernels.

By linearity it is enough to know the mean of a product of factors at a few times. Once those
times are in order, that is a sum over the states and actions there, weighted by the chance of
getting from each to the next.
"""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from ..sorts import TIME, Variable
from ..standing import conditions
from ..terms import Term, lam, variable_of
from .atoms import HEADS, Atom, Index, KernelError, form, inside, natural, rename, term_of, time
from .polynomial import Poly, add, multiply, opened, scale

if TYPE_CHECKING:
    from .normal import Reader

_MAX_SPLITS = 8


def expectation(reader: Reader, term: Term) -> Poly:
    chain = _Chain(reader, term)
    body = reader.poly(term.args[0](*chain.paths))
    in_use = reader.in_use()
    parts = (scale(chain.mean(*opened(m, in_use), chain.origin, 0), w) for m, w in body.items())
    return add(*parts)


class _Chain:
    def __init__(self, reader: Reader, term: Term) -> None:
        self.reader = reader
        f, self.policy, self.transition, origin, self.start, *self.first_action = term.args
        self.origin = reader.index(origin)
        self.paths = reader.fresh(*f.data)
        self.heads = [reader.index(path(0))[0] for path in self.paths]
        for family in (self.policy, self.transition, self.start):
            reader.needs += conditions("distribution", family) if family.op == "lam" else []
        s, a, y = reader.fresh(*self.transition.data)
        step = Term("sum", (lam((a.data,), self.policy(s, a) * self.transition(s, a, y)),))
        self.kernel = lam((s.data, y.data), step)

    def visits(self, atoms: list[Atom]) -> list[Index]:
        """The entries s_t and a_t in a product, which must depend on the path in no other way."""
        items = {x for atom in atoms for x in (atom, *inside(atom)) if x[0] > 0}
        found = sorted(x for x in items if x[0] in self.heads)
        paths = set(map(variable_of, self.paths))
        hidden = any(paths & HEADS[x[0]].free for x in items.difference(found))
        if hidden or any(not inside(x).isdisjoint(found) for x in found):
            raise KernelError("an expectation is not a sum of products of factors at single times")
        return found

    def mean(self, variables: list[Index], atoms: list[Atom], origin: Index, splits: int) -> Poly:
        visits = self.visits(atoms)
        times = sorted({origin, *(x[1][0] for x in visits)}, key=_earliest_first)
        if not all(natural(*form((t, 1), (origin, -1))) for t in times):
            raise KernelError("an expectation looks at a time before the one that it is given")
        acting = {x[1][0] for x in visits if x[0] == self.heads[1]}
        acting |= {origin} if self.first_action else set()
        for early, late in pairwise(times):
            number, weights = form((late, 1), (early, -1))
            if not natural(number - (early in acting), weights):
                if splits == _MAX_SPLITS:
                    raise KernelError("the times in an expectation cannot be put in order")
                gap = (0, {min(weights): 1}) if natural(number, weights) else (number, weights)
                return self.split(variables, atoms, origin, splits + 1, time(*gap))
        return self.along(variables, atoms, times, acting)

    def split(
        self, variables: list[Index], atoms: list[Atom], origin: Index, splits: int, gap: Index
    ) -> Poly:
        """A gap between times is 0, or m + 1 or −m − 1 for one m. Rewrite the times in each case."""
        reader, cases = self.reader, []
        (extra,) = map(reader.index, reader.fresh(Variable("m", TIME)))
        for sign in (0, 1, -1):
            number, weights = form((gap, 1), (extra, -sign), constant=-sign)
            case = reader.indicator(
                Term("eq", (term_of(time(number, weights)), term_of(time(0, {}))))
            )
            if case:
                value = _solved(number, weights, extra)
                moved = {x: rename(x, value) for x in self.visits(atoms)}
                start = value.get(origin) or rename(origin, value)
                (guard,) = case
                within = [*(rename(atom, moved) for atom in atoms), *(b[0] for b in guard)]
                cases.append(self.mean(variables + [extra] * abs(sign), within, start, splits))
        return add(*cases)

    def along(
        self, variables: list[Index], atoms: list[Atom], times: list[Index], acting: set[Index]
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
        for now, then in zip(times, [*times[1:], None], strict=True):
            values[self.heads[0], (now,)] = reader.index(state)
            if now in acting:
                given = self.first_action if now == times[0] else []
                action = given[0] if given else draw(1)
                values[self.heads[1], (now,)] = reader.index(action)
                weights += [] if given else [self.policy(state, action)]
                if then is not None:
                    state, before = draw(0), state
                    weights.append(self.transition(before, action, state))
            if then is not None:
                steps = term_of(time(*form((then, 1), (now, -1), constant=-(now in acting))))
                state, before = draw(0), state
                weights.append(Term("matrix_power", (self.kernel, steps, before, state)))
        factors = [*weights, *(term_of(rename(atom, values)) for atom in atoms)]
        return reader.total(variables + drawn, multiply(*map(reader.poly, factors)))


def _earliest_first(index: Index) -> tuple[int, int, Index]:
    number, weights = form((index, 1))
    return sum(weights.values()), number, index


def _solved(number: int, weights: dict[Index, int], keep: Index) -> dict[Index, Index]:
    """One of the times in a sum that is 0, as a sum of the others with no minus sign."""
    for leaf, weight in sorted(weights.items()):
        value = -number * weight, {x: -w * weight for x, w in weights.items() if x != leaf}
        if abs(weight) == 1 and leaf != keep and natural(*value):
            return {leaf: time(*value)}
    raise KernelError("the times in an expectation cannot be put in order")
