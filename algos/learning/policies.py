"""The fixed policies that prediction methods follow and evaluate."""

from bisect import bisect_right
from collections.abc import Callable
from functools import cache
from itertools import cycle, islice
from typing import Any

import numpy as np
from gymnasium import spaces

from algos.approximation import Array
from algos.environments import StateIndex, discrete_actions, is_finite
from algos.learning.source import Source, masks
from algos.training import SettingError
from numeric.mdp.checks import as_floats, distributions, policy_table

FEWEST_REPEATS = 200

Policy = Any  # None (uniform), actions (S,), probabilities (S, A), or a function of the observation


def tabulate(policy: Policy, source: Source, index: StateIndex) -> Array:
    """π(a|s) as a checked (S, A) array."""
    available, terminal = masks(source, index.size)
    if policy is None:
        return available / available.sum(axis=1, keepdims=True)
    if callable(policy):
        policy = _ask_everywhere(policy, index, discrete_actions(source.action_space))
    table = as_floats("the policy", policy)
    if table.shape[: len(index.shape)] == index.shape:
        table = table.reshape(index.size, *table.shape[len(index.shape) :])
    return policy_table(table, available, terminal)


def _ask_everywhere(policy: Any, index: StateIndex, actions: range) -> list[Array]:
    """A function that draws its action would pass for a deterministic one, so ask it again."""
    ask = getattr(policy, "probabilities", policy)
    asked = [(seen, _probabilities(ask(seen), actions, seen)) for seen in index.observations()]
    for seen, row in islice(cycle(asked), max(len(asked), FEWEST_REPEATS)):
        if not np.array_equal(row, _probabilities(ask(seen), actions, seen)):
            raise SettingError(
                f"the policy gave two different answers for the observation {seen!r}; a random "
                "policy must return a probability for each action, not draw one"
            )
    return [row for _, row in asked]


def sampler(policy: Policy, source: Source, rng: np.random.Generator) -> Callable[[Any], Any]:
    """A function that draws the policy's action for an observation."""
    space = source.action_space
    if isinstance(space, spaces.Box) and callable(policy):
        if hasattr(policy, "probabilities"):  # a trained Policy, which must draw from our seed
            return lambda seen: policy.act(seen, rng=rng)
        return lambda seen: np.asarray(policy(seen))
    actions = discrete_actions(space)
    if callable(policy):
        ask: Any = getattr(policy, "probabilities", policy)
        return lambda seen: _draw(_probabilities(ask(seen), actions, seen).cumsum(), rng)
    if policy is None and source.rules is None:
        return lambda _: int(rng.random() * len(actions))
    if not is_finite(source.observation_space):
        raise SettingError(
            "with these observations a policy cannot be a table: pass a function from an "
            "observation to an action, or to a probability for each"
        )
    index = StateIndex(source.observation_space)
    table = tabulate(policy, source, index)
    cumulative = cache(lambda state: table[state].cumsum().tolist())
    return lambda seen: _draw(cumulative(index(seen)), rng)


def _draw(cumulative: Any, rng: np.random.Generator) -> int:
    return bisect_right(cumulative, rng.random() * cumulative[-1])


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
