"""Hold the closed forms of the natural gradient step against a convex solver."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from derive.claim import Claim
from derive.terms import subterms
from rlproof.errors import InternalError
from rlproof.rules import compiled_rules

if TYPE_CHECKING:
    from numeric.programs import SolvedProblem

TOLERANCE = 1e-6
PROBLEMS = 8
Pairs = dict[str, tuple[Any, Any]]  # By name: the closed form's value, and the solver's.


def _step(problem: SolvedProblem) -> Pairs:
    natural = np.linalg.solve(problem.F, problem.g)
    step = compiled_rules().npg_scale(problem.delta, problem.g @ natural) * natural
    return {
        "step": (step, problem.solution.step),
        "gain": (problem.g @ step, problem.solution.gain),
    }


def _dual(problem: SolvedProblem) -> Pairs:
    curvature = problem.g @ np.linalg.solve(problem.F, problem.g)
    multiplier = compiled_rules().npg_multiplier(problem.delta, curvature)
    bound = curvature / (4 * multiplier) + multiplier * problem.delta
    return {
        "multiplier": (multiplier, problem.solution.multiplier),
        "dual value": (bound, problem.solution.gain),
    }


_BY_RULE: dict[str, Callable[[SolvedProblem], Pairs]] = {
    "npg_scale": _step,
    "npg_multiplier": _dual,
}


def confirmations(claim: Claim, seed: int) -> tuple[str, ...]:
    """What cvxpy confirms of the closed forms that a proved claim is stated with."""
    used = {node.data.name for node in subterms(claim.statement) if node.op == "defined"}
    comparisons = [compare for rule, compare in _BY_RULE.items() if rule in used]
    if not comparisons:
        return ()
    from numeric.programs import solved_problems

    names: dict[str, None] = {}
    for problem in solved_problems(seed, PROBLEMS):
        for name, (closed, solved) in (x for pairs in comparisons for x in pairs(problem).items()):
            names[name] = None
            if not np.linalg.norm(closed - solved) <= TOLERANCE * np.linalg.norm(solved):
                raise InternalError(
                    f"{claim.id} is proved, but with seed {seed} its {name} is {closed} "
                    f"where cvxpy finds {solved}"
                )
    *first, last = names
    return (
        f"cvxpy finds the same {', '.join(first)} and {last}, to six digits, "
        f"with g and F from {PROBLEMS} random MDPs",
    )
