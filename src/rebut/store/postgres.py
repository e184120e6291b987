"""The store that workers share. A claim owns a run, and every write checks that the claim still stands."""

import asyncio
import re
import secrets
import socket
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from typing import Any, TypeVar

from rebut.core.errors import StoreError
from rebut.store.backend import Connection, outcome_of
from rebut.store.forgetting import delete_runs, sweep_postgres
from rebut.store.link import Link, parse_url
from rebut.system.errors import UsageError

T = TypeVar("T")
ALIVE = "seen > now() - dead_after * interval '1 second'"  # of a row in `workers`
_CLAIM_SECONDS = 0.5


class TakenOver(StoreError):
    def __init__(self, run: str) -> None:
        super().__init__(f"Run {run} was given to another worker, because this one had gone silent.")


class Postgres:
    def __init__(self, url: str) -> None:
        self.link = Link(parse_url(url))
        host = re.sub(r"[^\w.-]", "", socket.gethostname())
        self.worker = f"{host}-{secrets.token_hex(4)}"  # this process, in `claims` and `workers`
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="rebut-store")
        self._tokens: dict[str, str] = {}

    async def transact(self, work: Callable[[Connection], T]) -> T:
        return await outcome_of(self._thread.submit(self.link.transact, work))

    async def select(self, query: str, *values: object) -> list[Any]:
        return await self.transact(lambda connection: connection.execute(query, values).fetchall())

    async def write(self, run: str, work: Callable[[Connection], T]) -> T:
        return await outcome_of(self.begin_write(run, work))

    def begin_write(self, run: str, work: Callable[[Connection], T]) -> Future[T]:
        """Writes are done in the order in which they were begun."""
        token, this_write = self._tokens.get(run), secrets.token_hex(8)
        results: list[T] = []

        def fenced(connection: Connection) -> T:
            claim = connection.execute(
                "SELECT last_write FROM claims WHERE run = ? AND token = ? FOR UPDATE", (run, token)
            ).fetchall()
            if not claim:
                raise TakenOver(run)
            if claim[0][0] != this_write:  # or it was committed, and only the answer was lost
                connection.execute("UPDATE claims SET last_write = ? WHERE run = ?", (this_write, run))
                results.append(work(connection))
            return results[-1]

        return self._thread.submit(self.link.transact, fenced)

    @asynccontextmanager
    async def own(self, run: str, on_wait: Callable[[], None] | None = None) -> AsyncIterator[None]:
        """Waits for any other owner to finish, or to be found dead."""
        token = secrets.token_hex(8)

        def claim(connection: Connection) -> bool:
            connection.execute(
                "INSERT INTO claims (run, worker, token) VALUES (?, ?, ?) ON CONFLICT DO NOTHING",
                (run, self.worker, token),
            )
            return bool(
                connection.execute(
                    "SELECT 1 FROM claims WHERE token = ? AND run = ?", (token, run)
                ).fetchall()
            )

        # An owner in this process may have lost its claim unawares, and must not write under the new one.
        while self._tokens.setdefault(run, token) != token:
            await asyncio.sleep(_CLAIM_SECONDS)
        try:
            while not await self.transact(claim):
                if on_wait:
                    on_wait()
                await asyncio.sleep(_CLAIM_SECONDS)
            yield
        finally:
            del self._tokens[run]
            with suppress(StoreError):  # the claim ends with its worker
                await self.select("DELETE FROM claims WHERE run = ? AND token = ? RETURNING 1", run, token)

    async def is_owned(self, run: str) -> bool:
        query = f"SELECT 1 FROM claims JOIN workers ON workers.id = worker WHERE run = ? AND {ALIVE}"
        return bool(await self.select(query, run))

    async def remove(self, runs: Sequence[str], first: Callable[[], None]) -> None:
        def work(connection: Connection) -> None:
            connection.execute("LOCK TABLE claims IN EXCLUSIVE MODE")
            busy = f"""SELECT run FROM claims JOIN workers ON workers.id = worker AND {ALIVE} WHERE run = ANY(?)
            UNION SELECT run FROM jobs WHERE ending IS NULL AND run = ANY(?)"""
            for (run,) in connection.execute(busy, [list(runs)] * 2).fetchall():
                raise UsageError(f"Run {run} is queued or running.", "Wait for it to end, then forget it.")
            first()
            # A worker that only seemed dead can then write no more, and a waiting submitter is told.
            connection.execute("DELETE FROM claims WHERE run = ANY(?)", [list(runs)])
            connection.execute(
                "UPDATE jobs SET report = NULL, ending = ? WHERE run = ANY(?)",
                ('{"error": "Its run has been forgotten."}', list(runs)),
            )
            delete_runs(runs, connection)

        await self.transact(work)

    async def erase(self) -> None:
        await self.transact(sweep_postgres)
        await outcome_of(self._thread.submit(self.link.rewrite, "documents, journal, runs, jobs"))

    def index(self, documents: Sequence[str]) -> None:
        """A worker makes its index in memory."""

    async def verify(self) -> None:
        await self.transact(lambda connection: connection.execute("DELETE FROM runs WHERE false"))

    async def close(self) -> None:
        self.link.stop_waiting()
        await asyncio.wrap_future(self._thread.submit(self.link.close))
        self._thread.shutdown()
