"""Tabular control: learn Q while acting ε-greedily.

``env`` is an MDP, a built-in's name, or a Gymnasium environment or id. ``step_size`` and
``epsilon`` are constants or schedules, and ``initial`` is a number or an (S, A) table.
``Options`` lists the other keywords.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Unpack

import numpy as np

from algos.approximation import Array
from algos.environments import Environment, StateIndex, discrete_actions
from algos.learning.run import Options, Run
from algos.learning.source import Live, masks, open_live
from algos.learning.tabular import agents
from algos.learning.tabular.loops import feed
from algos.learning.tabular.setup import StepSize, initial_table, read_step_size, state_index
from algos.learning.tabular.tables import Greedy, greedy
from algos.training import UNIT, PerVisit, Schedule, Setting

FORGETFUL_MEAN = PerVisit(0.8)  # returns from early, worse policies should fade


@dataclass(frozen=True, eq=False)
class Control:
    """``q`` (S, A) is −inf at unavailable actions, and ``policy`` (S,) is greedy for it."""

    q: Array
    policy: Array
    visits: Array  # updates of each entry of q
    returns: Array  # undiscounted, one for each finished episode
    steps: int
    index: StateIndex = field(repr=False)  # from an observation to its row
    actions: range = field(repr=False)

    @property
    def values(self) -> Array:
        return self.q.max(axis=1)

    def act(self, observation: Any) -> int:
        """The greedy action, as the environment takes it."""
        return self.actions[self.policy[self.index(observation)]]


def q_learning(
    env: Environment,
    *,
    step_size: StepSize = 0.1,
    epsilon: Schedule = 0.1,
    initial: Any = None,
    **options: Unpack[Options],
) -> Control:
    """Q(s,a) += α(r + γ max Q(s',·) − Q(s,a)), which approaches Q* however it explores."""
    return _control(env, partial(_td, agents.Q_LEARNING), step_size, epsilon, initial, options)


def sarsa(
    env: Environment,
    *,
    step_size: StepSize = 0.1,
    epsilon: Schedule = 0.1,
    initial: Any = None,
    **options: Unpack[Options],
) -> Control:
    """Q(s,a) += α(r + γQ(s',a') − Q(s,a)), where a' is the action taken next.

    With a fixed ε it approaches Q of the best ε-soft policy, not Q*.
    """
    return _control(env, partial(_td, agents.SARSA), step_size, epsilon, initial, options)


def expected_sarsa(
    env: Environment,
    *,
    step_size: StepSize = 0.1,
    epsilon: Schedule = 0.1,
    initial: Any = None,
    **options: Unpack[Options],
) -> Control:
    """Sarsa with Σ π(a'|s')Q(s',a') in place of the sampled Q(s',a')."""
    return _control(env, partial(_td, agents.EXPECTED_SARSA), step_size, epsilon, initial, options)


def mc_control(
    env: Environment,
    *,
    step_size: StepSize = FORGETFUL_MEAN,
    epsilon: Schedule = 0.1,
    first_visit: bool = True,
    initial: Any = None,
    **options: Unpack[Options],
) -> Control:
    """After each episode, Q(s,a) += α(G − Q(s,a)); then act ε-greedily for the new Q.

    ``step_size=PerVisit()`` gives the plain mean of the returns. The default weights later ones
    more, since they come from better policies. A truncated return ends in the estimated value.
    """

    def agent(policy: Greedy, source: Live) -> agents.MCControl:
        seen = np.zeros((len(policy.best), policy.n_actions), bool)
        memory = agents.new_memory(source.horizon)
        return agents.MCControl(policy, source.gamma, memory, seen, bool(first_visit))

    return _control(env, agent, step_size, epsilon, initial, options)


def _td(method: int, policy: Greedy, source: Live) -> agents.TDControl:
    return agents.TDControl(policy, source.gamma, method)


def _control(
    env: Environment,
    make_agent: Callable[[Greedy, Live], Any],
    step_size: StepSize,
    epsilon: Schedule,
    initial: Any,
    options: Options,
) -> Control:
    sizes, power = read_step_size(step_size)
    run = Run(options, sizes, Setting("epsilon", epsilon, UNIT))
    source = open_live(env, options)
    index = state_index(source)
    q = initial_table(initial, *masks(source, index.size))
    policy = greedy(q, power, run.rng)
    run.watch(q)

    def result() -> Control:
        visits = policy.q.visits.reshape(q.shape).astype(int)
        actions = discrete_actions(source.action_space)
        return Control(q, q.argmax(axis=1), visits, run.returns.copy(), run.steps, index, actions)

    return run.complete(lambda: feed(run, source, make_agent(policy, source), index), result)
