"""Each document once, under the hash of its text. A row lasts for as long as some run uses it.

The read cache is rows of the same table: each says which document a file gave, and what was noted about it.
"""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from types import MappingProxyType
from typing import Any

from rebut.core.source import Passage, Source
from rebut.corpus.stored import body_of, id_of, passages_of
from rebut.store.backend import Backend, Connection, in_parts, select_among

Notes = dict[str, Any]  # all of a reading but its passages, as JSON
_BODIES = "SELECT id, body FROM documents WHERE id IN ({})"
_MOST_UNSTORED = 200_000  # readings that wait for a run, in a process that lives long


class Deposit:
    """Documents on their way into the store. `keep` belongs in the transaction that refers to them."""

    def __init__(self, read: Mapping[str, tuple[str, Notes]] = MappingProxyType({})) -> None:
        self._read = read
        self.documents: dict[str, Sequence[Passage]] = {}
        self.readings: dict[str, str] = {}

    def refer(self, source: Source) -> dict[str, Any]:
        """The source as JSON, with its document's id in place of its text."""
        document = id_of(source.passages)
        self.documents[document] = source.passages
        return source.model_dump(mode="json", exclude={"passages"}) | {"document": document}

    def add_readings(self, redact: Callable[[str], str]) -> None:
        """Only those that are here unchanged: one that had a key cut out of it is read anew each time."""
        for key, (document, notes) in dict(self._read).items():
            if document in self.documents and _is_clean(notes, redact):
                self.readings[key] = json.dumps([document, notes])

    def keep(self, connection: Connection, run: str) -> None:
        ids = sorted([*self.documents, *self.readings])  # one order for all writers, so none deadlock
        # First, as this waits for any `forget`, and then keeps it out: what is found below will stay.
        connection.executemany(
            "INSERT INTO uses (run, document) VALUES (?, ?) ON CONFLICT DO NOTHING", [(run, id) for id in ids]
        )
        for marks, some in in_parts(ids):
            found = connection.execute(f"SELECT id FROM documents WHERE id IN ({marks})", some).fetchall()
            for id in sorted(set(some) - {row[0] for row in found}):
                connection.execute(
                    "INSERT INTO documents (id, body) VALUES (?, ?) ON CONFLICT DO NOTHING",
                    (id, self.readings.get(id) or body_of(self.documents[id]).decode()),
                )


class Documents:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._read: dict[str, tuple[str, Notes]] = {}  # by key, with its document's id

    async def sources(self, stored: Sequence[Mapping[str, Any]]) -> list[Source]:
        """Undoes `refer`. Format 1 kept the text in the source itself. Raises ValueError or LookupError."""
        texts = await self._texts(each["document"] for each in stored if "document" in each)
        return [
            Source.model_validate(
                {"passages": texts[each["document"]], **each} if "document" in each else each
            )
            for each in stored
        ]

    async def readings(self, keys: Sequence[str]) -> dict[str, tuple[tuple[Passage, ...], Notes]]:
        """Without those that were never read, were just forgotten, or are damaged."""
        noted, found = {}, {}
        async for key, body in select_among(self._backend, _BODIES, keys):
            with suppress(ValueError):
                document, notes = json.loads(body)
                noted[key] = document, notes
        wanted = [*{document for document, _ in noted.values()}]
        bodies = {id: body async for id, body in select_among(self._backend, _BODIES, wanted)}
        for key, (document, notes) in noted.items():
            with suppress(ValueError, LookupError):
                found[key] = passages_of(bodies[document]), notes
                self._remember(key, document, notes)
        return found

    def note(self, key: str, passages: Sequence[Passage], notes: Notes) -> None:
        """Nothing is written until a run is stored with this document, so a preview leaves no trace."""
        with suppress(ValueError):  # a lone surrogate, which the run replaces before it stores the text
            self._remember(key, id_of(passages), notes)

    def deposit(self) -> Deposit:
        return Deposit(self._read)

    def _remember(self, key: str, document: str, notes: Notes) -> None:
        if len(self._read) > _MOST_UNSTORED:
            self._read.clear()
        self._read[key] = document, notes

    async def _texts(self, ids: Iterable[str]) -> dict[str, tuple[Passage, ...]]:
        rows = select_among(self._backend, _BODIES, [*{*ids}], 20)
        return {id: passages_of(body) async for id, body in rows}


def _is_clean(notes: Any, redact: Callable[[str], str]) -> bool:
    if isinstance(notes, str):
        return redact(notes) == notes
    parts = notes.items() if isinstance(notes, dict) else notes if isinstance(notes, list | tuple) else ()
    return all(_is_clean(part, redact) for part in parts)
