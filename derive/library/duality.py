"""Lagrangian duality, for any objective and constraints."""

from __future__ import annotations

from ..claim import Claim
from ..notation import And, Eq, Family, ForAll, Implies, Index, Sum
from ..sorts import PROP, IndexSet
from ..symbols import Parameters
from ..terms import Term
from .entry import Topic
from .letters import c
from .sources import section

topic = Topic("Duality")

Inequalities, Equalities = IndexSet("I"), IndexSet("E")
i, j = Index("i", Inequalities), Index("j", Equalities)
x, y = Family("x", Parameters), Family("y", Parameters)
in_domain = Family("D", x.sort, values=PROP)
objective = Family("f_0", x.sort)
inequality, equality = Family("f", x.sort, Inequalities), Family("h", x.sort, Equalities)
multiplier = Family("lambda", Inequalities, kind="nonnegative", latex=r"\lambda")
nu = Family("nu", Equalities, latex=r"\nu")


def lagrangian(point: Term) -> Term:
    return (
        objective(point)
        + Sum(multiplier(i) * inequality(point, i), i)
        + Sum(nu(j) * equality(point, j), j)
    )


topic.theorem(
    "weak-duality",
    "Weak duality",
    section("2.2"),
    Claim(
        And(
            lagrangian(x) <= objective(x),
            Implies(ForAll(y, Implies(in_domain(y), c <= lagrangian(y))), c <= objective(x)),
        ),
        given=[in_domain(x), inequality(x, i) <= 0, Eq(equality(x, j), 0)],
    ),
    note="Every lower bound c of the Lagrangian is at most the objective at every feasible x. "
    "That is d* ≤ p*, also where either is infinite.",
)
