"""The peers of the planning benchmark.

Each takes (P, R, gamma) and returns (prepare, solve, read). Only ``solve(prepare())`` runs the
peer's solver, and only ``solve`` is timed; ``read`` turns its result into values.
"""

import numpy as np
import scipy.sparse as sp

TOL = 1e-6


def discrete_dp(P, R, gamma):
    """Return QuantEcon's model."""
    from quantecon.markov import DiscreteDP

    if not sp.issparse(P):
        return DiscreteDP(R, P, gamma)
    states, actions = np.indices(R.shape).reshape(2, -1)
    return DiscreteDP(R.ravel(), P, gamma, states, actions)


def quantecon(P, R, gamma, method, k=20):
    """It promises half of ``epsilon``. Its policy iteration can cycle on ties, so has a cap."""
    model, cap = discrete_dp(P, R, gamma), 250 if method == "pi" else 10**7
    return (
        lambda: model,
        lambda model: model.solve(method, epsilon=2 * TOL, max_iter=cap, k=k),
        lambda result: result.v,
    )


def _split(P):
    rows = sp.csr_array(P.reshape(-1, P.shape[-1]))
    cuts = rows.indptr[1:-1]
    return [[row.tolist() for row in np.split(part, cuts)] for part in (rows.data, rows.indices)]


def mdpsolver(P, R, gamma, update="standard"):
    """Its model remembers a solution, so each run gets a new one."""
    import mdpsolver

    A = R.shape[1]
    chances, targets = ([rows[i : i + A] for i in range(0, R.size, A)] for rows in _split(P))

    def prepare():
        model = mdpsolver.model()
        model.mdp(discount=gamma, rewards=R.tolist(), tranMatProbs=chances, tranMatColumns=targets)
        return model

    def solve(model):
        model.solve(algorithm="mpi", tolerance=TOL, update=update, parIterLim=100, parallel=False)
        return model

    return prepare, solve, lambda model: np.array(model.getValueVector())


def storm(P, R, gamma, as_paths=False):
    """``as_paths`` recasts the discount as a chance to stop, for Storm's shortest-path solver."""
    import stormpy

    (S, A), P = R.shape, sp.csr_array(P.reshape(R.size, -1))
    rewards, query, precision = R.ravel(), f"Rmax=? [Cdiscount={gamma}]", TOL
    if as_paths:
        stopping = sp.csr_array(np.full((R.size, 1), 1 - gamma))
        P = sp.block_array([[gamma * P, stopping], [None, sp.eye_array(1)]])
        rewards, query, precision = np.append(R.max() - R, 0), 'Rmin=? [F "end"]', TOL / 10
    matrix = stormpy.datastructures.SparseMatrixBuilder[float](
        force_dimensions=False, has_custom_row_grouping=True
    )
    for row, (chances, targets) in enumerate(zip(*_split(P), strict=True)):
        if row % A == 0:
            matrix.new_row_group(row)
        for chance, target in zip(chances, targets, strict=True):
            matrix.add_next_value(row, target, chance)
    labels = stormpy.models.StateLabeling(P.shape[1])
    for label, state in {"init": 0, "end": P.shape[1] - 1}.items():
        labels.add_label(label)
        labels.add_label_to_state(label, state)
    paid = stormpy.models.SparseRewardModel[float](
        optional_state_action_reward_vector=rewards.tolist()
    )
    parts = stormpy.models.SparseModelComponents[float](matrix.build(), labels, {"paid": paid})
    model, (formula,) = stormpy.models.SparseMdp[float](parts), stormpy.parse_properties(query)
    settings = stormpy.Environment()
    settings.solver().min_max().precision = stormpy.Rational(precision)
    settings.solver().min_max().relative_termination_criterion = False

    def read(result):
        values = np.array([result.get_value(state) for state in range(S)])
        return R.max() / (1 - gamma) - values if as_paths else values

    return (
        lambda: model,
        lambda model: stormpy.model_checking(model, formula, environment=settings),
        read,
    )
