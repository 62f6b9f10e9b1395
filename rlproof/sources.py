"""Which files hold something to check, going by their names and without running them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from rlproof.errors import InputError
from rlproof.report.signature import is_report

DOCUMENT_SUFFIXES = (".tex", ".md", ".qmd", ".rst", ".ipynb")
_NOT_SOURCES = (".*", "_build", "_site", "node_modules", "site-packages", "__pycache__")


def sources(folder: Path, exclude: Sequence[str] = ()) -> Iterator[Path]:
    """The files below a folder, in order, but for hidden ones, builds and environments."""

    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error

    inside = folder.resolve()
    for parent, folders, names in os.walk(folder, onerror=refuse):
        here = Path(parent)
        kept = (name for name in folders if not is_excluded(here / name, folder, exclude))
        folders[:] = sorted(name for name in kept if not (here / name / "pyvenv.cfg").exists())
        for path in (here / name for name in sorted(names)):
            # A link out of the folder could copy any other file into the output.
            wanted = path.is_file() and path.resolve().is_relative_to(inside)
            if wanted and not is_excluded(path, folder, exclude):
                yield path


def is_excluded(path: Path, folder: Path, exclude: Sequence[str]) -> bool:
    """Whether a pattern matches the last parts of the path, such as `drafts` or `old/*.md`."""
    patterns = [pattern.rstrip("/") for pattern in (*_NOT_SOURCES, *exclude)]
    whole = Path(os.path.abspath(path))
    return path != folder and any(pattern and whole.match(pattern) for pattern in patterns)


def existing_macros(files: Iterable[str | os.PathLike[str]]) -> list[Path]:
    paths = list(map(Path, files))
    for path in paths:
        if not os.path.isfile(path):
            raise InputError(f"{path}: no such file of macros")
    return paths


def is_document(path: Path) -> bool:
    """Whether a file that was found in a folder is to be checked. Our own reports are not."""
    return path.suffix.lower() in DOCUMENT_SUFFIXES and not is_report(path)


def makes_claims(path: Path) -> bool:
    """Whether a Python file looks like a file of claims, without running it."""
    try:
        source = path.read_bytes()
    except OSError:
        return False
    is_test = (
        path.stem.startswith("test_") or path.stem.endswith("_test") or path.stem == "conftest"
    )
    imports = (b"from derive", b"import derive")
    return not is_test and b"Claim(" in source and any(words in source for words in imports)
