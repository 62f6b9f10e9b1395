"""The built-in environments, and the numbering of observations."""

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

import algos
from algos.environments import BUILT_IN, StateIndex, make
from algos.environments.tetris import FEATURE_NAMES, Tetris, TetrisPlacements, rules


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", BUILT_IN)
def test_gymnasium_accepts_every_built_in(name):
    env = make(name)
    check_env(env)
    assert env.spec.id == f"rlproof/{name}-v0"


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_can_be_learned_from(name):
    assert algos.semi_gradient_sarsa(name, steps=300, horizon=50).returns.size >= 6


@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(3, start=-1),
        spaces.Tuple([spaces.Discrete(2), spaces.Discrete(3, start=4)]),
        spaces.MultiDiscrete([[2, 3], [1, 2]]),
        spaces.Dict(a=spaces.MultiBinary(2), b=spaces.Tuple([spaces.Discrete(2)])),
        spaces.Box(-1, 1, (2,), int),
    ],
    ids=str,
)
def test_each_observation_of_a_finite_space_has_its_own_number(space):
    index = StateIndex(space)
    observations = list(index.observations())
    assert all(observation in space for observation in observations)
    assert list(map(index, observations)) == list(range(index.size))


def falling_cells(env):
    return np.array([[mark == "o" for mark in row] for row in env.render().splitlines()])


@pytest.mark.parametrize("kind", [Tetris, TetrisPlacements])
@given(seed=st.integers(0, 10**6))
def test_tetris_keeps_count_of_its_cells(kind, seed):
    env, rng = kind(render_mode="ansi"), np.random.default_rng(seed)
    (seen, _), over, rows = env.reset(seed=seed), False, 0
    while not over:
        assert seen["board"].shape == (12, 7)
        assert falling_cells(env).sum() == 4
        assert not (falling_cells(env) & seen["board"]).any()
        before = seen["board"].sum()
        seen, reward, over, _, info = env.step(rng.integers(env.action_space.n))
        cleared, rows = info["rows"] - rows, info["rows"]
        assert seen["board"].sum() - before + 7 * cleared in (0, 4)
        assert reward == (cleared > 0)
        assert seen in env.observation_space
    assert seen["board"][:2].any()


def test_a_full_row_goes_and_the_rest_falls():
    board = np.array([0] * 10 + [0b1000000, 0b1110000])
    bar = np.array([0, 0, 0, rules.START_COLUMN, 0])
    assert rules.place(board, bar, 0) == 1
    assert board.tolist() == [0] * 11 + [0b1000000]


@pytest.mark.parametrize(("height", "moves"), [(0, 4), (4, 3), (8, 2)])
def test_pieces_fall_faster_on_a_higher_stack(height, moves):
    board = np.array([0] * (12 - height) + [1] * height)
    square, rows = np.array([1, 0, 0, 3, 0]), []
    for _ in range(moves):
        rules.move(board, square, rules.ROTATE)
        rows.append(square[rules.ROW])
    assert rows == [0] * (moves - 1) + [1]


def test_the_seven_pieces_are_equally_likely():
    env = Tetris()
    env.reset(seed=0)
    counts = np.bincount([env.reset()[0]["piece"][0] for _ in range(3500)])
    assert len(counts) == 7
    assert np.abs(counts - 500).max() < 80


def test_board_features_describe_the_board_after_landing():
    board = np.zeros((12, 7), int)
    board[10:, 0] = 1  # a flat bar lands on this column, and roofs six cells
    features = TetrisPlacements().pair_features([[*board.ravel(), 0, 0, 0, 2, 0]])[0]
    on_top, beside = (dict(zip(FEATURE_NAMES, features[a], strict=True)) for a in (0, 3))
    assert (on_top["holes"] * 16, on_top["stack height"] * 12) == (6, 3)
    assert (on_top["bumpiness"] * 32, beside["bumpiness"] * 32) == (3, 3)
    assert (beside["holes"], beside["stack height"] * 12, beside["game over"]) == (0, 2, 0)
