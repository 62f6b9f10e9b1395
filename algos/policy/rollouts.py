"""Running a policy in a single or a vector environment, and recording what happens."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import concatenate, create_empty_array, iterate

from algos.approximation import Array
from algos.policy.policies import Policy
from algos.policy.sweeps import interpreted
from algos.training import BadEnvironmentError, DivergenceError

WINDOW = 20  # the last episodes, whose mean is held against the target
NOISE_BLOCK = 256


@dataclass(frozen=True)
class Batch:
    """Steps in order of time, one environment's after another's.

    ``next_records`` are from before any reset. ``truncated`` is also set where an environment's
    steps break off, and ``times`` count from the start of each episode.
    """

    records: Array
    choices: Array
    rewards: Array
    next_records: Array
    terminated: Array
    truncated: Array
    times: Array

    def __len__(self) -> int:
        return len(self.rewards)

    def sweep(self, sweep: Callable[..., None], gamma: float, lam: float, *values: Array) -> Array:
        """Run one of the ``sweeps`` over these steps."""
        flags = self.terminated, self.truncated
        return interpreted(sweep, gamma, lam, *flags, self.rewards, *values)


class _Stream:
    """One environment's current episode, and its steps that are not yet in a batch."""

    def __init__(self) -> None:
        self.steps: list[tuple[Any, ...]] = []
        self.record: Any = None
        self.time, self.total = 0, 0.0

    def restart(self, record: Any) -> None:
        self.record, self.time, self.total = record, 0, 0.0


class Rollouts:
    """Collects batches, and keeps the count of steps and each finished episode's return."""

    def __init__(
        self, policy: Policy, count: int, rng: np.random.Generator, target: float | None
    ) -> None:
        self.steps, self.reached = 0, False
        self.returns: list[float] = []
        self._policy, self._rng, self._target = policy, rng, target
        self._streams = [_Stream() for _ in range(count)]
        self.noise_correlation = 0.0  # for Gaussian policies only
        self._seed: int | None = int(rng.integers(2**31))

    def collect(self, size: int, limit: int, whole_episodes: bool) -> Batch | None:
        """Take ``size`` more steps, and then finish the episodes if asked.

        It stops early at the target, or once ``limit`` steps have been taken in all.
        """
        self._run(min(self.steps + size, limit), limit, whole_episodes)
        return self._batch(whole_episodes)

    def _batch(self, whole_episodes: bool) -> Batch | None:
        steps, last_rows = [], []
        for stream in self._streams:
            if whole_episodes and stream.time:
                del stream.steps[-stream.time :]
            steps += stream.steps
            last_rows.append(len(steps) - 1)
            stream.steps = []
        if not steps:
            return None
        batch = Batch(*map(np.array, zip(*steps, strict=True)))
        batch.truncated[last_rows] = True
        return batch

    def _run(self, goal: int, limit: int, whole_episodes: bool) -> None:
        raise NotImplementedError

    def _next_seed(self) -> int | None:
        seed, self._seed = self._seed, None
        return seed

    def _noise(self, size: int) -> Iterator[Array]:
        """Noise for one step of every environment, drawn many steps at a time."""
        count, rows = len(self._streams), min(max(size, 16), NOISE_BLOCK)
        kept, actions = self.noise_correlation, self._policy.actions
        noise = actions.noise(self._rng, count) if kept else 0.0
        while True:
            block = math.sqrt(1 - kept**2) * actions.noise(self._rng, rows * count)
            for fresh in block.reshape(rows, count, -1):
                yield (noise := kept * noise + fresh) if kept else fresh

    def _record(self, observation: Any) -> Any:
        try:
            return self._policy.inputs.record(observation)
        except BadEnvironmentError as error:
            raise BadEnvironmentError(f"after {self.steps} steps, {error}") from None

    def _action(self, choice: Any) -> Any:
        if choice.ndim and not math.isfinite(choice.dot(choice)):
            raise DivergenceError(f"after {self.steps} steps, the policy's action is not finite")
        return self._policy.actions.action(choice)

    def _log(
        self,
        stream: _Stream,
        choice: Any,
        observation: Any,
        reward: Any,
        terminated: Any,
        truncated: Any,
    ) -> bool:
        """Record one step, and say whether it ended its episode."""
        self.steps += 1
        record, reward = self._record(observation), self._reward(reward)
        terminated, truncated = bool(terminated), bool(truncated)
        stream.steps.append(
            (stream.record, choice, reward, record, terminated, truncated, stream.time)
        )
        stream.record = record
        stream.time += 1
        stream.total += reward
        if not (terminated or truncated):
            return False
        self.returns.append(stream.total)
        stream.restart(record)
        if self._target is not None and len(self.returns) >= WINDOW:
            self.reached = math.fsum(self.returns[-WINDOW:]) / WINDOW >= self._target
        return True

    def _reward(self, reward: Any) -> float:
        try:
            number = float(reward.item() if isinstance(reward, np.ndarray) else reward)
        except (TypeError, ValueError):
            number = math.inf
        if not math.isfinite(number):
            shown = "NaN" if math.isnan(number) else repr(reward)
            raise BadEnvironmentError(
                f"at step {self.steps} the environment's reward is {shown}, not a finite number"
            )
        return number


class SingleRollouts(Rollouts):
    def __init__(
        self, env: gymnasium.Env, policy: Policy, rng: np.random.Generator, target: float | None
    ) -> None:
        super().__init__(policy, 1, rng, target)
        self._env = env

    def episode(self, longest: int) -> Batch:
        """The steps to the end of the current episode, or ``longest`` steps if that is fewer."""
        self._run(self.steps + 1, self.steps + longest, whole_episodes=True)
        batch = self._batch(whole_episodes=False)
        assert batch is not None
        return batch

    def _run(self, goal: int, limit: int, whole_episodes: bool) -> None:
        env, policy, stream = self._env, self._policy, self._streams[0]
        for noise in self._noise(goal - self.steps):
            if stream.time == 0:
                stream.restart(self._record(env.reset(seed=self._next_seed())[0]))
            choice = policy.choose(np.asarray(stream.record)[None], noise)[0]
            observation, reward, terminated, truncated, _ = env.step(self._action(choice))
            ended = self._log(stream, choice, observation, reward, terminated, truncated)
            if self.reached or self.steps >= (limit if whole_episodes and not ended else goal):
                return


class VectorRollouts(Rollouts):
    """Follows the environment's autoreset mode, so that no reset is ever taken for a step."""

    def __init__(
        self, env: VectorEnv, policy: Policy, rng: np.random.Generator, target: float | None
    ) -> None:
        super().__init__(policy, env.num_envs, rng, target)
        self._env = env
        self._mode = AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        self._resetting = np.zeros(env.num_envs, dtype=bool)

    def _restart(self, observations: Any, which: Any) -> None:
        observations = iterate(self._env.observation_space, observations)
        for stream, observation, chosen in zip(self._streams, observations, which, strict=True):
            if chosen:
                stream.restart(self._record(observation))

    def _run(self, goal: int, limit: int, whole_episodes: bool) -> None:
        env, streams = self._env, self._streams
        # An environment that has finished its last episode of the batch must idle, since dropping
        # the episodes that are still running would favour short ones.
        recording = np.ones(env.num_envs, dtype=bool)
        if whole_episodes or self._seed is not None:
            self._restart(env.reset(seed=self._next_seed())[0], recording)
            self._resetting[:] = False
        for noise in self._noise(goal - self.steps):
            choices = self._policy.choose(np.array([stream.record for stream in streams]), noise)
            observations, *outcomes, info = env.step(self._actions(choices))
            ended = np.logical_or(outcomes[1], outcomes[2])
            steps = zip(iterate(env.observation_space, observations), *outcomes, strict=True)
            for i, (observation, *outcome) in enumerate(steps):
                if self._resetting[i] or not recording[i]:
                    continue
                if ended[i] and self._mode == AutoresetMode.SAME_STEP:
                    observation = info["final_obs"][i]
                self._log(streams[i], choices[i], observation, *outcome)
                if self.reached or self.steps >= limit:
                    return
            self._follow_resets(observations, ended)
            if self.steps >= goal:
                recording &= ~ended & whole_episodes
                if not recording.any():
                    return

    def _actions(self, choices: Array) -> Any:
        space = self._env.single_action_space
        empty: Any = create_empty_array(space, len(choices))
        return concatenate(space, [self._action(choice) for choice in choices], empty)

    def _follow_resets(self, observations: Any, ended: Array) -> None:
        fresh = ended
        if self._mode == AutoresetMode.NEXT_STEP:
            fresh, self._resetting = self._resetting, ended
        elif self._mode == AutoresetMode.DISABLED and ended.any():
            observations = self._env.reset(options={"reset_mask": ended.copy()})[0]
        if fresh.any():
            self._restart(observations, fresh)
