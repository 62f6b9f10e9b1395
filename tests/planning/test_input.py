"""Every form of a model gives the same answer, and a bad one is refused by cause and place."""

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import algos
from algos.planning import InfiniteRewardError
from numeric import MDP
from numeric.mdp import ModelError, matrix

P = np.array([[[0.5, 0.5], [0, 1]], [[0, 1], [1, 0]]])
R = np.array([[5.0, 10], [-1, -20]])
VALUES = [-60 / 7, -20]  # at γ = 0.95, if the last action is unavailable
FORMATS = ["csr", "csc", "coo", "bsr", "dia", "dok", "lil"]


@pytest.fixture(params=["by SciPy", "in bulk"])
def either_copy(request, monkeypatch):
    monkeypatch.setattr(matrix, "BULK", 0 if request.param == "in bulk" else 10**9)


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("form", FORMATS)
def test_every_sparse_format_is_read(form, kind, either_copy):
    mdp = MDP(getattr(sp, f"{form}_{kind}")(P.reshape(4, 2)), R, 0.95, available=R > -20)
    assert algos.solve(mdp).values == approx(VALUES)


@pytest.mark.parametrize(
    "change",
    [np.ndarray.tolist, np.asfortranarray, lambda x: x.astype(">f4"), lambda x: x.astype(object)],
)
def test_every_dense_layout_is_read(change):
    assert algos.solve(MDP(change(P), change(R), 0.95, available=R > -20)).values == approx(VALUES)


def test_repeated_unsorted_and_zero_entries_are_added_up(either_copy):
    parts = [0.25, 0.5, 0.25, 0.0, 1, 1, 1], [1, 0, 1, 0, 1, 1, 0], [0, 3, 5, 6, 7]
    assert (MDP(sp.csr_array(parts), R, 0.9).transitions.toarray() == P.reshape(4, 2)).all()


def test_rewards_may_depend_on_the_next_state():
    rewards = [[[2, 8], [-np.inf, 10]], [[77, -1], [-np.inf, 0]]]
    for transitions in (P, sp.csr_array(P.reshape(4, 2))):
        assert algos.solve(MDP(transitions, rewards, 0.95)).values == approx(VALUES)


def test_the_rows_of_a_terminal_state_are_ignored(either_copy):
    rows, rewards = P.copy(), R.copy()
    rows[1], rewards[1] = [[np.nan, -3], [0, 0]], np.nan
    for transitions in (rows, sp.csr_array(rows.reshape(4, 2))):
        mdp = MDP(transitions, rewards, 0.5, terminal=[False, True])
        assert algos.solve(mdp).values == approx([10, 0])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"P": np.ones((2, 3, 3)) / 3}, r"shape \(S, A, S\).*\(2, 3, 3\)"),
        ({"P": P.reshape(4, 2)}, r"shape \(S, A, S\)"),
        ({"P": np.empty((0, 1, 0))}, "S, A ≥ 1"),
        ({"P": sp.csr_array((3, 2))}, r"shape \(S·A, S\).*\(3, 2\)"),
        ({"P": [[[1], [0, 1]]]}, "P must be a rectangular array"),
        ({"P": P + 0j}, "P .*real numbers"),
        ({"P": sp.csr_array(P.reshape(4, 2) + 0j)}, "P .*real numbers"),
        ({"P": P * [[[1], [0]], [[1], [1]]]}, "state 0, action 1 sum to 0"),
        ({"R": R.ravel()}, r"R must have shape \(2, 2\).*not \(4,\)"),
        ({"R": [["a", "b"], ["c", "d"]]}, "R .*real numbers"),
        ({"R": [[0, 0], [np.nan, 0]]}, "state 1, action 0 is NaN"),
        ({"R": [[0, np.inf], [0, 0]]}, r"state 0, action 1 is \+inf"),
        ({"R": np.where(P > 0.6, np.nan, 0)}, "state 0, action 1 is NaN"),
        ({"R": [[0, 0], [-np.inf, -np.inf]]}, "state 1 has no available action"),
        ({"available": [[0, 0], [1, 1]]}, "state 0 has no available action"),
        *(({"gamma": bad}, r"gamma .*\[0, 1\]") for bad in (-0.1, 1.01, np.nan, "0.9", None)),
        ({"start": [0.5, 0.6]}, "start sum to 1.1"),
        ({"start": [2, -1]}, "start gives state 1 the probability -1"),
        ({"start": 0}, "one probability per state"),
        ({"terminal": [1]}, r"terminal .*shape \(2,\)"),
        ({"terminal": [0, 2]}, r"terminal\[1\] is 2"),
    ],
)
def test_a_bad_model_is_refused(changes, words):
    with pytest.raises(ModelError, match=words):
        MDP(**{"P": P, "R": R, "gamma": 0.9} | changes)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ([], "no states"),
        (7, "must be a list"),
        ({0: [[(1, 0, 0, False)]], 2: []}, "1 is missing"),
        ([[[]]], "state 0 has no available action"),
        ([[[(1, 0, 0)]]], "outcomes of state 0, action 0 must be"),
        ([[[(1, 0.5, 0, False)]]], "outcomes of state 0, action 0 must be"),
        ([[[(1, 1, 0, False)]]], "state 0, action 0 leads to state 1"),
        ([[[(0.5, 0, 0, False)]]], "state 0, action 0 sum to 0.5"),
        ([[[(np.nan, 0, 0, False)]]], "state 0, action 0 has the probability nan"),
        ([[[(1, 0, np.inf, False)]]], "state 0, action 0 has the reward inf"),
    ],
)
def test_a_bad_table_is_refused(table, words):
    with pytest.raises(ModelError, match=words):
        MDP.from_outcomes(table, 0.9)


@pytest.mark.parametrize("form", ["csr", "csc", "bsr"])
@pytest.mark.parametrize(
    ("part", "place", "value"),
    [
        ("indices", 1, 10**9),
        ("indices", 0, -1),
        ("indptr", 0, 1),
        ("indptr", 1, -5),
        ("indptr", 1, 10**9),
        ("indptr", -1, 10**9),
    ],
)
def test_a_malformed_sparse_matrix_is_refused(form, part, place, value, either_copy):
    broken = sp.csr_array(P.reshape(4, 2)).asformat(form)
    getattr(broken, part)[place] = value
    with pytest.raises(ModelError, match=r"malformed|leads to state"):
        MDP(broken, R, 0.9)


def test_parts_of_the_wrong_length_or_range_are_refused(either_copy):
    short, far, ragged = (sp.csr_array(P.reshape(4, 2)).asformat(f) for f in ("csr", "coo", "lil"))
    short.data, far.row[0] = short.data[:-1], 99
    ragged.data[0].append(1.0)
    for broken in (short, far, ragged):
        with pytest.raises(ModelError, match="malformed"):
            MDP(broken, R, 0.9)


@given(st.integers(0, 2**32))
def test_the_bulk_copy_agrees_with_the_plain_one(seed):
    rng = np.random.default_rng(seed)
    model = algos.models.garnet(6, 2, int(rng.integers(1, 6)), seed=seed)
    rewards = np.where(rng.random((6, 2)) < [0, 0.2], -np.inf, model.rewards)
    for damage in range(8):
        transitions, results = model.transitions.copy(), []
        part = [transitions.data, transitions.indices, transitions.indptr][damage % 3]
        changes = [0, 1e-7, -1, np.nan] if part.dtype == float else [-7, -1, 0, 1, 7]
        part[rng.integers(len(part))] += rng.choice(changes)
        for bulk in (0, 10**9):
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr(matrix, "BULK", bulk)
                try:
                    results.append(approx(MDP(transitions, rewards, 0.9).transitions.toarray()))
                except ModelError as error:
                    results.append(str(error))
        assert results[0] == getattr(results[1], "expected", results[1])


@pytest.mark.parametrize("sparse", [False, True])
def test_the_callers_arrays_are_neither_changed_nor_kept(sparse, either_copy):
    rows = P * (1 + 1e-7)
    transitions = sp.csr_array(rows.reshape(4, 2)) if sparse else rows
    given = [transitions.data if sparse else rows, R.copy(), np.array([1.0, 0]), np.ones(2)]
    before, policy = [array.copy() for array in given], np.array([1, 7])
    mdp = MDP(transitions, given[1], 0.9, given[2], terminal=[False, True])
    algos.policy_evaluation(mdp, policy, initial=given[3])
    assert policy.tolist() == [1, 7]
    for array, copy in zip(given, before, strict=True):
        assert (array == copy).all()
        array[:] = np.nan
    assert algos.solve(mdp).values == approx([10, 0])
    with pytest.raises(ValueError, match="read-only"):
        mdp.rewards[0] = 0


@pytest.mark.parametrize(
    "plan", [algos.solve, algos.policy_iteration, algos.value_iteration, algos.soft_value_iteration]
)
@pytest.mark.parametrize(
    ("mdp", "words"),
    [
        (MDP([[[1]]], [[1]], 1), "state 0 is infinite"),
        (MDP([[[1]]], [[-1]], 1), "state 0 is infinite"),
        (MDP([[[0, 1], [1, 0]]] * 2, [[5, 1e-3]] * 2, 1, terminal=[0, 1]), "state 0, action 1"),
        (MDP([[[1]]], [[1e308]], 0.99), "overflow"),
    ],
)
def test_an_infinite_total_reward_is_refused(plan, mdp, words):
    with pytest.raises(InfiniteRewardError, match=words):
        plan(mdp)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda mdp: algos.solve((P, R)), "needs an MDP"),
        (lambda mdp: algos.visitation((P, R), [0, 0]), "needs an MDP"),
        (lambda mdp: algos.average_reward((P, R), [0, 0]), "needs an MDP"),
        (lambda mdp: algos.solve(mdp, 0), "tol"),
        (lambda mdp: algos.solve(mdp, np.nan), "tol"),
        (lambda mdp: algos.solve(mdp, max_iter=0), "max_iter"),
        (lambda mdp: algos.solve_bellman(mdp, np.array([0, 2])), "action 2 in state 1"),
        (lambda mdp: algos.solve_bellman(mdp, np.array([-1, 0])), "action -1 in state 0"),
        (lambda mdp: algos.solve_bellman(mdp, np.array([0, 1])), "unavailable.*state 1, action 1"),
        (lambda mdp: algos.solve_bellman(mdp, [0]), r"shape \(2,\)"),
        (lambda mdp: algos.solve_bellman(mdp, [[0.5, 0.4], [1, 0]]), "state 0 sum to 0.9"),
        (lambda mdp: algos.value_iteration(mdp, initial=[0, np.nan]), "nan in state 1"),
        (lambda mdp: algos.policy_iteration(mdp, epsilon=2), "epsilon"),
        (lambda mdp: algos.soft_value_iteration(mdp, 0), "temperature"),
        (lambda mdp: algos.backward_induction(mdp, -1), "horizon"),
        (lambda mdp: algos.backward_induction(mdp, 10**18), "memory"),
        (lambda mdp: algos.greedy_policy([[0, 1], [np.nan, 0]]), "NaN in state 1"),
    ],
)
def test_a_bad_argument_is_refused(call, words):
    with pytest.raises(ValueError, match=words):
        call(MDP(P, R, 0.9, available=R > -20))
