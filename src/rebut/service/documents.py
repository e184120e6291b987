"""Reads the documents that a job names."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import CancelledError, wait
from dataclasses import dataclass
from pathlib import Path
from threading import Event
from typing import Any

from rebut.core.source import Source
from rebut.protocols.options import Reading
from rebut.store.runs import Store

Documents = tuple[tuple[Source, ...], tuple[str, ...]]  # what was read, and why the rest was not
Read = Callable[[Reading, Path, Path], Awaitable[Documents]]
_REMEMBERED = 8


async def _nobody(cost: str) -> bool:
    return False


@dataclass(frozen=True)
class Onlooker:
    """Whoever waits while documents are read. Both are called on the event loop."""

    progress: Callable[[str, int, int], None] = lambda doing, done, total: None  # a total of 0 is the end
    ask: Callable[[str], Coroutine[Any, Any, bool]] = _nobody  # whether to wait so long for scans
    yes: bool = False


async def read_documents(
    options: Reading, folder: Path, output_dir: Path, onlooker: Onlooker | None, store: Store
) -> Documents:
    if not options.has_documents:
        return (), ()
    from rebut.corpus.gather import Hooks, gather
    from rebut.service.read_cache import ReadCache

    loop, stop, watching = asyncio.get_running_loop(), Event(), onlooker or Onlooker()

    def show(doing: str, done: int, total: int) -> None:
        if not stop.is_set():
            watching.progress(doing, done, total)

    def progress(doing: str, done: int, total: int) -> None:
        if not stop.is_set():
            loop.call_soon_threadsafe(show, doing, done, total)

    def agrees(cost: str) -> bool:
        if watching.yes:
            return True
        progress("", 0, 0)
        answer = asyncio.run_coroutine_threadsafe(watching.ask(cost), loop)
        while not answer.done():
            if stop.is_set():
                answer.cancel()
                raise CancelledError
            wait([answer], 0.1)
        return answer.result()

    hooks = Hooks(progress, agrees, stop, ReadCache(store.documents, loop))
    try:
        gathered = await asyncio.to_thread(
            gather, folder=folder, output_dir=output_dir, hooks=hooks, **options.for_gather()
        )
    finally:
        stop.set()
        watching.progress("", 0, 0)
    return tuple(gathered.sources), tuple(gathered.skipped)


class RecentDocuments:
    """A `Read` for a batch, whose jobs often name the same files."""

    def __init__(self, read: Read) -> None:
        self._read = read
        self._recent: dict[object, Documents] = {}

    async def __call__(self, options: Reading, folder: Path, output_dir: Path) -> Documents:
        asked = options.for_gather() | {"inline": tuple(options.documents.items())}
        key = (*asked.values(), folder, output_dir)
        documents = self._recent.pop(key, None) or await self._read(options, folder, output_dir)
        self._recent[key] = documents
        if len(self._recent) > _REMEMBERED:
            del self._recent[next(iter(self._recent))]
        return documents
