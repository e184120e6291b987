"""A batch whose runs all take place in this process."""

import asyncio
from collections.abc import Iterator
from contextlib import AsyncExitStack
from functools import partial

from rebut.batch.base import CONCURRENCY, Batch, cause_of
from rebut.batch.jobs import BatchJob
from rebut.core.errors import StoreError
from rebut.core.events import Preview
from rebut.core.record import Record
from rebut.service.documents import Read
from rebut.service.planning import Prepared, plan_run
from rebut.service.resuming import recast_run

_KEPT_BYTES = 20_000_000  # of plans from the survey; the others are made again when their turn comes
_PLAN_BYTES = 10_000


class LocalBatch(Batch):
    def __post_init__(self) -> None:
        super().__post_init__()
        self._kept: dict[str, Prepared] = {}
        self._kept_bytes, self._waited = 0, False

    async def _preview(self, job: BatchJob, record: Record | None, read: Read) -> Preview:
        prepared = await self._prepare(job, read, record)
        if record is None and self._kept_bytes < _KEPT_BYTES:
            self._kept[job.run] = prepared
            text = sum(len(passage.text) for source in prepared.sources for passage in source.passages)
            self._kept_bytes += _PLAN_BYTES + 3 * text
        return prepared.preview

    async def _prepare(self, job: BatchJob, read: Read, record: Record | None) -> Prepared:
        roster, options = self._service.roster, self._terms.options_for(job)
        kept = self._kept.pop(job.run, None)
        if record:
            return await recast_run(record, job.protocol, options, roster)
        return kept or await plan_run(job.protocol, options, roster, read=read)

    async def run(self) -> None:
        store, waiting = self._service.store, iter(self.left)
        budget = self._service.runtime.budget
        budget.spent = sum(self._charged.values())
        budget.runs = min(self._terms.concurrency or CONCURRENCY, len(self.left))
        async with AsyncExitStack() as stack:
            if self._terms.max_cost is not None:  # side by side, each copy would spend the whole of it
                await stack.enter_async_context(store.own(self._name, self._note_the_wait))
                for run in await store.among([job.run for job in self.left]):
                    self._count(await store.load(run))
            async with asyncio.TaskGroup() as lanes:
                for _ in range(budget.runs):
                    lanes.create_task(self._take(waiting))
        if store.fault:
            raise store.fault

    async def _take(self, waiting: Iterator[BatchJob]) -> None:
        for job in waiting:
            if self._service.store.fault:  # its calls would be paid for, and not kept
                return
            try:
                job, read = (job, self._read) if job.run in self._kept else await self._pin(job)
                async with self._service.store.own(job.run, self._note_the_wait):
                    await self._service.carry_on(job.run, partial(self._take_over, job, read), self._emit)
            except StoreError as error:
                self._service.store.fault = error
            except Exception as error:
                self._fail(job, cause_of(error))
            lane = asyncio.current_task()
            if lane and lane.cancelling():  # an error took the cancellation's place
                return
        self._service.runtime.budget.runs -= 1

    async def _take_over(self, job: BatchJob, read: Read, record: Record | None) -> Prepared:
        if record:
            self._count(record)
        return await self._prepare(job, read, record)

    def _count(self, record: Record) -> None:
        """What another process has spent on the run since the survey."""
        run, charged = record.run.id, record.journal.charged
        self._service.runtime.budget.spent += charged - self._charged.get(run, 0)
        self._charged[run] = charged

    def _note_the_wait(self) -> None:
        if not self._waited:
            self._waited = True
            self._say("Another rebut is running some of these jobs. Waiting for its results.")
