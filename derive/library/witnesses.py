"""Things that can happen. Each statement names an example, for any sets with two elements."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from ..claim import Claim
from ..definitions import TV, J, T_star
from ..notation import And, Eq, Family, Implies, Indicator, Lambda, Ne
from ..symbols import Actions, P, States, a, gamma, mu, r, s, s1
from ..terms import Term
from .entry import Origin, Topic
from .letters import best_action, delta, deterministic, m, norm, this_action
from .sources import slide

topic = Topic("Examples")

HALF = Fraction(1, 2)
left, right = (
    Family(f"s_{side}", values=States, latex=rf"s_{{\mathrm{{{side}}}}}") for side in "LR"
)
go_left, go_right = (
    Family(f"a_{side}", values=Actions, latex=rf"a_{{\mathrm{{{side}}}}}") for side in "LR"
)
distinct = [Ne(left, right), Ne(go_left, go_right)]


def same(first: Term, second: Term) -> Term:
    return Indicator(Eq(first, second))


is_left, goes_left = same(s, left), same(a, go_left)


def two_rooms(statement: Term, reward: Any) -> Term:
    """One action leads to the left state, any other to the right one, where the paths start."""
    moves = goes_left * same(s1, left) + (1 - goes_left) * same(s1, right)
    return statement.where(
        {P: Lambda((s, a, s1), moves), r: Lambda((s, a, s1), reward), mu: Lambda(s, same(s, right))}
    )


def blind(chance: Any) -> Term:
    """The policy that cannot tell the states apart, and goes left with this chance."""
    return Lambda((s, a), chance * goes_left + (1 - chance) * same(a, go_right))


_on_left, _on_right = Lambda(s, is_left), Lambda(s, same(s, right))

topic.theorem(
    "bellman-optimality-nonlinear",
    "The optimality backup need not be affine",
    slide("Bellman Optimal Equation"),
    Claim(
        two_rooms(
            T_star((_on_left + _on_right) / 2, s)
            < (T_star(_on_left, s) + T_star(_on_right, s)) / 2,
            0,
        ),
        given=[*distinct, gamma > 0],
    ),
    note="An affine map keeps midpoints. The example needs two states as well as two actions.",
)

_first, _second = delta * goes_left, delta * same(a, go_right)

topic.theorem(
    "greedy-discontinuous",
    "A tiny change of Q can overturn the greedy policy",
    slide("Disadvantages"),
    Claim(
        And(
            norm(_first - _second, a) <= delta,
            Eq(TV(same(a, best_action(_first)), same(a, best_action(_second)), a), 1),
        ),
        given=distinct[1:],
    ),
    Origin.IMPLICIT,
)
topic.theorem(
    "stochastic-policy-needed",
    "A stochastic policy can beat every deterministic one",
    slide("Policy-based RL"),
    Claim(
        two_rooms(
            J[deterministic(this_action)] < J[blind(Fraction(3, 4))],
            is_left * (1 - goes_left) + (1 - is_left) * goes_left,
        ).where({gamma: HALF}),
        given=distinct,
    ),
    Origin.IMPLICIT,
    note="Changing rooms pays 1, and the policies act alike in every state.",
)
topic.theorem(
    "policy-gradient-local-optimum",
    "The objective can have a local maximum that is not global",
    slide("Policy-based RL"),
    Claim(
        two_rooms(
            And(
                Implies(And(m > 0, m <= HALF), J[blind(m)] < J[blind(0)]), J[blind(0)] < J[blind(1)]
            ),
            3 * is_left * goes_left + (1 - is_left) * (1 - goes_left),
        ).where({gamma: HALF}),
        given=distinct,
    ),
    Origin.IMPLICIT,
    note="Staying pays 3 on the left and 1 on the right. The policies go left with one chance m.",
)
