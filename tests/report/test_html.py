"""HTML reports, in Chromium with no network."""

import shutil

import pytest

import rlproof
from rlproof.report import html_fragment, write_report

sync_api = pytest.importorskip("playwright.sync_api")
PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None) or pytest.skip("needs Chromium")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, tmp_path):
    """Open a result's report on a phone. It may ask for no other file."""
    context, requests = browser.new_context(viewport=PHONE, offline=True), []
    context.on("request", lambda request: requests.append(request.url))
    path = tmp_path / "report.html"

    def opened(result, **options):
        write_report(result, path, **options)
        page = context.new_page()
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert set(requests) <= {path.as_uri()}


def count(page, selector):
    return page.locator(selector).count()


def test_core_fits_a_phone_and_its_links_lead_somewhere(visit, core):
    page = visit(core)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    scrolling = page.eval_on_selector_all(
        ".formula", "all => all.filter(x => x.scrollWidth > x.clientWidth + 2).length"
    )
    assert scrolling <= count(page, ".formula") / 20
    lost = "all => all.map(a => a.hash.slice(1)).filter(id => !document.getElementById(id))"
    assert page.eval_on_selector_all("a", lost) == []
    assert count(page, "#pitfall-trpo-bound-tv svg") == 1
    top, bottom = (page.locator(f"mfrac >> nth=0 >> xpath=*[{n}]").bounding_box() for n in (1, 2))
    assert top["y"] + top["height"] <= bottom["y"]


def test_the_filter_keeps_one_verdict_but_follows_a_link(visit, core):
    page = visit(core)
    everything = count(page, "article:visible")
    page.get_by_label("refuted (2)").check()
    assert count(page, "article:visible") == 2
    page.click("#pitfall-trpo-bound-tv a[href='#trpo-bound-tv']")
    assert page.is_visible("#trpo-bound-tv")
    page.get_by_label("all (17)").check()
    assert count(page, "article:visible") == everything


def test_text_stays_text(visit, gallery, hostile):
    page = visit(gallery, title=hostile)
    assert count(page, "script, img") == 0
    assert '<script>document.title="pwned"</script>' in page.title()
    assert "策略" in page.locator("pre").first.inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]


def test_a_step_stands_with_its_source_its_reading_and_its_verdict(visit, tmp_path):
    true = r"V^\pi(s) = \sum_a \pi(a \mid s) Q^\pi(s, a)"
    false = r"V^\pi(s) = \gamma \sum_a \pi(a \mid s) Q^\pi(s, a)"
    (notes := tmp_path / "notes.md").write_text(f"$$\n{true}\n$$\n\nBut\n\n$$\n{false}\n$$\n")
    page = visit(rlproof.check(notes, derivations=True))
    for verdict, source, line in (("proved", true, 2), ("refuted", false, 8)):
        card = page.locator(f"article[id^=step][data-verdict={verdict}]")
        assert card.locator("pre").inner_text().strip() == source
        assert f"notes.md:{line}" in card.inner_text()
        assert "Read as" in card.inner_text()
        assert card.locator(".formula math").count()
    assert count(page, "[data-verdict=refuted] table")


def test_a_fragment_leaves_its_host_page_alone(browser, gallery):
    page = browser.new_page()
    style = "x => JSON.stringify([getComputedStyle(x).font, getComputedStyle(x).margin])"
    page.set_content("<p id=host>Text</p>")
    before = page.eval_on_selector("#host", style)
    page.set_content("<p id=host>Text</p>" + html_fragment(gallery))
    assert page.eval_on_selector("#host", style) == before
    assert count(page, "article") == len(gallery) + 1
