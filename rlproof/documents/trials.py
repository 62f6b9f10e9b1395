"""Test every plausible reading of one step."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from derive.documents import limits
from derive.documents.errors import Unreadable
from derive.documents.meaning.attempts import Force
from derive.documents.meaning.readings import Reading, readings
from derive.documents.meaning.scope import Setting
from derive.documents.syntax.tree import Node, Relation
from rlproof.checker import Checker


@dataclass
class Trial:
    """The readings of a step, likeliest first, sorted by a quick test in floats."""

    holding: list[Reading] = field(default_factory=list)
    failing: list[Reading] = field(default_factory=list)
    untested: list[Reading] = field(default_factory=list)
    complete: bool = True  # Whether these are all the readings.
    failure: Unreadable | None = None  # Why the likeliest way to read it does not fit.

    @classmethod
    def of(
        cls,
        left: Node,
        sign: str,
        right: Node,
        setting: Setting,
        checker: Checker,
        hypotheses: Sequence[Relation] = (),
    ) -> Trial:
        trial, attempts = cls(), readings(left, sign, right, setting, hypotheses)
        claims = set()
        for _, reading in attempts:
            claims.add((reading.claim.statement, reading.claim.given))
            if len(claims) > limits.READINGS:
                break
            outcome = checker.screen(reading.claim)
            {True: trial.holding, False: trial.failing, None: trial.untested}[outcome].append(
                reading
            )
        trial.complete, trial.failure = attempts.complete, attempts.failure
        return trial

    @property
    def is_read(self) -> bool:
        return bool(self.holding or self.failing or self.untested)

    def needs(self) -> dict[str, set[str]]:
        """The options that are left for each choice which decides whether the step holds."""
        if not self.holding or not all(map(is_exact, self.holding)):
            return {}
        shared = set.intersection(*(set(reading.choices) for reading in self.holding))
        left = {s: {reading.choices[s] for reading in self.holding} for s in sorted(shared)}
        failing = [reading.choices for reading in self.failing if is_exact(reading)]
        return {s: left[s] for s in left if any(s in c and c[s] not in left[s] for c in failing)}


def is_exact(reading: Reading) -> bool:
    """Whether a reading says just what the step says, with every symbol known."""
    return reading.force == Force.EXACT and not reading.unknown
