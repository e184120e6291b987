import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import html

from rebut.audit.checker import Checker
from rebut.audit.types import Quote
from rebut.core.places import Label
from rebut.core.source import Passage, Source
from rebut.reports.html import prose, render_html
from rebut.reports.markdown import render_markdown
from rebut.reports.passages import marked_passage
from tests.reports import sample


@pytest.mark.parametrize("command", [("-s",), ("ask",)], ids=["debate", "ask"])
def test_show_prints_a_page_whose_citations_hold_their_passage(sandbox, command):
    sandbox.write("notes.md", "Café sales rose 12% in May.\nCosts were flat.\n")
    sandbox.agent("one", '**Sales** are up [S1: "sales rose 12% in May"].')
    sandbox.run(*command, "Expand?", "--files", "notes.md")
    page = html.fromstring(sandbox.run("show", "last", "--format", "html").stdout)
    assert [heading.text for heading in page.iter("h2")][:2] == ["Summary", "What was not seen or checked"]
    assert page.xpath("//strong")[0].text == "Sales"
    assert page.xpath("//details//mark")[0].text == "sales rose 12% in May."
    assert "Café" in page.xpath("//details//pre")[-1].text_content()
    assert not list((sandbox.folder / ".rebut").glob("*.html"))


@pytest.mark.parametrize("render", [render_html, render_markdown])
def test_the_concluding_turn_leads_and_is_not_repeated(render):
    turns = [sample.turn("round.1", "a", "An opening."), sample.turn("judge", "judge", "Ship it.")]
    report = render(sample.record("panel", {"verdict": "Ship it."}, turns))
    assert report.index("Verdict") < report.index("Ship it.") < report.index("An opening.")
    assert report.count("Ship it.") == 1


_PIECES = ["<b>", "<script>", "![a](", "[a](", "<", ">", ")", "javascript:x", "data:text/html,x", "//x", "#x"]
_PIECES += ["https://example.org", "\n", "\n# ", "\n[a]: ", "[a]", "`", "|a|\n|-:|\n", '"', "&#106;"]


@given(st.lists(st.sampled_from(_PIECES), max_size=12).map("".join))
def test_prose_holds_only_harmless_elements(text):
    body = html.fragment_fromstring(str(prose(text)), create_parent="div")
    assert not body.xpath("//script | //img | //b | //h1 | //@style | //@src")
    assert all(link.startswith("https://") for link in body.xpath("//@href"))


def test_prose_keeps_web_links_only():
    body = html.fromstring(str(prose("[a](https://example.org) [b](file:///x) [c](javascript:x) <x@y.org>")))
    assert body.xpath("//@href") == ["https://example.org"]


@pytest.mark.parametrize(
    ("quote", "marked", "shown"),
    [
        (Quote("SALES rose 5%"), "Sales  rose\n5%", "in the north"),
        (Quote("in the north and fell in the south"), "in the north and fell in the south.", "Sales"),
        (Quote("Sales rose 7% in the north"), "Sales  rose\n5% in the north", "and"),
        (Quote("", "S1", 2), "", "fell in the south. Costs held."),
    ],
    ids=["loose spacing", "over the edge", "altered", "whole passage"],
)
def test_the_sources_own_words_are_marked(quote, marked, shown):
    texts = ("Sales  rose\n5% in the north and ", "fell in the south. Costs held.")
    source = Source(
        id="S1", name="a", sha256="", passages=[Passage(text=t, place=Label("line")) for t in texts]
    )
    (citation,) = Checker([source]).check("", [quote])
    pieces = marked_passage(citation, {"S1": source}).pieces
    assert "".join(text for kind, text in pieces if kind == "quoted") == marked
    assert shown in "".join(text for _, text in pieces)
    assert marked_passage(citation.but(passage="S1.3"), {"S1": source}) is None
