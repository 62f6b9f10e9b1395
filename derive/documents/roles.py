"""Whether a link is a claim, a definition or a condition, by its sign and the words before it."""

from __future__ import annotations

from dataclasses import replace

from .chains import Chain
from .facts import is_number
from .links import Link, Role
from .meaning.attempts import Doubt
from .meaning.notation import Rule
from .naming import DEFINING_SIGNS, NAMING_SIGNS, Known, Naming
from .prose import Cue

UPDATE = r"\gets"
PREMISES = (Cue.ASSUMES, Cue.CONDITIONS)
_SETTLED = (Known.STANDARD, Known.DOCUMENTED)


def first(link: Link, chain: Chain, cue: Cue) -> Naming | None:
    """Give the first link of a chain its role, and say what it names if it names anything."""
    naming = Naming.first(chain, link.setting) if link.sign in NAMING_SIGNS else None
    new = naming is not None and naming.known == Known.NEW and not naming.is_equation
    if link.sign == UPDATE:
        link.role, link.why = Role.DEFINITION, "an update rule"
    elif link.sign in DEFINING_SIGNS or new:
        link.role, link.why = Role.DEFINITION, "a definition"
    elif naming is not None and (naming.is_firm(cue) or link.sign != "="):
        link.role, link.why = Role.PREMISE, "a definition"
    elif cue in PREMISES or chain.aside:
        link.role, link.why = Role.PREMISE, "a condition"
    elif _is_wished(chain, cue, naming):
        words = "the words before it suggest a condition, an update or an approximation"
        link.doubts.append(Doubt(words))
    if naming is not None and link.role == Role.CLAIM and not naming.is_equation:
        left = naming.rule.left
        if naming.is_case:
            link.doubts.append(Doubt("it may state a special case"))
        elif naming.may_redefine(cue, len(chain.signs)):
            link.doubts.append(Doubt(f"it may give {left} a new meaning", f"let {left} = …"))
    return naming


def _is_wished(chain: Chain, cue: Cue, naming: Naming | None) -> bool:
    """Whether the link may be what the author wants to hold, and not what does."""
    if cue not in (Cue.WANTS, Cue.NAMES, Cue.DEFINES):
        return False
    if naming is not None and naming.known not in _SETTLED:
        return True
    if naming is not None and cue == Cue.NAMES and naming.is_relation:
        return False
    return len(chain.signs) == 1 or any(map(is_number, chain.nodes[:2]))


def rule_of(naming: Naming, link: Link) -> Rule | None:
    """What a first link defines, or may define if it turns out not to hold."""
    case = naming.is_case and link.sign == "="
    if case or naming.is_equation or naming.known == Known.EXPLAINED:
        return None
    return replace(naming.rule, firm=link.role != Role.CLAIM)


def later(link: Link, cue: Cue) -> Rule | None:
    """Give a later link its role. Only a sign such as ≐ beside a new symbol defines anything."""
    if link.sign == UPDATE:
        link.role, link.why = Role.DEFINITION, "an update rule"
    elif link.sign in DEFINING_SIGNS:
        for name, body in ((link.right, link.left), (link.left, link.right)):
            naming = Naming.of(name, body, link.setting)
            if naming is not None and naming.known == Known.NEW:
                link.role, link.why = Role.DEFINITION, "a definition"
                return naming.rule
        link.sign = "="
        link.doubts.append(Doubt("the sign says that it holds by a definition"))
    elif cue in PREMISES and link.sign != "=":
        link.role, link.why = Role.PREMISE, "a condition"
    return None
