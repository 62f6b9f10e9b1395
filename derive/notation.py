"""How to write a term: declarations, sums, expectations, derivatives and logic.

Everything here builds nodes exactly as written. `derive.symbols` has the usual letters, and
`derive.definitions` has V, Q, KL and the rest.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sympy import oo

from .sorts import PROP, REAL, TIME, ClaimError, Function, IndexSet, Sort, Variable, is_index
from .standing import SMOOTH, conditions, standing
from .terms import (
    Definition,
    Term,
    entrywise,
    fresh_copies,
    head_of,
    in_order,
    lam,
    lift,
    positional,
    var,
    variable_of,
)
from .translate import derivative

RELATION_SIGNS = {"=": "eq", "!=": "ne", "<=": "le", "<": "lt", ">=": "ge", ">": "gt"}


def Index(name: str, over: Sort, latex: str = "") -> Term:
    """An index over a finite set or over `TIME`. Left free, it means "for every"."""
    return var(Variable(name, over, latex or name))


def Family(
    name: str,
    *domain: Sort,
    kind: str = "real",
    values: Sort = REAL,
    latex: str = "",
    smooth_in: Term | None = None,
) -> Term:
    """An unknown family, or with no domain an unknown number.

    `kind` brings standing hypotheses (see `derive.standing`); a distribution is one over the
    last index. `values` is a set for a family of indices, such as a deterministic policy.
    `smooth_in` names a parameter that the family depends on, smoothly and for all its values.
    """
    if smooth_in is not None:
        domain, kind = (smooth_in.sort, *domain), SMOOTH + kind
    if kind == "real" and is_index(values):
        kind = "natural"  # Marks one fixed index, as opposed to an `Index`.
    variable = Variable(name, Function(domain, values) if domain else values, latex or name, kind)
    standing(variable)
    family = var(variable)
    if smooth_in is None:
        return family
    indices = fresh_copies(family.data[1:], smooth_in.free)
    return lam(indices, family(smooth_in, *map(var, indices)))


def Lambda(indices: Term | Sequence[Term], body: Any) -> Term:
    """The family that maps the indices to the body, such as a mixture of two policies."""
    return lam(_variables(indices), lift(body))


def _variables(terms: Term | Iterable[Term]) -> list[Variable]:
    return [variable_of(term) for term in ([terms] if isinstance(terms, Term) else terms)]


def Sum(body: Any, *limits: Any) -> Term:
    """`Sum(x, s, a)`, `Sum(x, (t, 0, oo))` or `Sum(x, (k, 0, n - 1))`, outermost first."""
    total = lift(body)
    for limit in reversed(limits):
        if not isinstance(limit, tuple):
            total = Term("sum", (Lambda(limit, total),))
        elif len(limit) == 3 and limit[2] is oo:
            total = Term("series", (Lambda([limit[0]], total), lift(limit[1])))
        else:
            total = _over_range("partial_sum", total, limit)
    return total


def Product(body: Any, limit: tuple[Any, Any, Any]) -> Term:
    """`Product(x, (k, first, last))`, over a finite range of times."""
    return _over_range("product", lift(body), limit)


def _over_range(op: str, body: Term, limit: tuple[Any, ...]) -> Term:
    if len(limit) != 3 or lift(limit[0]).sort != TIME:
        raise ClaimError(f"{limit} is not (time, first, last); a finite set needs no limits")
    return Term(op, (Lambda([limit[0]], body), lift(limit[1]), lift(limit[2])))


def Mean(body: Any, *draws: tuple[Term, Any]) -> Term:
    """`Mean(x, (s, d(s)), (a, pi(a | s)))`: each index is drawn with the weight beside it."""
    mean = lift(body)
    for index, weight in reversed(draws):
        mean = Term("mean", (Lambda(index, weight), Lambda(index, mean)))
    return mean


def _is_finite_index(value: Any) -> bool:
    return isinstance(value, Term) and isinstance(value.sort, IndexSet)


def Max(body: Any, *rest: Any) -> Term:
    """`Max(x, s, a)` over finite indices, or `Max(x, y)` of two numbers."""
    over = all(map(_is_finite_index, rest))
    return Term("max", (Lambda(rest, body),)) if over else _LARGER(body, *rest)


def Min(body: Any, *rest: Any) -> Term:
    """`Min(x, s, a)` over finite indices, or `Min(x, y)` of two numbers."""
    over = all(map(_is_finite_index, rest))
    return Term("min", (Lambda(rest, body),)) if over else _SMALLER(body, *rest)


def ArgMax(body: Any, index: Term) -> Term:
    """The first index at which the body is largest."""
    return Term("argmax", (Lambda(index, body),))


def Sup(body: Any, over: Term | Sequence[Term], *subject_to: Any) -> Term:
    """The supremum over numbers or families that meet their kind and the constraints."""
    return Term("sup", (Lambda(over, And(*_guards(over), *subject_to)), Lambda(over, body)))


def Inf(body: Any, over: Term | Sequence[Term], *subject_to: Any) -> Term:
    """The infimum, like `Sup`."""
    return Term("inf", Sup(body, over, *subject_to).args)


def Abs(x: Any) -> Term:
    return entrywise("abs", lift(x))


def log(x: Any) -> Term:
    return entrywise("log", lift(x))


def exp(x: Any) -> Term:
    return entrywise("exp", lift(x))


def sqrt(x: Any) -> Term:
    return entrywise("sqrt", lift(x))


def RelativeEntropy(x: Any, y: Any) -> Term:
    """x log(x/y): 0 where x = 0, and otherwise +∞ where y = 0."""
    return entrywise("relative_entropy", lift(x), lift(y))


def Indicator(statement: Any) -> Term:
    return Term("indicator", (lift(statement),))


def Size(over: IndexSet) -> Term:
    return Term("size", (), over)


def _matrix(op: str, matrix: Term, *extra: Term) -> Term:
    if matrix.op != "lam" or len(matrix.data) != 2:
        raise ClaimError(f"{matrix} is not a matrix: it needs exactly two indices")
    indices = fresh_copies(matrix.data, matrix.free.union(*(x.free for x in extra)))
    return lam(indices, Term(op, (matrix, *extra, *map(var, indices))))


def MatrixPower(matrix: Term, n: Any) -> Term:
    return _matrix("matrix_power", matrix, lift(n))


def Inverse(matrix: Term) -> Term:
    """The inverse matrix. A claim that uses it is proved only if it exists."""
    return _matrix("inverse", matrix)


def PseudoInverse(matrix: Term) -> Term:
    return _matrix("pinv", matrix)


def Transpose(matrix: Term) -> Term:
    return lam(reversed(matrix.data), matrix.args[0])


def Identity(over: Sort) -> Term:
    i, j = Index("i", over), Index("j", over)
    return Lambda((i, j), Indicator(Eq(i, j)))


def Grad(body: Any, *entries: Term) -> Term:
    """`Grad(x, theta(k))` is ∂x/∂θ_k, and `Grad(x, theta(j), theta(k))` a Hessian's entry."""
    result = lift(body)
    for entry in reversed(entries):
        result = derivative(result, lift(entry))
    return result


def Smooth(body: Any, parameter: Term) -> Term:
    return Term("smooth", (Lambda(parameter, body),))


def Eq(left: Any, right: Any) -> Term:
    return entrywise("eq", lift(left), lift(right))


def Ne(left: Any, right: Any) -> Term:
    """Unequal; for two families, unequal somewhere."""
    left, right = lift(left), lift(right)
    return ~Eq(left, right) if "lam" in (left.op, right.op) else Term("ne", (left, right))


def And(*parts: Any) -> Term:
    return lift(parts[0]) if len(parts) == 1 else Term("and", tuple(map(lift, parts)))


def Or(*parts: Any) -> Term:
    return Term("or", tuple(map(lift, parts)))


def Implies(premise: Any, conclusion: Any) -> Term:
    return Term("implies", (lift(premise), lift(conclusion)))


def Is(kind: str, family: Any) -> Term:
    """`Is("distribution", p)`: the conditions of a kind, as a statement."""
    return And(*conditions(kind, lift(family)))


def _guards(over: Term | Sequence[Term]) -> list[Term]:
    return [guard for variable in _variables(over) for guard in standing(variable)]


def ForAll(over: Term | Sequence[Term], statement: Any) -> Term:
    """For all values of the variables that meet their kind."""
    guards = _guards(over)
    return Term(
        "forall", (Lambda(over, Implies(And(*guards), statement) if guards else statement),)
    )


def Exists(over: Term | Sequence[Term], statement: Any) -> Term:
    """For some values of the variables that meet their kind."""
    return Term("exists", (Lambda(over, And(*_guards(over), statement)),))


def Chain(first: Any, *rest: Any) -> Term:
    """`Chain(x, y, "<=", z)` says x = y ≤ z. Two sides with no sign between them are equal."""
    links, left, op = [], lift(first), None
    for item in rest:
        if not isinstance(item, str):
            links.append(entrywise(op or "eq", left, lift(item)))
            left, op = lift(item), None
        elif item in RELATION_SIGNS and op is None:
            op = RELATION_SIGNS[item]
        else:
            raise ClaimError(f"{item!r} cannot stand here; use one of {' '.join(RELATION_SIGNS)}")
    if op is not None or not links:
        raise ClaimError("a chain needs at least two sides, and must end with one")
    return Term("and", tuple(links), "chain")


@dataclass(frozen=True)
class Quantity:
    """A definition as one writes it: `V[pi](s)`, `J[pi]` or `G(t)`."""

    definition: Definition
    brackets: int
    given: tuple[Term, ...] = ()

    def __getitem__(self, key: Any) -> Any:
        values = tuple(map(lift, key if isinstance(key, tuple) else (key,)))
        if self.given or len(values) != self.brackets:
            raise ClaimError(f"{self.definition} takes {self.brackets} arguments in [...]")
        ready = Quantity(self.definition, self.brackets, values)
        return ready if self._written() > len(values) else ready()

    def __call__(self, *args: Any) -> Term:
        written = (*self.given, *positional(args))
        if len(self.given) != self.brackets or len(written) != self._written():
            raise ClaimError(
                f"{self.definition} takes {self.brackets} arguments in [...] "
                f"and {self._written() - self.brackets} in (...)"
            )
        implicit = self.definition.parameters[len(written) :]
        return Term("defined", (*written, *map(var, implicit)), self.definition)

    def _written(self) -> int:
        return len(self.definition.parameters) - self.definition.implicit

    def __repr__(self) -> str:
        return self.definition.name


def define(
    name: str,
    latex: str,
    brackets: Sequence[Term],
    arguments: Sequence[Term],
    body: Any,
    inline: bool = False,
) -> Quantity:
    """Name a term: `define("V", "V^{#pi}(#s)", [pi], [s], ...)` gives `V[pi](s)`.

    The body's other variables, such as P and γ, are implicit; `.where` replaces them.
    """
    term = lift(body)
    written = _variables([*brackets, *arguments])
    implicit = in_order(term.free - set(written))
    if unbound := [str(v) for v in implicit if is_running_index(v)]:
        raise ClaimError(f"the definition of {name} leaves {', '.join(unbound)} unbound")
    inline = inline or term.sort != REAL
    definition = Definition(name, (*written, *implicit), term, latex, len(implicit), inline)
    return Quantity(definition, len(brackets))


def is_running_index(variable: Variable) -> bool:
    """Whether a variable is an `Index`, as opposed to one fixed state or horizon."""
    return is_index(variable.sort) and variable.kind == "real"


def expectation(
    paths: tuple[Term, Term], policy: Term, transition: Term, start: Term, args: tuple[Any, ...]
) -> Term:
    """The mean of a body over paths, given nothing, s_t, or s_t and a_t."""
    *given, body = positional(args)
    known: dict[Variable | None, tuple[Term, Term]] = {}
    for part in (x for g in given for x in (g.args if g.op == "and" else (g,))):
        entry = part.args[0] if part.op == "eq" else part
        if entry.op != "var" or not entry.args or entry.data in known or entry.sort == PROP:
            raise ClaimError(f"cannot condition on {part}: give one state, or a state and action")
        known[entry.data] = entry.args[0], part.args[1] if part.op == "eq" else entry
    state, action = (known.pop(head_of(path), None) for path in paths)
    if known or (action and (not state or state[0] is not action[0])):
        raise ClaimError("an expectation is conditioned on s_t, or on s_t and a_t at one time")
    origin = (*state, *(action[1:] if action else ())) if state else (lift(0), start)
    return Term("expect", (Lambda(paths, body), policy, transition, *origin))


_x, _y = Family("x"), Family("y")
_LARGER = define("larger", r"\max(#x, #y)", [], [_x, _y], (_x + _y + abs(_x - _y)) / 2, True)
_SMALLER = define("smaller", r"\min(#x, #y)", [], [_x, _y], (_x + _y - abs(_x - _y)) / 2, True)
