"""Lets Ctrl-C stop a task: once only, and without waiting for input."""

import asyncio
import threading
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


def cancel_once(task: asyncio.Task[Any] | None) -> None:
    """A second Ctrl-C must not cut short the ending of children and the last write."""
    if task and not task.cancelling():
        task.cancel()


async def read_in_thread(source: Iterable[T]) -> AsyncIterator[T]:
    """A daemon thread waits for each item, so that the process can end meanwhile. An OSError ends the items."""
    loop, queue, room = asyncio.get_running_loop(), asyncio.Queue[T | None](), threading.Semaphore(2)

    def read() -> None:
        with suppress(RuntimeError):  # the loop has closed
            with suppress(OSError):
                for item in source:
                    room.acquire()
                    loop.call_soon_threadsafe(queue.put_nowait, item)
            loop.call_soon_threadsafe(queue.put_nowait, None)

    threading.Thread(target=read, daemon=True).start()
    while (item := await queue.get()) is not None:
        room.release()
        yield item
