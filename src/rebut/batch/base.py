"""What a batch does wherever its runs take place: see what is left, preview it, and note each ending."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from rebut.batch.jobs import BatchJob, run_id
from rebut.batch.overview import Overview
from rebut.batch.packed_job import output_folder
from rebut.batch.pinning import pinned, read_the_same_files
from rebut.batch.results import Ended
from rebut.core.budget import Budget
from rebut.core.errors import DamagedRun, StoreError, Unpriced
from rebut.core.events import Event, OnEvent, Preview, RunFinished
from rebut.core.record import Record
from rebut.core.secrets import Redactor
from rebut.core.validation import parse
from rebut.protocols import protocol_named
from rebut.service import Service
from rebut.service.documents import Documents, Read
from rebut.service.running import finish_of
from rebut.system.errors import explain

CONCURRENCY = 8
FAULT_SECONDS = 30  # an agent that failed its check is not checked again for this long


@dataclass(frozen=True)
class Terms:
    """What holds for the whole batch. A job's own `timeout` and `output_dir` win."""

    concurrency: int | None = None
    max_cost: float | None = None
    timeout: float | None = None
    output_dir: str | None = None
    trust_config: bool = False
    yes: bool = False

    def options_for(self, job: BatchJob) -> dict[str, Any]:
        common: dict[str, Any] = {"timeout": self.timeout, "output_dir": self.output_dir}
        if self.trust_config and "trust_config" in protocol_named(job.protocol).Options.model_fields:
            common["trust_config"] = True
        return {key: value for key, value in common.items() if value is not None} | job.options


@dataclass(eq=False, repr=False)
class Batch(ABC):
    """Call `survey`, then `run`. `on_end` first hears of a job as `waiting`, once its run is known."""

    _service: Service
    _given: Sequence[BatchJob]
    _terms: Terms
    _on_event: OnEvent
    _on_end: Callable[[Ended], None]
    _say: Callable[[str], None]

    def __post_init__(self) -> None:
        self.left: list[BatchJob] = []
        self._jobs = {job.run: job for job in self._given}
        self._unpinned: set[str] = set()  # stored runs whose id is a job's key, with no hash of its files
        self._ended: set[str] = set()
        self._read = self._service.read_recent
        self._charged: dict[str, float] = {}  # by run
        self._service.runtime.budget = Budget(self._terms.max_cost)
        self._service.runtime.fault_seconds = FAULT_SECONDS

    async def survey(self) -> Preview:
        """Ends the jobs that were done before or cannot start, and previews the rest. No model is called."""
        overview, done = Overview(), 0
        store = self._service.store
        self._unpinned = await store.among([job.key for job in self._given])
        for job in self._given:
            await asyncio.sleep(0)  # lets Ctrl-C in
            try:
                job, read = await self._pin(job)
                stored = await store.among([job.run]) if job.origin else self._unpinned
                record = await store.load(job.run) if job.run in stored else None
                self._charged[job.run] = record.journal.charged if record else 0
                if record and not record.resumable:
                    self._emit(finish_of(await self._with_reports(job, record), 0))
                    done += 1
                else:
                    overview.add(await self._preview(job, record, read))
                    self.left.append(job)
            except DamagedRun as error:
                self._fail(job, f"{error} A job with another id is a new run.")
            except (StoreError, Unpriced):
                raise
            except Exception as error:
                self._fail(job, cause_of(error))
        counts = {"to run": len(self.left), "done before": done, "cannot start": len(self._ended) - done}
        return overview.preview(", ".join(f"{count:,} {what}" for what, count in counts.items() if count))

    @abstractmethod
    async def run(self) -> None:
        """Take each job that is left to its end."""

    @abstractmethod
    async def _preview(self, job: BatchJob, record: Record | None, read: Read) -> Preview: ...

    @property
    def _name(self) -> str:
        """The same for each copy of this batch."""
        return run_id("batch", sorted(self._charged))

    async def _pin(self, job: BatchJob) -> tuple[BatchJob, Read]:
        """The job with the run for its documents as they are now, and a `Read` that gives just those."""
        roster, options = self._service.roster, self._terms.options_for(job)
        asked = parse(protocol_named(job.protocol).Options, options)
        documents = await self._read(asked, roster.folder, output_folder(options, roster))
        job = pinned(job, asked, documents[0], roster.folder)
        if job.origin in self._unpinned:
            record = await self._service.store.load(job.key)
            if read_the_same_files(record, asked, documents[0], roster.folder):
                job = replace(job, run=job.key)
        self._jobs[job.run] = job
        self._on_end(Ended(job, "waiting"))
        return job, partial(_as_read, documents)

    async def _with_reports(self, job: BatchJob, record: Record) -> Record:
        return record

    def _emit(self, event: Event) -> None:
        self._on_event(event)
        if isinstance(event, RunFinished):
            self._ended.add(event.run)
            self._on_end(Ended.of(self._jobs[event.run], event))

    def _fail(self, job: BatchJob, cause: str) -> None:
        if job.run not in self._ended:
            self._emit(RunFinished(run=job.run, status="failed", error=cause, resumable=True))


async def _as_read(documents: Documents, *_: object) -> Documents:
    return documents


def cause_of(error: Exception) -> str:
    return Redactor(())(explain(error))
