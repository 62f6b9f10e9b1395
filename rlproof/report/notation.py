"""The notation section: every definition that the report uses, each after those it rests on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from derive.printing import Printer, plain
from derive.printing.boxes import BREAK, row
from derive.printing.glyphs import ASSIGN, SYMBOLS, fenced
from derive.sorts import PROP
from derive.terms import Definition, Term, subterms, var

from .blocks import Block, Display, Paragraph
from .prose import prose

_ALWAYS = (
    "Every set of states, actions or other indices is finite and may have any size, and times "
    "run over 0, 1, 2, … . A statement holds for every value of the letters that it leaves free."
)
# What to say if a report has a variable of this name, or a node of this operator.
_LETTERS = {
    "P": "P is the transition kernel",
    "r": "r the reward",
    "gamma": "γ the discount",
    "start": "μ the distribution of the first state",
    "pi": "π a policy",
    "pi_theta": "π_θ a policy with parameters θ",
}
_OPERATORS = {
    "expect": "E_π and Pr_π are taken over the paths that follow π, on which r_{t+1} is the "
    "reward for the step from s_t to s_{t+1}. Conditioning on s_t starts the paths there.",
    "indicator": "𝟙[…] is 1 if the statement in it holds, and otherwise 0.",
    "relative_entropy": "In a divergence, p log(p/q) is 0 if p = 0, and otherwise +∞ if q = 0.",
    "defined": "An argument such as γ := 1 takes the place of that letter throughout a definition.",
}


def definitions_in(terms: Iterable[Term]) -> list[Definition]:
    """The definitions that the terms use, directly or not, each after those in its body."""
    found: dict[Definition, None] = {}

    def visit(term: Term) -> None:
        for node in subterms(term):
            if node.op == "defined" and node.data not in found:
                visit(node.data.body)
                found[node.data] = None

    for term in terms:
        visit(term)
    return list(found)


def defining(definition: Definition) -> Display:
    use = Term("defined", tuple(map(var, definition.parameters)), definition)
    printer = Printer([use, definition.body])
    if use.sort == PROP:
        left, right = fenced(printer.box(use)), printer.box(definition.body)
        return Display(row(left, BREAK, SYMBOLS["⟺"], right))
    return Display(row(printer.side(use), BREAK, ASSIGN, printer.side(definition.body)))


def notation(terms: list[Term]) -> Iterator[Block]:
    definitions = definitions_in(terms)
    nodes = {node for term in (*terms, *(d.body for d in definitions)) for node in subterms(term)}
    names = {node.data.name for node in nodes if node.op == "var"}
    operators = {node.op for node in nodes}
    letters = [words for name, words in _LETTERS.items() if name in names and "P" in names]
    remarks = [words for op, words in _OPERATORS.items() if op in operators]
    yield Paragraph(
        "", prose(" ".join([_ALWAYS, *[", ".join(letters) + "."] * bool(letters), *remarks]))
    )
    displays = [defining(definition) for definition in definitions if definition.latex]
    yield from {plain(display.box): display for display in displays}.values()
