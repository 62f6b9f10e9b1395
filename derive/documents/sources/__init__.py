"""Find the mathematics, the prose and the comments in each format."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from ..errors import DocumentError
from . import markup
from .latex import Walker
from .macros import Macros
from .passages import Contents
from .project import SUFFIXES, Project, load, plain_lines, project_of
from .tokens import Source

_MARKUP = {".rst": markup.restructured, ".ipynb": markup.notebook}


def contents_of(document: Path | str, macro_files: Sequence[Path], macros: Macros) -> Contents:
    """The passages of a file, or of a string of LaTeX. Its macros are added to `macros`."""
    contents = Contents()
    for path in macro_files:
        Walker(contents, macros, Project.around(path)).file(load(path), text=False)
    if isinstance(document, str):
        Walker(contents, macros, None).file(Source(None, _displayed(plain_lines(document))))
    else:
        source, suffix = load(document), document.suffix.lower()
        if suffix not in SUFFIXES:
            raise DocumentError(f"{document} is not one of these: {', '.join(SUFFIXES)}")
        if suffix == ".tex":
            Walker(contents, macros, project_of(document, source.text)).chapter(source, document)
        else:
            contents.files.append(document)
            _MARKUP.get(suffix, markup.markdown)(source, contents, macros)
    contents.flush()
    return contents


def _displayed(text: str) -> str:
    """A string that is one formula, bare or between dollars, is a display."""
    if text.count("$") == 2 and text.strip()[0] == text.strip()[-1] == "$":
        return text.replace("$", "$$")
    outer = ("$", r"\begin{document", r"\begin{eq", r"\begin{gather", r"\begin{multline")
    delimited = any(mark in text for mark in (*outer, r"\begin{align}", r"\begin{align*", r"\]"))
    return text if delimited else f"\\[{text}\n\\]"
