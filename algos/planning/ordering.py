"""Order the states of a sparse model by shortest paths to its goals, along likely transitions."""

from typing import Any, NamedTuple

import numpy as np

from numeric.compiled import kernel
from numeric.mdp.checks import Floats

from .problem import Problem, Rows
from .rows import backup, prefetch, unsigned

GOAL_SHARE = 0.2  # a goal stands out from the floor by this share of the best one's lead
LIKELY = 0.75  # a transition is likely from this share of an even split of its row


class Ordering(NamedTuple):
    """The states by falling estimate. The other arrays are indexed by state."""

    states: Any
    parents: Any  # the next state on the path; a goal, or a state with no path, is its own
    depths: Any  # steps along the path; −1 with no path
    estimates: Floats  # the value if every likely transition were certain


def order_from_goals(problem: Problem) -> Ordering | None:
    """Return the ordering, or None if no minority of states stands out as goals."""
    P, R = problem.P, problem.R
    states, parents, depths = np.empty((3, len(R)), P[2].dtype)
    ordering = Ordering(states, parents, depths, np.empty(len(R)))
    return ordering if find_paths(P, R, problem.gamma, problem.episodic, *ordering) else None


@kernel
def find_paths(
    P: Rows,
    R: Floats,
    gamma: float,
    episodic: bool,
    states: Any,
    parents: Any,
    depths: Any,
    estimates: Floats,
) -> bool:
    """Fill in the arrays of an ordering; return whether there are goals to start from."""
    starts = np.zeros(len(R) + 1, P[2].dtype)
    n_goals = _find_goals(P, R, gamma, episodic, estimates, starts, states)
    if n_goals:
        sources = np.empty(starts[len(R)], P[2].dtype)
        _list_sources(P, starts, sources)
        _shortest_paths(starts, sources, R, gamma, n_goals, states, parents, depths, estimates)
    return n_goals > 0


@kernel
def _find_goals(
    P: Rows, R: Floats, gamma: float, episodic: bool, values: Floats, starts: Any, goals: Any
) -> int:
    """Write lower bounds on V*, and list the states whose bound stands out; return how many.

    That is 0 if many states stand out, or if many pay more a step than the best one is worth.
    The same pass counts the likely transitions into each state, cumulatively, in ``starts``.
    """
    data, columns, offsets = P
    n_states, n_actions = R.shape
    floor = 0.0 if episodic else np.inf
    for state in range(n_states):
        best = -np.inf
        for action in range(n_actions):
            best = R[state, action] if R[state, action] > best else best
        floor = best if best < floor else floor
    top = floor = floor / (1 - gamma)
    for state in range(n_states):
        best = floor
        for action in range(n_actions):
            row, stay, leave = state * n_actions + action, 0.0, 0.0
            first, last = offsets[unsigned(row)], offsets[unsigned(row + 1)]
            for position in range(unsigned(first), unsigned(last)):
                probability, successor = data[position], columns[position]
                if successor == state:
                    stay = probability
                else:
                    leave += probability
                    starts[unsigned(successor)] += probability * (last - first) >= LIKELY
            value = backup(R[state, action], gamma, leave * floor)
            if stay:
                value /= 1 - gamma * stay
            best = value if value > best else best
        values[state] = best
        top = best if best > top else top
    n_goals = entered = richer = 0
    for state in range(n_states):
        if values[state] - floor > GOAL_SHARE * (top - floor):
            goals[n_goals] = state
            n_goals += 1
            entered += starts[state] > 0  # a wall is worth 0 like a goal, but nothing enters it
        else:
            pays = False
            for action in range(n_actions):
                pays |= R[state, action] > (1 - gamma) * top
            richer += pays
    for state in range(n_states):
        starts[state + 1] += starts[state]
    return n_goals if 2 * entered <= n_states and 4 * richer <= n_states else 0


@kernel
def _list_sources(P: Rows, starts: Any, sources: Any) -> None:
    """Fill in the rows counted by ``_find_goals``, turning each end in ``starts`` into a start."""
    data, columns, offsets = P
    n_states = len(starts) - 1
    n_actions = (len(offsets) - 1) // n_states
    for state in range(n_states):
        for row in range(state * n_actions, (state + 1) * n_actions):
            first, last = offsets[unsigned(row)], offsets[unsigned(row + 1)]
            for position in range(unsigned(first), unsigned(last)):
                successor = columns[position]
                if successor != state and data[position] * (last - first) >= LIKELY:
                    starts[unsigned(successor)] -= 1
                    sources[unsigned(starts[unsigned(successor)])] = row


@kernel
def _shortest_paths(
    starts: Any,
    sources: Any,
    R: Floats,
    gamma: float,
    n_goals: int,
    states: Any,
    parents: Any,
    depths: Any,
    estimates: Floats,
) -> None:
    """Dijkstra's algorithm from the goals at the front of ``states``.

    Estimates that come in falling order, as all do under equal costs, join a plain queue at the
    front of ``keys``. The others join a heap that grows down from its end.
    """
    n_states, n_actions = R.shape
    root = len(sources) + n_goals - 1
    keys, items = np.empty(root + 1), np.empty(root + 1, np.int64)
    for state in range(n_states):
        parents[state], depths[state] = -1, -1
    head = tail = size = count = seeded = 0
    edge = last_edge = state = 0
    while True:
        if seeded < n_goals:
            source = np.int64(states[seeded])
            parents[source] = source
            seeded += 1
        elif edge < last_edge:
            row = np.int64(sources[unsigned(edge)])
            edge += 1
            source = np.int64(unsigned(row) // unsigned(n_actions))
            if depths[unsigned(source)] >= 0:
                continue
            key = backup(R[source, row - source * n_actions], gamma, estimates[state])
            if key > estimates[source]:
                estimates[source] = key
            elif parents[source] >= 0:
                continue
            parents[source] = state
            prefetch(sources, starts[source])
        else:
            if head < tail and (size == 0 or keys[head] >= keys[root]):
                state = items[head]
                head += 1
            elif size:
                state = items[root]
                size -= 1
                key, item, hole = keys[root - size], items[root - size], 0
                while 2 * hole + 1 < size:
                    child = 2 * hole + 1
                    child += keys[root - child - 1] > keys[root - child]
                    if key >= keys[root - child]:
                        break
                    keys[root - hole], items[root - hole] = keys[root - child], items[root - child]
                    hole = child
                keys[root - hole], items[root - hole] = key, item
            else:
                break
            if depths[state] < 0:
                depths[state], states[count] = depths[parents[state]] + 1, state
                count += 1
                edge, last_edge = starts[state], starts[state + 1]
            continue
        key = estimates[source]
        if head == tail or key <= keys[tail - 1]:
            keys[tail], items[tail] = key, source
            tail += 1
        else:
            hole = size
            size += 1
            while hole and key > keys[root - (hole - 1) // 2]:
                above = (hole - 1) // 2
                keys[root - hole], items[root - hole] = keys[root - above], items[root - above]
                hole = above
            keys[root - hole], items[root - hole] = key, source
    for state in range(n_states):
        if depths[state] < 0:
            states[count], parents[state] = state, state
            count += 1
