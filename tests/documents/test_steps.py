"""The notation of each school, and what the words around a formula change."""

from pathlib import Path

import pytest

LINES = Path(__file__).with_name("steps.txt").read_text(encoding="utf-8").splitlines()
CASES = [
    pytest.param(*line.split(" | ", 1), id=f"line {number}")
    for number, line in enumerate(LINES, 1)
    if line and not line.startswith("#")
]


@pytest.mark.parametrize(("expected", "text"), CASES)
def test_each_step_gets_its_verdict(expected, text, verdicts):
    assert verdicts(text.replace("¶", "\n\n")) == expected
