"""The generated pages of the manual."""

import re
from pathlib import Path
from runpy import run_path

import pytest
from markdown_it import MarkdownIt

from derive.library import ENTRIES, Origin
from rlproof import catalogue
from rlproof.packages import HOME, OURS
from rlproof.report.pages import COMMAND, pages

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(scope="module")
def made():
    return pages()


def ids(page):
    return re.findall(r"^### (.*)", page, re.MULTILINE)


@pytest.mark.parametrize("name", ["claims.md", "errata.md", "limits.md"])
def test_the_page_is_not_stale(made, name):
    fresh = (DOCS / name).read_text("utf-8") == made[name]
    assert fresh, f"docs/{name} is stale: run {COMMAND}"


def test_every_id_is_on_one_page_and_every_link_leads_to_it(made):
    assert sorted(ids(made["claims.md"]) + ids(made["errata.md"])) == sorted(catalogue.ITEMS)
    links = re.findall(r"\]\((\w+\.md)#(.*?)\)", "".join(made.values()))
    assert links
    assert all(id in ids(made[page]) for page, id in links)


def test_every_limit_of_every_package_is_stated(made):
    files = [
        x for name in OURS for x in (HOME / name).rglob("limits.py") if x.parent.name != "library"
    ]
    limits = [pair for file in files for pair in run_path(file).items() if pair[0].isupper()]
    stated = re.findall(r"^\| `([A-Z_]+)` \| ([\d,]+) \| \w", made["limits.md"], re.MULTILINE)
    assert sorted(stated) == sorted((name, f"{value:,}") for name, value in limits)


def test_the_errata_keep_three_kinds_apart(made):
    sections = made["errata.md"].split("\n## ")[1:]
    kinds = (Origin.MISPRINT, Origin.MISSING_HYPOTHESIS, Origin.TEMPTATION)
    for kind, section in zip(kinds, sections, strict=True):
        assert set(ids(section)) == {id for id, x in ENTRIES.items() if x.origin == kind}
        assert section.count("**Why it fails.**") == section.count("**What holds.**")
        assert section.count("**What holds.**") == len(ids(section))


def test_mathematics_in_prose_is_not_taken_for_markup(made):
    for page in (made["claims.md"], made["errata.md"]):
        html = MarkdownIt().render(page)
        assert not re.search(r"<em>|<blockquote>|<ol|\*\*", html)
        assert html.count("<ul>") == 1
