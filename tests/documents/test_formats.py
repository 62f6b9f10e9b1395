"""Finding the steps of each format, at their lines, in files as people save them."""

import json
import pickle
from itertools import pairwise
from pathlib import Path

import pytest

import rlproof
from derive.documents.errors import DocumentError
from rlproof.documents import check_document, read_document

TRUE = r"V^\pi(s) = \sum_a \pi(a|s) Q^\pi(s,a)"
FALSE = r"V^\pi(s) = \sum_a Q^\pi(s,a)"


def notebook(*cells):
    listed = [
        {"cell_type": kind, "metadata": {}, "source": text.splitlines(True)}
        | ({"outputs": [], "execution_count": None} if kind == "code" else {})
        for kind, text in cells
    ]
    return json.dumps({"cells": listed, "metadata": {}, "nbformat": 4, "nbformat_minor": 4})


FORMATS = {
    "a.tex": f"Café, é.\n\\[ {TRUE} \\]\n% \\[ 1 = 2 \\]\n\\verb|$$1=2$$|\n$$ {FALSE} $$\n",
    "a.md": f"Café, é.\n$$ {TRUE} $$\n<!-- $$1=2$$ -->\n`$$1=2$$`\n"
    f"$$ {FALSE} $$\n```\n$$1=2$$\n```\n",
    "a.qmd": f"Café, é.\n$$ {TRUE} $$ {{#eq-v}}\n\n\n$$ {FALSE} $$\n```{{r}}\n$$1=2$$\n```\n",
    "a.rst": f"Café, é.\n.. math:: {TRUE}\n\n.. math::\n   {FALSE}\n\nCode::\n\n  .. math:: 1=2\n",
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    ("encoding", "newline", "upper"),
    [
        ("utf-8", "\n", False),
        ("utf-8-sig", "\r\n", True),
        ("latin-1", "\r", False),
        ("utf-16", "\r\n", False),
    ],
)
def test_a_file_gives_the_same_steps_however_it_is_saved(name, encoding, newline, upper, steps):
    path = Path(name.upper() if upper else name)
    path.write_text(FORMATS[name], encoding=encoding, newline=newline)
    found = [(step.line, step.verdict, step.source) for step in steps(path)]
    assert found == [(2, "tested", TRUE), (5, "refuted", FALSE)]


def test_a_notebook_counts_lines_within_cells_and_leaves_out_code(write, steps):
    text = notebook(("code", "# $$1=2$$"), ("markdown", f"Text\n\n$$\n{FALSE}\n$$"))
    (step,) = steps(write("a.ipynb", text))
    assert (step.cell, step.line, step.verdict) == (2, 4, "refuted")


def test_a_chain_goes_on_over_rows_displays_and_decoration(write, steps):
    path = write(
        "a.tex",
        r"""
        \begin{align}
        V^\pi(s) &\overset{(a)}{=} \textcolor{red}{\sum_a \pi(a|s)} Q^\pi(s,a) \label{v} \\
          &\le \underbrace{\max_a Q^\pi(s,a)}_{\text{best}} && \text{(a mean)} \nonumber \\
          &\quad + 1
        \end{align}
        and so
        \[ = \max_a Q^\pi(s,a). \]
        """,
    )
    found = steps(path)
    assert [(s.line, s.verdict) for s in found] == [(2, "tested"), (3, "tested"), (7, "refuted")]
    assert found[2].source.startswith(r"\underbrace{\max_a Q^\pi(s,a)}_{\text{best}}")


def test_a_chapter_takes_macros_from_its_root_and_style_files(write, steps):
    write("style.sty", r"\newcommand{\Vp}[1][s]{V^\pi(#1)} \DeclareMathOperator*{\Ex}{\mathbb{E}}")
    write(
        "main.tex",
        "\\documentclass{book}\\usepackage{style}\n\\begin{document}\\include{ch/one}\\end{document}",
    )
    chapter = write("ch/one.tex", "Text\n\\[ \\Vp = \\Ex_{a \\sim \\pi} Q^\\pi(s,a) \\]")
    for path in (chapter, Path("main.tex")):
        (step,) = steps(path)
        assert (Path(step.file).name, step.line, step.verdict) == ("one.tex", 2, "tested")


def test_macros_may_come_from_another_file(write, steps):
    page = write("a.md", r"$$ \val{s} \le \max_a Q^\pi(s,a) $$")
    assert "--macros" in steps(page)[0].reason
    macros = write("m.tex", r"\def\val#1{V^\pi(#1)}")
    assert steps(page, macros=[macros])[0].verdict == "tested"


def test_selected_lines_keep_the_definitions_before_them(write, verdicts):
    path = write("a.md", "$$ u := \\gamma^2 $$\n\n$$ u \\le \\gamma $$\n\n$$ u \\ge \\gamma $$")
    assert verdicts(path, lines=(3, 3)) == "H"


def test_a_missing_input_is_reported_and_the_rest_is_checked(write):
    document = read_document(write("a.tex", f"\\input{{gone}}\n\\[ {TRUE} \\]"))
    assert len(document.steps) == 1
    assert "a.tex:1: \\input{gone} was not found" in document.notes[0]


@pytest.mark.parametrize("name", ["../other", "data.txt", "link"])
def test_input_reads_only_tex_sources_of_the_project(name, write):
    for other in ("../other.tex", "data.txt"):
        write(other, r"\[ private = 1 \]")
    Path("link.tex").symlink_to("../other.tex")
    document = read_document(write("a.tex", f"\\input{{{name}}}"))
    assert not document.steps
    assert "so it is not checked" in document.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.pdf", b"%PDF-1.5", "give its source"),
        ("a.tex", b"%PDF-1.5", "give its source"),
        ("a.tex", b"\\input{a}", "loop"),
        ("a.ipynb", b"{", "not a Jupyter notebook"),
        ("a.ipynb", b"[]", "not a Jupyter notebook"),
        ("a.docx", b"text", "not one of these"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(name, content, words):
    Path(name).write_bytes(content)
    with pytest.raises(DocumentError, match=words):
        read_document(Path(name))


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        (r"\gamma = (1 + \gamma", "never closed"),
        (r"\gamma = \frac{1}", "cannot be parsed"),
        (r"\def\a{\a\a} \gamma = \a", "limit"),
        (r"\gamma \le 9^{9^{9^9}}", "limit"),
        (r"\gamma \le (((9^9)^9)^9)^9", "limit"),
        (r"\gamma \le " + "9" * 500, "limit"),
        (r"\gamma = " + "(" * 3000 + "1" + ")" * 3000, "limit"),
        (r"\gamma = " + "{" * 3000 + "1" + "}" * 3000, "limit"),
        (r"\gamma \le " + "+".join("1" * 400), "limit"),
        (r"\gamma \le \sum_{t=0}^{99999999} \gamma^t", "limit"),
    ],
    ids=lambda value: value[:24],
)
def test_one_bad_formula_costs_only_its_own_step(formula, words, steps):
    bad, good = steps(f"\\[ {formula} \\]\n\n\\[ {TRUE} \\]")
    assert (bad.verdict, good.verdict) == ("unread", "tested")
    assert words in bad.reason


def test_definitions_that_double_are_cut_off(steps):
    names = [f"c_{{\\mathrm{{n{'x' * n}}}}}" for n in range(40)]
    doubling = [f"$${new} := {old} + {old}$$" for old, new in pairwise(names)]
    last = steps("\n\n".join([*doubling, f"$${names[-1]} \\le 0$$"]))[-1]
    assert last.verdict == "unread"


def test_a_document_can_be_sent_to_a_worker(quick):

    document = read_document(rf"Let $u = \gamma$. $$ \frac{{u}} $$ $$u \le 1$$ $${TRUE} = ($$")
    copy = pickle.loads(pickle.dumps(document))
    assert list(check_document(copy, quick)) == list(check_document(document, quick))


def test_a_formula_in_display_style_on_a_line_of_its_own_is_a_step(tmp_path):
    page = tmp_path / "slides.md"
    page.write_text(
        "~~~~\nSo $\\displaystyle 1 = 2$ is inline.\n\n~~~\n"
        "$\\displaystyle 2 \\gamma = \\gamma + \\gamma$\n~~~python\n$$1=3$$\n~~~\n",
        encoding="utf-8",
    )
    assert [(step.line, step.verdict) for step in rlproof.check(page)] == [(5, "proved")]


def test_parentheses_may_be_redefined_as_brackets(tmp_path):
    page = tmp_path / "paper.tex"
    page.write_text(
        r"\renewcommand{\(}{\left(}\renewcommand{\)}{\right)} \[ 2\(1+\gamma\) = 2+2\gamma \]",
        encoding="utf-8",
    )
    assert rlproof.check(page).verdict == "proved"
