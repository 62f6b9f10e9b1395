"""The library: what the notes state, what they get wrong, and some results beyond them.

`ENTRIES` goes topic by topic, `LEMMAS` in order of dependence, and `NOTES` in the notes' order.
"""

from __future__ import annotations

from dataclasses import replace

from ..claim import Claim
from . import (
    algebra,
    analysis,
    approximation,
    average_reward,
    bandits,
    chains,
    critics,
    divergences,
    duality,
    episodes,
    finite_horizon,
    gradients,
    improvement,
    limits,
    models,
    monte_carlo,
    multi_step,
    natural_gradient,
    off_policy,
    optimality,
    orders,
    temporal_difference,
    trust_region,
    values,
    visitation,
    witnesses,
)
from .entry import Entry, Origin, Topic
from .sources import SOURCES, position

_FILES: tuple[Topic, ...] = (
    algebra.topic,
    analysis.topic,
    limits.topic,
    orders.topic,
    chains.topic,
    values.topic,
    episodes.topic,
    optimality.topic,
    improvement.topic,
    visitation.topic,
    monte_carlo.topic,
    temporal_difference.topic,
    multi_step.topic,
    divergences.topic,
    off_policy.topic,
    models.topic,
    approximation.topic,
    gradients.topic,
    critics.topic,
    average_reward.topic,
    witnesses.topic,
    trust_region.topic,
    finite_horizon.topic,
    duality.topic,
    natural_gradient.topic,
    bandits.topic,
)
TOPICS = tuple(topic for topic in _FILES if topic.entries)
_ALL = [entry for topic in TOPICS for entry in topic.entries]

ENTRIES: dict[str, Entry] = {
    entry.id: replace(entry, corrects=tuple(e.id for e in _ALL if entry.id in e.repaired_by))
    for entry in _ALL
}
LEMMAS: tuple[Claim, ...] = tuple(claim for topic in _FILES for claim in topic.lemmas)
CORE = (
    "bellman-v",
    "bellman-q",
    "bellman-optimality-v",
    "bellman-optimality-q",
    "policy-gradient",
    "baseline-zero-mean",
    "td-error-advantage",
    "performance-difference",
    "tv-kl",
    "pinsker",
    "pitfall-trpo-bound-tv",
    "trpo-bound-tv",
    "pitfall-trpo-bound-kl",
    "trpo-bound-kl",
    "npg-dual",
    "npg-step",
    "compatible-approximation",
)
NOTES = tuple(
    entry.id
    for entry in sorted(_ALL, key=lambda entry: position(entry.source))
    if entry.origin not in (Origin.BEYOND, Origin.TEMPTATION)
)

__all__ = ["CORE", "ENTRIES", "LEMMAS", "NOTES", "SOURCES", "TOPICS", "Entry", "Origin", "position"]
