"""Go through a document in order, collecting its notation, its hypotheses and its steps."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from . import comments, inline, limits, prose, roles
from .chains import Chain, Side, chains_of, ranges_in
from .errors import Unreadable
from .facts import Fact, relations_in
from .links import Document, Link, Role
from .meaning.attempts import Doubt
from .meaning.letters import PI, has_letter
from .meaning.notation import Declaration, Notation, Rule
from .meaning.scope import Range, Setting
from .naming import Known, Naming
from .prose import Cue, Sentence
from .sources import contents_of
from .sources.macros import Macros
from .sources.passages import Comment, Display, Mark, Passage, Prose
from .sources.tokens import DIRECTIVE, Token, joined
from .surroundings import REFERENCE, Context, Surroundings
from .syntax.tree import Node, Relation

_LABEL = re.compile(r"\\label\s*\{([^{}]*)\}")
_BLOCK_CUES = {"definition": Cue.DEFINES, "assumption": Cue.ASSUMES}
_LOOK_AHEAD = 6  # Passages after a display among which its sentence may go on.


def read_document(
    source: Path | str, macros: Sequence[Path] = (), lines: tuple[int, int] | None = None
) -> Document:
    """The steps of a file, or of a string of LaTeX. `lines` selects some of the file's own."""
    known = Macros()
    contents = contents_of(source, macros, known)
    outline = _Outline(known)
    outline.read(contents.passages[: contents.first])
    first, outline.notes = len(outline.links), []
    outline.read(contents.passages[contents.first :])
    steps = outline.links[first:]
    if lines is not None:
        steps = [s for s in steps if s.file == str(source) and lines[0] <= s.line <= lines[1]]
    notes, files = (*contents.warnings, *outline.notes), dict.fromkeys(contents.files)
    return Document(tuple(steps), tuple(outline.links), outline.origins, notes, tuple(files))


class _Outline:
    def __init__(self, macros: Macros) -> None:
        self.macros, self.notation, self.surroundings = macros, Notation(), Surroundings()
        self.links: list[Link] = []
        self.origins: dict[Rule, Link] = {}
        self.notes: list[str] = []
        self.position = self.chains = 0
        self.ranges: tuple[Range, ...] = ()
        self.last: Chain | None = None
        self.off = False
        # What the text has said since the last display, about the next one:
        self.lead, self.cue = "", Cue.NONE
        self.referred: list[str] = []
        self.any_policy = self.skip = False

    def read(self, passages: Sequence[Passage]) -> None:
        explained = False  # Whether the next sentence was read with the display before it.
        for at, passage in enumerate(passages):
            if isinstance(passage, Prose):
                self._prose(prose.sentences(passage), explained)
                explained = False
            elif isinstance(passage, Display):
                after = _next_sentence(passages[at + 1 : at + _LOOK_AHEAD])
                explained = after is not None and prose.says("explains", after.text)
                self._display(passage.tokens, after, explained)
            elif isinstance(passage, Comment):
                self._comment(passage)
            elif passage.kind == "ref":
                self.referred += passage.name.split(",")
            elif passage.kind == "label":
                self.surroundings.label(passage.name)
            else:
                self.surroundings.enter(passage)
                self.lead, self.cue = "", Cue.NONE

    def _place(self, nodes: tuple[Node, ...]) -> Setting:
        section, ranges = self.surroundings.section, ranges_in(nodes)
        section.discounted |= any(has_letter(node, r"\gamma") for node in nodes)
        self.position, self.ranges = self.position + 1, ranges[-1:] or self.ranges
        return Setting(self.notation, self.position, section.number, nodes, ranges or self.ranges)

    def _comment(self, comment: Comment) -> None:
        try:
            wish = comments.understood(comment.text, self.macros)
        except Unreadable as error:
            place = f"{comment.place.source.file or 'line'}:{comment.place.line}"
            self.notes.append(f"{place}: the rlproof comment was ignored: {error.reason}")
            return
        if isinstance(wish, comments.Let):
            naming = Naming.of(wish.left, wish.body, self._place((wish.left, wish.body)))
            assert naming is not None
            self.notation.define(replace(naming.rule, stated=True))
        elif isinstance(wish, comments.Assume):
            self.surroundings.stated += [Fact(r, True, stated=True) for r in wish.relations]
        elif isinstance(wish, comments.Is):
            self.notation.declare(Declaration(wish.symbol, wish.meaning, self._place(()).position))
        elif wish == "forget":
            self.surroundings.stated = []
        elif wish == "skip":
            self.skip = True
        else:
            self.off = wish == "off"

    def _prose(self, sentences: list[Sentence], explained: bool) -> None:
        for at, sentence in enumerate(sentences):
            if at and sentence.paragraph > sentences[at - 1].paragraph:
                self.surroundings.fade()
            self.any_policy |= prose.says("any_policy", sentence.text)
            if at or not explained:
                self.surroundings.say(inline.read(sentence, self.surroundings, self._place))
        if sentences:
            self.lead, self.cue = sentences[-1].text, inline.lead_cue(sentences[-1])

    def _display(self, tokens: list[Token], after: Sentence | None, explained: bool) -> None:
        surroundings, text = self.surroundings, joined(tokens)
        skipped, skips = self.skip or self.off, self._skips(tokens)
        chains, cue = chains_of([t for t in tokens if t.text[0] != "%"]), self._cue(after)
        own = surroundings.referred([*self.referred, *REFERENCE.findall(text)])
        own.extend(Context.of(" ".join(chain.before + chain.after for chain in chains)))
        if after is not None:
            own.extend(
                inline.read(after, surroundings, self._place)
                if explained
                else Context.of(after.text)
            )
        links, premises = self._chains(chains, cue, own)
        for link in links if skipped else _skipped(links, skips):
            link.role = Role.SKIPPED
        self.links += links
        surroundings.keep(premises, premises.facts if cue == Cue.ASSUMES else ())
        surroundings.labelled |= dict.fromkeys(_LABEL.findall(text), premises)
        surroundings.fade()
        surroundings.say(premises)
        self.lead, self.cue = "", cue if cue in (Cue.DEFINES, Cue.WANTS) else Cue.NONE
        self.referred, self.any_policy, self.skip = [], False, False

    def _cue(self, after: Sentence | None) -> Cue:
        """The role that the text around a display gives it."""
        if self.surroundings.block in _BLOCK_CUES and self.cue != Cue.DERIVES:
            return _BLOCK_CUES[self.surroundings.block]
        concludes = after is not None and prose.says("concludes", after.text)
        return Cue.CONDITIONS if concludes and prose.says("supposes", self.lead) else self.cue

    def _skips(self, tokens: Iterable[Token]) -> list[Token]:
        """Follow the comments inside a display, and give those that skip a step."""
        skips = []
        for token in tokens:
            if token.text[0] == "%" and (match := DIRECTIVE.match(token.text.lstrip("%"))):
                self.skip = False
                self._comment(Comment(match[1].strip(), token))
                skips += [token] if self.skip else []
        return skips

    def _chains(self, chains: list[Chain], cue: Cue, own: Context) -> tuple[list[Link], Context]:
        """The links of a display, and the premises that it states for the text after it.

        An aside such as "where ε = …" is read first, since the other chains need it.
        """
        made: dict[int, list[Link]] = {}
        premises = Context()
        for at, chain in sorted(enumerate(chains), key=lambda pair: not pair[1].aside):
            implies = any(r"\implies" in following.before for following in chains[at + 1 : at + 2])
            mine = prose.last_cue(chain.before)[0] or (Cue.WANTS if implies else cue)
            made[at], defines = self._chain(chain, Cue.NAMES if chain.aside else mine, own)
            if not defines and (chain.aside or implies or mine in roles.PREMISES):
                stated = [Fact(relation, True) for relation in relations_in(chain.relation)]
                own.facts += stated
                premises.facts += [] if chain.aside or implies else stated
        steps = (at for at, chain in enumerate(chains) if not (chain.aside and chain.is_range))
        return [link for at in steps for link in made[at]], premises

    def _chain(self, chain: Chain, cue: Cue, own: Context) -> tuple[list[Link], bool]:
        """A chain's links, and whether it defines something."""
        if chain.continued and self.last is not None:
            chain.earlier = [*self.last.earlier, *self.last.sides[:-1]][-limits.LEMMAS :]
            chain.sides[0] = self.last.sides[-1]
        elif not chain.aside:
            self.chains += 1
        if not chain.aside and (chain.signs or not chain.before):
            self.last = chain
        setting, links, defines = self._place(chain.nodes), [], False
        for at, sign in enumerate(chain.signs):
            self.position += 1
            here = replace(setting, position=self.position)
            links.append(link := self._link(chain.sides[at], sign, chain.sides[at + 1], here, own))
            rule = (
                roles.later(link, cue) if at or chain.continued else self._first(link, chain, cue)
            )
            if rule is not None:
                self.notation.define(rule)
                self.origins[rule], defines = link, True
        return links, defines

    def _first(self, link: Link, chain: Chain, cue: Cue) -> Rule | None:
        if (naming := roles.first(link, chain, cue)) is None:
            return None
        if naming.is_equation and link.role != Role.CLAIM and naming.rule.body is not None:
            equation = Relation((naming.rule.left, naming.rule.body), ("=",))
            self.surroundings.section.said.facts.append(Fact(equation, naming.known == Known.NEW))
        return roles.rule_of(naming, link)

    def _link(self, left: Side, sign: Token, right: Side, setting: Setting, own: Context) -> Link:
        source, section = f"{left.text} {sign.text} {right.text}".strip(), self.surroundings.section
        place = sign.source.file, sign.line, sign.source.cell
        link = Link(*place, source, left.tree, sign.text, right.tree, setting, self.chains)
        link.facts, link.caveats = self.surroundings.around(own)
        link.any_policy = self.any_policy or self.notation.is_arbitrary(PI, setting)
        written = any(has_letter(node, r"\gamma") for node in setting.chain)
        link.discounted = written or (section.discounted and not section.undiscounted)
        if left.guessed or right.guessed:
            link.doubts.append(Doubt("a side goes on after a break with no sign, as a product"))
        return link


def _next_sentence(passages: Sequence[Passage]) -> Sentence | None:
    for passage in passages:
        if isinstance(passage, Prose):
            return next(iter(prose.sentences(passage)), None)
        within = isinstance(passage, Mark) and passage.kind in ("label", "ref")
        if not within and not isinstance(passage, Comment):
            break
    return None


def _skipped(links: list[Link], comments: list[Token]) -> list[Link]:
    """A comment skips the steps on its own line, or else the step that it stands in or before."""
    found = []
    for comment in comments:
        text = comment.source.text
        alone = not text[text.rfind("\n", 0, comment.start) + 1 : comment.start].strip()
        before = [link for link in links if link.line <= comment.line]
        later = links[len(before) :]
        same = [link for link in before if link.line == comment.line]
        found += same or (later[:1] if alone and later else before[-1:]) or links
    return found
