"""What the trusted base may depend on, and that its documentation is complete."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

from derive.kernel.axioms import AXIOMS, CLASSICAL
from derive.kernel.rules import _RULES
from derive.terms import sets_of, subterms

ROOT = Path(__file__).parents[2]
LANGUAGE = ("sorts", "signature", "terms", "standing", "claim", "translate", "notation", "symbols")
TRUSTED = [
    *sorted((ROOT / "derive" / "kernel").glob("*.py")),
    *(ROOT / "derive" / f"{name}.py" for name in LANGUAGE),
]


def imported(path):
    package = ".".join(path.relative_to(ROOT).parts[:-1])
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("path", TRUSTED, ids=lambda path: path.name)
def test_the_trusted_base_imports_nothing_untrusted(path):
    names = [name.split(".") for name in imported(path)]
    assert not {name[0] for name in names} & {"numeric", "algos", "rlproof"}
    assert {name[1] for name in names if name[0] == "derive"} <= {"kernel", *LANGUAGE}


@pytest.mark.parametrize("name", [*AXIOMS, *CLASSICAL])
def test_no_axiom_mentions_an_mdp(name):
    statement = (AXIOMS | CLASSICAL)[name]
    assert {over.name for over in sets_of(statement)} <= {"I", "J"}
    assert not {node.op for node in subterms(statement)} & {"expect", "defined", "foreign"}


def test_the_trust_page_names_every_rule_axiom_and_file():
    page = (ROOT / "docs" / "trust.md").read_text(encoding="utf-8")
    names = [*_RULES, *AXIOMS, *(path.name for path in TRUSTED if path.stem != "__init__")]
    assert [name for name in names if f"`{name}`" not in page] == []
    assert [name for name in CLASSICAL if name not in page] == []
