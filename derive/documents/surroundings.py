"""How far a hypothesis reaches: a paragraph, a theorem and its proof, a section, or the rest."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from . import limits, prose
from .facts import Fact, cited, is_number
from .prose import Caveat
from .sources.passages import Mark

REFERENCE = re.compile(r"\\(?:eq|c|C|auto)?ref\s*\{([^{}]*)\}")
_LOST = Caveat("the theorem that is being proved was not found", "", frozenset(["anything"]), True)
_RECENT = 4 * limits.HYPOTHESES  # Of each stretch, so that the work for one step is bounded.
_LINGERING = 4  # Displays after which the words before them are no longer near.


@dataclass
class Context:
    """What some stretch of a document says."""

    facts: list[Fact] = field(default_factory=list)
    caveats: dict[Caveat, None] = field(default_factory=dict)

    @classmethod
    def of(cls, words: str) -> Context:
        return cls(caveats=dict.fromkeys(prose.caveats(words)))

    def extend(self, other: Context) -> None:
        self.facts += other.facts
        self.caveats |= other.caveats

    def far(self) -> dict[Caveat, None]:
        """The caveats that last for a whole section."""
        return {caveat: None for caveat in self.caveats if not caveat.near}


@dataclass
class Section:
    """`said` outlives its paragraph. `proves` is the theorem that the section's title names."""

    number: int = 0
    said: Context = field(default_factory=Context)
    proves: Context | None = None
    discounted: bool = False
    undiscounted: bool = False


@dataclass
class Surroundings:
    """All that bears on the place which the reader has reached."""

    standing: Context = field(default_factory=Context)
    section: Section = field(default_factory=Section)
    blocks: list[tuple[str, Context]] = field(
        default_factory=list
    )  # Theorems, proofs and the like.
    near: Context = field(default_factory=Context)
    stated: list[Fact] = field(default_factory=list)  # By comment.
    labelled: dict[str, Context] = field(default_factory=dict)
    theorem: Context = field(default_factory=Context)  # The last one.
    _ages: dict[Caveat, int] = field(default_factory=dict)

    @property
    def block(self) -> str:
        return self.blocks[-1][0] if self.blocks else ""

    def around(self, own: Context) -> tuple[tuple[Fact, ...], tuple[Caveat, ...]]:
        """What a step may rest on, the nearest last. `own` is what its display says."""
        parts = [self.standing, self.section.proves or Context(), self.section.said]
        parts += [*(block for _, block in self.blocks), self.near, own, Context(self.stated)]
        facts = dict.fromkeys(fact for part in parts for fact in part.facts[-_RECENT:])
        return tuple(facts), tuple(dict.fromkeys(c for part in parts for c in part.caveats))

    def referred(self, labels: Iterable[str]) -> Context:
        found = Context()
        for label in labels:
            found.extend(self.labelled.get(label.strip(), Context()))
        return found

    def label(self, name: str) -> None:
        if self.blocks:
            self.labelled.setdefault(name, self.blocks[-1][1])

    def enter(self, mark: Mark) -> None:
        """Start a section or a block, or end a block."""
        title, self.near = Context.of(mark.name), Context()
        if mark.kind == "section":
            said, proves = Context(caveats=title.far()), None
            if prose.says("proof", mark.name):
                proves = self._proved(mark.name, self.section.said)
                said.caveats |= self.section.said.far()
            self.section, self.blocks = Section(self.section.number + 1, said, proves), []
        elif mark.kind == "end":
            kind, context = self.blocks.pop() if self.blocks else ("", Context())
            self.theorem = context if kind == "theorem" else self.theorem
            if kind == "assumption":
                self.standing.extend(context)
        else:
            own = REFERENCE.search(mark.name) or self.section.proves is None
            if mark.kind == "proof" and own:
                title.extend(self._proved(mark.name, Context()))
            self.blocks.append((mark.kind, title))

    def _proved(self, title: str, before: Context) -> Context:
        """The theorem that a proof with this title belongs to."""
        if names := REFERENCE.findall(title):
            return self.labelled.get(names[0]) or Context(caveats={_LOST: None})
        found = Context([*self.theorem.facts, *before.facts], self.theorem.caveats | before.caveats)
        if prose.says("numbered", title):  # Which theorem has that number is not known.
            return Context(cited(found.facts), found.caveats | {_LOST: None})
        return found

    def keep(self, found: Context, lasting: Sequence[Fact] = (), everywhere: bool = False) -> None:
        """Record what a sentence or a displayed premise says, for as far as it reaches."""
        general = [fact for fact in found.facts if not fact.is_case and fact not in lasting]
        passing = [f for f in general if f.assumed or is_number(f.relation.sides[-1])]
        self.section.said.extend(Context([*cited(passing), *lasting], found.far()))
        bounds = (fact for fact in found.facts if fact.on_rewards)
        self.standing.facts += [Fact(fact.relation, not fact.conditional) for fact in bounds]
        if everywhere:
            self.standing.extend(Context(cited(lasting), found.caveats))
        if self.block == "assumption":
            self.blocks[-1][1].extend(
                Context([Fact(f.relation, True) for f in found.facts], found.caveats)
            )
        elif self.block not in ("", "proof"):
            self.blocks[-1][1].extend(found)

    def fade(self) -> None:
        """After a paragraph or a display, what it said may bear on a step, but proves none."""
        self._ages = {caveat: self._ages.get(caveat, 0) + 1 for caveat in self.near.caveats}
        caveats = {caveat: None for caveat, age in self._ages.items() if age < _LINGERING}
        self.near = Context(cited(self.near.facts[-limits.HYPOTHESES :]), caveats)

    def say(self, found: Context) -> None:
        self.near.extend(found)
        self._ages |= dict.fromkeys(found.caveats, 0)
