"""Whether the sources of a stress test are read at the same time."""

import asyncio
import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from benchmarks.harness import Figure, bench, median
from rebut.config.schema import Config
from rebut.protocols.stress.research import TOPICS, collect
from rebut.protocols.stress.research_plan import ResearchOptions, plan_research
from tests.support.edgar import EdgarServer
from tests.support.mcp_source import over_http
from tests.support.search import SearchServer, article
from tests.support.tables import SEAT, Script, open_table

_DELAY = 1.0


class _SlowEdgar(EdgarServer):
    def finish_request(self, *request: object) -> None:
        time.sleep(_DELAY)
        super().finish_request(*request)


def _planner(prompt: str) -> str:
    """Answers at once, with a call for each topic. The MCP servers take as long as they are told to."""
    if "your step 1" in prompt:
        return "Done."
    slow = {} if "Search the web" in prompt else {"seconds": _DELAY}
    return "\n".join(
        json.dumps({"tool": "search", "arguments": {"query": topic, **slow}}) for topic in TOPICS
    )


async def _collect(folder: Path, config: Config) -> float:
    job = ResearchOptions(subject="Lanternfish will grow", ticker="LNTF", web=True, allow_private=True)
    casting = await plan_research(job, config)
    folder.mkdir()
    async with open_table(folder, Script(_planner), **casting.setup) as table:
        started = time.perf_counter()
        gaps = await collect(table, SEAT)
        seconds = time.perf_counter() - started
    if gaps:
        raise RuntimeError(f"A source was not read: {gaps}")
    return seconds


def measure(_: Path | None) -> Iterator[Figure]:
    with bench() as here, _SlowEdgar() as edgar, SearchServer() as site, ExitStack() as stack:
        stack.enter_context(
            patch.dict(os.environ, here.environment | {"REBUT_EDGAR_URL": edgar.url}, clear=True)
        )
        site.delay = _DELAY
        for number in range(3):
            site.add(
                f"/{number}", article(f"Story {number}", *["Sales of tools rose again this year. " * 9] * 9)
            )
        config = Config.model_validate(
            {
                "search": {"provider": "searxng", "base_url": site.url},
                "sources": {
                    name: {"url": stack.enter_context(over_http()), "tools": ["search"]} for name in "abc"
                },
            }
        )
        folders = (here.folder / str(number) for number in range(4))
        first = asyncio.run(_collect(next(folders), config))
        seconds = median(lambda: asyncio.run(_collect(next(folders), config)))
        yield Figure(
            "EDGAR, the web and 3 MCP servers that take 1 s each",
            seconds / _DELAY,
            "× one",
            at_most=1.5,
            detail=f"{first:.2f} s the first time, when the page readers load",
        )
