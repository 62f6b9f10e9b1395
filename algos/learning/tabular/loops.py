"""Run a compiled agent: wholly in compiled code on an MDP, one call a step on anything else."""

from functools import partial
from typing import Any

import numba
import numpy as np
from numba.experimental import structref

from algos.approximation import Array
from algos.environments import StateIndex
from algos.learning.jit import cached
from algos.learning.run import Run
from algos.learning.source import Live, Source
from algos.learning.tabular.dispatch import Step, act, learn
from algos.learning.tabular.sampling import (
    Simulator,
    draw,
    draw_start,
    is_large,
    look_ahead,
    simulator,
)
from algos.training import Setting

BLOCK = 2**16  # steps between chances for Ctrl-C
SHORT_BLOCK = 2**8  # with a callback after each episode, most of a block's schedule goes unused

_POSITION = np.dtype(
    [(name, "u4") for name in ("state", "action")]
    + [(name, "i8") for name in ("time", "steps", "episodes")]
    + [("total", "f8")]
)


def feed(run: Run, source: Source, agent: Any, index: StateIndex) -> None:
    """Give the agent experience until the run is finished."""
    if not (isinstance(source, Live) and source.task.mdp is not None):
        source.feed(run, _Stepped(agent), index.__call__)
        return
    model = simulator(source.task.mdp, run.rng)
    run.scale = max(run.scale, model.largest_reward)
    position = np.zeros(1, _POSITION)
    horizon = min(source.horizon, 2**62)
    while not run.finished:
        count = run.block(SHORT_BLOCK if run.reports_episodes else BLOCK)
        wanted = 1 if run.reports_episodes else min(count, run.max_episodes - run.episodes)
        returns, episodes = run.room_for_returns(wanted), run.episodes
        settings = _values(run.step_size, run, count), _values(run.epsilon, run, count)
        try:
            _simulate(model, agent, position, count, run.max_steps, horizon, *settings, returns)
        finally:  # Ctrl-C arrives just after the call
            run.steps, run.episodes = int(position[0]["steps"]), int(position[0]["episodes"])
        if run.reports_episodes and run.episodes > episodes:
            run.report()
        run.end_block()


def _values(setting: Setting, run: Run, count: int) -> Array:
    return setting.block(run.steps, 1 if setting.constant else count)


@cached
def _simulate(
    model: Simulator,
    agent: Any,
    positions: Array,
    count: int,
    last_step: int,
    horizon: int,
    step_sizes: Array,
    epsilons: Array,
    returns: Array,
) -> None:
    """Take ``count`` steps from the saved position, or as many as fill ``returns``."""
    position = positions[0]
    state, action = position["state"], position["action"]
    time, total = position["time"], position["total"]
    taken = episodes = 0
    large = is_large(model)
    remaining = last_step - position["steps"]
    while taken < count and episodes < len(returns):
        step_size = step_sizes[np.uint64(min(taken, len(step_sizes) - 1))]
        epsilon = epsilons[np.uint64(min(taken, len(epsilons) - 1))]
        if time == 0:
            state = draw_start(model)
            action = np.uint32(act(agent, np.int64(state), epsilon))
        following, place = draw(model, np.int64(state), np.int64(action))
        if large:
            look_ahead(model, np.int64(following))
        payoff = model.payoffs[place]
        reward, terminated = payoff["reward"], payoff["terminated"]
        taken += 1
        over = terminated or time + 1 == horizon
        ended = over or taken == remaining
        step = Step(
            time, np.int64(state), np.int64(action), reward, np.int64(following), terminated, ended
        )
        action = np.uint32(learn(agent, step, step_size, epsilon))
        state, time, total = following, time + 1, total + reward
        if over:
            returns[episodes] = total
            episodes, time, total = episodes + 1, 0, 0.0
    position["state"], position["action"] = state, action
    position["time"], position["total"] = time, total
    position["steps"] += taken
    position["episodes"] += episodes


@structref.register
class _BoxType(numba.types.StructRef):
    """The compiled type of a ``_Box``."""


class _Box(structref.StructRefProxy):
    """Holds an agent in Numba's own layout."""


structref.define_proxy(_Box, _BoxType, ["agent"])


class _Stepped:
    """A compiled agent behind the ``Agent`` protocol.

    Numba would inspect and unpack every array on every call. So the agent is unpacked once, into
    a box, and the calls go straight to the machine code for that type.
    """

    def __init__(self, agent: Any) -> None:
        box = _box(agent)
        kind, whole, real, flag = numba.typeof(box), numba.int64, numba.float64, numba.boolean
        step = whole, whole, whole, real, whole, flag, flag
        self.act = partial(_act.compile((kind, whole, real)), box)
        self.learn = partial(_learn.compile((kind, *step, real, real)), box)


@cached
def _box(agent: Any) -> Any:
    return _Box(agent)


@cached
def _act(box: Any, state: int, epsilon: float) -> int:
    return act(box.agent, state, epsilon)


@cached
def _learn(
    box: Any,
    time: int,
    state: int,
    action: int,
    reward: float,
    next_state: int,
    terminated: bool,
    ended: bool,
    step_size: float,
    epsilon: float,
) -> int:
    step = Step(time, state, action, reward, next_state, terminated, ended)
    return learn(box.agent, step, step_size, epsilon)
