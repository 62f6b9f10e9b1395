"""A document as the reader sees it: one `Link` for each relation sign of a display."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum, auto
from pathlib import Path

from .errors import Unreadable
from .facts import Fact
from .meaning.attempts import Doubt
from .meaning.notation import Rule
from .meaning.scope import Setting
from .prose import Caveat
from .syntax.tree import Node


class Role(Enum):
    CLAIM = auto()
    DEFINITION = auto()
    PREMISE = auto()  # A claim if it holds, and otherwise a definition or a condition.
    SKIPPED = auto()


@dataclass(eq=False)
class Link:
    """Two adjacent sides of a chain, and all that the text around them says."""

    file: str | None
    line: int
    cell: int | None
    source: str
    left: Node | Unreadable
    sign: str
    right: Node | Unreadable
    setting: Setting
    chain: int
    role: Role = Role.CLAIM
    why: str = ""  # What it is, if it is no claim.
    doubts: list[Doubt] = field(default_factory=list)
    facts: tuple[Fact, ...] = ()
    caveats: tuple[Caveat, ...] = ()
    any_policy: bool = False  # Whether the text nearby says that the policies may be any.
    discounted: bool = True  # Whether the text nearby shows that returns are discounted.


@dataclass(frozen=True)
class Document:
    """`steps` are the links to check. `links` has the others too, which they may rest on."""

    steps: tuple[Link, ...]
    links: tuple[Link, ...]
    origins: dict[Rule, Link]  # The displayed equations that may be definitions.
    notes: tuple[str, ...]
    files: tuple[Path, ...]
