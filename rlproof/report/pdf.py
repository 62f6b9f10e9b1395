"""Compile a report with an installed TeX engine, in a folder of its own, with no shell escape."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from rlproof.errors import InputError

ENGINES = ("pdflatex", "lualatex", "xelatex")
_SECONDS = 600
_HOW_TO_GET_ONE = (
    "Install TeX Live (on Debian or Ubuntu: apt install texlive-pictures lmodern), "
    "MacTeX or MiKTeX, or write an .html report, which needs none"
)


class TeXError(InputError):
    """There is no engine, or it gave no PDF."""


def compiled(source: str) -> bytes:
    engine = next(filter(None, map(shutil.which, ENGINES)), None)
    if engine is None:
        raise TeXError(f"no TeX engine ({', '.join(ENGINES)}) is installed. {_HOW_TO_GET_ONE}")
    with TemporaryDirectory(prefix="rlproof-") as name:
        folder = Path(name)
        (folder / "report.tex").write_text(source, "utf-8")
        for _ in range(2):  # The second run sets the contents.
            _run(engine, folder)
        # The contents have pushed the results onto later pages, whose numbers a third run takes.
        _run(engine, folder)
        return (folder / "report.pdf").read_bytes()


def _run(engine: str, folder: Path) -> None:
    command = [
        engine,
        "-no-shell-escape",
        "-interaction=nonstopmode",
        "-halt-on-error",
        "report.tex",
    ]
    paranoid = {"openin_any": "p", "openout_any": "p", "max_print_line": "1000"}
    try:
        run = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | paranoid,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS,
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise TeXError(f"{Path(engine).name} did not finish: {error}") from error
    if run.returncode or not (folder / "report.pdf").is_file():
        errors = (line[2:] for line in run.stdout.splitlines() if line.startswith("! "))
        cause = next(errors, run.stderr.strip() or f"exit status {run.returncode}").rstrip(".")
        advice = f". {_HOW_TO_GET_ONE}" if "not found" in cause else ""
        raise TeXError(f"{Path(engine).name} failed: {cause}{advice}")
