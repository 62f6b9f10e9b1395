"""The cases of one setting, and the ways to get more of them."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from numeric.evaluate.axes import CLOCK

from .sampling import Tables, draw, joined, mutated, taken
from .settings import Batch, Setting

_CLIMBERS, _CHILDREN = 32, 10


class Population:
    """Keeps the first random cases of a setting, and the latest that passed."""

    def __init__(self, setting: Setting, random: Generator) -> None:
        self.setting, self.random = setting, random
        self.capacity = setting.capacity
        self.passed = 0
        self.share = 0.0  # Of the random cases, those that pass.
        self.is_met = self.climbed = False
        self._pool: Tables = {}
        self._passing: Tables = {}
        self._nearest: float | None = None

    def _evaluated(self, tables: Tables) -> Batch:
        batch = self.setting.evaluate(tables)
        self.is_met |= bool((batch.met > 0).any())
        if len(passing := np.flatnonzero(batch.passes)) > self.passed // 2:
            self.passed, self._passing = len(passing), taken(batch.tables, passing)
        return batch

    def _draw(self, count: int) -> Tables:
        return draw(
            self.setting.problem, self.setting.sizes, min(count, self.capacity), self.random
        )

    def passing(self) -> Tables:
        return self._passing

    def drawn(self, count: int) -> Batch:
        self._pool = self._draw(self.setting.affordable(count))
        batch = self._evaluated(self._pool)
        self.share = float(batch.passes.mean())
        return batch

    def bred(self, count: int) -> Batch:
        """About so many more passing cases. If those are rare, they are changes of known ones."""
        fresh = self._draw(int(count / max(self.share, 0.5)) + 4)
        if self.share > 0.4:
            return self._evaluated(fresh)
        parents = taken(self._passing, self.random.integers(self.passed, size=len(fresh[CLOCK])))
        children = mutated(self.setting.problem, parents, fresh, self.random)
        read = self.setting.program.conditions.inputs or children
        return self._evaluated({key: (children if key in read else fresh)[key] for key in fresh})

    def cost(self) -> tuple[bool, float]:
        """Least for a setting with two elements in each set, where passing cases come cheap."""
        return self.setting.is_degenerate, self.setting.entries / max(self.share, 0.3)

    def promise(self) -> float:
        """Least for a setting whose cases are small and come near to failing."""
        if self._nearest is None:
            distances = np.sort(self.setting.distance(self.setting.evaluate(self._pool)))
            self._nearest = float(distances[:4].mean()) * self.setting.entries**0.25
        return self._nearest

    def climb(self, rounds: int) -> Iterator[Batch]:
        """Many climbers at first, then fewer with more children. Each keeps its best child."""
        setting, random = self.setting, self.random
        count = setting.affordable(_CLIMBERS * _CHILDREN)
        batch = self._evaluated(pool := self._draw(count))
        yield batch
        tables, distance = batch.tables, setting.distance(batch)
        for n in range(rounds - 1):
            climbers = max(1, min(count // 4, max(4, _CLIMBERS >> n // 3)))
            best = np.argsort(distance, kind="stable")[:climbers]
            tables, distance, each = taken(tables, best), distance[best], count // len(best)
            parents = taken(tables, np.tile(np.arange(len(best)), each))
            fresh = taken(pool, random.integers(count, size=len(parents[CLOCK])))
            yield (batch := self._evaluated(mutated(setting.problem, parents, fresh, random)))
            distances = np.concatenate([setting.distance(batch), distance]).reshape(-1, len(best))
            chosen = distances.argmin(0) * len(best) + np.arange(len(best))
            tables, distance = taken(joined(batch.tables, tables), chosen), distances.min(0)
