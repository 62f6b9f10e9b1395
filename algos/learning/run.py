"""The bookkeeping of one run: its budget, returns, callback and watch for divergence."""

import sys
from collections.abc import Callable
from typing import Any, TypedDict, TypeVar

import numpy as np

from algos.approximation import Array
from algos.training import (
    UNIT,
    Callback,
    DivergenceError,
    Every,
    Interrupted,
    Progress,
    Setting,
    SettingError,
    asks_to_stop,
    whole_number,
)

DEFAULT_STEPS = 100_000
UNLIMITED = sys.maxsize
GROWTH_LIMIT = 1e12  # times the largest reward or initial parameter
CHECK_PERIOD = 1024
UNUSED = Setting("unused", 0.0, UNIT)  # for a method that has no step size, or no ε

Result = TypeVar("Result")


class Options(TypedDict, total=False):
    """The keywords that every learner takes.

    steps, episodes: stop at whichever comes first. With neither, 100,000 steps, or one pass over
        recorded episodes.
    gamma: the discount; an MDP or a built-in has its own.
    horizon: truncate episodes at this length; by default the environment's limit, or 1,000.
    seed: 0 by default; None draws a fresh one.
    callback: gets a ``Progress`` after each episode, and stops the run by returning True.
    """

    steps: int | None
    episodes: int | None
    gamma: float | None
    horizon: int | None
    seed: int | None
    callback: Callback | None


class Run:
    """What the loops share. They advance ``steps`` and add to ``returns``."""

    def __init__(self, options: Options, step_size: Setting, epsilon: Setting) -> None:
        for name in sorted(options.keys() - Options.__optional_keys__):
            raise TypeError(f"unexpected keyword argument {name!r}")
        steps, episodes = options.get("steps"), options.get("episodes")
        self.has_budget = steps is not None or episodes is not None
        self.max_steps = _limit("steps", steps) if self.has_budget else DEFAULT_STEPS
        self.max_episodes = _limit("episodes", episodes)
        self.step_size, self.epsilon = step_size, epsilon
        self.callback = options.get("callback")
        if self.callback is not None and not callable(self.callback):
            raise SettingError(f"callback must be a function, got {self.callback!r}")
        self._period = self.callback.steps if isinstance(self.callback, Every) else None
        self.reports_episodes = self.callback is not None and self._period is None
        self.rng = generator(options.get("seed", 0))
        self.steps = self.episodes = self._checked = 0
        self.stopped = False
        self._returns = np.empty(1024)
        self.watch(np.zeros(0))

    def watch(self, parameters: Array, growth_limit: float = GROWTH_LIMIT) -> None:
        """Name the live array that callbacks see and that must stay bounded."""
        self._parameters, self._growth_limit = parameters, growth_limit
        self._watched = np.isfinite(parameters)  # unavailable actions hold −inf
        self.scale = max(1.0, self._largest())

    @property
    def returns(self) -> Array:
        return self._returns[: self.episodes]

    @property
    def finished(self) -> bool:
        return self.stopped or self.steps >= self.max_steps or self.episodes >= self.max_episodes

    def block(self, most: int) -> int:
        """How many steps a loop may take before it next calls ``end_block``."""
        if self._period is not None:
            most = min(most, self._period - self.steps % self._period)
        return min(most, self.max_steps - self.steps)

    def room_for_returns(self, count: int) -> Array:
        """Where the returns of the next ``count`` episodes go."""
        needed = self.episodes + count
        if needed > len(self._returns):
            grown = np.empty(2 * needed)
            grown[: self.episodes] = self.returns
            self._returns = grown
        return self._returns[self.episodes : needed]

    def end_episode(self, total: float) -> bool:
        """Record a return, and say whether that ends the run."""
        if self.episodes == len(self._returns):
            self.room_for_returns(1)
        self._returns[self.episodes] = total
        self.episodes += 1
        if self.reports_episodes:
            self.report()
        return self.stopped or self.episodes >= self.max_episodes

    def end_block(self) -> None:
        # Checks are spaced by the size of the table, so that they cost O(1) a step.
        if self.steps - self._checked >= max(CHECK_PERIOD, self._parameters.size):
            self.check()
        if self._period is not None and self.steps % self._period == 0:
            self.report()

    def report(self) -> None:
        progress = Progress(self.steps, self.returns, self._parameters)
        self.stopped = asks_to_stop(self.callback, progress)

    def _largest(self) -> float:
        return float(np.abs(self._parameters).max(initial=0, where=self._watched))

    def check(self) -> None:
        """Raise if the parameters have left any size that the rewards could explain."""
        self._checked = self.steps
        largest = self._largest()
        if not largest < self._growth_limit * self.scale:
            size = f"reached {largest:.3g}" if np.isfinite(largest) else "overflowed"
            raise DivergenceError(
                f"learning diverged: the parameters {size} by step {self.steps:,}. Try a smaller "
                "step_size; bootstrapping off-policy with shared parameters can diverge at any"
            )

    def complete(self, loop: Callable[[], None], result: Callable[[], Result]) -> Result:
        """Run ``loop``. Ctrl-C becomes ``Interrupted``, which carries what was learned."""
        try:
            loop()
        except KeyboardInterrupt:
            self.check()
            raise Interrupted(result()) from None
        self.check()
        return result()


def generator(seed: Any) -> np.random.Generator:
    """A generator of our own: an environment's seed covers neither actions nor ties."""
    if seed is None or isinstance(seed, np.random.Generator):
        return np.random.default_rng(seed)
    return np.random.default_rng(whole_number("seed", seed, least=0))


def _limit(name: str, value: Any) -> int:
    return UNLIMITED if value is None else min(whole_number(name, value, least=0), UNLIMITED)
