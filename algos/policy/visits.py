"""Independent draws from a policy's visitation distribution d(s, a)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from algos.approximation import Array
from algos.environments import Environment, Task, as_task
from algos.policy.forms import make_policy
from algos.policy.policies import Policy
from algos.policy.rollouts import SingleRollouts
from algos.training import SettingError, whole_number
from numeric import MDP

ENDED = -1
NO_LIMIT = 2**62


@dataclass(frozen=True, eq=False)
class VisitSample:
    """One step for each draw, taken at ``times``. Where the episode had ``ended`` by then, the
    reward is 0, and a numbered state or action is −1 (a vector is 0).

    The mean of ``rewards`` estimates (1−γ)J, or the undiscounted J/H under a horizon H.
    """

    states: Array
    actions: Array
    rewards: Array
    times: Array
    ended: Array


def sample_visitation(
    env: Environment,
    policy: Any,
    samples: int = 1000,
    *,
    gamma: float | None = None,
    horizon: int | None = None,
    seed: int | None = 0,
) -> VisitSample:
    """Follow ``policy`` from the start, and stop at each step with probability 1−γ.

    With ``horizon=H``, stop at a uniform h < H instead. ``policy`` is a Policy; on an MDP, a table
    of shape (S,) or (S, A) will do too.
    """
    samples, rng = whole_number("samples", samples), np.random.default_rng(seed)
    task = as_task(env, gamma, NO_LIMIT, default_gamma=None if horizon is None else 1.0)
    if horizon is not None:
        times = rng.integers(whole_number("horizon", horizon), size=samples)
    elif task.gamma < 1:
        times = rng.geometric(1 - task.gamma, size=samples) - 1
    else:
        raise SettingError("at gamma = 1 the walk never stops: pass a horizon")
    if task.mdp is not None:
        return _from_model(task.mdp, task.mdp.policy_table(np.asarray(policy)), times, rng)
    if not isinstance(policy, Policy):
        raise SettingError(
            "an environment needs a Policy, such as a trainer returns; a table needs an MDP"
        )
    return _from_environment(task, policy, times, rng)


def _drawing(weights: Array, offsets: Array, rng: np.random.Generator) -> Callable[[Array], Array]:
    """A function that draws one position from each of the given slices of ``weights``."""
    edges = np.concatenate([[0], np.cumsum(weights)])

    def draw(slices: Array) -> Array:
        low, high = edges[offsets[slices]], edges[offsets[slices + 1]]
        points = np.minimum(rng.uniform(low, high), np.nextafter(high, 0))
        return np.searchsorted(edges, points, side="right") - 1

    return draw


def _from_model(mdp: MDP, table: Array, times: Array, rng: np.random.Generator) -> VisitSample:
    outcomes, count = mdp.outcomes, len(times)
    draw_pair = _drawing(table.reshape(-1), np.arange(0, table.size + 1, mdp.n_actions), rng)
    draw_outcome = _drawing(outcomes.probability, outcomes.offsets, rng)
    states, actions, rewards = np.full(count, ENDED), np.full(count, ENDED), np.zeros(count)
    here = rng.choice(mdp.n_states, size=count, p=mdp.start)
    walkers, going, time = np.arange(count), ~mdp.terminal[here], 0
    while going.any():
        walkers, pairs = walkers[going], draw_pair(here[going])
        drawn, stops = draw_outcome(pairs), times[walkers] == time
        stopped = walkers[stops]
        states[stopped], actions[stopped] = np.divmod(pairs[stops], mdp.n_actions)
        rewards[stopped] = outcomes.reward[drawn[stops]]
        here, time = outcomes.next_state[drawn], time + 1
        going = ~(stops | outcomes.terminated[drawn] | mdp.terminal[here])
    return VisitSample(states, actions, rewards, times, states == ENDED)


def _from_environment(
    task: Task, policy: Policy, times: Array, rng: np.random.Generator
) -> VisitSample:
    policy = make_policy(
        policy,
        task.env.observation_space,
        task.env.action_space,
        available=policy.actions.available,
        rng=rng,
    )
    draws, ended = [], np.zeros(len(times), dtype=bool)
    for draw, time in enumerate(times):
        steps = SingleRollouts(task.env, policy, rng, None).episode(time + 1)
        ended[draw] = len(steps) <= time
        action = policy.actions.action(steps.choices[-1])
        draws.append((steps.records[-1], action, steps.rewards[-1]))
    states, actions, rewards = map(np.array, zip(*draws, strict=True))
    for column in states, actions, rewards:
        column[ended] = ENDED if column.dtype.kind == "i" else 0
    return VisitSample(states, actions, rewards, times, ended)
