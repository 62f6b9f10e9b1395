"""General facts about limits and orders. None is an entry: later proofs use them."""

from __future__ import annotations

from ..claim import Cases, Claim, Have, Induction, Obtain, Use, Witness
from ..definitions import BigO, ForSmall, LittleO, Tends, dot
from ..kernel import axioms
from ..notation import (
    And,
    Eq,
    Exists,
    Family,
    ForAll,
    Grad,
    Implies,
    Indicator,
    Lambda,
    Ne,
    Smooth,
    Sum,
)
from ..sorts import PROP, REAL, TIME
from ..symbols import Actions, Parameters, States, gamma, i, j, k, n, s, s1, s2, t, theta
from ..terms import Term
from .entry import Topic
from .letters import Delta, c, delta, h, step_size

topic = Topic("Limits")

sequence, bound, scale = Family("x", TIME), Family("y", TIME), Family("C")
# The names that the definitions of the limits give to their bound variables.
tolerance = Family("epsilon", kind="positive", latex=r"\varepsilon")
late = Family("N", values=TIME)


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
                    Obtain(
                        Exists(
                            late, ForAll(t, Implies(t >= late, abs(sequence(t) - c) <= abs(c) / 2))
                        )
                    ),
                    abs(sequence(late) - c) <= abs(c) / 2,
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
            Obtain(Exists(late, _enough <= late), (Use("archimedes", {Family("x"): _enough}),)),
            Witness({late: late}),
            scale * gamma**t <= tolerance * (1 - gamma) * t * gamma**t,
        ],
    ),
)


def window(begin: Term | int, length: Term = n) -> Term:
    return Sum(bound(begin + h), (h, 0, length - 1))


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
            Have(bound(t + k) <= bound(t), (Induction(k),)),
            Have(window(t, k) <= k * bound(t), (Induction(k),)),
            Have(Eq(window(t + 1, k), window(t, k) - bound(t) + bound(t + k)), (Induction(k),)),
            Have(
                window(t + 1) <= window(t) - (1 - gamma) * bound(t),
                (
                    Use(
                        ForAll(k, Eq(window(t + 1, k), window(t, k) - bound(t) + bound(t + k))),
                        {k: n},
                    ),
                ),
            ),
            window(t + 1) <= _ratio * window(t),
            Have(window(t) <= _ratio**t * window(0), (Induction(t),)),
            bound(t) <= _ratio**t * window(0) / (1 - gamma),
            Use("geometric-limit", {scale: scale * window(0) / (1 - gamma), gamma: _ratio}),
        ],
    ),
)
choice = Family("choice", TIME, States, values=Actions, latex="c")
choices = Family("pick", States, values=Actions)
worth, _gap = Family("W", choices.sort, States), Family("n", values=TIME)


def _worth(time: Term) -> Term:
    return worth(Lambda(s1, choice(time, s1)), s)


topic.lemma(
    "finitely-many-gains",
    Claim(
        Exists(late, ForAll(s, Eq(_worth(late + 1), _worth(late)))),
        given=[_worth(k + 1) >= _worth(k)],
        by=[
            Obtain(
                Exists((late, _gap), Eq(Sum(_worth(late + _gap + 1), s), Sum(_worth(late), s))),
                (
                    Use(
                        "pigeonhole",
                        {
                            axioms.pick: choice,
                            axioms.score: Lambda(choices, Sum(worth(choices, s), s)),
                        },
                    ),
                ),
            ),
            Have(
                Sum(_worth(late + 1), s) <= Sum(_worth(late), s),
                (
                    Have(_worth(late + t + 1) >= _worth(late + 1), (Induction(t),)),
                    _worth(late + _gap + 1) >= _worth(late + 1),
                ),
            ),
            Witness({late: late}),
            Sum(Indicator(Ne(s2, s)) * (_worth(late + 1) - _worth(late)).where({s: s2}), s2) >= 0,
            Use("antisymmetry", {axioms.x: _worth(late + 1), axioms.y: _worth(late)}),
        ],
    ),
)

# Taylor's theorem, for any smooth function F of the parameters.
F, error = Family("F", theta.sort), Family("e", theta.sort)
direction, _point = Family("u", Parameters), Family("v", Parameters)
_constant, _radius = Family("K"), Family("rho")
_reach = Family("eta", kind="positive", latex=r"\eta")
smooth = Smooth(F(theta), theta)


def slope(step: Term) -> Term:
    return Sum(Grad(F(theta), theta(i)) * step(i), i)


def past_first(step: Term) -> Term:
    return F(theta + step) - F(theta) - slope(step)


def past_second(step: Term) -> Term:
    return past_first(step) - Sum(step(i) * Grad(F(theta), theta(i), theta(j)) * step(j), i, j) / 2


def taylor(within: Term | int) -> tuple[Obtain, Term]:
    """A hint that names the constant and the radius of Taylor's theorem, and what holds of them."""
    length = Sum(_point(i) * _point(i), i)
    bounds = And(
        abs(past_first(_point)) <= _constant * length, abs(past_second(_point)) <= within * length
    )
    holds = ForAll(_point, Implies(length <= _radius, bounds))
    theorem = Use("Taylor's theorem", {F: F, direction: theta, Family("y"): within})
    return Obtain(Exists((_constant, _radius), And(_radius > 0, holds)), (theorem,)), holds


def room(below: Term | int, factor: Term | int, under: Term) -> Term:
    return Exists(_reach, And(_reach <= below, _reach * factor < under))


_expand, _expansion = taylor(1)
_expand_closely, _close_expansion = taylor(tolerance)

topic.lemma(
    "first-order-error",
    Claim(
        BigO(error(Delta), dot(Delta, Delta), Delta),
        given=[smooth, ForAll(Delta, Eq(error(Delta), past_first(Delta)))],
        by=[
            _expand,
            Witness({scale: _constant}),
            Witness({delta: _radius}),
            Use(_expansion, {_point: direction}),
        ],
    ),
)
topic.lemma(
    "second-order-error",
    Claim(
        LittleO(error(Delta), dot(Delta, Delta), Delta),
        given=[smooth, ForAll(Delta, Eq(error(Delta), past_second(Delta)))],
        by=[_expand_closely, Witness({delta: _radius}), Use(_close_expansion, {_point: direction})],
    ),
)
topic.lemma(
    "small-enough",
    Claim(
        room(delta, scale, tolerance),
        given=[scale >= 0],
        by=[Witness({_reach: delta * tolerance / (tolerance + delta * scale)})],
    ),
)


def up_to(limit: Term, statement: Term) -> Term:
    return ForAll(step_size, Implies((step_size > 0) & (step_size <= limit), statement))


def around_zero(limit: Term, statement: Term) -> Term:
    return ForAll(step_size, Implies(Ne(step_size, 0) & (abs(step_size) <= limit), statement))


_stride, _square = step_size * direction, dot(direction, direction)
_quotient = (F(theta + _stride) - F(theta)) / step_size
start = Family("z")
_rises = F(theta + _stride) > start


def _quotient_within(factor: Term) -> Term:
    return abs(_quotient - c) <= factor * abs(step_size)


_x, _y = Family("x"), Family("y")

topic.lemma(
    "dividing-by-a-step",
    Claim(
        And(c <= _y, -c <= _y),
        given=[
            Ne(step_size, 0),
            Eq(c * step_size, _x),
            abs(_x) <= scale * step_size**2,
            Eq(_y, scale * abs(step_size)),
        ],
        by=[
            Have(
                Implies(step_size <= 0, step_size < 0),
                (
                    Cases(step_size < 0),
                    Eq(step_size / step_size, 1),
                    Use("antisymmetry", {_x: step_size, _y: 0}),
                ),
            ),
            And(
                *(
                    (scale * step_size**2 + sign * c * step_size) / abs(step_size) >= 0
                    for sign in (1, -1)
                )
            ),
            Cases(step_size > 0),
        ],
    ),
)
topic.lemma(
    "difference-quotient",
    Claim(
        BigO(_quotient - c, step_size, step_size),
        given=[smooth, Eq(c, slope(direction))],
        by=[
            _expand,
            Obtain(room(1, _square, _radius)),
            Have(
                around_zero(_reach, _quotient_within(_constant * _square)),
                (
                    Have(step_size**2 <= _reach, (step_size**2 <= abs(step_size),)),
                    step_size**2 * _square <= _reach * _square,
                    Have(
                        abs(past_first(_stride)) <= _constant * _square * step_size**2,
                        (Use(_expansion, {_point: _stride}),),
                    ),
                    Use(
                        "dividing-by-a-step",
                        {
                            c: _quotient - c,
                            _x: past_first(_stride),
                            scale: _constant * _square,
                            _y: _constant * _square * abs(step_size),
                        },
                    ),
                ),
            ),
            Witness({scale: _constant * _square}),
            Witness({delta: _reach}),
        ],
    ),
)
topic.lemma(
    "step-uphill",
    Claim(
        ForSmall(step_size, _rises),
        given=[smooth, Eq(start, F(theta)), Eq(c, slope(direction)), c > 0],
        by=[
            Obtain(BigO(_quotient - c, step_size, step_size), (Use("difference-quotient"),)),
            Obtain(room(delta, abs(scale), c)),
            Have(
                up_to(_reach, _rises),
                (
                    Use(around_zero(delta, _quotient_within(scale)), {step_size: step_size}),
                    scale * abs(step_size) <= abs(scale) * _reach,
                    _quotient > 0,
                    step_size * _quotient > 0,
                ),
            ),
            Witness({delta: _reach}),
        ],
    ),
)

first, second = Family("first", REAL, values=PROP), Family("second", REAL, values=PROP)
_other = Family("rho", kind="positive")

topic.lemma(
    "both-for-small",
    Claim(
        ForSmall(step_size, first(step_size) & second(step_size)),
        given=[ForSmall(step_size, first(step_size)), ForSmall(step_size, second(step_size))],
        by=[
            Obtain(Exists(_other, up_to(_other, second(step_size)))),
            Obtain(room(delta, 1, _other)),
            Witness({delta: _reach}),
        ],
    ),
)
