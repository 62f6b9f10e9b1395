"""Write a report as one HTML file with MathML. It has no script, and fetches nothing."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence
from importlib.resources import files

from derive.printing import Box, plain, visible
from derive.printing.boxes import row
from derive.printing.lines import Piece, ems, pieces
from derive.printing.mathml import mathml

from .blocks import (
    Block,
    Card,
    Chain,
    Code,
    Display,
    Figure,
    Inline,
    Math,
    Paragraph,
    Phrase,
    Reference,
    Report,
    Section,
    Source,
    Table,
    Tables,
)
from .drawing import svg

_WIDTH = 26  # In ems: the widest fraction that is kept as one is a little narrower.
_PHONE = 13  # What is narrower than this fits beside a relation on any screen.
_SHORT = 10  # A first side that is narrower than this shares its line.
_OPEN_CONTENTS = 30
_HEAD = """<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; style-src 'unsafe-inline'">"""


def document(report: Report) -> str:
    return "\n".join(
        [
            _HEAD,
            f"<title>{_text(report.title)}</title>",
            f"<style>\n{_style()}{''.join(map(_filter_rule, report.counts))}</style>",
            f'<body class="rlproof">\n<h1>{_text(report.title)}</h1>',
            *map(_block, report.summary),
            _filter(report.counts),
            _contents(report.sections),
            "<main>",
            *(_section(n, section) for n, section in enumerate(report.sections, 1)),
            "</main>\n</body>\n</html>\n",
        ]
    )


def fragment(report: Report) -> str:
    """The cards alone, with styles that reach nothing else on the page."""
    cards = (_card(card) for section in report.sections for card in section.cards)
    return f'<style>{_style()}</style><div class="rlproof">{"".join(cards)}</div>'


def _style() -> str:
    return files(__package__).joinpath("style.css").read_text("utf-8")


def _text(text: str) -> str:
    return html.escape(visible(text))


def _filter(counts: dict[str, int]) -> str:
    choices = (
        f'<label><input type="radio" name="verdict" value="{name}"{" checked" * (name == "all")}> '
        f"{name} ({count})</label>"
        for name, count in {"all": sum(counts.values()), **counts}.items()
    )
    return f'<form aria-label="Filter by verdict">{"".join(choices)}</form>'


def _filter_rule(verdict: str) -> str:
    """Hide all else, except a card that a link has just led to."""
    kept = f'[data-verdict="{verdict}"], :target'
    return (
        f'body:has([value="{verdict}"]:checked) :is(main section, article, nav li)'
        f":not({kept}, :has({kept})) {{ display: none; }}\n"
    )


def _contents(sections: Sequence[Section]) -> str:
    entries = []
    for n, section in enumerate(sections, 1):
        cards = "".join(
            f'<li data-verdict="{card.verdict}"><a href="#{card.anchor}">{card.heading}.</a> '
            f"{_phrase(card.title) or _text(card.place)} {_verdict(card)}</li>"
            for card in section.cards
            if card.listed
        )
        entries.append(
            f'<li><a href="#section.{n}">{n}. {_text(section.title)}</a><ol>{cards}</ol></li>'
        )
    short = sum(card.listed for section in sections for card in section.cards) <= _OPEN_CONTENTS
    return (
        f"<nav><details{' open' * short}><summary>Contents</summary>"
        f"<ol>{''.join(entries)}</ol></details></nav>"
    )


def _section(number: int, section: Section) -> str:
    heading = f'<section id="section.{number}">\n<h2>{number}. {_text(section.title)}</h2>'
    parts = (*map(_block, section.introduction), *map(_card, section.cards))
    return "\n".join([heading, *parts, "</section>"])


def _verdict(card: Card) -> str:
    return f'<span class="verdict {card.verdict}">{_text(card.label)}</span>'


def _card(card: Card) -> str:
    title = ". ".join(filter(None, (card.heading, _phrase(card.title))))
    place = f'<p class="place"><code>{_text(card.place)}</code> {_phrase(card.origin)}</p>'
    header = f"<header><h3>{title}</h3>{_verdict(card)}{place}</header>"
    opening = f'<article id="{card.anchor}" data-verdict="{card.verdict}">'
    return "\n".join([opening, header, *map(_block, card.blocks), "</article>"])


def _phrase(phrase: Iterable[Inline]) -> str:
    return "".join(map(_inline, phrase))


def _inline(part: Inline) -> str:
    match part:
        case Math(box):
            return _math(box)
        case Code(text):
            return f"<code>{_text(text)}</code>"
        case Reference(anchor, text):
            return f'<a href="#{anchor}">{_text(text)}</a>'
    return _text(part)


def _math(box: Box) -> str:
    return _nested(pieces(box, _WIDTH))


def _nested(cut: Sequence[Piece]) -> str:
    """Pieces in groups, split first where they are least deeply nested."""
    whole = row(*(piece.box for piece in cut))
    if len(cut) == 1 or ems(whole) <= _PHONE:
        return f"<math>{mathml(whole)}</math>"
    loosest = min(piece.cut.depth for piece in cut[1:])
    starts = [n for n, piece in enumerate(cut) if n == 0 or piece.cut.depth == loosest]
    groups = (cut[start:end] for start, end in zip(starts, [*starts[1:], len(cut)], strict=True))
    return "".join(f'<span class="group">{_nested(group)}</span>' for group in groups)


def _line(box: Box, reason: Phrase, classes: str = "line") -> str:
    why = f'<span class="reason">{_phrase(reason)}</span>' if reason else ""
    return f'<div class="{classes}"><div class="formula">{_math(box)}</div>{why}</div>'


def _block(block: Block) -> str:
    match block:
        case Paragraph(lead, text, style):
            opening = '<p class="remark">' if style == "remark" else "<p>"
            return f"{opening}{lead and f'<em>{_text(lead)}.</em> '}{_phrase(text)}</p>"
        case Display(box, label, reason):
            return (
                f'<div class="chain"><span>{label}</span>{_line(box, reason, "line whole")}</div>'
            )
        case Chain(first, lines, label):
            rows = "\n".join(
                f'<span class="sign">{_math(line.sign)}</span>{_line(line.box, line.reason)}'
                for line in lines
            )
            opening = f'<div class="chain{" long" * (ems(first) > _SHORT)}"><span>{label}</span>'
            return f"{opening}{_line(first, (), 'line first')}\n{rows}</div>"
        case Tables(tables):
            return f'<div class="tables">{"".join(map(_table, tables))}</div>'
        case Figure(drawing, caption):
            words = (
                plain(x.box) if isinstance(x, Math) else getattr(x, "text", x) for x in caption
            )
            picture = svg(drawing, visible("".join(map(str, words))))
            return f"<figure>{picture}<figcaption>{_phrase(caption)}</figcaption></figure>"
        case Source(text):
            return "<pre>" + "\n".join(map(_text, text.splitlines())) + "</pre>"


def _table(table: Table) -> str:
    def cells(phrases: Sequence[Phrase], keys: int) -> str:
        tags = ["th"] * keys + ["td"] * len(phrases)
        parts = (
            f"<{tag}>{_phrase(cell)}</{tag}>" for cell, tag in zip(phrases, tags, strict=False)
        )
        return f"<tr>{''.join(parts)}</tr>"

    title = f"<caption>{_phrase(table.title)}</caption>" if table.title else ""
    header = f"<thead>{cells(table.header, len(table.header))}</thead>" if table.header else ""
    rows = "".join(cells(cells_of_row, table.keys) for cells_of_row in table.rows)
    return f"<table>{title}{header}<tbody>{rows}</tbody></table>"
