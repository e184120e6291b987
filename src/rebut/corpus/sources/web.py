"""Searches the web, and reads what it finds into sources."""

import asyncio
from datetime import date
from hashlib import sha256
from importlib import import_module
from typing import NamedTuple

from rebut.core.places import Label
from rebut.core.source import Passage, Source
from rebut.corpus.sources import SourceError
from rebut.corpus.sources.dates import date_in_address
from rebut.corpus.sources.engines import Engine
from rebut.corpus.sources.hits import Hit, search

PAGES_PER_QUERY = 3
SNIPPET = Label("search snippet")  # stands in for a page that could not be read
_TITLE_CHARACTERS = 100


class Pages(NamedTuple):
    sources: list[Source]
    text: str  # what kept any page from being read


class Web:
    def __init__(self, engine: Engine, *, as_of: date | None = None, allow_private: bool = False) -> None:
        self._engine = engine
        self._as_of = as_of
        self._allow_private = allow_private
        self._read: dict[str, asyncio.Task[tuple[Source | None, str]]] = {}

    @staticmethod
    async def warm_up() -> None:
        """Load the page readers, which takes long enough to stall other seats."""
        await asyncio.to_thread(import_module, "rebut.corpus.sources.pages")

    async def search(self, query: str) -> Pages:
        """Raises SourceError."""
        await self.warm_up()
        hits = await search(self._engine, query, self._as_of)
        timely = [hit for hit in hits if not self._is_late(hit.date, date_in_address(hit.url))]
        sources: list[Source] = []
        notes = [self._late_note] * (len(timely) < len(hits))
        while timely and (wanted := PAGES_PER_QUERY - len(sources)):
            batch, timely = timely[:wanted], timely[wanted:]
            for hit in batch:
                if hit.url not in self._read:
                    self._read[hit.url] = asyncio.create_task(self._source(hit))
            for source, note in await asyncio.gather(*(self._read[hit.url] for hit in batch)):
                sources += [source] if source else []
                notes.append(note)
        return Pages(sources, " ".join(filter(None, dict.fromkeys(notes))))

    async def _source(self, hit: Hit) -> tuple[Source | None, str]:
        from rebut.corpus.sources.fetch import fetch
        from rebut.corpus.sources.pages import Page, read_page

        mark = note = ""
        try:
            fetched = await fetch(hit.url, allow_private=self._allow_private)
            if self._is_late(date_in_address(fetched.url)):  # a redirect may lead to a dated address
                return None, self._late_note
            page = await asyncio.to_thread(read_page, fetched)
        except SourceError as error:
            mark, note = f"{SNIPPET} only", f"Could not read {hit.url}: {error}"
            if not hit.snippet:
                return None, note
            page = Page((Passage(text=hit.snippet, place=SNIPPET),))
        if self._is_late(page.published, page.revised):
            return None, self._late_note
        if page.hidden:
            note = f"Left out of {hit.url}, as hidden by its author: {', '.join(page.hidden)}."
        dated = page.published or hit.date or page.revised
        marks = filter(None, [hit.url.split("/")[2], str(dated or "undated"), mark])
        source = Source(
            id="",
            name=f"{(hit.title or page.title or hit.url)[:_TITLE_CHARACTERS]} ({', '.join(marks)})",
            sha256=sha256("".join(passage.text for passage in page.passages).encode()).hexdigest(),
            kind="web",
            url=hit.url,
            date=dated.isoformat() if dated else None,
            passages=page.passages,
        )
        return source, note

    def _is_late(self, *dates: date | None) -> bool:
        return any(day and self._as_of and day > self._as_of for day in dates)

    @property
    def _late_note(self) -> str:
        return f"Results dated after {self._as_of} were left out."
