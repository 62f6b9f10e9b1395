"""Files: decoding them, finding a chapter's root, and deciding what `\\input` may read."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from charset_normalizer import from_bytes

from .. import limits
from ..errors import DocumentError
from .tokens import Source

SUFFIXES = (".tex", ".md", ".markdown", ".qmd", ".rmd", ".rst", ".ipynb")
TEX_SUFFIXES = (".tex", ".sty", ".cls", ".ltx", ".def")
_INPUT = re.compile(r"\\(?:input|include|subfile|(?:sub)?import\s*\{([^{}]*)\})\s*\{([^{}]+)\}")
_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]


def load(path: Path) -> Source:
    """A file's text, whatever its encoding and line endings."""
    try:
        if path.exists() and not path.is_file():
            raise DocumentError(f"{path} is not a regular file")
        if path.stat().st_size > limits.FILE_BYTES:
            raise DocumentError(f"{path} is larger than the limit of {limits.FILE_BYTES:,} bytes")
        data = path.read_bytes()
    except OSError as error:
        raise DocumentError(f"cannot read {path}: {error.strerror}") from error
    if data.startswith(b"%PDF") or path.suffix.lower() == ".pdf":
        raise DocumentError(f"{path} is a PDF: give its source, such as the .tex file, instead")
    decoded = from_bytes(data, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if decoded is None or "\0" in str(decoded):
        raise DocumentError(f"{path} is not a text file")
    return Source(str(path), plain_lines(str(decoded)))


def plain_lines(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _uncommented(path: Path) -> str:
    try:
        return re.sub(r"(?<!\\)%.*", "", load(path).text)
    except DocumentError:
        return ""


def _is_root(text: str) -> bool:
    return bool(re.search(r"\\documentclass(?!.*\{subfiles\})", text))


@dataclass(frozen=True)
class Project:
    """A root file, and the folder outside which nothing is read."""

    root: Path
    folder: Path

    @classmethod
    def around(cls, root: Path) -> Project:
        """The project is the root's repository, or else the root's own folder."""
        folder = root.resolve().parent
        above = [folder, *folder.parents][: limits.ROOT_LEVELS + 1]
        return cls(root, next((f for f in above if (f / ".git").exists()), folder))

    def find(self, name: str, beside: Path, suffix: str) -> Path | str:
        """The file that a name in `beside` stands for, or the reason why it is not read.

        Style files often sit next to the project's folder. They give macros and never text, so
        they may come from one level further up.
        """
        limit = self.folder if suffix == ".tex" else self.folder.parent
        for folder in (self.root.parent, beside.parent):
            for candidate in (folder / (name + suffix), folder / name):
                if (path := _any_case(Path(os.path.normpath(candidate)))) is None:
                    continue
                real = path.resolve()
                if real.suffix.lower() not in TEX_SUFFIXES:
                    return "is not a TeX source"
                return path if real.is_relative_to(limit) else "is outside the document's project"
        return "was not found"

    def inputs(self) -> set[Path]:
        """Every file that the root reads through `\\input` and the like."""
        found: set[Path] = set()
        pending = [self.root]
        while pending and len(found) < limits.INPUT_FILES:
            file = pending.pop()
            for folder, name in _INPUT.findall(_uncommented(file)):
                path = self.find(os.path.join(folder, name.strip()), file, ".tex")
                if isinstance(path, Path) and path.resolve() not in found:
                    found.add(path.resolve())
                    pending.append(path)
        return found


def _any_case(path: Path) -> Path | None:
    """The file, also if only the case of its name differs, as it may on Windows."""
    try:
        if path.is_file():
            return path
        same = (p for p in sorted(path.parent.iterdir()) if p.name.lower() == path.name.lower())
        return next((p for p in same if p.is_file()), None)
    except (OSError, ValueError):
        return None


def project_of(path: Path, text: str) -> Project:
    """The project of a TeX file: its own if it has a preamble, or that of the root that has it."""
    if not _is_root(re.sub(r"(?<!\\)%.*", "", text)):
        for candidate in _possible_roots(path, text):
            project = Project.around(candidate)
            if _is_root(_uncommented(candidate)) and path.resolve() in project.inputs():
                return project
    return Project.around(path)


def _possible_roots(path: Path, text: str) -> Iterator[Path]:
    folder = path.resolve().parent
    named = re.search(r"%\s*!\s*TEX\s+root\s*=\s*(.+\.tex)", text[:2000], re.IGNORECASE)
    if named and (root := _any_case(folder / named[1].strip())):
        yield root.resolve()
    for above in [folder, *folder.parents][: limits.ROOT_LEVELS + 1]:
        yield from sorted(above.glob("*.[tT][eE][xX]"))
        if (above / ".git").exists():
            return


def documents_in(folder: Path) -> list[Path]:
    """The documents under a folder, without hidden ones and those that another one inputs."""
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    included: set[Path] = set()
    tex = [path for path in found if path.suffix.lower() == ".tex"]
    for path in sorted(tex, key=lambda path: not _is_root(_uncommented(path))):
        if path.resolve() not in included:
            included |= Project.around(path).inputs() - {path.resolve()}
    return [path for path in found if path.resolve() not in included]
