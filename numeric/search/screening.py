"""A glance at a claim in floats, for choosing among many. It is never a verdict."""

from __future__ import annotations

from itertools import islice

import numpy as np

from derive.claim import Claim
from numeric.evaluate import Unsupported

from .problem import Problem
from .sampling import draw
from .settings import FIRST, is_allowed, settings


def screen(claim: Claim, *, seed: int = 0, cases: int = 64) -> bool | None:
    """False if a random case clearly breaks the claim, True if some pass, and else None."""
    random, passed = np.random.default_rng(seed % 2**64), 0
    try:
        problem = Problem(claim)
        for n, setting in enumerate(islice(settings(problem, random), FIRST)):
            if not is_allowed(problem, setting.times) or not setting.capacity:
                continue
            with np.errstate(all="ignore"):
                tables = draw(problem, setting.sizes, setting.affordable(cases), random)
                batch = setting.evaluate(tables)
            clear = (batch.fails & (batch.truth < -1e-6)).any() and not setting.program.has_limit
            if clear or batch.fails.sum() > max(2, batch.passes.sum() / 4):
                return False
            passed += int(batch.passes.sum())
            if passed and (n or not (problem.times or problem.premises)):
                return True
    except (Unsupported, RecursionError):
        pass
    return True if passed else None
