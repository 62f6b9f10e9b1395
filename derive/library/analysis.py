"""General facts about means and matrices. None is an entry: later proofs use them."""

from __future__ import annotations

from ..claim import Claim
from ..notation import Family, Max, Sum
from ..sorts import TIME
from ..symbols import Outcomes, States, gamma, s, s1, t
from .entry import Topic
from .letters import v

topic = Topic("Analysis")

f, other = Family("f", Outcomes), Family("g", Outcomes)
M = Family("M", States, States, kind="distribution")
sequence = Family("x", TIME)
stepped = Sum(M(s, s1) * v(s1), s1)

topic.lemma(
    "maximum-principle",
    Claim(v(s) <= 0, given=[v(s) <= gamma * stepped], by=[Max(v(s), s) <= 0]),
)
topic.lemma(
    "geometric-decay",
    Claim(sequence(t) <= gamma**t * sequence(0), given=[sequence(t + 1) <= gamma * sequence(t)]),
)
