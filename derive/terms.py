"""Terms as written: immutable, typed SymPy nodes that never evaluate, cancel or reorder.

Equal terms are one object. A family is always a `lam`, so `pi` is the term (s, a) ↦ π(a|s).
`derive.signature` lists the operators.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache, partial
from typing import TYPE_CHECKING, Any

from .signature import Signature, sort_of
from .sorts import (
    PROP,
    TIME,
    ClaimError,
    Function,
    Sets,
    Sort,
    Variable,
    domain_of,
    resort,
    sets_in,
    value_sort,
)

if TYPE_CHECKING:  # With an untyped base, a term would pass for a value of any type.

    class Expr:
        def __new__(cls, *args: Any) -> Any: ...

    class Boolean: ...

else:
    from sympy import Expr
    from sympy.logic.boolalg import Boolean

_TERMS: dict[tuple[Any, ...], Term] = {}
_DEFINITIONS: dict[tuple[Any, ...], Definition] = {}


def _operator(op: str, swapped: bool = False) -> Callable[[Term, Any], Term]:
    """A Python operator that builds a node; on families it acts entry by entry."""

    def build(self: Term, other: Any) -> Term:
        pair = (lift(other), self) if swapped else (self, lift(other))
        return entrywise(op, *pair)

    return build


class Term(Expr):
    """A node: an operator `op`, its `args`, and `data` such as a number or a variable."""

    __slots__ = ("args", "data", "free", "op", "sort")
    op: str
    data: Any
    args: tuple[Term, ...]
    sort: Sort
    free: frozenset[Variable]
    is_commutative = True
    is_number = False
    _op_priority = 100.0  # Makes SymPy's own objects hand their operators over to ours.

    def __new__(cls, op: str, args: tuple[Term, ...] = (), data: Any = None) -> Term:
        key = (op, args, data)
        term = _TERMS.get(key)
        if term is None:
            sort = sort_of(op, args, data)
            free = args[0].free if args else frozenset()
            for arg in args[1:]:
                free = free if arg.free <= free else free | arg.free
            term = Expr.__new__(Statement if sort == PROP else Term, *args)
            term.op, term.args, term.data, term.sort = op, args, data, sort
            term.free = free | {data} if op == "var" else free - set(data) if op == "lam" else free
            _TERMS[key] = term
        return term

    __eq__ = object.__eq__
    __ne__ = object.__ne__
    __hash__ = object.__hash__

    def _hashable_content(self) -> tuple[Any, ...]:
        return (self.op, repr(self.data), *self.args)

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return Term, (self.op, self.args, self.data)

    def func(self, *args: Any) -> Term:
        return Term(self.op, tuple(map(lift, args)), self.data)

    def __repr__(self) -> str:
        inside = ", ".join(map(repr, self.args))
        if self.op == "lam":
            head = head_of(self)
            return str(head) if head else f"({', '.join(map(str, self.data))}) ↦ {inside}"
        if self.op in _INFIX and len(self.args) > 1:
            return "(" + _INFIX[self.op].join(map(repr, self.args)) + ")"
        name = self.op if self.data is None else str(self.data)
        return f"{name}({inside})" if inside else name

    __str__ = __repr__

    def _sympystr(self, printer: Any) -> str:
        return repr(self)

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", True)
    __pow__, __rpow__ = _operator("pow"), _operator("pow", True)
    __le__, __lt__, __ge__, __gt__ = map(_operator, ("le", "lt", "ge", "gt"))
    __and__ = _operator("and")

    def __neg__(self) -> Term:
        return entrywise("neg", self)

    def __abs__(self) -> Term:
        return entrywise("abs", self)

    def __invert__(self) -> Term:
        return Term("not", (self,))

    def __or__(self, other: Any) -> Any:
        """`p | q` is a disjunction, and the bar in `pi(a | s)` a condition."""
        return Term("or", (self, lift(other))) if self.sort == PROP else Given(self, other)

    def __matmul__(self, other: Term) -> Term:
        """Sum over the last index of one family and the first of another."""
        if self.op != "lam" or other.op != "lam":
            raise ClaimError(f"@ joins two vectors or matrices, not {self} and {other}")
        *rows, inner = variables = fresh_copies(self.data, self.free | other.free)
        columns = fresh_copies(other.data[1:], self.free | other.free | set(variables))
        entry = self(*map(var, variables)) * other(*map(var, (inner, *columns)))
        return lam((*rows, *columns), Term("sum", (lam((inner,), entry),)))

    def __call__(self, *args: Any) -> Term:
        """An entry of a family. `P(y | s, a)` is `P(s, a, y)`."""
        values = positional(args)
        if self.op != "lam" or len(values) != len(self.data):
            count = len(domain_of(self.sort))
            raise ClaimError(f"{self} takes {count} indices, but got {len(values)}")
        return _applied(self, values)

    def where(self, values: Mapping[Term, Any]) -> Term:
        """This term with some numbers, indices or families replaced, such as a second MDP's."""
        return substitute(self, assignment(values))


class Statement(Term, Boolean):
    """A term that is true or false."""

    __slots__ = ()

    def __bool__(self) -> bool:
        raise TypeError(f"{self} has no truth value in Python: join statements with & or |")


_INFIX = {
    **{"add": " + ", "sub": " - ", "mul": "·", "div": "/", "pow": "^", "and": " and "},
    **{"eq": " = ", "ne": " ≠ ", "le": " ≤ ", "lt": " < ", "ge": " ≥ ", "gt": " > "},
    **{"or": " or ", "implies": " ⟹ "},
}


@dataclass(frozen=True)
class Given:
    """`outcome | condition`, on its way into a family or an expectation."""

    outcome: Term
    condition: Any


def positional(args: tuple[Any, ...]) -> tuple[Term, ...]:
    """Arguments in stored order: the conditions first, the outcome last."""
    if args and isinstance(args[0], Given):
        first = args[0].condition
        args = (*(first if isinstance(first, tuple) else (first,)), *args[1:], args[0].outcome)
    return tuple(map(lift, args))


@dataclass(frozen=True, eq=False)
class Definition:
    """A name for a closed term of some parameters. It applies to any finite sets.

    `latex` is a template in which `#name` stands for a parameter. The last `implicit`
    parameters are not usually written, such as the MDP of V. A proof treats a use of an
    `inline` definition as its body, and keeps any other folded until it needs the body.
    """

    name: str
    parameters: tuple[Variable, ...]
    body: Term
    latex: str = ""
    implicit: int = 0
    inline: bool = False

    def __post_init__(self) -> None:
        declared = {s for p in self.parameters for s in sets_in(p.sort)}
        loose = (self.body.free - set(self.parameters)) | (sets_of(self.body) - declared)
        if loose or len(set(self.parameters)) < len(self.parameters) or self.body.op == "lam":
            names = ", ".join(sorted(map(str, loose))) or "a repeated or missing index"
            raise ClaimError(f"the definition of {self.name} depends on {names}")
        _DEFINITIONS.setdefault(self._fields(), self)

    def _fields(self) -> tuple[Any, ...]:
        return self.name, self.parameters, self.body, self.latex, self.implicit, self.inline

    def __reduce__(self) -> tuple[Any, ...]:
        return _definition, self._fields()

    def __repr__(self) -> str:
        return self.name

    def sets(self, sorts: tuple[Sort, ...]) -> Sets:
        """Which set stands for each of the definition's own, given its arguments' sorts."""
        pairs = zip(self.parameters, sorts, strict=False)
        found = [x for p, s in pairs for x in zip(sets_in(p.sort), sets_in(s), strict=False)]
        return dict(reversed(found))

    def signature(self, sorts: tuple[Sort, ...]) -> Signature:
        sets = self.sets(sorts)
        return tuple(resort(p.sort, sets) for p in self.parameters), resort(self.body.sort, sets)


def _definition(*fields: Any) -> Definition:
    """The definition that this process has already, so that one sent from another is the same."""
    return _DEFINITIONS.get(fields) or Definition(*fields)


def lift(value: Any) -> Term:
    """A Python number or a SymPy expression as a term. Decimals are read exactly."""
    if isinstance(value, Term):
        return value
    if type(value) in (int, Fraction):
        return Term("num", (), Fraction(value))
    from .translate import translate

    return translate(value)


@cache
def var(variable: Variable) -> Term:
    """A variable as a term; for a family, the `lam` that applies it."""
    names = enumerate(domain_of(variable.sort))
    indices = fresh_copies([Variable("ijklmn"[n % 6], sort) for n, sort in names], {variable})
    return lam(indices, Term("var", tuple(map(var, indices)), variable))


def lam(variables: Iterable[Variable], body: Term) -> Term:
    """The family that maps the variables to the body; with no variables, the body."""
    bound = tuple(variables)
    return Term("lam", (body,), bound) if bound else body


def forall(variables: Iterable[Variable], body: Term) -> Term:
    bound = tuple(variables)
    return Term("forall", (lam(bound, body),)) if bound else body


@lru_cache(maxsize=200_000)
def head_of(term: Term) -> Variable | None:
    """The variable that a term is nothing more than, if there is one."""
    bound, body = (term.data, term.args[0]) if term.op == "lam" else ((), term)
    if body.op == "var" and body.data not in bound and tuple(map(head_of, body.args)) == bound:
        return body.data
    return None


def variable_of(term: Any) -> Variable:
    variable = head_of(lift(term))
    if variable is None:
        raise ClaimError(f"{term} is not a variable")
    return variable


def assignment(values: Mapping[Term, Any]) -> dict[Variable, Term]:
    """Values by variable. A family that is smooth in θ takes a value written in terms of θ."""
    assigned = {}
    for key, given in values.items():
        value, entry = lift(given), key.args[0] if key.op == "lam" else key
        if head_of(key) is None and entry.op == "var" and entry.args:
            indices, body = (value.data, value.args[0]) if value.op == "lam" else ((), value)
            assigned[entry.data] = lam((variable_of(entry.args[0]), *indices), body)
        else:
            assigned[variable_of(key)] = value
    return assigned


def fresh_copies(variables: Iterable[Variable], taken: Iterable[Variable]) -> list[Variable]:
    """Copies of the variables that differ from each other and from those taken."""
    avoid, copies = set(taken), []
    for variable in variables:
        copies.append(variable.fresh(avoid))
        avoid.add(copies[-1])
    return copies


def in_order(variables: Iterable[Variable]) -> list[Variable]:
    """Variables in an order that is the same in every process."""
    return sorted(variables, key=lambda v: (v.name, v.tag, v.kind, v.latex, str(v.sort)))


def entrywise(op: str, *args: Term) -> Term:
    """Apply an operator, entry by entry if some arguments are families."""
    family = next((arg for arg in args if arg.op == "lam"), None)
    if family is None:
        return Term(op, args)
    indices = fresh_copies(family.data, frozenset().union(*(arg.free for arg in args)))
    body = Term(op, tuple(a(*map(var, indices)) if a.op == "lam" else a for a in args))
    return forall(indices, body) if body.sort == PROP else lam(indices, body)


def subterms(term: Term) -> Iterator[Term]:
    """Each distinct node once, parents first. Definitions stay folded."""
    seen, pending = set(), [term]
    while pending:
        node = pending.pop()
        if node not in seen:
            seen.add(node)
            yield node
            pending.extend(reversed(node.args))


def sets_of(term: Term) -> set[Any]:
    """The finite sets that a term mentions."""
    nodes = list(subterms(term))
    found = {s for node in nodes for s in sets_in(node.sort)}
    return found | {node.data for node in nodes if node.op == "size"}


def substitute(term: Term, values: Mapping[Variable, Term], sets: Sets | None = None) -> Term:
    """Replace free variables, and finite sets, renaming bound variables to avoid capture."""
    sets = {old: new for old, new in (sets or {}).items() if old != new}
    if sets:
        values = {v: values[v] if v in values else var(_resorted(v, sets)) for v in term.free}
    return _substitute(term, values, sets)


@lru_cache(maxsize=200_000)
def _applied(family: Term, values: tuple[Term, ...]) -> Term:
    return _substitute(family.args[0], dict(zip(family.data, values, strict=True)), {})


def _resorted(variable: Variable, sets: Sets) -> Variable:
    sort = resort(variable.sort, sets)
    return Variable(variable.name, sort, variable.latex, variable.kind, variable.tag)


def _substitute(term: Term, values: Mapping[Variable, Term], sets: Sets) -> Term:
    if not sets and term.free.isdisjoint(values):
        return term
    if term.op == "lam":
        inner = {v: values[v] for v in term.free if v in values}
        taken = term.free.difference(inner).union(*(value.free for value in inner.values()))
        bound = term.data
        if sets or not taken.isdisjoint(bound):
            bound = tuple(fresh_copies((_resorted(v, sets) for v in bound), taken))
            inner.update(zip(term.data, map(var, bound), strict=True))
        return Term("lam", (_substitute(term.args[0], inner, sets),), bound)
    args = tuple([_substitute(arg, values, sets) for arg in term.args])
    if term.op == "var" and term.data in values:
        value = values[term.data]
        return _applied(value, args) if args else value
    return Term(term.op, args, sets.get(term.data, term.data) if term.op == "size" else term.data)


@cache
def unfold(term: Term) -> Term:
    """The body of a `defined` term, for its arguments."""
    definition = term.data
    sets = definition.sets(tuple(arg.sort for arg in term.args))
    values = dict(zip(definition.parameters, term.args, strict=True))
    return substitute(definition.body, values, sets)


def is_natural(term: Term) -> bool:
    """Whether a time, or each entry of a family of times, is plainly at least 0."""
    if term.op in ("add", "mul", "lam"):
        return all(map(is_natural, term.args))
    if term.op == "num":
        return term.sort == TIME and term.data >= 0
    return term.op == "var" and value_sort(term.sort) == TIME


@cache
def alpha(term: Term) -> Term:
    """One term for all the ways of naming the bound variables."""
    if not term.args:
        return term
    if term.op != "lam":
        return Term(term.op, tuple(map(alpha, term.args)), None if term.op == "and" else term.data)
    assert isinstance(term.sort, Function)
    bound = fresh_copies(map(partial(Variable, "_"), term.sort.domain), term.free)
    return lam(bound, alpha(term(*map(var, bound))))
