"""Documents through the prover: proofs, repairs, what an edit rechecks, and reports."""

import pytest

import rlproof
from rlproof.checker import Checker
from rlproof.cli import app
from rlproof.documents.trials import Trial

BACKUP = r"Q^\pi(s,a) = r(s,a) + @ \sum_{s'} P(s'|s,a) V^\pi(s')"
NOTES = rf"""
With the discount $\gamma$,
$$V^\pi(s) = \sum_a \pi(a|s) Q^\pi(s,a)$$
$$\sum_a \pi(a|s) A^\pi(s,a) = 0$$
$${BACKUP.replace("@", "")}$$
$$\sum_s \Xi(s) \le 1 \quad \text{{<b>}}$$
"""


@pytest.fixture(scope="module")
def checker():
    return Checker()


def test_a_string_of_latex_is_proved(checker):
    result = rlproof.check(BACKUP.replace("@", r"\gamma"), checker=checker)
    assert result.verdict == "proved"
    assert "<math" in result._repr_html_()


@pytest.mark.parametrize(
    ("slip", "repair"),
    [
        (BACKUP.replace("@", ""), "with a factor γ before"),
        (BACKUP.replace("+ @", r"- \gamma"), "with + before"),
        (r"\sum_{t=0}^\infty \gamma^t c = c", "1/(1-γ)"),
        (r"\sum_a \pi(a|s) Q^\pi(s,a) = \max_a Q^\pi(s,a)", "with ≤ for ="),
        (r"\frac{1}{1-\gamma} = \sum_{t=1}^\infty \gamma^t", "starts at 0"),
        (r"\sum_a \pi'(a|s) Q^{\pi'}(s,a) = V^\pi(s)", "V^{π'}(s) for V^π(s)"),
        (r"A^\pi(s,a') = Q^\pi(s,a) - V^\pi(s)", None),
    ],
)
def test_a_refutation_offers_a_proved_repair(slip, repair, checker):
    (step,) = rlproof.check(rf"With the discount $\gamma$, we have $${slip}$$", checker=checker)
    if repair is None:  # One side may be about a particular action.
        assert (step.verdict, step.repairs) == ("unread", ())
        return
    assert step.verdict == "refuted"
    assert step.counterexample.lhs != step.counterexample.rhs
    assert step.repairs[0].verdict == "proved"
    assert repair in step.repairs[0].reason
    assert repair in step.reason


def test_editing_one_step_rechecks_only_that_step(write, checker):
    path = write("notes.md", NOTES)
    first = rlproof.check(path, checker=checker)
    assert [step.verdict for step in first] == ["proved", "proved", "refuted", "unread"]
    write("notes.md", "A new first line.\n" + NOTES.replace("= 0$$", r"\le \gamma$$"))
    second = rlproof.check(path, checker=checker)
    assert [step.remembered for step in second] == [True, False, True, True]
    assert [step.line - 2 for step in second] == [step.line for step in first]


def test_editing_a_definition_rechecks_the_steps_that_use_it(write, checker):
    text = "$$u := @$$\n\n$$u \\le \\gamma$$\n\n$$\\gamma^3 \\le 1$$"
    assert rlproof.check(write("a.md", text.replace("@", r"\gamma^2")), checker=checker)
    after = rlproof.check(write("a.md", text.replace("@", r"2\gamma")), checker=checker)
    assert [(s.verdict, s.remembered) for s in after][1:] == [("refuted", False), ("proved", True)]


@pytest.mark.parametrize("suffix", ["html", "tex"])
def test_a_report_shows_every_step_with_its_source(suffix, write):
    write("notes.md", NOTES)
    with pytest.raises(SystemExit) as stop:
        app(["report", "notes.md", "-o", f"out.{suffix}"], prog_name="rlproof")
    assert stop.value.code in (0, 1)
    with open(f"out.{suffix}", encoding="utf-8") as file:
        report = file.read()
    assert all(word in report.lower() for word in ("proved", "refuted", "unread", "notes.md"))


def test_a_fault_in_reading_one_step_leaves_the_others_their_verdicts(monkeypatch):
    monkeypatch.delenv("RLPROOF_TRACEBACK", raising=False)
    honest = Trial.of
    monkeypatch.setattr(
        Trial, "of", lambda left, *rest: honest(left, *rest) if "7" not in str(left) else 1 / 0
    )
    broken, sound = rlproof.check(r"$$7 \gamma = \gamma 7$$ and $$2 \gamma = \gamma + \gamma$$")
    assert (broken.verdict, sound.verdict) == ("unread", "proved")
    assert "ZeroDivisionError" in broken.reason


def test_a_law_of_paths_may_end_in_a_letter():
    (step,) = rlproof.check(r"$$\mathbb{E}_{\tau \sim \pi P}[G_0] \ge 1$$")
    assert "fault in rlproof" not in step.reason
