"""Where experience comes from, and the loops that feed it to an agent step by step."""

import math
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from itertools import cycle
from typing import Any, Protocol

import numpy as np
from gymnasium import Space, spaces

from algos.approximation import Array
from algos.environments import Environment, MDPEnv, as_task, discrete_actions
from algos.learning.experience import (
    Experience,
    Recorded,
    Rules,
    as_experience,
    describe,
    is_recorded,
)
from algos.learning.run import UNLIMITED, Options, Run
from algos.training import UNIT, BadEnvironmentError, SettingError
from numeric.mdp.checks import as_floats

BLOCK = 1024
_NUMBERS = frozenset([float, int, np.float64])

Origin = Environment | Recorded
Encoder = Callable[[Any], Any]


class Agent(Protocol):
    """States are encoded observations, and discrete actions are numbered from 0."""

    def act(self, state: Any, epsilon: float, /) -> Any:
        """Choose the first action of an episode."""

    def learn(
        self,
        time: int,
        state: Any,
        action: Any,
        reward: float,
        next_state: Any,
        terminated: bool,
        ended: bool,
        step_size: float,
        epsilon: float,
        /,
    ) -> Any:
        """Learn from step ``time`` of an episode, and choose the action for ``next_state``.

        ``ended`` says that no step follows. Unless ``terminated`` is set too, the episode was
        only cut short, and ``next_state`` keeps its value.
        """


class Live:
    """An environment to act in."""

    def __init__(
        self, env: Environment, options: Options, default_gamma: float | None = None
    ) -> None:
        gamma, horizon = options.get("gamma"), options.get("horizon")
        self.task = task = as_task(env, gamma, horizon, default_gamma=default_gamma)
        self.gamma, self.horizon, self._ours = task.gamma, task.horizon, isinstance(env, str)
        self.observation_space: Space = task.env.observation_space
        self.action_space: Space = task.env.action_space
        core = task.env.unwrapped
        unchanged = (core.observation_space, core.action_space) == (
            self.observation_space,
            self.action_space,
        )
        self.rules = None
        if isinstance(core, MDPEnv) and unchanged:  # also through wrappers that keep the spaces
            self.rules = Rules(core.mdp.available, core.mdp.terminal)

    def feed(self, run: Run, agent: Agent, encode: Encoder) -> None:
        """Step the environment until the run is finished, and close it if it was made here."""
        with self.task.env if self._ours else nullcontext():
            self._feed(run, agent, encode)

    def _feed(self, run: Run, agent: Agent, encode: Encoder) -> None:
        env, act, learn = self.task.env, agent.act, agent.learn
        step: Callable[[Any], tuple[Any, ...]] = env.step
        last_step = run.max_steps
        space = self.action_space
        first_action = int(space.start) if isinstance(space, spaces.Discrete) else 0
        seed: int | None = int(run.rng.integers(2**31))
        time, total, scale = 0, 0.0, run.scale
        while not run.finished:
            for step_size, epsilon in _settings(run):
                if time == 0:
                    state, seed = encode(env.reset(seed=seed)[0]), None
                    action = act(state, epsilon)
                observation, reward, terminated, truncated, _ = step(action + first_action)
                if type(reward) not in _NUMBERS or not -scale <= reward <= scale:
                    reward = _finite_reward(reward, run)
                    scale = run.scale = max(scale, abs(reward))
                next_state, over = encode(observation), terminated or truncated
                run.steps += 1
                ended = over or run.steps == last_step
                action = learn(
                    time, state, action, reward, next_state, terminated, ended, step_size, epsilon
                )
                state, time, total = next_state, time + 1, total + reward
                if over:
                    if run.end_episode(total):
                        break
                    time, total = 0, 0.0
            run.end_block()


class Replay:
    """Recorded episodes: one pass over them, or as many as fill the run's budget."""

    def __init__(self, experience: Experience, gamma: float | None) -> None:
        self.rules = experience.rules
        gamma = experience.gamma if gamma is None else gamma
        if gamma is None:
            raise SettingError("these episodes have no discount: pass gamma, such as gamma=0.99")
        self.experience, self.gamma = experience, UNIT.check("gamma", gamma)
        self.horizon = max(map(len, experience))
        self.observation_space = experience.observation_space
        self.action_space: Space = spaces.Discrete(experience.n_actions)

    def feed(self, run: Run, agent: Agent, encode: Encoder) -> None:
        """Show the agent each recorded step; the actions that it chooses are ignored."""
        if not run.has_budget:
            run.max_steps, run.max_episodes = UNLIMITED, len(self.experience)
        run.scale = max(run.scale, *(np.abs(episode.rewards).max() for episode in self.experience))
        steps = self._steps(encode)
        while not run.finished:
            for (step_size, epsilon), (step, total) in zip(_settings(run), steps, strict=False):
                run.steps += 1
                ended = total is not None or run.steps == run.max_steps
                agent.learn(*step, ended, step_size, epsilon)
                if total is not None and run.end_episode(total):
                    break
            run.end_block()

    def _steps(
        self, encode: Encoder
    ) -> Iterator[tuple[tuple[int, Any, int, float, Any, bool], Any]]:
        """Each step for ever, with the episode's return if it is the last one."""
        for episode in cycle(self.experience):
            states = [encode(state) for state in episode.states]
            actions, rewards = episode.actions.tolist(), episode.rewards.tolist()
            for time, (action, reward) in enumerate(zip(actions, rewards, strict=True)):
                last = time == len(rewards) - 1
                terminated = last and episode.terminated
                step = time, states[time], action, reward, states[time + 1], terminated
                yield step, sum(rewards) if last else None


Source = Live | Replay


def open_live(env: Any, options: Options) -> Live:
    """An environment, for methods that choose their own actions."""
    if is_recorded(env):
        raise SettingError(
            "this method chooses its own actions, so it needs an environment; to plan from "
            "recorded episodes, use fit_table_model and plan_with_model"
        )
    return Live(env, options)


def open_source(env: Origin, options: Options, at_least: tuple[int, int], *policies: Any) -> Source:
    """An environment or a recording.

    A recording may miss some states and actions: there are ``at_least`` so many, and as many as
    the ``policies`` show.
    """
    if not is_recorded(env):
        return open_live(env, options)
    if options.get("horizon") is not None:
        raise SettingError("horizon applies to environments; recorded episodes are used whole")
    n_states, n_actions = at_least
    for policy in policies:
        if policy is not None and not callable(policy):
            table = np.atleast_1d(as_floats("the policy", policy))
            shown = table.shape[-1] if table.ndim > 1 else np.nan_to_num(table).max(initial=0) + 1
            n_states, n_actions = max(n_states, len(table)), max(n_actions, int(shown))
    return Replay(as_experience(env, n_states, n_actions), options.get("gamma"))


def action_count(source: Source) -> int:
    return len(discrete_actions(source.action_space))


def masks(source: Source, n_states: int) -> tuple[Array, Array]:
    """Which actions are available, (S, A), and which states are known to be terminal, (S,)."""
    if source.rules is not None:
        return source.rules.available, source.rules.terminal
    return np.ones((n_states, action_count(source)), bool), np.zeros(n_states, bool)


def _settings(run: Run) -> Iterator[tuple[float, float]]:
    count = run.block(BLOCK)
    step_sizes, epsilons = (s.block(run.steps, count) for s in (run.step_size, run.epsilon))
    return zip(step_sizes.tolist(), epsilons.tolist(), strict=True)


def _finite_reward(reward: Any, run: Run) -> float:
    try:
        if math.isfinite(reward):
            return float(reward)
    except TypeError:
        pass
    raise BadEnvironmentError(
        f"the environment's reward at step {run.steps + 1:,} (episode {run.episodes + 1:,}) "
        f"is {describe(reward)}"
    )
