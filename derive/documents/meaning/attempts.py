"""Try every plausible way to read a formula.

Reading code asks its `Attempt` to choose wherever notation is ambiguous, and raises `Unreadable`
when a choice turns out not to fit. `attempts` runs it again for each other combination.
"""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from itertools import count
from typing import Generic, TypeVar

from ...sorts import ClaimError, Sort, Variable
from ...terms import Term
from .. import limits
from ..errors import Misfit, Unreadable
from ..syntax.tree import Symbol

T = TypeVar("T")


class Force(Enum):
    """What the verdict on a reading says about the step."""

    EXACT = "both"
    GENERAL = "it says more than the step, so only a proof counts"
    SPECIAL = "it says less than the step, so only a counterexample counts"


@dataclass(frozen=True)
class Doubt:
    """A reason not to refute, and the comment that would remove it."""

    reason: str
    unlock: str = ""


class _Again(Exception):
    """Something was learnt that an earlier part of the formula needed."""


@dataclass
class Attempt:
    """The choices made in one reading, and all that was noticed on the way."""

    preset: Mapping[str, str]
    facts: dict[str, object]
    choices: dict[str, str] = field(default_factory=dict)
    options: dict[str, Sequence[str]] = field(default_factory=dict)
    notes: dict[str, None] = field(default_factory=dict)
    doubts: dict[Doubt, None] = field(default_factory=dict)
    unknown: dict[str, Doubt] = field(default_factory=dict)
    conditions: dict[Term, None] = field(default_factory=dict)  # For the step to be defined.
    constants: dict[Term, Symbol] = field(default_factory=dict)  # Those not defined.
    variables: dict[str, Variable] = field(default_factory=dict)
    free: dict[str, Term] = field(default_factory=dict)  # The indices that nothing binds.
    visited: list[tuple[Sort, Term]] = field(default_factory=list)  # Outside any expectation.
    force: Force = Force.EXACT
    work: int = 0
    _asked: set[str] = field(default_factory=set)

    def choose(self, subject: str, options: Sequence[str]) -> str:
        """One of the options, the same each time. `subject` and the option make a sentence."""
        if subject not in self.choices:
            self.choices[subject] = self.preset.get(subject, options[0])
            self.options[subject] = options
        if self.choices[subject] not in options:
            raise Misfit(f"{subject} is used in two different ways")
        return self.choices[subject]

    def fact(self, name: str) -> object:
        """What some part of the formula, perhaps a later one, shows about the whole."""
        self._asked.add(name)
        return self.facts.get(name)

    def learn(self, name: str, value: object = True) -> None:
        if name not in self.facts:
            self.facts[name] = value
            if name in self._asked:
                raise _Again

    def note(self, text: str) -> None:
        self.notes[text] = None

    def doubt(self, reason: str, unlock: str = "") -> None:
        self.doubts[Doubt(reason, unlock)] = None

    def weaken(self, force: Force) -> None:
        if self.force not in (Force.EXACT, force):
            raise Unreadable("no reading of the step could be checked")
        self.force = force

    def spend(self) -> None:
        self.work += 1
        if self.work > limits.TERM_NODES:
            raise Unreadable(f"the step passes the limit of {limits.TERM_NODES} operations")

    def variable(self, latex: str, sort: Sort, kind: str = "real") -> Variable:
        """The variable that the author writes this way, under a name that no other has."""
        name = latex.replace(r"\mathrm", "").translate(dict.fromkeys(map(ord, "\\{} ")))
        while True:
            wanted = Variable(name, sort, latex, kind)
            if self.variables.setdefault(name, wanted) == wanted:
                return wanted
            name += "~"


@dataclass
class Attempts(Generic[T]):
    """Each result of `read`, those with the fewest unlikely choices first."""

    read: Callable[[Attempt], T]
    failure: Unreadable | None = None  # Why the likeliest combination did not fit.
    complete: bool = False

    def __iter__(self) -> Iterator[tuple[Attempt, T]]:
        order = count()
        queue: list[tuple[int, int, dict[str, str]]] = [(0, 0, {})]
        for _ in range(limits.ATTEMPTS):
            cost, _, preset = heapq.heappop(queue)
            attempt, results = self._run(preset)
            yield from ((attempt, result) for result in results)
            made = dict(preset)
            for subject, chosen in attempt.choices.items():
                if subject not in preset:
                    for other in attempt.options[subject][1:]:
                        step = cost + bool(results)
                        heapq.heappush(queue, (step, -next(order), {**made, subject: other}))
                    made[subject] = chosen
            if not queue:
                self.complete = True
                return

    def _run(self, preset: Mapping[str, str]) -> tuple[Attempt, list[T]]:
        facts: dict[str, object] = {}
        while True:
            attempt = Attempt(preset, facts)
            try:
                return attempt, [self.read(attempt)]
            except _Again:
                continue
            except Unreadable as error:
                failure = error
            except ClaimError:
                failure = Unreadable("a symbol is given an argument of the wrong kind")
            except RecursionError:
                failure = Unreadable("the step is nested too deeply")
            if self.failure is None or (
                isinstance(self.failure, Misfit) and not isinstance(failure, Misfit)
            ):
                self.failure = failure
            return attempt, []
