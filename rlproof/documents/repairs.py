"""Small edits that turn a refuted step into one that can be proved."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice

from derive.claim import Claim
from derive.documents import limits
from derive.documents.edits import edits
from rlproof.checker import Checker
from rlproof.results import Step, Verdict


def repairs(claim: Claim, checker: Checker) -> tuple[Step, ...]:
    """The first edits that hold, each with its verdict. A proved one comes before a tested one."""
    candidates = islice(edits(claim), limits.REPAIRS)
    holding = (edit for edit in candidates if checker.screen(edit.claim))
    found = []
    for edit in islice(holding, limits.PROOFS):
        step = checker.judge(edit.claim)
        if step.verdict in (Verdict.PROVED, Verdict.TESTED):
            found.append(replace(step, reason=edit.kind, seconds=0.0))
        if step.verdict == Verdict.PROVED:
            break
    return tuple(sorted(found, key=lambda step: step.verdict != Verdict.PROVED))
