"""Runs and their journals, in either database."""

import json
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from pathlib import Path

from rebut.core.errors import DamagedRun, StoreError
from rebut.core.journal import Entry, Memo, Replay
from rebut.core.record import Record, Run
from rebut.core.secrets import Redactor
from rebut.core.source import Source
from rebut.core.types import Attempt, Plan, Turn, UserMessage
from rebut.store.backend import Backend, Connection, select_among
from rebut.store.database import Database
from rebut.store.documents import Deposit, Documents
from rebut.store.migrations import upgraded
from rebut.system.errors import UsageError

_KINDS: dict[str, type[Entry]] = {
    "attempt": Attempt,
    "turn": Turn,
    "source": Source,
    "memo": Memo,
    "message": UserMessage,
}
_KIND_OF = {entry_type: kind for kind, entry_type in _KINDS.items()}
_ALL = 2**62


class _Addition:
    """Entries for a run's journal, made ready before the transaction so that it is short."""

    def __init__(self, run: str, entries: Sequence[Entry], deposit: Deposit) -> None:
        self.deposit = deposit
        self._run, self._rows = run, [(run, _KIND_OF[type(entry)], self._body(entry)) for entry in entries]

    def _body(self, entry: Entry) -> str:
        return json.dumps(self.deposit.refer(entry)) if isinstance(entry, Source) else entry.model_dump_json()

    def append(self, connection: Connection) -> None:
        if self.deposit.documents:
            self.deposit.keep(connection, self._run)
        connection.executemany("INSERT INTO journal (run, kind, body) VALUES (?, ?, ?)", self._rows)


def _run(run: str, body: str) -> Run:
    try:
        # The standard library's JSON, because a folder's name need not be valid Unicode.
        return Run.model_validate(upgraded(json.loads(body)))
    except (ValueError, TypeError, LookupError, AttributeError):
        raise DamagedRun(run, "its plan") from None


def _listed(run: str, body: str) -> Run:
    """One damaged run must not hide the others."""
    try:
        return _run(run, body)
    except DamagedRun as error:
        plan = Plan(protocol="?", subject="(damaged)", seats={}, date="", folder="", output_dir="")
        return Run(id=run, created="", plan=plan, status="failed", error=str(error))


def _replayed(run: str, rows: Iterable[tuple[int, str, str]], replay: Replay) -> Replay:
    """Each row is a number, a kind and a body."""
    for number, kind, body in rows:
        try:
            replay.add([_KINDS[kind].model_validate_json(body)])
        except (ValueError, LookupError, TypeError):
            raise DamagedRun(run, f"row {number} of its journal") from None
    return replay


def _forgotten(run: str) -> UsageError:
    return UsageError(f"Run {run} has been forgotten.", "List the runs with: rebut history")


@dataclass(frozen=True)
class RunJournal:
    store: "Store"
    run: str

    async def write(self, *entries: Entry) -> None:
        await self.store.write(self.run, _Addition(self.run, entries, Deposit()).append)

    async def messages(self) -> list[UserMessage]:
        query = "SELECT number, kind, body FROM journal WHERE run = ? AND kind = 'message' ORDER BY number"
        rows = await self.store.backend.select(query, self.run)
        return list(_replayed(self.run, rows, Replay()).messages.values())


class Store:
    def __init__(self, place: Path | Backend, project: Path | None = None) -> None:
        """A `place` that is a folder holds a SQLite file. `project` is the folder in which the user is."""
        self._project = project
        self.backend: Backend = Database(place) if isinstance(place, Path) else place
        self.documents = Documents(self.backend)
        self.fault: StoreError | None = None  # why it last failed to take a write

    def journal(self, run: str) -> RunJournal:
        return RunJournal(self, run)

    async def write(self, run: str, work: Callable[[Connection], None]) -> None:
        try:
            await self.backend.write(run, work)
        except StoreError as error:
            self.fault = error
            raise

    async def save(self, run: Run, *entries: Entry) -> None:
        """Add or update a run, together with entries for its journal."""
        addition = _Addition(run.id, entries, self.documents.deposit())
        if addition.deposit.documents:
            addition.deposit.add_readings(Redactor(run.plan.all_seats, run.plan.key_variables))

        def work(connection: Connection) -> None:
            connection.execute(
                "INSERT INTO runs (id, body) VALUES (?, ?) ON CONFLICT (id) DO UPDATE SET body = excluded.body",
                (run.id, json.dumps(run.model_dump())),
            )
            addition.append(connection)

        await self.write(run.id, work)

    async def send(self, run: str, message: UserMessage) -> None:
        """It needs no ownership of the run, and adds one row even if a lost connection repeats it."""
        query = """INSERT INTO journal (run, kind, body) SELECT id, 'message', ? FROM runs WHERE id = ?
        AND NOT EXISTS (SELECT 1 FROM journal WHERE run = runs.id AND kind = 'message' AND body = ?)"""
        body = message.model_dump_json()
        await self.backend.transact(lambda connection: connection.execute(query, (body, run, body)))

    async def history(self, limit: int | None = None) -> list[Run]:
        """Newest first."""
        rows = await self.backend.select(
            "SELECT id, body FROM runs ORDER BY number DESC LIMIT ?", min(limit or _ALL, _ALL)
        )
        return [await self._as_it_stands(_listed(*row)) for row in rows]

    async def find(self, reference: str, *, or_elsewhere: bool = True) -> str:
        """The id of the run that `reference` names: an id, a unique prefix, or `last`."""
        if reference == "last":
            rows = await self._newest_of_project()
            if self._project and not (rows or or_elsewhere):
                raise UsageError("No run began in this folder.", "Give the run's id, from: rebut history")
            rows = rows or await self.backend.select("SELECT id FROM runs ORDER BY number DESC LIMIT 1")
        else:
            prefix = reference.lower().encode("ascii", "replace").decode() or "?"
            rows = await self.backend.select(
                "SELECT id FROM runs WHERE id >= ? AND id < ? LIMIT 5", prefix, prefix + "~"
            )
        if not rows:
            raise UsageError(f"No run matches '{reference}'.", "List the runs with: rebut history")
        if len(rows) > 1:
            names = ", ".join(row[0] for row in rows)
            raise UsageError(f"Several runs begin with '{reference}': {names}.", "Give more of the id.")
        return str(rows[0][0])

    async def _newest_of_project(self) -> list[tuple[str]]:
        """Of the runs that began in it or below it. A damaged run may be one of them."""
        if not self._project:
            return []
        return await self.backend.select(
            """SELECT id FROM runs WHERE CASE WHEN json_valid(body)
            THEN instr(json_extract(body, '$.plan.folder') || ?, json_extract(?, '$')) = 1 ELSE 1 END
            ORDER BY number DESC LIMIT 1""",
            os.sep,
            json.dumps(str(self._project).rstrip(os.sep) + os.sep),  # its name need not be valid Unicode
        )

    async def among(self, runs: Sequence[str]) -> set[str]:
        """Those of the ids that are stored."""
        return {
            row[0] async for row in select_among(self.backend, "SELECT id FROM runs WHERE id IN ({})", runs)
        }

    async def status(self, run: str) -> Run:
        """Without its journal and documents."""
        if not (found := await self._read(run)):
            raise _forgotten(run)
        return await self._as_it_stands(found)

    async def load(self, run: str) -> Record:
        stands = await self.status(run)
        rows = await self.backend.select(
            "SELECT number, kind, body FROM journal WHERE run = ? ORDER BY number", run
        )
        try:
            sources = await self.documents.sources([json.loads(row[2]) for row in rows if row[1] == "source"])
        except (ValueError, LookupError, TypeError):
            sources = None
        if not await self.among([run]):  # while it was being read
            raise _forgotten(run)
        if sources is None:
            raise DamagedRun(run, "one of its documents")
        others = (row for row in rows if row[1] != "source")
        return Record(stands, _replayed(run, others, Replay().add(sources)))

    async def verify(self) -> int:
        """How many runs it holds. Raises if the store is damaged or cannot be written."""
        await self.backend.verify()
        return int((await self.backend.select("SELECT count(*) FROM runs"))[0][0])

    def own(self, run: str, on_wait: Callable[[], None] | None = None) -> AbstractAsyncContextManager[None]:
        return self.backend.own(run, on_wait)

    async def close(self) -> None:
        await self.backend.close()

    async def _read(self, run: str) -> Run | None:
        rows = await self.backend.select("SELECT body FROM runs WHERE id = ?", run)
        return _run(run, rows[0][0]) if rows else None

    async def _as_it_stands(self, run: Run) -> Run:
        """A run marked as running, which no process owns, was killed."""
        if run.status != "running" or await self.backend.is_owned(run.id):
            return run
        run = await self._read(run.id) or run  # it may have just ended
        return run.but(status="interrupted") if run.status == "running" else run
