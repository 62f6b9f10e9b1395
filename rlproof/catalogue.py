"""The library's claims and its experiments together, by id, by topic and in the notes' order."""

from __future__ import annotations

from collections.abc import Iterable

from derive.library import CORE, ENTRIES, NOTES, Entry, Origin, position
from rlproof.errors import InputError, nearest
from rlproof.experiments import EXPERIMENTS, Experiment

GROUPS = ("core", "notes")
ITEMS: dict[str, Entry | Experiment] = {**ENTRIES, **{one.id: one for one in EXPERIMENTS}}


def by_topic() -> dict[str, list[Entry | Experiment]]:
    topics: dict[str, list[Entry | Experiment]] = {}
    for item in ITEMS.values():
        topics.setdefault(item.topic, []).append(item)
    return topics


def everything() -> tuple[str, ...]:
    return tuple(item.id for items in by_topic().values() for item in items)


def ids_of(word: str) -> tuple[str, ...]:
    """The ids that a word stands for; none if it is neither an id nor a group."""
    if word == "core":
        return CORE
    if word == "notes":
        ids = (*NOTES, *(one.id for one in EXPERIMENTS))
        return tuple(sorted(ids, key=lambda id: position(ITEMS[id].source)))
    return (word,) if word in ITEMS else ()


def unknown(word: str, others: Iterable[str] = ()) -> InputError:
    hint = nearest(word, (*ITEMS, *others)) or "."
    return InputError(f"unknown id {word!r}{hint} `rlproof list` shows every id")


def corrects_notes(entry: Entry) -> bool:
    """Whether an entry stands in for something that the notes print."""
    printed = (ENTRIES[id].origin == Origin.MISPRINT for id in entry.corrects)
    return entry.origin == Origin.REPAIRED or (entry.origin != Origin.PRINTED and any(printed))


def summary(id: str) -> dict[str, str]:
    """What a list says of an id. `expected` is the verdict that it should get, not one it got."""
    item = ITEMS[id]
    about = {"id": id, "topic": item.topic, "source": item.source}
    if isinstance(item, Experiment):
        return about | {"title": item.statement, "expected": "tested", "remark": "an experiment"}
    remark = "false" if item.repaired_by else "corrects the notes" if corrects_notes(item) else ""
    return about | {
        "title": item.title,
        "expected": item.expected,
        "origin": str(item.origin),
        "remark": remark,
    }
