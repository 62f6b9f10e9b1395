"""Things that can happen. Each statement names an example, for any sets with two elements."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from ..claim import Cases, Claim, Have, Use
from ..definitions import TV, J, P_pi, T_star, V, r_pi
from ..notation import And, Eq, Family, Implies, Indicator, Lambda, Ne, Sum, define
from ..symbols import Actions, P, States, a, gamma, mu, pi, r, s, s1
from ..terms import Term, lift
from .entry import Origin, Topic
from .letters import best_action, delta, deterministic, m, named_policy, norm, this_action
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


_moves = goes_left * same(s1, left) + (1 - goes_left) * same(s1, right)
_P = define("P_rooms", r"P_{\mathrm{rooms}}(#s' \mid #s, #a)", [], [s, a, s1], _moves, True)
_point = define("point", r"e_{#s'}(#s)", [], [s1, s], same(s, s1), True)
_on_left, _on_right = (Lambda(s, _point(side, s)) for side in (left, right))

# The policy that cannot tell the states apart, and goes left with the chance m.
blind = named_policy(
    "pi_blind", r"\pi_{#m}", Lambda((s, a), m * goes_left + (1 - m) * same(a, go_right)), m
)


def two_rooms(statement: Term, name: str, reward: Any) -> Term:
    """One action leads to the left state, any other to the right one, where the paths start."""
    pays = define(
        f"r_{name}", rf"r_{{\mathrm{{{name}}}}}(#s, #a, #s')", [], [s, a, s1], reward, True
    )
    step = (s, a, s1)
    return statement.where(
        {P: Lambda(step, _P(*step)), r: Lambda(step, pays(*step)), mu: _on_right}
    )


topic.theorem(
    "bellman-optimality-nonlinear",
    "The optimality backup need not be affine",
    slide("Bellman Optimal Equation"),
    Claim(
        two_rooms(
            T_star((_on_left + _on_right) / 2, s)
            < (T_star(_on_left, s) + T_star(_on_right, s)) / 2,
            "none",
            0,
        ),
        given=[*distinct, gamma > 0],
    ),
    note="An affine map keeps midpoints. Action a_L leads to state s_L and any other to s_R, "
    "with no reward. With one state, T* is affine.",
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
        by=[
            *(
                Have(
                    Eq(best_action(score), choice),
                    (
                        Cases(Eq(best_action(score), choice)),
                        score.where({a: choice}) <= score.where({a: best_action(score)}),
                    ),
                )
                for score, choice in ((_first, go_left), (_second, go_right))
            ),
            Have(Eq(goes_left * same(a, go_right), 0), (Cases(Eq(a, go_left)),)),
            Eq(abs(goes_left - same(a, go_right)), goes_left + same(a, go_right)),
        ],
    ),
    Origin.IMPLICIT,
)
_changes = is_left * (1 - goes_left) + (1 - is_left) * goes_left
_stays = 3 * is_left * goes_left + (1 - is_left) * (1 - goes_left)


def halved(statement: Term, name: str, reward: Term) -> Term:
    return two_rooms(statement, name, reward).where({gamma: HALF})


_next = Family("next", States, kind="distribution", latex="p")
topic.lemma(
    "value-without-memory",
    Claim(
        Eq(J[pi], Sum((mu(s) + gamma * _next(s) / (1 - gamma)) * r_pi[pi](s), s)),
        given=[Eq(P_pi[pi](s, s1), _next(s1))],
        by=[Eq(V[pi](s), r_pi[pi](s) + gamma * Sum(_next(s1) * r_pi[pi](s1), s1) / (1 - gamma))],
    ),
)


def solved(chance: Term | Fraction | int, policy: Term, name: str, reward: Term) -> Use:
    """The objective of a policy that goes left with this chance, wherever it is."""
    model = {x: halved(x, name, reward) for x in (P, r, mu, gamma)}
    arrival = chance * _on_left + (lift(1) - chance) * _on_right
    return Use("value-without-memory", {**model, pi: policy, _next: arrival})


topic.theorem(
    "stochastic-policy-needed",
    "A stochastic policy can beat every deterministic one",
    slide("Policy-based RL"),
    Claim(
        halved(J[deterministic(this_action)] < J[blind(Fraction(3, 4))], "change", _changes),
        given=distinct,
        by=[
            solved(same(this_action, go_left), deterministic(this_action), "change", _changes),
            solved(Fraction(3, 4), blind(Fraction(3, 4)), "change", _changes),
        ],
    ),
    Origin.IMPLICIT,
    note="Action a_L leads to state s_L and any other to s_R, and changing state pays 1. The "
    "policies act alike in every state; π_m takes a_L with the chance m.",
)
topic.theorem(
    "policy-gradient-local-optimum",
    "The objective can have a local maximum that is not global",
    slide("Policy-based RL"),
    Claim(
        halved(
            And(
                Implies(And(m > 0, m <= HALF), J[blind(m)] < J[blind(0)]), J[blind(0)] < J[blind(1)]
            ),
            "stay",
            _stays,
        ),
        given=distinct,
        by=[solved(chance, blind(chance), "stay", _stays) for chance in (m, 0, 1)],
    ),
    Origin.IMPLICIT,
    note="Action a_L leads to state s_L and any other to s_R. Staying pays 3 in s_L and 1 in "
    "s_R. In every state, π_m takes a_L with the chance m.",
)
