"""Statements in plain form: only =, ≠, ≤, <, and, implies and the quantifiers."""

from __future__ import annotations

from functools import cache

from ..terms import Term, lam, lift

FALSE = lift(0) < 0
_FLIPPED = {"ge": "le", "gt": "lt"}
_NEGATED = {"eq": "ne", "ne": "eq", "le": "gt", "lt": "ge", "ge": "lt", "gt": "le"}
_DUAL = {"forall": "exists", "exists": "forall"}


def all_of(*parts: Term) -> Term:
    return parts[0] if len(parts) == 1 else Term("and", parts)


def implies(premise: Term, conclusion: Term) -> Term:
    return Term("implies", (premise, conclusion))


@cache
def plain(statement: Term) -> Term:
    """An equivalent statement, in which `not` stands only before what has no opposite."""
    op, args = statement.op, statement.args
    if op == "not":
        return _negation(args[0])
    if op in _FLIPPED:
        return Term(_FLIPPED[op], args[::-1])
    if op == "or":
        return _negation(all_of(*(~arg for arg in args)))
    if op in ("and", "implies"):
        return Term(op, tuple(map(plain, args)))
    if op in _DUAL:
        return Term(op, (lam(args[0].data, plain(args[0].args[0])),))
    return statement


def _negation(statement: Term) -> Term:
    op, args = statement.op, statement.args
    if op == "not":
        return plain(args[0])
    if op in _NEGATED:
        return plain(Term(_NEGATED[op], args))
    if op == "or":
        return plain(all_of(*(~arg for arg in args)))
    if op == "and":
        return plain(implies(all_of(*args[:-1]), ~args[-1])) if args else FALSE
    if op == "implies":
        return plain(all_of(args[0], ~args[1]))
    if op in _DUAL:
        return Term(_DUAL[op], (lam(args[0].data, _negation(args[0].args[0])),))
    return ~statement
