"""The HTML report in Chromium."""

import shutil

import pytest

from rebut.reports.html import render_html
from tests.reports import sample
from tests.support.environment import CLOSED_URL

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")  # before PATH is scrubbed
pytestmark = [pytest.mark.real, pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")]

HOSTILE = (
    f"</pre></title></style>\"'><script>document.title='ran'</script><img src='{CLOSED_URL}/a' "
    f"onerror=\"document.title='ran'\"><link rel=stylesheet href='{CLOSED_URL}/b'>\n\n![a]({CLOSED_URL}/c) "
    f"[b](javascript:document.title='ran') {'W' * 200}\n\n|a|b|\n|-:|-|\n|{'W' * 200}|c|"
)
RECORDS = {
    "stress": lambda: sample.stress_record(sample.result()),
    "hostile stress": lambda: sample.hostile_stress_record(HOSTILE),
    "hostile debate": lambda: sample.record(
        "debate", {"summary": HOSTILE}, [sample.turn("turn.1", "a", HOSTILE)]
    ),
}


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # The closed proxy keeps the browser's own background requests on this machine.
        yield playwright.chromium.launch(executable_path=CHROMIUM, proxy={"server": CLOSED_URL})


@pytest.fixture
def visit(browser, tmp_path):
    def visit(text, width=1280):
        path = tmp_path / "report.html"
        path.write_text(text, encoding="utf-8")
        page = browser.new_page(viewport={"width": width, "height": 800})
        events = []
        page.on("request", lambda request: request.url == path.as_uri() or events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.goto(path.as_uri())
        return page, events

    yield visit
    for context in browser.contexts:
        context.close()


@pytest.mark.parametrize("name", RECORDS)
def test_a_page_is_inert_and_fits_a_phone(visit, name):
    page, events = visit(render_html(RECORDS[name]()), width=375)
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.locator("script, img, link, a[href^=javascript]").count() == 0
    assert page.title() != "ran"
    assert events == []  # no request, and nothing that the policy had to refuse


def test_the_policy_would_stop_a_script_that_got_in(visit):
    text = render_html(RECORDS["stress"]()).replace("<main>", "<main><script>document.title='ran'</script>")
    page, events = visit(text)
    assert page.title() != "ran"
    assert "Content Security Policy" in events[0]


def test_the_conclusion_fits_one_screen_and_a_citation_opens(visit):
    page, _ = visit(render_html(RECORDS["stress"]()))
    box = page.locator("#conclusion").bounding_box()
    assert box["y"] + box["height"] <= 800
    citation = page.locator("#item-A1 details").first
    assert not citation.locator("mark").is_visible()
    citation.locator("summary").click()
    assert citation.locator("mark").is_visible()
    assert citation.locator("mark").inner_text() == sample.GROWTH


def test_citations_are_open_on_paper(visit):
    import pypdfium2

    page, _ = visit(render_html(RECORDS["stress"]()))
    printed = " ".join(sheet.get_textpage().get_text_range() for sheet in pypdfium2.PdfDocument(page.pdf()))
    assert "On-time delivery was 98.6%" in " ".join(printed.split())  # only the stored passage says so
