"""The update of each tabular method. ``learn`` also returns the next action."""

from typing import Any, NamedTuple

import numpy as np

from algos.approximation import Array
from algos.formulas import backup, lambda_return, move_towards, semi_gradient
from algos.learning.jit import Whole, inlined
from algos.learning.tabular.dispatch import Step
from algos.learning.tabular.sampling import Actor, follow
from algos.learning.tabular.tables import (
    Estimates,
    Greedy,
    choose,
    expected_value,
    improve,
    update,
    visit,
)

Q_LEARNING, SARSA, EXPECTED_SARSA = range(3)
SMALLEST_TRACE = 1e-12
LONGEST_MEMORY = 2**20  # a longer episode is learned from in pieces, as if truncated

_MEMORY = np.dtype(
    [("state", "u4"), ("action", "u4"), ("reward", "f8"), ("target", "f8"), ("weight", "f8")]
)
_TRACE = np.dtype([("state", "i8"), ("trace", "f8"), ("factor", "f8")])


def new_memory(length: int) -> Array:
    """Room for the steps of an episode."""
    return np.zeros(min(length, LONGEST_MEMORY), _MEMORY)


def new_traces(n_states: int) -> Array:
    return np.zeros(n_states, _TRACE)


@inlined
def _remember(memory: Array, step: Step) -> int:
    """Store a step, going round if the memory is full, and return its place."""
    place = step.time if step.time < len(memory) else step.time % len(memory)
    slot = memory[place]
    slot["state"], slot["action"], slot["reward"] = step.state, step.action, step.reward
    return place


@inlined
def _next_value(table: Estimates, step: Step) -> Any:
    return 0.0 if step.terminated else table.values[np.uint64(step.next_state)]


class TDControl(NamedTuple):
    """Q-learning, Sarsa and Expected Sarsa, which differ only in the value of the next state."""

    policy: Greedy
    gamma: float
    method: int

    def act(self, state: int, epsilon: float) -> int:
        return choose(self.policy, state, epsilon)

    def learn(self, step: Step, step_size: float, epsilon: float) -> int:
        policy, following, action = self.policy, step.next_state, 0
        if step.terminated:
            next_value = 0.0
        elif self.method == Q_LEARNING:
            next_value = policy.best[np.uint64(following)]["value"]
        elif self.method == SARSA:
            action = choose(policy, following, epsilon)
            next_value = policy.q.values[np.uint64(following * policy.n_actions + action)]
        else:
            next_value = expected_value(policy, following, epsilon)
        target = backup(step.reward, self.gamma, next_value)
        improve(policy, step.state, step.action, step_size, target)
        return action if self.method == SARSA else choose(policy, following, epsilon)


class MCControl(NamedTuple):
    """Monte Carlo control: Q moves to the returns once the episode is over."""

    policy: Greedy
    gamma: float
    memory: Array
    seen: Array
    first_visit: bool

    def act(self, state: int, epsilon: float) -> int:
        return choose(self.policy, state, epsilon)

    def learn(self, step: Step, step_size: float, epsilon: float) -> int:
        policy, memory = self.policy, self.memory
        length = _remember(memory, step) + 1
        if step.ended or length == len(memory):
            target = 0.0 if step.terminated else expected_value(policy, step.next_state, epsilon)
            for time in range(length - 1, -1, -1):
                slot = memory[time]
                slot["target"] = target = backup(slot["reward"], self.gamma, target)
                self.seen[slot["state"], slot["action"]] = False
            for time in range(length):
                state, action = np.int64(memory[time]["state"]), np.int64(memory[time]["action"])
                if not self.seen[state, action]:
                    improve(policy, state, action, step_size, memory[time]["target"])
                    self.seen[state, action] = self.first_visit
        return choose(policy, step.next_state, epsilon)


class TD(NamedTuple):
    """TD(0), with its target weighted by π/b."""

    behaviour: Actor
    v: Estimates
    gamma: float
    ratios: Array

    def act(self, state: int, epsilon: float) -> int:
        return follow(self.behaviour, state)

    def learn(self, step: Step, step_size: float, epsilon: float) -> int:
        target = backup(step.reward, self.gamma, _next_value(self.v, step))
        state = np.uint64(step.state)
        update(self.v, state, step_size, self.ratios[state, np.uint64(step.action)] * target)
        return follow(self.behaviour, step.next_state)


class NStepTD(NamedTuple):
    """n-step TD, where n is the length of the memory."""

    behaviour: Actor
    v: Estimates
    gamma: float
    memory: Array

    def act(self, state: int, epsilon: float) -> int:
        return follow(self.behaviour, state)

    def learn(self, step: Step, step_size: float, epsilon: float) -> int:
        memory, n = self.memory, len(self.memory)
        newest = _remember(memory, step)
        waiting = min(step.time + 1, n)
        while waiting == n or (step.ended and waiting > 0):
            target = _next_value(self.v, step)
            for age in range(waiting):  # a negative place goes round
                target = backup(memory[newest - age]["reward"], self.gamma, target)
            waiting -= 1
            update(self.v, memory[newest - waiting]["state"], step_size, target)
        return follow(self.behaviour, step.next_state)


class Traces(NamedTuple):
    """The backward view of TD(λ). Only states with a live trace are touched."""

    behaviour: Actor
    v: Estimates
    gamma: float
    lam: float
    replacing: bool
    traces: Array  # the live ones come first
    live: Array  # how many they are

    def act(self, state: int, epsilon: float) -> int:
        return follow(self.behaviour, state)

    def learn(self, step: Step, step_size: float, epsilon: float) -> int:
        values, traces, live = self.v.values, self.traces, self.live[0]
        target = backup(step.reward, self.gamma, _next_value(self.v, step))
        estimate = values[step.state]
        place = 0
        while place < live and traces[place]["state"] != step.state:
            place += 1
        own = traces[place]
        if place == live:
            own["state"], own["trace"], live = step.state, 0.0, live + 1
        own["trace"] = 1.0 if self.replacing else own["trace"] + 1
        own["factor"] = visit(self.v, step.state)
        for place in range(live - 1, -1, -1):
            entry = traces[place]
            change = semi_gradient(target, estimate, entry["trace"])
            values[entry["state"]] += step_size * entry["factor"] * change
            entry["trace"] *= self.gamma * self.lam
            if entry["trace"] < SMALLEST_TRACE:
                live -= 1
                traces[place] = traces[live]
        self.live[0] = 0 if step.ended else live
        return follow(self.behaviour, step.next_state)


class Returns(NamedTuple):
    """V and Q from whole episodes: the λ-return, which at λ = 1 is Monte Carlo's return.

    Off-policy, V's return is weighted by the ratios of all the actions that follow, and Q's by
    those after the first.
    """

    behaviour: Actor
    v: Estimates
    gamma: float
    q: Estimates
    lam: float
    ratios: Array
    weighted: bool
    first_visit: bool
    memory: Array
    seen: Array  # a column for each action, and a last one for the state itself

    def act(self, state: int, epsilon: float) -> int:
        return follow(self.behaviour, state)

    def learn(self, step: Step, step_size: float, epsilon: float) -> int:
        memory, seen, n_actions = self.memory, self.seen, self.ratios.shape[1]
        length = _remember(memory, step) + 1
        if step.ended or length == len(memory):
            target = next_value = _next_value(self.v, step)
            weight = 1.0
            for time in range(length - 1, -1, -1):
                slot = memory[time]
                state, action = np.int64(slot["state"]), np.int64(slot["action"])
                target = lambda_return(slot["reward"], self.gamma, self.lam, next_value, target)
                slot["target"], slot["weight"] = target, weight
                weight *= self.ratios[state, action]
                next_value = self.v.values[state]
                seen[state, action] = seen[state, n_actions] = False
            for time in range(length):
                slot = memory[time]
                state, action = np.int64(slot["state"]), np.int64(slot["action"])
                target, weight = slot["target"], slot["weight"]
                if not seen[state, action]:
                    entry = state * n_actions + action
                    _average(self.q, entry, step_size, target, weight, self.weighted)
                if not seen[state, n_actions]:
                    weight *= self.ratios[state, action]
                    _average(self.v, state, step_size, target, weight, self.weighted)
                seen[state, action] = seen[state, n_actions] = self.first_visit
        return follow(self.behaviour, step.next_state)


@inlined
def _average(
    table: Estimates, entry: Whole, step_size: float, target: float, weight: float, weighted: bool
) -> None:
    """Ordinary importance sampling divides by the number of returns, weighted by their weight."""
    if not weighted:
        update(table, entry, step_size, weight * target)
    elif weight > 0:
        table.visits[entry] += weight
        table.values[entry] = move_towards(
            table.values[entry], weight / table.visits[entry], target
        )
