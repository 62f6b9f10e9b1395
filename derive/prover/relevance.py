"""Which lemmas are worth reading for a goal, judged by their words before any normal form."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from ..kernel.logic import plain
from ..kernel.rules import key
from ..standing import standing
from ..terms import Definition, Term, subterms
from .clauses import Clause

# A lemma with one of these operators helps only a goal that has it too, at some depth.
_SPECIAL = {
    **dict.fromkeys(("max", "min", "argmax"), "max"),
    **dict.fromkeys(("inverse", "pinv"), "pinv"),
    **dict.fromkeys(("log", "relative_entropy", "exp"), "log"),
    **{op: op for op in ("abs", "sup", "inf", "derivative", "product", "sqrt")},
}
_ALSO = {"sup": "max", "inf": "max", "derivative": "log", "log": "abs"}
_NEW_QUANTITY = 1.2  # The cost of bringing in a definition that is foreign to the goal.
_NEW_EXPECTATION = 2.5
_MAX_NEW_QUANTITIES = 2

Words = frozenset[str | Definition]


@cache
def words(term: Term, deep: bool) -> Words:
    """A term's definitions and notable operators. Unless `deep`, definitions stay folded."""
    found: set[str | Definition] = set()
    for node in subterms(term):
        if node.op == "defined":
            inner = words(node.data.body, deep) if deep or node.data.inline else frozenset()
            found |= inner if node.data.inline else {node.data, *(inner - {"expect"})}
        elif node.op in _SPECIAL or node.op == "expect":
            found.add(_SPECIAL.get(node.op, node.op))
    return frozenset(found)


def vocabulary(statements: Iterable[Term]) -> Words:
    found = frozenset().union(*(words(statement, True) for statement in statements))
    return found | {_ALSO[word] for word in _ALSO if word in found}


def distance(clause: Clause, known: Words) -> float | None:
    """How far a lemma strays from a goal's words, or None if it is about something else."""
    if any(isinstance(x, str) and x != "expect" for x in words(clause.literal, True) - known):
        return None
    foreign = words(clause.literal, False) - known
    quantities = len(foreign - {"expect"})
    if quantities > _MAX_NEW_QUANTITIES:
        return None
    return _NEW_QUANTITY * quantities + _NEW_EXPECTATION * ("expect" in foreign)


@cache
def conditions(clause: Clause) -> list[Term]:
    """The premises of a lemma that are more than its variables' standing hypotheses."""
    usual = {key(plain(h)) for v in clause.families for h in standing(v)}
    return [premise for premise in clause.premises if key(premise) not in usual]
