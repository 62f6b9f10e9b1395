"""General facts about the limits of sequences. None is an entry: later proofs use them."""

from __future__ import annotations

from ..claim import Cases, Claim, Have, Induction, Obtain, Use, Witness
from ..definitions import Tends
from ..kernel import axioms
from ..notation import Eq, Exists, Family, ForAll, Implies, Indicator, Lambda, Ne, Sum
from ..sorts import TIME
from ..symbols import Actions, States, gamma, k, n, s, s1, s2, t
from ..terms import Term
from .entry import Topic
from .letters import c, h

topic = Topic("Limits")

sequence, bound, scale = Family("x", TIME), Family("y", TIME), Family("C")
# The names that the definitions of the limits give to their bound variables.
tolerance = Family("epsilon", kind="positive", latex=r"\varepsilon")
late = Family("N", values=TIME)

_halfway = abs(sequence(t) - c) <= abs(c) / 2

topic.lemma(
    "constant-limit",
    Claim(
        Eq(c, 0),
        given=[Tends(sequence(t), t, c), Eq(sequence(t), 0)],
        by=[
            Have(
                abs(c) <= 0,
                (
                    Cases(abs(c) > 0),
                    Obtain(Exists(late, ForAll(t, Implies(t >= late, _halfway)))),
                    _halfway.where({t: late}),
                ),
            )
        ],
    ),
)

_enough = scale / tolerance / (1 - gamma)

topic.lemma(
    "geometric-limit",
    Claim(
        Tends(sequence(t), t, c),
        given=[abs(sequence(t) - c) <= scale * gamma**t],
        by=[
            Have(gamma**t * (1 + t * (1 - gamma)) <= 1, (Induction(t),)),
            Obtain(Exists(late, _enough <= late), (Use("archimedes", {axioms.x: _enough}),)),
            Witness({late: late}),
            scale * gamma**t <= tolerance * (1 - gamma) * t * gamma**t,
        ],
    ),
)


def _window(start: Term | int, length: Term = n) -> Term:
    return Sum(bound(start + h), (h, 0, length - 1))


# A bound that shrinks only once in n steps has sums of n terms that shrink at every step.
_slides = ForAll(k, Eq(_window(t + 1, k), _window(t, k) - bound(t) + bound(t + k)))
_ratio = 1 - (1 - gamma) / n

topic.lemma(
    "shrinking-limit",
    Claim(
        Tends(sequence(t), t, c),
        given=[
            abs(sequence(t) - c) <= scale * bound(t),
            scale >= 0,
            bound(t) >= 0,
            bound(t + 1) <= bound(t),
            bound(t + n) <= gamma * bound(t),
        ],
        by=[
            Have(
                _window(t + 1) <= _window(t) - (1 - gamma) * bound(t),
                (Have(_slides, (Induction(k),)), Use(_slides, {k: n})),
            ),
            Have(
                _window(t + 1) <= _ratio * _window(t),
                (
                    Have(bound(t + k) <= bound(t), (Induction(k),)),
                    Have(_window(t, k) <= k * bound(t), (Induction(k),)),
                ),
            ),
            Use("geometric-decay", {sequence: Lambda(t, _window(t)), gamma: _ratio}),
            bound(t) <= _ratio**t * _window(0) / (1 - gamma),
            Use("geometric-limit", {scale: scale * _window(0) / (1 - gamma), gamma: _ratio}),
        ],
    ),
)

choice = Family("choice", TIME, States, values=Actions, latex="c")
choices = Family("pick", States, values=Actions)
worth, _gap = Family("W", choices.sort, States), Family("n", values=TIME)
_total = Lambda(choices, Sum(worth(choices, s), s))


def _worth(time: Term, where: Term = s) -> Term:
    return worth(Lambda(s1, choice(time, s1)), where)


gains_end = Exists(late, ForAll(s, Eq(_worth(late + 1), _worth(late))))

topic.lemma(
    "finitely-many-gains",
    Claim(
        gains_end,
        given=[_worth(k + 1) >= _worth(k)],
        by=[
            Obtain(
                Exists((late, _gap), Eq(Sum(_worth(late + _gap + 1), s), Sum(_worth(late), s))),
                (Use("pigeonhole", {axioms.pick: choice, axioms.score: _total}),),
            ),
            Have(
                Sum(_worth(late + 1), s) <= Sum(_worth(late), s),
                (
                    Have(_worth(late + t + 1) >= _worth(late + 1), (Induction(t),)),
                    _worth(late + _gap + 1) >= _worth(late + 1),
                ),
            ),
            Witness({late: late}),
            Sum(Indicator(Ne(s2, s)) * (_worth(late + 1, s2) - _worth(late, s2)), s2) >= 0,
            Use("antisymmetry", {axioms.x: _worth(late + 1), axioms.y: _worth(late)}),
        ],
    ),
)
