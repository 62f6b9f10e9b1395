"""The fixed policies that prediction methods follow and evaluate."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from algos.approximation import Array
from algos.environments import StateIndex, discrete_actions, is_finite
from algos.learning.source import Source, masks
from algos.training import SettingError
from numeric.mdp.checks import as_floats, distributions, policy_table

Policy = Any  # None (uniform), actions (S,), probabilities (S, A), or a function of the observation


def tabulate(policy: Policy, source: Source, index: StateIndex) -> Array:
    """π(a|s) as a checked (S, A) array."""
    available, terminal = masks(source, index.size)
    if policy is None:
        return available / available.sum(axis=1, keepdims=True)
    if callable(policy):
        actions = discrete_actions(source.action_space)
        policy = [_probabilities(policy(seen), actions, seen) for seen in index.observations()]
    table = as_floats("the policy", policy)
    if table.shape[: len(index.shape)] == index.shape:
        table = table.reshape(index.size, *table.shape[len(index.shape) :])
    return policy_table(table, available, terminal)


def sampler(policy: Policy, source: Source, rng: np.random.Generator) -> Callable[[Any], Any]:
    """A function that draws the policy's action for an observation."""
    space = source.action_space
    if isinstance(space, spaces.Box) and callable(policy):
        return policy
    actions = discrete_actions(space)
    if callable(policy):
        return lambda seen: _draw(_probabilities(policy(seen), actions, seen), rng)
    if policy is None and source.rules is None:
        return lambda _: int(rng.random() * len(actions))
    if not is_finite(source.observation_space):
        raise SettingError(
            "with these observations a policy cannot be a table: pass a function from an "
            "observation to an action, or to a probability for each"
        )
    index = StateIndex(source.observation_space)
    table = tabulate(policy, source, index)
    return lambda seen: _draw(table[index(seen)], rng)


def _draw(probabilities: Array, rng: np.random.Generator) -> int:
    cumulative = probabilities.cumsum()
    return int(cumulative.searchsorted(rng.random() * cumulative[-1], side="right"))


def _probabilities(answer: Any, actions: range, observation: Any) -> Array:
    """Read what a policy function returned: an action, or a probability for each."""
    given = as_floats("the policy's answer", answer)
    if given.shape == (len(actions),):
        return distributions(given[None], lambda _: f"the policy at {observation!r}", "action")[0]
    if given.ndim == 0 and float(given) in actions:
        return (np.array(actions) == given).astype(float)
    raise SettingError(
        f"for the observation {observation!r} the policy returned {answer!r}; expected an action "
        f"from {actions[0]} to {actions[-1]}, or {len(actions)} probabilities"
    )
