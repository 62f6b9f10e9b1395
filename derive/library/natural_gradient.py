"""The natural gradient step: a linear objective under a quadratic constraint."""

from __future__ import annotations

from ..claim import Claim
from ..definitions import curvature, dot, quadratic
from ..notation import And, Eq, Family, Implies, Inverse, Ne
from ..rules.policy import npg_multiplier, npg_scale
from ..symbols import Parameters
from ..terms import Term
from .entry import Origin, Topic
from .letters import Delta, delta
from .sources import section

topic = Topic("Natural gradients")

# Any vector and any positive definite matrix, so the gradient and the Fisher matrix among them.
grad = Family("g", Parameters)
fisher = Family("F", Parameters, Parameters, kind="positive definite")
multiplier = Family("lambda", kind="positive", latex=r"\lambda")

natural = Inverse(fisher) @ grad
gFg = curvature(fisher, grad)
best_multiplier = npg_multiplier(delta, gFg)


def lagrangian(step: Term) -> Term:
    return -dot(grad, step) + multiplier * (quadratic(fisher, step) - delta)


def dual(at: Term) -> Term:
    return -gFg / (4 * at) - at * delta


def maximises(step: Term, gain: Term, constraint: Term, unique: bool = True) -> list[Term]:
    """That the step meets a constraint on Δ, and gains more than any other Δ that does."""
    best = gain.where({Delta: step})
    optimal = [constraint.where({Delta: step}), Implies(constraint, gain <= best)]
    return [*optimal, Implies(constraint & (gain >= best), Eq(Delta, step))] if unique else optimal


topic.theorem(
    "npg-dual",
    "The dual of the natural gradient problem",
    section("2.1"),
    Claim(
        And(
            lagrangian(Delta) >= dual(multiplier),
            Eq(lagrangian(natural / (2 * multiplier)), dual(multiplier)),
            best_multiplier > 0,
            dual(multiplier) <= dual(best_multiplier),
        ),
        given=[Ne(grad, 0)],
    ),
    Origin.ANSWER,
    note="The first two parts give the Lagrangian's minimum over Δ, and the last two the best λ.",
)
topic.theorem(
    "npg-step",
    "The natural gradient step",
    section("2.2"),
    Claim(
        And(
            Eq(natural / (2 * best_multiplier), npg_scale(delta, gFg) * natural),
            *maximises(
                npg_scale(delta, gFg) * natural, dot(grad, Delta), quadratic(fisher, Delta) <= delta
            ),
        ),
        given=[Ne(grad, 0)],
    ),
    note="The step is feasible, no feasible Δ gains more, and no other gains as much.",
)
