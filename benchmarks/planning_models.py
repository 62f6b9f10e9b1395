"""Models for the planning benchmark. Each function returns (P, R, gamma)."""

import gymnasium
import numpy as np
import scipy.sparse as sp
from scipy.sparse import safely_cast_index_arrays
from scipy.sparse.csgraph import minimum_spanning_tree

from algos import models


def _model(successors, probabilities, R, gamma):
    """Assemble P from arrays that broadcast to the shape (S, A, outcomes)."""
    successors, probabilities, _ = np.broadcast_arrays(successors, probabilities, R[..., None])
    offsets = np.arange(R.size + 1) * successors.shape[2]
    parts = probabilities.flatten(), successors.astype(np.int32).ravel(), offsets.astype(np.int32)
    P = sp.csr_array(parts, shape=(R.size, len(R)))
    P.sum_duplicates()
    P.eliminate_zeros()
    return P, R, gamma


def dense(n_states=1000, n_actions=10, gamma=0.99, skew=1, seed=0):
    """Every state can follow every other; a larger ``skew`` makes a few of them likely."""
    rng = np.random.default_rng(seed)
    weights = rng.random((n_states, n_actions, n_states)) ** skew
    return weights / weights.sum(axis=2)[..., None], rng.random((n_states, n_actions)), gamma


def garnet(n_states=100_000, n_actions=4, branching=5, gamma=0.99, seed=0):
    """A few random successors for each action."""
    mdp = models.garnet(n_states, n_actions, branching, gamma, seed)
    return mdp.transitions.copy(), mdp.rewards.copy(), gamma


def trap(n_states=20_000, gamma=0.99, seed=0):
    """A Garnet in which one state in a hundred is absorbing and pays nothing."""
    P, R, _ = garnet(n_states, seed=seed)
    successors, traps = P.indices.reshape(*R.shape, -1), np.arange(0, n_states, 100)
    successors[traps], R[traps] = traps[:, None, None], 0
    return _model(successors, P.data.reshape(successors.shape), R, gamma)


def _slippery(moves, slip, R, gamma):
    """``moves[s]`` lists the cells up, right, down and left; a slip goes to either side."""
    outcomes = np.stack([moves, np.roll(moves, 1, axis=1), np.roll(moves, -1, axis=1)], axis=2)
    return _model(outcomes, np.array([1 - slip, slip / 2, slip / 2]), R, gamma)


def _neighbours(side):
    row, column = np.divmod(np.arange(side * side)[:, None], side)
    down, right = np.array([[-1, 0, 1, 0], [0, 1, 0, -1]])
    return np.clip(row + down, 0, side - 1) * side + np.clip(column + right, 0, side - 1)


def maze(side=300, walls=0.25, slip=0.2, gamma=0.999, restart=False, seed=0):
    """A grid with the share ``walls`` of its edges blocked, none of them on a spanning tree.

    Each step costs 1. The last cell is absorbing, or pays 100 and leads to the first.
    """
    rng, moves = np.random.default_rng(seed), _neighbours(side)
    cells = np.arange(side * side)[:, None]
    origin, direction = np.nonzero(moves > cells)
    target = moves[origin, direction]
    lengths = sp.csr_array((rng.uniform(1, 2, len(origin)), (origin, target)), (len(cells),) * 2)
    lengths.indices, lengths.indptr = safely_cast_index_arrays(lengths)
    tree = minimum_spanning_tree(lengths)
    shut = ((tree + tree.T)[origin, target] == 0) & (rng.random(len(origin)) < 2 * walls)
    moves[origin[shut], direction[shut]] = origin[shut]
    moves[target[shut], (direction[shut] + 2) % 4] = target[shut]
    R = np.full(moves.shape, -1.0)
    moves[-1], R[-1] = (0, 100) if restart else (len(moves) - 1, 0)
    return _slippery(moves, slip, R, gamma)


def toy_text(name, gamma=0.99):
    """A Gymnasium table, with one more state that absorbs the terminated outcomes."""
    table = gymnasium.make(name).unwrapped.P
    end, n_actions = len(table), len(table[0])
    P, R = np.zeros((end + 1, n_actions, end + 1)), np.zeros((end + 1, n_actions))
    P[end, :, end] = 1
    for state, action in np.ndindex(end, n_actions):
        for chance, following, reward, terminated in table[state][action]:
            P[state, action, end if terminated else following] += chance
            R[state, action] += chance * reward
    return sp.csr_array(P.reshape(R.size, -1)), R, gamma


def river(n_states=5000, gamma=0.999):
    """Swim against a current to a large reward, or drift back to a small one."""
    successors = np.clip(np.arange(n_states)[:, None, None] + [-1, 0, 1], 0, n_states - 1)
    R = np.zeros((n_states, 2))
    R[0, 0], R[-1, 1] = 0.005, 1
    return _model(successors, np.array([[1, 0, 0], [0.05, 0.6, 0.35]]), R, gamma)


def queue(n_states=20_000, arrival=0.4, gamma=0.999):
    """A queue whose server can work faster at a price; waiting costs in proportion to length."""
    length = np.arange(n_states)[:, None]
    service = arrival * np.array([0.5, 0.9, 1.1, 1.5])
    successors = np.clip(length[..., None] + [-1, 0, 1], 0, n_states - 1)
    probabilities = np.stack([service, 1 - service - arrival, np.full(4, arrival)], axis=1)
    return _model(successors, probabilities, -length / 1000 - 2 * service**2, gamma)


def inventory(n_states=20_000, largest_order=10, largest_demand=8, gamma=0.995):
    """Stock that meets a binomial demand, with a fixed cost for each order and lost sales."""
    stock, order = np.arange(n_states)[:, None], np.arange(largest_order + 1)
    demand, chances = np.arange(largest_demand + 1), np.ones(1)
    for _ in range(largest_demand):
        chances = np.convolve(chances, [0.5, 0.5])
    held = np.minimum(stock + order, n_states - 1)[..., None]
    sales = np.minimum(held, demand)
    R = 3 * sales @ chances - order - 4.0 * (order > 0) - 0.01 * stock
    return _model(held - sales, chances, R, gamma)


def tandem(side=120, gamma=0.995):
    """Two queues in a row, each with a slow and a fast server: a grid with no goal."""
    first, second = np.divmod(np.arange(side * side)[:, None, None], side)
    moves = (first > 0) & (second < side - 1)
    targets = [
        (np.minimum(first + 1, side - 1), second),
        (first - moves, second + moves),
        (first, np.maximum(second - 1, 0)),
        (first, second),
    ]
    successors = np.concatenate([x * side + y for x, y in targets], axis=2)
    rates = np.array([[0.25, x, y, 0.75 - x - y] for x in (0.2, 0.35) for y in (0.2, 0.35)])
    R = -(first + 2 * second)[..., 0] / 50 - 2 * (rates[:, 1:3] ** 2).sum(axis=1)
    return _model(successors, rates, R, gamma)


def replacement(n_states=10_000, gamma=0.999):
    """An engine that wears, and can be replaced: a band plus one column that every state enters."""
    wear = np.arange(n_states)[:, None, None] * np.array([1, 0])[:, None]
    R = -wear[..., 0] / 200 - np.array([0, 300.0])
    return _model(
        np.minimum(wear + np.arange(3), n_states - 1), np.array([0.3, 0.6, 0.1]), R, gamma
    )


def terrain(side=150, slip=0.1, n_goals=3, gamma=0.995, seed=0):
    """An open, slippery grid with a random cost in each cell and several absorbing goals."""
    rng = np.random.default_rng(seed)
    move = _neighbours(side)
    R = np.repeat(-rng.uniform(1, 10, (side * side, 1)), 4, axis=1)
    goals = rng.choice(side * side, n_goals, replace=False)
    move[goals], R[goals] = goals[:, None], 0
    return _slippery(move, slip, R, gamma)


def meadow(side=120, slip=0.2, gamma=0.99, seed=0):
    """An open, slippery grid with random rewards and no goal: the best policy has many loops."""
    R = np.random.default_rng(seed).random((side * side, 4))
    return _slippery(_neighbours(side), slip, R, gamma)


def clusters(n_states=20_000, n_clusters=10, leak=0.002, gamma=0.995, seed=0):
    """Random transitions inside clusters that are rarely left."""
    rng = np.random.default_rng(seed)
    size = n_states // n_clusters
    cluster = np.arange(n_states)[:, None, None] // size
    successors = cluster * size + rng.integers(size, size=(n_states, 4, 5))
    successors[..., 0] = rng.integers(n_states, size=(n_states, 4))
    R = rng.random((n_states, 4)) + rng.random(n_clusters)[cluster[..., 0]]
    return _model(successors, np.array([leak, *[(1 - leak) / 4] * 4]), R, gamma)


def shuffle(P, R, gamma, seed=0):
    """Renumber the states of a sparse model at random."""
    order = np.random.default_rng(seed).permutation(len(R))
    rows = (order[:, None] * R.shape[1] + np.arange(R.shape[1])).ravel()
    P = sp.csr_array(P[rows][:, order])
    P.sort_indices()
    return P, R[order], gamma


def admission(n_states=20_000, load=0.98, gamma=0.9999):
    """A queue near saturation that may turn a paying customer away."""
    length, admit = np.arange(n_states)[:, None], np.arange(2)
    arrival = load / (1 + load)
    steps = np.stack([np.full(2, -1), admit], axis=1)
    R = 20 * arrival * admit * (length < n_states - 1) - length / 500
    successors = np.clip(length[..., None] + steps, 0, n_states - 1)
    return _model(successors, np.array([1 - arrival, arrival]), R, gamma)


def savings(n_states=10_000, choices=15, gamma=0.98):
    """Wealth on a fine grid, a random income, and the logarithm of what is consumed."""
    wealth, saved = np.arange(n_states)[:, None], np.arange(choices) - choices // 2
    consumed = 4 + 0.022 * wealth / 10 - saved / 10
    R = np.where(wealth + saved >= 0, np.log(consumed), -1e3)
    successors = np.clip((wealth + saved)[..., None] + [-3, 0, 3], 0, n_states - 1)
    return _model(successors, np.array([0.25, 0.5, 0.25]), R, gamma)


def warehouse(n_states=20_000, gamma=0.999):
    """Stock that is best kept half full, with a few order sizes and a uniform demand."""
    stock, order = np.arange(n_states)[:, None], np.array([0, 2, 4, 8])
    R = -np.abs(stock - n_states / 2) / 100 - 0.3 * order - 2.0 * (order > 0)
    successors = np.clip((stock + order)[..., None] - np.arange(7), 0, n_states - 1)
    return _model(successors, np.full(7, 1 / 7), R, gamma)
