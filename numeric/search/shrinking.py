"""Make a violation simpler: smaller sets, earlier times, more zeros and smaller denominators."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from derive.sorts import REAL, value_sort
from numeric.evaluate import Unsupported
from numeric.evaluate.axes import CLOCK
from numeric.evaluate.floats import Array

from .constructions import ANY
from .domains import Domain
from .limits import SHRINKING_ROUNDS
from .sampling import Tables, draw, joined, pick, some_entries, taken
from .settings import Batch, Setting, is_allowed

_CHILDREN, _KEPT, _PATIENCE, _RESTARTS = 256, 8, 3, 5
_GRIDS = np.array([1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6, 8, 10, 10, 20, 100, 1000])
_COMMON = 6000  # A multiple of every grid.
_BITS = 2 * np.log2(_COMMON / np.gcd(np.arange(_COMMON), _COMMON))  # By the fractional part.
_UNROUNDED, _PLAIN = 40.0, 6.0  # Bits of one entry. A fifth is plain, and an eighth is not.


class Case(NamedTuple):
    """One case: a batch of length 1."""

    setting: Setting
    tables: Tables


def _bits(tables: Tables) -> Array:
    entries = np.concatenate([x.reshape(math.prod(x.shape[:-1]), -1) for x in tables.values()])
    sizes = np.fmin(np.abs(entries), 1e12)
    nearest = np.rint(sizes * _COMMON)
    is_round = np.abs(sizes * _COMMON - nearest) < 1e-7
    bits = np.where(is_round, _BITS[nearest.astype(np.int64) % _COMMON], _UNROUNDED)
    return bits + np.log2(1 + sizes) + 0.5 * (entries < 0)


def complexity(tables: Tables) -> Array:
    """For each case, about how many bits it takes to write it down."""
    return _bits(tables).sum(0)


def _awkwardness(setting: Setting, batch: Batch, cases: Array) -> Array:
    """A reader also wants a visible gap, and a number such as γ inside its range."""
    bits = complexity(taken(batch.tables, cases))
    gaps = np.abs(batch.truth[cases])
    bits += 1.5 * np.maximum(0, -np.log2(np.where(gaps < 1e-200, 1, gaps)) - 8)
    for variable, domain in setting.problem.tables.items():
        if variable.sort == REAL and domain.low and domain.high:
            ends = float(domain.low.value), float(domain.high.value)
            bits += 5 * np.isin(batch.run.tables[variable][cases], ends)
    return bits


def _clear(batch: Batch, ties: bool) -> Array:
    """The violations that rounding cannot explain, and if wanted those at a tie."""
    return np.flatnonzero(batch.fails & ((batch.truth < -1e-8) | (ties & (batch.truth > -1e-200))))


def shrink(case: Case, random: Generator) -> list[Case]:
    """Ever simpler cases that still fail in floats."""
    ties = bool(case.setting.evaluate(case.tables).truth[0] > -1e-200)
    trail = [case]
    for _ in range(SHRINKING_ROUNDS):
        if (smaller := _smaller(trail[-1], ties, random)) is None:
            break
        trail.append(smaller)
    setting, start = trail[-1]
    least = np.inf
    for restart in range(_RESTARTS):
        if restart:  # A descent that ends at long fractions starts again from plain cases.
            count = setting.affordable(6 * _CHILDREN)
            batch = setting.evaluate(draw(setting.problem, setting.sizes, count, random, 1))
            if not len(found := _clear(batch, ties)):
                continue
            start = taken(batch.tables, found[:_KEPT])
        for bits, tables in _simpler(setting, start, ties, random):
            if bits < least:
                least = bits
                trail.append(Case(setting, tables))
        if _bits(trail[-1].tables).max() < _PLAIN:
            break
    if max(setting.sizes.values()) > 2 and (smaller := _smaller(trail[-1], ties, random)):
        return [*trail[1:], smaller, *shrink(smaller, random)]
    return trail[1:]


def _smaller(case: Case, ties: bool, random: Generator) -> Case | None:
    for setting, parents in _reductions(case):
        with suppress(Unsupported):
            count = setting.affordable(_CHILDREN // 2)
            if not count:
                continue
            fresh = draw(setting.problem, setting.sizes, count, random)
            near = taken(parents, np.arange(count) % len(parents[CLOCK]))
            batch = setting.evaluate(joined(parents, fresh, _rounded(setting, near, fresh, random)))
            if len(found := _clear(batch, ties)):
                best = found[complexity(taken(batch.tables, found)).argmin()]
                return Case(setting, taken(batch.tables, [best]))
    return None


def _reductions(case: Case) -> Iterator[tuple[Setting, Tables]]:
    """Each setting that is one step smaller, with the ways to fit the case into it."""
    setting = case.setting
    for name in sorted(setting.sizes, key=lambda name: name != "S"):
        if (size := setting.sizes[name]) > 1:
            smaller = setting._replace(sizes={**setting.sizes, name: size - 1})
            yield smaller, joined(*(_without(case, name, gone) for gone in range(size)))
    for n, time in enumerate(setting.times):
        for earlier in sorted({0, time // 2, time - 1} - {time}):
            times = (*setting.times[:n], earlier, *setting.times[n + 1 :])
            if is_allowed(setting.problem, times):
                yield setting._replace(times=times), case.tables


def _without(case: Case, name: str, gone: int) -> Tables:
    problem, tables = case.setting.problem, {}
    for key, table in case.tables.items():
        for n, over in enumerate([] if key is CLOCK else problem.axes_of(key)):
            table = np.delete(table, gone, n) if over == name else table
        if name == (key if key is CLOCK else str(value_sort(key.sort))):
            table = np.maximum(table - (table >= gone), 0)
        is_real = key is not CLOCK and value_sort(key.sort) == REAL
        tables[key] = problem.tables[key].project(table) if is_real else table
    return tables


def _simpler(
    setting: Setting, kept: Tables, ties: bool, random: Generator
) -> Iterator[tuple[float, Tables]]:
    """A descent from some violations. It gives each that is the least awkward so far."""
    count, stale, least = setting.affordable(_CHILDREN), 0, np.inf
    bits = _awkwardness(setting, setting.evaluate(kept), np.arange(len(kept[CLOCK])))
    pool = draw(setting.problem, setting.sizes, count, random, 1)
    pool = taken(pool, np.argsort(complexity(pool), kind="stable")[: 1 + count // 2])
    for _ in range(SHRINKING_ROUNDS // setting.program.weight):
        parents = taken(kept, (random.random(count) ** 2 * len(kept[CLOCK])).astype(int))
        fresh = taken(pool, random.integers(len(pool[CLOCK]), size=count))
        batch = setting.evaluate(_rounded(setting, parents, fresh, random))
        found = _clear(batch, ties)
        bits = np.concatenate([bits, _awkwardness(setting, batch, found)]).round(6)
        bits, order = (each[:_KEPT] for each in np.unique(bits, return_index=True))
        kept, stale = taken(joined(kept, taken(batch.tables, found)), order), stale + 1
        if bits[0] < least - 1e-3:
            stale, least = 0, bits[0]
            yield least, taken(kept, [0])
        entries = sum(table[..., 0].size for table in kept.values())
        if stale >= _PATIENCE * (1 if bits[0] < 3 + 1.3 * entries else 2):
            return


def _rounded(setting: Setting, parents: Tables, fresh: Tables, random: Generator) -> Tables:
    """Each parent with some entries rounded, set to 0, or taken from a fresh case."""
    count, children = len(parents[CLOCK]), {}
    lots = random.random((len(parents), count))
    lots[0] += 1 - setting.problem.has_sequences
    changed = (lots == lots.min(0)) | (lots < random.random(count) ** 2)
    for (key, table), chosen in zip(parents.items(), changed, strict=True):
        domain = setting.problem.tables.get(key, ANY)
        style, share = random.random((2, count))
        mask = chosen & some_entries(domain, table.shape, share * 2.5 - 1, random)
        if key is CLOCK or value_sort(key.sort) != REAL:
            lowest = 0 if table.dtype.kind == "i" else fresh[key]
            children[key] = np.where(mask, np.where(style < 0.5, lowest, fresh[key]), table)
            continue
        simple = _on_grid(domain, table, style < 0.15, pick(random, _GRIDS, count))
        simple = np.where(style > 0.65, fresh[key], simple)
        if not domain.summed:
            simple = np.where(style > 0.85, 0.0, simple)
        children[key] = domain.project(np.where(mask, simple, table))
    return children


def _on_grid(domain: Domain, table: Array, rescaled: Array, grid: Array) -> Array:
    if domain.summed == 1:
        totals = np.rint(table.cumsum(-2) * grid)
        totals[..., 1:, :] -= totals[..., :-1, :].copy()
        return totals / grid
    largest = np.abs(table).reshape(-1, table.shape[-1]).max(0)
    return np.rint(table / np.where(rescaled & (largest > 0), largest, 1) * grid) / grid
