"""What a report says about an algorithm: its update rules, and the claims that it rests on."""

from __future__ import annotations

from derive.printing import Printer
from derive.printing.boxes import BREAK, Words, row
from derive.printing.glyphs import SYMBOLS
from derive.rules import Algorithm, Rule

from .blocks import Block, Card, Code, Display, Paragraph, Phrase
from .prose import References, cited, prose


def anchor_of(name: str) -> str:
    return "algos." + name.replace("_", "-")


def update_rule(rule: Rule, reason: Phrase = ()) -> Display:
    body = rule.definition.body
    name = Words(rule.name.replace("_", " "))
    return Display(row(name, BREAK, SYMBOLS["="], Printer([body]).side(body)), reason=reason)


def algorithm_card(algorithm: Algorithm, heading: str, references: References) -> Card:
    blocks: list[Block] = [Paragraph("", prose(algorithm.summary))]
    blocks += [
        update_rule(rule, ("a term of ", *cited([rule.claim], references)))
        for rule in dict.fromkeys(algorithm.rules)
    ]
    if algorithm.rests_on:
        blocks.append(
            Paragraph("Rests on", (*cited(algorithm.rests_on, references), "."), "remark")
        )
    name = algorithm.name
    return Card(anchor_of(name), heading, (Code(name),), "", tuple(blocks))
