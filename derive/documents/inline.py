"""Read a sentence: the definitions, declarations and hypotheses among its inline formulas."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from . import prose
from .chains import chains_of
from .facts import Fact, in_words, parsed, relations_in
from .meaning.letters import among, letter_kinds, word
from .meaning.notation import ARBITRARY, USUAL, Declaration
from .meaning.scope import Setting
from .naming import NAMING_SIGNS, Known, Naming
from .prose import Cue, Sentence
from .sources.tokens import Token
from .surroundings import Context, Surroundings
from .syntax.tree import Node, Relation, Symbol, factors, items

Place = Callable[[tuple[Node, ...]], Setting]  # The setting of the next formula.
_SUPPOSING = (Cue.ASSUMES, Cue.CONDITIONS, Cue.NAMES)
_CUE_REACH = 200  # Characters before an inline formula.
_CLAUSE = 60  # Characters after "let" or "where" that make a clause of their own.


def lead_cue(sentence: Sentence) -> Cue:
    """The role that a sentence gives to a display after it."""
    cue, end = prose.last_cue(sentence.text)
    rest = sentence.text[end:].rstrip()
    ended = rest.endswith((".", "。"))
    if cue == Cue.WANTS and ended:
        return Cue.NONE
    if cue not in (*_SUPPOSING, Cue.DEFINES) or prose.says("goes_on", rest):
        return cue
    # An inline relation, or a whole clause, may have used the cue up.
    if any(isinstance(parsed(tokens), Relation) for tokens in sentence.within(rest)):
        return Cue.NONE
    if cue != Cue.DEFINES:
        ended |= bool(re.search("[,，:]", rest.rstrip(":"))) or (
            cue == Cue.NAMES and len(rest) > _CLAUSE
        )
    if not ended:
        return cue
    return Cue.WANTS if cue in (Cue.DEFINES, Cue.CONDITIONS) else Cue.NONE


def read(sentence: Sentence, surroundings: Surroundings, place: Place) -> Context:
    """Record a sentence's notation and whatever in it lasts, and give all that it says."""
    found, section = Context.of(sentence.text), surroundings.section
    for meaning, symbol in _declared(sentence):
        setting = place(())
        setting.notation.declare(Declaration(symbol, meaning, setting.position, setting.section))
    lasting = [Fact(relation, True) for relation in in_words(sentence)]
    found.facts += lasting
    for tokens, before in sentence.inline():
        section.discounted |= any(token.text in (r"\gamma", "γ") for token in tokens)
        if len(tokens) > 2:
            cue = prose.last_cue(before[-_CUE_REACH:])[0]
            cue = Cue.NAMES if cue != Cue.ASSUMES and prose.says("specifies", before) else cue
            stated = [_fact(relation, cue) for relation in _relations(tokens, cue, place)]
            found.facts += stated
            lasting += stated if cue == Cue.ASSUMES else []
    section.undiscounted |= prose.says("undiscounted", sentence.text)
    section.undiscounted |= any(word(fact.relation) == r"\gamma=1" for fact in found.facts)
    surroundings.keep(found, lasting, prose.says("everywhere", sentence.text))
    return found


def _fact(relation: Relation, cue: Cue) -> Fact:
    """A bound on the rewards describes the MDP, whatever the words before it."""
    return Fact(
        relation, cue in _SUPPOSING or Fact(relation, False).on_rewards, cue == Cue.CONDITIONS
    )


def _declared(sentence: Sentence) -> Iterator[tuple[str, Symbol]]:
    for tokens in sentence.called(USUAL):
        if isinstance(node := parsed(tokens), Symbol):
            yield USUAL, node
    for node in filter(None, map(parsed, sentence.called(ARBITRARY))):
        for item in items(node):
            head = factors(item.sides[0] if isinstance(item, Relation) else item)[0]
            if isinstance(head, Symbol) and _may_be_arbitrary(head):
                yield ARBITRARY, head


def _may_be_arbitrary(symbol: Symbol) -> bool:
    free = not letter_kinds(symbol.name) or among(symbol, "functions") or symbol.name == "b"
    return free and not (symbol.sups or among(symbol, "rewards") or r"\pi" in word(symbol))


def _relations(tokens: list[Token], cue: Cue, place: Place) -> Iterator[Relation]:
    """The relations of an inline formula, apart from its definitions, which are recorded."""
    yield from (r for r in relations_in(parsed(tokens)) if "=" not in r.signs)
    for chain in chains_of(tokens):
        if not chain.signs or chain.continued or chain.signs[0].text not in NAMING_SIGNS:
            continue
        naming = Naming.first(chain, setting := place(chain.nodes))
        supposed = naming is not None and cue == Cue.CONDITIONS and naming.known != Known.NEW
        if naming is None or naming.is_case or naming.is_equation or supposed:
            yield from relations_in(chain.relation)
        elif naming.known != Known.EXPLAINED:
            firm = chain.signs[0].text != "=" or naming.is_firm(cue)
            setting.notation.define(replace(naming.rule, firm=firm))
