"""The command itself: help, lists, explanations, completion, the terminal, and the hook."""

import json
import os
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from derive.library import CORE, ENTRIES
from derive.rules import ALGORITHMS
from rlproof import catalogue
from rlproof.cli import watching

ROOT = Path(__file__).parents[2]


def test_help_and_version_load_nothing_heavy(python):
    run = python("-X", "importtime", "-m", "rlproof", "--help")
    assert (run.status, "rlproof check core" in run.out) == (0, True)
    assert not re.search(r"\| +(sympy|numpy|rich|joblib|algos|numeric)$", run.err, re.MULTILINE)


def test_checking_a_file_loads_no_algorithm_and_no_solver(python, claims):
    run = python("-X", "importtime", "-m", "rlproof", "check", claims("easy"))
    assert run.status == 0
    assert not re.search(r"\| +(algos|numba|cvxpy|joblib|gymnasium)$", run.err, re.MULTILINE)


@pytest.mark.parametrize("command", ["check", "list", "explain", "report", "solve", "train"])
def test_each_command_has_help_with_examples(cli, command):
    assert re.search(rf"Examples:\n +rlproof {command}", cli(command, "--help").out)


def test_version_and_wrong_usage(cli):
    assert re.fullmatch(r"rlproof \d\S+\n", cli("--version").out)
    assert (cli("chek").status, cli("check", "--seed", "x").status) == (2, 2)


def test_the_list_groups_every_id_by_topic(cli):
    out = cli("list").out
    for id, item in catalogue.ITEMS.items():
        group = out[out.index(f"{item.topic}\n") :].partition("\n\n")[0]
        assert f"\n  {id} " in group
    core = json.loads(cli("list", "core", "--json").out)["claims"]
    assert {claim["id"] for claim in core} == set(CORE)
    assert cli("list", "pinskr").refused("did you mean pinsker")


def test_explaining_a_proof(cli):
    run = cli("explain", "bellman-q")
    assert run.status == 0
    assert run.out.startswith(f"bellman-q: proved: {ENTRIES['bellman-q'].title}\n")
    titles = re.findall(r"^\w.*", run.out, re.MULTILINE)[1:]
    assert titles == [
        "Statement",
        "Hypotheses",
        "Proof",
        "Rests on",
        "Evidence (seed 0)",
        "Used by",
    ]
    assert "0 ≤ γ < 1" in run.out
    assert "actor_critic" in run.out.partition("Used by")[2]


def test_explaining_a_pitfall(cli):
    run = cli("explain", "pitfall-trpo-bound-kl")
    assert run.status == 0
    assert "Counterexample, in interval arithmetic, |S| = 2" in run.out
    assert "trpo-bound-kl: proved" in run.out


def test_explaining_an_algorithm_or_an_unknown_name(cli):
    out = cli("explain", "gae").out
    assert all(rule.name in out for rule in ALGORITHMS["gae"].rules)
    assert cli("explain", "reinforc").refused("did you mean reinforce")


def test_each_hypothesis_is_dropped_in_turn(cli, claims):
    claims("z = Family('z')", "Claim(z * z <= z, given=[z >= 0, z <= 1, z <= 2])")
    out = cli("explain", "claims.py:3", "--hypotheses").out.partition("Without each")[2]
    answers = dict(re.findall(r"^    (z .*): (.*)", out, re.MULTILINE))
    assert answers == {"z ≥ 0": "needed", "z ≤ 1": "needed", "z ≤ 2": "not needed"}
    assert out.count("Counterexample") == 2


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("check pinsk", "pinsker"), ("check cla", "claims.py"), ("explain reinf", "reinforce")],
)
def test_completion(cli, claims, monkeypatch, typed, offered):
    claims()
    words = {"COMP_WORDS": f"rlproof {typed}", "COMP_CWORD": "2"}
    for name, value in (words | {"_RLPROOF_COMPLETE": "complete_bash"}).items():
        monkeypatch.setenv(name, value)
    assert offered in cli().out.split()


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_colour_and_progress_appear_on_a_terminal(claims):
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "rlproof", "check", claims("easy")]
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""}
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        with suppress(OSError), open(ours, "rb", buffering=0) as screen:
            while part := screen.read(4096):
                shown += part
    assert b"Checking" in shown
    assert re.search(rb"\x1b\[32m\S*proved", shown)


def test_watching_rechecks_only_what_an_edit_affects(cli, write, monkeypatch):
    def save(second):
        write("notes.md", f"$$\\gamma \\le 1$$\n\n$${second}$$\n\n$$\\gamma^2 \\le \\gamma$$\n")

    edits = [lambda: save("\\gamma \\ge 10"), lambda: os.remove("notes.md"), lambda: save("0 < 1")]
    events = watching._events

    def edit_then_wait(paths):
        if not edits:
            raise KeyboardInterrupt
        edits.pop(0)()
        return events(paths)

    save("0 < 1")
    monkeypatch.setattr(watching, "_events", edit_then_wait)
    monkeypatch.setattr(watching, "_LOOK_AGAIN_MS", 10)
    run = cli("check", "notes.md", "--watch")
    assert re.findall(r"(\d) of 3 checked anew", run.err) == ["3", "1", "0"]
    assert "notes.md: no such file" in run.err
    assert (run.status, run.out.count("notes.md:3: refuted")) == (130, 1)


@pytest.mark.parametrize(
    ("name", "text", "status"),
    [
        ("README.md", "No mathematics.", 0),
        ("NOTES.TEX", "\\[\\gamma \\ge 1\\]", 1),
        ("my_claims.py", "from derive import *\nClaim(gamma >= 1)", 1),
    ],
)
def test_the_pre_commit_hooks(cli, write, name, text, status):
    hooks = re.findall(
        r"entry: (.*)\n.*\n +files: (.*)", (ROOT / ".pre-commit-hooks.yaml").read_text()
    )
    (entry,) = [entry for entry, files in hooks if re.search(files, name)]
    assert cli(*shlex.split(entry)[1:], write(name, text)).status == status
