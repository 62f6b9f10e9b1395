"""The small edits that undo the usual slips, likeliest first. None of them is checked here."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain, permutations

from ..claim import Claim
from ..mutate import Variant
from ..printing import text
from ..sorts import REAL, TIME, ClaimError, Variable, is_index
from ..symbols import gamma
from ..terms import Term, alpha, forall, in_order, lift, substitute, subterms, var
from .meaning import times

Edit = tuple[str, Term]
Scope = frozenset[Variable]
Change = Callable[[Term, Scope], Iterator[Edit]]

_SIGNS = {"eq": "=", "le": "≤", "ge": "≥", "lt": "<", "gt": ">", "ne": "≠"}
_OTHER_SIGNS = {"eq": ("le", "ge"), "le": ("ge",), "ge": ("le",), "lt": ("le",), "gt": ("ge",)}


def edits(claim: Claim) -> Iterator[Variant]:
    """Each different claim that one edit gives. Its `kind` completes "the step holds …"."""
    bound, relation = (), claim.statement
    if relation.op == "forall":
        bound, relation = relation.args[0].data, relation.args[0].args[0]
    seen = {alpha(relation)}
    for words, edited in chain(_of_sides(relation), _of_relation(relation)):
        trivial = alpha(edited.args[0]) is alpha(edited.args[1])
        if alpha(edited) not in seen and not trivial:
            seen.add(alpha(edited))
            yield Variant(words, claim.changed(statement=forall(bound, edited)))


def _of_relation(relation: Term) -> Iterator[Edit]:
    for op in _OTHER_SIGNS.get(relation.op, ()) if relation.args[0].sort in (REAL, TIME) else ():
        yield f"with {_SIGNS[op]} for {_SIGNS[relation.op]}", Term(op, relation.args)


def _of_sides(relation: Term) -> Iterator[Edit]:
    left, right = relation.args
    if right.sort not in (REAL, TIME):
        return
    discounted = gamma.data in relation.free
    factors = {"a factor 1/(1-γ)": 1 / (1 - gamma), "a factor 1-γ": 1 - gamma, "a factor γ": gamma}
    factors = factors if discounted else {}
    factors |= {"a factor 2": lift(2), "a factor 1/2": lift(1) / 2, "the opposite sign": lift(-1)}
    for words, factor in factors.items() if right is not lift(0) else ():
        scaled = -right if factor is lift(-1) else factor * right
        yield f"with {words} on the right", Term(relation.op, (left, scaled))
    changes = [_sign, _limit, _letter, *[_discount] * discounted, _index]
    # Every kind of edit gets its turn before the limit on edits is reached.
    pending = [_anywhere(right, relation.free, change) for change in changes]
    yield from _of_relation(relation) if relation.op == "eq" and _has_extreme(relation) else ()
    while pending:
        for found in list(pending):
            if (edit := next(found, None)) is None:
                pending.remove(found)
            else:
                yield edit[0], Term(relation.op, (left, edit[1]))


def _has_extreme(term: Term) -> bool:
    return any(node.op in ("max", "min", "abs") for node in subterms(term))


def _anywhere(term: Term, scope: Scope, change: Change) -> Iterator[Edit]:
    """The term with one change, at its root or in any part that is written."""
    yield from change(term, scope)
    inner = scope.union(term.data) if term.op == "lam" else scope
    hidden = term.data.implicit if term.op == "defined" else 0
    for at, arg in enumerate(term.args[: len(term.args) - hidden]):
        for words, other in _anywhere(arg, inner, change):
            try:
                yield (
                    words,
                    Term(term.op, (*term.args[:at], other, *term.args[at + 1 :]), term.data),
                )
            except ClaimError:
                continue


def _short(term: Term) -> str:
    written = " ".join(text(term).split())
    return written if len(written) <= 40 else written[:39] + "…"


def _sign(term: Term, scope: Scope) -> Iterator[Edit]:
    if term.op in ("add", "sub") and term.sort == REAL and term.args[1] is not gamma:
        op, sign = ("sub", "−") if term.op == "add" else ("add", "+")
        yield f"with {sign} before {_short(term.args[1])}", Term(op, term.args)
    elif term.op == "div" and term.args[0].op == term.args[1].op == "var":
        yield f"with the ratio {_short(term)} the other way up", Term("div", term.args[::-1])
    elif term.op == "defined" and term.data.name == "KL":
        yield "with the arguments of KL swapped", Term("defined", term.args[::-1], term.data)
    elif term.op in ("max", "min"):
        other = "min" if term.op == "max" else "max"
        yield f"with {other} for {term.op}", Term(other, term.args)


def _limit(term: Term, scope: Scope) -> Iterator[Edit]:
    if term.op in ("series", "partial_sum", "product"):
        for at, end in list(enumerate(term.args))[1:]:
            for moved in (times.tidy(end - 1), times.tidy(end + 1)):
                if (times.constant(moved) or 0) >= 0:
                    args = (*term.args[:at], moved, *term.args[at + 1 :])
                    verb = "starts" if at == 1 else "ends"
                    yield (
                        f"if the sum {verb} at {_short(moved)}, not {_short(end)}",
                        Term(term.op, args),
                    )
    elif term.op == "pow" and term.args[1].sort == TIME and term.args[1].free:
        for moved in (times.tidy(term.args[1] + 1), times.tidy(term.args[1] - 1)):
            edited = term.args[0] ** moved
            yield f"with {_short(edited)} for {_short(term)}", edited


def _discount(term: Term, scope: Scope) -> Iterator[Edit]:
    if term.op in ("add", "sub") and term.sort == REAL and term.args[1] is not gamma:
        first, second = term.args
        for words, factor in (("γ", gamma), ("1/(1-γ)", 1 / (1 - gamma)), ("1-γ", 1 - gamma)):
            yield (
                f"with a factor {words} before {_short(second)}",
                Term(term.op, (first, factor * second)),
            )
    elif term.op == "mul" and gamma in term.args:
        rest = term.args[term.args[0] is gamma]
        yield f"without the γ beside {_short(rest)}", rest
    elif term.op == "series" and gamma.data not in term.args[0].free - _implicit(term):
        (t,), body = term.args[0].data, term.args[0].args[0]
        weighted = Term("lam", (gamma ** var(t) * body,), (t,))
        yield f"with a factor γ^{t.latex} in the sum", Term("series", (weighted, term.args[1]))


def _implicit(term: Term) -> set[Variable]:
    """γ, unless it is written as a power in the term."""
    powers = (node for node in subterms(term) if node.op == "pow")
    return set() if any(gamma.data in node.args[0].free for node in powers) else {gamma.data}


def _letter(term: Term, scope: Scope) -> Iterator[Edit]:
    """Another policy, or another table of the same shape, in one quantity."""
    if term.op in ("defined", "var", "expect") and term.sort == REAL:
        families = [v for v in in_order(scope) if v.sort != REAL and not is_index(v.sort)]
        for old, new in permutations(families, 2):
            alike = old.sort == new.sort and old.kind.split()[-1] == new.kind.split()[-1]
            if alike and term.op == "expect" and old in term.args[1].free:
                policy = substitute(term.args[1], {old: var(new)})
                words = f"with the expectation under {_short(var(new))}"
                yield words, Term("expect", (term.args[0], policy, *term.args[2:]))
            elif alike and term.op != "expect" and old in term.free:
                edited = substitute(term, {old: var(new)})
                yield f"with {_short(edited)} for {_short(term)}", edited


def _index(term: Term, scope: Scope) -> Iterator[Edit]:
    if term.op in ("defined", "var") and term.sort == REAL:
        for at, arg in enumerate(term.args):
            others = [var(v) for v in in_order(scope) if v.sort == arg.sort and is_index(v.sort)]
            if arg.op == "var" and len(arg.args) == 1 and arg.args[0].sort == TIME:
                others = [Term("var", (times.tidy(arg.args[0] + 1),), arg.data)]
            for other in others:
                edited = Term(term.op, (*term.args[:at], other, *term.args[at + 1 :]), term.data)
                yield f"with {_short(edited)} for {_short(term)}", edited
