"""`pytest --rlproof`, driven as a user drives it."""

import re
from pathlib import Path

import pytest


@pytest.fixture
def run_pytest(capsys, write):
    """Runs pytest inside this process, with no other plugin. Gives its status and output."""
    write("pytest.ini", "[pytest]")

    def run(*words):
        only_ours = ["--disable-plugin-autoload", "-p", "rlproof.pytest_plugin"]
        status = pytest.main([*only_ours, "-p", "no:faulthandler", "-rsf", "-v", *words])
        return status, capsys.readouterr().out

    return run


def outcomes(out):
    return dict(re.findall(r"^(\S+::\S+) ([A-Z]+)", out, re.MULTILINE))


def test_one_test_for_each_step(run_pytest, claims, write):
    claims("easy", "wrong", "foreign", "both = Claim(Chain(gamma, '<=', 1, '<=', 2))")
    write("notes.md", "$$\\gamma \\le 1$$\n\n$$\\gamma \\ge 1$$\n")
    status, out = run_pytest("--rlproof", ".")
    assert status == pytest.ExitCode.TESTS_FAILED
    assert outcomes(out) == {
        "claims.py::easy": "PASSED",
        "claims.py::wrong": "FAILED",
        "claims.py::foreign": "SKIPPED",
        "claims.py::both_link_1": "PASSED",
        "claims.py::both_link_2": "PASSED",
        "notes.md::line_1": "PASSED",
        "notes.md::line_3": "FAILED",
    }
    assert "claims.py:3: refuted: wrong" in out
    assert "Counterexample, in exact arithmetic" in out
    assert "claims.py:4: unread: outside the language" in out
    assert "rlproof: 4 proved, 2 refuted, 1 unread (seed 0)" in out


@pytest.mark.parametrize(
    ("kinds", "words", "status"),
    [
        (["easy", "wrong"], ["claims.py", "-k", "easy"], 0),
        (["easy", "wrong"], ["claims.py::easy"], 0),
        (["easy", "foreign"], [], 0),
        (["easy", "foreign"], ["--rlproof-fail-unread"], 1),
        (["foreign"], [], 1),
        (["foreign"], ["--collect-only"], 0),
        ([], [], 5),
        (["unprovable"], ["--rlproof-require-proof"], 1),
        (["easy", "import no_such_module"], [], 2),
        (["easy"], ["--rlproof-seed=-1"], 4),
        (["easy"], ["--rlproof-macros=gone.tex"], 4),
    ],
)
def test_exit_status(run_pytest, claims, kinds, words, status):
    claims(*kinds)
    assert run_pytest("--rlproof", *words)[0] == status


def test_a_chapter_counts_once_and_excluded_files_not_at_all(run_pytest, write):
    write("pyproject.toml", "[tool.rlproof]\nexclude = ['drafts']")
    write("main.tex", "\\documentclass{article}\\begin{document}\\input{one}\\end{document}")
    write("one.tex", "\n\\[\\gamma \\le 1\\]")
    write("drafts/old.tex", "\\[\\gamma \\ge 1\\]")
    assert outcomes(run_pytest("--rlproof")[1]) == {"main.tex::one_line_2": "PASSED"}


def test_examples_in_a_document_are_not_run(run_pytest, write):
    write("notes.rst", ">>> open('ran', 'w').close()\n\n.. math:: \\gamma \\le 1\n")
    assert run_pytest("--rlproof", "notes.rst")[0] == 0
    assert not Path("ran").exists()


def test_without_the_flag_nothing_is_collected_or_imported(python, claims, write):
    claims("wrong")
    light = """\
        import sys
        def test_light():
            assert "rlproof.pytest_plugin" in sys.modules
            assert not {"derive", "numeric", "sympy", "numpy", "typer"} & sys.modules.keys()
            import rlproof.results
            assert "@pytest_ar" not in vars(rlproof.results)  # Its assertions were not rewritten.
        """
    write("test_light.py", light)
    run = python("-m", "pytest", "-q")
    assert (run.status, "1 passed" in run.out) == (0, True), run.out


def test_under_xdist_in_a_repository_with_its_own_algos(python, claims, write):
    write("algos/__init__.py", "def target(r, next_v, gamma): return r + gamma * next_v")
    tests = """\
        from algos import target
        from rlproof.testing import assert_matches
        def test_target():
            assert_matches(target, "td_target")
        """
    write("test_mine.py", tests)
    claims("easy", "wrong")
    run = python("-m", "pytest", "--rlproof", "-n", "2", "-q")
    assert "1 failed, 2 passed" in run.out, run.out
    assert "rlproof: 1 proved, 1 refuted" in run.out
