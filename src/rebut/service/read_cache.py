"""The store's documents, as the cache that `gather` asks from its own thread."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rebut.core.errors import StoreError
from rebut.core.source import Passage
from rebut.corpus.cache import key
from rebut.corpus.parsing import Job
from rebut.corpus.readers import Reading
from rebut.store.documents import Documents, Notes
from rebut.system.errors import UsageError


@dataclass
class ReadCache:
    documents: Documents
    loop: asyncio.AbstractEventLoop
    failed: bool = False

    def get(self, jobs: Sequence[Job]) -> list[Reading | None]:
        keys, found = list(map(key, jobs)), {}
        try:
            if keys and not self.failed:
                found = asyncio.run_coroutine_threadsafe(self.documents.readings(keys), self.loop).result()
        except (StoreError, UsageError):  # a preview needs no store, and a run will name the fault
            self.failed = True
        return [_reading(*found[each]) if each in found else None for each in keys]

    def put(self, job: Job, reading: Reading) -> None:
        # The files inside a container are raw bytes, which no mask has seen. So it is unpacked each time,
        # and each of its files is then found here by its own hash.
        if not reading.attachments:
            notes = {name: value for name, value in vars(reading).items() if value and name != "passages"}
            self.documents.note(key(job), reading.passages, notes)


def _reading(passages: tuple[Passage, ...], notes: Notes) -> Reading:
    return Reading(passages, **{name: _tuples(value) for name, value in notes.items()})


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
