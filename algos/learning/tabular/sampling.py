"""Random draws inside compiled loops."""

from typing import Any, NamedTuple

import numpy as np

from algos.approximation import Array
from algos.environments.mdp_env import live_start
from algos.learning.tabular.jit import cached, inlined
from numeric import MDP

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIX = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)

# One column of Walker's alias method, stored beside its own outcome to share a cache line.
_OUTCOME = np.dtype(
    [("keep", "u4"), ("alias", "u4"), ("state", "u4"), ("terminated", "?"), ("reward", "f8")],
    align=True,
)


def new_stream(rng: np.random.Generator) -> Array:
    """The state of a SplitMix64 generator, which is cheap to step and to pass to Numba."""
    return rng.integers(2**64, size=1, dtype=np.uint64)


@inlined
def _bits(stream: Array) -> Any:
    stream[0] = bits = stream[0] + _GOLDEN
    bits = (bits ^ (bits >> np.uint64(30))) * _MIX[0]
    bits = (bits ^ (bits >> np.uint64(27))) * _MIX[1]
    return bits ^ (bits >> np.uint64(31))


@inlined
def uniform(stream: Array) -> Any:
    """A number in [0, 1)."""
    return np.int64(_bits(stream) >> np.uint64(11)) * 2.0**-53


@inlined
def _scaled(bits: Any, count: Any) -> Any:
    return ((bits >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32)


@inlined
def below(stream: Array, count: int) -> Any:
    """A whole number in [0, count)."""
    return np.int64(_scaled(_bits(stream), count))


class Simulator(NamedTuple):
    """An MDP's outcomes, drawn in constant time. The last row is the start distribution."""

    offsets: Array
    outcomes: Array
    n_actions: int
    stream: Array


def simulator(mdp: MDP, rng: np.random.Generator) -> Simulator:
    offsets, probability, next_state, reward, terminated = mdp.outcomes
    start = live_start(mdp)
    starts, count = np.flatnonzero(start), len(probability)
    offsets = np.append(offsets, count + len(starts))
    outcomes = np.zeros(offsets[-1], _OUTCOME)
    outcomes["state"] = np.concatenate([next_state, starts])
    outcomes["terminated"][:count], outcomes["reward"][:count] = terminated, reward
    _fill_aliases(offsets, np.concatenate([probability, start[starts]]), outcomes)
    return Simulator(offsets.astype(np.uint32), outcomes, mdp.n_actions, new_stream(rng))


@cached
def _fill_aliases(offsets: Array, mass: Array, outcomes: Array) -> None:
    """Vose's construction: top each light column up to the mean from a heavy one."""
    for row in range(len(offsets) - 1):
        first, end = offsets[row], offsets[row + 1]
        for column in range(first, end):
            mass[column] *= end - first
            outcomes[column]["alias"] = column
        heavy = first
        for column in range(first, end):
            light = column
            while mass[light] < 1 and outcomes[light]["alias"] == light:
                while heavy < end and mass[heavy] < 1:
                    heavy += 1
                if heavy == end:  # only rounding is left
                    break
                outcomes[light]["keep"], outcomes[light]["alias"] = mass[light] * 2.0**32, heavy
                mass[heavy] -= 1 - mass[light]
                light = heavy  # it may have become light in its turn


@inlined
def draw(model: Simulator, row: int) -> Any:
    """One outcome of the row ``state * n_actions + action``."""
    bits = _bits(model.stream)
    first = np.uint64(model.offsets[row])
    column = first + _scaled(bits, model.offsets[row + 1] - first)
    own = model.outcomes[column]
    # A mask in place of a branch, which the processor could not predict.
    swap = np.uint64(0) - np.uint64(np.uint32(bits) >= own["keep"])
    return model.outcomes[column ^ ((column ^ np.uint64(own["alias"])) & swap)]


class Actor(NamedTuple):
    """A fixed policy."""

    cumulative: Array
    stream: Array


def actor(policy: Array, rng: np.random.Generator) -> Actor:
    cumulative = policy.cumsum(axis=1)
    return Actor(np.ascontiguousarray(cumulative / cumulative[:, -1:]), new_stream(rng))


@inlined
def follow(policy: Actor, state: int) -> int:
    chance, action = uniform(policy.stream), 0
    for candidate in range(policy.cumulative.shape[1] - 1):
        action += chance >= policy.cumulative[state, candidate]
    return action
