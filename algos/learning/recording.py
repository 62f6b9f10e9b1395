"""Record episodes, to learn from later."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any, Unpack

from algos.environments import Environment
from algos.learning.experience import Episode, Experience
from algos.learning.policies import Policy, sampler
from algos.learning.run import UNUSED, Options, Run
from algos.learning.source import Live, action_count


class _Recorder:
    def __init__(self, choose: Callable[[Any], int]) -> None:
        self.choose = choose
        self.episodes: list[Episode] = []
        self.steps: list[tuple[Any, int, float]] = []

    def act(self, state: Any, epsilon: float) -> int:
        return self.choose(state)

    def learn(self, time: int, *step: Any) -> int | None:
        state, action, reward, next_state, terminated, ended, _, _ = step
        self.steps.append((state, action, reward))
        if not ended:
            return self.choose(next_state)
        states, actions, rewards = zip(*self.steps, strict=True)
        self.episodes.append(Episode((*states, next_state), actions, rewards, bool(terminated)))
        self.steps = []
        return None


def record_episodes(
    env: Environment, policy: Policy = None, **options: Unpack[Options]
) -> Experience:
    """Follow ``policy`` (uniform by default) and keep every episode."""
    return record(Live(env, options, default_gamma=1.0), policy, options)


def record(source: Live, policy: Policy, options: Options) -> Experience:
    run = Run(options, UNUSED, UNUSED)
    n_actions = action_count(source)
    gamma = getattr(source.task.env.unwrapped, "gamma", None)
    if options.get("gamma") is not None:
        gamma = source.gamma
    recorder = _Recorder(sampler(policy, source, run.rng))
    return run.complete(
        # An environment may write each observation into the same array.
        lambda: source.feed(run, recorder, deepcopy),
        lambda: Experience(
            tuple(recorder.episodes), source.observation_space, n_actions, gamma, source.rules
        ),
    )
