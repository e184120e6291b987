"""For a program that has no event loop, or whose loop is already running."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")


def sync(call: Coroutine[Any, Any, T]) -> T:
    """Run a call such as `rebut.debate(…)` to its end. It has a loop of its own, so it works in a notebook too."""
    began, ended = Future[asyncio.Task[Any]](), Future[T]()

    async def main() -> T:
        task = asyncio.ensure_future(call)
        began.set_result(task)
        return await task

    def work() -> None:
        try:
            ended.set_result(asyncio.run(main()))
        except BaseException as error:
            ended.set_exception(error)

    thread = Thread(target=work, name="rebut")
    thread.start()
    try:
        return ended.result()
    finally:
        if not ended.done():  # Ctrl-C: let the run end its children and store its state
            task = began.result()
            with suppress(RuntimeError):
                task.get_loop().call_soon_threadsafe(task.cancel)
        thread.join()
