"""Compile a term, as it is written, into a graph."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from derive.sorts import REAL, TIME, IndexSet, Sort, Variable, domain_of
from derive.terms import Term, head_of

from . import asymptotics, extrema, quantifiers, temporal
from .axes import Axis, Time, Unsupported, fresh_axis, fresh_name, matrix_axes
from .closed_form import closed_form
from .derivatives import differentiate
from .families import (
    Closure,
    Family,
    Scope,
    Table,
    Value,
    input_table,
    nudged,
    uses,
    varies_in_time,
)
from .graph import (
    TRUE,
    Node,
    add,
    at,
    conjunction,
    constant,
    delta,
    disjunction,
    div,
    dot,
    index,
    make,
    mul,
    open_node,
    product,
    reduced,
    renamed,
    size,
    square,
    sub,
)
from .limits import COMPILED_TERMS

TOP = Scope({})
_ARITHMETIC = {"add": add, "sub": sub, "mul": mul}


class Compiler:
    """Compiles terms whose free variables are tables of a case, or have the given meanings.

    Each free time needs a meaning, a `Time`. A bound variable that has too many values is tried
    at its `witnesses`, and at those `free` variables that have its sort.
    """

    def __init__(
        self,
        meanings: Mapping[Variable, Value | Term] | None = None,
        witnesses: Sequence[tuple[Variable, Term]] = (),
        free: Sequence[Variable] = (),
    ) -> None:
        self.meanings, self.witnesses, self.free = dict(meanings or {}), witnesses, free
        self.closes = True
        self.unrolling: frozenset[Family] = frozenset()
        self.unrolled: dict[Family, list[Table]] = {}
        self._compiled: dict[Any, Any] = {}

    def __call__(self, term: Term, scope: Scope = TOP) -> Node:
        """A number, an index or a statement as a node that can be run."""
        return closed_form(self.node(term, scope))

    def leaving_open(self) -> Compiler:
        """A compiler whose `node` keeps every series and expectation, so that it can be read."""
        other = Compiler(self.meanings, self.witnesses, self.free)
        other.closes = False
        return other

    def node(self, term: Term, scope: Scope) -> Node:
        return self.as_node(self.value(term, scope))

    def as_node(self, value: Any) -> Node:
        if isinstance(value, Time):
            return open_node("time", times=[value]) if value.terms else constant(value.constant)
        return value

    def time(self, term: Term, scope: Scope) -> Time:
        value = self.value(term, scope)
        if not isinstance(value, Time):
            raise Unsupported(f"the time {term} differs from one state or action to another")
        return value

    def value(self, term: Term, scope: Scope) -> Any:
        values = scope.values
        key = (term, scope.sets, *[values.get(v) for v in term.free])
        found = self._compiled.get(key)
        if found is None:
            if len(self._compiled) > COMPILED_TERMS:
                raise Unsupported(f"it has more than {COMPILED_TERMS:,} parts when written out")
            found = self._compiled[key] = _COMPILERS[term.op](self, term, scope)
        return found

    def argument(self, term: Term, wanted: Sort, scope: Scope) -> Any:
        if wanted == TIME:
            return self.time(term, scope)
        return self.node(term, scope) if wanted == REAL else self.value(term, scope)

    def lookup(self, variable: Variable, scope: Scope) -> Any:
        found = scope.values.get(variable) or self.meanings.get(variable)
        if isinstance(found, Term):
            return self.value(found, TOP)
        if found is None:
            table = input_table(variable)
            return table if table.axes else table.node
        return found

    def fresh_axes(
        self, scope: Scope, indices: Sequence[Variable], taken: Iterable[str]
    ) -> tuple[Axis, ...]:
        avoided, axes = set(taken), []
        for variable in indices:
            axes.append(fresh_axis(scope.over(variable.sort), avoided))
            avoided.add(axes[-1])
        return tuple(axes)

    def opened(self, scope: Scope, *families: Term) -> tuple[tuple[Axis, ...], list[Node]]:
        """New axes for the indices of some families, and each family's entries along them."""
        axes = self.fresh_axes(scope, families[0].data, scope.taken(*families))
        indices = [index(each) for each in axes]
        return axes, [self.node(f.args[0], scope.binding(f.data, indices)) for f in families]

    def table(self, family: Term, scope: Scope, axes: Sequence[Axis]) -> Node:
        """A family's entries along the given axes."""
        own, (entries,) = self.opened(scope, family)
        return renamed(closed_form(entries), dict(zip(own, axes, strict=True)))


def _number(compiler: Compiler, term: Term, scope: Scope) -> Value:
    return Time(int(term.data)) if term.sort == TIME else constant(term.data)


def _variable(compiler: Compiler, term: Term, scope: Scope) -> Value:
    meaning = compiler.lookup(term.data, scope)
    if not term.args:
        return meaning
    pairs = zip(term.args, domain_of(term.data.sort), strict=True)
    return meaning(compiler, [compiler.argument(arg, sort, scope) for arg, sort in pairs])


def _family(compiler: Compiler, term: Term, scope: Scope) -> Value:
    if (variable := head_of(term)) is not None:
        return compiler.lookup(variable, scope)
    values = frozenset((v, scope.values[v]) for v in term.free if v in scope.values)
    return Closure(term, values, scope.sets)


def _defined(compiler: Compiler, term: Term, scope: Scope) -> Value:
    """A definition's body. If it can be, it is one table that all uses read at their indices."""
    definition = term.data
    pairs = zip(term.args, definition.parameters, strict=True)
    args = [compiler.argument(arg, parameter.sort, scope) for arg, parameter in pairs]
    stands_for = definition.sets(tuple(arg.sort for arg in term.args)).items()
    renaming = ((old, IndexSet(scope.over(new))) for old, new in stands_for)
    inner = Scope({}, tuple(pair for pair in renaming if pair[0] != pair[1]))
    if (limit := asymptotics.DEFINED.get(definition)) is not None:
        return limit(compiler, inner, definition.parameters, *args)
    finite = [n for n, arg in enumerate(term.args) if isinstance(arg.sort, IndexSet)]
    taken = set(uses(arg for n, arg in enumerate(args) if n not in finite))
    indices: dict[Axis, Node] = {}
    for n in () if varies_in_time(taken) or not compiler.closes else finite:
        own = fresh_axis(scope.over(term.args[n].sort), taken)
        taken.add(own)
        indices[own], args[n] = args[n], index(own)
    body = compiler.value(definition.body, inner.binding(definition.parameters, args))
    return at(body, indices) if isinstance(body, Node) else body


def _arithmetic(compiler: Compiler, term: Term, scope: Scope) -> Value:
    values = [compiler.value(arg, scope) for arg in term.args]
    x, y = (Time(0), *values) if term.op == "neg" else values
    if isinstance(x, Time) and isinstance(y, Time):
        if term.op != "mul":
            return x.plus(y, 1 if term.op == "add" else -1)
        if not (x.terms and y.terms):
            return Time(0).plus(x, y.constant) if x.terms else Time(0).plus(y, x.constant)
    x, y = compiler.as_node(x), compiler.as_node(y)
    return make("neg", y) if term.op == "neg" else _ARITHMETIC[term.op](x, y)


def _quotient(compiler: Compiler, term: Term, scope: Scope) -> Node:
    x, y = (compiler.node(arg, scope) for arg in term.args)
    with suppress(Unsupported):  # An enclosing series may still divide by a power.
        y = closed_form(y)
    return div(x, y)


def _function(compiler: Compiler, term: Term, scope: Scope) -> Node:
    return make(term.op, *(compiler(arg, scope) for arg in term.args))


def _absolute(node: Node) -> Node:
    """Under a series, |γᵗx| is |γ|ᵗ|x|."""
    if node.pending and node.op in ("mul", "div"):
        return make(node.op, *map(_absolute, node.args))
    if node.pending and node.op == "power" and not node.data[3]:
        return make("power", make("abs", node.args[0]), data=node.data)
    return make("abs", closed_form(node))


def _reduction(compiler: Compiler, term: Term, scope: Scope) -> Node:
    axes, entries = compiler.opened(scope, *term.args)
    if term.op == "mean":
        return dot(entries[0], entries[1], axes, absorbing=1)
    return reduced(term.op, entries[0] if term.op == "sum" else closed_form(entries[0]), axes)


def _inverse(compiler: Compiler, term: Term, scope: Scope) -> Node:
    matrix, *ends = term.args
    rows, columns = axes = matrix_axes(scope.over(ends[0].sort))
    result = square(term.op, compiler.table(matrix, scope, axes), [rows], [columns])
    sides = axes if term.op == "inverse" else (columns, rows)
    return at(result, {a: compiler.node(end, scope) for a, end in zip(sides, ends, strict=True)})


def _derivative(compiler: Compiler, term: Term, scope: Scope) -> Node:
    function, point, *entry = term.args
    probe = fresh_name("probe.", scope.taken(function, point))
    at_point = compiler.value(point, scope) if entry else compiler(point, scope)
    moved, axes = nudged(at_point, probe, [scope.over(each.sort) for each in entry])
    body = compiler.node(function.args[0], scope.binding(function.data, [moved]))
    indices = {a: compiler.node(each, scope) for a, each in zip(axes, entry, strict=True)}
    if body.pending is None:
        return at(differentiate(body, probe), indices)
    chosen = product(delta(index(a), each) for a, each in indices.items())
    return dot(chosen, open_node("derivative", body, binds=probe), axes)


def _comparison(compiler: Compiler, term: Term, scope: Scope) -> Node:
    x, y = (compiler(arg, scope) for arg in term.args)
    if isinstance(term.args[0].sort, IndexSet):
        return make("same", x, y) if term.op == "eq" else make("not", make("same", x, y))
    mirrored = {"ge": "le", "gt": "lt"}.get(term.op)
    op, x, y = (mirrored, y, x) if mirrored else (term.op, x, y)
    implied = {"le": [(x, y)], "lt": [(x, y)], "eq": [(x, y), (y, x)]}.get(op, [])
    return conjunction(
        [make(op, x, y), *filter(None, (extrema.at_most(*pair) for pair in implied))]
    )


def _connective(compiler: Compiler, term: Term, scope: Scope) -> Node:
    parts = [compiler.node(arg, scope) for arg in term.args]
    if term.op == "implies":
        parts[0] = make("not", parts[0])
    return conjunction(parts) if term.op == "and" else disjunction(parts)


def _foreign(compiler: Compiler, term: Term, scope: Scope) -> Node:
    raise Unsupported(f"{term.data} is outside the language")


_COMPILERS: dict[str, Callable[[Compiler, Term, Scope], Any]] = {
    "num": _number,
    "var": _variable,
    "lam": _family,
    "defined": _defined,
    "foreign": _foreign,
    "size": lambda compiler, term, scope: size(scope.over(term.data)),
    "div": _quotient,
    "derivative": _derivative,
    "smooth": lambda compiler, term, scope: make("sampled", TRUE),
    **dict.fromkeys(("add", "sub", "mul", "neg"), _arithmetic),
    "abs": lambda compiler, term, scope: _absolute(compiler.node(term.args[0], scope)),
    **dict.fromkeys(("exp", "log", "sqrt", "relative_entropy", "not"), _function),
    **dict.fromkeys(("sum", "mean", "max", "min", "argmax"), _reduction),
    **dict.fromkeys(("inverse", "pinv"), _inverse),
    **dict.fromkeys(("eq", "ne", "le", "lt", "ge", "gt"), _comparison),
    **dict.fromkeys(("and", "or", "implies"), _connective),
    **dict.fromkeys(("forall", "exists"), quantifiers.quantifier),
    **dict.fromkeys(("sup", "inf"), extrema.extremum),
    "pow": temporal.power,
    "indicator": temporal.indicator,
    "matrix_power": temporal.power_of_matrix,
    "partial_sum": temporal.over_range,
    "product": temporal.over_range,
    "series": temporal.series,
    "expect": temporal.expectation,
    "estimates": asymptotics.estimates,
}
