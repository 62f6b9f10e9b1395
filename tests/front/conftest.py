import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

from rlproof.cli import app

CLAIMS = {
    "true": "Claim(Eq(Sum(pi(a | s) * A[pi](s, a), a), 0))",
    "false": "Claim(Eq(V[pi](s), Sum(Q[pi](s, a), a)))",
    "easy": "Claim(gamma * gamma <= gamma)",
    "wrong": "Claim(gamma <= gamma * gamma)",
    "unprovable": "Claim(exp(gamma) <= 1 + gamma + gamma**2 * 18 / 25)",
    "foreign": "Claim(__import__('sympy').zeta(__import__('sympy').Symbol('z')) >= gamma)",
}


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def steps(self):
        """The JSON entries, but for the one field that may differ between runs."""
        return [step | {"seconds": 0} for step in json.loads(self.out)["steps"]]

    def refused(self, *words, status=2):
        """Whether it ended with one line that has these words, and with nothing else."""
        assert (self.status, self.out) == (status, ""), self
        assert len(self.err.splitlines()) == 1, self.err
        return all(word in self.err for word in words)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()  # The search for settings ends here.
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RLPROOF_TRACEBACK", raising=False)


@pytest.fixture
def write():
    def write(name, text):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return name

    return write


@pytest.fixture
def claims(write):
    """Writes a file with an import and then one line for each argument: a key of CLAIMS or code."""

    def claims(*lines, name="claims.py"):
        body = (f"{line} = {CLAIMS[line]}" if line in CLAIMS else line for line in lines)
        return write(name, "\n".join(["from derive import *", *body, ""]))

    return claims


@pytest.fixture
def cli(capsys):
    """Runs the command in this process."""

    def cli(*words):
        with pytest.raises(SystemExit) as stop:
            app(list(words), prog_name="rlproof")
        return Run(stop.value.code, *capsys.readouterr())

    return cli


@pytest.fixture
def python():
    """Runs Python in a process of its own."""

    def python(*words, stdout=subprocess.PIPE, **environment):
        done = subprocess.run(
            [sys.executable, *words],
            stdout=stdout,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            env=os.environ | environment,
            timeout=600,
        )
        return Run(done.returncode, done.stdout or "", done.stderr)

    return python
