"""The manual's page of limits, printed from the `limits.py` files that define them."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from pathlib import Path

from rlproof.packages import HOME

FILES = {
    "Claims": "derive/limits.py",
    "Documents": "derive/documents/limits.py",
    "The evaluator": "numeric/evaluate/limits.py",
    "The search for a counterexample": "numeric/search/limits.py",
    "Models": "algos/models/limits.py",
    "Learning": "algos/training/limits.py",
}
_LIMIT = re.compile(r"^([A-Z_]+) = ([\d_]+)  # (.*)", re.MULTILINE)


def blocks() -> Iterator[str]:
    yield "# Limits"
    yield (
        "Work is counted in steps and table entries, never in seconds, so a verdict does not "
        "depend on\nthe machine. Each limit is a constant in the file that its section names."
    )
    yield "## What can be stated"
    yield (
        "States, actions and parameters are finite sets, of any size. Continuous spaces are "
        "outside the\nlanguage: see [writing claims](writing-claims.md) and "
        "[notation](notation.md)."
    )
    for title, name in FILES.items():
        yield f"## {title}"
        yield from _section(HOME / name, name)


def _section(path: Path, name: str) -> Iterator[str]:
    source = path.read_text("utf-8")
    yield f"`{name}`. {(ast.get_docstring(ast.parse(source)) or '').splitlines()[0]}"
    rows = (
        f"| `{limit}` | {int(value):,} | {_cell(meaning)} |"
        for limit, value, meaning in _LIMIT.findall(source)
    )
    yield "\n".join(["| Limit | Value | What it counts |", "|---|--:|---|", *rows])


def _cell(words: str) -> str:
    return re.sub(r"\\\w+", r"`\g<0>`", words).replace("|", r"\|")
