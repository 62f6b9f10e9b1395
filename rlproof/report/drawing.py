"""Pictures as a few shapes, which are written as TikZ or as SVG. Lengths are in ems; y is up."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape as escape_html
from typing import Literal

from derive.printing import Box, escape, tex, visible
from derive.printing.plain import plain

# Ink, grid, then colours that stay apart for colour-blind readers.
COLOURS = ("222222", "DDDDDD", "0072B2", "D55E00", "009E73", "CC79A7", "E69F00", "56B4E9")
INK, GRID, FIRST_COLOUR = 0, 1, 2
LETTER_WIDTH, LINE_HEIGHT = 0.42, 1.1  # Of a label.
Anchor = Literal["start", "middle", "end"]
_TIKZ_ANCHORS = {"start": "west", "middle": "center", "end": "east"}


@dataclass(frozen=True)
class Stroke:
    points: tuple[complex, ...]
    colour: int = INK
    dashed: bool = False
    filled: bool = False


@dataclass(frozen=True)
class Label:
    at: complex
    text: str | Box
    anchor: Anchor = "middle"

    @property
    def plain(self) -> str:
        return visible(self.text) if isinstance(self.text, str) else plain(self.text)

    @property
    def corners(self) -> tuple[complex, complex]:
        width = LETTER_WIDTH * len(self.plain)
        left = self.at - width * {"start": 0, "middle": 0.5, "end": 1}[self.anchor]
        return left - 0.5j * LINE_HEIGHT, left + width + 0.5j * LINE_HEIGHT


@dataclass(frozen=True)
class Drawing:
    strokes: tuple[Stroke, ...]
    labels: tuple[Label, ...]


def tikz(drawing: Drawing) -> str:
    def place(point: complex) -> str:
        return f"({point.real:.2f},{point.imag:.2f})"

    lines = [r"\begin{tikzpicture}[x=1em,y=1em,inner sep=0,font=\footnotesize,line join=round]"]
    for n in sorted({stroke.colour for stroke in drawing.strokes}):
        lines.append(rf"\definecolor{{rl{n}}}{{HTML}}{{{COLOURS[n]}}}")
    for stroke in drawing.strokes:
        style = f"rl{stroke.colour}" + ",thick" * (stroke.colour >= FIRST_COLOUR)
        style += ",dashed" * stroke.dashed + ",fill" * stroke.filled
        lines.append(rf"\draw[{style}] {'--'.join(map(place, stroke.points))};")
    for label in drawing.labels:
        text = escape(label.text) if isinstance(label.text, str) else f"${tex(label.text)}$"
        lines.append(
            rf"\node[anchor={_TIKZ_ANCHORS[label.anchor]}] at {place(label.at)} {{{text}}};"
        )
    return "\n".join([*lines, r"\end{tikzpicture}"])


def svg(drawing: Drawing, description: str) -> str:
    """Ten units to the em, since browsers will not set text that is one unit high."""
    points = [point for stroke in drawing.strokes for point in stroke.points]
    points += [corner for label in drawing.labels for corner in label.corners]
    xs, ys = [10 * p.real for p in points], [-10 * p.imag for p in points]
    width, height = max(xs) - min(xs) + 10, max(ys) - min(ys) + 10
    parts = [
        f'<svg role="img" aria-label="{escape_html(description)}" width="{width / 10:.1f}em" '
        f'viewBox="{min(xs) - 5:.0f} {min(ys) - 5:.0f} {width:.0f} {height:.0f}">'
    ]
    for stroke in drawing.strokes:
        colour = "#" + COLOURS[stroke.colour] if stroke.colour >= FIRST_COLOUR else "currentColor"
        path = " ".join(f"{10 * p.real:.1f},{-10 * p.imag:.1f}" for p in stroke.points)
        parts.append(
            f'<polyline points="{path}" stroke="{colour}" '
            f'fill="{colour if stroke.filled else "none"}" '
            f'stroke-width="{1.1 if stroke.colour >= FIRST_COLOUR else 0.6}"'
            + ' opacity=".15"' * (stroke.colour == GRID)
            + ' stroke-dasharray="4 3"' * stroke.dashed
            + "/>"
        )
    for label in drawing.labels:
        parts.append(
            f'<text x="{10 * label.at.real:.1f}" y="{2.8 - 10 * label.at.imag:.1f}" '
            f'text-anchor="{label.anchor}">{escape_html(label.plain)}</text>'
        )
    return "".join([*parts, "</svg>"])
