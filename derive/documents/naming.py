"""Decide whether an equation names something, and record what it would define."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from ..terms import Term
from .chains import Chain
from .errors import Unreadable
from .facts import is_index_letter, is_number
from .meaning import expressions, policies, rules
from .meaning.attempts import Attempt, Attempts
from .meaning.letters import among, has_letter, letter_kinds, tags, word
from .meaning.notation import Pattern, Rule
from .meaning.scope import Restated, Scope, Setting
from .meaning.uses import Use
from .prose import Cue
from .syntax.clean import DEFINES
from .syntax.tree import Node, Symbol, factors, symbols

DEFINING_SIGNS = (DEFINES, "=:")
NAMING_SIGNS = ("=", r"\equiv", *DEFINING_SIGNS)


class Known(Enum):
    """How much meaning a left side has before its equation is read."""

    NEW = auto()
    GIVEN = auto()  # A part of the MDP or a policy, which an equation can only specify.
    EXPLAINED = auto()  # The same, spelt out as a probability or a mean, which changes nothing.
    LOOSE = auto()  # Standard, but authors give the letter other meanings freely.
    STANDARD = auto()
    DOCUMENTED = auto()


@dataclass(frozen=True)
class Naming:
    """An equation whose left side is a single symbol with its arguments."""

    rule: Rule
    known: Known

    @classmethod
    def of(
        cls, left: Node | Unreadable, body: Node | Unreadable, setting: Setting
    ) -> Naming | None:
        if isinstance(left, Unreadable) or (pattern := Pattern.of(left)) is None:
            return None
        right = None if isinstance(body, Unreadable) else body
        rule = Rule(pattern, left, right, setting.position, setting.section, setting.ranges)
        known = _known(rule, setting)
        if known == Known.GIVEN and right is not None and _is_spelt_out(right):
            known = Known.EXPLAINED
        return cls(replace(rule, is_new=known == Known.NEW), known)

    @classmethod
    def first(cls, chain: Chain, setting: Setting) -> Naming | None:
        left, right = chain.sides[:2][:: -1 if chain.signs[0].text == "=:" else 1]
        return cls.of(left.tree, right.tree, setting)

    @property
    def is_case(self) -> bool:
        """Whether it picks a value, as n = 1, V(s) = 0 and π = π' do, and so names nothing."""
        left, body = self.rule.left, self.rule.body
        name = self.rule.pattern.symbol.name
        if body is not None and (is_number(body) or word(body) == r"\infty"):
            return True
        lone = isinstance(left, Symbol) and isinstance(body, Symbol) and left.name == body.name
        sampled = isinstance(left, Symbol) and name in "SAXU" and bool(left.subs)
        sampled = sampled and body is not None and is_index_letter(str(factors(body)[0])[0])
        indexed = isinstance(left, Symbol) and is_index_letter(name) and "*" not in word(left)
        indexed &= not re.search(r"\^(-1|T|\\top)|\\nabla", word(body or left))
        return lone or sampled or indexed or (name in (r"\tau", r"\theta") and left == Symbol(name))

    @property
    def is_equation(self) -> bool:
        """Whether the left side recurs on the right, as in a Bellman equation."""
        timed = any(
            "time" in letter_kinds(s.name)
            for t in tags(self.rule.pattern.symbol)
            for s in symbols(t)
        )
        return self.rule.recursive and not (timed and self.known == Known.NEW)

    @property
    def is_relation(self) -> bool:
        """Whether it relates a quantity with a settled meaning to itself or to other values."""
        used = list(symbols(self.rule.body)) if self.rule.body is not None else []
        valued = any(among(s, "values") or among(s, "operators") or s.name == "I" for s in used)
        return self.rule.recursive or (self.known == Known.STANDARD and valued)

    def is_firm(self, cue: Cue) -> bool:
        """Whether it is a definition, unless it agrees with the meaning that its symbol has."""
        if self.known in (Known.NEW, Known.GIVEN, Known.EXPLAINED) or cue == Cue.DEFINES:
            return True
        if cue == Cue.NAMES and not self.is_relation:
            return True
        return self.known == Known.LOOSE and cue != Cue.DERIVES and not self.rule.recursive

    def may_redefine(self, cue: Cue, links: int) -> bool:
        """Whether, if it fails, the author may have meant to change the symbol's meaning."""
        if self.rule.recursive or self.known == Known.STANDARD:
            return not self.is_relation
        return self.known == Known.LOOSE or not (cue == Cue.DERIVES or links > 1)


def _is_spelt_out(body: Node) -> bool:
    first, *rest = factors(body)
    chance = among(first, "probabilities") or among(first, "expectations")
    return chance and len(rest) == 1 and not has_letter(body, r"\gamma", r"\log", *"VvQq")


def _known(rule: Rule, setting: Setting) -> Known:
    symbol = rule.pattern.symbol
    use, before = Use(symbol, rule.pattern.group), replace(setting, standard=lambda _: Restated())
    earlier: list[Rule] = []

    def read(attempt: Attempt) -> Term | None:
        scope = Scope(attempt, before)
        if policies.is_policy(use, scope):
            return None
        earlier[:] = rules.matching(use, scope)
        return expressions.value(rule.left, scope).term

    known = _usual(symbol, Attempts(read))
    if rule.recurrence:
        return Known.NEW
    documented = any(r.is_new or (r.firm and known == Known.LOOSE) for r in earlier)
    return Known.DOCUMENTED if documented else known


def _usual(symbol: Symbol, found: Attempts[Term | None]) -> Known:
    """How much a symbol means in standard notation alone."""
    for attempt, term in found:
        if term is None:
            return Known.GIVEN
        if attempt.unknown or attempt.constants:
            continue
        if attempt.doubts:
            if among(symbol, "values") and not symbol.accent:
                return Known.LOOSE
        elif (term.args[0] if term.op == "lam" else term).op == "var":
            return Known.GIVEN
        else:
            tagged = any(tags(symbol)) and among(symbol, "values")
            loose = any(among(symbol, letters) for letters in ("loose", "values", "operators"))
            return Known.LOOSE if loose and not tagged else Known.STANDARD
    return Known.NEW
