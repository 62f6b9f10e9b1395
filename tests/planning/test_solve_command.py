"""`rlproof solve`, and the files that it reads and writes."""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
from pytest import approx
from typer.testing import CliRunner

from algos import models
from rlproof.cli import app

P = np.array([[[1.0, 0], [0, 1]], [[1, 0], [1, 0]]])
R = np.array([[1.0, 0], [3, 0]])
ROWS = sp.csr_array(P.reshape(4, 2))
PARTS = {"P_data": ROWS.data, "P_indices": ROWS.indices, "P_indptr": ROWS.indptr}
VALUES = [270 / 19, 300 / 19]
MAZE = "S.#\n#..\nG.C\n"


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def solve(*words):
    return CliRunner().invoke(app, ["solve", *words])


def solved(*words):
    run = solve(*words, "--json")
    assert run.exit_code == 0, run.output
    return json.loads(run.stdout)


def refusal(*words):
    run = solve(*words)
    assert (run.exit_code, run.stdout, len(run.stderr.splitlines())) == (2, "", 1), run.output
    return run.stderr


@pytest.mark.parametrize(
    ("words", "value"),
    [
        ("FrozenLake-v1", 0.542025932),
        ("FrozenLake-v1 --set is_slippery=false --gamma 0.5", 0.5**5),
        ("Taxi-v4 --gamma 1", 7.93),
        ("cliff --set width=5 --method value_iteration", -6),
        ("random-walk", 0.5),
    ],
)
def test_a_named_model_is_solved(words, value):
    found = solved(*words.split())
    assert found["start_value"] == approx(value, abs=1e-6)
    assert found["converged"] and found["error_bound"] <= 1e-6
    assert len(found["values"]) == len(found["policy"]) == found["states"]


def test_a_missing_bound_is_said_and_is_valid_json():
    assert solved("FrozenLake8x8-v1", "--gamma", "1")["error_bound"] is None
    assert "Note: no error bound" in solve("FrozenLake8x8-v1", "--gamma", "1").stdout


def test_running_out_of_iterations_shows_in_the_status():
    words = "garnet", "--method", "value_iteration", "--max-iter", "3"
    run, bound = solve(*words), json.loads(solve(*words, "--json").stdout)["error_bound"]
    assert run.exit_code == 1
    assert "Not converged: stopped at max_iter=3" in run.stdout
    assert bound <= float(run.stdout.split("Error bound: ")[1].split()[0]) <= 1.1 * bound


@pytest.mark.parametrize(
    ("model", "drawn"),
    [
        ("maze.txt", "  → ↓ #\n  # ↓ ←\n  G ← C\n"),
        ("FrozenLake-v1", "  ↑ ↓ ← H\n  H → ↓ G\n"),
        ("CliffWalking-v1", "→ → ↓\n  ↑ C C C C C C C C C C G\n"),
    ],
)
def test_a_grid_is_drawn_as_arrows(model, drawn):
    Path("maze.txt").write_text(MAZE)
    assert drawn in solve(model).stdout


@pytest.mark.parametrize(("model", "plot"), [("maze", "a.png"), ("three-state", "a.svg")])
def test_a_plot_and_the_arrays_are_saved(model, plot):
    found = solved(model, "--plot", plot, "--save", "out.npz")
    assert Path(plot).read_bytes().startswith(b"\x89PNG" if plot == "a.png" else b"<?xml")
    with np.load("out.npz") as saved:
        assert saved["values"].tolist() == found["values"]
        assert saved["policy"].tolist() == found["policy"]
        assert saved["q"].max(axis=1) == approx(found["values"])


@pytest.mark.parametrize(
    "arrays",
    [
        {"P": P, "R": R, "gamma": 0.9},
        {"P": P.astype(bool), "R": R.astype(">i2"), "gamma": [[0.9]]},
        {"P": np.asfortranarray(P, np.float32), "R": R[..., None] * [1, 1], "gamma": 0.9},
        {**PARTS, "R": R, "gamma": 0.9},
        {**PARTS, "P_indices": ROWS.indices.astype(">u8"), "R": R, "gamma": 0.9},
    ],
)
@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_archive_is_read(save, arrays):
    save("model.npz", **arrays)
    assert solved("model.npz")["values"] == approx(VALUES)
    assert solved("model.npz", "--gamma", "0")["values"] == approx([1, 3])


def test_the_optional_arrays_count_and_others_are_pointed_out():
    np.savez("model.npz", P=P, R=R, start=[0, 1], terminal=[True, False], discount=0.5)
    found = solved("model.npz")
    assert (found["start_value"], found["gamma"]) == (approx(3), 0.99)
    assert "ignoring ['discount']" in solve("model.npz").stderr


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"arr_0": P, "arr_1": R}, "no array P, only ['arr_0', 'arr_1']"),
        ({"P": P}, "no array R"),
        ({"P": ROWS, "R": R}, "only pickle could read"),
        ({"P": P / 2, "R": R}, "state 0, action 0 sum to 0.5"),
        ({"P": P, "R": R, "gamma": [0.9, 0.8]}, "gamma"),
        ({"P": P, "R": R, **PARTS}, "both"),
        ({**PARTS, "R": R, "P_indices": [0, 1, 0, 9]}, "state 1, action 1 leads to state 9"),
        ({**PARTS, "R": R, "P_indptr": [0, 1]}, "malformed"),
        ({**PARTS, "R": R, "P_data": list("abcd")}, "real numbers"),
        ({**PARTS, "R": R.ravel()}, "R must have shape"),
    ],
)
def test_a_bad_archive_is_refused(arrays, words):
    np.savez("model.npz", **arrays)
    message = refusal("model.npz")
    assert message.startswith("rlproof: model.npz: ") and words in message


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_archive_is_refused_or_read_correctly():
    np.savez_compressed("whole.npz", P=P, R=R)
    whole, file = Path("whole.npz").read_bytes(), Path("model.npz")
    file.write_bytes(whole[:-30])
    assert "cut short" in refusal("model.npz")
    for place in range(len(whole)):
        file.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            mdp = models.load(file)
        except ValueError as error:
            assert str(error).startswith("model.npz: ")
        else:
            assert (mdp.rewards == R).all() and (mdp.transitions == P.reshape(4, 2)).all()


def test_a_header_that_claims_a_huge_array_is_refused():
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10, 10**7)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile("model.npz", "w") as archive:
        for name in ("P.npy", "R.npy"):
            archive.writestr(name, header.getvalue())
    assert "array P is damaged" in refusal("model.npz")


def test_input_past_a_limit_is_refused(monkeypatch):
    np.savez_compressed("model.npz", P=P, R=np.zeros(10_000))
    Path("maze.txt").write_text(MAZE * 1000)
    monkeypatch.setattr(models.files, "ARCHIVE_BYTES", 1000)
    monkeypatch.setattr(models.files, "DRAWING_BYTES", 1000)
    assert "limit of 1,000 bytes" in refusal("model.npz")
    assert "limit of 1,000 bytes" in refusal("maze.txt")
    assert "limit of 1,000,000" in refusal("cliff", "--set", "width=1e12")


@pytest.mark.parametrize(
    "contents",
    [
        MAZE.encode("utf-8-sig"),
        MAZE.replace("\n", "\r\n").encode("utf-16"),
        MAZE.replace("\n", "\r").lower().encode(),
        b"\n  S.#  \n  #..\t\n\n  G.C",
        b"S . #\n# . .\nG . C\n",
        b"S\t.\t#\n#\t.\t.\nG\t.\tC\n",
        b"S,.,#\n#,.,.\nG,.,C\n".replace(b",", "\N{NO-BREAK SPACE}".encode()),
    ],
)
def test_a_maze_is_read_however_it_was_typed_or_saved(contents):
    Path("maze.txt").write_bytes(contents)
    assert models.load("maze.txt").drawing == ("S.#", "#..", "G.C")


def test_spaces_are_floor_in_a_drawing_without_dots():
    assert models.maze("#S #\n#  G").drawing == ("#S.#", "#..G")


@pytest.mark.parametrize(
    ("drawing", "words"),
    [
        ("", "empty"),
        ("\nS.#\n.X.", "line 3, column 2 of the drawing holds 'X'"),
        ("S..\n\n.G", "line 3 of the drawing has 2 cells, but line 1 has 3"),
        ("##G", "no start"),
    ],
)
def test_a_bad_drawing_is_refused(drawing, words):
    Path("maze.txt").write_text(drawing)
    assert words in refusal("maze.txt")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("missing.npz", "missing.npz: no such file"),
        (".", "not a regular file"),
        ("frozenlake", "did you mean FrozenLake-v1"),
        ("Taxi-v3", "Taxi-v4"),
        ("CartPole-v1", "no transition table"),
        ("maze --gamma 1.5", "[0, 1]"),
        ("maze --tol 0", "tol"),
        ("three-state --gamma 1", "infinite"),
        ("maze --set slope=1", "no option 'slope'"),
        ("maze --set slip=much", "slip must be a number"),
        ("maze --set slip", "NAME=VALUE"),
        ("maze --plot picture.doc", ".png"),
        ("maze --save nowhere/out.npz", "folder is missing"),
    ],
)
def test_wrong_usage_is_refused(words, cause):
    assert cause in refusal(*words.split())


def test_the_model_is_never_overwritten():
    np.savez("model.npz", P=P, R=R)
    assert "own file" in refusal("model.npz", "--save", "./model.npz")
    assert models.load("model.npz").n_states == 2
