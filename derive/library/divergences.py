"""Total variation and KL divergence."""

from __future__ import annotations

from ..claim import Cases, Claim, Have, Use
from ..definitions import KL, TV
from ..notation import And, Family, Implies, Mean, Sum, log
from ..symbols import p, q, x
from .entry import Origin, Topic
from .letters import c
from .sources import slide

topic = Topic("Divergences")

_gap, _weight = p(x) - q(x), p(x) + 2 * q(x)
_total, _spread = Sum(abs(_gap), x), Sum(_gap**2 / _weight, x)


_x, _y = Family("x"), Family("y")
_tangent = 2 * (_total / 3) * abs(_gap) - (_total / 3) ** 2 * _weight
topic.lemma("kl-nonnegative", Claim(KL(p(x), q(x), x) >= 0))
topic.lemma(
    "tv-range",
    Claim(And(TV(p(x), q(x), x) >= 0, TV(p(x), q(x), x) <= 1), by=[abs(_gap) <= p(x) + q(x)]),
)
topic.theorem(
    "pinsker",
    "Pinsker's inequality",
    slide("Lower bound"),
    Claim(
        2 * TV(p(x), q(x), x) ** 2 <= KL(p(x), q(x), x),
        by=[
            abs(_gap) <= _weight,
            Have(
                _tangent <= abs(_gap) ** 2 / _weight,
                (Use("tangent-to-quotient", {c: _total / 3, _x: abs(_gap), _y: _weight}),),
            ),
            Have(
                3 * _spread / 2 <= KL(p(x), q(x), x), (Use("entropy-bound", {_x: p(x), _y: q(x)}),)
            ),
        ],
    ),
    Origin.IMPLICIT,
)
topic.theorem(
    "tv-kl",
    "KL bounds the squared total variation",
    slide("Lower bound"),
    Claim(TV(p(x), q(x), x) ** 2 <= KL(p(x), q(x), x)),
)
_log_ratio = p(x) * log(q(x)) - p(x) * log(p(x))
topic.lemma(
    "likelihood-is-largest",
    Claim(
        Mean(log(q(x)), (x, p(x))) <= Mean(log(p(x)), (x, p(x))),
        given=[Implies(p(x) > 0, q(x) > 0)],
        by=[
            Have(
                _log_ratio <= q(x) - p(x),
                (
                    Cases(p(x) > 0),
                    Use("entropy-above-difference", {_x: p(x), _y: q(x)}),
                ),
            )
        ],
    ),
)
