"""Write a report as LaTeX.

TeX itself breaks the formulas, at the places marked here, so they fit a column of any width.
Numbers are written out, so that no reference is undefined even on a first run.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from importlib.resources import files

from derive.printing import Box, escape, tex
from derive.printing.boxes import Words, items_of, row
from derive.printing.lines import Cut, ems, pieces

from .blocks import (
    Block,
    Card,
    Chain,
    Code,
    Display,
    Figure,
    Inline,
    Line,
    Math,
    Paragraph,
    Reference,
    Report,
    Section,
    Source,
    Table,
    Tables,
)
from .drawing import tikz
from .signature import SIGNATURE

_PREAMBLE = r"""\documentclass[10pt,a4paper]{article}
\IfFileExists{lmodern.sty}{\usepackage[T1]{fontenc}\usepackage{lmodern}}{}
\usepackage[hmargin=27mm,vmargin=26mm]{geometry}
\usepackage{amsmath,amssymb,graphicx,booktabs,tikz}
\definecolor{rllink}{HTML}{1F4E8C}
\usepackage[colorlinks,linkcolor=rllink,bookmarksdepth=1]{hyperref}
\raggedbottom
\makeatletter
\renewcommand\section{\@startsection{section}{1}{0pt}{-4ex plus-1ex}{1.5ex}%
  {\Large\bfseries\raggedright}}
\renewcommand\@pnumwidth{2.2em}
\renewcommand\@tocrmarg{3em plus 1fil}
\renewcommand\l@section{\addvspace{1ex}\@dottedtocline{1}{0pt}{2em}}
\renewcommand\l@subsection{\@dottedtocline{2}{2em}{8em}}
\newcommand\rlcontents[1]{\addcontentsline{toc}{subsection}{\texorpdfstring{\unexpanded{#1}}{}}}
\makeatother"""
_COLOURS = {"proved": "1B7837", "tested": "9A6700", "refuted": "B2182B", "failed": "B2182B"}
_WIDTH = 37  # In ems: the widest fraction that is kept as one is a little narrower.
_SAFE = 7  # In ems: what is narrower than this fits any column unscaled.
_LONG_WORD = re.compile(r"[^ ]{20,}")


def document(report: Report) -> str:
    writer = _Writer("")
    return "\n".join(
        [
            f"% {SIGNATURE}",
            _PREAMBLE,
            _macros(),
            r"\begin{document}\begin{rlreport}",
            rf"{{\centering\LARGE {_words(report.title)}\par}}\bigskip",
            *map(writer.block, report.summary),
            r"{\parskip0pt\hypersetup{linkcolor=black}\tableofcontents}",
            *(line for section in report.sections for line in writer.section(section)),
            r"\end{rlreport}\end{document}",
            "",
        ]
    )


def fragment(report: Report, name: str) -> str:
    """The results alone. Their labels are `name:id`, so a paper can hold several fragments."""
    writer = _Writer(re.sub(r"[^A-Za-z0-9-]", "-", name) + ":", standalone=False)
    return "\n".join(
        [
            f"% {SIGNATURE}",
            r"% It needs \usepackage{amsmath,amssymb,graphicx}, and tikz for the drawings.",
            _macros(),
            r"\begin{rlreport}",
            *(line for section in report.sections for line in writer.section(section)),
            r"\end{rlreport}",
            "",
        ]
    )


def _macros() -> str:
    return files(__package__).joinpath("macros.tex").read_text("utf-8").rstrip()


def _words(text: str) -> str:
    """Text that can be broken into lines, however long its words are."""
    parts, end = [], 0
    for word in _LONG_WORD.finditer(text):
        cuts = re.findall(r".{1,8}?[-/_:,}]|.{1,9}", word[0], re.DOTALL)
        parts += [escape(text[end : word.start()]), "\\allowbreak\n".join(map(escape, cuts))]
        end = word.end()
    return "".join([*parts, escape(text[end:])])


def _formula(box: Box, displayed: bool = True) -> str:
    first, *rest = pieces(box, _WIDTH)
    later = (f"{_break(piece.cut)}\n {_unbroken(piece.box, displayed)}" for piece in rest)
    return " ".join([_unbroken(first.box, displayed), *later])


def _break(cut: Cut) -> str:
    return r"\rlnewline" if cut.forced else rf"\rlbreak{{{min(cut.depth, 12)}}}"


def _unbroken(box: Box, displayed: bool) -> str:
    """A piece that shrinks if it must. A leading sign stays outside, to keep its spacing."""
    if ems(box) <= _SAFE:
        return tex(box)
    sign, *rest = items_of(box)
    if getattr(sign, "role", "") in ("sign", "relation"):
        return f"{tex(sign)} {_unbroken(row(*rest), displayed)}"
    return rf"\rlwide{{{tex(box)}}}" if displayed else rf"\rlfit{{${tex(box)}$}}"


@dataclass(frozen=True)
class _Writer:
    prefix: str
    standalone: bool = True

    def phrase(self, phrase: Iterable[Inline]) -> str:
        return "".join(map(self.inline, phrase))

    def inline(self, part: Inline) -> str:
        match part:
            case Math(Words(text)):
                return _words(text)
            case Math(box):
                return f"${_formula(box, displayed=False)}$" if tex(box) else ""
            case Code(text):
                return rf"\texttt{{{_words(text)}}}"
            case Reference(anchor, text):
                return rf"\rllink{{{self.prefix}{anchor}}}{{{escape(text).replace(' ', '~')}}}"
        return _words(part)

    def section(self, section: Section) -> Iterator[str]:
        title = _words(section.title)
        if self.standalone:
            bookmark = unicodedata.normalize("NFKD", section.title).encode("ascii", "ignore")
            safe = re.sub(r"[^\w .,:/-]", " ", bookmark.decode()).replace("_", r"\_")
            yield rf"\section{{\texorpdfstring{{{title}}}{{{safe}}}}}"
        else:
            yield rf"\par\bigskip\noindent\textbf{{\large {title}}}\par\nopagebreak"
        yield from map(self.block, section.introduction)
        for card in section.cards:
            yield from self.card(card)

    def card(self, card: Card) -> Iterator[str]:
        title, label = self.phrase(card.title), _words(card.label)
        label = label and rf"\rlcolour{{{_COLOURS.get(card.verdict, '555555')}}}{{{label}}}"
        place = (Code(card.place),) if card.place else ()
        fields = (
            self.prefix + card.anchor,
            card.heading.split()[-1],
            card.heading,
            f". {title}" if title else "",
            label,
            r"\quad ".join(map(self.phrase, filter(None, (place, card.origin)))),
        )
        yield "\n" + r"\rlresult" + "".join(f"{{{field}}}" for field in fields)
        if card.listed and self.standalone:
            entry = rf"\numberline{{{card.heading}}}{title or _words(card.place)}"
            entry += rf"\quad{{\footnotesize {label}}}"
            yield rf"\rlcontents{{{entry}}}"
        yield from map(self.block, card.blocks)

    def block(self, block: Block) -> str:
        match block:
            case Paragraph(lead, text, style):
                body = (lead and rf"\emph{{{escape(lead)}.}} ") + self.phrase(text)
                return body + r"\par" if style == "plain" else rf"\rl{style}{{{body}}}"
            case Display(box, label, reason):
                return rf"\rldisplay{{{label}}}{{{_formula(box)}}}{{{self.phrase(reason)}}}"
            case Chain(first, lines, label):
                # TeX measures a first side that may be short. A huge one would overflow it.
                side = f"{{{_formula(first)}}}"
                sides = side + "{}" if ems(first) < _WIDTH else "{}" + side
                rows = map(self.line, lines)
                return "\n".join([rf"\begin{{rlchain}}{{{label}}}{sides}", *rows, r"\end{rlchain}"])
            case Tables(tables):
                return "\\rltables{" + "\\hskip2.5em\n".join(map(self.table, tables)) + "}"
            case Figure(drawing, caption):
                return f"\\rlfigure{{{tikz(drawing)}}}{{{self.phrase(caption)}}}"
            case Source(text):
                typed = (_words(line.expandtabs(2)) for line in text.splitlines())
                return "\\rlsource{" + "\\par\n".join(typed) + "}"

    def line(self, line: Line) -> str:
        return rf"\rlline{{{tex(line.sign)} {_formula(line.box)}}}{{{self.phrase(line.reason)}}}"

    def table(self, table: Table) -> str:
        def cells(phrases: Iterable[Iterable[Inline]]) -> str:
            return " & ".join(map(self.phrase, phrases)) + r" \tabularnewline"

        count = len(table.header)
        lines = [rf"\leavevmode\rlfit{{\begin{{tabular}}[t]{{{'c' * count}}}"]
        if table.title:
            title = self.phrase(table.title)
            lines.append(rf"\multicolumn{{{count}}}{{c}}{{{title}}}\tabularnewline")
        lines += [r"\rlrule", *[cells(table.header), r"\rlrule"] * bool(table.header)]
        return "\n".join([*lines, *map(cells, table.rows), r"\rlrule\end{tabular}}"])
