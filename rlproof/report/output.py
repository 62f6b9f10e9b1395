"""Write a report to a file, in the format that its name asks for."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import count
from pathlib import Path

from derive.printing import visible
from derive.printing.depth import deeply
from numeric.files import write_atomically
from rlproof.errors import InputError
from rlproof.results import Result

from . import html, latex
from .contents import contents
from .pdf import TeXError, compiled
from .signature import is_report

SUFFIXES = (".tex", ".pdf", ".html")


@deeply()
def write_report(
    result: Result,
    path: str | os.PathLike[str],
    *,
    title: str = "",
    fragment: bool = False,
    algorithms: Collection[str] = (),
) -> None:
    """Typeset a result as `.tex`, `.pdf` or `.html`. Check with `derivations=True` for the proofs.

    A `fragment` goes into another document. `algorithms` names some to describe besides those
    whose claims are all in the result. The file is replaced whole or not at all. If no PDF can be
    made, the LaTeX is kept beside it, and a `TeXError` says where.
    """
    path = Path(path)
    require_writable(path, fragment, result.inputs)
    report = contents(result, title, algorithms, fragment)
    match path.suffix.lower(), fragment:
        case ".html", _:
            write_atomically(path, html.fragment(report) if fragment else html.document(report))
        case ".tex", True:
            write_atomically(path, latex.fragment(report, path.stem))
        case ".tex", False:
            write_atomically(path, latex.document(report))
        case _:
            _write_pdf(latex.document(report), path, result.inputs)


def receipt(result: Result, path: Path) -> str:
    counts = ", ".join(f"{number} {verdict}" for verdict, number in result.counts.items())
    return visible(f"Wrote {path}: {counts or 'nothing could be checked'}.")


@deeply()
def html_fragment(result: Result) -> str:
    """A result for a notebook to show."""
    return html.fragment(contents(result, fragment=True))


def require_writable(path: Path, fragment: bool, inputs: Iterable[Path]) -> None:
    """Refuse a name that no report can have. It is quick, so it can come before the checking."""
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a report's name must end in .tex, .pdf or .html")
    if fragment and path.suffix.lower() == ".pdf":
        raise InputError(f"{path}: a fragment cannot be a PDF; name a .tex file to \\input")
    if _is_among(path, inputs):
        raise InputError(
            f"{path} is one of the report's inputs; choose another name for the report"
        )
    if not os.path.isdir(path.parent):
        raise InputError(f"cannot write {path}: its folder does not exist")
    if os.path.isdir(path):
        raise InputError(f"cannot write {path}: it is a folder")


def _is_among(path: Path, others: Iterable[Path]) -> bool:
    """By identity, so that links and other spellings of a name count."""
    for other in others:
        with suppress(OSError):
            if path.samefile(other):
                return True
    return False


def _write_pdf(source: str, path: Path, inputs: Collection[Path]) -> None:
    try:
        write_atomically(path, compiled(source))
    except TeXError as error:
        # paper.pdf often stands beside a paper.tex that somebody wrote.
        names = (path.with_name(f"{path.stem}{f'-{n}' * (n > 1)}.tex") for n in count(1))
        kept = next(
            name
            for name in names
            if not os.path.lexists(name) or (is_report(name) and not _is_among(name, inputs))
        )
        write_atomically(kept, source)
        raise TeXError(f"{error}. The LaTeX is kept in {kept}") from error
