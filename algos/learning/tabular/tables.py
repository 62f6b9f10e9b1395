"""The tables that agents keep: estimates with their visit counts, and a greedy policy."""

from typing import Any, NamedTuple

import numpy as np

from algos.approximation import Array
from algos.formulas import epsilon_greedy, move_towards, running_mean
from algos.learning.jit import Whole, inlined, prefetch
from algos.learning.tabular.sampling import below, new_stream, uniform

# What a step needs to know of a state's row of Q. No action but the greedy one exceeds "rival".
_BEST = np.dtype(
    [(name, "f8") for name in ("value", "rival", "total")] + [("action", "u4"), ("ties", "u4")]
)
_CACHED_ENTRIES = 2**12  # a larger table does not stay in the processor's nearest cache


class Estimates(NamedTuple):
    """Flat values. The nth update of one has its step size divided by n^power."""

    values: Array
    visits: Array
    power: float


def estimates(initial: Array, power: float) -> Estimates:
    return Estimates(initial.reshape(-1), np.zeros(initial.size), power)


@inlined
def visit(table: Estimates, entry: Whole) -> Any:
    """Count a visit, and return the factor on its step size."""
    table.visits[entry] = count = table.visits[entry] + 1
    return 1.0 if table.power == 0 else count**-table.power


@inlined
def update(table: Estimates, entry: Whole, step_size: float, target: float) -> None:
    value = table.values[entry]
    if table.power == 1 and step_size == 1:
        table.visits[entry] = count = table.visits[entry] + 1
        table.values[entry] = running_mean(value, count, target)
    else:
        table.values[entry] = move_towards(value, step_size * visit(table, entry), target)


class Greedy(NamedTuple):
    """Q, at ``state * n_actions + action``, with each state's maximum kept up to date.

    An unavailable action has the value −inf.
    """

    q: Estimates
    best: Array
    choices: Array  # how many actions each state has
    n_actions: int
    stream: Array


def greedy(initial: Array, power: float, rng: np.random.Generator) -> Greedy:
    best, available = np.zeros(len(initial), _BEST), np.isfinite(initial)
    best["value"] = best["rival"] = initial.max(axis=1)
    best["action"], best["total"] = initial.argmax(axis=1), initial.sum(axis=1, where=available)
    best["ties"] = (initial == best["value"][:, None]).sum(axis=1)
    choices = available.sum(axis=1).astype(np.uint32)
    return Greedy(estimates(initial, power), best, choices, initial.shape[1], new_stream(rng))


@inlined
def improve(policy: Greedy, state: Whole, action: Whole, step_size: float, target: float) -> None:
    """Update Q(state, action), and with it the greedy choice. Most updates leave that as it is."""
    q, best = policy.q.values, policy.best[np.uint64(state)]
    row = np.uint64(state * policy.n_actions)
    before = q[row + np.uint64(action)]
    update(policy.q, row + np.uint64(action), step_size, target)
    after = q[row + np.uint64(action)]
    best["total"] += after - before
    if action == best["action"]:
        if after > best["rival"]:
            best["value"], best["ties"] = after, 1
            return
    elif max(before, after) < best["value"]:
        best["rival"] = max(best["rival"], after)
        return
    if after == before:
        return
    chosen: Whole = 0
    ties: Whole = 0
    top, rival, total = -np.inf, -np.inf, 0.0
    for candidate in range(policy.n_actions):
        value = q[row + np.uint64(candidate)]
        keep = np.int64(value > top) - 1  # masks, as branches here would be mispredicted
        chosen = (chosen & keep) | (candidate & ~keep)
        ties = (ties & keep) + (value >= top)
        top, rival = max(top, value), max(rival, min(top, value))
        total += value if value > -np.inf else 0.0
    best["value"], best["rival"], best["total"] = top, rival, total
    best["action"], best["ties"] = chosen, ties


@inlined
def choose(policy: Greedy, state: Whole, epsilon: float) -> Any:
    """Draw from the ε-greedy policy, in which tied actions share the greedy mass."""
    q, row, best = policy.q.values, state * policy.n_actions, policy.best[np.uint64(state)]
    if len(q) > _CACHED_ENTRIES:  # for the update that follows
        prefetch(q, row)
        prefetch(policy.q.visits, row)
    if uniform(policy.stream) < epsilon:
        action = below(policy.stream, policy.n_actions)
        if policy.choices[state] < policy.n_actions:
            action = _nth_above(policy, row, below(policy.stream, policy.choices[state]), -1e308)
        return np.int64(np.uint32(action))
    if best["ties"] == 1:
        return np.int64(best["action"])
    action = _nth_above(policy, row, below(policy.stream, best["ties"]), q[row + best["action"]])
    return np.int64(np.uint32(action))


@inlined
def _nth_above(policy: Greedy, row: int, skip: int, floor: float) -> int:
    """The action after ``skip`` others whose values are at least ``floor``."""
    for action in range(policy.n_actions):
        if not policy.q.values[row + action] < floor:
            if skip == 0:
                return action
            skip -= 1
    return 0


@inlined
def expected_value(policy: Greedy, state: Whole, epsilon: float) -> float:
    """The mean of Q(state, ·) under the policy that ``choose`` draws from."""
    best, choices = policy.best[np.uint64(state)], policy.choices[np.uint64(state)]
    # However tied actions share the greedy mass, together they have the same mean as one of them.
    others = epsilon_greedy(epsilon, choices, 0.0) * (best["total"] - best["value"])
    return epsilon_greedy(epsilon, choices, 1.0) * best["value"] + others
