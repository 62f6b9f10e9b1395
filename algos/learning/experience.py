"""Recorded episodes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from gymnasium import Space, spaces

from algos.approximation import Array
from algos.training import SettingError


@dataclass(frozen=True, eq=False)
class Episode:
    """``rewards[t]`` follows ``actions[t]`` in ``states[t]``.

    ``states`` ends with the state after the last reward, which a terminated episode may leave
    out. An episode that was cut short has ``terminated=False``, and its last state's value counts.
    ``actions`` may be None where only states matter.
    """

    states: Sequence[Any]
    actions: Any
    rewards: Any
    terminated: bool = True

    def __post_init__(self) -> None:
        try:
            rewards = np.array(self.rewards, dtype=float)
            states = tuple(self.states)
            actions = np.zeros(rewards.shape) if self.actions is None else np.array(self.actions)
        except (TypeError, ValueError) as error:
            raise SettingError(f"an episode holds three sequences of numbers: {error}") from None
        length = rewards.size
        if self.terminated and len(states) == length:
            states += states[-1:]  # never used, as no value follows termination
        if not length or {rewards.shape, actions.shape, (len(states) - 1,)} != {(length,)}:
            raise SettingError(
                "an episode of T ≥ 1 steps has T actions, T rewards and T + 1 states (or T, if it "
                f"terminated); got {actions.size} actions, {length} rewards and "
                f"{len(self.states)} states"
            )
        for time in np.flatnonzero(~np.isfinite(rewards)):
            raise SettingError(f"the reward at step {time} is {describe(rewards[time])}")
        if actions.dtype.kind not in "biuf" or not np.all((actions >= 0) & (actions % 1 == 0)):
            raise SettingError(f"actions are numbered from 0, got {self.actions!r:.80}")
        vars(self).update(states=states, actions=actions.astype(int), rewards=rewards)

    @classmethod
    def from_steps(cls, steps: Iterable[Sequence[Any]]) -> Self:
        """From (s, a, r) tuples that end in termination, or (s, a, r, s', terminated) tuples."""
        try:
            columns = list(zip(*steps, strict=True))
        except (TypeError, ValueError):
            columns = []
        if len(columns) == 3:
            return cls(columns[0], columns[1], columns[2])
        if len(columns) != 5:
            raise SettingError(
                "expected an Episode, or a list of (state, action, reward) or of "
                f"(state, action, reward, next_state, terminated); got {steps!r:.80}"
            )
        states, actions, rewards, following, terminated = columns
        for time in range(len(states) - 1):
            if terminated[time] or not np.array_equal(following[time], states[time + 1]):
                raise SettingError(f"step {time + 1} does not continue from step {time}")
        return cls((*states, following[-1]), actions, rewards, bool(terminated[-1]))

    def __len__(self) -> int:
        return len(self.rewards)


class Rules(NamedTuple):
    """What an MDP tells a learner: its available actions, (S, A), and terminal states, (S,)."""

    available: Array
    terminal: Array


@dataclass(frozen=True, eq=False)
class Experience:
    """A sequence of episodes, with the spaces that they came from and the discount, if known."""

    episodes: tuple[Episode, ...]
    observation_space: Space
    n_actions: int
    gamma: float | None = None
    rules: Rules | None = None

    def __post_init__(self) -> None:
        if not self.episodes:
            raise SettingError("there are no recorded episodes to learn from")
        for number, episode in enumerate(self.episodes):
            if episode.actions.max() >= self.n_actions:
                raise SettingError(
                    f"episode {number} takes action {episode.actions.max()}, "
                    f"but there are only {self.n_actions}"
                )

    def __len__(self) -> int:
        return len(self.episodes)

    def __iter__(self) -> Iterator[Episode]:
        return iter(self.episodes)

    def __getitem__(self, index: Any) -> Any:
        return self.episodes[index]


Recorded = Experience | Episode | Sequence[Any]


def is_recorded(source: Any) -> bool:
    return isinstance(source, Experience | Episode | list | tuple | Iterator)


def as_experience(recorded: Any, n_states: int = 1, n_actions: int = 1) -> Experience:
    """Read episodes, inferring spaces that hold all they show and at least the given sizes."""
    if isinstance(recorded, Experience):
        return recorded
    episodes = []
    for number, given in enumerate([recorded] if isinstance(recorded, Episode) else recorded):
        try:
            episodes.append(given if isinstance(given, Episode) else Episode.from_steps(given))
        except SettingError as error:
            raise SettingError(f"episode {number}: {error}") from None
    n_actions = max([n_actions, *(int(episode.actions.max()) + 1 for episode in episodes)])
    states = [state for episode in episodes for state in episode.states]
    return Experience(tuple(episodes), _enclosing_space(states or [0], n_states), n_actions)


def _enclosing_space(states: list[Any], n_states: int) -> Space:
    try:
        array = np.array(states)
    except ValueError:
        raise SettingError("the recorded states do not all have the same shape") from None
    if array.dtype.kind not in "biuf" or not np.isfinite(array).all():
        raise SettingError("recorded states must be finite numbers, or tuples or arrays of them")
    if array.dtype.kind == "f":
        low, high = np.asarray(array.min(axis=0)), np.asarray(array.max(axis=0))
        return spaces.Box(low, np.where(high > low, high, low + 1), dtype=array.dtype.type)
    if array.ndim > 1:
        low = np.minimum(array.min(axis=0), 0)
        return spaces.MultiDiscrete(array.max(axis=0) - low + 1, start=low)
    if array.min() < 0:
        raise SettingError(f"states are numbered from 0, got {array.min()}")
    return spaces.Discrete(max(n_states, int(array.max()) + 1))


def describe(value: Any) -> str:
    """Name a value that should have been a finite number."""
    if isinstance(value, float | np.floating):
        return "NaN" if np.isnan(value) else str(value)
    return f"{value!r:.80}, which is not a number"
