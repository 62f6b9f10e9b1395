"""A problem at fixed sizes and times, where a whole batch of cases is evaluated at once."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from derive.sorts import REAL
from derive.terms import forall
from numeric.evaluate import Unsupported
from numeric.evaluate.axes import CLOCK
from numeric.evaluate.floats import FLOATS, Array, Floats
from numeric.evaluate.graph import Node, conjunction, walk
from numeric.evaluate.machine import Run, footprint
from numeric.evaluate.trials import TIMES

from .domains import Domain, facts
from .guide import guide
from .limits import BATCH_ENTRIES, ROUND_OPERATIONS, SET_SIZE
from .problem import Problem
from .repairs import Equations, Repair, repairs
from .sampling import Tables, least_time

_FEW, _ENTRIES_PER_CASE = 16, 1500
_UNMET = 100.0  # More than any guide.
# The first settings: the number of states, of actions and of anything else, then the length of
# the sequences, and how late the times are.
_FIRST = (
    (2, 2, 2, 3, 1),
    (2, 3, 3, 4, 2),
    (3, 2, 2, 2, 0),
    (1, 2, 1, 2, 0),
    (3, 3, 3, 3, 3),
    (2, 1, 2, 1, 2),
    (4, 2, 4, 2, 1),
    (1, 1, 1, 1, 3),
)
FIRST = len(_FIRST)


class Program:
    """The statement and the conditions, compiled for some times. A batch costs `weight` rounds."""

    def __init__(self, problem: Problem, times: tuple[int, ...]) -> None:
        self.problem = problem
        self.compiler, self.scope = problem.at(times)
        self.truth = self.compiler(forall(problem.indices, problem.statement), self.scope)
        self.conditions = conjunction(self.compiler(f.term, self.scope) for f in problem.conditions)
        self.entries = footprint([self.truth, self.conditions])
        nodes = list(walk(self.truth, self.conditions))
        self.has_limit = any(node.op == "limit" for node in nodes)
        self.weight = 1 + len(nodes) // ROUND_OPERATIONS
        self._repairs: dict[int | None, list[Repair]] = {}

    @cached_property
    def guide(self) -> Node:
        return guide(self.truth)

    def repairs(self, aim: int | None) -> list[Repair]:
        """The repairs towards the hypotheses, and towards one of the statement's premises."""
        if aim not in self._repairs:
            problem, wanted = self.problem, list(self.problem.conditions)
            if aim is not None:
                wanted += facts(problem.premises[aim], tuple(problem.indices))
            self._repairs[aim] = repairs(problem, wanted, self.compiler, self.scope)
        return self._repairs[aim]


class Batch(NamedTuple):
    """Cases. `met` is positive where the hypotheses hold, and `truth` where the statement does."""

    run: Run
    met: Array
    truth: Array

    @property
    def tables(self) -> Tables:
        return dict(self.run.tables)

    @property
    def passes(self) -> Array:
        return (self.met > 0) & (self.truth > 0)

    @property
    def fails(self) -> Array:
        return (self.met > 0) & (self.truth < 0)


class Setting(NamedTuple):
    """The sets' sizes, the free times' values, and the premise that the cases aim to meet."""

    problem: Problem
    sizes: Mapping[str, int]
    times: tuple[int, ...]
    aim: int | None = None

    @property
    def program(self) -> Program:
        programs = self.problem.programs
        if self.times not in programs:
            try:
                programs[self.times] = Program(self.problem, self.times)
            except (Unsupported, RecursionError) as error:
                programs[self.times] = (
                    str(error) if isinstance(error, Unsupported) else "it is nested too deeply"
                )
        if isinstance(programs[self.times], str):
            raise Unsupported(programs[self.times])
        return programs[self.times]

    @property
    def entries(self) -> int:
        """How many numbers one case takes."""
        problem, program = self.problem, self.program
        stored = {v: math.prod(self.sizes[n] for n in problem.axes_of(v)) for v in problem.tables}
        each = sum(stored.values()) + program.entries(self.sizes)
        solved = (r for r in program.repairs(self.aim) if isinstance(r, Equations))
        return 1 + each + sum(repair.entries(self.sizes, stored) for repair in solved)

    @property
    def capacity(self) -> int:
        """How many cases one batch may hold."""
        return BATCH_ENTRIES // self.entries

    @property
    def is_degenerate(self) -> bool:
        return any(self.sizes[name] < 2 for name in self.problem.sets)

    def affordable(self, count: int) -> int:
        """As many cases as wanted, or fewer if each takes much work."""
        return min(count, self.capacity, max(_FEW, _ENTRIES_PER_CASE * count // self.entries))

    def evaluate(self, tables: Tables, arithmetic: Floats = FLOATS) -> Batch:
        program, run = self.program, Run(self.sizes, tables, arithmetic)
        for repair in program.repairs(self.aim):
            run = repair(run)
        met = np.broadcast_to(run[program.conditions], tables[CLOCK].shape)
        for variable, domain in self.problem.tables.items():
            if run.tables[variable].dtype.kind != "i" and (arithmetic.exact or not domain.is_easy):
                met = np.where(domain.contains(run.tables[variable], arithmetic), met, -1.0)
        return Batch(run, met, np.broadcast_to(run[program.truth], met.shape))

    def distance(self, batch: Batch) -> Array:
        """How far each case is from being a counterexample."""
        distance = np.where(batch.met > 0, batch.run[self.program.guide], _UNMET - batch.met)
        return np.where(np.isnan(distance), 2 * _UNMET, distance)

    def nondegenerate(self, batch: Batch) -> Array:
        """The cases with two elements in every set, and each number strictly inside its bounds."""
        found = np.full(len(batch.met), not self.is_degenerate)
        for variable, domain in self.problem.tables.items():
            for end in (domain.low, domain.high) if variable.sort == REAL else ():
                found &= end is None or batch.run.tables[variable] != float(end.value)
        return found


def _time(domain: Domain, lateness: int) -> int:
    time, high = least_time(domain) + lateness, domain.high
    if high is None:
        return time
    return min(time, math.ceil(high.value) - 1 if high.is_open else math.floor(high.value))


def is_allowed(problem: Problem, times: tuple[int, ...]) -> bool:
    pairs = zip(problem.times.values(), times, strict=True)
    return all(least_time(d) <= time == _time(d, time - least_time(d)) for d, time in pairs)


def settings(problem: Problem, random: Generator) -> Iterator[Setting]:
    """Small settings that suit most claims, then random ones without end."""
    named = [int(x) + more for x in problem.numbers if 2 < x < SET_SIZE for more in (0, 1)]
    aims: list[int | None] = list(range(len(problem.premises)))
    aims.insert(len(aims) if problem.statement.op == "implies" else 0, None)
    for n in count():
        if n < FIRST:
            states, actions, others, length, late = _FIRST[n]
            sizes = {name: {"S": states, "A": actions}.get(name, others) for name in problem.sets}
            steps = [late] * len(problem.times)
            if late > 1 and len(steps) > 1:  # So that each of two times is sometimes the later.
                steps = [late * ((k + late + 1) % 2) + k // 2 for k in range(len(steps))]
        else:
            options = [1, 2, 2, 2, 3, 3, 4, 5, 6]
            sizes = {name: options[random.integers(len(options))] for name in problem.sets}
            options, length = [0, 0, 1, 1, 2, 2, 3, 4, 6, *named], int(random.integers(1, 7))
            steps = [options[random.integers(len(options))] for _ in problem.times]
            if named and n % 3:  # A number that the claim names, as a size or as a time.
                number, counted = named[-1 - (n - FIRST) // 3 % len(named)], problem.counted
                sizes.update({counted[n % len(counted)]: number} if counted else {})
                steps[:1] = [number] * bool(steps)
        times = tuple(map(_time, problem.times.values(), steps))
        if problem.constrains_sequences:  # Leave room for a recursion up to the last time.
            length = max(length, min(TIMES, 2 + max(times, default=0)))
        sizes[CLOCK] = length if problem.has_sequences else 1
        yield Setting(problem, sizes, times, aims[n % len(aims)])
