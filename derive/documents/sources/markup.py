"""Find the mathematics in Markdown, notebooks and reStructuredText."""

from __future__ import annotations

import re
import warnings
from functools import cache
from typing import Any

from ..errors import DocumentError
from .macros import Macros
from .passages import DISPLAYS, Contents, Display, Mark
from .project import plain_lines
from .tokens import PARAGRAPH, Source, Token, tokenize

_ENVIRONMENTS = "|".join(map(re.escape, sorted(DISPLAYS | {"aligned", "split"})))
_MARKDOWN = re.compile(
    rf"""<!--(?P<comment>.*?)(?:-->|\Z)
    | ^[ \t>]*(?P<fence>```+|~~~+)[ ]*\{{?math\}}?[^\n]*\n(?P<fenced>.*?)^[ \t>]*(?P=fence)
    | (?:\{{math\}}|\$)`(?P<role>[^`]+)`\$?
    | (?<!`)(?P<ticks>`+)(?!`)[^\n]*?(?P=ticks) | <(?P<tag>pre|code)\b.*?(?:</(?P=tag)>|\Z)
    | \\\$
    | \$\$(?P<dollars>(?:(?!\n\#+\ ).)+?)\$\$
    | \\?\\\[(?P<brackets>(?:(?!\n[ \t]*\n|\\\[(?!\d)).)+?)\\?\\\]
    | \\begin\{{(?P<name>{_ENVIRONMENTS})\}}
        (?P<environment>(?:(?!\\begin\{{(?P=name)\}}).)*?)\\end\{{(?P=name)\}}
    | \$(?P<inline>(?:(?!\n[ \t]*\n)[^$])+)\$(?!\d)
    | \\?\\\((?P<parentheses>(?:(?!\\\()[^\n])+?)\\?\\\)
    | ^(?P<definition>\\(?:(?:re)?newcommand|def|DeclareMathOperator)\b[^\n]*)
    | ^\#{{1,6}}[ ](?=(?P<heading>[^\n]*))
    | (?P<item>^[ \t]*(?:[-*+]|\d+\.)[ ])""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_RST_BLOCK = re.compile(
    r"(?P<indent>\s*)(?:[-*] +)?\.\.(?: +(?P<name>[\w:-]+?) *::| |$)(?P<rest>.*)"
)
_RST_CODE = ("code", "code-block", "sourcecode", "raw", "literalinclude", "parsed-literal")
_ESCAPES = {r"\_": "_", r"\*": "*"}
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&"}


@cache
def _block_parser() -> Any:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.admon import admon_plugin
    from mdit_py_plugins.amsmath import amsmath_plugin
    from mdit_py_plugins.dollarmath import dollarmath_plugin
    from mdit_py_plugins.front_matter import front_matter_plugin

    parser = MarkdownIt().disable(["lheading", "inline"])
    for plugin in (admon_plugin, amsmath_plugin, dollarmath_plugin, front_matter_plugin):
        parser.use(plugin)
    return parser


def _without_code(text: str) -> str:
    """The text with code blocks and quotation marks blanked, and every offset unchanged."""
    # Slide decks use a bare ~~~ as a pause. A fence of tildes with no language and with
    # mathematics next to it is read as one.
    if re.search(r"\$\s*\n~~~ *\n|\n~~~ *\n\s*\$", text):
        tildes = r"(?ms)^~~~[~ ]*$|(?P<code>^~~~+ *\w.*?^~~~+ *$)"
        text = re.sub(tildes, lambda match: match["code"] or " " * len(match[0]), text)
    lines = text.split("\n")
    for block in _block_parser().parse(text):
        prose = block.type == "fence" and re.match(r"math|\{(math|note|admon|prf:)", block.info)
        if block.type in ("fence", "code_block", "front_matter") and not prose:
            first, last = block.map
            inside = block.type == "code_block" and re.match(r"\s*(&|\\|=)", block.content)
            if not inside:
                lines[first:last] = [" " * len(line) for line in lines[first:last]]
    return re.sub(r"(?m)^ *(> ?)+(?!=)", lambda match: " " * len(match[0]), "\n".join(lines))


def _formula(source: Source, span: tuple[int, int], macros: Macros) -> list[Token]:
    """A formula's tokens, with the escapes that Markdown needs undone."""
    tokens = []
    skip = 0
    for token in tokenize(source, *span):
        if token.start < skip:
            continue
        entity = next((e for e in _ENTITIES if source.text.startswith(e, token.start)), "")
        skip = token.start + len(entity)
        text = _ENTITIES.get(entity) or _ESCAPES.get(token.text, token.text)
        tokens.append(token.saying(text))
    return macros.expanded(tokens)


def markdown(source: Source, contents: Contents, macros: Macros) -> None:
    text = _without_code(source.text)
    source = Source(source.file, text, source.cell)
    matches = list(_MARKDOWN.finditer(text))
    # Where $ is never used, as in Jekyll, $$ inside a line of text is inline.
    doubled = not any(match["inline"] or match["parentheses"] for match in matches)
    done = 0
    for match in matches:
        contents.words(text[done : match.start()])
        done, kind = match.end(), match.lastgroup
        if kind == "comment":
            contents.comment(match[kind], Token("", source, *match.span()))
        elif kind == "heading":
            contents.add(Mark("section", match[kind]))
        elif kind == "item":
            contents.words(PARAGRAPH)
        elif kind == "definition":
            _formula(source, match.span(kind), macros)
        elif kind == "inline" and r"\displaystyle" in match[kind] and not _within_a_line(match):
            contents.add(Display(_formula(source, match.span(kind), macros)))
        elif kind in ("inline", "parentheses", "role") or (
            kind == "dollars" and doubled and _within_a_line(match)
        ):
            contents.inline(_formula(source, match.span(kind), macros))
        elif kind in ("dollars", "brackets", "environment", "fenced"):
            start, end = match.span(kind)
            options = re.match(r"(\s*:\w+:.*\n)*", match[kind])
            start += options.end() if options else 0
            contents.add(Display(_formula(source, (start, end), macros)))
    contents.words(text[done:] + PARAGRAPH)


def _within_a_line(match: re.Match[str]) -> bool:
    text = match.string
    before = text[text.rfind("\n", 0, match.start()) + 1 : match.start()]
    after = text[match.end() : match.end() + 80].partition("\n")[0]
    words = re.search(r"[^\W\d]", before + re.sub(r"\{#.*?\}", "", after))
    return bool(words) and "\n" not in match[0]


def notebook(source: Source, contents: Contents, macros: Macros) -> None:
    import nbformat

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            cells = nbformat.convert(nbformat.reader.reads(source.text), 4).cells
        texts = [(cell.cell_type, "".join(cell.source)) for cell in cells]
    except (ValueError, AttributeError, LookupError, TypeError, nbformat.ValidationError) as error:
        raise DocumentError(f"{source.file} is not a Jupyter notebook: {error}") from error
    for number, (kind, text) in enumerate(texts, 1):
        if kind == "markdown":
            markdown(Source(source.file, plain_lines(text), number), contents, macros)


def restructured(source: Source, contents: Contents, macros: Macros) -> None:
    """Read by indentation, so that the mathematics inside any Sphinx directive is found."""
    lines = list(re.finditer(r".*\n?", source.text))
    number = done = 0

    def prose(end: int) -> None:
        at = done
        for role in re.compile(r"``.*?``|:math:`([^`]+)`").finditer(source.text, done, end):
            contents.words(source.text[at : role.start()])
            at = role.end()
            if role[1]:
                contents.inline(_formula(source, role.span(1), macros))
        contents.words(source.text[at:end])

    while number < len(lines):
        line, text = lines[number], lines[number][0].rstrip()
        number += 1
        block = _RST_BLOCK.fullmatch(text)
        if re.fullmatch(r"([=~^*#+-])\1{2,}", text):
            prose(line.start())
            contents.add(Mark("section", lines[number - 2][0]))
            done = line.end()
        elif block["name"] in (None, "math", *_RST_CODE) if block else text.endswith("::"):
            indent = text.index("..") if block else len(text) - len(text.lstrip())
            while number < len(lines) and not lines[number][0][: indent + 1].strip():
                number += 1
            prose(line.start() if block else line.end())
            done = lines[number - 1].end()
            if block and block["name"] == "math":
                _rst_math(source, line.start() + block.start("rest"), done, contents, macros)
            elif block and not block["name"]:
                contents.comment(block["rest"], Token("", source, *line.span()))
    prose(len(source.text))


def _rst_math(source: Source, start: int, end: int, contents: Contents, macros: Macros) -> None:
    """In a `math` directive, options are not mathematics and a blank line starts a new row."""
    options = re.compile(r"(?m)^\s*:[\w-]+:.*").finditer(source.text, start, end)
    hidden = [range(*option.span()) for option in options]
    tokens = [
        token.saying("\\\\") if token.text == PARAGRAPH else token
        for token in _formula(source, (start, end), macros)
        if not any(token.start in span for span in hidden)
    ]
    contents.add(Display(tokens))
