"""Takes runs from the queue, and seats them from this machine's config alone."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from rebut.batch.base import FAULT_SECONDS, cause_of
from rebut.batch.heartbeat import Heartbeat
from rebut.batch.job_table import JobResult, JobTable, TakenJob
from rebut.batch.packed_job import PackedJob
from rebut.batch.queue import Receiver
from rebut.config.roster import Roster
from rebut.config.schema import Defaults
from rebut.core.events import Event, Preview, RunStarted
from rebut.core.record import Record
from rebut.core.runtime import Runtime
from rebut.core.types import Agent
from rebut.core.validation import parse
from rebut.service import Service
from rebut.service.planning import Prepared, plan_run
from rebut.service.resuming import recast_run
from rebut.store.postgres import Postgres, TakenOver
from rebut.system.errors import RebutError, UsageError

_MOST_TAKES = 10  # a job that brings its workers down must not go round for ever
_RETRY_SECONDS = 5


@dataclass(frozen=True, kw_only=True)
class _JobRoster(Roster):
    """Has the submitter's defaults, while every name still passes through the worker's own roster."""

    own: Roster

    def agent(self, name: str, model: str | None = None) -> Agent:
        return self.own.agent(name, model)


class Worker:
    def __init__(
        self,
        service: Service,
        database: Postgres,
        *,
        concurrency: int,
        dead_after: float,
        downloads: bool,
        say: Callable[[str], None],
    ) -> None:
        self.signed_off = True
        self._service, self._database, self._downloads, self._say = service, database, downloads, say
        self._concurrency = concurrency
        self._job_table = JobTable(database)
        self._slots = asyncio.Semaphore(concurrency)
        self._loop = asyncio.get_running_loop()
        self._runs: set[asyncio.Task[None]] = set()
        self._stopping = False
        queue = Receiver(database.link, database.worker, self._workflow)
        self._heartbeat = Heartbeat(database, queue, concurrency, dead_after, say)
        service.writes_reports = False  # the submitter does, in its own folder
        service.runtime.fault_seconds = FAULT_SECONDS

    async def serve(self) -> None:
        """Until it is cancelled."""
        link = self._database.link
        await self._database.verify()
        link.wait_out_outages(self._say)
        starting = asyncio.ensure_future(asyncio.to_thread(self._heartbeat.start))
        try:
            await asyncio.shield(starting)
            self._say(f"Worker {self._database.worker} takes runs from {link}, {self._concurrency} at once.")
            await asyncio.Event().wait()
        finally:
            self._stopping = True
            link.stop_waiting()
            for run in self._runs:
                run.cancel()
            await asyncio.gather(starting, *self._runs, return_exceptions=True)
            self.signed_off = await asyncio.to_thread(self._heartbeat.stop)

    async def _workflow(self, run: str) -> None:
        """On the queue's own event loop. If it returns, the job has ended."""
        if not await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(self._start(run), self._loop)):
            await asyncio.Event().wait()  # for ever, so that a stopping worker is given no new job

    async def _start(self, run: str) -> bool:
        if self._stopping:
            return False
        task = asyncio.create_task(self._run_to_end(run))
        self._runs.add(task)
        await asyncio.wait([task])
        self._runs.discard(task)
        return not self._stopping

    async def _run_to_end(self, run: str) -> None:
        while not self._stopping:
            try:
                async with self._slots, self._database.own(run):
                    if taken := await self._job_table.take(run):
                        ending, status = await self._attempt(run, taken)
                        if self._stopping and status == "failed":  # perhaps only because of the stop
                            return
                        await self._job_table.end(run, ending)
                        self._say(f"Run {run}: {status}. {ending.error or ''}")
                return
            except TakenOver as error:  # should the new owner not finish it, this one will
                self._say(str(error))
            except Exception as error:
                self._say(f"Run {run}: {cause_of(error)}")
                with suppress(asyncio.CancelledError):
                    await asyncio.sleep(0 if self._stopping else _RETRY_SECONDS)

    async def _attempt(self, run: str, taken: TakenJob) -> tuple[JobResult, str]:
        previews: list[Preview] = []

        def on_event(event: Event) -> None:
            if isinstance(event, RunStarted):
                previews.append(Preview(**{key: getattr(event, key) for key in Preview.model_fields}))

        try:
            if taken.takes > _MOST_TAKES:
                raise RebutError(
                    f"{_MOST_TAKES} workers in turn stopped while they had this job.", "See their logs."
                )
            packed = PackedJob.model_validate_json(taken.packed)
            taken.budget.limit = packed.batch_limit  # for the check of the seats; calls ask the database
            service = self._service.under(taken.budget)
            record = await service.carry_on(run, partial(self._prepare, packed, service.runtime), on_event)
        except Exception as error:
            return JobResult(error=f"On worker {self._database.worker}: {cause_of(error)}"), "failed"
        return JobResult(preview=previews[0], error=record.run.error), record.run.status

    async def _prepare(self, packed: PackedJob, runtime: Runtime, record: Record | None) -> Prepared:
        own = self._service.roster
        sent = {key: value for key, value in packed.defaults.items() if key != "output_dir"}
        config = own.config.but(defaults=parse(Defaults, own.config.defaults.model_dump() | sent))
        roster = _JobRoster(config, own.folder, runtime, own=own)
        with packed.unpacked() as options:
            if record:
                prepared = await recast_run(record, packed.protocol, options, roster)
            else:
                prepared = await plan_run(
                    packed.protocol, options, roster, read=partial(packed.read, self._service.store)
                )
        if prepared.preview.downloads and not self._downloads:
            names = ", ".join(prepared.preview.downloads)
            raise UsageError(f"This run would download {names}.", "To allow it, start the worker with --yes.")
        return prepared
