"""What the store asks of a database. Its SQL suits both SQLite and PostgreSQL, with `?` for values."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager
from typing import Any, Protocol, TypeVar

from rebut.corpus.index import Index
from rebut.system.errors import UsageError

T = TypeVar("T")


class Rows(Protocol):
    def fetchall(self) -> list[Any]: ...


class Connection(Protocol):
    def execute(self, query: str, values: Sequence[Any] = ..., /) -> Rows: ...

    def executemany(self, query: str, rows: Iterable[Sequence[Any]], /) -> object: ...


class Backend(Protocol):
    async def select(self, query: str, *values: object) -> list[Any]: ...

    async def transact(self, work: Callable[[Connection], T]) -> T:
        """One transaction, for work that needs no ownership, and does no harm if it is done twice."""

    async def write(self, run: str, work: Callable[[Connection], T]) -> T:
        """Change `run` in one transaction, exactly once, even if the caller is cancelled meanwhile."""

    def own(self, run: str, on_wait: Callable[[], None] | None = None) -> AbstractAsyncContextManager[None]:
        """Be the only one who writes `run`. With `on_wait`, another owner is waited for, and never refuses it."""

    async def is_owned(self, run: str) -> bool:
        """Whether a living process owns it."""

    async def remove(self, runs: Sequence[str], first: Callable[[], None]) -> None:
        """Do `first` and delete the runs, while none of them can be resumed. Refuses if one is going on."""

    async def erase(self) -> None:
        """Delete each document that nothing uses, and leave no deleted text on the disk."""

    def index(self, documents: Sequence[str]) -> Index | None:
        """The stored search index, if there is one and these documents are stored. The caller closes it."""

    async def verify(self) -> None:
        """Raises if the database is damaged or cannot be written."""

    async def close(self) -> None: ...


def in_parts(values: Sequence[str], size: int = 500) -> Iterator[tuple[str, Sequence[str]]]:
    """A few values at a time, with their question marks, as a query takes only so many."""
    for start in range(0, len(values), size):
        some = values[start : start + size]
        yield ", ".join("?" * len(some)), some


async def select_among(
    backend: Backend, query: str, values: Sequence[str], size: int = 500
) -> AsyncIterator[Any]:
    """`query` has `{}` where the values go."""
    for marks, some in in_parts(values, size):
        for row in await backend.select(query.format(marks), *some):
            yield row


async def outcome_of(future: Future[T]) -> T:
    """The work is done even if the caller is cancelled."""
    wrapped = asyncio.wrap_future(future)
    wrapped.add_done_callback(lambda done: done.cancelled() or done.exception())  # or asyncio logs it
    return await asyncio.shield(wrapped)


def refuse_newer(store: str, version: int, known: int, otherwise: str) -> None:
    if version > known:
        raise UsageError(
            f"The run store {store} has format {version}, from a newer rebut; "
            f"this one reads up to format {known}. It was left untouched.",
            f"Upgrade rebut, or {otherwise}.",
        )
