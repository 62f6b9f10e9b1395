"""Collect macro definitions and expand their uses. Nothing else of TeX is carried out."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from .. import limits
from ..errors import DocumentError
from .tokens import BROKEN, Stream, Token, joined, tokens_of

_FINAL = -1  # The depth of a token that `\let` copied from TeX itself, which never expands.

# Packages restyle these, with TeX programming that would hide what they stand for.
_KEPT = frozenset(
    "\\" + name
    for name in re.split(
        r"\s+",
        r"""begin end left right frac sum prod int sqrt max min log exp label ref eqref text item
        section subsection subsubsection chapter paragraph input include hat bar tilde overline
        widehat widetilde mathbb mathcal mathbf mathrm boldsymbol big Big bigg Bigg [ ] ( ) \
        cdot cdots ldots dots le leq ge geq mid nabla proof endproof eqdef defeq""",
    )
)


@dataclass(frozen=True)
class Macro:
    """Each parameter is "" (one argument), "[" (optional), "*" or the token that ends it."""

    body: Sequence[Token]
    parameters: tuple[str, ...] = ()
    defaults: tuple[Sequence[Token], ...] = ()
    prefix: str = ""


class Macros:
    """The macros known so far."""

    def __init__(self) -> None:
        self.table: dict[str, Macro] = {}
        self.glossary: dict[str, list[Token]] = {}
        self.theorems: dict[str, str] = {}
        self.allowance = limits.MACRO_TOKENS * 20
        self._produced = 0

    def allow(self, tokens: Sequence[Token]) -> Sequence[Token]:
        """Count tokens of a source, so that all expansion stays linear in the sources' size."""
        self.allowance += limits.EXPANSION_FACTOR * len(tokens)
        return tokens

    def next(self, stream: Stream, expand: bool = True) -> Token | None:
        """The next token that is neither a definition nor a macro."""
        while stream:
            token = stream.pop()
            name = token.text
            if not token.depth:
                self._produced = 0
            if name[0] != "\\" or token.depth == _FINAL:
                return token
            if name in _DEFINERS:
                stream.take("*")
                _DEFINERS[name](self, stream, name)
            elif name == r"\iffalse":
                _skip_branch(stream)
            elif not expand or (macro := self._find(name, stream)) is None:
                return token
            elif fault := self._expand(token, macro, stream):
                while stream and stream.pending[-1].depth > 0:
                    stream.pop()
                return token.saying(BROKEN + fault)
        return None

    def expanded(self, tokens: Sequence[Token]) -> list[Token]:
        stream = Stream(self.allow(tokens))
        return list(iter(lambda: self.next(stream), None))

    def _find(self, name: str, stream: Stream) -> Macro | None:
        if name in (r"\begin", r"\end") and stream.peek() == "{":
            ahead = joined(reversed(stream.pending[-40:])).lstrip()
            if (macro := self.table.get(name + ahead[: ahead.find("}") + 1])) is not None:
                stream.argument()
            return macro
        if name in (r"\gls", r"\glssymbol", r"\Gls", r"\glsentryname") and name not in self.table:
            stream.take("*")
            key = stream.name()
            body = self.glossary.get(key) or tokens_of(rf"\mathrm{{{key}}}")
            ahead = joined(reversed(stream.pending[-2:]))
            return Macro([*body, *((stream.optional() or []) if ahead in ("[^", "[_") else [])])
        return self.table.get(name) or _usual().get(name)

    def _expand(self, use: Token, macro: Macro, stream: Stream) -> str | None:
        last = stream.pending[-1] if stream else use
        arguments = _arguments(macro, stream)
        end = use.end
        if stream and stream.pending[-1] is not last and stream.pending[-1].source is use.source:
            end = max(end, stream.pending[-1].start)

        def placed(token: Token) -> Token:
            depth = _FINAL if token.depth == _FINAL else use.depth + 1
            return Token(token.text, use.source, use.start, end, depth)

        result: list[Token] = []
        body = iter(macro.body)
        for token in body:
            if token.text == "#":
                token = next(body, token)
                if token.text in "123456789" and int(token.text) <= len(arguments):
                    given = arguments[int(token.text) - 1]
                    default = any(given is one for one in macro.defaults)
                    result += [placed(part) for part in given] if default else given
                    continue
            result.append(placed(token))
        self._produced += len(result)
        self.allowance -= len(result) + 1
        if self.allowance < 0:
            raise DocumentError(
                f"{use.source.file or 'the text'}, line {use.line}: macros such as {use.text} "
                f"expand to more than {limits.EXPANSION_FACTOR} times the size of the document"
            )
        if use.depth >= limits.MACRO_DEPTH:
            return f"the macro {use.text} is nested past the limit of {limits.MACRO_DEPTH}: a loop?"
        if self._produced > limits.MACRO_TOKENS:
            return f"the macro {use.text} expands past the limit of {limits.MACRO_TOKENS} tokens"
        stream.push(result)
        return None

    def define(self, name: str, macro: Macro) -> None:
        bracket = name[1:] in tuple("()[]") and re.match(r"\\(left|right|big)", joined(macro.body))
        if bracket or name not in _KEPT:
            self.table[name] = macro


def _arguments(macro: Macro, stream: Stream) -> list[Sequence[Token]]:
    if macro.prefix:
        stream.take(macro.prefix)
    defaults = iter(macro.defaults)
    found: list[Sequence[Token]] = []
    for parameter in macro.parameters:
        if parameter == "*":
            stream.take("*")
            found.append(())
        elif parameter == "[":
            default, given = next(defaults, ()), stream.optional()
            found.append(default if given is None else given)
        else:
            found.append(stream.until(parameter) if parameter else stream.argument())
    return found


def _skip_branch(stream: Stream) -> None:
    depth = 1
    while stream and depth:
        text = stream.pop().text
        if text == r"\fi" or (text == r"\else" and depth == 1):
            depth -= 1
        elif text.startswith(r"\if") and text not in (r"\iff", r"\ifthenelse"):
            depth += 1


def _signature(stream: Stream) -> tuple[tuple[str, ...], tuple[Sequence[Token], ...]]:
    digits = joined(stream.optional() or []).strip()
    count = int(digits) if digits in list("123456789") else 0
    default = stream.optional()
    if default is None:
        return ("",) * count, ()
    return ("[", *[""] * (count - 1)), (default,)


def _newcommand(macros: Macros, stream: Stream, command: str) -> None:
    name, signature = stream.name(), _signature(stream)
    body = stream.argument()
    if command != r"\providecommand" or name not in macros.table:
        macros.define(name, Macro(body, *signature))


def _newenvironment(macros: Macros, stream: Stream, command: str) -> None:
    name, signature = stream.name(), _signature(stream)
    opening, closing = stream.argument(), stream.argument()
    if re.search(r"\\begin\{(equation|align|eqnarray|gather)|\\\[|\$\$", joined(opening)):
        macros.define(rf"\begin{{{name}}}", Macro(opening, *signature))
        macros.define(rf"\end{{{name}}}", Macro(closing))


def _def(macros: Macros, stream: Stream, command: str) -> None:
    name = stream.name()
    pattern = "".join(joined(stream.until("{")).split())
    prefix, *parameters = re.split(r"#\d", pattern)
    macros.define(name, Macro(stream.until("}"), tuple(parameters), prefix=prefix))


def _let(macros: Macros, stream: Stream, command: str) -> None:
    name = stream.name()
    stream.take("=")
    original = [token._replace(depth=_FINAL) for token in stream.argument()]
    if joined(original) in (r"\relax", r"\undefined"):
        macros.table.pop(name, None)
    else:
        macros.define(name, macros.table.get(joined(original)) or Macro(original))


def _document_command(macros: Macros, stream: Stream, command: str) -> None:
    name, letters = stream.name(), Stream(stream.argument())
    parameters, defaults = [], []
    while letter := letters.name():
        parameters.append({"s": "*", "o": "[", "O": "["}.get(letter, ""))
        if letter in "oO":
            defaults.append(letters.argument() if letter == "O" else [])
    macros.define(name, Macro(stream.argument(), tuple(parameters), tuple(defaults)))


def _operator(macros: Macros, stream: Stream, command: str) -> None:
    name = stream.name()
    macros.define(name, Macro([*tokens_of(r"\operatorname{"), *stream.argument(), *tokens_of("}")]))


def _delimiter(macros: Macros, stream: Stream, command: str) -> None:
    name, (count, _) = stream.name(), _signature(stream)
    left, right = stream.argument(), stream.argument()
    inner = joined(stream.argument()) if command.endswith("X") else "#1"
    inner = re.sub(r"#(\d)", lambda match: f"#{int(match[1]) + 2}", inner)
    body = [*tokens_of(r"\left"), *left, *tokens_of(inner + r"\right"), *right]
    macros.define(name, Macro(body, ("*", "[", *(count or ("",)))))


def _glossary_entry(macros: Macros, stream: Stream, command: str) -> None:
    key, fields = stream.name(), Stream(stream.argument())
    values = {}
    while fields:
        field = joined(fields.until("=")).strip()
        values[field] = [token for token in fields.until(",") if token.text != "$"]
    macros.glossary[key] = values.get("text") or values.get("name", [])


def _theorem(macros: Macros, stream: Stream, command: str) -> None:
    name = stream.name()
    stream.optional()
    macros.theorems[name] = stream.name().lower()


_DEFINERS: dict[str, Callable[[Macros, Stream, str], None]] = {
    **dict.fromkeys((r"\newcommand", r"\renewcommand", r"\providecommand"), _newcommand),
    r"\DeclareRobustCommand": _newcommand,
    **dict.fromkeys((r"\newenvironment", r"\renewenvironment"), _newenvironment),
    **dict.fromkeys((r"\def", r"\gdef", r"\edef", r"\xdef"), _def),
    r"\let": _let,
    **{rf"\{verb}DocumentCommand": _document_command for verb in ("New", "Renew", "Declare")},
    r"\DeclareMathOperator": _operator,
    **dict.fromkeys((r"\DeclarePairedDelimiter", r"\DeclarePairedDelimiterX"), _delimiter),
    r"\newglossaryentry": _glossary_entry,
    r"\newtheorem": _theorem,
}


@cache
def _usual() -> dict[str, Macro]:
    """Macros that packages and web sites supply, for documents that do not define them."""
    macros = Macros()
    stream = Stream(tokens_of(files(__package__).joinpath("usual.tex").read_text("utf-8")))
    while macros.next(stream, expand=False):
        pass
    for letter in "ABCDEFGHIJKLMNOPQRSTUVWXYZ":
        for form in ("c{}", "cal{}", "{}cal", "mc{}", "g{}"):
            macros.table["\\" + form.format(letter)] = Macro(tokens_of(rf"\mathcal{{{letter}}}"))
        for form in ("bb{}", "{}bb"):
            macros.table["\\" + form.format(letter)] = Macro(tokens_of(rf"\mathbb{{{letter}}}"))
    return macros.table
