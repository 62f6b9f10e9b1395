"""Total variation and KL divergence."""

from __future__ import annotations

from ..claim import Claim
from ..definitions import KL, TV
from ..symbols import p, q, x
from .entry import Origin, Topic
from .sources import slide

topic = Topic("Divergences")

topic.theorem(
    "pinsker",
    "Pinsker's inequality",
    slide("Lower bound"),
    Claim(2 * TV(p(x), q(x), x) ** 2 <= KL(p(x), q(x), x)),
    Origin.IMPLICIT,
)
topic.theorem(
    "tv-kl",
    "KL bounds the squared total variation",
    slide("Lower bound"),
    Claim(TV(p(x), q(x), x) ** 2 <= KL(p(x), q(x), x)),
)
