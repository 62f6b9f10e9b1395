"""Every operator of the language: what it means, and which arguments it takes.

Only `lam` binds variables; a sum, a maximum or a quantifier takes a `lam` as its argument.
Below, `f` and `p` are families (`lam` terms), `M` is a matrix and `n` a time.

| operator and arguments        | meaning                                                        |
|-------------------------------|----------------------------------------------------------------|
| num                           | the rational `data`                                            |
| var (arguments...)            | the variable `data`, applied to all of its arguments           |
| lam (body)                    | the family that maps the variables `data` to the body          |
| defined (arguments...)        | the definition `data`, folded                                  |
| foreign                       | something outside the language, described by `data`            |
| size                          | the number of elements of the set `data`                       |
| add sub mul div (x, y), neg   | arithmetic; x/0 is undefined                                   |
| pow (x, y)                    | 0⁰ = 1; unless y is a time, it needs x > 0                     |
| abs exp log sqrt (x)          | log needs x > 0, and sqrt x ≥ 0                                |
| relative_entropy (x, y)       | x log(x/y) for x, y ≥ 0: it is 0 at x = 0, else +∞ at y = 0    |
| indicator (statement)         | 1 if it holds, else 0                                          |
| sum max min (f)               | over all of f's indices, which are finite                      |
| argmax (f)                    | the first index at which f is largest                          |
| mean (p, f)                   | Σ p·f; f need not be defined where p = 0                       |
| partial_sum product (f, n, m) | over n ≤ t ≤ m; 0 and 1 if that is empty                       |
| series (f, n)                 | over t ≥ n; defined if it converges absolutely                 |
| sup inf (condition, f)        | over the arguments, of any sort, that meet the condition       |
| matrix_power (M, n, i, j)     | an entry of Mⁿ                                                 |
| inverse pinv (M, i, j)        | an entry of the inverse, or of the Moore–Penrose inverse       |
| derivative (f, θ, i...)       | ∂f/∂θ(i...) at θ, where f takes one family or one number       |
| expect (f, π, P, n, s[, a])   | the mean of f(states, actions) over the paths that follow π    |
|                               | and P from time n on. They start in the state s, or in one     |
|                               | drawn from s if it is a family, and with the action a if given |
| eq ne le lt ge gt (x, y)      | comparisons; eq and ne also take two indices of one set        |
| and or (...), not, implies    | connectives; an `and` with `data` "chain" is a displayed chain |
| forall exists (f)             | quantifiers, over variables of any sort                        |
| smooth (f)                    | f, of one family or number, is differentiable to every order   |
| estimates (f, g, c)           | for any random w_t ≥ 0 and bounded x_t such that w_t·x_t and   |
|                               | w_t have the means f(t) and g(t), the w-weighted mean of x,    |
|                               | over all times of independent paths, tends to c almost surely  |
"""

from __future__ import annotations

from fractions import Fraction
from typing import TYPE_CHECKING, Any

from .sorts import (
    PROP,
    REAL,
    TIME,
    ClaimError,
    Function,
    IndexSet,
    Sort,
    domain_of,
    fits,
    value_sort,
)

if TYPE_CHECKING:
    from .terms import Term

RELATIONS = ("eq", "ne", "le", "lt", "ge", "gt")
Signature = tuple[tuple[Sort, ...], Sort]

_OF_TIME = Function((TIME,), REAL)
_FIXED: dict[str, Signature] = {
    **dict.fromkeys(("size", "foreign"), ((), REAL)),
    **dict.fromkeys(("neg", "abs", "exp", "log", "sqrt"), ((REAL,), REAL)),
    **dict.fromkeys(("add", "sub", "mul", "div", "pow", "relative_entropy"), ((REAL, REAL), REAL)),
    **dict.fromkeys(RELATIONS, ((REAL, REAL), PROP)),
    **dict.fromkeys(("partial_sum", "product"), ((_OF_TIME, TIME, TIME), REAL)),
    "series": ((_OF_TIME, TIME), REAL),
    "indicator": ((PROP,), REAL),
    "not": ((PROP,), PROP),
    "implies": ((PROP, PROP), PROP),
    "estimates": ((_OF_TIME, _OF_TIME, REAL), PROP),
}


def sort_of(op: str, args: tuple[Term, ...], data: Any) -> Sort:
    """The sort of a node, or a `ClaimError` that names the argument which does not fit."""
    wanted, result = _signature(op, args, data)
    name = str(data) if op in ("var", "defined") else op
    if len(wanted) != len(args):
        raise ClaimError(f"{name} takes {len(wanted)} arguments, but got {len(args)}")
    for arg, sort in zip(args, wanted, strict=True):
        if not fits(arg.sort, sort):
            raise ClaimError(
                f"mismatched index sets in {name}({', '.join(map(str, args))}): "
                f"{arg} ranges over {arg.sort}, but that place takes {sort}"
            )
    return result


def _signature(op: str, args: tuple[Term, ...], data: Any) -> Signature:
    sorts = tuple(arg.sort for arg in args)
    if op == "num" and isinstance(data, Fraction):
        return (), TIME if data.denominator == 1 else REAL
    if op == "var":
        return domain_of(data.sort), value_sort(data.sort)
    if op == "lam" and len(args) == 1 and 0 < len(set(data)) == len(data):
        return (value_sort(sorts[0]),), Function(tuple(v.sort for v in data), sorts[0])
    if op == "defined":
        return data.signature(sorts)
    if op in ("and", "or"):
        return (PROP,) * len(args), PROP
    if op in ("eq", "ne") and sorts and isinstance(sorts[0], IndexSet):
        return (sorts[0], sorts[0]), PROP
    linear = op in ("add", "sub", "neg") or (op == "mul" and any(a.op == "num" for a in args))
    if linear and all(sort == TIME for sort in sorts):
        return _FIXED[op][0], TIME
    return _FIXED.get(op) or _family_signature(op, sorts)


def _family_signature(op: str, sorts: tuple[Sort, ...]) -> Signature:
    """The signatures that follow from the domain of the first argument, a family."""
    over = domain_of(sorts[0]) if sorts else ()
    numbers, statements = Function(over, REAL), Function(over, PROP)
    finite = bool(over) and all(isinstance(sort, IndexSet) for sort in over)
    if op in ("sum", "max", "min", "mean") and finite:
        return (numbers,) * (2 if op == "mean" else 1), REAL
    if op == "argmax" and finite and len(over) == 1:
        return (numbers,), over[0]
    if op in ("sup", "inf") and over:
        return (statements, numbers), REAL
    if op in ("forall", "exists") and over:
        return (statements,), PROP
    if op in ("matrix_power", "inverse", "pinv") and finite and over == (over[0],) * 2:
        return (numbers, *([TIME] if op == "matrix_power" else []), *over), REAL
    if op in ("derivative", "smooth") and len(over) == 1 and value_sort(over[0]) == REAL:
        point = (over[0], *domain_of(over[0]))
        return ((numbers, *point), REAL) if op == "derivative" else ((numbers,), PROP)
    if op == "expect" and len(over) == 2 and len(sorts) in (5, 6):
        states, actions = map(value_sort, over)
        if isinstance(states, IndexSet) and isinstance(actions, IndexSet):
            return (
                Function((Function((TIME,), states), Function((TIME,), actions)), REAL),
                Function((states, actions), REAL),
                Function((states, actions, states), REAL),
                TIME,
                Function((states,), REAL) if isinstance(sorts[4], Function) else states,
                actions,
            )[: len(sorts)], REAL
    raise ClaimError(f"{op} cannot be taken over {', '.join(map(str, over)) or 'nothing'}")
