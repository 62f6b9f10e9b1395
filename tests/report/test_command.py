"""`rlproof report`, and what it does with the files around it."""

import os
import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from derive.rules import ALGORITHMS
from rlproof.cli import app
from rlproof.report import TeXError, is_report, latex, write_report
from rlproof.report.pdf import compiled
from rlproof.report.selection import expanded

NOTES = "\\[ V^\\pi(s) = \\sum_a \\pi(a \\mid s) Q^\\pi(s, a) \\]\n"
needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report(*arguments):
    return CliRunner().invoke(app, ["report", *arguments])


def test_a_report_is_the_same_each_time_and_names_its_seed():
    for name in ("a.tex", "b.tex"):
        run = report("lambda-weights", "-o", name, "--seed", "5", "--title", "Weights")
        assert (run.exit_code, run.stdout) == (0, f"Wrote {name}: 1 proved.\n")
    source = Path("a.tex").read_text()
    assert source == Path("b.tex").read_text()
    assert "seed 5" in source
    assert "Weights" in source


def test_a_python_file_with_a_slip():
    Path("mine.py").write_text(
        "from derive.claim import Claim\nfrom derive.symbols import gamma\n"
        "shrinks = Claim(gamma**2 <= gamma)\ngrows = Claim(gamma**2 >= gamma)\n"
    )
    run = report("mine.py", "-o", "mine.HTML")
    assert (run.exit_code, run.stdout) == (0, "Wrote mine.HTML: 1 proved, 1 refuted.\n")
    page = Path("mine.HTML").read_text("utf-8")
    assert all(x in page for x in ("Theorem 2.1. shrinks", "mine.py:4", "Counterexample"))


@needs_tex
def test_a_pdf_leaves_nothing_else_behind():
    assert report("lambda-weights", "-o", "-a b%$.pdf").exit_code == 0
    assert os.listdir() == ["-a b%$.pdf"]
    assert Path("-a b%$.pdf").read_bytes().startswith(b"%PDF")


@needs_tex
def test_tex_can_run_no_command():
    source = (
        r"\documentclass{article}\ifnum\pdfshellescape=%d \stop\fi\begin{document}x\end{document}"
    )
    assert compiled(source.replace("%d", "2")).startswith(b"%PDF")
    with pytest.raises(TeXError):
        compiled(source.replace("%d", "0"))


def test_without_tex_the_source_is_kept_and_nobody_s_file_is_lost(monkeypatch):
    monkeypatch.setenv("PATH", "")
    Path("paper.tex").write_text("my paper")
    Path("paper.pdf").write_text("my old PDF")
    for _ in range(2):
        run = report("lambda-weights", "-o", "paper.pdf")
        assert run.exit_code == 2
        assert "Install TeX Live" in run.stderr
        assert "kept in paper-2.tex" in run.stderr
    assert sorted(os.listdir()) == ["paper-2.tex", "paper.pdf", "paper.tex"]
    assert is_report(Path("paper-2.tex"))
    assert Path("paper.tex").read_text() + Path("paper.pdf").read_text() == "my papermy old PDF"


def test_an_engine_that_fails_is_quoted(gallery, monkeypatch, tmp_path):
    Path("pdflatex").write_text("#!/bin/sh\necho '! Out of ink.'\nexit 1\n")
    Path("pdflatex").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(TeXError, match=r"pdflatex failed: Out of ink\. .* kept in out\.tex"):
        write_report(gallery, "out.pdf")


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        (["main.tex"], "main.tex"),
        (["main.tex:1-3"], "./main.tex"),
        (["main.tex"], "chapter.tex"),
        (["main.tex"], "link.tex"),
        (["main.tex"], "hard.html"),
        (["."], "chapter.tex"),
        (["main.tex", "--macros", "macros.tex"], "macros.tex"),
    ],
)
def test_an_input_is_never_overwritten(arguments, output):
    Path("main.tex").write_text("\\input{chapter}\n")
    Path("chapter.tex").write_text(NOTES)
    Path("macros.tex").write_text("\\newcommand{\\R}{r}\n")
    Path("link.tex").symlink_to("main.tex")
    Path("hard.html").hardlink_to("main.tex")
    before = Path(output).read_bytes()
    run = report(*arguments, "-o", output)
    assert run.exit_code == 2
    assert "one of the report's inputs" in run.stderr
    assert Path(output).read_bytes() == before


def test_a_folder_s_report_can_be_remade_in_it():
    Path("notes.tex").write_text(NOTES)
    for _ in range(2):
        assert report(".", "-o", "report.tex").stdout == "Wrote report.tex: 1 proved.\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["core", "-o", "out.docx"], "must end in .tex, .pdf or .html"),
        (["core", "-o", "out.pdf", "--fragment"], "a fragment cannot be a PDF"),
        (["core", "-o", "nowhere/out.tex"], "its folder does not exist"),
        (["core", "-o", "folder.tex"], "it is a folder"),
        (["core"], "--output"),
        (["pinskr", "-o", "old.tex"], "did you mean pinsker"),
        (["missing.md", "-o", "old.tex"], "no such file"),
    ],
)
def test_bad_usage_is_named_and_changes_nothing(arguments, cause):
    Path("old.tex").write_text("old")
    Path("folder.tex").mkdir()
    run = report(*arguments)
    assert run.exit_code == 2
    assert cause in run.stderr
    assert sorted(os.listdir()) == ["folder.tex", "old.tex"]
    assert Path("old.tex").read_text() == "old"


@pytest.mark.parametrize(("module", "name"), [(latex, "escape"), (os, "fsync")])
def test_a_failure_midway_leaves_the_old_file_whole(gallery, monkeypatch, module, name):
    def fail(*_):
        raise OSError(28, "No space left on device")

    Path("old.tex").write_text("old")
    monkeypatch.setattr(module, name, fail)
    with pytest.raises(OSError, match="No space"):
        write_report(gallery, "old.tex")
    assert os.listdir() == ["old.tex"]
    assert Path("old.tex").read_text() == "old"


def test_an_algorithm_brings_its_claims_and_a_pitfall_its_repair():
    targets, algorithms = expanded(["npg_step"])
    assert set(targets) == set(ALGORITHMS["npg_step"].rests_on)
    assert algorithms == ["npg_step"]
    assert expanded(["pitfall-trpo-bound-kl"])[0] == ["pitfall-trpo-bound-kl", "trpo-bound-kl"]
    assert expanded(["core"]) == (["core"], [])
