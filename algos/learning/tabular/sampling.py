"""Random draws inside compiled loops."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from algos.approximation import Array
from algos.environments.mdp_env import live_start
from algos.learning.jit import Whole, cached, inlined, prefetch
from numeric import MDP

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIX = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)

# One column of Walker's alias method. Each step waits for the next state, so the column holds
# both candidates for it, and one read of memory settles it.
_COLUMN = np.dtype([(name, "u4") for name in ("keep", "alias", "state", "alias_state")])
_PAYOFF = np.dtype([("reward", "f8"), ("terminated", "?")], align=True)
_MOST_PADDING = 2  # times the outcomes that there are
_CACHED_COLUMNS = 2**15  # more than this many do not stay in the processor's cache
_COLUMNS_A_LINE, _MOST_PREFETCHED = 4, 32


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
def below(stream: Array, count: Whole) -> Any:
    """A whole number in [0, count)."""
    return np.int64(_scaled(_bits(stream), count))


class Simulator(NamedTuple):
    """An MDP's outcomes, drawn in constant time. The last row is the start distribution.

    If ``width`` is not 0, the other rows are all padded to it, which saves reading ``offsets``.
    ``payoffs`` has an entry for each column, or ``by_row`` if all outcomes of a row pay alike.
    """

    offsets: Array
    columns: Array
    payoffs: Array
    by_row: bool
    width: int
    n_actions: int
    largest_reward: float
    stream: Array


_BUILT: WeakKeyDictionary[MDP, Simulator] = WeakKeyDictionary()


def simulator(mdp: MDP, rng: np.random.Generator) -> Simulator:
    if mdp not in _BUILT:
        _BUILT[mdp] = _build(mdp)
    return _BUILT[mdp]._replace(stream=new_stream(rng))


def _build(mdp: MDP) -> Simulator:
    offsets, probability, next_state, reward, terminated = mdp.outcomes
    start = live_start(mdp)
    starts, lengths = np.flatnonzero(start), np.diff(offsets)
    width, count = int(lengths.max()), len(probability)
    places: Any = slice(count)
    if width * len(lengths) > _MOST_PADDING * count:
        width = 0
    elif width * len(lengths) > count:
        padded = width * np.arange(len(offsets))
        places, offsets = np.arange(count) + np.repeat((padded - offsets)[:-1], lengths), padded
    end, size = offsets[-1], offsets[-1] + len(starts)
    columns, mass = np.zeros(size, _COLUMN), np.zeros(size)
    mass[places], mass[end:] = probability, start[starts]
    columns["state"][places], columns["state"][end:] = next_state, starts
    rows = mdp.outcomes.rows()
    differs = (reward[1:] != reward[:-1]) | (terminated[1:] != terminated[:-1])
    by_row = not (differs & (rows[1:] == rows[:-1])).any()
    payoffs, paid = np.zeros(len(lengths) if by_row else size, _PAYOFF), rows if by_row else places
    payoffs["reward"][paid], payoffs["terminated"][paid] = reward, terminated
    offsets = np.append(offsets, size)
    _fill_aliases(offsets, mass, columns)
    largest, no_stream = float(np.abs(reward).max()), np.zeros(0, np.uint64)
    offsets = offsets.astype(np.uint32)
    return Simulator(offsets, columns, payoffs, by_row, width, mdp.n_actions, largest, no_stream)


@cached
def _fill_aliases(offsets: Array, mass: Array, columns: Array) -> None:
    """Vose's construction: top each light column up to the mean from a heavy one."""
    for row in range(len(offsets) - 1):
        first, end = offsets[row], offsets[row + 1]
        for column in range(first, end):
            mass[column] *= end - first
            columns[column]["alias"] = column
        heavy = first
        for column in range(first, end):
            light = column
            while mass[light] < 1 and columns[light]["alias"] == light:
                while heavy < end and mass[heavy] < 1:
                    heavy += 1
                if heavy == end:  # only rounding is left
                    break
                columns[light]["keep"], columns[light]["alias"] = mass[light] * 2.0**32, heavy
                mass[heavy] -= 1 - mass[light]
                light = heavy  # it may have become light in its turn
    for column in range(len(columns)):
        columns[column]["alias_state"] = columns[columns[column]["alias"]]["state"]


@inlined
def _draw_among(model: Any, first: Any, count: Any) -> Any:
    bits = _bits(model.stream)
    place = first + _scaled(bits, count)
    column = model.columns[place]
    # A mask in place of a branch, which the processor could not predict.
    swap = np.uint64(0) - np.uint64(np.uint32(bits) >= column["keep"])
    own = np.uint64(column["state"])
    state = own ^ ((own ^ np.uint64(column["alias_state"])) & swap)
    return np.uint32(state), place ^ ((place ^ np.uint64(column["alias"])) & swap)


@inlined
def draw(model: Simulator, state: Whole, action: Whole) -> Any:
    """The next state, and the place of its reward in ``payoffs``."""
    row = np.uint64(state * model.n_actions + action)
    if model.width:
        first, count = row * np.uint64(model.width), np.uint64(model.width)
    else:
        first = np.uint64(model.offsets[row])
        count = model.offsets[row + np.uint64(1)] - first
    following, place = _draw_among(model, first, count)
    return following, row if model.by_row else place


@inlined
def is_large(model: Simulator) -> bool:
    return len(model.columns) > _CACHED_COLUMNS


@inlined
def look_ahead(model: Simulator, state: Whole) -> None:
    """Load a state's outcomes while its action is being chosen, instead of afterwards."""
    span = model.n_actions * model.width
    if span <= _MOST_PREFETCHED:
        for column in range(0, span + _COLUMNS_A_LINE - 1, _COLUMNS_A_LINE):
            prefetch(model.columns, state * span + column)
    if model.by_row:
        prefetch(model.payoffs, state * model.n_actions)


@inlined
def draw_start(model: Simulator) -> Any:
    first = np.uint64(model.offsets[-2])
    return _draw_among(model, first, model.offsets[-1] - first)[0]


class Actor(NamedTuple):
    """A fixed policy: a row of ``width`` columns for each state, whose "states" are actions."""

    columns: Array
    width: int
    stream: Array


def actor(policy: Array, rng: np.random.Generator) -> Actor:
    n_states, width = policy.shape
    columns = np.zeros(policy.size, _COLUMN)
    columns["state"] = np.tile(np.arange(width), n_states)
    _fill_aliases(width * np.arange(n_states + 1), policy.flatten(), columns)
    return Actor(columns, width, new_stream(rng))


@inlined
def follow(policy: Actor, state: Whole) -> Any:
    width = np.uint64(policy.width)
    return np.int64(_draw_among(policy, np.uint64(state) * width, width)[0])
