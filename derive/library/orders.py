"""What Taylor's theorem says of small steps. None is an entry: later proofs use these facts."""

from __future__ import annotations

from ..claim import Cases, Claim, Have, Obtain, Use, Witness
from ..definitions import BigO, ForSmall, LittleO, dot
from ..kernel import axioms
from ..notation import And, Eq, Exists, Family, ForAll, Grad, Implies, Lambda, Ne, Smooth, Sum
from ..sorts import PROP, REAL
from ..symbols import Parameters, i, j, theta
from ..terms import Term
from .entry import Topic
from .letters import Delta, at_theta, c, delta, phi, step_size
from .limits import scale, tolerance

topic = Topic("Orders")

function, _error = Family("F", theta.sort), Family("e", theta.sort)
direction, _point = Family("u", Parameters), Family("v", Parameters)
_square = dot(direction, direction)
_constant, _radius = Family("K"), Family("rho")
_reach = Family("eta", kind="positive", latex=r"\eta")


def _slope(f: Term, step: Term) -> Term:
    return Sum(at_theta(Grad(f(phi), phi(i))) * step(i), i)


def _remainder(f: Term, step: Term) -> Term:
    return f(theta + step) - f(theta) - _slope(f, step)


def _taylor(f: Term, within: Term | int, step: Term) -> tuple[Obtain, Use]:
    """Hints that name the constant and the radius of Taylor's theorem, and apply it to a step."""
    length, first = Sum(_point(i) * _point(i), i), _remainder(f, _point)
    curving = Sum(_point(i) * at_theta(Grad(f(phi), phi(i), phi(j))) * _point(j), i, j)
    bounds = And(abs(first) <= _constant * length, abs(first - curving / 2) <= within * length)
    holds = ForAll(_point, Implies(length <= _radius, bounds))
    theorem = Use("Taylor's theorem", {axioms.F: f, axioms.u: theta, axioms.y: within})
    named = Obtain(Exists((_constant, _radius), And(_radius > 0, holds)), (theorem,))
    return named, Use(holds, {_point: step})


# An error in the step Δ, as a function of the point φ = θ + Δ that the step leads to.
_error_at = Lambda(phi, _error(phi - theta))
_is_level = [
    Smooth(_error_at(phi), phi),
    Eq(_error_at(theta), 0),
    Eq(at_theta(Grad(_error_at(phi), phi(i))), 0),
]

topic.lemma(
    "first-order-error",
    Claim(
        BigO(_error(Delta), dot(Delta, Delta), Delta),
        given=_is_level,
        by=[
            *_taylor(_error_at, 1, direction),
            Eq(_constant * abs(_square), _constant * _square),
            Witness({scale: _constant}),
            Witness({delta: _radius}),
        ],
    ),
)
topic.lemma(
    "second-order-error",
    Claim(
        LittleO(_error(Delta), dot(Delta, Delta), Delta),
        given=[*_is_level, Eq(at_theta(Grad(_error_at(phi), phi(i), phi(j))), 0)],
        by=[*_taylor(_error_at, tolerance, direction), Witness({delta: _radius})],
    ),
)


def _room(at_most: Term | int, factor: Term | int, below: Term) -> Term:
    return Exists(_reach, And(_reach <= at_most, _reach * factor < below))


def _up_to(limit: Term, statement: Term) -> Term:
    return ForAll(step_size, Implies((step_size > 0) & (step_size <= limit), statement))


def _around_zero(limit: Term, statement: Term) -> Term:
    return ForAll(step_size, Implies(Ne(step_size, 0) & (abs(step_size) <= limit), statement))


topic.lemma(
    "small-enough",
    Claim(
        _room(delta, scale, tolerance),
        given=[scale >= 0],
        by=[Witness({_reach: delta * tolerance / (tolerance + delta * scale)})],
    ),
)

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
            Cases(step_size > 0),
            Eq(step_size / abs(step_size) * step_size, abs(step_size)),
            (scale * step_size**2 + c * step_size) / abs(step_size) >= 0,
            (scale * step_size**2 - c * step_size) / abs(step_size) >= 0,
        ],
    ),
)

_stride = step_size * direction
_miss = (function(theta + _stride) - function(theta)) / step_size - c
_has_slope = [Smooth(function(phi), phi), Eq(c, _slope(function, direction))]
_expanded, _at_stride = _taylor(function, 1, _stride)
_left, _factor = _remainder(function, _stride), _constant * _square

topic.lemma(
    "difference-quotient",
    Claim(
        BigO(_miss, step_size, step_size),
        given=_has_slope,
        by=[
            _expanded,
            Obtain(_room(1, _square, _radius)),
            Have(
                _around_zero(_reach, abs(_miss) <= _factor * abs(step_size)),
                (
                    Have(step_size**2 <= _reach, (step_size**2 <= abs(step_size),)),
                    step_size**2 * _square <= _reach * _square,
                    Have(abs(_left) <= _factor * step_size**2, (_at_stride,)),
                    Use(
                        "dividing-by-a-step",
                        {c: _miss, _x: _left, scale: _factor, _y: _factor * abs(step_size)},
                    ),
                ),
            ),
            Witness({scale: _factor}),
            Witness({delta: _reach}),
        ],
    ),
)

start = Family("z")
_rises = function(theta + _stride) > start
_misses_little = _around_zero(delta, abs(_miss) <= scale * abs(step_size))

topic.lemma(
    "step-uphill",
    Claim(
        ForSmall(step_size, _rises),
        given=[*_has_slope, c > 0, Eq(start, function(theta))],
        by=[
            Obtain(BigO(_miss, step_size, step_size), (Use("difference-quotient"),)),
            Obtain(_room(delta, abs(scale), c)),
            Have(
                _up_to(_reach, _rises),
                (
                    Use(_misses_little, {step_size: step_size}),
                    scale * abs(step_size) <= abs(scale) * _reach,
                    _miss + c > 0,
                    step_size * (_miss + c) > 0,
                ),
            ),
            Witness({delta: _reach}),
        ],
    ),
)

_one, _other = Family("first", REAL, values=PROP), Family("second", REAL, values=PROP)
_its_reach = Family("rho", kind="positive")

topic.lemma(
    "both-for-small",
    Claim(
        ForSmall(step_size, _one(step_size) & _other(step_size)),
        given=[ForSmall(step_size, _one(step_size)), ForSmall(step_size, _other(step_size))],
        by=[
            Obtain(Exists(_its_reach, _up_to(_its_reach, _other(step_size)))),
            Obtain(_room(delta, 1, _its_reach)),
            Witness({delta: _reach}),
        ],
    ),
)
