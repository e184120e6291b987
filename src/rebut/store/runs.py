"""Runs and their journals in SQLite. An OS lock owns a run, so a killed process frees it at once."""

import json
import sqlite3
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from rebut.core.errors import StoreError, UsageError
from rebut.core.journal import Entry, Memo, Replay
from rebut.core.record import Record, Run
from rebut.core.types import Attempt, Source, Turn
from rebut.store.database import Database

_KINDS: dict[str, type[Entry]] = {"attempt": Attempt, "turn": Turn, "source": Source, "memo": Memo}
_KIND_OF = {entry_type: kind for kind, entry_type in _KINDS.items()}
_PROBE_SECONDS = 0.3  # `history` holds a lock for an instant, to see whether its run is alive


def _append(connection: sqlite3.Connection, run: str, entries: Iterable[Entry]) -> None:
    rows = [(run, _KIND_OF[type(entry)], entry.model_dump_json()) for entry in entries]
    connection.executemany("INSERT INTO journal (run, kind, body) VALUES (?, ?, ?)", rows)


def _run(body: str) -> Run:
    # The standard library's JSON, because a folder's name need not be valid Unicode.
    return Run.model_validate(json.loads(body))


@dataclass(frozen=True)
class RunJournal:
    database: Database
    run: str

    async def write(self, *entries: Entry) -> None:
        await self.database.transact(lambda connection: _append(connection, self.run, entries))


class Store:
    def __init__(self, folder: Path) -> None:
        self._database = Database(folder / "runs.db")
        self._locks = folder / "locks"

    def journal(self, run: str) -> RunJournal:
        return RunJournal(self._database, run)

    async def save(self, run: Run, *entries: Entry) -> None:
        """Add or update a run, together with entries for its journal."""

        def work(connection: sqlite3.Connection) -> None:
            connection.execute(
                "INSERT INTO runs (id, body) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET body = excluded.body",
                (run.id, json.dumps(run.model_dump())),
            )
            _append(connection, run.id, entries)

        await self._database.transact(work)

    async def history(self, limit: int | None = None) -> list[Run]:
        """Newest first."""
        rows = await self._select("SELECT id, body FROM runs ORDER BY number DESC LIMIT ?", limit or -1)
        return [await self._as_it_stands(_run(body)) for _, body in rows]

    async def find(self, reference: str) -> str:
        """The id of the run that `reference` names: an id, a unique prefix, or `last`."""
        if reference == "last":
            rows = await self._select("SELECT id FROM runs ORDER BY number DESC LIMIT 1")
        else:
            prefix = reference.lower().encode("ascii", "replace").decode() or "?"
            rows = await self._select(
                "SELECT id FROM runs WHERE id >= ? AND id < ? LIMIT 5", prefix, prefix + "~"
            )
        if not rows:
            raise UsageError(f"No run matches '{reference}'.", "List the runs with: rebut history")
        if len(rows) > 1:
            names = ", ".join(row[0] for row in rows)
            raise UsageError(f"Several runs begin with '{reference}': {names}.", "Give more of the id.")
        return rows[0][0]

    async def load(self, run: str) -> Record:
        stands = await self._as_it_stands(await self._read(run))
        rows = await self._select("SELECT kind, body FROM journal WHERE run = ? ORDER BY number", run)
        return Record(stands, Replay().add(_KINDS[kind].model_validate_json(body) for kind, body in rows))

    async def verify(self) -> int:
        """How many runs it holds. Raises if the store is damaged or cannot be written."""
        await self._database.transact(lambda connection: connection.execute("DELETE FROM runs WHERE 0"))
        if (finding := (await self._select("PRAGMA quick_check(1)"))[0][0]) != "ok":
            raise StoreError(
                f"The run store {self._database.path} is damaged: {finding}", "Restore it from a backup."
            )
        return int((await self._select("SELECT count(*) FROM runs"))[0][0])

    @asynccontextmanager
    async def own(self, run: str) -> AsyncIterator[None]:
        await self._database.transact(lambda _: None)  # a store that is refused gets no lock folder either
        lock = self._lock(run)
        try:
            lock.acquire(timeout=_PROBE_SECONDS)
        except Timeout:
            raise UsageError(
                f"Run {run} is already running in another process.", "Wait for it to end, or stop it first."
            ) from None
        except OSError as error:
            raise StoreError(f"Cannot lock run {run} in {self._locks}: {error.strerror}.") from error
        try:
            yield
        finally:
            lock.release()

    async def close(self) -> None:
        await self._database.close()

    def _lock(self, run: str) -> FileLock:
        return FileLock(self._locks / f"{run}.lock")

    async def _read(self, run: str) -> Run:
        return _run((await self._select("SELECT body FROM runs WHERE id = ?", run))[0][0])

    async def _as_it_stands(self, run: Run) -> Run:
        """A run marked as running, which no process owns, was killed."""
        if run.status != "running":
            return run
        with suppress(Timeout, OSError):
            with self._lock(run.id).acquire(blocking=False):
                pass
            run = await self._read(run.id)  # it may have just ended
            return run.but(status="interrupted") if run.status == "running" else run
        return run

    async def _select(self, query: str, *values: object) -> list[tuple[str, ...]]:
        if not self._database.path.exists():
            return []
        return await self._database.transact(lambda connection: connection.execute(query, values).fetchall())
