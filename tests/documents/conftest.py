import textwrap
from pathlib import Path

import pytest

from rlproof.checker import Checker
from rlproof.documents import check_document, read_document

LETTERS = {"proved": "H", "tested": "H", "refuted": "W"}


class Quick(Checker):
    """Seeks no proof and tries few cases, which is enough to see how a step was read."""

    def prove(self, claim, lemmas=(), budget=0):
        return None

    def examine(self, claim, budget=0, example=None, cases=0):
        return super().examine(claim, budget=0, cases=64)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    (tmp_path / "project" / ".git").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.setenv("RLPROOF_TRACEBACK", "1")


@pytest.fixture
def write():
    def write(name, text):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    return write


@pytest.fixture(scope="session")
def quick():
    return Quick()


@pytest.fixture
def steps(quick, monkeypatch):
    """A document's steps, with no proofs and no repairs."""
    monkeypatch.setattr("rlproof.documents.verdicts.repairs", lambda claim, checker: ())
    return lambda source, **options: list(check_document(read_document(source, **options), quick))


@pytest.fixture
def verdicts(steps):
    """One letter for each step: H holds, W wrong, D definition, U unread, S skipped."""

    def verdicts(source, **options):
        found = steps(source, **options)
        return "".join(LETTERS.get(step.verdict, step.verdict[0].upper()) for step in found)

    return verdicts
