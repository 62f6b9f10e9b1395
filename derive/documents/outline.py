"""Go through a document in order, collecting its notation, its hypotheses and its steps."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from . import comments, facts, limits, prose
from .chains import Chain, Side, chains_of, ranges_in
from .errors import Unreadable
from .facts import Context, Fact
from .links import Document, Link, Role
from .meaning.attempts import Doubt
from .meaning.letters import PI, among, has_letter, letter_kinds, word
from .meaning.notation import ARBITRARY, USUAL, Declaration, Notation, Rule
from .meaning.scope import Range, Setting
from .naming import Known, Naming
from .prose import Cue, Sentence
from .sources import contents_of
from .sources.macros import Macros
from .sources.passages import Comment, Display, Mark, Passage, Prose
from .sources.tokens import DIRECTIVE, Token, joined
from .syntax.clean import DEFINES
from .syntax.tree import Node, Relation, Symbol, factors, items

_REFERENCE = re.compile(r"\\(?:eq|c|C|auto)?ref\s*\{([^{}]*)\}")
_LABEL = re.compile(r"\\label\s*\{([^{}]*)\}")
_LOST = prose.Caveat(
    "the theorem that is being proved was not found", "", frozenset(["anything"]), True
)
_SUPPOSING = (Cue.ASSUMES, Cue.CONDITIONS, Cue.NAMES)
_NAMING_SIGNS = (DEFINES, "=:", r"\equiv")
_UNDISCOUNTED = re.compile(
    r"undiscounted|(no|without|ignor\w+|omit\w*) (the )?discount", re.IGNORECASE
)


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


@dataclass
class _Section:
    """`said` outlives its paragraph. `proves` is the theorem that the section's title names."""

    number: int = 0
    said: Context = field(default_factory=Context)
    proves: Context | None = None
    discounted: bool = False
    undiscounted: bool = False
    any_policy: int = -1  # The last chain before which the text spoke of any policy.


class _Outline:
    def __init__(self, macros: Macros) -> None:
        self.macros, self.notation = macros, Notation()
        self.links: list[Link] = []
        self.origins: dict[Rule, Link] = {}
        self.notes: list[str] = []
        self.position = self.chains = 0
        self.section, self.standing, self.near = _Section(), Context(), Context()
        self.stated: list[Fact] = []  # By comment.
        self.blocks: list[tuple[str, Context]] = []
        self.labelled: dict[str, Context] = {}
        self.theorem: Context | None = None
        self.lead = ""  # The words that lead to the next display.
        self.lead_cue = Cue.NONE
        self.referred: list[str] = []
        self.ranges: tuple[Range, ...] = ()
        self.last: Chain | None = None
        self.skip = self.off = False

    def read(self, passages: Sequence[Passage]) -> None:
        explained = 0  # Sentences that were read ahead, with the display before them.
        for at, passage in enumerate(passages):
            if isinstance(passage, Prose):
                self._prose(prose.sentences(passage), explained)
                explained = 0
            elif isinstance(passage, Display):
                ahead = (p for p in passages[at + 1 : at + 6] if not _is_inside_a_sentence(p))
                following = next(ahead, None)
                after = prose.sentences(following) if isinstance(following, Prose) else []
                explained = self._display(passage.tokens, after)
            elif isinstance(passage, Comment):
                self._comment(passage)
            else:
                self._mark(passage)

    def _setting(self, nodes: tuple[Node, ...]) -> Setting:
        self.position += 1
        self.section.discounted |= any(has_letter(node, r"\gamma") for node in nodes)
        ranges = ranges_in(nodes)
        self.ranges = ranges[-1:] or self.ranges
        return Setting(
            self.notation, self.position, self.section.number, nodes, ranges or self.ranges
        )

    def _mark(self, mark: Mark) -> None:
        if mark.kind == "ref":
            self.referred += mark.name.split(",")
        elif mark.kind == "label":
            if self.blocks:
                self.labelled.setdefault(mark.name, self.blocks[-1][1])
        elif mark.kind == "section":
            proves = (
                self._proved(mark.name, self.section.said)
                if prose.says("proof", mark.name)
                else None
            )
            said = Context(caveats=dict.fromkeys(c for c in prose.caveats(mark.name) if not c.near))
            said.caveats |= {c: None for c in self.section.said.caveats if not c.near and proves}
            self.section = _Section(self.section.number + 1, said, proves)
            self.blocks, self.near, self.lead, self.lead_cue = [], Context(), "", Cue.NONE
        elif mark.kind == "end":
            kind, context = self.blocks.pop() if self.blocks else ("", Context())
            self.theorem = context if kind == "theorem" else self.theorem
            if kind == "assumption":
                self.standing.extend(context)
            self.near, self.lead, self.lead_cue = Context(), "", Cue.NONE
        else:
            context = Context(caveats=dict.fromkeys(prose.caveats(mark.name)))
            if mark.kind == "proof":
                named = _REFERENCE.search(mark.name) or self.section.proves is None
                context.extend(self._proved(mark.name, None) if named else Context())
            self.blocks.append((mark.kind, context))
            self.near, self.lead, self.lead_cue = Context(), "", Cue.NONE

    def _proved(self, title: str, otherwise: Context | None) -> Context:
        """The theorem that a proof with this title belongs to."""
        if names := _REFERENCE.findall(title):
            return self.labelled.get(names[0]) or Context(caveats={_LOST: None})
        found = Context()
        for part in (self.theorem, otherwise):
            found.extend(part or Context())
        if prose.says("numbered", title):  # Which theorem has that number is not known.
            return Context(facts.cited(found.facts), found.caveats | {_LOST: None})
        return found

    def _comment(self, comment: Comment) -> None:
        try:
            wish = comments.understood(comment.text, self.macros)
        except Unreadable as error:
            place = f"{comment.place.source.file or 'line'}:{comment.place.line}"
            self.notes.append(f"{place}: the rlproof comment was ignored: {error.reason}")
            return
        if isinstance(wish, comments.Let):
            naming = Naming.of(wish.left, wish.body, self._setting((wish.left, wish.body)))
            assert naming is not None
            self.notation.define(replace(naming.rule, stated=True))
        elif isinstance(wish, comments.Assume):
            self.stated += [Fact(relation, True, True) for relation in wish.relations]
        elif isinstance(wish, comments.Is):
            self.position += 1
            self.notation.declare(Declaration(wish.symbol, wish.meaning, self.position))
        elif wish == "forget":
            self.stated = []
        elif wish == "skip":
            self.skip = True
        else:
            self.off = wish == "off"

    def _prose(self, sentences: list[Sentence], explained: int) -> None:
        for at, sentence in enumerate(sentences):
            if at and sentence.paragraph > sentences[at - 1].paragraph:
                if sentence.paragraph < sentences[-1].paragraph or at > 1:
                    self.near = (
                        Context()
                        if sentence.paragraph < sentences[-1].paragraph
                        else self._fading()
                    )
            self.lead, self.lead_cue = sentence.text, self._lead_cue(sentence)
            if at >= explained:
                self.near.extend(self._sentence(sentence))

    def _fading(self) -> Context:
        """What the paragraph before the last says may still bear on a step, but proves nothing."""
        return Context(facts.cited(self.near.facts[-limits.HYPOTHESES :]), self.near.caveats)

    def _lead_cue(self, sentence: Sentence) -> Cue:
        """The role that a sentence gives to a display after it."""
        cue, end = prose.last_cue(sentence.text)
        rest = sentence.text[end:]
        if cue in _SUPPOSING or cue == Cue.DEFINES:
            # An inline relation, or a whole clause, has used the cue up.
            related = any(isinstance(facts.parsed(f), Relation) for f in sentence.within(rest))
            joined_on = re.search(r"\b(and|as|by|be)\W*$", rest)
            ended = rest.rstrip().endswith((".", "。")) or (
                cue != Cue.DEFINES and re.search("[,，:]", rest.rstrip(" :"))
            )
            if (related or ended or (cue == Cue.NAMES and len(rest) > 60)) and not joined_on:
                return (
                    Cue.WANTS if cue in (Cue.DEFINES, Cue.CONDITIONS) and not related else Cue.NONE
                )
        return Cue.NONE if cue == Cue.WANTS and rest.rstrip().endswith((".", "。")) else cue

    def _sentence(self, sentence: Sentence) -> Context:
        found = Context(caveats=dict.fromkeys(prose.caveats(sentence.text)))
        self.section.undiscounted |= bool(_UNDISCOUNTED.search(sentence.text))
        if prose.says("any_policy", sentence.text):
            self.section.any_policy = self.chains
        for tokens in sentence.called(USUAL):
            if isinstance(node := facts.parsed(tokens), Symbol):
                self.position += 1
                self.notation.declare(Declaration(node, USUAL, self.position, self.section.number))
        for tokens in sentence.called(ARBITRARY):
            for item in items(node) if (node := facts.parsed(tokens)) is not None else ():
                self._arbitrary(factors(item.sides[0] if isinstance(item, Relation) else item)[0])
        lasting = []
        for tokens, before, _ in sentence.inline():
            self.section.discounted |= any(token.text in (r"\gamma", "γ") for token in tokens)
            if len(tokens) > 2:
                cue = prose.last_cue(before[-200:])[0]
                cue = (
                    Cue.NAMES
                    if re.search(r"\b(for|with)( \w+){0,3} $", before, re.IGNORECASE)
                    and cue != Cue.ASSUMES
                    else cue
                )
                stated = self._inline(tokens, cue)
                found.facts += stated
                lasting += stated if cue == Cue.ASSUMES else []
        worded = [Fact(relation, True) for relation in facts.in_words(sentence)]
        found.facts += worded
        self._keep(found, [*lasting, *worded], prose.says("everywhere", sentence.text))
        return found

    def _keep(self, found: Context, lasting: list[Fact], everywhere: bool) -> None:
        """Record what a sentence or a displayed premise says, for as far as it reaches."""
        starts = [
            f for f in found.facts if not f.assumed and not f.is_case and "=" in f.relation.signs
        ]
        self.section.said.facts += [f for f in starts if facts.is_number(f.relation.sides[-1])]
        passing = facts.cited(
            f for f in found.facts if f.assumed and not f.is_case and f not in lasting
        )
        self.section.said.facts += [*passing, *lasting]
        self.section.said.caveats |= {c: None for c in found.caveats if not c.near}
        self.standing.facts += [Fact(f.relation, True) for f in found.facts if f.on_rewards]
        if everywhere:
            self.standing.extend(Context(facts.cited(lasting), found.caveats))
        if self.blocks:
            kind, block = self.blocks[-1]
            if kind == "assumption":
                block.extend(Context([Fact(f.relation, True) for f in found.facts], found.caveats))
            elif kind != "proof":
                block.extend(Context([f for f in found.facts if f.assumed], found.caveats))

    def _arbitrary(self, symbol: Node) -> None:
        if isinstance(symbol, Symbol) and not symbol.sups:
            free = not letter_kinds(symbol.name) or among(symbol, "functions") or symbol.name == "b"
            if free and not among(symbol, "rewards") and r"\pi" not in word(symbol):
                self.position += 1
                self.notation.declare(
                    Declaration(symbol, ARBITRARY, self.position, self.section.number)
                )

    def _inline(self, tokens: list[Token], cue: Cue) -> list[Fact]:
        """Record an inline definition, or give the hypotheses of an inline formula."""
        found = []
        whole = facts.parsed(tokens)
        bounds = [r for r in facts.relations_in(whole) if "=" not in r.signs]
        found += [Fact(relation, cue in _SUPPOSING) for relation in bounds]
        for chain in chains_of(tokens):
            signs = [sign.text for sign in chain.signs]
            if signs and signs[0] in ("=", *_NAMING_SIGNS) and not chain.continued:
                naming = self._naming(chain, self._setting(chain.nodes))
                conditional = (
                    cue == Cue.CONDITIONS and naming is not None and naming.known != Known.NEW
                )
                if naming is not None and not (naming.is_case or naming.is_equation or conditional):
                    firm = signs[0] != "=" or naming.is_firm(cue)
                    if naming.known != Known.EXPLAINED:
                        self.notation.define(replace(naming.rule, firm=firm))
                else:
                    found += [
                        Fact(r, cue in _SUPPOSING) for r in facts.relations_in(chain.relation)
                    ]
        self.section.undiscounted |= any(word(f.relation) == r"\gamma=1" for f in found)
        return found

    def _naming(self, chain: Chain, setting: Setting) -> Naming | None:
        left, right = chain.sides[:2][:: -1 if chain.signs[0].text == "=:" else 1]
        return None if left.node is None else Naming.of(left.node, right.node, setting)

    def _display(self, tokens: list[Token], after: list[Sentence]) -> int:
        """Add a display's links. Returns how many of the next sentences were read with it."""
        skipped, skips = self.skip or self.off, self._comments_in(tokens)
        self.skip = skipped and not self.off and not tokens
        chains = chains_of([token for token in tokens if token.text[0] != "%"])
        own = Context()
        explains = bool(after) and prose.says("explains", after[0].text)
        if explains:
            own.extend(self._sentence(after[0]))
        elif after:
            own.caveats |= dict.fromkeys(prose.caveats(after[0].text))
        cue = self.lead_cue
        if (
            after
            and prose.says("concludes", after[0].text)
            and re.search(r"\bif\b|如果|若", self.lead, re.IGNORECASE)
        ):
            cue = Cue.CONDITIONS
        if (
            self.blocks
            and self.blocks[-1][0] in ("assumption", "definition")
            and cue != Cue.DERIVES
        ):
            cue = Cue.DEFINES if self.blocks[-1][0] == "definition" else Cue.ASSUMES
        for chain in chains:
            own.caveats |= dict.fromkeys(prose.caveats(chain.before + chain.after))
        for name in (*self.referred, *_REFERENCE.findall(joined(tokens))):
            own.extend(self.labelled.get(name.strip(), Context()))
        made: dict[int, list[Link]] = {}
        premises = Context()
        for at, chain in sorted(enumerate(chains), key=lambda pair: not pair[1].aside):
            implies = at + 1 < len(chains) and r"\implies" in chains[at + 1].before
            mine = (
                Cue.NAMES
                if chain.aside
                else prose.last_cue(chain.before)[0] or (Cue.WANTS if implies else cue)
            )
            made[at] = self._chain(chain, mine, own)
            if made[at] and (chain.aside or implies or mine in (Cue.ASSUMES, Cue.CONDITIONS)):
                stated = [Fact(r, True) for r in facts.relations_in(chain.relation)]
                if self.origins.get(self.notation.latest) is not made[at][0]:
                    own.facts += stated
                    premises.facts += stated if not (chain.aside or implies) else []
        self._keep(premises, premises.facts if cue == Cue.ASSUMES else [], False)
        for label in _LABEL.findall(joined(tokens)):
            self.labelled[label] = premises
        links = [
            link
            for at in sorted(made)
            if not (chains[at].aside and chains[at].is_range)
            for link in made[at]
        ]
        for link in links if skipped else _skipped(links, skips):
            link.role = Role.SKIPPED
        self.links += links
        self.near = Context([*self._fading().facts, *premises.facts], self.near.caveats)
        self.referred, self.lead = [], ""
        self.lead_cue = cue if cue in (Cue.DEFINES, Cue.WANTS) else Cue.NONE
        return int(explains)

    def _comments_in(self, tokens: Iterable[Token]) -> list[Token]:
        """Follow the comments inside a display, and give those that skip a step."""
        skips = []
        for token in tokens:
            if token.text[0] == "%" and (match := DIRECTIVE.match(token.text.lstrip("%"))):
                self.skip = False
                self._comment(Comment(match[1].strip(), token))
                skips += [token] if self.skip else []
        return skips

    def _chain(self, chain: Chain, cue: Cue, own: Context) -> list[Link]:
        if chain.continued and self.last is not None:
            chain.earlier = [*self.last.earlier, *self.last.sides[:-1]][-limits.LEMMAS :]
            chain.sides[0] = self.last.sides[-1]
        elif not chain.aside:
            self.chains += 1
        if not chain.aside and (chain.signs or not chain.before):
            self.last = chain
        around = [self.standing, self.section.proves or Context(), self.section.said]
        around += [*(block for _, block in self.blocks), self.near, own]
        base, links = self._setting(chain.nodes), []
        for at, sign in enumerate(chain.signs):
            self.position += 1
            left, right = chain.sides[at : at + 2]
            link = _link(left, sign, right, replace(base, position=self.position), self.chains)
            recent = (fact for part in around for fact in part.facts[-4 * limits.HYPOTHESES :])
            link.facts = tuple(dict.fromkeys((*recent, *self.stated[-4 * limits.HYPOTHESES :])))
            link.caveats = tuple(dict.fromkeys(c for part in around for c in part.caveats))
            link.any_policy = self.section.any_policy == self.chains - 1 >= 0
            link.any_policy |= self.notation.is_arbitrary(PI, link.setting)
            written = any(has_letter(node, r"\gamma") for node in base.chain)
            link.discounted = written or (self.section.discounted and not self.section.undiscounted)
            if at == 0 and not chain.continued:
                self._first(link, chain, cue)
            elif sign.text in (DEFINES, "=:", r"\gets"):
                self._later(link, left, right)
            elif cue in (Cue.ASSUMES, Cue.CONDITIONS) and sign.text != "=":
                link.role, link.why = Role.PREMISE, "a condition"
            links.append(link)
        return links

    def _later(self, link: Link, left: Side, right: Side) -> None:
        """A sign such as ≐ further along a chain names one of the two sides beside it."""
        link.role, link.why = Role.DEFINITION, "a definition"
        for name, body in ((right, left), (left, right)):
            naming = None if name.node is None else Naming.of(name.node, body.node, link.setting)
            if naming is not None and naming.known == Known.NEW:
                self.notation.define(naming.rule)
                return
        if link.sign != r"\gets":
            link.role, link.sign = Role.CLAIM, "="
            link.doubts.append(Doubt("the sign says that it holds by a definition"))

    def _first(self, link: Link, chain: Chain, cue: Cue) -> None:
        """Only the first link of a chain can be a definition or a condition."""
        naming = self._naming(chain, link.setting) if link.sign in ("=", *_NAMING_SIGNS) else None
        if link.sign == r"\gets":
            link.role, link.why = Role.DEFINITION, "an update rule"
        elif link.sign in (DEFINES, "=:") or (
            naming and naming.known == Known.NEW and not naming.is_equation
        ):
            link.role, link.why = Role.DEFINITION, "a definition"
        elif naming and (naming.is_firm(cue) or link.sign != "="):
            link.role, link.why = Role.PREMISE, "a definition"
        elif cue in (Cue.ASSUMES, Cue.CONDITIONS) or chain.aside:
            link.role, link.why = Role.PREMISE, "a condition"
        elif cue == Cue.NAMES and naming and naming.known != Known.LOOSE and naming.is_relation:
            pass
        elif cue in (Cue.WANTS, Cue.NAMES, Cue.DEFINES) and (
            len(chain.signs) == 1
            or any(map(facts.is_number, chain.nodes[:2]))
            or (naming and naming.known not in (Known.STANDARD, Known.DOCUMENTED))
        ):
            link.doubts.append(
                Doubt("the words before it suggest a condition, an update or an approximation")
            )
        if naming is None or link.sign == r"\gets" or naming.known == Known.EXPLAINED:
            return
        if (naming.is_case and link.sign == "=") or naming.is_equation:
            if link.role != Role.CLAIM and not naming.is_case and chain.relation is not None:
                equation = Relation(chain.relation.sides[:2], ("=",))
                self.section.said.facts.append(Fact(equation, naming.known == Known.NEW))
            elif naming.is_case and link.role == Role.CLAIM:
                link.doubts.append(Doubt("it may state a special case"))
            return
        rule = replace(naming.rule, firm=link.role != Role.CLAIM)
        self.notation.define(rule)
        self.origins[rule] = link
        if not rule.firm and naming.may_redefine(cue, len(chain.signs)):
            link.doubts.append(
                Doubt(f"it may give {rule.left} a new meaning", f"let {rule.left} = …")
            )


def _is_inside_a_sentence(passage: Passage) -> bool:
    return isinstance(passage, Comment) or (
        isinstance(passage, Mark) and passage.kind in ("label", "ref")
    )


def _link(left: Side, sign: Token, right: Side, setting: Setting, chain: int) -> Link:
    source = f"{left.text} {sign.text} {right.text}".strip()
    place = sign.source.file, sign.line, sign.source.cell
    link = Link(*place, source, left.tree, sign.text, right.tree, setting, chain)
    if left.guessed or right.guessed:
        link.doubts.append(
            Doubt("a side goes on after a break with no sign, and was read as a product")
        )
    return link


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
