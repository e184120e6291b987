import json
import subprocess
import sys
from functools import partial

import pytest

from rebut.config.load import load_config
from rebut.config.paths import user_config
from rebut.config.schema import Config
from rebut.core.errors import SpeakerError
from rebut.core.places import Label
from rebut.core.source import Passage, Source
from rebut.core.validation import parse
from rebut.protocols.stress.research import collect
from rebut.protocols.stress.research_plan import ResearchOptions, plan_research
from rebut.system.errors import UsageError
from rebut.turns.rehearsal import rehearse
from tests.support.edgar import EdgarServer
from tests.support.environment import CLOSED_URL
from tests.support.mcp_source import over_http
from tests.support.search import SearchServer, Served, article
from tests.support.tables import SEAT, Script, open_table

PROSE = "Lanternfish raised its prices by 6% and lost no dealer, its chief executive said on Tuesday. " * 4
WEB = {"web": True, "allow_private": True}


@pytest.fixture
def site(monkeypatch):
    with SearchServer() as server:
        monkeypatch.setenv("SEARXNG_URL", server.url)
        yield server


@pytest.fixture
def edgar(monkeypatch):
    with EdgarServer() as server:
        monkeypatch.setenv("REBUT_EDGAR_URL", server.url)
        yield server


async def planned(sources=None, **flags):
    job = parse(ResearchOptions, {"subject": "Acme will grow", **flags})
    return await plan_research(job, parse(Config, {"sources": sources or {}}))


def searches(*queries):
    return "\n".join(json.dumps({"tool": "search", "arguments": {"query": query}}) for query in queries)


async def test_all_sources_join_and_a_resume_asks_none_again(tmp_path, site, edgar):
    site.add("/news", article("Prices", PROSE), word="prices")
    site.add("/later", article("Later", "FUTURE. " + PROSE, published="2024-09-01"), snippet="FUTURE")
    passage = Passage(text="The SECRET price is $9.", place=Label("line 1"))

    async def memo():
        return None, [Source(id="", name="SECRET.md", sha256="0", passages=(passage,))]

    def planner(prompt):
        if "your step 1" in prompt:
            return "Done."
        return (
            searches("churn") + '{"tool": "broken"}' if "- broken" in prompt else searches("prices", "void")
        )

    script, events = Script(planner), []
    with over_http() as url:
        servers = {
            "sandbox": {"url": url, "tools": ["search", "broken", "absent"]},
            "down": {"url": CLOSED_URL, "tools": ["search"]},
        }
        casting = await planned(servers, ticker="lntf", as_of="2024-05-01", **WEB)
        async with open_table(tmp_path, script, events=events, **casting.setup) as table:
            await table.fetch("memo", memo)
            gaps = await collect(table, SEAT)
    sources = table.journal.sources
    assert {source.kind for source in sources.values()} == {"file", "edgar", "web", "mcp"}
    assert "lapsed" not in str(sources) and "FUTURE" not in str([sources, script.prompts])
    causes = ["search(void) found nothing", "lacks these tools: absent", "lapsed", "'down' could not be used"]
    assert all(cause in gap for cause, gap in zip(causes, gaps, strict=True))
    web_prompts = "".join(prompt for prompt in script.prompts if "Search the web" in prompt)
    assert "raised its prices" in web_prompts and "SECRET" not in web_prompts and "churn" not in web_prompts
    shown = [event.message for event in events if event.type == "notice"]
    assert sorted(shown) == sorted(f'Searching the web for "{query}".' for query in site.queries)
    assert table.journal.transcript == []
    foreseen = await rehearse(partial(collect, seat=SEAT), table.plan)
    assert len(table.journal.turns) <= len(foreseen.calls) == 6

    site.requests.clear()
    edgar.requests.clear()
    async with open_table(tmp_path, script := Script("Unused"), **casting.setup) as table:
        assert await collect(table, SEAT) == gaps and table.journal.sources == sources
    assert script.prompts == site.requests == edgar.requests == []


@pytest.mark.parametrize("step", ["I think it will.", searches("..."), SpeakerError("auth", "No key.")])
async def test_without_a_plan_the_queries_are_plain(tmp_path, site, step):
    site.add("/news", article("Prices", PROSE))
    async with open_table(tmp_path, Script(step), **(await planned(**WEB)).setup) as table:
        assert await collect(table, SEAT) == []
    assert len(set(site.queries)) == 5 and all(query.startswith("Acme will grow ") for query in site.queries)
    assert len(table.journal.sources) == 1 and not table._floor.lost


async def test_failed_sources_are_gaps_and_no_facts(tmp_path, site, edgar):
    casting = await planned(ticker="LNTF", **WEB)
    site.faults = [Served(b"Revenue was $5", 500)] * 2
    edgar.companies.clear()
    async with open_table(tmp_path, Script(searches("a", "b"), "Done."), **casting.setup) as table:
        filings, web = await collect(table, SEAT)
    assert "SEC EDGAR" in filings and "search(a); search(b) failed" in web and "HTTP 500" in web
    assert table.journal.sources == {}


async def test_a_private_page_is_not_read_unless_allowed(tmp_path, site):
    site.add("/news", article("Prices", PROSE))
    async with open_table(
        tmp_path, Script(searches("a"), "Done."), **(await planned(web=True)).setup
    ) as table:
        (gap,) = await collect(table, SEAT)
    assert "snippet" in gap and "--allow-private" in table.journal.notices[-1] and len(site.requests) == 1


async def test_the_plan_names_who_is_contacted_and_holds_no_key(site, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-0123456789")
    monkeypatch.setenv("TAVILY_BASE_URL", site.url)
    servers = {"sandbox": {"url": CLOSED_URL, "tools": ["search"], "api_key_env": "DESK"}}
    casting = await planned(servers, web=True)
    assert casting.key_variables == ["TAVILY_API_KEY", "DESK"] and "tvly" not in json.dumps(casting.setup)
    assert "Tavily at 127.0.0.1" in casting.notices[0] and "'sandbox'" in casting.notices[1]
    assert (await planned(servers, no_sources=True)).notices == []


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ({"ticker": "NOPE"}, "NOPE"),
        ({"as_of": "31/03/2023"}, "like 2023-03-31"),
        ({"sources": {"sandbox": {"tools": ["search"]}}}, "command or a url"),
        ({"sources": {"sandbox": {"url": CLOSED_URL}}}, "lists no tools"),
    ],
)
async def test_bad_input(edgar, flags, cause):
    with pytest.raises(UsageError, match=cause):
        await planned(**flags)


@pytest.mark.parametrize(
    "line", [f'base_url = "{CLOSED_URL}"', 'api_key_env = "K"', "allow_private = true", 'provider = "brave"']
)
def test_a_folder_needs_trust_to_redirect_the_search(tmp_path, line):
    user_config().parent.mkdir(exist_ok=True)
    user_config().write_text('[search]\nprovider = "tavily"\napi_key_env = "MINE"')
    (tmp_path / "rebut.toml").write_text(f"[search]\n{line}")
    with pytest.raises(UsageError, match=f"search.{line.split()[0]}"):
        load_config(tmp_path)
    search = load_config(tmp_path, trust=True).search
    assert (search.provider, search.api_key_env) != ("brave", "MINE")


async def test_with_nothing_asked_nothing_is_called_or_loaded(tmp_path):
    async with open_table(tmp_path, script := Script("Unused"), **(await planned()).setup) as table:
        assert await collect(table, SEAT) == script.prompts == []
    code = "import sys, rebut.protocols.stress.research; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"httpx2", "trafilatura", "mcp", "ddgs"} & set(loaded)
