import asyncio
import sys
import time
from datetime import date

import pytest

from rebut.corpus.sources import SourceError, hits, retries
from rebut.corpus.sources.engines import Engine, choose_engine
from rebut.corpus.sources.hits import Hit, search
from rebut.corpus.sources.web import Web
from rebut.system.errors import UsageError
from tests.support.documents import pdf, xlsx
from tests.support.search import SearchServer, Served, article, brave_error, refusal

PROSE = "Acme said that its revenue rose 12% to $480 million, as shoppers came back to its stores. " * 4


@pytest.fixture
def site():
    with SearchServer() as server:
        yield server


def searxng(site):
    return Engine(provider="searxng", base_url=site.url)


def text(source):
    return "".join(passage.text for passage in source.passages)


@pytest.mark.parametrize(
    ("provider", "header", "cutoff"),
    [
        ("tavily", ("authorization", "Bearer k-1"), {"end_date": "2023-04-01"}),
        ("brave", ("x-subscription-token", "k-1"), {"freshness": "1990-01-01to2023-04-01"}),
        ("searxng", ("authorization", "Bearer k-1"), {"format": "json"}),
    ],
)
async def test_each_engine_is_asked_in_its_own_way(site, monkeypatch, provider, header, cutoff):
    monkeypatch.setenv("MY_KEY", "k-1")
    site.add("/a", "", title="A &amp; B", snippet="<strong>Up</strong> 5%", date="2023-03-09")
    found = await search(choose_engine(provider, site.url, "MY_KEY"), "a & b", date(2023, 4, 1))
    assert found == [Hit(f"{site.url}/a", "A & B", "Up 5%", date(2023, 3, 9))] and site.queries == ["a & b"]
    assert header in site.requests[0].headers.items() and cutoff.items() <= site.requests[0].terms.items()


async def test_keyless_search(monkeypatch):
    ddgs = pytest.importorskip("ddgs.ddgs")
    found = [
        {"title": "T", "href": "http://pages.test/", "body": "B"},
        {"href": "javascript:x"},
        {"href": "http://[bad"},
    ]

    def answer(client, category, query, *, backend="auto", **_):
        engines = {engine.name for engine in client._get_engines(category, backend)}
        assert len(engines) > 2 and not any("pedia" in name for name in engines)
        return found

    monkeypatch.setattr(ddgs.DDGS, "_search_sync", answer)
    assert await search(choose_engine("ddgs", None, None), "q", None) == [
        Hit("http://pages.test/", "T", "B", None)
    ]


def test_the_environment_chooses_when_the_config_does_not(site, monkeypatch):
    monkeypatch.delenv("SEARXNG_URL", raising=False)
    monkeypatch.setitem(sys.modules, "ddgs", None)
    for provider, cause in [
        (None, "'search' extra"),
        ("brave", "BRAVE_API_KEY"),
        ("searxng", "SEARXNG_URL"),
    ]:
        with pytest.raises(UsageError, match=cause):
            choose_engine(provider, None, None)
    for name, provider in [
        ("SEARXNG_URL", "searxng"),
        ("BRAVE_API_KEY", "brave"),
        ("TAVILY_API_KEY", "tavily"),
    ]:
        monkeypatch.setenv(name, site.url)
        assert choose_engine(None, None, None).provider == provider


async def test_a_busy_engine_is_asked_again_and_a_faulty_one_is_named(site, monkeypatch):
    monkeypatch.setattr(hits._limiter("searxng"), "spacing", 0)
    monkeypatch.setattr(retries, "_FIRST_WAIT", 0)
    site.faults = [
        Served(status=429),
        Served(status=502),
        Served(status=403),
        Served(b"<html>"),
        Served(b'{"results": [1]}'),
    ]
    for cause in ("search.formats", "did not answer in JSON"):
        with pytest.raises(SourceError, match=cause):
            await search(searxng(site), "q", None)
    assert await search(searxng(site), "q", None) == []


@pytest.mark.parametrize(
    ("provider", "fault", "cause"),
    [
        (
            "tavily",
            refusal(432, {"detail": {"error": "Over the plan."}}),
            "Over the plan. Its plan is used up",
        ),
        (
            "tavily",
            refusal(401, {"detail": {"error": "Bad key k-0123456789"}}),
            r"\[redacted\]. Check MY_KEY",
        ),
        ("tavily", refusal(429, {}, **{"Retry-After": "3600"}), "HTTP 429"),
        ("brave", brave_error(429, "QUOTA_LIMITED", "Over the quota."), "plan is used up"),
        ("brave", brave_error(422, "SUBSCRIPTION_TOKEN_INVALID", "Bad token."), "Check MY_KEY"),
        ("searxng", Served(status=301, headers={"Location": "/moved"}), "HTTP 301. It has moved"),
        ("brave", brave_error(422, "VALIDATION", "Bad parameter."), r"Bad parameter\.$"),
    ],
)
async def test_a_lasting_refusal_is_explained_and_not_repeated(site, monkeypatch, provider, fault, cause):
    monkeypatch.setenv("MY_KEY", "k-0123456789")
    site.faults = [fault]
    with pytest.raises(SourceError, match=cause):
        await search(choose_engine(provider, site.url, "MY_KEY"), "q", None)
    assert len(site.requests) == 1


async def test_retries_wait_as_long_as_asked_and_then_in_line(site, monkeypatch):
    monkeypatch.setattr(hits._limiter("searxng"), "spacing", 0.03)
    site.faults = 8 * [refusal(429, {}, **{"Retry-After": "0.2"})]
    started = time.monotonic()
    await asyncio.gather(*(search(searxng(site), "q", None) for _ in range(8)))
    assert len(site.requests) == 16
    assert site.requests[-1].at - started >= 0.2 + 7 * 0.03


async def test_a_query_gives_searxng_no_command(site):
    await search(searxng(site), "!!g Yahoo! margin <5 :fr 3:1", None)
    assert site.queries == ["g Yahoo! margin < 5 fr 3:1"]


async def test_articles_tables_and_pdfs_are_read(site):
    rows = "<tr><th></th><th>2022</th><th>2021</th></tr><tr><td>Sales</td><td>480</td><td>429</td></tr>"
    site.add("/news", article("News", PROSE, published="2023-03-09"), title="News")
    site.add(
        "/table", article("Filing", f"<table>{rows}<tr><td>Debt</td><td>75</td><td>90</td></tr></table>")
    )
    site.add("/report", pdf("Margins fell to 31%."), headers={})
    web = Web(searxng(site), allow_private=True)
    news, table, report = (await web.search("acme")).sources
    assert "rose 12% to $480 million" in text(news) and "Subscribe" not in text(news)
    assert (news.date, news.url, news.kind) == ("2023-03-09", f"{site.url}/news", "web")
    assert any({"Debt", "75", "90"} <= set(line.split()) for line in text(table).splitlines())
    assert "undated" in table.name and "Margins fell" in text(report) and report.passages[0].page == 1
    await web.search("acme again")
    assert [request.path for request in site.requests].count("/news") == 1


async def test_a_download_is_known_by_its_content(site):
    site.add("/download", xlsx(lambda book: book.add_worksheet().write_row("A1", ["Sales", 480])), headers={})
    (source,) = (await Web(searxng(site), allow_private=True).search("q")).sources
    assert text(source) == "Sales | 480\n"


async def test_a_page_that_cannot_be_read_leaves_its_snippet(site):
    site.add("/gone", "Error page", status=500, snippet="Sales rose.")
    site.add("/empty", "", snippet="")
    (source,) = (await Web(searxng(site), allow_private=True).search("q")).sources
    assert text(source) == "Sales rose." and "search snippet only" in source.name
    site.requests.clear()
    found = await Web(searxng(site)).search("q")
    assert "--allow-private" in found.text and [request.path for request in site.requests] == ["/search"]


async def test_later_pages_are_kept_out_and_others_take_their_place(site):
    site.add("/listed-late", article("A", PROSE), date="2023-04-02")
    site.add("/late", article("B", PROSE, published="2023-06-01"), date="2023-01-01")
    site.add("/revised", article("C", PROSE, published="2023-01-01", revised="2023-06-01"))
    site.add("/2023/04/02/only-the-address", article("F", PROSE))
    site.add("/news/only-the-address-2023-05-09/", article("G", PROSE))
    site.add("/moved", "", status=302, headers={"Location": "/2023/04/02/only-the-address"})
    site.add("/same-day", article("D", PROSE, published="2023-04-01"))
    site.add("/undated", article("E", PROSE))
    found = await Web(searxng(site), as_of=date(2023, 4, 1), allow_private=True).search("q")
    assert [source.url for source in found.sources] == [f"{site.url}/same-day", f"{site.url}/undated"]
    assert "undated" in found.sources[1].name and "after 2023-04-01" in found.text


async def test_a_charset_that_spells_half_a_character_loses_only_that(site):
    site.add("/odd", b"Sales rose +2AA- by a third.", headers={"Content-Type": "text/plain; charset=utf-7"})
    (source,) = (await Web(searxng(site), allow_private=True).search("q")).sources
    assert text(source).strip() == "Sales rose ? by a third."
