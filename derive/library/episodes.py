"""Undiscounted episodes, which end in a terminal state."""

from __future__ import annotations

from ..claim import Claim
from ..definitions import P_pi, Tends, r_pi, reward
from ..notation import (
    And,
    Eq,
    Family,
    ForAll,
    Identity,
    Implies,
    Indicator,
    Inverse,
    Lambda,
    Sum,
    define,
)
from ..sorts import PROP
from ..symbols import E, P, States, a, n, pi, s, s1, state, t
from ..terms import Term, lift
from .entry import Origin, Topic
from .letters import h, v
from .sources import slide

topic = Topic("Episodes")

terminal = Family("terminal", States, values=PROP, latex=r"\mathrm{terminal}")


def running(where: Term) -> Term:
    return lift(1) - Indicator(terminal(where))


P_stopped = define(
    "P_stopped",
    r"\tilde{P}(#s' \mid #s, #a)",
    [],
    [s, a, s1],
    running(s) * P(s1 | s, a) + Indicator(terminal(s)) * Indicator(Eq(s1, s)),
    inline=True,
)


def from_s(body: Term) -> Term:
    """The mean over the paths from s that stay in the first terminal state they reach."""
    return E[pi](body | Eq(state(0), s)).where({P: Lambda((s, a, s1), P_stopped(s, a, s1))})


_step = running(s) * P_pi[pi](s, s1) * running(s1)
inner = Lambda(
    (s, s1), define("P_inner", "N_{#pi}(#s, #s')", [pi], [s, s1], _step, True)[pi](s, s1)
)
solution = Inverse(Identity(States) - inner) @ Lambda(s, running(s) * r_pi[pi](s))
bellman = ForAll(s, Eq(v(s), running(s) * r_pi[pi](s) + Sum(inner(s, s1) * v(s1), s1)))
total = from_s(Sum(running(state(h)) * reward(h), (h, 0, t - 1)))
terminates = from_s(running(state(n))) < 1

topic.lemma(
    "episodic-error",
    Claim(Eq(v(s) - total, from_s(running(state(t)) * v(state(t)))), given=[bellman]),
)
topic.theorem(
    "bellman-episodic",
    "The Bellman equation at γ = 1",
    slide("Bellman Equation"),
    Claim(
        And(
            Tends(total, t, solution(s)),
            bellman.where({v: solution}),
            Implies(bellman, Eq(v(s), solution(s))),
        ),
        given=[terminates],
    ),
    Origin.REPAIRED,
    note="P̃ stays in a terminal state, and N_π is P_π between the others. "
    "The value is the limit of the expected reward over t steps. A policy ends its episodes "
    "with probability 1 exactly if, for some n, it can end within n steps from every state.",
)
