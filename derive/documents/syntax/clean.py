"""Strip a formula of all that carries no meaning, and spell the rest in one way.

In the result, braces stand only around the arguments of scripts, fractions, roots and accents.
Text is one token that starts with `WORD`.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from functools import cache

from .. import limits
from ..errors import Unreadable
from ..sources.tokens import BROKEN, Stream, Token, joined, tokens_of
from ..tables import table

WORD = "\1"
ROW, GAP, DOTS, DEFINES = "\\\\", r"\quad", r"\dots", ":="
ACCENTS = (r"\hat", r"\tilde", r"\bar", r"\check", r"\dot", r"\underline")

_SPELLING = table("spelling")
_SAME = {old: new for new, olds in _SPELLING["same"].items() for old in olds.split()}
_DROPPED = {name: int(n) for n, names in _SPELLING["dropped"].items() for name in names.split()}
_FONTS = {name: font for font, names in _SPELLING["fonts"].items() for name in names.split()}
_TEXT = frozenset(_SPELLING["text"].split())
_FUNCTIONS = frozenset(_SPELLING["functions"].split())
_KNOWN = frozenset(f"{_SPELLING['known']} {_SPELLING['greek']}".split())
_WORDS = re.compile("|".join(_SPELLING["words"].split()))
_SIZES = re.compile(r"\\(?:left|right|middle|[bB]igg?[lrm]?)")
_LAYOUTS = re.compile(r"(align|gather|split|multline|eqnarray|equation|subarray|array)")
_PAIRS = {
    **{(":", "="): DEFINES, ("=", ":"): "=:", ("<", "="): r"\le", (">", "="): r"\ge"},
    **{(r"\arg", r"\max"): r"\argmax", (r"\arg", r"\min"): r"\argmin", ("=", "="): "="},
    **{(r"\not", "="): r"\ne", ("!", "="): r"\ne", (DOTS, DOTS): DOTS, (DOTS, "."): DOTS},
    **{(".", "."): DOTS, (r"\cdot", r"\cdot"): DOTS, (DOTS, r"\cdot"): DOTS},
}
_STOPS = frozenset(("=", "<", ">", r"\le", r"\ge", r"\approx", DEFINES, "&", ROW))
_COMBINING = {"\u0302": r"\hat", "\u0303": r"\tilde", "\u0304": r"\bar", "\u0305": r"\bar"}


def clean(tokens: Sequence[Token]) -> list[Token]:
    if len(tokens) > limits.FORMULA_TOKENS:
        raise Unreadable(f"the formula passes the limit of {limits.FORMULA_TOKENS} tokens")
    return _Cleaner().run(_from_unicode(tokens))


@cache
def _latex_for(character: str) -> str:
    """The LaTeX for a character such as γ, ∑, 𝔼 or ²."""
    from pylatexenc.latexencode import get_builtin_uni2latex_dict

    if character in _SAME:
        return _SAME[character]
    name, plain = unicodedata.name(character, ""), unicodedata.normalize("NFKC", character)
    if plain != character and len(plain) == 1:
        forms = {"DOUBLE-STRUCK": r"\mathbb", "SUPERSCRIPT": "^", "SUBSCRIPT": "_"}
        form = next((f for key, f in {**forms, "SCRIPT": r"\mathcal"}.items() if key in name), "")
        inner = plain if plain.isascii() else _latex_for(plain)
        return f"{form}{{{inner}}}" if form else inner
    base, *marks = list(unicodedata.normalize("NFD", character))
    if len(marks) == 1 and marks[0] in _COMBINING:
        return f"{_COMBINING[marks[0]]}{{{base if base.isascii() else _latex_for(base)}}}"
    known = re.fullmatch(
        r"\\ensuremath\{(.*)\}", get_builtin_uni2latex_dict().get(ord(character), "")
    )
    return known[1] if known else character


def _from_unicode(tokens: Sequence[Token]) -> list[Token]:
    found: list[Token] = []
    for token in tokens:
        if token.text in _COMBINING and found:
            letter = found.pop()
            found += [*map(letter.saying, ("{", _COMBINING[token.text])), letter, token.saying("}")]
        elif len(token.text) == 1 and not token.text.isascii():
            parts = [token.saying(part.text) for part in tokens_of(_latex_for(token.text))]
            grouped = len(parts) > 1 and parts[0].text not in ("^", "_")
            found += [token.saying("{"), *parts, token.saying("}")] if grouped else parts
        else:
            found.append(token)
    return found


class _Cleaner:
    def __init__(self) -> None:
        self.depth = 0

    def run(self, tokens: Sequence[Token]) -> list[Token]:
        if self.depth >= limits.NESTING:
            raise Unreadable(f"the formula is nested past the limit of {limits.NESTING}")
        self.depth += 1
        stream = Stream(tokens)
        found: list[Token] = []
        while stream:
            if stream.peek() == r"\over" and found:
                mark = stream.argument()[0]
                below = self.run(stream.until(BROKEN))
                found = [mark.saying(r"\frac"), *_braced(found, mark), *_braced(below, mark)]
                break
            first = stream.pending[-1]
            for token in _spanning(self._next(stream), first, stream.last or first):
                pair = _PAIRS.get((found[-1].text, token.text)) if found else None
                found.append(found.pop().saying(pair)._replace(end=token.end) if pair else token)
        self.depth -= 1
        return found

    def _argument(self, stream: Stream) -> list[Token]:
        """An argument, cleaned. Without braces it is one token with that token's own arguments."""
        if stream.peek() == "{":
            return self.run(stream.argument())
        while stream:
            if stream.peek().isalnum():
                return stream.argument()
            if found := self._next(stream):
                return found
        return []

    def _next(self, stream: Stream) -> list[Token]:
        token = stream.pop()
        text = _SAME.get(token.text, token.text)
        token = token.saying(text)
        if text.isspace() or text[0] == "%" or text in ("}", "$", "\\ ", "\\\n"):
            return []
        if text == "{":
            return self.run(stream.until("}"))
        if text.isascii() and text.isalnum():
            return self._letters(token, stream)
        if text in ("^", "_"):
            return self._script(token, stream)
        if text in _DROPPED:
            return self._drop(token, stream)
        if text in _FONTS or text in _TEXT:
            return self._styled(token, stream)
        if text in (r"\frac", r"\sqrt", *ACCENTS):
            count = 2 if text == r"\frac" else 1
            return [
                token,
                *(t for _ in range(count) for t in _braced(self._argument(stream), token)),
            ]
        if _SIZES.fullmatch(text):
            return self._sized(token, stream)
        if text in (r"\underbrace", r"\overbrace", r"\underbracket"):
            inner = self._argument(stream)
            while stream.take("_") or stream.take("^"):
                self._argument(stream)
            return inner
        if text in (r"\overset", r"\underset"):
            return self._stacked(token, stream)
        if text in (r"\begin", r"\end"):
            return self._environment(token, stream)
        if text == ROW:
            stream.take("*")
            if re.match(r"\[\s*-?[\d.]+\s*[a-z]{2}\s*\]", joined(stream.pending[:-16:-1])):
                stream.optional()
        elif text == "~":
            return [token.saying(GAP)] if stream.take("~") else []
        elif text == r"\xlongequal":
            return [token.saying("="), token.saying(WORD + "if " + stream.name())]
        elif text == r"\substack":
            return [t.saying(",") if t.text == ROW else t for t in self._argument(stream)]
        elif text[0] == "\\" and text[1:].isalpha() and stream and stream.pending[-1].text == "{":
            if text not in _KNOWN and text[1:] not in _FUNCTIONS:
                return [token.saying(f"{BROKEN}the macro {text} is not defined")]
        elif not text.isascii() and text.isalpha():
            while stream and not stream.peek().isascii() and stream.peek().isalpha():
                text += stream.name()
            return [token.saying(WORD + text)]
        return [token]

    def _letters(self, token: Token, stream: Stream) -> list[Token]:
        """A whole number, a word such as log or KL typed in plain letters, or else one letter."""
        ahead = token.text + joined(stream.pending[: -limits.DIGITS - 2 : -1])
        match = re.match(r"[0-9]+(\.[0-9]+)?", ahead) or _WORDS.match(ahead)
        if match is None:
            return [token]
        for _ in match[0][1:]:
            token = token._replace(end=stream.pop().end)
        if len(match[0]) > limits.DIGITS:
            return [token.saying(f"{BROKEN}a number passes the limit of {limits.DIGITS} digits")]
        return [token.saying(match[0] if match[0][0].isdigit() else _word(match[0]))]

    def _script(self, token: Token, stream: Stream) -> list[Token]:
        inner = [t for t in self._argument(stream) if t.text != GAP]
        primes: list[Token] = []
        while inner and inner[0].text == "'":
            primes.append(inner.pop(0))
        if joined(inner) in ("+", "-"):
            inner = [inner[0].saying(WORD + inner[0].text)]
        inner = [t.saying(",") if t.text == ROW else t for t in inner]
        return [*primes, token, *_braced(inner, token)] if inner else primes

    def _drop(self, token: Token, stream: Stream) -> list[Token]:
        text = token.text
        if text in (r"\mkern", r"\kern", r"\hskip", r"\mskip"):
            while re.fullmatch(r"[-\d.]", stream.peek()):
                stream.argument()
            stream.argument(), stream.argument()
        if text in (r"\onslide", r"\only", r"\uncover", r"\visible", r"\alert"):
            stream.optional("<", ">")
        if _DROPPED[text]:
            stream.take("*")
            stream.optional()
        dropped = [stream.name() for _ in range(_DROPPED[text])]
        if text in (r"\intertext", r"\shortintertext"):
            return [*map(token.saying, (ROW, f"{WORD} {dropped[0]}", ROW))]
        return [token.saying(GAP)] if text == r"\hspace" and "-" not in dropped[0] else []

    def _styled(self, token: Token, stream: Stream) -> list[Token]:
        stream.take("*")
        switch = token.text in (r"\rm", r"\sf", r"\tt")
        if token.text in _FONTS:
            font, inner = _FONTS[token.text], self._argument(stream)
            if joined(inner) == "1":
                return [token.saying(r"\mathbb{1}")]
            if font == "plain" or not inner or not inner[0].text.isalpha():
                return inner
            return [inner[0].saying(f"\\{font}{{{inner[0].text}}}"), *inner[1:]]
        raw = stream.until(BROKEN) if switch else stream.argument()
        text = re.sub(r"\\[,;!: ]|~", " ", joined(raw))
        text = re.sub(r"\\(text|math)(rm|bf|it|sf|tt|sc|normal)?\b|\\(tiny|small)|[{}]", "", text)
        text = text if token.text.startswith((r"\text", r"\mbox")) else text.strip()
        mathematical = not token.text.startswith((r"\text", r"\mbox")) and re.search(
            r"[\\_^]", text
        )
        if mathematical or re.fullmatch(r"\s*[A-Za-z0-9.,;:=*]?\s*", text):
            return self.run(raw)
        return [token.saying(_word(text))._replace(end=raw[-1].end + 1)]

    def _sized(self, token: Token, stream: Stream) -> list[Token]:
        """A bracket without its size. A bar keeps the side that its size names."""
        inner = self._argument(stream)
        text = joined(inner)
        if text == ".":
            return []
        side = {"left": "l", "right": "r"}.get(token.text[1:], token.text[-1])
        if text in ("<", ">") and side in "lr":
            return [token.saying(r"\langle" if text == "<" else r"\rangle")]
        if text in ("|", r"\|") and side in "lr":
            text = f"\\{side}{'vert' if text == '|' else 'Vert'}"
        elif text == "|" and token.text == r"\middle":
            text = r"\mid"
        return [token.saying(text)._replace(end=inner[-1].end)] if inner else []

    def _stacked(self, token: Token, stream: Stream) -> list[Token]:
        note, base = self._argument(stream), self._argument(stream)
        if joined(base) in ("=", r"\le", r"\ge", "<", ">", r"\approx", r"\propto", DEFINES):
            said = joined(note).replace(WORD, "").lower()
            if joined(base) == "=" and re.fullmatch(r"def\.?|\\delta|\\triangle|\.|\\cdot", said):
                return [token.saying(DEFINES)]
            wanted = said in ("!", "set")  # An equation to be solved.
            return [token.saying(r"\gets" if wanted else base[0].text)._replace(end=base[0].end)]
        script = token.saying("_" if token.text == r"\underset" else "^")
        note = [t.saying(",") if t.text == ROW else t for t in note]
        return [*base, script, *_braced(note, token)] if note else base

    def _environment(self, token: Token, stream: Stream) -> list[Token]:
        name = stream.name()
        if _LAYOUTS.match(name):
            if token.text == r"\begin" and re.match(r"\[[tbc]\]", joined(stream.pending[:-4:-1])):
                stream.optional()
            if token.text == r"\begin" and re.search("array$|at", name.replace("gather", "")):
                stream.argument() if name != "eqnarray" else None
            return []
        while token.text == r"\begin" and stream:
            stream.until(r"\end")
            if stream.name() == name:
                break
        return [token.saying(f"{BROKEN}the environment {name} is not read")]


def _spanning(tokens: list[Token], first: Token, last: Token) -> list[Token]:
    """The tokens, reaching over all the source that they came from, unless that has a sign."""
    same = tokens and first.source is last.source is tokens[0].source is tokens[-1].source
    if same and _STOPS.isdisjoint((tokens[0].text, tokens[-1].text)):
        tokens[-1] = tokens[-1]._replace(end=max(last.end, tokens[-1].end))
        tokens[0] = tokens[0]._replace(start=min(first.start, tokens[0].start))
    return tokens


def _word(text: str) -> str:
    name = "".join(text.split())
    return "\\" + name if name in _FUNCTIONS else WORD + text


def _braced(tokens: list[Token], near: Token) -> list[Token]:
    last = tokens[-1] if tokens else near
    closed = last.source.text.startswith("}", last.end)
    return [near.saying("{"), *tokens, last.saying("}")._replace(end=last.end + closed)]
