"""Run the examples in README.md and docs/, page by page, each in an empty folder with examples/.

A block with `title="NAME"` is saved as that file. A `python` block is run. In a `console` block
each `$ rlproof` or `$ pytest` command is run, and must print the lines below it, in that order;
`...` stands for any text. In an `sh` block the `rlproof` commands are only parsed.
"""

import re
import shlex
import shutil
import sys
from pathlib import Path
from types import ModuleType

import pytest
import typer
from markdown_it import MarkdownIt

from rlproof.cli import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def squeezed(text):
    return " ".join(text.split())


def assert_shows(printed, promised):
    rest = squeezed(printed)
    for part in (squeezed(part) for line in promised for part in line.split("...")):
        assert part in rest, f"the page shows {part!r}, but the output is:\n{printed}"
        rest = rest[rest.index(part) + len(part) :]


@pytest.fixture
def follow(cli, python, monkeypatch):
    """Does what a page tells its reader to do."""

    def run_session(text):
        status = None
        for command, *promised in map(str.splitlines, re.split(r"(?m)^\$ ", text)[1:]):
            program, *words = shlex.split(command, comments=True)
            if [program, *words] == ["echo", "$?"]:
                assert promised[0] == str(status)
            elif program in ("rlproof", "pytest"):
                run = cli(*words) if program == "rlproof" else python("-m", "pytest", *words)
                status = run.status
                assert status in (0, 1, 3) or (promised and status == 2), run
                assert_shows(run.out + run.err, promised)

    def follow(page):
        shutil.copytree(ROOT / "examples", "examples")
        module = ModuleType("manual")
        monkeypatch.setitem(sys.modules, module.__name__, module)
        for block in (token for token in tokens(page) if token.type == "fence"):
            language = block.info.partition(" ")[0]
            if title := re.search(r'title="(.+?)"', block.info):
                Path(title[1]).parent.mkdir(parents=True, exist_ok=True)
                Path(title[1]).write_text(block.content, encoding="utf-8")
            elif language == "python":
                at_its_line = "\n" * (block.map[0] + 1) + block.content
                exec(compile(at_its_line, str(page), "exec"), vars(module))
            elif language == "console":
                run_session(block.content)
            elif language in ("sh", "bash", "shell"):
                for line in re.findall(r"(?m)^rlproof ([a-z]+ [^|>&\n]*)", block.content):
                    name, *words = shlex.split(line, comments=True)
                    typer.main.get_command(app).commands[name].make_context(name, words)

    return follow


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page, follow):
    follow(page)


@pytest.mark.parametrize(
    "block",
    [
        "python\nassert 1 > 2",
        "console\n$ rlproof --version\nsomething else",
        "console\n$ rlproof --version\n$ echo $?\n1",
        "sh\nrlproof check --no-such-option",
    ],
)
def test_a_wrong_example_is_noticed(block, follow, write):
    with pytest.raises((AssertionError, typer.TyperException)):
        follow(Path(write("page.md", f"```{block}\n```")))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    links = (str(token.attrs.get("href", token.attrs.get("src", ""))) for token in inline)
    files = (link.partition("#")[0] for link in links if ":" not in link)
    assert [file for file in files if not (page.parent / file).exists()] == []
