"""Put into words why a line follows from the one before it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from ..kernel import Step
from ..terms import Term, subterms
from .clauses import Reason
from .rows import Row

ABOVE = "the above"
_DEFINITION, _STANDING = "definition of ", "the standing hypotheses"
_LETTERS = {"A_bar": "Ā", "rho": "ρ", "psi": "ψ", "lambda": "λ", "_pi": "_π"}
_WRAPPING = ("instantiate", "specialise", "generalise", "discharge")


def reasons_of(row: Row, facts: Sequence[Step], numbers: Mapping[Step, int]) -> list[Reason]:
    """Why a row is 0 or positive. The signs of its other factors go without saying."""
    pairs = zip(row.reasons, facts, strict=False)
    if main := [_cited(reason, fact, numbers) for reason, fact in pairs if not reason.routine]:
        return main
    if row.squares:
        return [Reason("a square is not negative")]
    if not row.vanishes and all(x.source is None or x.text == "signs" for x in row.reasons):
        return [Reason("the signs of the terms", routine=True)]
    reason = row.reasons[0]
    if any(node.op == "sum" for node in subterms(row.facts[0].fact.literal)):
        return [replace(reason, text=reason.text.replace(_STANDING, "probabilities sum to 1"))]
    return [reason]


def _cited(reason: Reason, fact: Step, numbers: Mapping[Step, int]) -> Reason:
    number = _source(fact, numbers) if reason.text.startswith(ABOVE) else None
    return (
        replace(reason, text=reason.text.replace(ABOVE, f"step ({number})")) if number else reason
    )


def _source(step: Step, numbers: Mapping[Step, int]) -> int | None:
    """The number of the passage that a fact is an instance of."""
    parts: list[int] = []
    while step not in numbers:
        first, *rest = step.arguments or (None,)
        if step.rule == "apply":
            renames = first.rule == "discharge" and first.arguments[0].rule == "assume"
            step = rest[0] if renames else first
        elif step.rule == "conjoin" and parts:
            step = step.arguments[parts.pop()]
        elif step.rule in (*_WRAPPING, "conjunct"):
            step, parts = first, parts + rest * (step.rule == "conjunct")
        else:
            return None
    return numbers[step]


def worded(reasons: Iterable[Reason]) -> tuple[str, tuple[str, ...]]:
    """The reasons that matter as one phrase, and the lemmas among them."""
    given = list(reasons)
    main = [reason for reason in given if not reason.routine] or given
    texts = list(dict.fromkeys(reason.text for reason in main))
    defined = [x for x in texts if x.startswith(_DEFINITION) and "," not in x]
    if len(defined) > 1:
        *some, last = (text.removeprefix(_DEFINITION) for text in defined)
        texts[texts.index(defined[0])] = f"definitions of {', '.join(some)} and {last}"
    phrases = (_lettered(text) for text in texts if text not in defined[1:])
    return "; ".join(phrases), tuple(dict.fromkeys(x.lemma for x in main if x.lemma))


def _lettered(text: str) -> str:
    for name, letter in _LETTERS.items() if text.startswith("definition") else ():
        text = text.replace(name, letter)
    return text


def by_algebra(left: Term, right: Term) -> str:
    """What the normal form does between two lines that it finds equal by itself."""
    before, after = (list(subterms(side)) for side in (left, right))
    changed = [x for x in (*before, *after) if (x in before) != (x in after)]
    kinds = [
        {(x.op, x.data if x.op == "defined" else None) for x in nodes} for nodes in (before, after)
    ]
    unfolded = [
        x for x in changed if x.op == "defined" and ("defined", x.data) in kinds[0] ^ kinds[1]
    ]
    reasons = [_DEFINITION + x.data.name for x in unfolded if x.data.inline and x.data.latex]
    for op in ("expect", "mean"):
        if (op, None) in kinds[0] ^ kinds[1]:
            reasons.append("writing out the expectation")
    if any(x.op == "derivative" for x in changed):
        reasons.append("the rules of differentiation")
    sums = any(x.op in ("sum", "series", "partial_sum", "expect", "mean") for x in changed)
    return worded(map(Reason, reasons))[0] or ("rearranging the sums" if sums else "algebra")
