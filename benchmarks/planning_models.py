"""Models for the planning benchmark. Each function returns (P, R, gamma)."""

import numpy as np
import scipy.sparse as sp


def _model(successors, probabilities, R, gamma):
    """Assemble P from arrays that broadcast to the shape (S, A, outcomes)."""
    successors, probabilities, _ = np.broadcast_arrays(successors, probabilities, R[..., None])
    offsets = np.arange(R.size + 1) * successors.shape[2]
    parts = probabilities.flatten(), successors.astype(np.int32).ravel(), offsets.astype(np.int32)
    P = sp.csr_array(parts, shape=(R.size, len(R)))
    P.sum_duplicates()
    P.eliminate_zeros()
    return P, R, gamma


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
    R = -(first + 2 * second)[..., 0] / 50 - 20 * (rates[:, 1:3] ** 2).sum(axis=1)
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
    row, column = np.divmod(np.arange(side * side)[:, None], side)
    down, right = np.array([[-1, 0, 1, 0], [0, 1, 0, -1]])
    move = np.clip(row + down, 0, side - 1) * side + np.clip(column + right, 0, side - 1)
    R = np.repeat(-rng.uniform(1, 10, (side * side, 1)), 4, axis=1)
    goals = rng.choice(side * side, n_goals, replace=False)
    move[goals], R[goals] = goals[:, None], 0
    successors = move[:, (np.arange(4)[:, None] + [0, 1, 3]) % 4]
    return _model(successors, np.array([1 - slip, slip / 2, slip / 2]), R, gamma)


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
