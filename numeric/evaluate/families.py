"""What a variable stands for while a term is compiled."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from derive.sorts import TIME, IndexSet, Sort, Variable, domain_of
from derive.terms import Term

from .axes import CLOCK, Axis, Time, Unsupported, axis, path_axis
from .closed_form import position
from .derivatives import nudge
from .graph import NOTHING, ONE, Node, at, delta, index, make, product

if TYPE_CHECKING:
    from .compiler import Compiler


class Family:
    """A function from compiled arguments to a compiled value."""

    @property
    def uses(self) -> frozenset[str]:
        """The names that a binder must avoid wherever this family is in use."""
        return NOTHING

    def __call__(self, compiler: Compiler, args: Sequence[Any]) -> Any:
        raise NotImplementedError


Value = Node | Time | Family


def uses(values: Iterable[Value]) -> frozenset[str]:
    return NOTHING.union(*(v.symbols if isinstance(v, Time) else v.uses for v in values))


class Scope(NamedTuple):
    """The values of bound variables, and the set that each of a definition's sets stands for."""

    values: Mapping[Variable, Value]
    sets: tuple[tuple[IndexSet, IndexSet], ...] = ()

    def over(self, sort: Sort) -> str:
        """The name of a finite set, or of the set of positions that stand for times."""
        if sort == TIME:
            return CLOCK
        if not isinstance(sort, IndexSet):
            raise Unsupported(f"a function of {sort} has no table of values")
        return next((new for old, new in self.sets if old == sort), sort).name

    def taken(self, *terms: Term) -> frozenset[str]:
        return uses(self.values[v] for term in terms for v in term.free if v in self.values)

    def binding(self, variables: Iterable[Variable], values: Iterable[Value]) -> Scope:
        return Scope({**self.values, **dict(zip(variables, values, strict=True))}, self.sets)


def varies_in_time(names: Iterable[str]) -> bool:
    """Whether some of the names in use belong to an enclosing series or expectation."""
    return any(name.startswith(("t.", "path.")) for name in names)


@dataclass(frozen=True)
class Table(Family):
    """A node, read as a function of some of its axes."""

    node: Node
    axes: tuple[Axis, ...]

    @property
    def uses(self) -> frozenset[str]:
        return self.node.uses.difference(self.axes)

    def __call__(self, compiler: Compiler, args: Sequence[Any]) -> Node:
        indices = [_position(arg) if isinstance(arg, Time) else arg for arg in args]
        return at(self.node, dict(zip(self.axes, indices, strict=True)))


def _position(time: Time) -> Node:
    return index(path_axis(CLOCK, CLOCK, time)) if time.terms else position(time.constant)


def input_table(variable: Variable) -> Table:
    """The table that a case gives for a variable."""
    domain = enumerate(domain_of(variable.sort))
    axes = tuple(axis(Scope({}).over(sort), f"in{n}") for n, sort in domain)
    return Table(make("input", data=(axes, variable)), axes)


@dataclass(frozen=True)
class Closure(Family):
    """A `lam`, with the values of the bound variables that are free in it."""

    term: Term
    values: frozenset[tuple[Variable, Value]] = NOTHING
    sets: tuple[tuple[IndexSet, IndexSet], ...] = ()

    @property
    def uses(self) -> frozenset[str]:
        return uses(value for _, value in self.values)

    def __call__(self, compiler: Compiler, args: Sequence[Any]) -> Any:
        scope = Scope(dict(self.values), self.sets).binding(self.term.data, args)
        return compiler.value(self.term.args[0], scope)


@dataclass(frozen=True)
class Path(Family):
    """The states or the actions of a random path. Its axes count time from `origin`."""

    over: str
    chain: str
    origin: Time
    is_action: bool

    @property
    def uses(self) -> frozenset[str]:
        return self.origin.symbols | {self.chain}

    def __call__(self, compiler: Compiler, args: Sequence[Any]) -> Node:
        return index(path_axis(self.over, self.chain, args[0].minus(self.origin), self.is_action))


@dataclass(frozen=True)
class Nudged(Family):
    """A table, with the one entry that `axes` pick moved by a probe."""

    base: Family
    probe: str
    axes: tuple[Axis, ...]

    @property
    def uses(self) -> frozenset[str]:
        return self.base.uses.union(self.axes, [self.probe])

    def __call__(self, compiler: Compiler, args: Sequence[Any]) -> Node:
        direction = product(delta(index(a), arg) for a, arg in zip(self.axes, args, strict=True))
        entry = self.base(compiler, args)
        if isinstance(entry, Time):
            raise Unsupported("a derivative at a table of times cannot be evaluated")
        return nudge(entry, direction, self.probe)


def nudged(point: Value, probe: str, overs: Sequence[str]) -> tuple[Value, tuple[Axis, ...]]:
    """A number or a table moved by a probe, and the axes that say which entry moves."""
    if CLOCK in overs:
        raise Unsupported("a derivative by a whole sequence cannot be evaluated")
    axes = tuple(axis(over, f"{probe}.{n}") for n, over in enumerate(overs))
    if isinstance(point, Family):
        return Nudged(point, probe, axes), axes
    assert isinstance(point, Node)
    return nudge(point, ONE, probe), axes
