"""Semi-gradient agents: which target goes with which step, and which action comes next."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from algos.approximation import Array
from algos.formulas import lambda_return
from algos.learning.approximate.estimators import Estimator, Lesson


class Seen(NamedTuple):
    """An observation, and the same as the estimator encodes it."""

    observation: Any
    inputs: Any


Chooser = Callable[[Seen, float], Any]


def epsilon_greedy_chooser(
    estimator: Estimator, actions: int, available: Array | None, rng: np.random.Generator
) -> Chooser:
    """Tied actions share the greedy mass. ``available`` is an MDP's (S, A) mask."""
    chance, everything = rng.random, range(actions)

    def choose(state: Seen, epsilon: float) -> int:
        options: Any = everything
        if available is not None:
            options = np.flatnonzero(available[state.observation]).tolist()
        if not epsilon or chance() >= epsilon:
            row = estimator.values(state.inputs)
            values = (row if available is None else row[options]).tolist()
            top = max(values)
            if values.count(top) == 1:
                return options[values.index(top)]
            # Never empty, even after an overflow.
            options = [options[place] for place, value in enumerate(values) if not value < top]
        return options[int(chance() * len(options))]

    return choose


class Online:
    """One lesson at each step, with the target r + γV̂(s') or r + γQ̂(s',a')."""

    def __init__(self, estimator: Estimator, choose: Chooser, gamma: float, of_pairs: bool) -> None:
        self.estimator, self.act, self.gamma, self.of_pairs = estimator, choose, gamma, of_pairs

    def learn(
        self,
        time: int,
        state: Seen,
        action: Any,
        reward: float,
        next_state: Seen,
        terminated: bool,
        ended: bool,
        step_size: float,
        epsilon: float,
    ) -> Any:
        next_action = 0 if terminated else self.act(next_state, epsilon)
        output, next_output = (action, next_action) if self.of_pairs else (0, 0)
        discount = 0.0 if terminated else self.gamma
        lesson = Lesson(state.inputs, output, reward, discount, next_state.inputs, next_output)
        self.study(lesson, step_size, ended)
        return next_action

    def study(self, lesson: Lesson, step_size: float, ended: bool) -> None:
        self.estimator.teach(lesson, step_size)
        if ended:
            self.estimator.end_episode()


class Replaying(Online):
    """On recorded episodes, a' is the action that was taken, so each lesson waits for the next."""

    _held: tuple[Lesson, float] | None = None

    def study(self, lesson: Lesson, step_size: float, ended: bool) -> None:
        if self._held is not None:
            earlier, its_step_size = self._held
            self.estimator.teach(earlier._replace(next_output=lesson.output), its_step_size)
        self._held = None if ended else (lesson, step_size)
        if ended:
            super().study(lesson, step_size, ended)


class Forward(Online):
    """After each episode, one lesson for each of its steps, with the λ-return as the target."""

    def __init__(self, *arguments: Any, lam: float) -> None:
        super().__init__(*arguments)
        self.lam = lam
        self._episode: list[Lesson] = []

    def study(self, lesson: Lesson, step_size: float, ended: bool) -> None:
        self._episode.append(lesson)
        if not ended:
            return
        episode, self._episode = self._episode, []
        estimate = self.estimator.values
        values = [
            estimate(step.inputs)[step.output] if self.lam < 1 else 0.0 for step in episode[1:]
        ]
        values.append(estimate(lesson.next_inputs)[lesson.next_output] if lesson.discount else 0.0)
        targets, target = [], values[-1]
        for step, next_value in zip(reversed(episode), reversed(values), strict=True):
            target = lambda_return(step.reward, step.discount, self.lam, next_value, target)
            targets.append(target)
        for step, target in zip(episode, reversed(targets), strict=True):
            self.estimator.teach(Lesson(step.inputs, step.output, target), step_size)
