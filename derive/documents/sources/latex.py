"""Walk a LaTeX document, following its inputs and expanding its macros."""

from __future__ import annotations

import os
import re
from pathlib import Path

from .. import limits
from ..errors import DocumentError
from .macros import Macros
from .passages import DISPLAYS, Contents, Display, Mark
from .project import Project, load
from .tokens import BROKEN, PARAGRAPH, Source, Stream, Token, joined, tokenize

_SECTIONS = (r"\chapter", r"\section", r"\subsection", r"\subsubsection")
_BREAKS = (PARAGRAPH, r"\item", r"\par", r"\paragraph", r"\frametitle", r"\frame")
_INPUTS = (r"\input", r"\include", r"\subfile", r"\import", r"\subimport")
_STYLES = {
    **dict.fromkeys((r"\usepackage", r"\RequirePackage"), ".sty"),
    **dict.fromkeys((r"\documentclass", r"\LoadClass"), ".cls"),
}
_REFERENCES = (r"\ref", r"\eqref", r"\cref", r"\Cref", r"\autoref")
_NOT_WORDS = (r"\cite", r"\citep", r"\citet", r"\includegraphics", r"\vspace", r"\hspace")
_PICTURES = re.compile(r"algorithm.*|tikzpicture|figure\*?")
_BLOCKS = {
    "proof": re.compile(r"proof|pf$"),
    "assumption": re.compile(r"ass(um|m|$)|hypoth|condition"),
    "definition": re.compile(r"def"),
    "theorem": re.compile(r"theo|thm|lem|prop|cor|claim|fact"),
}


class Walker:
    """Adds the passages of TeX sources to `contents`."""

    def __init__(self, contents: Contents, macros: Macros, project: Project | None) -> None:
        self.contents, self.macros, self.project = contents, macros, project
        self.open: list[Path] = []
        self.opened = 0
        self.styles: set[Path] = set()
        self.pictures = 0
        self.target: Path | None = None
        self.finished = False

    def chapter(self, source: Source, path: Path) -> None:
        """Walk a file. If it is a chapter, first walk its root as far as the chapter."""
        if self.project is not None and self.project.root.resolve() != path.resolve():
            self.target = path.resolve()
            self.file(load(self.project.root))
            self.contents.add(Mark("section"))
            self.contents.first = len(self.contents.passages)
            self.contents.warnings.clear()
            self.target, self.finished = None, False
        self.file(source)

    def file(self, source: Source, text: bool = True) -> None:
        """Walk one source. Without `text`, only its definitions are taken."""
        path = Path(source.file or "")
        if source.file is not None and (self.target is None or not text):
            self.contents.files.append(path)
        self.open.append(path.resolve())
        stream = Stream(self.macros.allow(tokenize(source)))
        while not self.finished and (token := self.macros.next(stream, expand=text)):
            if token.text in _STYLES or token.text in _INPUTS:
                self._input(token, stream, text)
            elif token.text == r"\endinput":
                break
            elif text:
                self._token(token, stream)
        self.open.pop()

    def _token(self, token: Token, stream: Stream) -> None:
        text, contents = token.text, self.contents
        if text == "$":
            double = bool(stream) and stream.pending[-1].text == "$" and stream.take("$")
            self._formula(token, stream, "$$" if double else "$")
        elif text in (r"\[", r"\("):
            self._formula(token, stream, r"\]" if text == r"\[" else r"\)")
        elif text in _BREAKS:
            contents.words(PARAGRAPH)
        elif text[0] == "%":
            contents.comment(text.lstrip("%"), token)
        elif text[0] == BROKEN:
            self._warn(token, text[1:])
        elif text[0] != "\\":
            contents.words({"{": "", "}": "", "~": " "}.get(text, text))
        elif text in (r"\begin", r"\end"):
            self._environment(token, stream)
        elif text in _SECTIONS:
            stream.take("*")
            stream.optional()
            title = stream.argument()
            contents.add(Mark("section", joined(title)))
            stream.push([*title, token.saying(PARAGRAPH)])
        elif text == r"\label" or text in _REFERENCES:
            contents.add(Mark("label" if text == r"\label" else "ref", stream.name()))
        elif text == r"\ensuremath":
            contents.inline(self.macros.expanded(stream.argument()))
        elif text in _NOT_WORDS:
            stream.take("*")
            stream.optional()
            stream.argument()
        else:
            contents.words(" ")

    def _environment(self, token: Token, stream: Stream) -> None:
        name, begins = stream.name(), token.text == r"\begin"
        title = self.macros.theorems.get(name, name).lower()
        kind = next((kind for kind, names in _BLOCKS.items() if names.match(title)), None)
        if begins and name in DISPLAYS:
            if name.startswith(("alignat", "xalignat", "IEEE", "empheq")):
                stream.optional()
                stream.argument()
            self._formula(token, stream, name)
        elif name == "document" and not begins:
            stream.pending.clear()
        elif _PICTURES.fullmatch(name):
            self.pictures = max(0, self.pictures + (1 if begins else -1))
        elif kind is not None:
            heading = (stream.optional() or []) if begins else []
            self.contents.add(Mark(kind, joined(heading)) if begins else Mark("end"))
        elif name != "subequations":
            self.contents.words(PARAGRAPH)

    def _formula(self, opener: Token, stream: Stream, closer: str) -> None:
        """Collect a formula. One that is never closed ends where no formula could go on."""
        tokens: list[Token] = []
        depth, closed = 0, False
        while not closed and (token := self.macros.next(stream)):
            text = token.text
            depth += (text == "{") - (text == "}")
            name = ""
            if text in (r"\begin", r"\end"):
                name = joined(reversed(stream.pending[-24:])).partition("}")[0].lstrip(" {")
            if text == "$" and closer == "$$":
                closed = bool(stream) and stream.pending[-1].text == "$" and stream.take("$")
            elif text == r"\end" and name == closer:
                closed = bool(stream.argument())
            else:
                closed = text == closer and (depth <= 0 or closer != "$")
            ends = name in DISPLAYS or name == "document" or text in (*_SECTIONS, r"\[")
            if not closed and (ends or (text == PARAGRAPH and closer in ("$", r"\)", "$$"))):
                stream.push([token])
                break
            if not closed:
                tokens.append(token)
        if closer not in ("$", r"\)"):
            fault = [] if closed else [opener.saying(BROKEN + "the formula is never closed")]
            self.contents.add(Display(tokens + fault))
        elif closed and not self.pictures:
            self.contents.inline(tokens)

    def _input(self, token: Token, stream: Stream, text: bool) -> None:
        suffix = _STYLES.get(token.text, ".tex")
        stream.optional()
        folder = stream.name() if token.text.endswith("import") else ""
        if stream.peek() == "{":
            names = joined(self.macros.expanded(stream.argument()))
        else:
            stream.take(" ")
            names = joined(stream.argument())
            while stream and not stream.pending[-1].text.isspace():
                names += stream.pop().text
        for name in names.split(",") if suffix != ".tex" else [names]:
            name = os.path.join(folder, name.strip().strip('"'))
            found: Path | str = "cannot be followed from a string"
            if self.project is not None:
                found = self.project.find(name, Path(token.source.file or ""), suffix)
            if isinstance(found, Path):
                self._follow(token, found, text and found.suffix.lower() in (".tex", ".ltx"))
            elif suffix == ".tex" and text:
                self._warn(token, f"{token.text}{{{name}}} {found}, so it is not checked")

    def _follow(self, token: Token, path: Path, text: bool) -> None:
        real = path.resolve()
        self.opened += 1
        if real == self.target:
            self.finished = True
        elif not text and real in self.styles:
            return
        elif real in self.open or len(self.open) >= limits.INPUT_DEPTH:
            raise DocumentError(
                f"{token.source.file}, line {token.line}: {token.text} of {path.name} makes a "
                f"loop, or passes the limit of {limits.INPUT_DEPTH} files inside one another"
            )
        elif self.opened > limits.INPUT_FILES:
            raise DocumentError(f"{token.source.file} passes {limits.INPUT_FILES} input files")
        else:
            self.styles.add(real)
            try:
                source = load(path)
            except DocumentError as error:
                self._warn(token, str(error))
            else:
                self.file(source, text)

    def _warn(self, token: Token, message: str) -> None:
        self.contents.warnings.append(f"{token.source.file or 'line'}:{token.line}: {message}")
