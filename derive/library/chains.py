"""General facts about a Markov chain M in the long run. None is an entry: later proofs use them."""

from __future__ import annotations

from ..claim import Cases, Claim, Have, Induction, Use, Witness
from ..definitions import Tends
from ..kernel import axioms
from ..notation import (
    ArgMax,
    Eq,
    Exists,
    Family,
    ForAll,
    Identity,
    Implies,
    Indicator,
    Inverse,
    Lambda,
    MatrixPower,
    Max,
    Min,
    PseudoInverse,
    Sum,
)
from ..symbols import States, gamma, k, n, s, s1, t
from ..terms import Term
from .analysis import M, stepped
from .entry import Topic
from .letters import c, m, norm, this_state, u, v
from .limits import bound, scale, sequence

topic = Topic("Markov chains")

matrix, rival = Family("M", States, States), Family("X", States)
weight = Family("w", States, kind="distribution")
alive = Family("z", States, kind="nonnegative")  # 0 in the states that absorb, and 1 elsewhere.


def injective(square: Term) -> Term:
    return ForAll(v, Implies(Eq(square @ v, 0), Eq(v, 0)))


def invertible(square: Term) -> Term:
    return Eq(PseudoInverse(square) @ square, Identity(States))


def row(time: Term) -> Term:
    """The law of the state some steps after s."""
    return Lambda(s1, MatrixPower(M, time)(s, s1))


def ahead(time: Term, start: Term = s, value: Term = v) -> Term:
    """The mean of a value after some steps."""
    return Sum(MatrixPower(M, time)(start, s1) * value(s1), s1)


def reaches(kernel: Term, start: Term = s, last: Term = n) -> Term:
    """The mean number of visits to one state, up to the last step."""
    return Sum(MatrixPower(kernel, k)(start, this_state), (k, 0, last))


topic.lemma(
    "inverse-solves",
    Claim(Eq(matrix @ u, v), given=[invertible(matrix), Eq(u, Inverse(matrix) @ v)]),
)
topic.lemma(
    "only-solution",
    Claim(
        Eq(rival, u), given=[invertible(matrix), Eq(u, Inverse(matrix) @ v), Eq(matrix @ rival, v)]
    ),
)
topic.lemma(
    "one-entry-of-a-mean",
    Claim(
        Sum(weight(s) * v(s), s) <= c - weight(this_state) * (c - v(this_state)),
        given=[v(s) <= c],
        by=[Sum((1 - Indicator(Eq(s, this_state))) * weight(s) * (c - v(s)), s) >= 0],
    ),
)


def _runs(time: Term) -> Term:
    return ahead(time, s, alive)


def _worst(time: Term) -> Term:
    return Max(_runs(time), s)


_to_come = ahead(t, this_state, Lambda(s1, alive(s1) * v(s1)))
_most = norm(v(s)) * _worst(t)

below_one = Exists(gamma, ForAll(s, v(s) <= gamma))

topic.lemma(
    "uniformly-below-one",
    Claim(
        below_one,
        given=[v(s) < 1],
        by=[Witness({gamma: Max(Max(v(s), s), 0)}), Cases(Max(v(s), s) >= 0)],
    ),
)
topic.lemma(
    "absorption-limit",
    Claim(
        Tends(sequence(t), t, c),
        given=[
            Eq(alive(s) ** 2, alive(s)),
            Eq((1 - alive(s)) * M(s, s1), (1 - alive(s)) * Indicator(Eq(s1, s))),
            _runs(n) <= gamma,
            Eq(c - sequence(t), _to_come),
        ],
        by=[
            _worst(t) >= 0,
            Have(abs(sequence(t) - c) <= _most, (_to_come <= _most, -_to_come <= _most)),
            Have(_worst(t + 1) <= _worst(t), (_runs(t + 1) <= _worst(t),)),
            Have(
                _worst(t + n) <= gamma * _worst(t),
                (
                    Have(
                        _runs(t) <= alive(s) * _worst(t),
                        (Have(Eq(_runs(t), alive(s) * _runs(t)), (Induction(t),)),),
                    ),
                    _runs(n + t) <= _runs(n) * _worst(t),
                    _runs(n + t) <= gamma * _worst(t),
                ),
            ),
            Use("shrinking-limit", {bound: Lambda(t, _worst(t)), scale: norm(v(s))}),
        ],
    ),
)

_top, _bottom = Max(v(s), s), Min(v(s), s)
_peak, _trough = ArgMax(v(s), s), ArgMax(-v(s), s)
_shortfall, _total = _top - v(this_state), Sum(v(s), s)
system = Identity(States) - M + 1

topic.lemma(
    "harmonic-maximum",
    Claim(
        v(s) <= v(this_state),
        given=[reaches(M) > 0, Eq(v(s), stepped)],
        by=[
            Have(
                MatrixPower(M, t)(_peak, this_state) * _shortfall <= 0,
                (
                    Have(Eq(ahead(t), v(s)), (Induction(t),)),
                    Use("one-entry-of-a-mean", {weight: row(t).where({s: _peak}), c: _top}),
                ),
            ),
            reaches(M, _peak) * _shortfall <= 0,
            Have(
                _shortfall <= 0,
                (
                    Implies(_shortfall > 0, reaches(M, _peak) * _shortfall > 0),
                    Cases(_shortfall > 0),
                ),
            ),
        ],
    ),
)
topic.lemma(
    "one-class-solution",
    Claim(
        Eq(v(s), 0),
        given=[reaches(M) > 0, Eq(system @ v, 0)],
        by=[
            Have(_total <= 0, (Eq(_total, stepped.where({s: _peak}) - _top), stepped <= _top)),
            Have(
                _total >= 0, (Eq(_total, stepped.where({s: _trough}) - _bottom), stepped >= _bottom)
            ),
            Have(Eq(_total, 0), (Use("antisymmetry", {axioms.x: _total, axioms.y: 0}),)),
            Have(
                Eq(v(s), v(this_state)), (Use("harmonic-maximum"), Use("harmonic-maximum", {v: -v}))
            ),
        ],
    ),
)

origin = Family("s_start", values=States, latex="s_0")
other_chain = Family("L", States, States, kind="distribution")

topic.lemma(
    "reaching-by-comparison",
    Claim(
        c > 0,
        given=[
            m > 0,
            M(s, s1) >= m * other_chain(s, s1),
            reaches(other_chain, origin) > 0,
            Eq(c, reaches(M, origin)),
        ],
        by=[
            Have(MatrixPower(M, t) >= m**t * MatrixPower(other_chain, t), (Induction(t),)),
            Have(reaches(M, s, t) >= m**t * reaches(other_chain, s, t), (Induction(t),)),
            m**n * reaches(other_chain, origin) > 0,
        ],
    ),
)


def _high(time: Term) -> Term:
    return Max(ahead(time), s)


def _low(time: Term) -> Term:
    return Min(ahead(time), s)


def _span(time: Term) -> Term:
    return _high(time) - _low(time)


_later, _there, _size = Lambda(s, ahead(t)), ahead(t, this_state), Sum(abs(u(s)), s)

topic.lemma(
    "mean-of-a-difference",
    Claim(
        Sum(u(s) * v(s), s) <= c,
        given=[Eq(Sum(u(s), s), 0), Eq(c, _size * (_top - _bottom))],
        by=[u(s) * (v(s) - _bottom) <= abs(u(s)) * (_top - _bottom)],
    ),
)
# Doeblin's argument: rows that share some weight on one state shrink the span of any values.
topic.lemma(
    "mixing-limit",
    Claim(
        Tends(sequence(t), t, c),
        given=[
            MatrixPower(M, n)(s, this_state) >= 1 - gamma,
            Eq(Sum(u(s), s), 0),
            Eq(sequence(t) - c, Sum(u(s) * ahead(t), s)),
        ],
        by=[
            Have(_span(t) >= 0, (_there <= _high(t), _there >= _low(t))),
            Have(_span(t + 1) <= _span(t), (_high(t + 1) <= _high(t), _low(t + 1) >= _low(t))),
            Have(
                _span(t + n) <= gamma * _span(t),
                (
                    Have(
                        ahead(n + t) <= _high(t) - (1 - gamma) * (_high(t) - _there),
                        (Use("one-entry-of-a-mean", {weight: row(n), v: _later, c: _high(t)}),),
                    ),
                    Have(
                        ahead(n + t) >= _low(t) + (1 - gamma) * (_there - _low(t)),
                        (Use("one-entry-of-a-mean", {weight: row(n), v: -_later, c: -_low(t)}),),
                    ),
                ),
            ),
            Have(
                abs(sequence(t) - c) <= _size * _span(t),
                (
                    Use("mean-of-a-difference", {v: _later, c: _size * _span(t)}),
                    Use("mean-of-a-difference", {u: -u, v: _later, c: _size * _span(t)}),
                ),
            ),
            Use("shrinking-limit", {bound: Lambda(t, _span(t)), scale: _size}),
        ],
    ),
)
