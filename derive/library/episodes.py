"""Undiscounted episodes, which end in a terminal state."""

from __future__ import annotations

from ..claim import Claim, Have, Induction, Obtain, Use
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
    Is,
    Lambda,
    Sum,
    define,
)
from ..sorts import PROP
from ..symbols import E, P, States, a, n, pi, r, s, s1, state, t
from ..terms import Term, lift
from .analysis import M
from .chains import alive, below_one, injective, invertible, matrix, rival
from .entry import Origin, Topic
from .letters import c, h, this_state, u, v
from .limits import sequence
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
_gap, _earned = Identity(States) - inner, Lambda(s, running(s) * r_pi[pi](s))
solution = Inverse(_gap) @ _earned
bellman = ForAll(s, Eq(v(s), running(s) * r_pi[pi](s) + Sum(inner(s, s1) * v(s1), s1)))
total = from_s(Sum(running(state(h)) * reward(h), (h, 0, t - 1)))
terminates = from_s(running(state(n))) < 1


_stopped = Lambda((s, s1), Sum(pi(a | s) * P_stopped(s, a, s1), a))
_still_running = Lambda(s, from_s(running(state(n))))

topic.lemma(
    "episodic-limit",
    Claim(
        Tends(total, t, v(s)).where({s: this_state}),
        given=[terminates, bellman],
        by=[
            Is("distribution", _stopped),
            Have(Eq(v(s) - total, from_s(running(state(t)) * v(state(t)))), (Induction(t),)),
            Obtain(below_one.where({v: _still_running})),
            Use(
                "absorption-limit",
                {
                    M: _stopped,
                    alive: Lambda(s, running(s)),
                    sequence: Lambda(t, total.where({s: this_state})),
                    c: v(this_state),
                },
            ),
        ],
    ),
)

_no_reward = {r: 0 * r}
_solving = {matrix: _gap, u: solution, v: _earned}

topic.lemma(
    "episodic-unique",
    Claim(
        Eq(v(s), 0),
        given=[terminates, Eq(_gap @ v, 0)],
        by=[
            Use("episodic-limit", {this_state: s, **_no_reward}),
            Use("constant-limit", {c: v(s), sequence: Lambda(t, total.where(_no_reward))}),
        ],
    ),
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
        by=[
            Have(injective(_gap), (Use("episodic-unique"),)),
            Have(invertible(_gap), (Use("left-inverse", {matrix: _gap}),)),
            Have(
                bellman.where({v: solution}),
                (Use("inverse-solves", _solving),),
            ),
            Use("episodic-limit", {this_state: s, v: solution}),
            Have(
                Implies(bellman, Eq(v(s), solution(s))),
                (Use("only-solution", {**_solving, rival: v}),),
            ),
        ],
    ),
    Origin.REPAIRED,
    note="P̃ stays in a terminal state, and N_π is P_π between the others. "
    "The value is the limit of the expected reward over t steps. A policy ends its episodes "
    "with probability 1 exactly if, for some n, it can end within n steps from every state.",
)
