"""`rlproof list`."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from rlproof.cli import terminal
from rlproof.cli.options import Json
from rlproof.errors import InputError, nearest


def listing(
    word: Annotated[
        str,
        typer.Argument(
            metavar="[WORD]",
            help="Only `core`, `notes`, or what has this in its id, title or topic.",
            show_default=False,
        ),
    ] = "",
    as_json: Json = False,
) -> None:
    """List the library's claims by topic, and the algorithms.

    Nothing is checked here: `rlproof check ID` gives a claim its verdict.

    \b
    Examples:
      rlproof list
      rlproof list trpo
    """
    from derive.rules import ALGORITHMS
    from rlproof import catalogue

    group = catalogue.ids_of(word) if word in catalogue.GROUPS else None
    claims = [
        claim
        for claim in map(catalogue.summary, catalogue.everything())
        if (
            claim["id"] in group
            if group
            else _mentions(word, claim["id"], claim["title"], claim["topic"])
        )
    ]
    algorithms = [
        {"name": one.name, "summary": one.summary, "rests_on": list(one.rests_on)}
        for one in ALGORITHMS.values()
        if not group and _mentions(word, one.name, one.summary, "algorithms")
    ]
    if not claims and not algorithms:
        raise InputError(f"nothing mentions {word!r}{nearest(word, catalogue.ITEMS)}")
    if as_json:
        terminal.show([json.dumps({"claims": claims, "algorithms": algorithms})])
    else:
        terminal.show(_lines(claims, algorithms))


def _mentions(word: str, *texts: str) -> bool:
    return any(word.lower() in text.lower() for text in texts)


def _lines(claims: list[dict[str, Any]], algorithms: list[dict[str, Any]]) -> Iterator[str]:
    from textwrap import shorten

    topics: dict[str, list[tuple[str, str]]] = {}
    for claim in claims:
        remark = claim["remark"] and f" [{claim['remark']}]"
        topics.setdefault(claim["topic"], []).append(
            (claim["id"], shorten(claim["title"], 80) + remark)
        )
    if algorithms:
        topics["Algorithms"] = [(one["name"], one["summary"]) for one in algorithms]
    for topic, rows in topics.items():
        width = max(len(name) for name, _ in rows)
        yield topic
        yield from (f"  {name:<{width}}  {title}" for name, title in rows)
        yield ""
    yield "`rlproof explain ID` shows any of these."
