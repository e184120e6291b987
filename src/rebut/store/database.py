"""One SQLite file, reached from one thread so that waiting for it never stalls a stream.

An OS lock owns a run, so a killed process frees it at once.
"""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager, closing
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from rebut.core.errors import StoreError
from rebut.corpus.index import Index
from rebut.store.backend import Connection, in_parts, outcome_of, refuse_newer
from rebut.store.forgetting import delete_runs, sweep_sqlite
from rebut.store.migrations import MIGRATIONS
from rebut.system.errors import UsageError

T = TypeVar("T")
_BUSY_SECONDS = 15
_PROBE_SECONDS = 0.3  # `history` holds a lock for an instant, to see whether its run is alive
_POLL_SECONDS = 0.05
_FORGETTING = "forget"  # the lock of whoever is rewriting the file
_RESTORE = "Restore it from a backup, or move it aside to start a new one."
_CHECK = "Check its folder's permissions and free space, or set REBUT_HOME to another folder."
_FIXES = {
    sqlite3.SQLITE_BUSY: "Another program holds it locked; close that program and try again.",
    sqlite3.SQLITE_FULL: "Free some disk space and try again.",
    sqlite3.SQLITE_CORRUPT: _RESTORE,
    sqlite3.SQLITE_NOTADB: _RESTORE,
}
_CANNOT_WRITE = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_FULL, sqlite3.SQLITE_READONLY)


class Database:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "runs.db"
        self._locks = folder / "locks"
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="rebut-store")
        self._connection: sqlite3.Connection | None = None

    async def select(self, query: str, *values: object) -> list[Any]:
        if not (self._connection or self.path.exists()):
            return []
        return await self._on_thread(partial(self._select, query, values))

    async def write(self, run: str, work: Callable[[Connection], T]) -> T:
        return await self.transact(work)

    @asynccontextmanager
    async def own(self, run: str, on_wait: Callable[[], None] | None = None) -> AsyncIterator[None]:
        if not self._connection:
            await self.transact(lambda _: None)  # a store that is refused gets no lock folder either
        lock, patience = self._lock(run), time.monotonic() + _PROBE_SECONDS
        while not self._acquired(run, lock):
            if time.monotonic() > patience:
                if not on_wait:
                    raise UsageError(
                        f"Run {run} is already running in another process.",
                        "Wait for it to end, or stop it first.",
                    )
                on_wait()
            await asyncio.sleep(_POLL_SECONDS)
        try:
            yield
        finally:
            lock.release()

    def _acquired(self, run: str, lock: FileLock) -> bool:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return False
        except OSError as error:
            raise StoreError(f"Cannot lock run {run} in {self._locks}: {error.strerror}.", _CHECK) from error
        return True

    async def is_owned(self, run: str) -> bool:
        return self._is_locked(run)

    def _is_locked(self, run: str) -> bool:
        try:
            with self._lock(run).acquire(blocking=False):
                return False
        except Timeout:
            return True
        except OSError:  # where no lock can be taken, no run can be going on
            return False

    def _lock(self, run: str) -> FileLock:
        return FileLock(self._locks / f"{run}.lock")

    async def remove(self, runs: Sequence[str], first: Callable[[], None]) -> None:
        async with AsyncExitStack() as stack:
            for run in runs:
                await stack.enter_async_context(self.own(run))
            first()
            await self.transact(partial(delete_runs, runs))

    async def erase(self) -> None:
        if self.path.exists():
            async with self.own(_FORGETTING, lambda: None):
                await self._on_thread(self._erase)

    def _erase(self) -> None:
        self._connection = connection = self._connection or self._open()
        with connection:
            sweep_sqlite(connection)
        try:
            connection.execute("VACUUM")  # deleted text stays in free pages, and in the gaps of pages in use
            deadline = time.monotonic() + _BUSY_SECONDS
            while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() > deadline:
                    raise sqlite3.OperationalError("another program is still reading it")
                time.sleep(_POLL_SECONDS)
        except sqlite3.OperationalError as error:
            raise StoreError(
                f"The runs are forgotten, but their text may still be in {self.path}: {error}.",
                "Put that right, then finish with: rebut forget --before 2000-01-01",
            ) from error

    def index(self, documents: Sequence[str]) -> Index | None:
        if not self._connection:
            return None
        connection = self._connect()
        for marks, some in in_parts(documents):
            query = f"SELECT count(*) FROM documents WHERE id IN ({marks})"
            if connection.execute(query, some).fetchone()[0] < len(some):  # `forget` would not find its words
                connection.close()
                return None
        return Index(connection)

    async def verify(self) -> None:
        await self.transact(lambda connection: connection.execute("DELETE FROM runs WHERE 0"))
        if (finding := (await self.select("PRAGMA quick_check(1)"))[0][0]) != "ok":
            raise StoreError(f"The run store {self.path} is damaged: {finding}", _RESTORE)

    async def transact(self, work: Callable[[sqlite3.Connection], T]) -> T:
        return await self._on_thread(partial(self._transact, work))

    async def _on_thread(self, work: Callable[[], T]) -> T:
        return await outcome_of(self._thread.submit(self._explained, work))

    def _explained(self, work: Callable[[], T]) -> T:
        try:
            return work()
        except (sqlite3.Error, OSError) as error:
            cause, fix = getattr(error, "strerror", None) or error, _FIXES.get(_code(error), _CHECK)
            raise StoreError(f"Cannot use the run store {self.path}: {cause}.", fix) from error
        except UnicodeDecodeError as error:  # SQLite's message quotes the damaged bytes
            raise StoreError(f"The run store {self.path} is damaged.", _RESTORE) from error

    def _transact(self, work: Callable[[sqlite3.Connection], T]) -> T:
        self._connection = self._connection or self._open()
        while True:
            try:
                with self._connection as connection:
                    return work(connection)
            except sqlite3.OperationalError as error:
                # Rewriting a large store can outlast the usual wait, and must not fail a run.
                if _code(error) != sqlite3.SQLITE_BUSY or not self._is_locked(_FORGETTING):
                    raise

    def _select(self, query: str, values: tuple[object, ...]) -> list[Any]:
        try:
            return self._transact(lambda connection: connection.execute(query, values).fetchall())
        except sqlite3.OperationalError as error:
            # SQLite writes an index of its write-ahead log even to read, which fails on a full or read-only disk.
            # With nothing in the log, the file is whole and can be read alone.
            log = self.path.with_name(f"{self.path.name}-wal")
            if _code(error) not in _CANNOT_WRITE or (log.exists() and log.stat().st_size):
                raise
            with closing(self._connect(alone=True)) as connection:
                if not self._version(connection):  # an older format reads as it is
                    raise
                return connection.execute(query, values).fetchall()

    def _open(self) -> sqlite3.Connection:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        if not self.path.exists():
            self.path.touch(mode=0o600)  # it will hold the user's documents
        connection = self._connect()
        try:
            if self._version(connection) < len(MIGRATIONS):
                _use_write_ahead_log(connection)
                self._migrate(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def _connect(self, *, alone: bool = False) -> sqlite3.Connection:
        address = f"{self.path.absolute().as_uri()}?immutable=1" if alone else self.path
        connection = sqlite3.connect(
            address, uri=alone, timeout=_BUSY_SECONDS, isolation_level="IMMEDIATE", check_same_thread=False
        )
        # A damaged byte then spoils its own row, and not the whole query.
        connection.text_factory = lambda text: text.decode(errors="surrogateescape")
        return connection

    def _version(self, connection: sqlite3.Connection) -> int:
        version: int = connection.execute("PRAGMA user_version").fetchone()[0]
        refuse_newer(str(self.path), version, len(MIGRATIONS), "set REBUT_HOME to another folder")
        return version

    def _migrate(self, connection: sqlite3.Connection) -> None:
        with connection:
            connection.execute("BEGIN IMMEDIATE")
            # Read again under the lock: another process may have got here first.
            for migration in MIGRATIONS[self._version(connection) :]:
                for statement in migration:
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")

    async def close(self) -> None:
        await asyncio.wrap_future(self._thread.submit(self._close))
        self._thread.shutdown()

    def _close(self) -> None:
        if self._connection:
            self._connection.close()


def _code(error: Exception) -> int:
    """SQLite's code, without its detail."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _use_write_ahead_log(connection: sqlite3.Connection) -> None:
    # SQLite's own busy wait does not cover two processes changing the journal mode at once.
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY" or time.monotonic() > deadline:
                raise
            time.sleep(0.02)
        else:
            return
