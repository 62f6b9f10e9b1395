"""Print relations and logic, and name the runs of conditions that have a name."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from ..signature import RELATIONS
from ..sorts import REAL, ClaimError, IndexSet, Variable, is_index
from ..standing import SMOOTH, conditions
from ..terms import Term, alpha, lam, lift
from . import applications, families
from .boxes import BREAK, Box, Words, items_of, joined, row
from .glyphs import COLON, QUAD, SPACE, SYMBOLS
from .names import PARAMETERS
from .precedence import Level, Printed

if TYPE_CHECKING:
    from .printer import Printer

OPERATORS = ("and", "or", "not", "implies", "forall", "exists", "smooth", "estimates")
SIGNS = {op: SYMBOLS[sign] for op, sign in zip(RELATIONS, "=≠≤<≥>", strict=True)}
_RANGES = {"discount": "<", "unit": "≤"}
_PHRASES = {
    "positive definite": "is positive definite",
    "positive semidefinite": "is positive semidefinite",
    "positive distribution": "is a positive distribution",
    "distribution": "is a distribution",
}


def sentence(printer: Printer, term: Term) -> Box:
    """A whole statement. An outer "for all" follows a plain relation, as in prose."""
    if term.op == "forall" and sides(term.args[0].args[0]) and not _vectors(printer, term, "eq"):
        with printer.binding(term.args[0].data) as indices:
            return _for_all(printer.print(term.args[0].args[0]).box, indices)
    return printer.print(term).box


def _for_all(box: Box, indices: Box) -> Box:
    return row(box, QUAD, BREAK, row(Words("for all "), indices))


def _said(subject: Box, words: str, *rest: Box) -> Box:
    return row(subject, SPACE, BREAK, Words(words), *rest)


def sides(term: Term) -> list[tuple[str, Term]]:
    """A relation or a chain as its sides, each after its relation; otherwise nothing."""
    links = term.args if term.op == "and" and term.data == "chain" else (term,)
    if not links or any(link.op not in RELATIONS for link in links):
        return []
    if any(first.args[1] is not second.args[0] for first, second in pairwise(links)):
        return []
    return [("", links[0].args[0]), *((link.op, link.args[1]) for link in links)]


def parts(term: Term) -> list[Term]:
    """The statements that a conjunction joins. A run such as "p is a distribution" stays whole."""
    if term.op != "and" or not term.args or sides(term):
        return [term]
    runs = (run for run, _ in _runs(term.args))
    return [x for run in runs for x in ([Term("and", run)] if run[1:] else parts(run[0]))]


def statement(printer: Printer, term: Term) -> Printed:
    if chain := sides(term):
        items = [x for op, side in chain for x in (BREAK, SIGNS.get(op), printer.argument(side))]
        return Printed(row(*filter(None, items[1:])), Level.RELATION)
    if vectors := _vectors(printer, *((term.args[0], "ne") if term.op == "not" else (term, "eq"))):
        return vectors
    if term.op in ("and", "or"):
        return _connective(printer, term)
    if term.op == "not":
        inner = printer.print(term.args[0]).at(Level.SUM)
        return Printed(row(Words("not "), inner), Level.RELATION)
    if term.op == "implies":
        premise, conclusion = (printer.print(x).at(Level.CONNECTIVE) for x in term.args)
        return Printed(row(premise, BREAK, SYMBOLS["⟹"], conclusion), Level.IMPLICATION)
    if term.op == "estimates":
        top, bottom = (Term("series", (means, lift(0))) for means in term.args[:2])
        words = ", with its means taken over more and more independent paths, "
        tends = row(Words("tends almost surely to "), printer.argument(term.args[2]))
        ratio = printer.argument(top / bottom)
        return Printed(row(ratio, Words(words), BREAK, tends), Level.RELATION)
    with printer.binding(term.args[0].data) as names:
        body = printer.print(term.args[0].args[0])
    if term.op == "smooth":
        return Printed(_said(body.at(Level.SUM), "is smooth in ", names), Level.RELATION)
    sign = SYMBOLS["\\" + term.op]
    return Printed(row(sign, names, COLON, BREAK, body.box), Level.QUANTIFIER)


def _vectors(printer: Printer, term: Term, relation: str) -> Printed | None:
    """An equation between all entries of two vectors or matrices of parameters, without indices."""
    if term.op != "forall" or any(v.sort != PARAMETERS for v in term.args[0].data):
        return None
    bound, body = term.args[0].data, term.args[0].args[0]
    if body.op != "eq":
        return None
    with printer.binding(bound):
        x, y = (families.whole(printer, side, bound) for side in body.args)
    return x and y and Printed(row(x.box, BREAK, SIGNS[relation], y.box), Level.RELATION)


def _connective(printer: Printer, term: Term) -> Printed:
    if not term.args:
        return Printed(Words("true" if term.op == "and" else "false"))
    runs = _runs(term.args) if term.op == "and" else (((x,), "") for x in term.args)
    parts = [_run(printer, *run) for run in runs]
    if len(parts) == 1:
        return parts[0]
    boxes = (part.at(Level.RELATION) for part in parts)
    return Printed(joined(boxes, SPACE, BREAK, Words(term.op), SPACE), Level.CONNECTIVE)


def hypotheses(printer: Printer, terms: Sequence[Term]) -> list[Box]:
    """A phrase for each run of hypotheses. Distributions share one: "P and π are distributions"."""
    phrases: list[Any] = []
    distributions: list[Any] = []
    for run, kind in _runs(terms):
        printer.start(*run)
        printed = _run(printer, run, kind) if kind else Printed(sentence(printer, run[0]))
        plainly = kind == "distribution" and printed.level == Level.RELATION
        (distributions if plainly else phrases).append(printed.box)
    if len(distributions) > 1:
        *some, last = (items_of(phrase)[0] for phrase in distributions)
        subject = row(joined(some, SYMBOLS[","], BREAK), Words(" and "), last)
        distributions = [_said(subject, "are distributions")]
    return distributions + phrases


def _runs(terms: Sequence[Term]) -> Iterator[tuple[tuple[Term, ...], str]]:
    """Split statements into runs, each of which is exactly the conditions of a kind, or single."""
    start = 0
    while start < len(terms):
        run: tuple[Term, ...] = (terms[start],)
        found = ""
        for kind, wanted in _kinds_that_start(terms[start]):
            if tuple(map(alpha, terms[start : start + len(wanted)])) == wanted:
                run, found = tuple(terms[start : start + len(wanted)]), kind
                break
        yield run, found
        start += len(run)


def _subject(first: Term) -> tuple[tuple[Variable, ...], Term]:
    bound, body = (
        (first.args[0].data, first.args[0].args[0]) if first.op == "forall" else ((), first)
    )
    return bound, body.args[0] if body.op in ("ge", "gt", "eq") else body


@lru_cache(maxsize=1024)
def _kinds_that_start(first: Term) -> list[tuple[str, tuple[Term, ...]]]:
    bound, entry = _subject(first)
    if first.op not in ("forall", "ge") or entry.sort != REAL:
        return []
    finite = [isinstance(v.sort, IndexSet) for v in bound]
    kinds = [kind for kind in _PHRASES if finite[-1:] == [True]]
    if len(bound) < 2 or bound[-1].sort != bound[-2].sort:
        kinds = [kind for kind in kinds if "definite" not in kind]
    smooth = [SMOOTH + kind for kind in kinds if not is_index(bound[0].sort)]
    try:
        return [
            (kind, tuple(map(alpha, conditions(kind, lam(bound, entry)))))
            for kind in (*smooth, *kinds, *_RANGES)
        ]
    except ClaimError:
        return []


def _run(printer: Printer, run: tuple[Term, ...], kind: str) -> Printed:
    if not kind:
        return printer.print(run[0])
    bound, entry = _subject(run[0])
    base = kind.removeprefix(SMOOTH)
    with printer.binding(bound):
        names = [printer.names[v] for v in bound]
        if kind in _RANGES:
            low, high = (SYMBOLS["0"], SYMBOLS["≤"]), (SYMBOLS[_RANGES[kind]], SYMBOLS["1"])
            box, left = row(*low, printer.argument(entry), *high), len(bound)
        else:
            left = len(bound) - (2 if "definite" in kind else 1)
            outer = 0 if is_index(bound[0].sort) else 1
            by_name = entry.op == "var" and applications.is_conditional(entry.data)
            subject = families.whole(printer, entry, bound[outer:]) if by_name else None
            if subject and "definite" not in kind:
                left = outer
            else:
                subject = printer.print(lam(bound[left:], entry))
            box = _said(subject.at(Level.SUM), _PHRASES[base])
            if kind != base:
                box = row(box, Words(","), SPACE, BREAK, Words("smooth in "), names[0])
                names, left = names[1:], left - 1
    if left:
        return Printed(_for_all(box, joined(names[:left], SYMBOLS[","])), Level.QUANTIFIER)
    return Printed(box, Level.RELATION)
