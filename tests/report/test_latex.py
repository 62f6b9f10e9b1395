"""LaTeX reports compile cleanly, and say what was checked."""

import os
import re
from dataclasses import replace

import pytest

import rlproof
from derive.library import CORE, ENTRIES
from derive.rules import ALGORITHMS
from rlproof import catalogue
from rlproof.experiments import Experiment
from rlproof.report import write_report
from rlproof.report.blocks import Chain
from rlproof.report.contents import contents
from rlproof.results import Result, Step, Verdict


def dangling(source):
    return set(re.findall(r"\\rllink\{(.*?)\}", source)) - set(
        re.findall(r"\\rlresult\{(.*?)\}", source)
    )


def cards(result):
    return {card.anchor: card for part in contents(result).sections for card in part.cards}


def unchecked(ids, outcome):
    """The library's statements, with no proof or search behind them."""

    def step(item):
        if isinstance(item, Experiment):
            return Step(verdict=Verdict.TESTED, statement="", claim=item.id, outcome=outcome)
        return Step(verdict=Verdict.UNREAD, statement="", claim=item.id, subject=item.claim)

    return Result(tuple(step(catalogue.ITEMS[id]) for id in ids))


def test_core(core, tmp_path, pdflatex):
    write_report(core, path := tmp_path / "core.tex")
    text = " ".join(pdflatex(path).split())
    assert all(id in text for id in CORE)
    for words in ("Notation", "Contents", "Counterexample", "Repair", "(seed 3)", "Banach"):
        assert words in text
    assert "This corrects the notes" in text
    assert path.read_text().count(r"\begin{tikzpicture}") == 2
    assert not dangling(path.read_text())


def test_each_line_of_a_proof_is_shown_with_a_reason(core):
    shown = cards(core)
    for step in core:
        chains = [block for block in shown[step.claim].blocks if isinstance(block, Chain)]
        reasons = [line.reason for chain in chains for line in chain.lines if line.reason]
        assert len(reasons) == sum(len(passage.links) for passage in step.derivation)
        assert bool(step.derivation) == (step.verdict == Verdict.PROVED)
        assert set(step.lemmas) <= shown.keys()


def test_the_formula_is_the_checked_one_and_not_the_library_s(core, tmp_path):
    changed = replace(core["pinsker"], subject=ENTRIES["bellman-v"].claim, derivation=())
    write_report(Result((replace(changed, support=()),)), path := tmp_path / "one.tex")
    assert r"V^{\pi}" in path.read_text()
    assert r"\mathrm{TV}" not in path.read_text()


def test_a_missed_verdict_is_no_theorem(core):
    missed = replace(core["pinsker"], verdict=Verdict.TESTED, derivation=(), support=())
    card = cards(Result((missed,)))["pinsker"]
    assert card.heading.startswith("Claim")
    assert card.label == "tested, but should be proved"


def test_every_statement_and_algorithm_fits(outcome, tmp_path, pdflatex):
    write_report(unchecked(catalogue.everything(), outcome), path := tmp_path / "all.tex")
    text = pdflatex(path)
    assert all(name in text for name in (*catalogue.ITEMS, *ALGORITHMS))
    assert not dangling(path.read_text())


def test_the_notes_keep_their_order(outcome):
    ids = catalogue.ids_of("notes")
    assert tuple(id for id in cards(unchecked(ids, outcome)) if id in catalogue.ITEMS) == ids


@pytest.mark.skipif(not os.environ.get("RLPROOF_WHOLE_REPORT"), reason="set RLPROOF_WHOLE_REPORT=1")
def test_the_whole_library_with_its_proofs(tmp_path, pdflatex):
    write_report(rlproof.check(derivations=True, jobs=None), path := tmp_path / "library.tex")
    text = pdflatex(path)
    assert all(id in text for id in catalogue.ITEMS)
    assert not dangling(path.read_text())


def test_awkward_shapes_fit_and_text_stays_text(gallery, hostile, tmp_path, pdflatex):
    (tmp_path / "secret.tex").write_text("LEAKED")
    write_report(gallery, path := tmp_path / "gallery.tex", title=hostile)
    text = pdflatex(path)
    assert "LEAKED" not in text
    assert r"\input{secret}\write18{touch" in "".join(text.split())
    assert "The Bellman equation for" in text  # The last card, after all that text.
    assert not re.search(r"\\(input|write)|\^\^", path.read_text("ascii"))


@pytest.mark.parametrize(
    ("options", "packages"), [("twocolumn", "graphicx"), ("12pt", "tikz,booktabs,hyperref")]
)
def test_fragments_go_into_a_paper(core, options, packages, tmp_path, pdflatex):
    few = Result((core["performance-difference"], core["pitfall-trpo-bound-tv"]))
    for name in ("first", "second"):
        write_report(few, tmp_path / f"{name}.tex", fragment=True)
    (paper := tmp_path / "paper.tex").write_text(
        rf"\documentclass[{options}]{{article}}\usepackage{{amsmath,amssymb,{packages}}}"
        r"\begin{document}\input{first}\input{second}"
        r"Cited as \ref{second:performance-difference}.\end{document}"
    )
    assert "Cited as R1." in pdflatex(paper)
