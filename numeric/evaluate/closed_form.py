"""Sum series and expectations over paths in closed form.

In each cone of a monomial, a path is a few ordered times with powers of the transition matrix
between them. The sum over a gap is then a geometric series of matrices, a `star` node. What
lies off the path's support may be undefined, and a series may diverge where nothing is earned.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache, partial, reduce
from itertools import count, pairwise

from .axes import CLOCK, Axis, Over, Time, Unsupported, axis, matrix_axes
from .cones import Cone, in_order, is_natural, never_negative, over_cones
from .derivatives import differentiate
from .graph import (
    ONE,
    UNDEFINED,
    ZERO,
    Node,
    delta,
    dot,
    index,
    make,
    matrix_power,
    product,
    reduced,
    renamed,
    square,
    total,
    whole_power,
)
from .limits import ORDERINGS
from .monomials import Chain, Monomial, Power, domain_check, expand, step_axes

LOOP = make("input", data=((), CLOCK))  # The position to which the free sequences return.


def position(time: int) -> Node:
    """Where the free sequences are at a time."""
    return make("position", LOOP, data=time)


_CLOCK = Chain(
    CLOCK,
    step_axes(CLOCK, 1),
    ONE,
    make("tick", LOOP, data=(matrix_axes(CLOCK),)),
    delta(index(matrix_axes(CLOCK)[0]), position(0)),
)


def closed_form(node: Node) -> Node:
    """A node of the same value with no series, expectation or unknown power in it."""
    return node if node.pending is None else _closed(node)


@lru_cache(maxsize=2000)
def _closed(node: Node) -> Node:
    parts, tries = [], iter(range(ORDERINGS))
    for monomial in expand(node):
        if len(set(monomial.probes)) < len(monomial.probes):
            raise Unsupported("a product of derivatives under one series has no closed form")
        part = _summed(monomial, tries)
        if check := domain_check(monomial):
            part = make("provided", part, _summed(check, tries))
        parts.append(reduce(differentiate, monomial.probes, part))
    return total(parts)


def _summed(monomial: Monomial, tries: Iterator[int]) -> Node:
    return total(over_cones(monomial.gaps, partial(_value, _with_clock(monomial)), tries))


def _entries(monomial: Monomial) -> list[Axis]:
    """The entries of paths that a monomial looks at."""
    tables = [
        *monomial.factors,
        *(power.base for power in monomial.powers),
        *(span.weight for span in monomial.spans),
        *(table for chain in monomial.chains for table in chain[2:] if isinstance(table, Node)),
    ]
    axes = {each for table in tables for each in table.axes}
    axes.update(end for power in monomial.powers for end in power.ends)
    return sorted(each for each in axes if each.chain is not None)


def _with_clock(monomial: Monomial) -> Monomial:
    """Add the free sequences' chain if need be, and check that no time comes from outside."""
    gaps, names = set(monomial.gaps), {chain.name for chain in monomial.chains}
    entries = [a for a in _entries(monomial) if a.chain in names or a.time.symbols & gaps]
    chains = {each.chain for each in entries} | {span.chain for span in monomial.spans}
    times = [
        *monomial.constraints,
        *(each.time for each in entries),
        *(power.time for power in monomial.powers),
        *(time for span in monomial.spans for time in (span.first, span.end)),
    ]
    if chains - names - {CLOCK} or any(time.symbols - gaps for time in times):
        raise Unsupported("a function of an infinite sum along a path has no closed form")
    return monomial._replace(chains=(*monomial.chains, _CLOCK)) if CLOCK in chains else monomial


def _value(monomial: Monomial, cone: Cone) -> Node:
    if not all(is_natural(cone.time(time)) for time in monomial.constraints):
        return ZERO
    network = _Network(monomial, cone)
    entries = [each for each in _entries(monomial) if each.time.symbols <= set(monomial.gaps)]
    for chain in monomial.chains:
        network.follow(chain, [each for each in entries if each.chain == chain.name])
    return network.value()


class _Network:
    """Tables to be multiplied and summed, for one cone."""

    def __init__(self, monomial: Monomial, cone: Cone) -> None:
        self.cone, self.spans = cone, monomial.spans
        self.factors, self.summed = list(monomial.factors), list(monomial.summed)
        self.powers = [power._replace(time=cone.time(power.time)) for power in monomial.powers]
        self.places: dict[Axis, Axis] = {}  # The axis that stands for each entry of a path.
        self._numbers = count()

    def _axis(self, over: Over) -> Axis:
        self.summed.append(axis(over, f"@{next(self._numbers)}"))
        return self.summed[-1]

    def _drawn(self, weights: Node, along: Axis) -> Axis:
        """An axis with these weights on it. One that just equals another axis is that axis."""
        if weights.op == "indicator" and weights.args[0].op == "same":
            first, second = weights.args[0].args
            if first is index(along) and second.op == "axis" and second is not first:
                return second.axes[0]
        drawn = self._axis(along.over)
        self.factors.append(renamed(weights, {along: drawn}))
        return drawn

    def follow(self, chain: Chain, entries: list[Axis]) -> None:
        """Add the probability of a path, from each time that matters to the next."""
        time, (start, action, end) = self.cone.time, chain.step
        spans = [s for s in self.spans if s.chain == chain.name]
        spans = [s._replace(first=time(s.first), end=time(s.end)) for s in spans]
        spans = [s for s in spans if is_natural(s.end.minus(s.first))]
        steps = {time(each.time) for each in entries if each.is_action}
        steps |= {Time(0)} if chain.first_action else set()
        marks = [Time(0), *(time(each.time) for each in entries), *(t.plus(1) for t in steps)]
        points = in_order([*marks, *(t for span in spans for t in (span.first, span.end))])
        if points[0] != Time(0):
            self.factors.append(UNDEFINED)
        states = {point: self._axis(start.over) for point in points[1:]}
        states[points[0]], actions = self._drawn(chain.start, start), {}
        for n, (now, then) in enumerate(pairwise(points)):
            weights = [s.weight for s in spans if points.index(s.first) <= n < points.index(s.end)]
            if now in steps:
                given = chain.first_action if now == Time(0) else None
                actions[now] = self._drawn(given, action) if given else self._axis(action.over)
                step = {start: states[now], action: actions[now], end: states[then]}
                tables = [*([] if given else [chain.policy]), chain.transition, *weights]
                self.factors.extend(renamed(table, step) for table in tables)
            else:
                moves = reduce(partial(dot, absorbing=2), weights, chain.transition)
                kernel = dot(chain.policy, moves, (action,), 2)
                self.powers.append(Power(kernel, then.minus(now), (states[now], states[then])))
        for each in entries:
            self.places[each] = (actions if each.is_action else states)[time(each.time)]

    def value(self) -> Node:
        by_gap: dict[str, list[Power]] = {gap: [] for gap in self.cone.gaps}
        for power in self.powers:
            for gap, piece in self._pieces(power):
                if gap:
                    by_gap[gap].append(piece)
                else:
                    self.factors.append(_entry(piece.base, [piece], [""]))
        self.factors.extend(map(_geometric_series, by_gap.values()))
        for each in self.places:
            while self.places[each] in self.places:
                self.places[each] = self.places[self.places[each]]
        factors = [renamed(factor, self.places) for factor in self.factors if factor is not ONE]
        result = UNDEFINED if UNDEFINED in factors else _contract(factors, self.summed)
        for power in self.powers:  # A factor 0 must not hide a negative power of 0.
            if not power.ends and not never_negative(power.time):
                inverse = renamed(whole_power(power.base, -1), self.places)
                over = [each for each in inverse.axes if each in self.summed]
                result = make("provided", result, reduced("sum", inverse, over))
        return result

    def _pieces(self, power: Power) -> Iterator[tuple[str, Power]]:
        """A power as a product of one fixed piece, and one piece to the power of each gap."""
        time = power.time
        exponents = [
            *([("", time.constant)] if time.constant or not time.terms else []),
            *time.terms,
        ]
        if not power.ends:
            yield from ((g, Power(whole_power(power.base, n), time)) for g, n in exponents)
        elif not is_natural(time):
            yield "", Power(UNDEFINED, time)
        else:
            first, last = power.ends
            stops = [first, *(self._axis(first.over) for _ in exponents[1:]), last]
            for (gap, n), ends in zip(exponents, pairwise(stops), strict=True):
                yield gap, Power(matrix_power(power.base, first.over, n), time, ends)


def _sides(piece: Power, label: str) -> list[Axis]:
    return [
        axis(end.over, side + label) for end, side in zip(piece.ends, ("from", "to"), strict=False)
    ]


def _entry(table: Node, pieces: list[Power], labels: list[str]) -> Node:
    """Move a table from the rows and columns of some matrices to their ends."""
    pairs = (
        zip(_sides(p, label), p.ends, strict=True) for p, label in zip(pieces, labels, strict=True)
    )
    return renamed(table, dict(pair for part in pairs for pair in part))


def _geometric_series(pieces: list[Power]) -> Node:
    """The sum over n of the product of the pieces' nth powers."""
    matrices = [piece for piece in pieces if piece.ends]
    labels = [str(n or "") for n in range(len(matrices))]
    sides = [_sides(piece, label) for piece, label in zip(matrices, labels, strict=True)]
    tables = [piece.base for piece in pieces if not piece.ends]
    for piece, own in zip(matrices, sides, strict=True):
        tables.append(renamed(piece.base, dict(zip(_sides(piece, ""), own, strict=True))))
    star = square("star", product(tables), [own[0] for own in sides], [own[1] for own in sides])
    return _entry(star, matrices, labels)


def _contract(factors: list[Node], summed: list[Axis]) -> Node:
    """Multiply and sum, always over the axis that leaves the smallest table."""
    times = partial(dot, absorbing=2)
    left = list(reversed(summed))
    while left:
        reach = {a: {b for f in factors if a in f.axes for b in f.axes} for a in left}
        chosen = min(left, key=lambda a: len(reach[a]))
        inside = sorted((f for f in factors if chosen in f.axes), key=lambda f: len(f.axes))
        factors = [f for f in factors if chosen not in f.axes]
        if not inside:  # Nothing varies along it, so the sum only counts its entries.
            inside = [ONE]
        elsewhere = {b for f in factors for b in f.axes}
        over = [a for a in left if a == chosen or (a in reach[chosen] and a not in elsewhere)]
        left = [a for a in left if a not in over]
        *first, last = inside
        factors.append(
            times(reduce(times, first), last, over) if first else reduced("sum", last, over)
        )
    return reduce(times, sorted(factors, key=lambda f: len(f.axes))) if factors else ONE
