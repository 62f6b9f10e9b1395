"""Decide without rounding whether a case is a counterexample."""

from __future__ import annotations

from collections.abc import Mapping
from enum import Enum, auto
from fractions import Fraction
from typing import Any

import numpy as np

from derive.sorts import PROP, IndexSet, value_sort
from numeric.evaluate.axes import CLOCK
from numeric.evaluate.exact import EXACT, LENIENT
from numeric.evaluate.values import as_table, padded, sizes_shown

from .limits import EXACT_ENTRIES
from .problem import Problem
from .sampling import Tables
from .settings import Batch, Setting, is_allowed
from .shrinking import Case


class Outcome(Enum):
    """What became of a violation that floats showed, if it is no counterexample."""

    ROUNDING = auto()
    UNDECIDED = auto()


def _rational(x: float) -> Fraction | float:
    if not np.isfinite(x):
        return np.nan
    simple = Fraction(x).limit_denominator(10_000)
    return simple if abs(simple - x) <= 1e-13 * abs(x) else Fraction(f"{x:.12g}")


def _exact_tables(case: Case) -> Tables:
    tables = dict(case.tables)
    for variable, domain in case.setting.problem.tables.items():
        if tables[variable].dtype.kind == "f" and value_sort(variable.sort) != PROP:
            table = EXACT.array(np.frompyfunc(_rational, 1, 1)(tables[variable]))
            tables[variable] = domain.normalised(table)
    return tables


def confirm(case: Case) -> Batch | Outcome:
    """The case in exact arithmetic, if it certainly meets the hypotheses and fails."""
    setting = case.setting
    if setting.entries > EXACT_ENTRIES:
        return Outcome.UNDECIDED
    batch = setting.evaluate(_exact_tables(case), EXACT)
    if batch.fails[0]:
        return batch
    if batch.truth[0] > 0:
        return Outcome.ROUNDING
    precise = setting.evaluate(batch.tables, LENIENT)
    return Outcome.UNDECIDED if precise.fails[0] else Outcome.ROUNDING


def stored(problem: Problem, example: Mapping[str, Any]) -> tuple[Setting, Batch] | None:
    """An example given by variable name, if it is certainly a counterexample."""
    if any(v.name not in example for v in (*problem.tables, *problem.times)):
        return None
    tables: Tables = {
        v: as_table(v, np.array(example[v.name], dtype=object)[..., None], EXACT)
        for v in problem.tables
    }
    sizes = {**dict.fromkeys(problem.sets, 2), **sizes_shown(tables.items(), {CLOCK: 1})}
    times = tuple(int(example[v.name]) for v in problem.times)
    indices = ((tables[v], value_sort(v.sort)) for v in problem.tables)
    if not is_allowed(problem, times) or any(
        isinstance(sort, IndexSet) and not 0 <= table.min() <= table.max() < sizes[sort.name]
        for table, sort in indices
    ):
        return None
    tables = {v: padded(v, table, sizes[CLOCK]) for v, table in tables.items()}
    setting = Setting(problem, sizes, times)
    batch = setting.evaluate({CLOCK: np.array([sizes[CLOCK] - 1]), **tables}, EXACT)
    return (setting, batch) if batch.fails[0] else None
