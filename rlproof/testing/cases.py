"""Generated inputs for a user's function, and the smaller inputs that each one shrinks to."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

Array = np.ndarray[Any, Any]
ACTIONS = 3
_ENDINGS = {"terminated", "dones", "masks", "discounts", "episode_starts"}


@dataclass(frozen=True)
class Rollout:
    """Consecutive steps, which may span several episodes. Time is axis 0."""

    rewards: Array
    values: Array
    next_values: Array
    terminated: Array
    truncated: Array
    next_q: Array
    next_actions: Array
    gamma: float
    lam: float

    @classmethod
    def draw(cls, rng: np.random.Generator, size: int) -> Self:
        # Quarters are exact in float32, so only the function's own rounding is left.
        rewards, values, next_values = rng.integers(-20, 21, (3, size)) / 4
        terminated, truncated = rng.random((2, size)) < rng.choice([0.1, 0.3, 0.5])
        next_q = rng.integers(-20, 21, (size, ACTIONS)) / 4
        next_actions = rng.integers(ACTIONS, size=size)
        gamma = float(rng.choice([0.25, 0.5, 0.9, 0.99, 1.0]))
        lam = float(rng.choice([0.0, 0.25, 0.8, 0.95, 1.0]))
        return cls(
            rewards, values, next_values, terminated, truncated, next_q, next_actions, gamma, lam
        )

    @property
    def ended(self) -> Array:
        return self.terminated | self.truncated

    def expressible(self, roles: Collection[str]) -> Rollout:
        """The nearest rollout that a function with these arguments can be told all about."""
        given = set(roles)
        terminated = self.terminated & bool(given & _ENDINGS)
        apart = "truncated" in given or {"terminated", "dones"} <= given
        truncated = self.truncated & apart
        if "terminated" not in given:
            truncated &= ~terminated  # `dones` with `truncated` cannot say that both happened.
        next_values = self.next_values.copy()
        if "next_values" in given:
            within = ~(terminated | truncated)[:-1]
            next_values[:-1][within] = self.values[1:][within]
        else:
            next_values[:-1] = self.values[1:] if given & {"values", "values_and_last"} else 0
        if not given & {"next_values", "values_and_last", "last_value"}:
            next_values[-1] = 0
            if "values" in given and given & _ENDINGS:
                terminated[-1], truncated[-1] = True, False
        return replace(self, terminated=terminated, truncated=truncated, next_values=next_values)

    def step(self, t: int) -> Rollout:
        return self._keeping(np.array([t]))

    def smaller(self) -> Iterator[Rollout]:
        steps = np.arange(len(self.rewards))
        if len(steps) > 1:
            yield from (self._keeping(np.delete(steps, t)) for t in steps)
        yield from _simpler(self, {"gamma": (0.5,), "lam": (0.5,)})

    def _keeping(self, steps: Array) -> Rollout:
        arrays: dict[str, Any] = {name: value[steps] for name, value in _arrays(self)}
        return replace(self, **arrays)


@dataclass(frozen=True)
class TrustRegion:
    """max gᵀx subject to xᵀFx ≤ δ, where F = I + RRᵀ is positive definite whatever R is."""

    g: Array
    root: Array
    delta: float

    @classmethod
    def draw(cls, rng: np.random.Generator, size: int) -> Self:
        n = min(size, 5)
        g = rng.integers(1, 9, n) * rng.choice([-0.25, 0.25], n)
        return cls(g, rng.integers(-4, 5, (n, n)) / 4, float(rng.choice([0.001, 0.01, 0.25, 2.0])))

    @property
    def F(self) -> Array:
        return np.eye(len(self.g)) + self.root @ self.root.T

    def expressible(self, roles: Collection[str]) -> TrustRegion:
        return self

    def smaller(self) -> Iterator[TrustRegion]:
        if len(self.g) > 1:
            yield replace(self, g=self.g[:-1], root=self.root[:-1, :-1])
            yield replace(self, g=self.g[1:], root=self.root[1:, 1:])
        yield from (case for case in _simpler(self, {"delta": (1.0, 0.25)}) if case.g.any())


Case = Rollout | TrustRegion


def _arrays(case: Case) -> Iterator[tuple[str, Array]]:
    for field in fields(case):
        if isinstance(value := getattr(case, field.name), np.ndarray):
            yield field.name, value


def _simpler(case: Any, plain: dict[str, tuple[float, ...]]) -> Iterator[Any]:
    """Copies with one number nearer the front of its list of plain values; 0 and 1 in an array."""
    for name, choices in plain.items():
        yield from (replace(case, **{name: x}) for x in _before(getattr(case, name), choices))
    for name, array in _arrays(case):
        for position, entry in np.ndenumerate(array):
            for choice in _before(entry, (0, 1)):
                changed = array.copy()
                changed[position] = choice
                yield replace(case, **{name: changed})


def _before(value: float, choices: tuple[float, ...]) -> tuple[float, ...]:
    return choices[: choices.index(value)] if value in choices else choices
