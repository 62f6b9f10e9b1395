import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from algos import load_policy, reinforce, trpo
from algos.approximation import Linear
from algos.policy import PolicyFileError
from numeric import MDP

STATE = [0.1, -1, 0.05, 1]


@pytest.fixture(scope="module")
def policy():
    return trpo("CartPole-v1", policy="linear", steps=600, batch_steps=300).policy


@pytest.fixture(scope="module")
def saved(policy, tmp_path_factory):
    path = tmp_path_factory.mktemp("saved") / "policy.npz"
    policy.save(path)
    return path


def test_a_loaded_policy_acts_and_trains_as_the_saved_one(policy, saved):
    loaded = load_policy(saved)
    assert (loaded.probabilities(STATE) == policy.probabilities(STATE)).all()
    first, second = (trpo("CartPole-v1", policy=p, steps=100).policy for p in (policy, loaded))
    assert (first.parameters == second.parameters).all()


@pytest.mark.parametrize("horizon", [None, 2])
def test_a_table_keeps_its_unavailable_actions(tmp_path, horizon):
    mdp = MDP(np.ones((1, 3, 1)), [[1, -np.inf, 0]], 0.5)
    policy = trpo(mdp, steps=1, horizon=horizon).policy
    policy.save(tmp_path / "table")
    table = np.asarray(load_policy(tmp_path / "table"))
    assert (table == np.asarray(policy)).all() and not table[:, 1].any()


def test_features_of_ones_own_must_be_passed_back(tmp_path):
    form, path = Linear(np.random.default_rng(0).random((16, 3)), 4), tmp_path / "policy"
    policy = reinforce("FrozenLake-v1", policy=form, initial=np.arange(12), steps=0).policy
    policy.save(path)
    assert (np.asarray(load_policy(path, form)) == np.asarray(policy)).all()
    with pytest.raises(PolicyFileError, match="approximator="):
        load_policy(path)
    with pytest.raises(PolicyFileError, match="does not fit"):
        load_policy(path, Linear(np.ones((16, 2)), 4))


def test_a_failed_save_keeps_the_old_file(policy, tmp_path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    path = tmp_path / "policy.npz"
    path.write_bytes(b"old")
    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(OSError, match="No space left"):
        policy.save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@given(st.floats(0, 0.9999), st.integers(1, 255), st.booleans())
def test_damage_is_reported_or_harmless(policy, saved, place, flip, cut):
    contents, path = bytearray(saved.read_bytes()), saved.with_name("damaged")
    place = int(place * len(contents))
    contents[place] ^= flip
    path.write_bytes(contents[:place] if cut else contents)
    with suppress(PolicyFileError):
        assert (load_policy(path).probabilities(STATE) == policy.probabilities(STATE)).all()
        assert not cut


@pytest.mark.parametrize(
    ("header", "arrays", "message"),
    [
        ({"version": 2}, {}, "format version 2, but this rlproof reads version 1"),
        ({"format": "other"}, {}, "not a policy file"),
        ({"action_space": ["graph"]}, {}, "unknown space"),
        ({}, {"header": None}, "no header"),
        ({}, {"parameters": None}, "no 'parameters'"),
        ({}, {"mean": None, "std": None, "count": None}, "no 'mean'"),
        ({}, {"parameters": np.zeros(3)}, "expected 10 parameters, got 3"),
        ({}, {"parameters": np.full(10, np.nan)}, "nan"),
        ({}, {"parameters": np.array([{}] * 10)}, "pickle"),
        ({}, {"std": np.zeros(4)}, "not positive"),
    ],
)
def test_wrong_contents_are_named(saved, tmp_path, header, arrays, message):
    with np.load(saved) as file:
        contents = dict(file)
    contents["header"] = json.dumps(json.loads(str(contents["header"])) | header)
    kept = {name: array for name, array in (contents | arrays).items() if array is not None}
    np.savez(tmp_path / "wrong.npz", **kept)
    with pytest.raises(PolicyFileError, match=rf"wrong\.npz.*{message}"):
        load_policy(tmp_path / "wrong.npz")


def test_a_file_of_another_kind(tmp_path):
    (tmp_path / "notes.txt").write_text("not a policy")
    for name, message in (
        ("notes.txt", "not a policy file"),
        ("gone", "cannot read"),
        ("", "cannot"),
    ):
        with pytest.raises(PolicyFileError, match=message):
            load_policy(tmp_path / name)
