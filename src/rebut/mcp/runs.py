"""Runs are tasks of the server, so they outlive the calls that start and watch them."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import monotonic

from rebut.core.events import Event, OnEvent
from rebut.core.record import Record, Run
from rebut.mcp.limits import Limits
from rebut.reports.wording import auditing, looked_up
from rebut.service import Service
from rebut.service.planning import Prepared
from rebut.system.errors import RebutError, UsageError
from rebut.system.tasks import cancel_once

Tell = Callable[[str], Awaitable[None]]
CANCELLED = "A caller cancelled the run."
_HEARTBEAT = 10.0
_OPENING = 30.0  # even a call that does not wait should hear that its input was refused
_POLL = 0.5
_REMEMBERED = 200


class _Live:
    def __init__(self, work: Callable[[OnEvent], Awaitable[Record]]) -> None:
        self.news: list[str] = []
        self.opened = False
        self.cancelled = False
        self.changed = asyncio.Event()
        self.task = asyncio.ensure_future(work(self._hear))

    def _hear(self, event: Event) -> None:
        self.opened = True
        # A download reports its progress many times, under one message.
        if (line := _describe(event)) and line not in self.news[-1:]:
            self.news.append(line)
            self.wake()

    def wake(self) -> None:
        self.changed.set()
        self.changed = asyncio.Event()


def _describe(event: Event) -> str | None:
    match event.type:
        case "run_started":
            return "resumed" if event.resumed else "started"
        case "turn_started":
            return f"{event.agent} speaks ({event.key})"
        case "turn_finished":
            return f"{event.agent} finished ({event.key})"
        case "tool_called":
            return f"{event.key}: {looked_up(event)}"
        case "audit_started":
            return auditing(event.agent, event.claims)
        case "turn_retried" | "turn_failed":
            return f"{event.key}: {event.error}"
        case "notice" if event.kind in ("info", "progress"):
            return event.message
    return None


class Runs:
    def __init__(self, service: Service, limits: Limits) -> None:
        self._service, self._limits = service, limits
        self._live: dict[str, _Live] = {}
        self._refused: dict[str, str] = {}  # why a new run ended before it was stored
        self._closing = False

    def start(self, prepare: Callable[[], Awaitable[Prepared]]) -> str:
        run = self._service.new_id()

        async def work(on_event: OnEvent) -> Record:
            prepared = await prepare()
            plan = prepared.plan.but(served=True)
            return await self._service.start(replace(prepared, plan=plan), on_event, run_id=run)

        self._launch(run, work, new=True)
        return run

    async def revive(self, run: str, asked: bool | None, max_cost: float | None) -> None:
        """Resume the run if it is unfinished, and `asked` or left by a server that stopped."""
        limit = self._limits.cost(max_cost)
        if asked is False or run in self._live:
            return
        record = await self._service.load(run)
        stored = record.run
        abandoned = stored.status == "interrupted" and not stored.error and stored.plan.served
        if not (asked or abandoned) or not record.resumable or stored.status == "running":
            return
        if max_cost is None and stored.plan.max_cost is not None:
            limit = min(limit, stored.plan.max_cost)

        async def work(on_event: OnEvent) -> Record:
            async with self._service.reopen(run, max_cost=limit) as (owned, prepared):
                return await self._service.resume(owned, prepared, on_event)

        if run not in self._live:
            self._launch(run, work, new=False)

    def _launch(self, run: str, work: Callable[[OnEvent], Awaitable[Record]], *, new: bool) -> None:
        if self._closing:
            raise UsageError("The server is stopping.", "Call again when it is back.")
        if len(self._live) >= self._limits.max_runs:
            raise UsageError(
                f"The server has {len(self._live)} running, which is its limit (--max-runs).",
                "Call again when a run has ended, or cancel one.",
            )
        self._live[run] = live = _Live(partial(self._conduct, run, work))
        live.task.add_done_callback(lambda _: self._ended(run, new))

    async def _conduct(
        self, run: str, work: Callable[[OnEvent], Awaitable[Record]], on_event: OnEvent
    ) -> Record:
        try:
            return await work(on_event)
        except asyncio.CancelledError:
            if self._live[run].cancelled:
                with suppress(UsageError):  # it was not stored yet
                    await self._mark_cancelled(run)
            raise

    def _ended(self, run: str, new: bool) -> None:
        live = self._live.pop(run)
        live.wake()
        error = None if live.task.cancelled() else live.task.exception()
        if error and not isinstance(error, RebutError):
            logging.getLogger(__name__).error("Run %s failed", run, exc_info=error)
        if new and not live.opened:
            self._refused[run] = str(error or f"Run {run} was stopped before it began. Start it again.")
            if len(self._refused) > _REMEMBERED:
                del self._refused[next(iter(self._refused))]

    async def _mark_cancelled(self, run: str) -> None:
        """Stored, so that no later server takes it for a run that it should finish."""
        record = await self._service.load(run)
        if record.run.status == "interrupted":
            await self._service.store.save(record.run.but(error=CANCELLED))

    async def watch(self, run: str, seconds: float, tell: Tell) -> Record | None:
        """The run once it has ended or `seconds` have passed. None while its documents are being read."""
        began = monotonic()
        if live := self._live.get(run):
            await _follow(live, seconds, tell)
            if not live.task.done() and not live.opened:
                return None
            if live.task.done() and not live.task.cancelled():
                return live.task.result()
            if live.task.done():
                return await self._stored(run)
        while await self._is_running(run) and monotonic() < began + seconds:
            await tell("another process runs it")
            await asyncio.sleep(_POLL)
        return await self._stored(run)

    async def cancel(self, run: str) -> Record | None:
        """None if it had not begun."""
        if live := self._live.get(run):
            live.cancelled = True
            cancel_once(live.task)
            await asyncio.wait([live.task])
            return None if run in self._refused else await self._stored(run)
        if await self._is_running(run):
            raise UsageError(f"Run {run} is running in another process.", "Stop it there.")
        await self._mark_cancelled(run)
        return await self._stored(run)

    async def _is_running(self, run: str) -> bool:
        store = self._service.store
        return run not in self._refused and (await store.status(await store.find(run))).status == "running"

    async def _stored(self, run: str) -> Record:
        if run in self._refused:
            raise UsageError(self._refused[run])
        return await self._service.load(run)

    async def find(self, reference: str) -> str:
        """The id of a run that callers may see."""
        if reference in self._live:
            return reference
        if reference == "last":
            found = await self.recent()
        else:
            found = [run for run in [(await self._stored(reference)).run] if self._is_ours(run)]
        if not found:
            raise UsageError(f"No run matches '{reference}' among those started in this server's folders.")
        return found[0].id

    async def load(self, reference: str) -> Record:
        return await self._stored(await self.find(reference))

    async def recent(self) -> list[Run]:
        return [run for run in await self._service.store.history(_REMEMBERED) if self._is_ours(run)]

    def _is_ours(self, run: Run) -> bool:
        """The store also holds the user's runs on other projects, which quote files outside the roots."""
        folder = Path(run.plan.folder).resolve()
        return self._limits.holds(folder) or (folder == self._limits.folder and run.plan.served)

    async def close(self) -> None:
        """Every run is stored as interrupted, and its agents' processes are ended."""
        self._closing = True
        for live in self._live.values():
            cancel_once(live.task)
        if self._live:
            await asyncio.wait([live.task for live in self._live.values()])


async def _follow(live: _Live, seconds: float, tell: Tell) -> None:
    began, told = monotonic(), max(len(live.news) - 1, 0)
    while not live.task.done():
        if told < len(live.news):
            told += 1
            await tell(live.news[told - 1])
            continue
        left = began + (seconds if live.opened else max(seconds, _OPENING)) - monotonic()
        if left <= 0:
            return
        try:
            async with asyncio.timeout(min(left, _HEARTBEAT)):
                await live.changed.wait()
        except TimeoutError:
            await tell(live.news[-1] if live.news else "reading the documents")
