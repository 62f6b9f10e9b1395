"""Random tables, with the awkward ones well represented. The last dimension is the batch."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.random import Generator

from derive.sorts import PROP, REAL, TIME, Variable, domain_of, value_sort
from numeric.evaluate.axes import CLOCK
from numeric.evaluate.floats import Array

from .domains import Domain
from .problem import Problem

Tables = dict[Any, Array]
_FRACTIONS = np.array([0, 1, 1 / 2, 1 / 2, 1 / 2, 1 / 3, 2 / 3, 1 / 4, 3 / 4, 0.1, 0.9, 0.9])
_EDGES = np.array([0.001, 0.01, 0.05, 0.95, 0.99, 0.99])
_TOTALS = np.array([0.5, 0.8, 1, 1, 1.25, 2])
_SCALES = np.array([1, 1, 1, 1, 1, 1, 0.5, 0.1, 0.01, 3, 10, 100])


def taken(tables: Mapping[Any, Array], cases: Any) -> Tables:
    """Some of the cases in a batch."""
    return {key: table.take(cases, -1) for key, table in tables.items()}


def joined(*batches: Mapping[Any, Array]) -> Tables:
    return {key: np.concatenate([batch[key] for batch in batches], -1) for key in batches[0]}


def pick(random: Generator, options: Array, shape: Any) -> Array:
    return options[(random.random(shape) * len(options)).astype(int)]


def draw(
    problem: Problem, sizes: Mapping[str, int], count: int, random: Generator, share: float = 0.35
) -> Tables:
    """Random cases. In a `share` of them the numbers are plain fractions, so ties are common."""
    plain = random.random(count) < share
    tables: Tables = {CLOCK: (random.random(count) * sizes[CLOCK]).astype(int)}
    latest: dict[Any, Array] = {}
    for variable, domain in problem.tables.items():
        shape = (*(sizes[name] for name in problem.axes_of(variable)), count)
        value = value_sort(variable.sort)
        if value == REAL:
            table = _numbers(problem, variable, shape, plain, random)
            key = (variable.sort, domain.summed)
            if key in latest:
                table = _near(latest[key], table, plain, random)
            tables[variable] = latest[key] = domain.project(table)
        elif value == PROP:
            tables[variable] = np.where(random.random(shape) < random.random(count), 1.0, -1.0)
        elif value == TIME:
            tables[variable] = np.floor(random.random(shape) * 5) + least_time(domain)
        else:
            tables[variable] = (random.random(shape) * sizes[str(value)]).astype(int)
    return tables


def least_time(domain: Domain) -> int:
    if not (low := domain.low):
        return 0
    return max(0, math.floor(low.value) + 1 if low.is_open else math.ceil(low.value))


def _numbers(
    problem: Problem, variable: Variable, shape: tuple[int, ...], plain: Array, random: Generator
) -> Array:
    domain, sorts = problem.tables[variable], domain_of(variable.sort)
    low, high = domain.low, domain.high
    if domain.is_form:
        return _form(domain, shape, plain, random)
    if domain.summed:
        table = _distribution(domain, shape, plain, random)
        if len(sorts) > 1 and sorts[0] == sorts[-1] and domain.summed == 1:
            table = _absorbing(table, random)
        if not domain.is_nonnegative:
            beyond = pick(random, np.array([0.1, 0.5, 1, 1, 3]), shape[-1])
            beyond = beyond * some_entries(domain, shape, random.random(shape[-1]), random)
            table = table + beyond * (table - _distribution(domain, shape, plain, random))
    elif low and high:
        table = float(low.value) + float(high.value - low.value) * _fraction(shape, plain, random)
    else:
        table = _real(shape, plain, random)
        if end := low or high:
            table = np.abs(table)
            if sorts:  # Sometimes a row adds up to about 1, so that its powers stay small.
                totals = table.sum(-2, keepdims=True) * pick(random, _TOTALS, shape[-1])
                table /= np.where((random.random(shape[-1]) < 0.4) & (totals > 0), totals, 1)
            table = float(end.value) + table * (1 if low else -1)
    if problem.numbers and not domain.summed:
        table = _named(table, [float(x) for x in problem.numbers], random)
    return _tied(table, len(sorts) - domain.summed, random)


def _real(shape: tuple[int, ...], plain: Array, random: Generator) -> Array:
    sparse, signs, scaled = random.random((3, shape[-1]))
    table = random.random(shape) * 4 - 2
    table = np.where(plain, np.rint(table * 0.9), table)
    table = np.where(signs < 0.2, np.abs(table), table)
    table *= (sparse > 0.25) | (random.random(shape) < sparse * 3)
    return table * np.where(plain & (scaled < 0.8), 1.0, pick(random, _SCALES, shape[-1]))


def _fraction(shape: tuple[int, ...], plain: Array, random: Generator) -> Array:
    style = random.random(shape[-1])
    table = np.where(style < 0.25, pick(random, _EDGES, shape), random.random(shape))
    return np.where(plain | (style > 0.85), pick(random, _FRACTIONS, shape), table)


def _distribution(domain: Domain, shape: tuple[int, ...], plain: Array, random: Generator) -> Array:
    style, share = random.random((2, shape[-1]))
    weights = random.standard_exponential(shape)
    certain = weights == weights.max(domain.rows, keepdims=True)
    weights = np.where(style > 0.85, np.square(np.square(weights)), weights)
    weights = np.where(plain, np.minimum(np.ceil(weights * 0.8), 2), weights)
    if domain.low and domain.low.is_open:
        weights += np.where(plain, 0, 0.003)
        return weights / weights.sum(domain.rows, keepdims=True)
    weights *= certain | (style > 0.5) | (random.random(shape) < 0.6)
    rows = (*shape[: -1 - domain.summed], *[1] * domain.summed, shape[-1])
    pure = (style < 0.2 + 0.2 * plain) | ((share < 0.3) & (random.random(rows) < 0.5))
    weights = np.where(pure, certain, weights)
    return weights / weights.sum(domain.rows, keepdims=True)


def _absorbing(kernel: Array, random: Generator) -> Array:
    """In some cases some states keep to themselves, and in some the chain only moves on."""
    size, count, between = len(kernel), kernel.shape[-1], [1] * (kernel.ndim - 3)
    style, here = random.random(count), np.arange(size).reshape(size, *between, 1, 1)
    there = np.arange(size)[:, None]
    stays = (style < 0.25) & (random.random((size, *between, 1, count)) < 0.45)
    onward = kernel * (there > here)
    onward[..., -1, :] += 1 - onward.sum(-2)
    return np.where(stays, there == here, np.where(style > 0.92, onward, kernel))


def _form(domain: Domain, shape: tuple[int, ...], plain: Array, random: Generator) -> Array:
    root = random.random(shape) * 3 - 1.5
    root = np.where(plain, np.rint(root), root)
    root *= random.random((*shape[:-3], 1, *shape[-2:])) < 0.8
    table = np.einsum("...ikn,...jkn->...ijn", root, root)
    if not domain.symmetric:
        table = table + root - root.swapaxes(-2, -3)
    floor = np.where(plain, 1.0, pick(random, np.array([0.01, 0.1, 1]), shape[-1]))
    return table + np.eye(shape[-2])[:, :, None] * floor * domain.definite


def _named(table: Array, numbers: Sequence[float], random: Generator) -> Array:
    """Some entries moved to the numbers that the claim names, or near them."""
    factors = pick(random, np.array([1, 1, 1, -1, 0.5, 0.99, 1.01, 2]), table.shape)
    named = pick(random, np.array(numbers), table.shape) * factors
    chosen = (random.random(table.shape[-1]) < 0.12) & (random.random(table.shape) < 0.7)
    return np.where(chosen, named, table)


def _tied(table: Array, dimensions: int, random: Generator) -> Array:
    """In some cases the table ignores one of its first indices."""
    if dimensions:
        which = random.random(table.shape[-1]) * 7 * dimensions
        for n in range(dimensions):
            table = np.where((n <= which) & (which < n + 1), table.take([0], n), table)
    return table


def _near(other: Array, table: Array, plain: Array, random: Generator) -> Array:
    """In some cases, a table at a distance from another that is uniform on a log scale."""
    style, exponent = random.random((2, table.shape[-1]))
    near = other + (table - other) * 10 ** (-3 * exponent)
    return np.where(style < 0.04, other, np.where((style < 0.4) & ~plain, near, table))


def some_entries(domain: Domain, shape: tuple[int, ...], share: Array, random: Generator) -> Array:
    """A mask with about a given share of each case's entries. A distribution is one entry."""
    rows = (*shape[: -1 - domain.summed], *[1] * domain.summed, shape[-1])
    chance = random.random(rows)
    return (chance < share) | (chance == chance.min(tuple(range(len(rows) - 1))))


def mutated(problem: Problem, parents: Tables, fresh: Tables, random: Generator) -> Tables:
    """Each parent with some entries replaced by those of a fresh case, or moved a little."""
    count, children = len(parents[CLOCK]), {}
    lots = random.random((len(parents), count))
    lots[0] += 1 - problem.has_sequences
    changed = (lots == lots.min(0)) | (lots < random.random(count) ** 2 * 0.7)
    for (key, table), chosen in zip(parents.items(), changed, strict=True):
        domain = problem.tables.get(key, Domain())
        style, size, share = random.random((3, count))
        mask = chosen & some_entries(domain, table.shape, share * 2 - 0.8, random)
        if key is CLOCK or value_sort(key.sort) != REAL:
            children[key] = np.where(mask, fresh[key], table)
            continue
        step = np.where(style < 0.35, 1.0, 10 ** (-2 * size) * np.where(style < 0.65, 1, -1))
        moved = table + step * (fresh[key] - table)
        moved = np.where(style > 0.88, table * np.exp(random.standard_normal(table.shape)), moved)
        children[key] = domain.project(np.where(mask, moved.clip(-1e6, 1e6), table))
    return children
