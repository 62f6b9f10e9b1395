"""`[tool.rlproof]` in pyproject.toml."""

import json
from pathlib import Path

import pytest

from rlproof import settings

CLEAN = '# café\n[tool.rlproof]\nseed = 7\nallow-unread = true\nmacros = ["m.tex"]\n'


def test_settings_apply_from_below_and_options_win(cli, write, claims, monkeypatch):
    write("pyproject.toml", CLEAN)
    write("m.tex", "")
    write("inner/pyproject.toml", "[project]\nname = 'inner'")
    monkeypatch.chdir("inner")
    run = cli("check", claims("easy", "foreign"), "--json")
    assert (run.status, json.loads(run.out)["seed"]) == (0, 7)
    run = cli("check", "claims.py", "--json", "--seed", "0", "--no-allow-unread")
    assert (run.status, json.loads(run.out)["seed"]) == (3, 0)


def test_settings_above_the_repository_do_not_apply(write):
    write("pyproject.toml", CLEAN)
    write("other/.git", "")
    assert settings.load(Path("other")) == settings.Settings()


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", " \n\n\t").replace("allow-", "allow_").encode(),
    ],
)
def test_files_as_people_save_them(saved):
    Path("pyproject.toml").write_bytes(saved)
    macros = (Path("m.tex").resolve(),)
    assert settings.load() == settings.Settings(seed=7, allow_unread=True, macros=macros)


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        (b"[tool.rlproof]\nsede = 1", "'sede' in [tool.rlproof]; did you mean seed?"),
        (b"[tool.rlproof]\nSEED = 1", "did you mean seed?"),
        (b"[tool.rlproof]\nseed = true", "seed must be a whole number"),
        (b"[tool.rlproof]\nmacros = 'm.tex'", "macros must be a list"),
        (b"[tool.RLProof]\nseed = 1", "must be written [tool.rlproof]"),
        (b"[Tool.Rlproof]\nseed = 1", "must be written [tool.rlproof]"),
        (b"[tool]\nrlproof = 1", "must be a table"),
        (b"[tool.rlproof]\nseed 1", "line 2"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (CLEAN.encode("latin-1"), "UTF-8"),
    ],
)
def test_a_wrong_setting_is_named(cli, saved, words):
    Path("pyproject.toml").write_bytes(saved)
    assert cli("check", "core").refused("pyproject.toml", words)
