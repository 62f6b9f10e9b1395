"""Small changes to a claim: slips that usually make it false, and rewrites that never do.

They test the checker. No false mutant may be proved, and no rewrite may change a verdict.
A mutant can still be true, so only the evaluator says which are false.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from .claim import Claim
from .notation import is_running_index
from .sorts import REAL, Variable, is_index
from .terms import Term, alpha, fresh_copies, in_order, lam, lift, var

Scope = frozenset[Variable]

_OPPOSITE_SIGN = {"add": "sub", "sub": "add"}
_OPPOSITE_EXTREME = {"max": "min", "min": "max"}
_MIRRORED = {"eq": "eq", "ne": "ne", "le": "ge", "lt": "gt", "ge": "le", "gt": "lt"}
_STRICT = {"le": "lt", "ge": "gt"}


@dataclass(frozen=True)
class Variant:
    """A changed claim, and the kind of change. It keeps the original's hints, but not its id."""

    kind: str
    claim: Claim


def mutants(claim: Claim) -> list[Variant]:
    """Each different claim that one slip gives, in a fixed order."""
    anonymous = claim.changed(id=None)
    seen, found = {alpha(claim.statement)}, []
    for kind, statement in _slipped(claim.statement, claim.statement.free):
        if alpha(statement) not in seen:
            seen.add(alpha(statement))
            found.append(Variant(kind, anonymous.changed(statement=statement)))
    return found + [Variant("dropped hypothesis", anonymous.without(h)) for h in claim.hypotheses]


def rewrites(claim: Claim) -> list[Variant]:
    """The same claim written in other ways, each applied throughout the statement."""
    changed = ((kind, _everywhere(claim.statement, change)) for kind, change in _REWRITES.items())
    return [
        Variant(kind, claim.changed(id=None, statement=statement))
        for kind, statement in changed
        if statement is not claim.statement
    ]


def _with(term: Term, args: tuple[Term, ...]) -> Term:
    """The node with other arguments. A chain becomes a plain conjunction, as its links may part."""
    return Term(term.op, args, None if term.op == "and" and args != term.args else term.data)


def _slipped(term: Term, scope: Scope) -> Iterator[tuple[str, Term]]:
    """The term with one slip, at its root or in any part that is written."""
    yield from _slips(term, scope)
    inner = scope.union(term.data) if term.op == "lam" else scope
    hidden = term.data.implicit if term.op == "defined" else 0
    for place, arg in enumerate(term.args[: len(term.args) - hidden]):
        for kind, other in _slipped(arg, inner):
            if other.sort == arg.sort or arg.sort == REAL:
                yield kind, _with(term, (*term.args[:place], other, *term.args[place + 1 :]))


def _slips(term: Term, scope: Scope) -> Iterator[tuple[str, Term]]:
    op, args = term.op, term.args
    if op == "num":
        yield from (("constant", lift(term.data + step)) for step in (1, -1))
    elif op == "var":
        yield from _other_letters(term, scope)
    elif op in _OPPOSITE_SIGN:
        yield "sign", Term(_OPPOSITE_SIGN[op], args)
        yield "dropped term", args[0]
    elif op == "neg":
        yield "sign", args[0]
    elif op in ("div", "abs"):
        yield "dropped divisor" if op == "div" else "sign", args[0]
    elif op in _OPPOSITE_EXTREME:
        yield "swapped extreme", Term(_OPPOSITE_EXTREME[op], args)
    elif op in _MIRRORED:
        yield "relation", Term(_MIRRORED[op], args)
        yield "relation", Term(_STRICT.get(op, op), args)
        if args[1].sort == REAL:
            yield "constant", Term(op, (args[0], lift(2) * args[1]))
    elif op == "implies":
        yield "dropped hypothesis", args[1]


def _other_letters(term: Term, scope: Scope) -> Iterator[tuple[str, Term]]:
    own = term.data
    if own.kind == "discount":
        yield "dropped discount", lift(1)
    kind = "swapped index" if is_index(own.sort) else "swapped letter"
    for other in in_order(scope):
        if other.sort == own.sort and other != own:
            yield kind, Term("var", term.args, other)


def _everywhere(term: Term, change: Callable[[Term], Term]) -> Term:
    return change(_with(term, tuple(_everywhere(arg, change) for arg in term.args)))


def _renamed(term: Term) -> Term:
    if term.op != "lam":
        return term
    names = (replace(v, name="z", latex="z") if is_running_index(v) else v for v in term.data)
    bound = fresh_copies(names, term.free)
    return lam(bound, term(*map(var, bound)))


def _commuted(term: Term) -> Term:
    return Term(term.op, term.args[::-1]) if term.op in ("add", "mul") else term


def _sums_exchanged(term: Term) -> Term:
    if term.op != "sum" or term.args[0].args[0].op != "sum":
        return term
    outer = term.args[0]
    inner = outer.args[0].args[0]
    if not set(outer.data).isdisjoint(inner.data):
        return term
    return Term("sum", (lam(inner.data, Term("sum", (lam(outer.data, inner.args[0]),))),))


def _sides_swapped(term: Term) -> Term:
    return Term(_MIRRORED[term.op], term.args[::-1]) if term.op in _MIRRORED else term


_REWRITES = {
    "renamed indices": _renamed,
    "reordered terms and factors": _commuted,
    "reordered sums": _sums_exchanged,
    "swapped sides": _sides_swapped,
}
