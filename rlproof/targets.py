"""Work out what each target names: library ids, a Python file, documents or a claim."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from derive.claim import Claim
from rlproof import catalogue
from rlproof.claim_files import Stated, links, read_claims
from rlproof.errors import InputError, nearest
from rlproof.sources import DOCUMENT_SUFFIXES, is_document, makes_claims, sources

_LINES = re.compile(r"(?P<file>.+):(?P<first>\d+)(?:-(?P<last>\d+))?")
_MATHEMATICS = re.compile(r"[\\$=<>≤≥\n]")


@dataclass(frozen=True)
class DocumentTarget:
    source: Path | str  # A string is LaTeX.
    lines: tuple[int, int] | None = None
    in_folder: bool = False  # Then it was not asked for by name, and cannot stop the others.


Target = str | Stated | DocumentTarget  # A string is an id.


@dataclass
class Selection:
    """Everything to check, in order, and what was left out."""

    exclude: Sequence[str] = ()
    targets: list[Target] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    inputs: list[Path] = field(default_factory=list)
    _claims: dict[Path, list[Stated]] = field(default_factory=dict)  # A file is run once.

    def add(self, target: Any) -> None:
        if isinstance(target, str):
            self._add_word(target)
        elif isinstance(target, os.PathLike):
            self._add_path(Path(target))
        elif isinstance(target, list | tuple):
            for part in target:
                self.add(part)
        else:
            self.targets += links(target if isinstance(target, Claim) else Claim(target))

    def _add_word(self, word: str) -> None:
        selected = _LINES.fullmatch(word)
        if ids := catalogue.ids_of(word):
            self.targets += ids
            if os.path.exists(word):
                self.notes.append(f"{word} means the library here; write ./{word} for your own")
        elif os.path.exists(word):
            self._add_path(Path(word))
        elif selected and os.path.exists(selected["file"]):
            first, last = int(selected["first"]), int(selected["last"] or selected["first"])
            if not 1 <= first <= last or os.path.isdir(selected["file"]):
                raise InputError(f"{word}: select lines as FILE:FIRST-LAST, with 1 ≤ FIRST ≤ LAST")
            self._add_path(Path(selected["file"]), (first, last))
        elif _MATHEMATICS.search(word) and not word.lower().endswith((*DOCUMENT_SUFFIXES, ".py")):
            self.targets.append(DocumentTarget(word))
        elif "." in word or os.sep in word:
            raise _missing(Path(selected["file"] if selected else word))
        else:
            raise catalogue.unknown(word, catalogue.GROUPS)

    def _add_path(self, path: Path, lines: tuple[int, int] | None = None) -> None:
        if not os.path.exists(path):
            raise _missing(path)
        if path.is_dir():
            self._add_folder(path)
        elif path.suffix.lower() == ".py":
            self._add_claims(path, lines or (0, sys.maxsize))
        else:
            self.targets.append(DocumentTarget(path, lines))

    def _add_claims(self, path: Path, lines: tuple[int, int]) -> None:
        if (file := path.resolve()) not in self._claims:
            self._claims[file], neighbours = read_claims(path)
            self.inputs += [path, *neighbours]
        if not self._claims[file]:
            self.notes.append(f"{path} makes no claim: wrap each statement in Claim(...)")
        self.targets += [c for c in self._claims[file] if lines[0] <= (c.line or 0) <= lines[1]]

    def _add_folder(self, folder: Path) -> None:
        """A folder may be a stranger's, so its Python files are named but never run."""
        files = list(sources(folder, self.exclude))
        documents = [file for file in files if is_document(file)]
        self.targets += [DocumentTarget(file, in_folder=True) for file in documents]
        if not documents:
            self.notes.append(f"{folder} holds no document ({', '.join(DOCUMENT_SUFFIXES)})")
        for file in files:
            if file.suffix.lower() == ".py" and makes_claims(file):
                self.notes.append(f"{file} was not run: name a Python file to check its claims")


def _missing(path: Path) -> InputError:
    listable = os.path.isdir(path.parent) and os.access(path.parent, os.R_OK)
    beside = os.listdir(path.parent) if listable else []
    return InputError(f"{path}: no such file or folder{nearest(path.name, sorted(beside), 1)}")


def path_of(word: str) -> Path | None:
    """The file or folder that a target on the command line names, if it exists."""
    selected = _LINES.fullmatch(word)
    names = [] if catalogue.ids_of(word) else [word, *([selected["file"]] if selected else [])]
    return next((Path(name) for name in names if os.path.exists(name)), None)
