"""Options that several commands share. One left out is None, and takes its setting."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer


def complete_id(incomplete: str) -> list[str]:
    from derive.rules import ALGORITHMS
    from rlproof.catalogue import ITEMS

    return [name for name in (*ITEMS, *ALGORITHMS) if name.startswith(incomplete)]


def complete_target(incomplete: str) -> list[str]:
    from glob import escape, glob

    from rlproof.catalogue import GROUPS, ITEMS
    from rlproof.sources import DOCUMENT_SUFFIXES

    paths = sorted(glob(escape(incomplete) + "*"))
    files = [path for path in paths if path.lower().endswith((*DOCUMENT_SUFFIXES, ".py"))]
    folders = [f"{path}/" for path in paths if Path(path).is_dir()]
    return [*(name for name in (*GROUPS, *ITEMS) if name.startswith(incomplete)), *files, *folders]


Targets = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[TARGET]...",
        help="An id, `core`, `notes`, a Python file of claims, a document (.tex, .md, .qmd, .rst, "
        ".ipynb) or a folder of documents. FILE:FIRST-LAST selects lines. With none, the whole "
        "library.",
        show_default=False,
        autocompletion=complete_target,
    ),
]
Seed = Annotated[
    int | None, typer.Option(min=0, metavar="N", help="Seeds the random cases.  [default: 0]")
]
Jobs = Annotated[
    int | None,
    typer.Option(
        "--jobs",
        "-j",
        metavar="N",
        help="Processes to use; -1 is one for each core. By default, one for a small check.",
    ),
]
Macros = Annotated[
    list[Path] | None,
    typer.Option(metavar="FILE", help="A file of TeX macros that the documents use. May repeat."),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")]
