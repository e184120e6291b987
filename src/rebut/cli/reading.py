"""The terminal while documents are read: a bar, and the question before many scans."""

import asyncio
import signal
import sys
from time import monotonic
from typing import TYPE_CHECKING

from rebut.cli.signals import stop_signals
from rebut.service.documents import Onlooker

if TYPE_CHECKING:
    from rebut.cli.progress import ProgressBar

_UNSHOWN_SECONDS = 0.3  # a bar that is gone sooner only flickers


class ReadingBar:
    def __init__(self) -> None:
        self._bar: ProgressBar | None = None
        self._since: float | None = None

    def __call__(self, doing: str, done: int, total: int) -> None:
        if not total:
            self.close()
            return
        self._since = self._since or monotonic()
        if monotonic() - self._since > _UNSHOWN_SECONDS and sys.stderr.isatty():
            from rebut.cli.progress import ProgressBar

            self._bar = self._bar or ProgressBar(sys.stderr, counts=True)
            self._bar.update(doing, done, total)

    def close(self) -> None:
        if self._bar:
            self._bar.close()
        self._bar = self._since = None


def at_terminal(*, yes: bool) -> Onlooker:
    async def ask(cost: str) -> bool:
        return agrees_to_scans(cost)

    return Onlooker(ReadingBar(), ask, yes)


def agrees_to_scans(cost: str) -> bool:
    return can_ask() and says_yes(f"{cost}\nRead them?")


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def says_yes(question: str) -> bool:
    sys.stdout.flush()  # it may hold what the question is about
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    # The event loop cannot answer Ctrl-C while this thread waits for a line.
    handlers = {number: signal.signal(number, _interrupt) for number in stop_signals()}
    try:
        return sys.stdin.readline().strip().lower() in ("y", "yes")
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _interrupt(*_: object) -> None:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        raise KeyboardInterrupt from None
    raise asyncio.CancelledError
