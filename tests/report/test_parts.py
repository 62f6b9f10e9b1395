"""Prose, drawings and plots."""

import math
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from derive.printing import plain
from rlproof.experiments import Curve
from rlproof.report.blocks import Math, Reference
from rlproof.report.diagram import Arrow, arrows, diagram, is_legible
from rlproof.report.drawing import FIRST_COLOUR, svg
from rlproof.report.plots import plot
from rlproof.report.prose import prose


def marked(text, references=None):
    return "".join(
        f"${plain(x.box)}$" if isinstance(x, Math) else x if isinstance(x, str) else f"[{x.text}]"
        for x in prose(text, references)
    )


@pytest.mark.parametrize(
    "expected",
    [
        "A policy's own advantage, e.g. in a maze of 12 rows",
        "definition of $A$",
        "$V*$ is the supremum of $V^π$.",
        "Take $ε = max|A(s, a)|$, of order $α³$.",
        "an $ε$-greedy step with $0 ≤ γ < 1$",
        "$gᵀF⁻¹g$ is positive",
        r"the set {0, 1}, my_file.tex and \input{x}",
    ],
)
def test_mathematics_is_told_from_words(expected):
    assert marked(expected.replace("$", "")) == expected


def test_only_whole_ids_become_links():
    links = {id: Reference(id, "Theorem 1") for id in ("pinsker", "tv-kl")}
    assert marked("pinsker, tv-kl, not-tv-kl", links) == "[Theorem 1], [Theorem 1], not-tv-kl"


@given(st.text("ab XY12'_^{}\\$(),.=+-*|γ²", max_size=25))
def test_prose_loses_no_letter_or_digit(text):
    def letters(words):
        return sorted(c for c in words.replace("²", "2") if c.isalnum())

    assert letters(marked(text)) == letters(text)


def test_arrows_take_rewards_of_any_shape():
    chances = [[["0", "1"]], [["1/3", "2/3"]]]
    assert arrows(chances, ["5", "0"]) == [
        Arrow(0, 0, 1, "1", "5"),
        Arrow(1, 0, 0, "1/3", "0"),
        Arrow(1, 0, 1, "2/3", "0"),
    ]
    assert [x.reward for x in arrows(chances, [[["1", "2"]], [["3", "4"]]])] == ["2", "3", "4"]


@given(st.data(), st.integers(1, 4), st.integers(1, 2))
def test_a_small_mdp_is_drawn_whole_and_legibly(data, states, actions):
    ends = st.sets(st.integers(0, states - 1), min_size=1)
    moves = [
        Arrow(start, action, end, f"{start + 1}{action}{end}/997", str(-action))
        for start in range(states)
        for action in range(actions)
        for end in sorted(data.draw(ends))
    ]
    drawing = diagram(moves)
    assert is_legible(drawing)
    words = " ".join(label.plain for label in drawing.labels)
    assert all(words.count(f"p = {move.chance}") == 1 for move in moves)


def test_a_power_law_is_straight_on_logarithmic_axes(outcome):
    drawing = plot(replace(outcome, log_x=True))
    first, *middle, last = next(x.points for x in drawing.strokes if x.colour == FIRST_COLOUR)
    assert 100 < len(middle) < 300
    assert all(abs(((point - first) / (last - first)).imag) < 1e-9 for point in middle)
    ElementTree.fromstring(svg(drawing, '"<'))


@pytest.mark.parametrize("ys", [(0.0, 0.0), (1e-300, 1e300), (1.0, 1 + 1e-12), (math.inf, 2.0)])
def test_any_curve_stays_within_the_page(outcome, ys):
    drawing = plot(replace(outcome, curves=(Curve("", (0.0, 1.0), ys),), log_y=False))
    assert all(abs(point) < 40 for stroke in drawing.strokes for point in stroke.points)


def test_nothing_finite_gives_no_plot(outcome):
    assert plot(replace(outcome, curves=(Curve("", (1.0,), (math.nan,)),))) is None
