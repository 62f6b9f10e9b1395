"""What a report must check, beyond the targets that were named."""

from __future__ import annotations

import os
from collections.abc import Sequence

from derive.library import ENTRIES
from derive.rules import ALGORITHMS
from rlproof import catalogue


def expanded(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """The targets to check, and the algorithms that were named.

    An algorithm stands for its claims. A pitfall with no repair among the targets brings one.
    """
    algorithms = [word for word in words if word in ALGORITHMS and not os.path.exists(word)]
    targets = [x for word in words for x in (_claims(word) if word in algorithms else [word])]
    ids = [id for word in targets for id in catalogue.ids_of(word)]
    for repairs in [ENTRIES[id].repaired_by for id in ids if id in ENTRIES]:
        known = [id for id in repairs if id in catalogue.ITEMS]
        if known and not {*ids, *targets}.intersection(known):
            targets.append(known[0])
    return targets, algorithms


def _claims(name: str) -> list[str]:
    algorithm = ALGORITHMS[name]
    ids = (*algorithm.rests_on, *(rule.claim for rule in algorithm.rules))
    return [id for id in ids if id in catalogue.ITEMS]
