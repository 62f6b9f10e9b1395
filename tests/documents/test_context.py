"""Comments, theorems and one reading along a chain."""

import pytest

from rlproof.documents import read_document

GREEDY = r"\[ V^{\pi'}(s) - V^\pi(s) = |V^{\pi'}(s) - V^\pi(s)| \]"
THEOREM = r"""
\begin{theorem}\label{better}
Suppose that $\sum_a \pi'(a|s) Q^\pi(s,a) \ge V^\pi(s)$ in every state. Then the gap is a size.
\end{theorem}
"""
WRONG = r"V^\pi(s) = \sum_a Q^\pi(s,a)"


def proof(title=""):
    return rf"\begin{{proof}}{title} {GREEDY} \end{{proof}}"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (GREEDY, "W"),
        (THEOREM + proof(), "H"),
        (THEOREM + r"\section{Later}" + GREEDY, "W"),
        (THEOREM + r"\section{Appendix}" + proof(r"[Proof of Theorem \ref{better}]"), "H"),
        (THEOREM + r"\section{Proof of \cref{better}}" + GREEDY, "H"),
        (THEOREM + r"\section{Appendix}" + proof(r"[Proof of Theorem \ref{elsewhere}]"), "U"),
        (r"\section{Appendix}" + proof("[Proof of Theorem 3]"), "U"),
        (THEOREM.replace("theorem", "assumption") + r"\section{Later}" + GREEDY, "H"),
    ],
    ids=range(8),
)
def test_a_proof_inherits_the_hypotheses_of_its_theorem(text, expected, write, verdicts):
    assert verdicts(write("a.tex", text)) == expected


def test_a_displayed_premise_is_found_through_its_label(write, verdicts):
    premise = r"Assume that \begin{equation}\label{p} V^{\pi'}(s) \ge V^\pi(s) \end{equation}"
    assert verdicts(write("a.tex", premise + r"\section{Later} By \eqref{p}," + GREEDY)) == "DH"


def test_the_hypothesis_of_an_induction_proves_nothing(verdicts):
    text = r"Assume $|u_k| \le \gamma^k$. Then $$|u_{k+1}| \le \gamma^{k+1}$$"
    assert verdicts(text) == "U"


def test_hypotheses_that_empty_a_step_prove_nothing(verdicts):
    text = (
        r"Suppose $\|V^\pi\|_\infty \le 0$. Then $$\gamma V^\pi(s) = \sum_a \pi(a|s) Q^\pi(s,a)$$"
    )
    assert verdicts(text) == "U"


def test_a_chain_keeps_one_reading(steps):
    first, second = steps(r"1 = \sum_s d^\pi(s) = \frac{1}{1-\gamma}")
    assert (first.verdict, second.verdict) == ("tested", "unread")
    assert "sums to 1" in first.reading
    assert "line 1 holds only if" in second.reason


def test_the_documents_own_definition_wins(verdicts):
    visits = r"Let $d^\pi(s) = \sum_{t=0}^\infty \gamma^t \Pr(s_t = s | \pi)$. Then"
    total = r"$$\sum_s d^\pi(s) = 1$$"
    assert (verdicts(total), verdicts(visits + total)) == ("H", "W")


def test_a_refuted_equation_does_not_redefine_its_symbol(verdicts):
    assert verdicts(f"$${WRONG}$$ and hence $$2 V^\\pi(s) = 2 \\sum_a Q^\\pi(s,a)$$") == "WW"


def test_a_later_link_is_never_a_definition(verdicts):
    assert verdicts(r"W(s) = V^\pi(s) = U(s)") == "DU"


@pytest.mark.parametrize(
    ("name", "form"),
    [("a.tex", "% rlproof: {}"), ("a.md", "<!-- rlproof: {} -->"), ("a.rst", ".. rlproof: {}")],
)
def test_an_unread_step_names_the_comment_that_unlocks_it(name, form, write, steps):
    formula = r"\max_s (\Phi(s) + V^\pi(s)) = \max_s \Phi(s) + \max_s V^\pi(s)"
    display = f".. math:: {formula}" if name == "a.rst" else f"$${formula}$$"
    (step,) = steps(write(name, display))
    assert (step.verdict, step.declaration) == ("unread", form.format(r"\Phi is arbitrary"))
    assert steps(write(name, f"{step.declaration}\n\n{display}"))[0].verdict == "refuted"


@pytest.mark.parametrize(
    ("comment", "formula", "expected"),
    [
        ("skip", WRONG, "S"),
        (r"let W(s) = 2 V^\pi(s)", r"W(s) - V^\pi(s) = V^\pi(s)", "H"),
        (r"assume 0 \le r(s,a) \le 1", r"V^\pi(s) \le \frac{1}{1-\gamma}", "H"),
        (r"assume r(s,a) \in [0, 2]", r"V^\pi(s) \le \frac{1}{1-\gamma}", "W"),
        ("e is a state", r"V^\pi(e) \le \max_a Q^\pi(e,a)", "H"),
        (r"U^\pi is the value", r"U^\pi(s) \le \max_a Q^\pi(s,a)", "H"),
        (r"d^\pi is visits", r"\sum_s d^\pi(s) = 1", "W"),
        (r"\pi is arbitrary", r"V^\pi(s) \ge V^*(s)", "W"),
    ],
)
def test_a_comment_steers_the_next_steps(comment, formula, expected, write, verdicts):
    text = f"The discount is $\\gamma$.\n% rlproof: {comment}\n\\[ {formula} \\]"
    assert verdicts(write("a.tex", text)) == expected


def test_skips_reach_one_row_one_display_or_a_stretch(write, verdicts):
    path = write(
        "a.tex",
        r"""
        \begin{align} 1 &= 2 \\ % rlproof: skip
          &= 3 \\
          % rlproof: skip
          &= 4 \end{align}
        \[ 1 = 2 \]
        % rlproof: off
        \[ 1 = 2 \] \[ 1 = 2 \]
        % rlproof: on
        \[ 1 = 2 \]
        """,
    )
    assert verdicts(path) == "SWSWSSW"


def test_a_stated_hypothesis_lasts_until_it_is_forgotten(write, verdicts):
    step = "\\[ \\gamma^2 \\le 1/4 \\]\n"
    text = (
        f"% rlproof: assume \\gamma \\le 1/2\n{step}\\section{{B}}{step}% rlproof: forget\n{step}"
    )
    assert verdicts(write("a.tex", text)) == "HHW"


@pytest.mark.parametrize("comment", ["skpi", "let 1 + x = 2", "assume x", "x is purple", "let ("])
def test_a_comment_that_is_not_understood_is_reported(comment, write):
    (note,) = read_document(write("a.tex", f"Text\n% rlproof: {comment}\n")).notes
    assert note.startswith("a.tex:2: the rlproof comment was ignored")
