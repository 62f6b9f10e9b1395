"""No input gives a traceback, a hang or runaway memory, and printed terms read back."""

import contextlib
import os
import re
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from derive import definitions as named
from derive import symbols as usual
from derive.documents import limits
from derive.documents.errors import DocumentError, Unreadable
from derive.documents.meaning.readings import readings
from derive.documents.meaning.relations import OPS
from derive.documents.sources.macros import Macros
from derive.documents.sources.tokens import tokens_of
from derive.notation import Eq, Max, Mean, Min, Sum, exp
from derive.printing import latex
from derive.terms import alpha, lift
from rlproof.documents import read_document

LINES = Path(__file__).with_name("steps.txt").read_text(encoding="utf-8").splitlines()
SAMPLES = [
    re.findall(r"\\[a-zA-Z]+|\\?.", line.split(" | ", 1)[1]) for line in LINES if " | " in line
]
MATHEMATICS = sorted({token for sample in SAMPLES for token in sample})
PROGRAMMING = [
    r"\def",
    r"\newcommand",
    r"\let",
    r"\a",
    r"\b",
    r"\a",
    r"\b",
    r"{",
    r"}",
    r"{",
    r"}",
    r"[",
    r"]",
    r"1",
    r"2",
    r"#",
    r"#1",
    r"#2",
    r"*",
    r"\iffalse",
    r"\fi",
    r"\DeclarePairedDelimiter",
    r"\NewDocumentCommand",
    r"\newenvironment",
    r"\begin",
    r"\end",
    r"{align}",
    r"\gls",
    r"\newglossaryentry",
    r"=",
    r"$",
    r"$$",
    r"\[",
    r"\]",
    r"%",
    r"\input",
    r"\over",
    r"\left",
    r"\right",
    r"\text",
    r"\mathbb",
    r"\overset",
    r"\substack",
    r"\\",
    r"&",
    r"`",
    r"```",
    r"<!--",
    r"-->",
    r"rlproof:",
    r"..",
    r"math::",
]
# The long run is `RLPROOF_FUZZ=20000 pytest tests/documents/test_fuzz.py`.
MANY = settings(
    max_examples=int(os.environ.get("RLPROOF_FUZZ", 200)), suppress_health_check=list(HealthCheck)
)


def soup(words):
    return st.lists(st.sampled_from([*words, "\n", "\n\n"]), max_size=40).map(" ".join)


@st.composite
def damaged(draw):
    """A real formula with a few tokens dropped, added or swapped for others."""
    tokens = list(draw(st.sampled_from(SAMPLES)))
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(tokens)))
        added = draw(st.lists(st.sampled_from(MATHEMATICS), max_size=2))
        tokens[at : at + draw(st.integers(0, 2))] = [f"{token} " for token in added]
    return "".join(tokens)


def all_readings(source):
    """Every reading of every step. A refusal of the whole document is a proper answer too."""
    with contextlib.suppress(DocumentError):
        for link in read_document(source).steps:
            parsed = not any(isinstance(side, Unreadable) for side in (link.left, link.right))
            if parsed and link.sign in OPS:
                attempts = readings(link.left, link.sign, link.right, link.setting)
                found = [reading for _, reading in attempts]
                assert found or attempts.failure.reason
                yield from found


@MANY
@given(soup(PROGRAMMING))
def test_expansion_stays_within_its_allowance(text):
    tokens = tokens_of(text)
    with contextlib.suppress(DocumentError):
        produced = Macros().expanded(tokens)
        assert len(produced) <= Macros().allowance + (limits.EXPANSION_FACTOR + 1) * len(tokens)


@MANY
@given(st.one_of(damaged(), damaged(), soup(MATHEMATICS), st.text(max_size=30)))
def test_any_formula_is_read_or_refused(text):
    for reading in all_readings(text):
        assert latex(reading.claim.statement)


@MANY
@given(soup([*PROGRAMMING, *MATHEMATICS[::4]]), st.sampled_from(["tex", "md", "rst"]))
def test_any_file_is_read_or_refused(text, suffix):
    path = Path(f"a.{suffix}")
    path.write_text(text, encoding="utf-8")
    assert all(reading.claim.unread is None for reading in all_readings(path))


s, a, pi = usual.s, usual.a, usual.pi
LEAVES = [
    *(lift(2), lift(3), usual.gamma, pi(a | s), usual.R(s, a)),
    *(named.V[pi](s), named.Q[pi](s, a), named.A[pi](s, a), named.V_star(s), named.Q_star(s, a)),
]


def grown(terms):
    over_actions = terms.filter(lambda x: a.data in x.free)
    pairs = st.tuples(terms, terms)
    return st.one_of(
        pairs.map(lambda x: x[0] + x[1]),
        pairs.map(lambda x: x[0] - x[1]),
        pairs.map(lambda x: x[0] * x[1]),
        terms.map(lambda x: x / (1 - usual.gamma)),
        terms.filter(lambda x: x.op != "abs").map(abs),
        terms.map(exp),
        over_actions.map(lambda x: Sum(x, a)),
        over_actions.map(lambda x: Max(x, a)),
        over_actions.map(lambda x: Min(x, a)),
        over_actions.map(lambda x: Mean(x, (a, pi(a | s)))),
    )


def flattened(term):
    """A term's structure without what is not printed: the grouping of products, and the MDP."""
    if term.op == "mul":
        parts = (flattened(arg) for arg in term.args)
        return ("mul", *(x for part in parts for x in (part[1:] if part[0] == "mul" else [part])))
    if term.op == "add" and term.args[1].op in ("add", "sub"):
        first, (second, third) = term.args[0], term.args[1].args
        return flattened(term.args[1].func(first + second, third))
    shown = term.args[: len(term.args) - term.data.implicit] if term.op == "defined" else term.args
    name = term.data.latex or term.data.tag if term.op == "var" else term.op == "lam" or term.data
    return (term.op, name, *map(flattened, shown))


@MANY
@given(st.recursive(st.sampled_from(LEAVES), grown, max_leaves=8))
def test_a_printed_term_reads_back_as_the_same_term(term):
    found = [reading.claim.statement for reading in all_readings(latex(Eq(term - 1, 0)))]
    assert flattened(alpha(term - 1)) in [flattened(alpha(x.args[0])) for x in found]
