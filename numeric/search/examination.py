"""Examine a claim: random cases first, then a local search that pushes the margin down."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from derive.claim import Claim
from numeric.evaluate import Unsupported
from numeric.evaluate.machine import Run

from .confirmation import Outcome, confirm, stored
from .description import describe, undefined_part
from .evidence import Counterexample, Evidence
from .limits import BUDGET, CONFIRMATIONS, FAILURES
from .populations import Population
from .problem import Problem
from .sampling import taken
from .settings import FIRST, Batch, Setting, is_allowed, settings
from .shrinking import Case, complexity, shrink

_SMALLEST_BATCH = 64
_MORE_SETTINGS, _MORE_ROUNDS = 32, 40  # While too few cases have met the hypotheses.
_CLIMB = 12  # Rounds of local search in one setting.


class _Refuted(Exception):
    def __init__(self, counterexample: Counterexample) -> None:
        self.counterexample = counterexample


def examine(
    claim: Claim,
    *,
    seed: int = 0,
    cases: int = 1000,
    budget: int = BUDGET,
    example: Mapping[str, Any] | None = None,
) -> Evidence:
    """Test a claim on at least `cases` cases, then search for a counterexample.

    `budget` counts rounds of local search. `cases=64, budget=0` is a quick first look. `example`
    gives values by variable name, and is tried only if the search finds nothing.
    """
    try:
        examination = _Examination(Problem(claim), seed, thorough=budget > 0)
    except Unsupported as error:
        return Evidence(0, reason=f"it cannot be evaluated: {error}")
    try:
        with np.errstate(all="ignore"):
            examination.test(cases)
            examination.search(budget)
    except _Refuted as refuted:
        return replace(examination.counts, counterexample=refuted.counterexample)
    if example is not None and (found := stored(examination.problem, example)):
        return replace(examination.counts, counterexample=describe(found[0], found[1].run, True))
    return examination.verdict()


class _Examination:
    def __init__(self, problem: Problem, seed: int, thorough: bool) -> None:
        self.problem, self.thorough = problem, thorough
        self.random = np.random.default_rng(seed % 2**64)
        self.counts = Evidence(0)
        self.populations: list[Population] = []
        self._settings = settings(problem, self.random)
        self._obstacle: str | None = None
        self._undefined: Case | None = None
        self._confirmations = 0
        self._failures = 0

    def _started(self, tries: int, count: int) -> Iterator[Population]:
        """Populations of random cases in the next settings."""
        for setting in islice(self._settings, tries):
            is_new = all(setting != known.setting for known in self.populations)
            try:
                if not (
                    is_new and self._failures < FAILURES and is_allowed(self.problem, setting.times)
                ):
                    continue
                if not setting.capacity:
                    self._obstacle = "even a small case takes too much work"
                    continue
                population = Population(setting, self.random)
                batch = population.drawn(count)
                self.populations.append(population)
                self._record(setting, batch)
                yield population
            except Unsupported as error:
                self._obstacle, self._failures = str(error), self._failures + 1

    def test(self, cases: int) -> None:
        """Evaluate random cases until enough of them have met the hypotheses."""
        first = min(FIRST, max(1, cases // _SMALLEST_BATCH))
        count = max(-(-cases // first), 1)
        list(self._started(first, count))
        if not self.counts.nondegenerate and not any(p.is_met for p in self.populations[:1]):
            for population in self.populations[:3]:
                self._climb(population, _CLIMB // 2, until_met=True)
        for _ in self._started(_MORE_SETTINGS * (not self.counts.nondegenerate), count):
            if self.counts.nondegenerate or self.counts.met_hypotheses >= cases:
                break
        fertile = sorted((p for p in self.populations if p.passed), key=Population.cost)[:2]
        for n in range(_MORE_ROUNDS if fertile else 0):
            if (missing := cases - self.counts.cases) <= 0:
                break
            population = fertile[n % len(fertile)]
            self._record(population.setting, population.bred(missing))

    def search(self, budget: int) -> None:
        """Spend rounds on the settings that come nearest to failing, then on new ones."""
        if not budget or not self.populations:
            return
        self._check_exactly()
        for spent in range(0, budget, _CLIMB):
            list(self._started(2, 256))
            waiting = [population for population in self.populations if not population.climbed]
            waiting = waiting or [self.populations[spent // _CLIMB % len(self.populations)]]
            first = spent == 0 and waiting[0].passed
            population = waiting[0] if first else min(waiting, key=Population.promise)
            self._climb(population, min(_CLIMB, budget - spent))

    def _climb(self, population: Population, rounds: int, until_met: bool = False) -> None:
        program = population.setting.program
        if program.guide is program.truth and population.share > 0.4:
            rounds //= 3  # An equation has no margin to follow.
        for batch in population.climb(rounds // program.weight):
            self._record(population.setting, batch, counted=until_met)
            if until_met and population.passed:
                break
        population.climbed = not until_met

    def _check_exactly(self) -> None:
        """One case without rounding, which shows an error that is too small for floats."""
        population = next((p for p in self.populations if p.passed), None)
        if (
            population
            and population.setting.entries < 5000
            and not population.setting.program.has_limit
        ):
            tables = population.passing()
            case = Case(population.setting, taken(tables, [complexity(tables).argmax()]))
            if isinstance(found := confirm(case), Batch):
                self._refute(case, found)

    def _record(self, setting: Setting, batch: Batch, counted: bool = True) -> None:
        if counted:
            counts, passes = self.counts, batch.passes
            self.counts = replace(
                counts,
                cases=counts.cases + int(passes.sum()),
                nondegenerate=counts.nondegenerate
                + int((passes & setting.nondegenerate(batch)).sum()),
                met_hypotheses=counts.met_hypotheses + int((batch.met > 0).sum()),
            )
        if self._undefined is None and (unknown := (batch.met > 0) & np.isnan(batch.truth)).any():
            self._undefined = Case(setting, taken(batch.tables, [unknown.argmax()]))
        if batch.fails.any():
            self._nominate(setting, batch)

    def _nominate(self, setting: Setting, batch: Batch) -> None:
        """Try the simplest violations that are clear or at a tie, or else the clearest."""
        failing = np.flatnonzero(batch.fails)
        is_common = len(failing) > batch.passes.sum() / 8
        if not (self.thorough or is_common) and (self._confirmations or setting.program.has_limit):
            return
        if self.counts.unconfirmed and not self.thorough:
            return
        truth, tables = batch.truth[failing], taken(batch.tables, failing)
        is_clear, is_tie = truth < -1e-6, truth > -1e-200
        bits = np.where(is_clear | is_tie, complexity(tables) + 1e3 * is_tie, 1e9 * (1 + truth))
        for n in np.argsort(bits, kind="stable")[: 1 + is_clear.any()]:
            allowed = CONFIRMATIONS if is_clear[n] else CONFIRMATIONS // (2 if is_tie[n] else 4)
            if self._confirmations >= allowed or not (self.thorough or is_clear[n] or is_tie[n]):
                return
            self._confirmations += 3 if setting.program.has_limit or self.counts.unconfirmed else 1
            case = Case(setting, taken(tables, [n]))
            found = confirm(case)
            if isinstance(found, Batch):
                self._refute(case, found)
            elif found is Outcome.UNDECIDED and not self.counts.unconfirmed:
                if self.thorough:
                    self._refute(case, None)
                telling = is_common or not setting.program.has_limit
                self.counts = replace(self.counts, unconfirmed=bool(telling))

    def _refute(self, case: Case, confirmed: Batch | None) -> None:
        """Report the simplest confirmed case that shrinking leads to, if there is one."""
        trail = shrink(case, self.random)[::-1]
        for simpler in [*trail[:2], *trail[2::4]][:5]:
            if isinstance(found := confirm(simpler), Batch):
                raise _Refuted(describe(simpler.setting, found.run))
        if confirmed is not None:
            raise _Refuted(describe(case.setting, confirmed.run))

    def verdict(self) -> Evidence:
        counts, undefined = self.counts, None
        if self._undefined is not None and (self.thorough or not counts.cases):
            setting, tables = self._undefined
            undefined = undefined_part(setting, Run(setting.sizes, tables))
        reason = None
        if counts.unconfirmed:
            reason = "it seems to fail in floating point, but no case could be confirmed exactly"
        elif self._obstacle and not self.populations:
            reason = f"it cannot be evaluated: {self._obstacle}"
        elif not counts.met_hypotheses:
            reason = "no case meets the hypotheses"
        elif not counts.cases:
            cause = "a term is undefined in" if undefined else "evaluation cannot decide it in"
            reason = f"{cause} every case that meets the hypotheses"
        return replace(counts, reason=reason, undefined=undefined)
