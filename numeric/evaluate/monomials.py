"""Expand an open node into a sum of products, each of which has a closed form."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction
from itertools import count
from typing import Any, NamedTuple

from .axes import CLOCK, Axis, Over, Time, Unsupported, axis, matrix_axes, path_axis
from .graph import ONE, ZERO, Node, add, constant, div, make, renamed, whole_power
from .limits import MONOMIALS

_MINUS_ONE = constant(-1)
_STEP = make("table", data=(matrix_axes(2), ((1, 1), (0, 1))))  # Its nth power holds n.


class Power(NamedTuple):
    """A number to the power `time`, or the entry `ends` of a matrix to that power."""

    base: Node
    time: Time
    ends: tuple[Axis, ...] = ()


class Chain(NamedTuple):
    """The law of one path. The tables lie along the axes `start`, `action` and `end` of a step."""

    name: str
    step: tuple[Axis, ...]
    policy: Node
    transition: Node
    start: Node
    first_action: Node | None = None


class Span(NamedTuple):
    """A product of one weight for each step of a path from `first` until `end`."""

    chain: str
    weight: Node
    first: Time
    end: Time


class Monomial(NamedTuple):
    """A product, summed over some axes, some paths, and the `gaps` that meet the constraints.

    Each constraint is a time that must be at least 0. The sum is differentiated along `probes`.
    The `weights` are those factors that are a mean's probabilities.
    """

    factors: tuple[Node, ...] = ()
    powers: tuple[Power, ...] = ()
    spans: tuple[Span, ...] = ()
    summed: tuple[Axis, ...] = ()
    gaps: tuple[str, ...] = ()
    constraints: tuple[Time, ...] = ()
    chains: tuple[Chain, ...] = ()
    probes: tuple[str, ...] = ()
    weights: tuple[Node, ...] = ()

    def times(self, other: Monomial) -> Monomial:
        parts: list[Any] = [mine + theirs for mine, theirs in zip(self, other, strict=True)]
        return Monomial(*parts)


class _Scope(NamedTuple):
    """What each bound name is called in the monomials. Every binder gets new names."""

    times: Mapping[str, Time]
    axes: Mapping[Axis, Axis]
    chains: Mapping[str, str]

    def axis(self, old: Axis) -> Axis:
        if old.chain is None:
            return self.axes.get(old, old)
        chain = self.chains.get(old.chain, old.chain)
        return path_axis(old.over, chain, old.time.where(self.times), old.is_action)

    def node(self, node: Node) -> Node:
        return renamed(node, {old: self.axis(old) for old in node.axes})


def _defined(node: Node) -> Node:
    return add(ONE, make("mul", ZERO, node))


def domain_check(monomial: Monomial) -> Monomial | None:
    """A sum that is undefined if a factor is so where the probabilities are not 0.

    Otherwise another factor 0 would hide that. It is None if no such thing can happen.
    """
    values = [f for f in monomial.factors if f not in monomial.weights and f.op != "constant"]
    values += [power.base for power in monomial.powers if power.base.partial and not power.ends]
    spans = [s._replace(weight=_defined(s.weight)) for s in monomial.spans if s.weight.partial]
    factors = [_defined(factor) for factor in values if factor.partial]
    if not (factors or spans) or len(values) + len(monomial.spans) + len(monomial.powers) < 2:
        return None
    halves = tuple(Power(constant(Fraction(1, 2)), Time.of(gap)) for gap in monomial.gaps)
    return monomial._replace(
        factors=(*factors, *monomial.weights), powers=halves, spans=tuple(spans)
    )


def step_axes(states: Over, actions: Over) -> tuple[Axis, Axis, Axis]:
    start, end = matrix_axes(states)
    return start, axis(actions, "by"), end


def expand(node: Node) -> list[Monomial]:
    return _Expansion().of(node, _Scope({}, {}, {}))


def _is_local(node: Node) -> bool:
    """Whether a node is closed and looks at no more than one step of any path."""
    if node.pending is not None:
        return False
    entries = [each for each in node.axes if each.chain is not None]
    if len({(each.chain, each.time.terms) for each in entries}) > 1:
        return False
    times = [each.time.constant for each in entries]
    return not times or max(times) - min(times) <= 1


def _multiplied(left: list[Monomial], right: list[Monomial]) -> list[Monomial]:
    _allow(len(left) * len(right))
    return [x.times(y) for x in left for y in right]


def _added(left: list[Monomial], right: list[Monomial]) -> list[Monomial]:
    _allow(len(left) + len(right))
    return left + right


def _allow(count: int) -> None:
    if count > MONOMIALS:
        raise Unsupported(f"a sum along a path expands into more than {MONOMIALS:,} terms")


def _each_times(parts: list[Monomial], **fields: Any) -> list[Monomial]:
    return _multiplied(parts, [Monomial(**fields)])


class _Expansion:
    def __init__(self) -> None:
        self._numbers = count()

    def _name(self) -> str:
        return f"#{next(self._numbers)}"

    def of(self, node: Node, scope: _Scope) -> list[Monomial]:
        if _is_local(node):
            return [Monomial((scope.node(node),))]
        args = node.args
        match node.op:
            case "add":
                return _added(self.of(args[0], scope), self.of(args[1], scope))
            case "sub":
                return _added(self.of(args[0], scope), self.of(make("neg", args[1]), scope))
            case "neg":
                return _each_times(self.of(args[0], scope), factors=(_MINUS_ONE,))
            case "provided":
                needed = (_defined(self._closed(args[1], scope)),) if args[1].partial else ()
                return _each_times(self.of(args[0], scope), factors=needed)
            case "mul":
                return _multiplied(self.of(args[0], scope), self.of(args[1], scope))
            case "div":
                return _multiplied(self.of(args[0], scope), [self._reciprocal(args[1], scope)])
            case "whole_power" if node.data:
                halves = (whole_power(args[0], n) for n in (node.data // 2, -(-node.data // 2)))
                return self.of(make("mul", *halves), scope)
            case "whole_power":
                return [Monomial()]
            case "sum" | "dot":
                return self._sum(node, scope)
            case "series" | "product" | "expect" | "derivative" | "power" | "time" | "when":
                return getattr(self, f"_{node.op}")(node, scope)
        return [Monomial((self._closed(node, scope),))]

    def _closed(self, node: Node, scope: _Scope) -> Node:
        if node.pending is not None:
            raise Unsupported(f"{node.op} of an infinite sum has no closed form")
        return scope.node(node)

    def _reciprocal(self, node: Node, scope: _Scope) -> Monomial:
        if node.op == "mul" and not _is_local(node):
            return self._reciprocal(node.args[0], scope).times(
                self._reciprocal(node.args[1], scope)
            )
        if node.op == "power" and not node.data[3]:
            base = div(ONE, self._closed(node.args[0], scope))
            return Monomial(powers=(Power(base, node.data[1][0].where(scope.times)),))
        return Monomial((self._closed(div(ONE, node), scope),))

    def _sum(self, node: Node, scope: _Scope) -> list[Monomial]:
        new = {old: axis(old.over, self._name()) for old in node.data[0]}
        inner = scope._replace(axes={**scope.axes, **new})
        parts = [Monomial(summed=tuple(new.values()))]
        for n, arg in enumerate(node.args):
            own = self.of(arg, inner)
            if node.op == "dot" and n < node.data[1]:
                own = [part._replace(weights=part.factors) for part in own]
            parts = _multiplied(parts, own)
        return parts

    def _series(self, node: Node, scope: _Scope) -> list[Monomial]:
        symbol, constraints = node.data[:2]
        gap = self._name()
        inner = scope._replace(times={**scope.times, symbol: Time.of(gap)})
        limits = tuple(time.where(inner.times) for time in constraints)
        return _each_times(self.of(node.args[0], inner), gaps=(gap,), constraints=limits)

    def _product(self, node: Node, scope: _Scope) -> list[Monomial]:
        """The body has the time of its step as the bound symbol."""
        symbol, (first, end) = node.data[0], (t.where(scope.times) for t in node.data[1])
        body, now = node.args[0], Time.of(symbol)
        moving = [each for each in body.axes if symbol in each.names]
        if body.pending is None and not moving:
            length = end.minus(first)
            power = Power(scope.node(body), length)
            empty = Monomial(constraints=(Time(-1).minus(length),))
            return [Monomial(powers=(power,), constraints=(length,)), empty]
        offset = min((each.time.minus(now) for each in moving), default=now)
        places = {each: (each.time.minus(now).minus(offset), each.is_action) for each in moving}
        roles = {(Time(0), False): "from", (Time(0), True): "by", (Time(1), False): "to"}
        chains = {each.chain or CLOCK for each in moving}
        if body.pending is not None or len(chains) > 1 or not set(places.values()) <= set(roles):
            raise Unsupported("each factor of a product along a path may look at only one step")
        weight = renamed(body, {a: axis(a.over, roles[place]) for a, place in places.items()})
        chain, shift = chains.pop(), offset.where(scope.times)
        span = Span(scope.chains.get(chain, chain), scope.node(weight), first, end)
        return [Monomial(spans=(span._replace(first=first.plus(shift), end=end.plus(shift)),))]

    def _expect(self, node: Node, scope: _Scope) -> list[Monomial]:
        name = self._name()
        policy, transition, *origin = (self._closed(arg, scope) for arg in node.args[1:])
        chain = Chain(name, node.data[2], policy, transition, *origin)
        inner = scope._replace(chains={**scope.chains, node.data[0]: name})
        return _each_times(self.of(node.args[0], inner), chains=(chain,))

    def _derivative(self, node: Node, scope: _Scope) -> list[Monomial]:
        return _each_times(self.of(node.args[0], scope), probes=(node.data[0],))

    def _power(self, node: Node, scope: _Scope) -> list[Monomial]:
        time, ends = node.data[1][0].where(scope.times), tuple(map(scope.axis, node.data[3]))
        return [Monomial(powers=(Power(self._closed(node.args[0], scope), time, ends),))]

    def _time(self, node: Node, scope: _Scope) -> list[Monomial]:
        time = node.data[1][0].where(scope.times)
        parts = [Monomial((constant(time.constant),))] if time.constant else []
        for symbol, multiple in time.terms:
            ends = axis(2, self._name()), axis(2, self._name())
            corner = make("table", data=(ends, ((0, multiple), (0, 0))))
            parts.append(Monomial((corner,), (Power(_STEP, Time.of(symbol), ends),), summed=ends))
        return parts

    def _when(self, node: Node, scope: _Scope) -> list[Monomial]:
        return [Monomial(constraints=tuple(time.where(scope.times) for time in node.data[1]))]
